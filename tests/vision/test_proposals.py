import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edgewise.analysis.feature import Analysis
from edgewise.analysis.features import edges, proposals
from edgewise.analysis.profiles import make_recipe
from edgewise.errors import InvalidInputError
from edgewise.training.proposals import read_objects
from edgewise.vision.boxes import overlaps
from edgewise.vision.edges.forest import detect_edges
from edgewise.vision.edges.fragments import trace_fragments
from edgewise.vision.grouping.box_cues import GRID, EdgeLayout
from edgewise.vision.grouping.box_search import BETA, search_boxes, sliding_windows, suppress
from edgewise.vision.grouping.proposals import SCORES, propose_objects

SHAPES = np.array([[40, 50, 120, 100], [230, 140, 120, 120]])


def scene(scale=1):
    rgb = np.full((300, 400, 3), 225, np.uint8)
    cv2.rectangle(rgb, SHAPES[0].tolist(), (170, 40, 40), cv2.FILLED)
    cv2.circle(rgb, (290, 200), 60, (30, 70, 160), cv2.FILLED)
    return cv2.resize(rgb, None, fx=scale, fy=scale)


def sized(boxes):
    return np.hstack([boxes[:, :2], boxes[:, 2:] - boxes[:, :2]])


def random_boxes(seed, count, side):
    rng = np.random.default_rng(seed)
    ends = np.sort(rng.integers(0, side, (count, 2, 2)), axis=1)
    return (ends.reshape(count, 4) + np.array([0, 0, 1, 1])).astype(np.int32)


