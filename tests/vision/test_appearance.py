import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edgewise.vision.regions.appearance import ASPECTS, appearance
from edgewise.vision.regions.region_sets import (
    describe_regions,
    encode_regions,
    irm_similarity,
    pooled_cedd,
    saliency,
)
from edgewise.vision.regions.segmentation import cell_side, segment_cells


def regions_of(rgb):
    return describe_regions(rgb, segment_cells(rgb), cell_side(*rgb.shape[:2]))


def cosines(*pictures):
    first, second = (appearance(rgb, pooled_cedd(regions_of(rgb))) for rgb in pictures)
    return dict(zip(ASPECTS, np.vecdot(first, second), strict=True))


@given(st.integers(1, 200), st.integers(1, 200), st.sampled_from([1, 256]))
def test_any_picture_looks_like_itself(height, width, levels):
    rgb = np.random.default_rng(0).integers(0, levels, (height, width, 3), np.uint8)
    assert cosines(rgb, rgb) == pytest.approx(dict.fromkeys(ASPECTS, 1), abs=1e-4)
    codes = encode_regions(regions_of(rgb))
    assert irm_similarity(codes, codes) == pytest.approx(1, abs=0.02)


def test_turning_a_picture_keeps_its_colours_and_not_its_gradients(photos):
    similarity = cosines(photos["astronaut"], np.rot90(photos["astronaut"]))
    assert similarity["colour"] > 0.99
    assert similarity["gradients"] < 0.5


def test_grey_keeps_the_gradients_and_not_the_colours(photos):
    grey = cv2.cvtColor(cv2.cvtColor(photos["coffee"], cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)
    similarity = cosines(photos["coffee"], grey)
    assert similarity["gradients"] > 0.99
    assert similarity["colour"] < 0.5


def test_a_small_distinct_region_is_more_salient_than_its_background():
    rgb, labels = np.full((80, 80, 3), 128, np.uint8), np.zeros((20, 20), int)
    labels[8:12, 8:12], rgb[32:48, 32:48] = 1, (255, 0, 0)
    labels[:10, :8] = 2
    regions = describe_regions(rgb, labels, 4)
    assert regions.weights.argmin() == saliency(regions).argmax() == 1
