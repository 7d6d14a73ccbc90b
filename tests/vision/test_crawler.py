import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edgewise.vision.shapes.crawler import ANGLES, crawl, crawl_objects, link_edges, object_histograms

CLOCKWISE = [(0, -1), (-1, -1), (-1, 0), (-1, 1), (0, 1), (1, 1), (1, 0), (1, -1)]


def literal_crawl(edges):
    """Algorithm 1, begun again at the first unvisited edge pixel until none is left."""
    unvisited = {tuple(pixel) for pixel in np.argwhere(edges).tolist()}
    angles = np.zeros(edges.shape, int)
    while unvisited:
        branches = [min(unvisited)]
        while branches:
            previous, current = None, branches.pop()
            unvisited.discard(current)
            while True:
                around = [(current[0] + dy, current[1] + dx) for dy, dx in CLOCKWISE]
                salient = [pixel for pixel in around if pixel in unvisited]
                if not salient:
                    break
                if len(salient) > 1:
                    branches.append(current)
                if previous:
                    angles[current] = 45 * (around.index(salient[0]) - around.index(previous)) % 360
                previous, current = current, salient[0]
                unvisited.remove(current)
    return angles


@given(st.integers(0, 2**32 - 1), st.floats(0.05, 1))
def test_the_crawler_is_the_papers(seed, density):
    edges = np.pad(np.random.default_rng(seed).random((14, 17)) < density, 1)
    webs, angles, bounds = crawl(edges)
    assert (45 * angles.astype(int)).tolist() == literal_crawl(edges).tolist()
    count, components = cv2.connectedComponents(edges.view(np.uint8))
    assert len(bounds) == count - 1 == len(set(zip(webs[edges], components[edges], strict=True)))
    for web, (left, top, right, bottom) in enumerate(bounds, 1):
        assert cv2.boundingRect((webs == web).view(np.uint8)) == (
            left,
            top,
            right - left + 1,
            bottom - top + 1,
        )


@pytest.mark.parametrize(("gap", "bridged"), [(1, True), (8, True), (12, False)])
def test_short_gaps_are_linked(gap, bridged):
    whole = np.zeros((9, 40), bool)
    whole[4, 2:38] = True
    broken = whole.copy()
    broken[4, 12 : 12 + gap] = False
    assert np.array_equal(link_edges(broken), whole if bridged else broken)


@pytest.fixture
def shapes():
    rgb = np.full((200, 200, 3), 230, np.uint8)
    cv2.rectangle(rgb, (20, 20), (109, 119), (200, 30, 30), cv2.FILLED)
    cv2.circle(rgb, (150, 150), 30, (20, 40, 160), cv2.FILLED)
    cv2.line(rgb, (20, 150), (90, 180), (0, 0, 0), 2)
    return rgb


def test_closed_shapes_are_objects_and_a_line_is_not(shapes):
    objects = crawl_objects(shapes)
    assert objects.boxes() * 200 == pytest.approx(np.array([[20, 20, 90, 100], [120, 120, 60, 60]]), abs=3)
    square, disc = objects.angles[:, 3] / objects.angles.sum(axis=1)
    assert square > 0.9 > 0.6 > disc


def test_an_object_counts_only_the_keypoints_inside_it(shapes):
    positions = np.array([[0.3, 0.3], [0.4, 0.3], [0.75, 0.75], [0.9, 0.1], [1, 1]])
    histograms = object_histograms(crawl_objects(shapes), positions, np.array([0, 1, 2, 3, 3]), 4)
    assert (histograms[:, ANGLES:] > 0).tolist() == [[True, True, False, False], [False, False, True, False]]
    assert np.linalg.norm(histograms, axis=1) == pytest.approx(1)


@pytest.mark.parametrize("shape", [(1, 1), (6, 640), (640, 1), (300, 400)])
def test_without_a_closed_outline_the_picture_is_the_object(shape):
    assert crawl_objects(np.zeros((*shape, 3), np.uint8)).boxes().tolist() == [[0, 0, 1, 1]]
