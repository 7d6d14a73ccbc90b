import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edgewise.vision.edges.fragments import Fragments
from edgewise.vision.shapes.hog import (
    CELLS,
    ORIENTATIONS,
    WHOLE_FRAME,
    describe_windows,
    line_bounds,
    mirrored,
)
from edgewise.vision.shapes.matching import (
    _part_weights,
    chi_squared_similarities,
    elastic_similarities,
    shape_codes,
)
from edgewise.vision.shapes.sketches import ANGLES, filter_groups, make_sketch

seeds = st.integers(0, 10_000)


def fragments_of(*lines):
    """Straight fragments of full strength, each given by its two ends."""
    chains = [np.linspace(a, b, np.abs(np.subtract(a, b)).max() + 1).round() for a, b in lines]
    starts = np.cumsum([0, *map(len, chains)], dtype=np.int32)
    return Fragments(np.concatenate(chains).astype(np.int16), starts, np.ones(len(lines), np.float32))


def sketch_of(*lines):
    return make_sketch(fragments_of(*lines), 255, 5000)


def frame(left, top, right, bottom):
    return list(itertools.pairwise([(left, top), (right, top), (right, bottom), (left, bottom), (left, top)]))


def random_sketch(seed):
    return np.random.default_rng(seed).integers(0, (120, 90, ANGLES, 256), (300, 4)).astype(np.uint8)


def test_coarse_groups_fade_and_the_coarsest_go():
    smooth, rough = [((0, 0), (99, 0))], [((x, 9), (x + 9, 9)) for x in (0, 10)]
    specks = [((x, 20), (x + 3, 20)) for x in (0, 5, 10)]
    kept = filter_groups(fragments_of(*smooth, *rough, *specks), np.array([0, 1, 1, 2, 2, 2]), 0.05, 0.2)
    assert kept.lengths.tolist() == [100, 10, 10]
    assert kept.strength == pytest.approx([1, 0.5, 0.5])


def test_dashes_follow_their_lines_and_keep_to_their_number():
    fragments = fragments_of(((0, 9), (500, 9)), ((0, 0), (400, 400)), ((9, 0), (9, 300)))
    dashes = make_sketch(fragments, 510, 120)
    assert len(dashes) == 120
    assert [angle for angle, _ in itertools.groupby(dashes[:, 2])] == [0, ANGLES // 4, ANGLES // 2]
    assert dashes[:, 0].max() == pytest.approx(250, abs=5)


def test_a_line_inside_a_frame_is_not_outline():
    inner, outline = describe_windows(
        sketch_of(*frame(10, 10, 200, 200), ((60, 60), (150, 150))), WHOLE_FRAME
    )[0]
    assert inner.sum(axis=(1, 2)).argmax() == ORIENTATIONS // 4
    assert set(outline.sum(axis=(1, 2)).argsort()[-2:]) == {0, ORIENTATIONS // 2}
    assert not outline[:, 4:-4, 4:-4].any()


def test_a_window_describes_only_what_is_in_it():
    shape = [*frame(20, 30, 80, 70), ((30, 40), (50, 60))]
    scene = sketch_of(*shape, *frame(150, 150, 240, 250))
    window = np.array([[0, 0, 120, 100]], np.uint8)
    assert np.array_equal(describe_windows(scene, window), describe_windows(sketch_of(*shape), WHOLE_FRAME))
    assert line_bounds(scene, window[0]) == pytest.approx([20, 30, 60, 40], abs=1)


@given(seeds)
def test_mirrored_histograms_are_those_of_the_mirrored_sketch(seed):
    sketch = random_sketch(seed)
    x, y, angle, weight = sketch.T.astype(int)
    flipped = np.column_stack([255 - x, y, -angle % ANGLES, weight]).astype(np.uint8)
    expected = mirrored(describe_windows(sketch, WHOLE_FRAME))
    np.testing.assert_allclose(describe_windows(flipped, WHOLE_FRAME), expected, atol=1e-3)


def literal_template(histogram):
    roots = np.sqrt(0.7 * histogram + 0.15 * (np.roll(histogram, 1, 1) + np.roll(histogram, -1, 1)))
    blur = np.exp(-((np.subtract.outer(range(CELLS), range(CELLS)) / 2.5) ** 2) / 2)
    blur /= blur.sum(axis=1).max()
    planes = (roots - 0.4 * blur @ roots @ blur).reshape(-1, CELLS, CELLS)
    return np.pad(planes / np.linalg.norm(planes), ((0, 0), (2, 2), (2, 2)))


@given(seeds)
def test_elastic_similarity_equals_a_literal_search(seed):
    histograms = np.concatenate([describe_windows(random_sketch(seed + k), WHOLE_FRAME) for k in range(2)])
    first, second = map(literal_template, histograms)
    along = _part_weights()[:, 2:-2]

    def one_way(still, moved):
        fits = [
            (1 - 0.015 * np.hypot(dy, dx))
            * along
            @ (still * np.roll(moved, (dy, dx), (1, 2))).sum(0)
            @ along.T
            for dy, dx in itertools.product(range(-2, 3), repeat=2)
        ]
        return np.max(fits, axis=0).sum()

    expected = (one_way(first, second) + one_way(second, first)) / 2
    found = elastic_similarities(histograms, np.array([0, 0]), histograms)
    assert found[0] == pytest.approx(1, abs=1e-3) and found[1] == pytest.approx(expected, abs=1e-4)


def test_chi_squared_of_known_histograms():
    first, second = np.zeros((2, 2, ORIENTATIONS, CELLS, CELLS), np.float32)
    first[0, 0, 0, 0], second[0, 0, 0, 0], second[0, 3, 9, 9] = 5, 2, 2
    found = chi_squared_similarities(
        np.array([first, second]), [0, 1, 0], np.array([second, second, 0 * second])
    )
    assert found == pytest.approx([1 - (0.5**2 / 1.5 + 0.5**2 / 0.5) / 2, 1, 0])


def test_codes_rank_a_like_shape_above_another():
    shapes = frame(0, 0, 200, 100), frame(50, 50, 110, 85), [((0, 0), (99, 99)), ((0, 99), (99, 0))]
    large, small, cross = shape_codes(
        np.concatenate([describe_windows(sketch_of(*s), WHOLE_FRAME) for s in shapes])
    )
    assert large @ small > 0.85 and large @ cross < 0.3
