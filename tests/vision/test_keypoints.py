import sys

import cv2
import numpy as np
import pytest

from edgewise.errors import InvalidInputError, RecipeError
from edgewise.vision.keypoints.detection import find_keypoints


@pytest.mark.parametrize(
    ("kind", "degrees", "least"), [("sift", 35, 100), ("sift", 160, 100), ("surf", 12, 20)]
)
def test_keypoints_follow_a_turn_and_a_shrink(photos, kind, degrees, least):
    rgb = photos["astronaut"]
    affine = cv2.getRotationMatrix2D((256, 256), -degrees, 0.7)
    before = find_keypoints(rgb, kind=kind)
    after = find_keypoints(cv2.warpAffine(rgb, affine, (512, 512)), kind=kind)
    twins = after.places[(before.descriptors @ after.descriptors.T).argmax(axis=1)]
    moved = before.places[:, :2] @ affine[:, :2].T + affine[:, 2]
    right = np.linalg.norm(moved - twins[:, :2], axis=1) < 3
    assert right.sum() >= least
    assert np.median(np.degrees(twins[:, 3] - before.places[:, 3])[right] % 360) == pytest.approx(
        degrees, abs=4
    )
    assert np.median((twins[:, 2] / before.places[:, 2])[right]) == pytest.approx(0.7, abs=0.08)
    assert np.linalg.norm(before.descriptors, axis=1) == pytest.approx(1, abs=1e-3)


@pytest.mark.parametrize("side", [120, 400])
def test_a_blob_gives_its_place_and_size(side):
    y, x = np.mgrid[:side, :side] + 0.5
    blob = 200 * np.exp(-((x - 70.3) ** 2 + (y - 50.8) ** 2) / (2 * 6**2))
    best = find_keypoints(np.dstack([blob.astype(np.uint8)] * 3)).places[0]
    assert best[:2] == pytest.approx([70.3, 50.8], abs=0.4)
    assert best[2] == pytest.approx(6, rel=0.15)


def test_sift_finds_the_points_that_opencv_finds(photos):
    rgb = photos["astronaut"]
    theirs = cv2.SIFT_create().detect(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY))
    theirs = np.array([point.pt for point in theirs if point.size > 5])
    ours = find_keypoints(rgb, limit=4000).places[:, :2]
    assert (np.linalg.norm(theirs[:, None] - ours, axis=2).min(axis=1) < 2).mean() > 0.8


def test_a_lower_limit_keeps_the_best(photos):
    many, few = (find_keypoints(photos["coffee"], limit).places for limit in (200, 50))
    assert len(many) == 200
    assert few == pytest.approx(many[:50], abs=1e-3)


def test_a_faint_half_gets_its_share(photos):
    rgb = photos["astronaut"]
    places = find_keypoints(np.hstack([rgb, rgb // 2]), limit=200).places
    assert (places[:, 0] > 512).mean() > 0.25


@pytest.mark.parametrize(("kind", "length"), [("sift", 128), ("surf", 64)])
@pytest.mark.parametrize("shape", [(1, 1), (6, 640), (640, 6), (9, 9), (60, 80)])
def test_awkward_sizes(kind, length, shape):
    noise = np.random.default_rng(0).integers(0, 256, (*shape, 3), np.uint8)
    places, descriptors = find_keypoints(noise, kind=kind, every_angle=True)
    assert descriptors.shape == (len(places), length)
    assert np.isfinite(descriptors).all()
    assert ((places[:, :2] >= 0) & (places[:, :2] < shape[::-1])).all()
    assert len(find_keypoints(noise * 0, kind=kind).places) == 0


def test_an_unknown_kind_is_named(photos):
    with pytest.raises(InvalidInputError, match=r"'orb'.*sift or surf"):
        find_keypoints(photos["coffee"], kind="orb")


def test_surf_without_mahotas_says_what_to_install(photos, monkeypatch):
    monkeypatch.delitem(sys.modules, "edgewise.vision.keypoints.surf", raising=False)
    monkeypatch.setitem(sys.modules, "mahotas.features", None)
    with pytest.raises(RecipeError, match=r"edgewise\[surf\]"):
        find_keypoints(photos["coffee"], kind="surf")
