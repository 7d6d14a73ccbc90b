import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edgewise.errors import InvalidInputError
from edgewise.vision.edges.fragments import trace_fragments


@pytest.fixture
def canvas():
    return np.zeros((100, 100), np.float32)


def chains(fragments):
    return np.split(fragments.points, fragments.starts[1:-1]) if len(fragments.strength) else []


def test_a_line_is_one_fragment_in_order(canvas):
    canvas[7, 10:40] = 0.5
    fragments = trace_fragments(canvas)
    assert fragments.points.tolist() == [[x, 7] for x in range(10, 40)]
    assert fragments.strength.tolist() == [0.5]


def test_a_staircase_is_thinned_and_not_cut(canvas):
    cv2.line(canvas, (5, 5), (80, 60), 1.0, lineType=cv2.LINE_4)
    assert trace_fragments(canvas).lengths.tolist() == [pytest.approx(76, abs=1)]


def test_a_circle_stays_whole(canvas):
    cv2.circle(canvas, (50, 50), 30, 1.0)
    assert trace_fragments(canvas).lengths.tolist() == [np.count_nonzero(canvas)]


def test_a_junction_cuts_all_its_arms(canvas):
    canvas[50, 10:90] = canvas[10:50, 50] = 1
    assert len(trace_fragments(canvas).strength) == 3


def test_corners_cut_a_rectangle_into_its_sides(canvas):
    cv2.rectangle(canvas, (10, 20), (70, 60), 1.0)
    sides = chains(trace_fragments(canvas))
    assert len(sides) == 4
    assert all(np.ptp(side, axis=0).min() <= 1 for side in sides)
    assert len(trace_fragments(canvas, corner_degrees=120).strength) == 1


@pytest.mark.parametrize("limit", [{"max_fragments": 2}, {"max_points": 70}])
def test_limits_keep_the_strongest(canvas, limit):
    canvas[10:50:10, :30] = [[0.25], [1], [0.5], [0.75]]
    assert trace_fragments(canvas, **limit).strength.tolist() == [1, 0.75]


@given(st.integers(1, 40), st.integers(1, 40), st.floats(0, 1), st.integers(0, 99))
def test_fragments_are_disjoint_chains_of_edge_pixels(height, width, threshold, seed):
    edges = np.random.default_rng(seed).random((height, width), np.float32)
    fragments = trace_fragments(edges, threshold)
    assert fragments.starts[[0, -1]].tolist() == [0, len(np.unique(fragments.points, axis=0))]
    for chain, strength in zip(chains(fragments), fragments.strength, strict=True):
        values = edges[chain[:, 1], chain[:, 0]]
        assert len(chain) >= 4
        assert (np.abs(np.diff(chain, axis=0)).max(axis=1) == 1).all()
        assert values.min() > threshold
        assert strength == pytest.approx(values.mean(), rel=1e-5)


def test_a_colour_image_is_refused():
    with pytest.raises(InvalidInputError, match="edge map"):
        trace_fragments(np.zeros((5, 5, 3)))
