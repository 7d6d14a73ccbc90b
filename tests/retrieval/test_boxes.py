import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.crops import overlap
from edgewise.analysis.feature import Analysis
from edgewise.analysis.features import shapes
from edgewise.analysis.profiles import make_recipe
from edgewise.retrieval.boxes import refine_boxes
from edgewise.retrieval.method import Match
from tests.gallery import ExactGallery

RECIPE = make_recipe("classic")
CHAIR = np.array([(0, 0), (2, 0), (2, 5), (7, 5), (7, 10), (6, 10), (6, 6), (1, 6), (1, 10), (0, 10)])
WRONG = Match("photo", 0.7, (0, 0, 0.1, 0.1), {"shape": 0.7})


def drawing(outline):
    paper = np.full((300, 300, 3), 255, np.uint8)
    return Analysis.from_rgb(cv2.polylines(paper, [outline * 25 + 25], True, (0, 0, 0), 3), RECIPE)


def gallery_of(rgb):
    return ExactGallery({"photo": Analysis.from_rgb(rgb, RECIPE)}, shapes.FAMILY.record)


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize(
    ("name", "corner", "scale"), [("coffee", (400, 150), 20), ("astronaut", (40, 60), 25)]
)
def test_a_drawing_is_boxed_in_clutter_whatever_box_its_method_gave(photos, name, corner, scale, mirrored):
    outline = (CHAIR * (-1, 1) + (7, 0) if mirrored else CHAIR) * scale + corner
    rgb = cv2.fillPoly(photos[name].copy(), [outline], (40, 70, 110))
    [match] = refine_boxes("sketch", drawing(CHAIR), [WRONG], gallery_of(rgb))
    assert overlap(np.multiply(match.box, rgb.shape[1::-1] * 2), cv2.boundingRect(outline)) > 0.7
    assert (match.score, match.parts) == (WRONG.score, WRONG.parts)


def test_empty_sky_gets_no_box():
    sky = np.linspace((90, 140, 220), (200, 220, 250), 300).astype(np.uint8)[:, None].repeat(400, axis=1)
    assert refine_boxes("sketch", drawing(CHAIR), [WRONG], gallery_of(sky))[0].box is None


def test_an_objects_box_stays_only_where_it_was_located(photos):
    located = Match("photo", 0.9, (0.1, 0.2, 0.3, 0.4), {"keypoints": 0.9}, verified=True)
    guessed = Match("photo", 0.12, (0.1, 0.2, 0.3, 0.4), {"keypoints": 0, "pattern": 0.12})
    query, gallery = Analysis.from_rgb(photos["rocket"], RECIPE), gallery_of(photos["coffee"])
    assert refine_boxes("object", query, [located], gallery) == [located]
    assert refine_boxes("object", query, [guessed], gallery)[0].box is None


@given(st.sampled_from([1, 2, 9, 120]), st.sampled_from([1, 3, 200]), st.integers(0, 9), st.integers(0, 9))
def test_any_picture_and_drawing_give_a_box_inside_or_none(height, width, across, down):
    rgb = np.random.default_rng(0).integers(0, 256, (height, width, 3), np.uint8)
    [match] = refine_boxes("sketch", drawing(np.array([(0, 0), (across, down)])), [WRONG], gallery_of(rgb))
    x, y, w, h = match.box or (0, 0, 1, 1)
    assert 0 <= x < x + w <= 1
    assert 0 <= y < y + h <= 1
