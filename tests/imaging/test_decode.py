import os
import struct
import zlib
from datetime import datetime, timedelta, timezone

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageCms, ImageOps
from PIL.ExifTags import IFD, Base

from edgewise import samples
from edgewise.errors import InvalidInputError, LimitError
from edgewise.imaging.decode import decode, decoded_bytes, from_array
from edgewise.imaging.opening import MAX_BYTES
from tests.footage import backdrop
from tests.pictures import distance, encoded

FORMATS = ["JPEG", "PNG", "WEBP", "GIF", "TIFF", "BMP", "AVIF", "HEIF", "PPM"]
SCENE = backdrop(96, 64)


def exif_with(orientation=1, **tags):
    exif = Image.Exif()
    exif[Base.Orientation] = orientation
    exif.get_ifd(IFD.Exif).update({Base[name]: value for name, value in tags.items()})
    return exif.tobytes()


def png_header(width, height):
    def chunk(body):
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    header = struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0)
    return b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR" + header) + chunk(b"IDAT")


@pytest.mark.parametrize("format", FORMATS)
def test_reads_each_format_whatever_its_name(tmp_path, format):
    path = tmp_path / os.fsdecode("写真".encode() + b"\xff")
    path.write_bytes(encoded(SCENE, format))
    pixels, width, height, captured = decode(path)
    assert (pixels.dtype, width, height, captured) == (np.uint8, 96, 64, None)
    assert pixels.flags.writeable and pixels.flags.c_contiguous
    assert distance(pixels, SCENE) < 5


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "TIFF", "AVIF", "HEIF"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_pictures_and_their_boxes_are_upright(format, orientation):
    stored = Image.fromarray(SCENE)
    stored.getexif()[Base.Orientation] = orientation
    upright = np.asarray(ImageOps.exif_transpose(stored))
    data = encoded(SCENE, format, exif=exif_with(orientation))
    whole, part = decode(data), decode(data, box=(5, 10, 40, 20))
    assert (whole.height, whole.width) == (part.height, part.width) == upright.shape[:2]
    assert distance(whole.pixels, upright) < 5
    assert np.array_equal(part.pixels, whole.pixels[10:30, 5:45])


@pytest.mark.parametrize("format", ["JPEG", "BMP"])
def test_large_pictures_shrink_but_small_boxes_stay_sharp(format):
    large = backdrop(2602, 1301)
    data = encoded(large, format)
    assert decode(data)[1:3] == (2602, 1301)
    assert distance(decode(data).pixels, cv2.resize(large, (640, 320))) < 2
    assert distance(decode(data, box=(2302, 1101, 300, 200)).pixels, large[1101:, 2302:]) < 2
    wide = decode(data, 100, box=(1600, 400, 1000, 500)).pixels
    assert distance(wide, cv2.resize(large[400:900, 1600:2600], (100, 50))) < 2


@pytest.mark.parametrize(
    "box", [(90, 0, 20, 20), (-5, 0, 20, 20), (96, 0, 1, 1), (0, 0, 0, 5), (0, 0, 5), (0, 0, np.nan, 5)]
)
def test_bad_boxes_are_refused(box):
    with pytest.raises(InvalidInputError, match="box"):
        decode(encoded(SCENE, "JPEG"), box=box)


