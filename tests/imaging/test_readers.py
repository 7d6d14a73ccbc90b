import io
import struct
import subprocess
import sys

import av
import cv2
import imagecodecs
import numpy as np
import pillow_heif
import pytest
import tifffile
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageOps
from PIL.ExifTags import IFD, Base

from edgewise.errors import InvalidInputError, LimitError
from edgewise.imaging.decode import decode, decode_pages, decoded_bytes, from_array
from tests.devices import box, dng, psd, tiff
from tests.footage import backdrop
from tests.hdr import as_hlg, as_pq, linear, sixteen_bit
from tests.pictures import distance, encoded

SCENE = backdrop(96, 64)
GREY = SCENE[..., 1]
DEEP = SCENE.astype(np.uint16) * 257
LIGHT = linear(SCENE).astype(np.float32)


def exr(light):
    encoder = av.CodecContext.create("exr", "w")
    encoder.width, encoder.height, encoder.pix_fmt = 96, 64, "gbrpf32le"
    return bytes(encoder.encode(av.VideoFrame.from_ndarray(light, "gbrpf32le"))[0])


def heic(samples, **options):
    file, mode = io.BytesIO(), "RGB;16" if samples.itemsize == 2 else "RGB"
    pillow_heif.from_bytes(mode, samples.shape[1::-1], samples.tobytes()).save(file, quality=95, **options)
    return file.getvalue()


FILES = {
    "JPEG XL": lambda: imagecodecs.jpegxl_encode(SCENE, distance=1),
    "JPEG XL in boxes": lambda: imagecodecs.jpegxl_encode(SCENE, usecontainer=True),
    "JPEG XL, 10 bits": lambda: imagecodecs.jpegxl_encode(sixteen_bit(LIGHT) >> 6, bitspersample=10),
    "JPEG XL, 16 bits and alpha": lambda: imagecodecs.jpegxl_encode(
        cv2.cvtColor(sixteen_bit(LIGHT), cv2.COLOR_RGB2RGBA)
    ),
    "JPEG XL, linear": lambda: imagecodecs.jpegxl_encode(LIGHT),
    "JPEG XL, from a JPEG": lambda: imagecodecs.jpegxl_encode_jpeg(encoded(SCENE, "JPEG", quality=95)),
    "JPEG XR": lambda: imagecodecs.jpegxr_encode(SCENE),
    "JPEG XR, linear": lambda: imagecodecs.jpegxr_encode(LIGHT),
    "JPEG 2000": lambda: encoded(SCENE, "JPEG2000"),
    "JPEG 2000, bare": lambda: encoded(SCENE, "JPEG2000", no_jp2=True),
    "PSD": lambda: psd(SCENE),
    "PSD, 16 bits": lambda: psd(DEEP),
    "EXR": lambda: exr(LIGHT),
    "Radiance": lambda: cv2.imencode(".hdr", LIGHT[..., ::-1])[1].tobytes(),
    "QOI": lambda: encoded(SCENE, "QOI"),
    "ICO": lambda: encoded(SCENE, "ICO", sizes=[(96, 64)]),
    "TGA": lambda: encoded(SCENE, "TGA", compression="tga_rle"),
    "PNG, 12 bits in 16": lambda: imagecodecs.png_encode(DEEP >> 4),
    "TIFF, 12 bits in 16": lambda: tiff(DEEP >> 4),
    "TIFF, half floats": lambda: tiff((SCENE / 255).astype(np.float16)),
    "TIFF, floats": lambda: tiff((SCENE / 255).astype(np.float32), compression="lzw", predictor=True),
    "TIFF, doubles to 255": lambda: tiff(SCENE.astype(float), tile=(16, 16)),
    "TIFF, planes": lambda: tiff(DEEP.transpose(2, 0, 1), planarconfig="separate"),
    "TIFF, six bands": lambda: tiff(
        np.dstack([SCENE, SCENE]), photometric="minisblack", planarconfig="contig"
    ),
}


@pytest.mark.parametrize("kind", FILES)
def test_each_kind_shows_the_scene(kind):
    pixels, width, height, _ = decode(FILES[kind]())
    assert (width, height) == (96, 64)
    assert distance(pixels, SCENE) < 3


