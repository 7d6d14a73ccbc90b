import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edgewise.errors import InvalidInputError
from edgewise.models import SHIPPED_MODELS, shipped_model
from edgewise.vision.edges.channels import MARGIN, edge_channels
from edgewise.vision.edges.forest import LEAF_UNIT, PATCH, detect_edges, predict_boundary


def literal_boundary(layers, forest, spacing):
    """One window and one tree at a time."""
    rows, columns = layers.shape[1] - 2 * MARGIN, layers.shape[2] - 2 * MARGIN
    last = len(forest["splits"]) - 1
    total = np.zeros((rows + PATCH, columns + PATCH))
    for tree, root in enumerate(forest["roots"].tolist()):
        for y in range(tree % 2, rows, 2):
            for x in range((tree + tree // 2 + y // 2 * 2) % spacing, columns, spacing):
                node = root
                while node < last:
                    first, second = (
                        int(layers[layer, y + dy, x + dx, channel])
                        for layer, dy, dx, channel in forest["probes"][node].tolist()
                    )
                    shift, span, inside, outside = forest["splits"][node].tolist()
                    node = inside if 0 <= first - second + shift <= span else outside
                total[y : y + PATCH, x : x + PATCH] += forest["patches"][node - last]
    covering = PATCH**2 / (2 * spacing)
    return total[PATCH // 2 : -PATCH // 2, PATCH // 2 : -PATCH // 2] / covering / LEAF_UNIT


@pytest.mark.parametrize("spacing", [2, 4])
def test_the_kernels_agree_with_a_literal_forest(photos, spacing):
    layers, _ = edge_channels(photos["astronaut"][100:140, 150:186].copy())
    forest = shipped_model("edges")
    expected = literal_boundary(layers, forest, spacing)
    assert expected.max() > 0.05
    np.testing.assert_allclose(predict_boundary(layers, forest, spacing), expected, atol=1e-6)


def test_a_disc_gives_one_thin_ring_on_its_rim():
    rgb = np.full((121, 161, 3), (200, 220, 240), np.uint8)
    cv2.circle(rgb, (80, 60), 40, (160, 40, 30), cv2.FILLED, cv2.LINE_AA)
    y, x = np.nonzero(detect_edges(rgb) > 0.3)
    assert np.abs(np.hypot(x - 80, y - 60) - 40.5).max() < 2
    assert len(np.unique(np.degrees(np.arctan2(y - 60, x - 80)) % 360 // 5)) == 72
    assert len(x) < 1.3 * 2 * np.pi * 40


def test_a_boundary_outweighs_texture_of_higher_contrast():
    rgb = np.random.default_rng(0).integers(0, 160, (120, 160, 1), np.uint8).repeat(3, axis=2)
    rgb[:, 80:, 1] += 50
    strongest = detect_edges(rgb)[10:-10]
    assert np.median(strongest[:, 76:84].max(axis=1)) > 2 * np.median(strongest[:, 20:60].max(axis=1)) + 0.1


@pytest.mark.parametrize("level", [0, 128, 255])
def test_a_blank_image_has_no_edges(level):
    assert not detect_edges(np.full((50, 70, 3), level, np.uint8)).any()


@given(st.integers(1, 70), st.integers(1, 70), st.integers(0, 99))
def test_any_size_gives_a_map_of_that_size(height, width, seed):
    edges = detect_edges(np.random.default_rng(seed).integers(0, 256, (height, width, 3), np.uint8))
    assert (edges.shape, edges.dtype) == ((height, width), np.float32)
    assert 0 <= edges.min() <= edges.max() <= 1


def test_photos_give_thin_edges_whatever_their_memory_layout(photos):
    rgb = photos["coffee"]
    edges = detect_edges(rgb)
    on = (edges > 0.25).astype(np.uint8)
    assert 0.005 < on.mean() < 0.06
    assert cv2.erode(on, np.ones((2, 2), np.uint8)).sum() < 0.02 * on.sum()
    np.testing.assert_array_equal(detect_edges(np.asfortranarray(rgb)), edges)


@pytest.mark.parametrize(
    "pixels", [np.zeros((9, 9), np.uint8), np.zeros((9, 9, 3)), np.zeros((0, 9, 3), np.uint8)]
)
def test_other_arrays_are_refused(pixels):
    with pytest.raises(InvalidInputError, match="uint8 pixels"):
        detect_edges(pixels)


def test_an_enormous_image_is_refused():
    with pytest.raises(InvalidInputError, match="shrink"):
        detect_edges(np.zeros((13_000, 13_000, 3), np.uint8))


def test_the_shipped_forest_is_small():
    assert (SHIPPED_MODELS / "edges.npz").stat().st_size <= 10_000_000
