import itertools
import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from edgewise.errors import InvalidInputError
from edgewise.models import load_model, shipped_model
from edgewise.training.ranker import train_ranker
from edgewise.vision.edges.forest import detect_edges
from edgewise.vision.edges.fragments import trace_fragments
from edgewise.vision.grouping.gestalt import CUE_SETS, link_curves
from edgewise.vision.grouping.graph_cut import _choose_centres, _next_moves, cut_graph, make_graph
from edgewise.vision.grouping.groups import group_fragments
from edgewise.vision.grouping.strokes import group_strokes, join_strokes

seeds = st.integers(0, 10_000)


def line(start, end):
    return np.linspace(start, end, 10)


def arc(x, y, radius, start=0, stop=2):
    angles = np.pi * np.linspace(start, stop, 30)
    return np.column_stack([x + radius * np.cos(angles), y + radius * np.sin(angles)])


def scribbles(seed, count):
    random = np.random.default_rng(seed)
    return [random.uniform(0, 100, 2) + random.normal(0, 5, (6, 2)).cumsum(axis=0) for _ in range(count)]


def same_partition(a, b):
    return np.array_equal(np.equal.outer(a, a), np.equal.outer(b, b))


@given(seeds)
def test_links_are_the_nearest_curves_at_their_hausdorff_distance(seed):
    points, starts = join_strokes(scribbles(seed, 12))
    samples = []
    for stroke in np.split(points / np.hypot(*np.ptp(points, axis=0)), starts[1:-1]):
        along = np.r_[0, np.hypot(*np.diff(stroke, axis=0).T).cumsum()]
        samples.append(np.transpose([np.interp(np.linspace(0, along[-1], 8), along, c) for c in stroke.T]))
    middles = np.mean(samples, axis=1)
    nearest = cdist(middles, middles).argsort(axis=1)[:, 1:4]

    links = link_curves(points, starts, neighbours=3)
    expected = {tuple(sorted((i, j))) for i, row in enumerate(nearest) for j in row}
    assert sorted(map(tuple, links.pairs)) == sorted(expected)
    for (i, j), hausdorff, measures in zip(links.pairs, links.hausdorff, links.measures, strict=True):
        between = cdist(samples[i], samples[j])
        assert hausdorff == pytest.approx(max(between.min(0).max(), between.min(1).max()) + 0.02, abs=1e-4)
        assert np.exp(-measures[1]) == pytest.approx(between.min() + 0.02, abs=1e-4)


@given(seeds)
def test_the_cut_equals_expansions_by_exhaustive_search(seed):
    random = np.random.default_rng(seed)
    count = 24
    pairs = np.array([(i, j) for i in range(count) for j in range(i + 1, min(i + 3, count))], np.int32)
    data, smoothness = random.uniform(0, 1, len(pairs)), random.uniform(0, 0.4, len(pairs))
    graph, order = make_graph(count, pairs, data, smoothness), random.permutation(count)
    costs = np.where(np.eye(count), 0, np.inf)
    costs[*pairs.T] = costs[*pairs.T[::-1]] = data

    def energy(centre):
        return costs[range(count), centre].sum() + smoothness @ np.not_equal(*centre[pairs.T])

    def expansions(centre, alpha):
        free = [i for i in np.flatnonzero(np.isfinite(costs[alpha])) if centre[i] != i]
        for switched in itertools.product([False, True], repeat=len(free)):
            yield np.where(np.isin(range(count), np.compress(switched, free)), alpha, centre)

    centre, cost = _choose_centres(graph, order)
    pending = centre == np.arange(count)
    while pending.any():
        before = pending.copy()
        _next_moves(graph, centre, cost, pending)  # only to learn which centres come next
        for alpha in np.flatnonzero(before & ~pending):
            centre = min(expansions(centre, alpha), key=energy).astype(np.int32)
    assert np.array_equal(cut_graph(graph, order), centre)


def test_a_face_falls_into_its_parts():
    eyes = [arc(38, 40, 4), arc(62, 40, 4)]
    head = [arc(50, 50, 45, 0, 1), arc(50, 50, 45, 1, 2)]
    assert same_partition(group_strokes([*head, *eyes, arc(50, 55, 22, 0.15, 0.85)]), [0, 0, 1, 1, 2])


def test_each_cue_alone_sees_its_own_kind_of_pair():
    end_to_end = [line((0, 0), (50, 0)), line((50, 0), (100, 30))]
    rings = [arc(50, 90, 3), arc(50, 90, 5)]
    assert same_partition(group_strokes(end_to_end + rings, "proximity"), [0, 1, 2, 2])
    assert same_partition(group_strokes(end_to_end + rings, "continuity"), [0, 0, 1, 2])
    assert same_partition(group_strokes(end_to_end + rings, "both"), [0, 0, 1, 1])
    assert same_partition(group_strokes(end_to_end + rings, "none"), [0, 1, 2, 3])


@given(seeds)
def test_position_size_mirror_and_pen_direction_do_not_matter(seed):
    strokes = scribbles(seed, 10)
    changed = [stroke[::-1] * (-4, 4) + 1000 for stroke in strokes]
    assert same_partition(group_strokes(strokes), group_strokes(changed))


def test_random_centres_follow_their_seed():
    strokes = scribbles(0, 60)
    assert np.array_equal(group_strokes(strokes, seed=1), group_strokes(strokes, seed=1))
    assert not np.array_equal(group_strokes(strokes, seed=1), group_strokes(strokes, seed=2))


@pytest.mark.parametrize(
    ("strokes", "labels"), [([], []), ([[[1, 2]]], [0]), ([[[1, 2]], [[1, 2], [1, 2]]], [0, 0])]
)
def test_no_strokes_and_dots(strokes, labels):
    assert group_strokes(strokes).tolist() == labels


def test_unknown_cues_are_refused():
    with pytest.raises(InvalidInputError, match="closure"):
        group_strokes([], "closure")


@pytest.mark.parametrize("cues", CUE_SETS)
def test_a_photo_gets_consecutive_labels(photos, cues):
    fragments = trace_fragments(detect_edges(photos["coffee"]))
    labels = group_fragments(fragments, cues)
    assert labels.dtype == np.int32 and labels.shape == fragments.strength.shape
    assert np.bincount(labels).all()
    assert 1 < labels.max() < len(labels) - 1


def test_training_reproduces_the_shipped_ranker(data, tmp_path):
    train_ranker(data / "spg", tmp_path / "ranker.npz")
    trained = load_model(tmp_path / "ranker.npz")
    assert trained.keys() == shipped_model("ranker").keys()
    for cues, weights in trained.items():
        np.testing.assert_allclose(weights, shipped_model("ranker")[cues], atol=0.05)


@pytest.mark.parametrize(
    ("content", "cause"),
    [(None, "no .ndjson"), ({"drawing": [[[0], [0]]]}, "line 1"), ({"drawing": []}, "no sketch has")],
)
def test_training_says_what_its_data_lacks(tmp_path, content, cause):
    if content:
        (tmp_path / "sketches.ndjson").write_text(json.dumps(content))
    with pytest.raises(InvalidInputError, match=cause):
        train_ranker(tmp_path, tmp_path / "ranker.npz")
