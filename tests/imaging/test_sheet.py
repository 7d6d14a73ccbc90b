import numpy as np
import pytest

from edgewise.imaging.sheet import Tile, contact_sheet, group_sheet

GREEN = np.full((60, 80, 3), (0, 200, 0), np.uint8)


def lit(sheet):
    """The bounds of the pixels that have the test picture's own colour."""
    rows, columns = np.nonzero((sheet == GREEN[0, 0]).all(axis=2))
    return np.array([columns.min(), rows.min(), columns.max(), rows.max()])


def test_a_box_is_in_the_originals_pixels_and_the_rest_is_dimmed():
    left, top, right, bottom = lit(contact_sheet(None, [Tile(GREEN)]))
    boxed = lit(contact_sheet(None, [Tile(GREEN, box=(400, 0, 400, 300), size=(800, 600))]))
    assert np.abs(boxed - [(left + right) / 2, top, right, (top + bottom) / 2]).max() <= 3


def test_hits_fill_rows_beside_the_query():
    none, five, six = (contact_sheet(Tile(GREEN), [Tile(GREEN)] * count).shape for count in (0, 5, 6))
    assert none[0] == five[0] < six[0]
    assert none[1] < five[1] == six[1]


def test_each_group_starts_a_row_and_a_long_one_goes_on_below():
    def shape(*sizes):
        return group_sheet([[Tile(GREEN)] * size for size in sizes], columns=3).shape

    assert shape(3)[0] < shape(4)[0] == shape(5)[0] == shape(2, 3)[0] < shape(6)[0]
    assert shape(2)[1] < shape(3)[1] == shape(9)[1]


def test_a_look_alike_is_drawn_without_the_accent():
    def accented(**options):
        sheet = contact_sheet(None, [Tile(GREEN, "a", 0.5, (9, 9, 30, 30), note="A note", **options)])
        return (sheet == (255, 194, 75)).all(axis=2).any()

    assert accented()
    assert not accented(faded=True)


@pytest.mark.parametrize("caption", ["a", "/long" * 200, "фото 写真 é\n\0\udcff"])
@pytest.mark.parametrize("shape", [(1, 1), (6, 640), (640, 1)])
def test_any_caption_and_shape_is_drawn(caption, shape):
    rgb = np.zeros((*shape, 3), np.uint8)
    plain, captioned = (contact_sheet(None, [Tile(rgb, text, 0.5, (0, 0, 1, 1))]) for text in ("", caption))
    assert plain.shape == captioned.shape
    assert (plain != captioned).any()
