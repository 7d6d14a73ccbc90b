"""How pictures get in: `python -m benchmarks.decoding [timing | memory | gate]...`."""

import io
import subprocess
import sys
import tempfile
from pathlib import Path

import cv2
import imagecodecs
import numpy as np
from PIL import Image

from benchmarks.common import DATA, median_ms, print_table, run_named, use_one_core
from edgewise.imaging.decode import decode, decoded_bytes
from edgewise.sources.folders import Scan
from edgewise.sources.gate import Gate
from edgewise.sources.video import sample_video
from tests.devices import dng, tiff
from tests.footage import backdrop, with_clock, with_object
from tests.pictures import encoded

# Linux only. The high-water mark in /proc starts afresh at exec, unlike getrusage's.
PEAK_SCRIPT = """
import pathlib, re, sys, time
from edgewise.imaging.decode import decode
peak = lambda: int(re.search(r"VmHWM:\\s*(\\d+)", pathlib.Path("/proc/self/status").read_text())[1])
before, start = peak(), time.process_time()
decode(pathlib.Path(sys.argv[1]))
print((peak() - before) * 1024, time.process_time() - start)
"""


def pillow_reduced(data):
    image = Image.open(io.BytesIO(data))
    image.draft(None, (image.width * 640 // max(image.size), image.height * 640 // max(image.size)))
    return np.asarray(image)


def opencv_whole(data):
    return cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR_RGB)


def timing():
    sets = {
        "voc photo": sorted(path for path in DATA.glob("voc/**/*.jpg") if "crops" not in path.parts)[:200],
        "8-megapixel photo": [DATA / "large/100000.jpg"] * 9,
    }
    rows = []
    for name, paths in sets.items():
        files = [path.read_bytes() for path in paths]
        rows.append([name, *(median_ms(each, files) for each in (decode, pillow_reduced, opencv_whole))])
    print_table("Decoding, ms", ["", "Edgewise", "Pillow's reduced decode alone", "OpenCV, full size"], rows)
    with tempfile.TemporaryDirectory() as folder:
        for album in range(200):
            Path(folder, str(album)).mkdir()
            for index in range(500):
                Path(folder, str(album), f"{index}.jpg").touch()
        seconds = median_ms(lambda path: list(Scan([path])), [folder]) / 1000
    print_table("Folder scan", ["files", "seconds"], [[100_000, seconds]])


def memory():
    """Peak memory against its estimate. Encoding the large files takes a minute or two."""
    huge, large = (16_320, 12_240), (6000, 4000)
    fastest_heic = {"tile_size": 512, "quality": 30, "enc_params": {"preset": "ultrafast"}}
    one_strip = {"compression": "tiff_lzw", "strip_size": 1 << 30, "tiffinfo": {274: 6}}

    def by_pillow(format, **options):
        return lambda picture: encoded(picture, format, **options)

    def from_array(write, dtype=np.uint8, **options):
        return lambda picture: write(np.asarray(picture, dtype), **options)

    cases = {
        "JPEG": ("RGB", huge, by_pillow("JPEG")),
        "progressive JPEG": ("RGB", huge, by_pillow("JPEG", progressive=True)),
        "PNG with alpha": ("RGBA", huge, by_pillow("PNG", compress_level=1)),
        "HEIC": ("RGB", huge, by_pillow("HEIF", **fastest_heic)),
        "black-and-white TIFF": ("1", huge, by_pillow("TIFF", compression="packbits")),
        "HEIC with alpha": ("RGBA", large, by_pillow("HEIF", **fastest_heic)),
        "WebP with alpha": ("RGBA", large, by_pillow("WEBP", method=0)),
        "AVIF with alpha": ("RGBA", large, by_pillow("AVIF", speed=10)),
        "TIFF, turned, in one strip": ("RGB", large, by_pillow("TIFF", **one_strip)),
        "float TIFF": ("RGB", large, from_array(tiff, np.float32, compression="packbits")),
        "16-bit TIFF": ("RGB", large, from_array(tiff, np.uint16)),
        "16-bit PNG": ("RGBA", large, from_array(imagecodecs.png_encode, np.uint16, level=1)),
        "JPEG XL": ("RGB", large, from_array(imagecodecs.jpegxl_encode, distance=1, effort=3)),
        "JPEG 2000": ("RGBA", large, by_pillow("JPEG2000")),
        "RAW, developed": ("RGB", large, from_array(dng, preview=backdrop(96, 64))),
    }
    rows = []
    for name, (mode, size, write) in cases.items():
        with tempfile.NamedTemporaryFile() as file:
            picture = Image.fromarray(backdrop()).convert(mode).resize(size, Image.Resampling.NEAREST)
            Path(file.name).write_bytes(write(picture))
            output = subprocess.check_output([sys.executable, "-c", PEAK_SCRIPT, file.name])
            peak, seconds = map(float, output.split())
            sizes = size[0] * size[1], peak, decoded_bytes(Path(file.name))
            rows.append([name, *(round(value / 1e6) for value in sizes), seconds])
    print_table("Large pictures", ["", "megapixels", "peak MB", "estimated MB", "seconds"], rows)


def gate():
    """Ten minutes of a still scene with a clock and noise, which an object crosses once a minute."""
    scene, rng, rows = backdrop(), np.random.default_rng(1), []
    grain = 6 * rng.standard_normal((11, *scene.shape), np.float32)
    for size in (6, 10, 20):
        gate, kept = Gate(), {"object": [], "still": []}
        for index in range(1200):
            rgb, step = with_clock(scene, index / 2), index % 120 - 60
            if crossing := 0 <= step < 10:
                rgb = with_object(rgb, 20 + 71 * step, 60 + 37 * (index // 120), size, (30, 30, 30))
            rgb = cv2.addWeighted(rgb, 1, grain[index % 11], 1, 0, dtype=cv2.CV_8U)
            passed = gate.changed(rgb, index / 2)
            if step != 10:  # the object's leaving is a change too
                kept["object" if crossing else "still"].append(passed)
        rows.append([f"{size} x {size}", *(f"{sum(each)} of {len(each)}" for each in kept.values())])
    print_table("Change gate", ["object, pixels", "frames with it kept", "frames without it kept"], rows)
    rows = [[path.name, len(list(sample_video(path)))] for path in sorted(DATA.glob("videos/*.*"))]
    print_table("Video files at 2 frames a second", ["clip", "frames kept"], rows)


if __name__ == "__main__":
    use_one_core()
    run_named(timing, memory, gate)