@pytest.mark.parametrize("mode", ["RGBA", "LA", "P"])
@pytest.mark.parametrize("side", [640, 30])
def test_a_drawing_on_a_transparent_ground_is_black_on_white(mode, side):
    drawing = np.zeros((100, 100, 4), np.uint8)
    drawing[40:60, :, 3] = 255
    data = encoded(Image.fromarray(drawing).convert(mode))
    flat, kept = decode(data, side).pixels, decode(data, side, keep_alpha=True).pixels
    assert (flat[0].min(), flat[len(flat) // 2].max()) == (255, 0)
    assert distance(kept[..., 3], 255 - flat[..., 0]) < 0.5


def test_invisible_colours_do_not_bleed():
    stripes = np.tile(np.array([(255, 0, 0, 255), (0, 255, 0, 0)], np.uint8), (90, 45, 1))
    assert decode(encoded(stripes), 60, keep_alpha=True).pixels[..., 1].max() == 0


@pytest.mark.parametrize(("dtype", "white"), [(np.uint16, 65535), (np.uint16, 4095), (np.float32, 1)])
def test_deep_grey_is_scaled_not_clipped(dtype, white):
    grey = SCENE[..., 0]
    deep = (grey / 255 * white).astype(dtype)
    assert distance(decode(encoded(deep, "TIFF")).pixels[..., 1], grey) < 0.5
    assert distance(from_array(deep).pixels[..., 1], grey) < 0.5


def test_cmyk_and_the_first_frame_of_an_animation():
    image = Image.fromarray(SCENE)
    assert distance(decode(encoded(image.convert("CMYK"), "JPEG")).pixels, SCENE) < 5
    for format in ("GIF", "PNG", "WEBP"):
        data = encoded(image, format, save_all=True, append_images=[ImageOps.invert(image)])
        assert distance(decode(data).pixels, SCENE) < 5


@pytest.mark.parametrize("channels", [3, 4])
def test_colour_profiles_are_applied_and_broken_ones_ignored(channels):
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    red_for_blue = srgb.replace(b"rXYZ", b"????").replace(b"bXYZ", b"rXYZ").replace(b"????", b"bXYZ")
    pixels = cv2.cvtColor(SCENE, cv2.COLOR_RGB2RGBA)[..., :channels]
    assert distance(decode(encoded(pixels, icc_profile=red_for_blue)).pixels, SCENE[..., ::-1]) < 1
    for profile in (srgb, b"nonsense"):
        assert np.array_equal(decode(encoded(pixels, icc_profile=profile)).pixels, SCENE)


@pytest.mark.parametrize(
    ("time", "offset", "expected"),
    [
        ("2024:05:06 07:08:09", "-03:30", datetime(2024, 5, 6, 7, 8, 9, 0, timezone(-timedelta(hours=3.5)))),
        ("2024:05:06 07:08:09", "   :  ", datetime.fromisoformat("2024-05-06T07:08:09")),
        ("0000:00:00 00:00:00", "", None),
        ("0001:01:01 00:00:00", "+01:00", None),
        ("last summer", "", None),
    ],
)
def test_capture_time(time, offset, expected):
    exif = exif_with(DateTimeOriginal=time, OffsetTimeOriginal=offset)
    assert decode(encoded(SCENE, "JPEG", exif=exif)).captured == expected


@pytest.mark.filterwarnings("error")
def test_damaged_exif_does_not_cost_the_picture():
    assert decode(encoded(SCENE, "JPEG", exif=exif_with(6)[:20])).width == 96


@pytest.mark.parametrize("format", FORMATS)
def test_cut_off_files_are_refused(format):
    data = encoded(SCENE, format)
    with pytest.raises(InvalidInputError, match=f"{format} file is cut off"):
        decode(data[: len(data) * 2 // 3])


def test_other_faults_are_named(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    faults = {
        b"": "empty",
        b"<html>": "not a JPEG",
        tmp_path / "gone": "no such file",
        tmp_path / "pipe": "pipe",
    }
    for data, cause in faults.items():
        with pytest.raises(InvalidInputError, match=cause):
            decode(data)
        assert decoded_bytes(data) == 0


def test_limits_are_checked_from_the_header(tmp_path):
    with (tmp_path / "huge").open("wb") as file:
        file.truncate(MAX_BYTES + 1)
    for data in (
        png_header(24_000, 24_000),
        png_header(90_000, 90_000),
        png_header(1, 10**7),
        tmp_path / "huge",
    ):
        with pytest.raises(LimitError, match="limit"):
            decode(data)
        assert decoded_bytes(data) == 0
    assert 800e6 < decoded_bytes(png_header(16_320, 12_240)) < 900e6


def test_a_200_megapixel_jpeg_needs_little_memory():
    data = encoded(Image.new("L", (16_320, 12_240), 99), "JPEG")
    assert np.array_equal(decode(data).pixels, np.full((480, 640, 3), 99))
    assert decoded_bytes(data) < 100e6


@given(st.sampled_from(["JPEG", "PNG", "GIF", "BMP", "WEBP"]), st.integers(30, 400), st.integers(0, 255))
def test_a_damaged_byte_gives_pixels_or_a_clear_error(format, position, value):
    data = bytearray(encoded(SCENE, format))
    data[position] = value
    try:
        assert decode(bytes(data)).pixels.shape[2] == 3
    except InvalidInputError as error:
        assert "damaged" in str(error) or "limit" in str(error)


@pytest.mark.parametrize("shape", [(1, 1), (6, 640), (3000, 1), (1, 3000)])
@pytest.mark.parametrize("channels", [1, 3, 4])
def test_extreme_shapes(shape, channels):
    pixels = np.full((*shape, channels), 255, np.uint8)
    expected = np.full((*np.minimum(shape, 640), 3), 255)
    assert np.array_equal(from_array(pixels).pixels, expected)
    assert np.array_equal(decode(encoded(pixels[..., 0] if channels == 1 else pixels)).pixels, expected)


def test_arrays_give_what_their_files_give():
    rgba = np.dstack([SCENE, SCENE[..., 0]])
    for array in (SCENE, SCENE[::-1, ::2], rgba, SCENE[..., 0], SCENE[..., 0] > 99):
        for options in ({}, {"keep_alpha": True}, {"box": (3, 4, 20, 10)}):
            pixels = from_array(array, **options).pixels
            assert np.array_equal(pixels, decode(encoded(array), **options).pixels)
            assert not np.shares_memory(pixels, array)


@pytest.mark.parametrize(
    ("array", "cause"),
    [
        (SCENE.astype(float), "0..1"),
        (np.full((2, 2), np.nan), "0..1"),
        (SCENE.astype(np.int64), "int64"),
        (SCENE.transpose(2, 0, 1), "channels last"),
        (SCENE[:0], "shape"),
        (np.zeros(5), "shape"),
    ],
)
def test_unusable_arrays_are_refused(array, cause):
    with pytest.raises(InvalidInputError, match=cause):
        from_array(array)


def test_every_sample_is_readable_and_credited():
    credits = (samples.PHOTOS.parent / "CREDITS.md").read_text(encoding="utf-8")
    for path in (*samples.PHOTOS.iterdir(), *samples.QUERIES.iterdir()):
        assert decode(path).pixels.std() > 10
        assert f"`{path.stem.partition('-')[0]}" in credits


def test_the_png_suite_agrees_with_opencv(data):
    for path in data.glob("formats/pngsuite/*.png"):
        peer = cv2.imread(str(path), cv2.IMREAD_UNCHANGED)
        peer = peer if peer.ndim == 2 else peer[..., [2, 1, 0, 3][: peer.shape[2]]]
        if not (path.name.startswith("tb") and peer.ndim == 2):  # OpenCV drops a grey picture's colour key
            assert distance(decode(path).pixels, from_array(peer).pixels) < 1, path.name


@pytest.mark.parametrize(
    ("reference", "pattern"),
    [
        ("exif_orientation/Landscape_1.jpg", "*.jpg"),
        ("pillow/hopper.bmp", "hopper.*"),
        ("pillow/iss634.apng", "iss634.*"),
        ("pillow/flower.jpg", "flower.*"),
        ("pillow/16bit.cropped.tif", "16bit.*"),
        ("pillow/pil_sample_cmyk.jpg", "*cmyk*"),
    ],
)
def test_real_files_of_one_picture_look_alike(data, reference, pattern):
    path = data / "formats" / reference
    expected, others = decode(path).pixels, set(path.parent.glob(pattern)) - {path}
    assert others
    assert max(distance(expected, decode(other).pixels) for other in others) < 5


def test_every_real_file_is_read(data):
    paths = [*data.glob("formats/*/*.*"), *data.glob("large/*")]
    sizes = {path.name: decode(path)[1:3] for path in paths}
    assert len(sizes) > 200
    upright = {"arrow.heic": (3024, 4032), "rot1mir0.avif": (640, 427), "100000.jpg": (2448, 3264)}
    assert upright.items() <= sizes.items()