@pytest.fixture(scope="module")
def grouped(photos):
    """Fragments of a photo with one pixel to each cell of the closure grid, and labels with gaps."""
    small = cv2.resize(photos["astronaut"], (GRID, GRID), interpolation=cv2.INTER_AREA)
    fragments = trace_fragments(detect_edges(small))
    return fragments, 3 * (np.arange(len(fragments.strength), dtype=np.int32)[::-1] // 2)


def inside(points, box):
    return (points >= box[:2]).all() and (points < box[2:]).all()


def test_closure_is_algorithm_1(grouped):
    fragments, labels = grouped
    groups = [fragments.select(labels == label).points for label in np.unique(labels)]
    boxes = random_boxes(0, 80, GRID)
    hulls, counts = EdgeLayout(fragments, labels, GRID, GRID).closure(boxes)
    assert counts.max() > 3
    for box, hull, count in zip(boxes, hulls, counts, strict=True):
        enclosed = [group for group in groups if inside(group, box)]
        points = np.concatenate([np.empty((0, 2)), *enclosed])
        spans = sum(
            np.ptp(points[points[:, axis] == line, 1 - axis]) + 1
            for axis in (0, 1)
            for line in np.unique(points[:, axis])
        )
        assert (hull, count) == (spans / 2, len(enclosed))


def test_enclosure_is_the_enclosed_mass_less_the_middle(grouped):
    fragments, labels = grouped
    chains = np.split(fragments.points, fragments.starts[1:-1])
    weights = np.repeat(fragments.strength, fragments.lengths)
    boxes = random_boxes(1, 80, GRID // 8) * 8
    for box, score in zip(boxes, EdgeLayout(fragments, labels, GRID, GRID).enclosure(boxes), strict=True):
        size = box[2:] - box[:2]
        enclosed = sum(s * len(c) for c, s in zip(chains, fragments.strength, strict=True) if inside(c, box))
        middle = ((fragments.points >= box[:2] + size / 4) & (fragments.points < box[2:] - size / 4)).all(1)
        assert score == pytest.approx((enclosed - weights[middle].sum()) / size.sum() ** 1.55, abs=1e-5)


def test_some_window_is_near_every_box_in_range():
    windows = sized(sliding_windows(150, 200, 1000))
    assert (windows[:, :2] >= 0).all()
    assert (windows[:, :2] + windows[:, 2:] <= (200, 150)).all()
    boxes = sized(random_boxes(2, 300, 150))
    boxes = boxes[(boxes[:, 2:].prod(axis=1) > 1000) & (boxes[:, 2:].max(1) < 3 * boxes[:, 2:].min(1))]
    assert overlaps(boxes, windows).max(axis=1).min() > 0.6


def test_refinement_closes_in_on_the_best_box():
    target = np.array([[33, 21, 71, 58]])

    def fit(boxes):
        return overlaps(target, sized(boxes))[0]

    assert fit(sliding_windows(150, 200, 1000)).max() < 0.9
    assert fit(search_boxes(fit, 150, 200, 1000, count=5)).max() > 0.95


@given(st.integers(0, 99), st.sampled_from([0, 6]), st.integers(1, 80))
def test_suppression_is_the_greedy_rule(seed, crowding, limit):
    boxes = random_boxes(seed, 60, 12)
    scores = np.random.default_rng(seed).normal(size=60)
    iou, picked = overlaps(sized(boxes), sized(boxes)), []
    while len(picked) < limit and (nearest := iou[picked].max(axis=0, initial=0)).min() <= BETA:
        picked.append(np.where(nearest > BETA, -np.inf, scores - crowding * (nearest - 0.3).clip(0)).argmax())
    np.testing.assert_array_equal(suppress(boxes, scores, limit, crowding), boxes[picked])


@pytest.mark.parametrize("scale", [0.5, 1, 4])
def test_plain_shapes_are_among_the_first_boxes_at_any_size(scale):
    assert overlaps(SHAPES * scale, propose_objects(scene(scale), 10)).max(axis=1).min() > 0.75


@pytest.mark.parametrize("score", SCORES)
def test_every_score_gives_distinct_boxes_inside_the_photo(photos, score):
    rgb = photos["coffee"][::2, ::2]
    boxes = propose_objects(rgb, 50, score=score)
    assert 10 < len(boxes) <= 50
    assert (boxes[:, :2] + boxes[:, 2:] <= rgb.shape[1::-1]).all()
    assert np.triu(overlaps(boxes, boxes), 1).max() <= BETA
    np.testing.assert_array_equal(propose_objects(rgb, 50, score=score), boxes)


@given(st.integers(1, 90), st.sampled_from([1, 2, 6, 41, 700]), st.sampled_from(SCORES))
def test_any_size_gives_valid_boxes(height, width, score):
    blocks = np.random.default_rng(height).integers(0, 256, (4, 4, 3), np.uint8)
    boxes = propose_objects(
        cv2.resize(blocks, (width, height), interpolation=cv2.INTER_NEAREST), 20, score=score
    )
    assert (boxes.dtype, boxes.shape[1]) == (np.int32, 4)
    assert (boxes >= (0, 0, 1, 1)).all()
    assert (boxes[:, :2] + boxes[:, 2:] <= (width, height)).all()


def test_a_blank_image_has_no_boxes():
    assert propose_objects(np.zeros((60, 80, 3), np.uint8)).shape == (0, 4)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [({"limit": 0}, "limit"), ({"limit": 2.5}, "limit"), ({"score": "x"}, "score"), ({"cues": "x"}, "cues")],
)
def test_bad_settings_are_named(settings, cause):
    with pytest.raises(InvalidInputError, match=cause):
        propose_objects(scene(), **settings)


def test_the_stage_gives_boxes_in_working_pixels_from_the_message_alone():
    whole = Analysis.from_rgb(scene(1.5), make_recipe("classic"))
    later = Analysis(b"", whole.recipe, whole.pack(edges.FAMILY.carried["edge"]))
    assert overlaps(SHAPES * 1.5, later[proposals.object_boxes][:10]).max(axis=1).min() > 0.75
    for draw in (edges.FAMILY.views["edges"], proposals.FAMILY.views["boxes"]):
        assert draw(whole).shape == whole.rgb.shape
        assert (draw(whole) != whole.rgb).any()


def test_recall_on_photos_that_training_never_saw(data):
    found = [
        overlaps(objects, propose_objects(cv2.imread(str(path), cv2.IMREAD_COLOR_RGB))).max(axis=1)
        for path, objects in list(read_objects(data / "voc").items())[:40]
    ]
    assert np.mean(np.concatenate(found) >= 0.5) > 0.85
