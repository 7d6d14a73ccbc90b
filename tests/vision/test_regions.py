import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from skimage.measure import label as connected

from edgewise.errors import InvalidInputError
from edgewise.vision.regions.segmentation import STRENGTH_UNIT, cell_side, segment_cells, segment_regions


def literal_strengths(rgb, side):
    rows, columns = math.ceil(rgb.shape[0] / side), math.ceil(rgb.shape[1] / side)

    def colour(y, x):
        y, x = min(y, rows - 1) * side, min(x, columns - 1) * side
        return rgb[y : y + side, x : x + side].mean(axis=(0, 1)) / 255

    def strength(y, x):
        return math.hypot(*(colour(y, x + 1) - colour(y, x)), *(colour(y + 1, x) - colour(y, x)))

    return {(y, x): round(strength(y, x) * STRENGTH_UNIT) for y in range(rows) for x in range(columns)}


def reach(start, edges):
    found = {start}
    while more := {cell for edge in edges if found.intersection(edge) for cell in edge} - found:
        found |= more
    return found


def literal_segmentation(rgb, cells, q, t, limit):
    """The paper word for word, Ω sets and all. Gives None if two edges tie for a cut."""
    strength = literal_strengths(rgb, round(math.sqrt(rgb.shape[0] * rgb.shape[1] / cells) + 1))
    graph = [((y, x), b) for y, x in strength for b in ((y, x + 1), (y + 1, x)) if b in strength]
    tree = []
    for a, b in sorted(graph, key=lambda edge: strength[edge[0]] ** 2 + strength[edge[1]] ** 2):
        if b not in reach(a, tree):
            tree.append((a, b))

    def omega_set(edge, end):
        subtree = reach(end, [other for other in tree if other != edge])
        return subtree | {cell for pair in graph if subtree.intersection(pair) for cell in pair}

    omega = {(edge, end): omega_set(edge, end) for edge in tree for end in edge}

    def intersection(edge):
        return omega[edge, edge[0]] & omega[edge, edge[1]]

    def score(edge):
        members = intersection(edge)
        return sum(strength[cell] for cell in members) / STRENGTH_UNIT / len(members) ** q if members else 0

    for _ in range(limit - 1):
        best = max(tree, key=score, default=None)
        if best is None or score(best) < t:
            break
        if [score(edge) for edge in tree].count(score(best)) > 1:
            return None
        gone, subtree = intersection(best), reach(best[0], tree)
        for edge, end in omega:
            if end in subtree:
                omega[edge, end] -= gone
        tree.remove(best)
    return {frozenset(reach(cell, tree)) for cell in strength}


def partition(labels):
    return {frozenset(map(tuple, np.argwhere(labels == label).tolist())) for label in np.unique(labels)}


def test_agrees_with_the_literal_paper():
    rng = np.random.default_rng(0)
    region_counts = []
    for _ in range(60):
        rgb = rng.integers(0, 256, (*rng.integers(1, 26, 2), 3), np.uint8)
        settings = rng.integers(10, 90), rng.uniform(0.5, 1), rng.uniform(0.05, 0.8), rng.integers(2, 12)
        if expected := literal_segmentation(rgb, *settings):
            assert partition(segment_cells(rgb, *settings)) == expected
            region_counts.append(len(expected))
    assert len(region_counts) >= 30
    assert max(region_counts) >= 5


@given(st.integers(1, 200), st.integers(1, 200), st.integers(0, 2**32))
def test_labels_number_connected_regions_from_zero(height, width, seed):
    labels = segment_regions(np.random.default_rng(seed).integers(0, 256, (height, width, 3), np.uint8))
    assert labels.shape == (height, width)
    assert np.unique(labels).tolist() == list(range(connected(labels + 1, connectivity=1).max()))
    assert labels.max() < 64


def test_a_square_parts_from_its_background():
    rgb = np.full((240, 320, 3), 230, np.uint8)
    rgb[60:180, 100:220] = (200, 20, 20)
    labels = segment_regions(rgb)
    square = labels == labels[120, 160]
    assert (square == (rgb[..., 1] == 20)).mean() > 0.97


def test_a_blank_picture_is_one_region():
    assert not segment_regions(np.zeros((480, 640, 3), np.uint8)).any()


def test_a_higher_threshold_only_merges_regions(photos):
    fine, coarse = (segment_regions(photos["coffee"], threshold=t, max_regions=999) for t in (0.2, 0.4))
    assert coarse.max() < fine.max()
    assert len(np.unique(fine * 1000 + coarse)) == fine.max() + 1


def test_the_scale_adapts_to_the_size():
    assert [cell_side(*size) for size in ((1, 1), (480, 640), (2000, 3000))] == [1, 7, 28]


@pytest.mark.parametrize("setting", [{"cells": 0}, {"exponent": 0}, {"threshold": 0}, {"max_regions": 0}])
def test_bad_settings_are_refused(photos, setting):
    with pytest.raises(InvalidInputError, match="regions need"):
        segment_regions(photos["coffee"], **setting)
