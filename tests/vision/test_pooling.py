import cv2
import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from edgewise.vision.regions.pooling import box_coverage, cluster_centres, pool_regions
from edgewise.vision.shapes.cutouts import cut_out
from edgewise.vision.vectors import unit


@given(*[st.integers(0, 30)] * 4)
def test_coverage_is_the_share_of_each_patch_that_a_box_paints(x, y, width, height):
    painted = np.zeros((60, 60))
    painted[y : y + height, x : x + width] = 1
    coverage = box_coverage(np.array([[x, y, width, height]]) / 60, 4, 6)
    np.testing.assert_allclose(
        coverage[0], painted.reshape(4, 15, 6, 10).mean(axis=(1, 3)).ravel(), atol=1e-5
    )


def test_a_region_gets_the_mean_of_the_patches_under_its_cells():
    random = np.random.default_rng(0)
    patches, labels = random.random((13, 20, 5)), random.integers(0, 64, (39, 40), np.uint8)
    under = patches.repeat(3, axis=0).repeat(2, axis=1)
    expected = [under[labels == label].mean(axis=0) for label in range(64)]
    np.testing.assert_allclose(pool_regions(patches, labels), expected, atol=1e-5)


def test_a_lone_vector_gets_a_centre_of_its_own():
    vectors = unit(np.eye(8)[[0] * 10 + [1] * 5 + [2]] + np.random.default_rng(0).normal(0, 0.05, (16, 8)))
    assert sorted(cluster_centres(vectors, 3).argmax(axis=1)) == [0, 1, 2]
    assert np.isfinite(cluster_centres(vectors[:1], 3)).all()


def test_a_cut_out_fills_an_outline_despite_a_small_gap():
    def shades(gap_degrees):
        drawing = np.full((300, 448, 3), 255, np.uint8)
        cv2.ellipse(drawing, (224, 150), (120, 120), 0, gap_degrees, 360, (0, 0, 0), 3)
        return cut_out(drawing)[[224, 5, 224], [224, 5, 104], 0].tolist()

    inside, outside, line = shades(5)
    assert inside > outside > line == 0
    assert shades(60) == [outside, outside, line]
