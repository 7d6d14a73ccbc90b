import cv2
import numpy as np
import pytest

from edgewise.analysis.feature import Analysis
from edgewise.analysis.features import groups, shapes
from edgewise.analysis.profiles import make_recipe
from edgewise.imaging.drawings import read_drawing
from edgewise.retrieval.sketch import METHODS, score_records
from tests.gallery import ExactGallery
from tests.pictures import ODD_PICTURES

RECIPE = make_recipe("classic")
TURN = np.linspace(0, 2 * np.pi, 60, endpoint=False)
STAR = np.where(np.arange(10) % 2, 0.22, 0.5) * np.exp(1j * np.pi * (np.arange(10) / 5 - 0.5))
#: Outlines in the unit square.
OUTLINES = {
    "boot": np.array([(0, 0), (0.4, 0), (0.42, 0.6), (1, 0.8), (1, 1), (0, 1)]),
    "house": np.array([(0, 0.4), (0.5, 0), (1, 0.4), (1, 1), (0, 1)]),
    "disc": 0.5 + 0.5 * np.column_stack([np.cos(TURN), np.sin(TURN)]),
    "star": 0.5 + np.column_stack([STAR.real, STAR.imag]),
    "arrow": np.array([(0, 0.35), (0.6, 0.35), (0.6, 0.1), (1, 0.5), (0.6, 0.9), (0.6, 0.65), (0, 0.65)]),
}


def corners(name, x, y, size):
    return [np.int32(OUTLINES[name] * size + (x, y))]


def cut_out(name):
    return cv2.fillPoly(np.full((400, 500, 3), 210, np.uint8), corners(name, 90, 50, 300), (150, 40, 30))


def drawing(name, x=100, y=100, size=300, pen=3):
    return cv2.polylines(np.full((600, 600, 3), 255, np.uint8), corners(name, x, y, size), True, 0, pen)


def gallery_of(pictures):
    return ExactGallery(
        {name: Analysis.from_rgb(rgb, RECIPE) for name, rgb in pictures.items()}, shapes.FAMILY.record
    )


def search(rgb, gallery, method="elastic"):
    matches = METHODS[method](Analysis.from_rgb(read_drawing(rgb), RECIPE), gallery, 20)
    return sorted(matches, key=lambda match: -match.score)


@pytest.fixture(scope="module")
def gallery(photos):
    return gallery_of({name: cut_out(name) for name in OUTLINES} | photos | ODD_PICTURES)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("name", OUTLINES)
def test_a_drawing_finds_its_shape(gallery, name, method):
    matches = search(drawing(name), gallery, method)
    assert matches[0].id == name
    assert all(0 <= match.score <= 1 and match.parts == {"shape": match.score} for match in matches)


@pytest.mark.parametrize(
    ("changed", "tolerance"),
    [
        pytest.param(drawing("boot", x=290, y=5), 0.001, id="position"),
        pytest.param(drawing("boot", size=80, pen=1), 0.05, id="small"),
        pytest.param(drawing("boot", x=10, y=10, size=580), 0.05, id="large"),
        pytest.param(drawing("boot", pen=1), 0.05, id="fine pen"),
        pytest.param(drawing("boot", pen=20), 0.05, id="broad pen"),
        pytest.param(drawing("boot")[:, ::-1], 0.02, id="mirror"),
        pytest.param(cut_out("boot"), 0.05, id="filled in"),
    ],
)
def test_how_a_shape_is_drawn_does_not_matter(gallery, changed, tolerance):
    expected = {match.id: match.score for match in search(drawing("boot"), gallery)}
    matches = search(changed, gallery)
    assert matches[0].id == "boot"
    assert {match.id: match.score for match in matches} == pytest.approx(expected, abs=tolerance)


def test_the_box_is_on_the_shape(gallery):
    box = search(drawing("house"), gallery)[0].box
    assert box == pytest.approx((90 / 500, 50 / 400, 300 / 500, 300 / 400), abs=0.02)


@pytest.mark.parametrize("name", ["boot", "house", "star"])
def test_a_small_object_off_centre_is_found_with_its_box(photos, name):
    def scene(shape):
        return cv2.fillPoly(photos["rocket"].copy(), corners(shape, 400, 60, 120), (250, 220, 60))

    best = search(drawing(name), gallery_of({shape: scene(shape) for shape in OUTLINES} | photos))[0]
    assert best.id == name
    assert np.multiply(best.box, (640, 427, 640, 427)) == pytest.approx((400, 60, 120, 120), abs=20)


def test_a_score_depends_on_the_pair_alone(gallery):
    query = Analysis.from_rgb(read_drawing(drawing("star")), RECIPE)
    for match in METHODS["elastic"](query, gallery, 20):
        assert score_records(query, gallery.records([match.id])) == [match]


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("name", ODD_PICTURES)
def test_odd_pictures_as_queries_give_finite_scores(gallery, name, method):
    matches = METHODS[method](gallery.frames[name], gallery, 20)
    assert len(matches) == len(gallery.frames)
    assert all(0 <= match.score <= 1 for match in matches)


def test_every_picture_keeps_to_its_bytes_and_has_views(gallery):
    for frame in gallery.frames.values():
        assert frame.pack(shapes.FAMILY.record).ByteSize() + 2 * 2 * frame[shapes.shapes].size < 11_500
        assert np.isfinite(frame[shapes.shapes]).all()
        for view in groups.FAMILY.views.values():
            assert view(frame).shape == frame.rgb.shape
