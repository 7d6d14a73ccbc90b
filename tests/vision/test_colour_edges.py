import csv

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edgewise.errors import InvalidInputError
from edgewise.vision.regions.colour_edges import cedd, region_cedds, tanimoto

WHITE, GREY, BLACK, RED, BLUE = 0, 1, 2, 4, 19


def test_equals_lire(data):
    with (data / "cedd_lire.csv").open() as file:
        rows = list(csv.DictReader(file))
    ours = [cedd(cv2.imread(str(data / row["path"]), cv2.IMREAD_COLOR_RGB)) for row in rows]
    assert np.mean(ours == np.array([row["bins"].split() for row in rows], int)) >= 0.98


@pytest.mark.parametrize(
    ("colour", "expected"),
    [((255, 255, 255), WHITE), ((128, 128, 128), GREY), ((0, 0, 0), BLACK), ((255, 0, 0), RED)],
)
def test_a_plain_colour_fills_one_bin(colour, expected):
    assert cedd(np.full((100, 100, 3), colour, np.uint8), quantize=False)[expected] == 1


@pytest.mark.parametrize(
    ("block", "texture"),
    [
        ([[1, 0], [0, 1]], 1),
        ([[2, 2], [0, 0]], 2),
        ([[2, 0], [2, 0]], 3),
        ([[2, 1], [1, 0]], 4),
        ([[1, 2], [0, 1]], 5),
    ],
)
def test_each_pattern_has_its_texture(block, texture):
    rgb = np.tile(np.array(block, np.uint8)[..., None] * 100, (40, 40, 3))
    assert cedd(rgb, quantize=False).reshape(6, 24)[texture].sum() == pytest.approx(1)


@given(st.integers(1, 100), st.integers(1, 100))
def test_any_size_gives_a_histogram(height, width):
    rgb = np.random.default_rng(0).integers(0, 256, (height, width, 3), np.uint8)
    assert cedd(rgb, quantize=False).sum() == pytest.approx(1)
    assert 0 < cedd(rgb).max() <= 7


def test_a_region_is_described_by_its_own_pixels_alone():
    labels = np.tri(10, dtype=int)
    colours = np.array([(255, 0, 0), (0, 0, 255)], np.uint8)
    bins = region_cedds(colours[labels.repeat(7, 0).repeat(7, 1)], labels, 7, quantize=False)
    assert bins[0, RED] == bins[1, BLUE] == 1


def test_labels_must_fit_the_cells():
    with pytest.raises(InvalidInputError, match="one label for each"):
        region_cedds(np.zeros((20, 20, 3), np.uint8), np.zeros((9, 9), int), 7)


def test_tanimoto():
    assert [tanimoto([1, 2], other) for other in ([1, 2], [2, 0], [0, 0])] == [1, 2 / 7, 0]
