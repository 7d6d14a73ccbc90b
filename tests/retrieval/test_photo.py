import cv2
import numpy as np
import pytest

from edgewise.analysis.feature import Analysis
from edgewise.analysis.features import extras, objects, regions
from edgewise.analysis.profiles import make_recipe
from edgewise.imaging.working import shrink
from edgewise.retrieval.photo import METHODS
from tests.gallery import ExactGallery
from tests.pictures import ODD_PICTURES

RECIPE = make_recipe("classic")
ODD = ODD_PICTURES | {"black": np.zeros((480, 640, 3), np.uint8)}
every_method = pytest.mark.parametrize("method", METHODS)


def gallery_of(pictures):
    frames = {name: Analysis.from_rgb(rgb, RECIPE) for name, rgb in pictures.items()}
    return ExactGallery(frames, regions.FAMILY.record + extras.APPEARANCE.record + objects.FAMILY.record)


def search(method, rgb, gallery, limit=20):
    matches = METHODS[method](Analysis.from_rgb(rgb, RECIPE), gallery, limit)
    return sorted(matches, key=lambda match: -match.score)[:limit]


def another_view(rgb):
    height, width = rgb.shape[:2]
    turn = cv2.getRotationMatrix2D((width / 2, height / 2), 8, 1.15)
    return cv2.convertScaleAbs(cv2.warpAffine(rgb, turn, (width, height)), alpha=0.92)


@pytest.fixture(scope="module")
def gallery(photos):
    return gallery_of(photos | ODD)


@every_method
def test_another_view_finds_its_photo(method, photos, gallery):
    assert [search(method, another_view(rgb), gallery)[0].id for rgb in photos.values()] == list(photos)


@every_method
def test_an_exact_copy_scores_one_and_parts_add_up(method, photos, gallery):
    for name, rgb in (photos | ODD).items():
        first, *others = matches = search(method, rgb, gallery)
        assert (first.id, first.score) == (name, 1)
        assert len(matches) == len(gallery.frames)
        assert all(0 <= match.score < 1 for match in others)
        for match in matches:
            assert min(match.parts.values()) >= 0
            assert sum(match.parts.values()) == pytest.approx(match.score)


@pytest.fixture(scope="module")
def still_camera(photos):
    """More frames than any method has candidates, each different in one block."""
    frames = {}
    for number in range(150):
        frames[str(number)] = frame = shrink(photos["coffee"], 128).copy()
        top, left = 8 * (number // 15), 8 * (number % 15)
        frame[top : top + 8, left : left + 8] ^= 3
    return frames, gallery_of(frames)


@every_method
def test_an_exact_copy_comes_first_among_look_alikes(method, still_camera):
    frames, gallery = still_camera
    for name in ("0", "77", "149"):
        assert search(method, frames[name], gallery, limit=1)[0].id == name


def test_the_score_and_geometry_tell_a_real_match_from_the_rest(photos, gallery):
    first, *others = search("fused", another_view(photos["astronaut"]), gallery)
    assert first.verified
    assert first.score > 0.8
    assert set(first.parts) == {"colour", "texture", "gradients", "irm", "geometry"}
    assert not any(match.verified or match.score > 0.5 for match in others)


@every_method
def test_a_score_depends_on_the_pair_alone(method, photos, gallery):
    query = another_view(photos["chelsea"])
    alone = gallery_of({"chelsea": photos["chelsea"]})
    assert search(method, query, alone)[0] == search(method, query, gallery)[0]


@every_method
def test_an_empty_gallery_has_no_matches(method, photos):
    assert search(method, photos["rocket"], gallery_of({})) == []


def test_the_view_shows_every_picture_at_its_size(gallery):
    for frame in gallery.frames.values():
        view = regions.FAMILY.views["regions"](frame)
        assert (view.shape, view.dtype) == (frame.rgb.shape, np.uint8)
