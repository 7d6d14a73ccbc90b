import io
import json

import cv2
import numpy as np
import pytest
from PIL import Image

from edgewise.errors import InvalidInputError, LimitError
from edgewise.imaging.drawings import draw_strokes, read_drawing, read_strokes

HOUSE = [
    [[20, 50], [20, 110], [100, 110], [100, 50]],
    [[10, 55], [60, 10], [110, 55]],
    [[35, 110], [35, 80], [55, 80], [55, 110]],
]


def coverage(pen=3):
    """The house, off centre on a 600 x 800 sheet: 1 under the pen, 0 elsewhere."""
    sheet = np.zeros((600, 800), np.uint8)
    cv2.polylines(sheet, [np.array(stroke) * 3 + (350, 90) for stroke in HOUSE], False, 255, pen, cv2.LINE_AA)
    return sheet[..., None] / 255


def painted(ink, paper, pen=3):
    return np.round(coverage(pen) * ink + (1 - coverage(pen)) * paper).astype(np.uint8)


def encoded(pixels, kind="PNG"):
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, kind)
    return file.getvalue()


def shaded_paper(level=215, grain=4):
    """Lit from one side, with a hand's shadow across a corner and the table showing at the left."""
    y, x = np.mgrid[:600, :800]
    light = (1 - x / 2200) * (1 - 0.4 * cv2.GaussianBlur((x + y > 950) * 1.0, (0, 0), 6))
    light[:, :90] *= 0.35
    noise = np.random.default_rng(0).normal(0, grain, (600, 800, 3))
    return np.clip(light[..., None] * level * np.array([1, 0.96, 0.85]) + noise, 0, 255)


def assert_is_house(rgb):
    def ink(picture):
        return cv2.resize(picture[..., 0], (64, 64), interpolation=cv2.INTER_AREA) < 245

    def near(mask):
        return cv2.dilate(mask.astype(np.uint8), np.ones((5, 5))) > 0

    assert rgb.dtype == np.uint8 and rgb.shape[2] == 3 and max(rgb.shape) <= 640
    found, expected = ink(rgb), ink(read_drawing(HOUSE))
    assert near(expected)[found].mean() > 0.98
    assert near(found)[expected].mean() > 0.98


@pytest.mark.parametrize(
    ("ink", "paper"),
    [
        ((0, 0, 0), (255, 255, 255)),
        ((255, 255, 255), (0, 0, 0)),
        ((255, 240, 0), (255, 255, 255)),
        ((220, 220, 220), (250, 250, 250)),
        ((200, 40, 40), (20, 130, 60)),
        ((0, 0, 0, 255), (0, 0, 0, 0)),
        ((255, 255, 255, 255), (255, 255, 255, 0)),
        ((30, 90, 250, 90), (0, 0, 0, 0)),
    ],
)
def test_any_ink_on_any_plain_background(ink, paper):
    assert_is_house(read_drawing(encoded(painted(ink, paper))))


def test_white_and_black_ink_together_on_a_transparent_background():
    rgba = painted((0, 0, 0, 255), (0, 0, 0, 0))
    rgba[:300, :, :3] = 255
    assert_is_house(read_drawing(rgba))


def test_opaque_paper_with_a_transparent_margin():
    rgba = painted((0, 0, 0, 255), (255, 255, 255, 255))
    rgba[:, :100] = 0
    assert_is_house(read_drawing(rgba))


@pytest.mark.parametrize("chalk", [False, True])
def test_a_photo_of_faint_pencil_on_shaded_paper(chalk):
    paper = shaded_paper()
    photo = (paper * (1 - 0.3 * coverage(pen=2))).astype(np.uint8)
    assert_is_house(read_drawing(encoded(255 - photo if chalk else photo, "JPEG")))


@pytest.mark.parametrize("squared", [False, True])
def test_the_lines_of_a_notebook_are_not_ink(squared):
    rulings = np.zeros((600, 800), np.uint8)
    for at in range(5, 800, 36):
        cv2.line(rulings, (90, at), (800, at + 22), 255, 1, cv2.LINE_AA)
        if squared:
            cv2.line(rulings, (at + 110, 0), (at + 92, 600), 255, 1, cv2.LINE_AA)
    paper = shaded_paper() * (1 - rulings[..., None] / 255 * (0.3, 0.25, 0.1))
    assert_is_house(read_drawing(encoded((paper * (1 - 0.45 * coverage())).astype(np.uint8), "JPEG")))


@pytest.mark.parametrize(
    "content",
    [
        HOUSE,
        {"strokes": [[{"x": x, "y": y, "time": 0} for x, y in stroke] for stroke in HOUSE]},
        {"drawing": [np.transpose(stroke).tolist() for stroke in HOUSE]},
    ],
)
def test_json_strokes(content):
    file = json.dumps(content).encode()
    assert [stroke.tolist() for stroke in read_strokes(file)] == HOUSE
    assert_is_house(read_drawing(file))


def test_strokes_in_any_unit_and_a_grey_array():
    assert_is_house(read_drawing([np.array(stroke) / 1000 - 50 for stroke in HOUSE]))
    assert_is_house(read_drawing(painted(0, 255)[..., 0]))


def test_a_picture_has_no_strokes():
    assert read_strokes(encoded(painted((0, 0, 0), 255))) is None


@pytest.mark.parametrize(
    "blank",
    [
        np.full((50, 50, 3), 255, np.uint8),
        np.zeros((50, 50, 3), np.uint8),
        np.zeros((50, 50, 4), np.uint8),
        np.zeros((1, 1, 3), np.uint8),
        np.zeros((6, 640, 3), np.uint8),
        encoded(shaded_paper().astype(np.uint8), "JPEG"),
        [],
        [[[3, 4]]],
        b"[]",
        b'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 10 10"/>',
    ],
    ids=range(10),
)
def test_a_blank_drawing_is_named_as_such(blank):
    with pytest.raises(InvalidInputError, match="blank"):
        read_drawing(blank)


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (b"", "empty"),
        (b"hello", "not a JPEG"),
        (b"[[[1, 2], [3", "not valid JSON"),
        (b"[" * 100_000, "not valid JSON"),
        (b'{"lines": []}', "list of strokes"),
        (b'{"drawing": [[[1, 2], [3]]]}', "same length"),
        (b'[[["a", "b"]]]', "stroke 0"),
        (b"[[[0, 0]], [[NaN, 1]]]", "stroke 1"),
        ([[1, 2, 3]], "N x 2"),
    ],
    ids=range(9),
)
def test_bad_input_names_its_cause(source, cause):
    with pytest.raises(InvalidInputError, match=cause):
        read_drawing(source)


def test_the_number_of_strokes_is_limited():
    with pytest.raises(LimitError):
        read_drawing([[[0, 0]]] * 10_001)


def test_each_part_gets_its_own_colour():
    def colours(labels):
        picture = draw_strokes(HOUSE, labels)
        return len({tuple(picture[y, x]) for x, y in [(96, 450), (320, 40), (180, 550)]} - {(255, 255, 255)})

    assert (colours(np.array([0, 1, 2])), colours(np.array([0, 0, 1]))) == (3, 2)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"])
def test_strokes_as_powershell_saves_them(encoding):
    strokes = read_strokes("\r\n[[[1, 2], [30, 40]], [[5, 6], [70, 8]]]\r\n".encode(encoding))
    assert [stroke.tolist() for stroke in strokes] == [[[1, 2], [30, 40]], [[5, 6], [70, 8]]]