@pytest.mark.parametrize("kind", FILES)
def test_each_kind_is_refused_when_cut_off(kind):
    data = FILES[kind]()
    with pytest.raises(InvalidInputError, match="cut off"):
        decode(data[: len(data) // 4])


@settings(max_examples=30)
@given(st.integers(1, 300), st.integers(1, 40).map(lambda n: n * 4), st.sampled_from([1, 2, 3, 4]))
def test_a_jpeg_xl_header_gives_the_size(width, height, channels):
    data = imagecodecs.jpegxl_encode(
        np.full((height, width, channels), 255, np.uint8), effort=1, planar=False
    )
    assert decode(data)[1:3] == (width, height)


def test_jpeg_xl_keeps_its_date_in_a_compressed_box():
    exif = Image.Exif()
    exif[Base.DateTime] = "2020:02:03 04:05:06"
    note = box(b"brob", b"Exif" + imagecodecs.brotli_encode(bytes(4) + exif.tobytes()[6:]))
    assert decode(FILES["JPEG XL in boxes"]() + note).captured.isoformat() == "2020-02-03T04:05:06"


@pytest.mark.parametrize(("orientation", "turns"), [(1, 0), (3, 2), (6, -1), (8, 1)])
def test_a_raw_file_shows_its_preview_or_else_is_developed(orientation, turns):
    scene = backdrop(384, 256)
    scene[:20] = 255  # or the developer would brighten the picture
    upright = np.rot90(scene, turns)
    developed = decode(dng(scene, 255 - SCENE, orientation))
    assert (developed.height, developed.width) == upright.shape[:2]
    assert distance(developed.pixels, upright) < 8
    assert developed.captured.isoformat() == "2019-03-04T05:06:07"
    assert distance(decode(dng(scene, 255 - scene, orientation)).pixels, 255 - upright) < 3
    part = decode(dng(scene, SCENE, orientation), 50, box=(100, 100, 100, 100)).pixels
    assert distance(part, upright[100:200:2, 100:200:2]) < 9


def test_a_scanner_s_deep_grey_tiff_is_not_taken_for_a_raw_file():
    data = tiff(DEEP[..., 1], extratags=[(Base.Make, "s", 0, "Nikon"), (Base.Orientation, "H", 1, 6)])
    assert distance(decode(data).pixels[..., 0], np.rot90(GREY, -1)) < 1


@pytest.mark.parametrize(
    ("dtype", "black", "white"),
    [(np.uint16, 29_000, 30_400), (np.int16, -900, 700), (np.float32, 20, 36), (np.int32, 10**6, 10**7)],
)
def test_measurements_are_stretched_past_hot_pixels(dtype, black, white):
    ramp = np.tile(np.repeat(np.linspace(0, 1, 32), 3), (64, 1))
    samples = (black + ramp * (white - black)).astype(dtype)
    samples[30, 30] = np.nan if dtype is np.float32 else np.iinfo(dtype).max
    assert distance(decode(tiff(samples)).pixels[..., 0], ramp * 255) < 1
    if dtype is np.uint16:
        assert distance(decode(encoded(samples)).pixels[..., 0], ramp * 255) < 1
        assert distance(from_array(samples).pixels[..., 0], ramp * 255) < 1


@pytest.mark.parametrize("first", [SCENE, SCENE / np.float32(255)], ids=["bytes", "floats"])
def test_every_page_of_a_tiff_is_read_but_no_thumbnail(first):
    file = io.BytesIO()
    with tifffile.TiffWriter(file) as writer:
        writer.write(first, photometric="rgb", metadata=None)
        writer.write(SCENE[::8, ::8], photometric="rgb", subfiletype=1)
        writer.write(GREY[:40] > 99, photometric="minisblack")
        writer.write(DEEP[::-1], photometric="rgb")
        writer.write(255 - SCENE, photometric="rgb")
    expected = [SCENE, 255 * (GREY[:40, :, None] > 99), SCENE[::-1], 255 - SCENE]
    pages = list(decode_pages(file.getvalue()))
    assert [distance(page.pixels, rgb) for page, rgb in zip(pages, expected, strict=True)] == [0] * 4
    assert distance(decode(file.getvalue(), page=3).pixels, expected[3]) == 0
    with pytest.raises(InvalidInputError, match="no page 5"):
        decode(file.getvalue(), page=4)


def test_a_scan_is_limited_by_its_cost_and_not_by_its_pixels():
    def scan():
        side, black = 20_000, imagecodecs.zlib_encode(bytes(20_000 * 100 // 8))
        file = io.BytesIO()
        options = {"compression": "zlib", "rowsperstrip": 100, "photometric": "minisblack"}
        tifffile.imwrite(file, iter([black] * 200), shape=(side, side), dtype=bool, **options)
        return file.getvalue()

    assert decode(scan())[1:3] == (20_000, 20_000)
    assert 400e6 < decoded_bytes(scan()) < 500e6
    huge = bytearray(FILES["TIFF, floats"]())
    for tag in (Base.ImageWidth, Base.ImageLength):
        struct.pack_into(
            "<I", huge, tifffile.TiffFile(io.BytesIO(huge)).pages[0].tags[tag].valueoffset, 20_000
        )
    with pytest.raises(LimitError, match="decoding it takes"):
        decode(bytes(huge))


@pytest.mark.parametrize("options", [{}, {"progressive": True}, {"restart_marker_rows": 1}])
@pytest.mark.parametrize("missing", [1, 2, 100])
def test_a_jpeg_that_lacks_its_last_bytes_is_read(options, missing):
    scene = backdrop(640, 480)
    assert distance(decode(encoded(scene, "JPEG", **options)[:-missing]).pixels, scene) < 3


@pytest.mark.parametrize(("curve", "transfer"), [(as_pq, 16), (as_hlg, 18)])
def test_hdr_pictures_look_like_their_ordinary_version(curve, transfer):
    signal = sixteen_bit(curve(SCENE))
    coding = {"color_primaries": 9, "transfer_characteristics": transfer, "matrix_coefficients": 9}
    avif = imagecodecs.avif_encode(
        signal >> 6, 95, bitspersample=10, primaries=9, transfer=transfer, matrix=9
    )
    for data in (heic(signal, full_range_flag=1, **coding), avif):
        assert distance(decode(data).pixels, SCENE) < 4


def test_highlights_are_rolled_off_and_not_clipped():
    steps = np.full((64, 96, 3), 255)
    signal = np.concatenate([as_pq(steps[:, :32], nits) for nits in (203, 300, 1000)], axis=1)
    shown = decode(heic(sixteen_bit(signal), color_primaries=9, transfer_characteristics=16)).pixels
    assert 230 < shown[32, 16, 1] < shown[32, 48, 1] < shown[32, 80, 1]


@pytest.mark.parametrize("orientation", [3, 6, 8])
def test_a_heic_with_only_an_exif_orientation_is_upright(orientation):
    def saved(pixels):
        exif = Image.Exif()
        exif[Base.Orientation] = 1
        exif.get_ifd(IFD.Exif).update({Base.ExifImageWidth: 96, Base.ExifImageHeight: 64})
        entry = b"\x01\x12\0\x03\0\0\0\x01\0"  # changed afterwards, as by a tool that only knows EXIF
        return heic(pixels, exif=exif.tobytes()).replace(entry + b"\1", entry + bytes([orientation]))

    stored = Image.fromarray(SCENE)
    stored.getexif()[Base.Orientation] = orientation
    upright = np.asarray(ImageOps.exif_transpose(stored))
    assert distance(decode(saved(SCENE)).pixels, upright) < 4
    if orientation != 3:  # turned by a converter, which left the old EXIF
        assert distance(decode(saved(upright)).pixels, upright) < 4


@pytest.mark.parametrize(
    ("inks", "ground"), [((255, 255), 0), ((235, 90), 0), ((255, 0), 128), ((90, 0), 255)]
)
def test_art_on_transparency_stays_visible(inks, ground):
    art = np.zeros((100, 100, 2), np.uint8)
    art[20:23, 10:90], art[60:63, 10:90] = (inks[0], 255), (inks[1], 255)
    assert decode(encoded(art)).pixels[[0, 21, 61], 50, 0].tolist() == [ground, *inks]


def test_a_cut_out_with_a_white_fringe_stays_on_white():
    cut_out = np.pad(
        np.pad(cv2.cvtColor(SCENE, cv2.COLOR_RGB2RGBA), [(1, 1), (1, 1), (0, 0)], constant_values=255),
        [(9, 9), (9, 9), (0, 0)],
    )
    assert decode(encoded(cut_out)).pixels[0, 0].min() == 255


def test_decoding_leaves_the_program_s_own_settings_alone(tmp_path):
    script = """
import pathlib, sys, warnings
import cv2, numpy, pillow_heif
from PIL import Image, ImageFile
Image.init()
def state():
    options = {name: value for name, value in vars(pillow_heif.options).items() if name.isupper()}
    pillow = Image.MAX_IMAGE_PIXELS, ImageFile.LOAD_TRUNCATED_IMAGES, list(Image.ID), dict(Image.EXTENSION)
    return pillow, options, list(warnings.filters), cv2.getNumThreads(), numpy.geterr()
before = state()
from edgewise.imaging.decode import decode
for path in pathlib.Path(sys.argv[1]).iterdir():
    decode(path)
assert state() == before
"""
    for index, data in enumerate([heic(SCENE), encoded(SCENE, "JPEG")[:-2], tiff(SCENE), FILES["JPEG XL"]()]):
        (tmp_path / str(index)).write_bytes(data)
    subprocess.run([sys.executable, "-c", script, tmp_path], check=True)
