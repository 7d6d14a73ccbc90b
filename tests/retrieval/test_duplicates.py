import cv2
import numpy as np
import pytest

from benchmarks.crops import make_copy, rescale
from edgewise.analysis.feature import Analysis
from edgewise.analysis.profiles import make_recipe
from edgewise.retrieval import duplicates
from edgewise.retrieval.duplicates import find_duplicates, is_copy

RECIPE = make_recipe("classic")


class Shelf(dict):
    """Frames by id, which serve as their own records."""

    def records(self, ids):
        return {id: self[id] for id in ids if id in self}


def frame(rgb):
    return Analysis.from_rgb(rgb, RECIPE)


def test_each_photo_is_grouped_with_its_copies_and_leads_them(photos):
    random = np.random.default_rng(0)
    shelf = Shelf({name: frame(rgb) for name, rgb in photos.items()})
    for name, count in (("astronaut", 2), ("coffee", 4)):
        shelf |= {f"{k} {name}": frame(rescale(make_copy(photos[name], random), 0.8)) for k in range(count)}
    groups = find_duplicates([*shelf, "coffee", "deleted"], shelf)
    assert [(group[0], len(group)) for group in groups] == [("coffee", 5), ("astronaut", 3)]
    assert all(id.endswith(group[0]) for group in groups for id in group)
    assert find_duplicates(list(shelf)[::-1], shelf) == groups


@pytest.mark.parametrize(
    "change",
    [
        lambda rgb: cv2.warpAffine(rgb, cv2.getRotationMatrix2D((300, 200), 5, 1.15), (600, 400)),
        lambda rgb: cv2.circle(rgb.copy(), (500, 100), 25, (255, 255, 255), -1),
        lambda rgb: rgb[100:300, 150:450],
        lambda rgb: rgb[:, ::-1],
        lambda rgb: rgb[..., ::-1],
    ],
    ids=["another view", "something new", "a detail", "mirrored", "other colours"],
)
def test_a_changed_picture_is_no_copy(photos, change):
    assert not is_copy(frame(photos["coffee"]), frame(change(photos["coffee"])))


def test_fine_detail_tells_apart_what_thumbnails_cannot():
    a, b = (np.random.default_rng(seed).integers(100, 156, (120, 160, 1), np.uint8) for seed in (0, 1))
    a, b = (frame(rescale(np.dstack([grain] * 3), 4)) for grain in (a, b))
    assert is_copy(a, a)
    assert not is_copy(a, b)


def test_flat_pictures_are_copies_only_in_the_same_colour():
    sizes_and_greys = {"a": (50, 0), "b": (1, 0), "c": (50, 255)}
    shelf = Shelf(
        {id: frame(np.full((n, n, 3), grey, np.uint8)) for id, (n, grey) in sizes_and_greys.items()}
    )
    assert find_duplicates(list(shelf), shelf) == [["a", "b"]]
    assert find_duplicates([], shelf) == find_duplicates(["a"], shelf) == []


def test_a_still_cameras_frames_cost_few_checks_each(photos, monkeypatch):
    checks = []
    monkeypatch.setattr(duplicates, "_BUCKET", 32)
    monkeypatch.setattr(duplicates, "is_copy", lambda a, b: checks.append(1) or is_copy(a, b))
    random = np.random.default_rng(0)
    scene = rescale(photos["coffee"], 0.15)
    noisy = (np.clip(scene + random.normal(0, 2, scene.shape), 0, 255).astype(np.uint8) for _ in range(300))
    shelf = Shelf({f"{number:03}": frame(rgb) for number, rgb in enumerate(noisy)})
    assert find_duplicates(list(shelf), shelf) == [list(shelf)]
    assert len(checks) < 2 * len(shelf)
