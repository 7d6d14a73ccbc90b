import shutil

import cv2
import numpy as np
import pytest

from benchmarks.crops import recompress, rescale
from benchmarks.documents import invoice, screenshot
from benchmarks.edits import EDITS, grey, square
from edgewise.analysis.feature import Analysis
from edgewise.analysis.features import colour_layouts, keypoints
from edgewise.analysis.profiles import make_recipe
from edgewise.retrieval.duplicates import find_duplicates
from edgewise.retrieval.duplicates.judging import Judge
from edgewise.v1.image_pb2 import Image
from edgewise.vision.copies import candidates
from tests.gallery import ExactGallery

RECIPE = make_recipe("classic")
READ = colour_layouts.thumbnail, keypoints.landmarks, keypoints.picture_size


def groups_of(pictures, **details):
    """`pictures` are RGB by name, and a list of them is a video. `details` are more fields, by name."""
    images, frames = [], {}
    for name, given in pictures.items():
        for number, rgb in enumerate(given if isinstance(given, list) else [given]):
            image = Image(id=f"{name}#{number}", key=f"{name}#{number}", item_id=name, name=name)
            image.MergeFrom(Image(width=rgb.shape[1], height=rgb.shape[0], **details.get(name, {})))
            if isinstance(given, list):
                image.clip_seconds = number
            images.append(image)
            frames[image.key] = Analysis.from_rgb(rgb, RECIPE)
    return find_duplicates(images, ExactGallery(frames, READ), {})


def names(pictures, **details):
    groups = groups_of(pictures, **details)
    return [[group[0].image.name, *sorted(copy.image.name for copy in group[1:])] for group in groups]


@pytest.mark.parametrize("name", ["coffee", "chelsea"])
def test_every_edit_joins_its_original(photos, name):
    random = np.random.default_rng(0)
    copies = {f"{name} {edit}": recompress(make(photos[name], random), 80) for edit, make in EDITS.items()}
    [group] = groups_of(photos | copies)
    assert {copy.image.name for copy in group} == {name, *copies}
    similarity = {copy.image.name.removeprefix(name).strip(): copy.similarity for copy in group}
    assert 0.5 < similarity["square"] < 0.7 < 0.9 < similarity["mirrored"] < 1
    assert [copy.similarity for copy in group] == sorted(similarity.values(), reverse=True)


def test_edits_can_be_heaped_up(photos):
    heaped = photos["coffee"][:, 100:500]
    for edit in ("brightened", "mirrored", "turned", "grey"):
        heaped = EDITS[edit](heaped, np.random.default_rng(1))
    assert names({"heaped": recompress(rescale(heaped, 0.5), 50), **photos}) == [["coffee", "heaped"]]


def test_the_best_copy_is_whole_in_colour_large_and_compressed_least(photos):
    rgb, random = photos["coffee"], np.random.default_rng(0)
    small = rescale(rgb, 0.5)
    assert names({"a": rescale(square(rgb, random), 1.5), "b": small}) == [["b", "a"]]
    assert names({"a": grey(rgb, random), "b": small}) == [["b", "a"]]
    assert names({"a": small, "b": rgb}) == [["b", "a"]]
    sizes = {"a": {"file": {"size": 20_000}}, "b": {"file": {"size": 90_000}}}
    assert names({"a": recompress(rgb, 40), "b": rgb}, **sizes) == [["b", "a"]]
    later = {"file": {"size": 90_000}, "capture_time": {"seconds": 1}}
    assert names({"a": rgb, "b": rgb[:, ::-1]}, a=sizes["a"], b=later) == [["a", "b"]]
    sizes["a"]["capture_time"] = {"seconds": 1}
    assert names({"a": recompress(rescale(small, 1.2), 40), "b": small}, **sizes) == [["b", "a"]]


def seen_from_aside(rgb):
    corners = np.float32([(0, 0), (600, 0), (600, 400), (0, 400)])
    moved = np.float32([(-20, -12), (610, 0), (605, 400), (-20, 415)])
    return cv2.warpPerspective(rgb, cv2.getPerspectiveTransform(corners, moved), (600, 400))


@pytest.mark.parametrize(
    "change",
    [
        seen_from_aside,
        lambda rgb: cv2.circle(rgb.copy(), (500, 100), 6, (255, 255, 255), -1),
        lambda rgb: rgb[100:300, 150:450],
        lambda rgb: np.ascontiguousarray(rgb[..., ::-1]),
    ],
    ids=["another view", "something new", "a detail", "other colours"],
)
def test_a_changed_picture_is_no_copy(photos, change):
    assert names({"a": photos["coffee"], "b": change(photos["coffee"])}) == []


def test_two_shots_that_each_show_a_little_more_are_no_copies(photos):
    assert names({"a": photos["coffee"][:, 30:], "b": photos["coffee"][:, :-30]}) == []


def test_documents_on_one_template_are_told_apart_and_their_copies_are_found():
    pages = {f"invoice {seed}": invoice(seed) for seed in range(4)}
    pages |= {f"reissued {seed}": invoice(seed, items_seed=9) for seed in (5, 6)}
    pages |= {f"screen {seed}": screenshot(seed) for seed in range(3)}
    copies = {
        f"copy of {name}": recompress(rescale(pages[name], 0.6), 70) for name in ("invoice 2", "screen 1")
    }
    assert names(pages | copies) == [["invoice 2", "copy of invoice 2"], ["screen 1", "copy of screen 1"]]


def test_blank_and_tiny_pictures_are_copies_only_with_the_same_bytes():
    pictures = {
        name: np.zeros((side, side, 3), np.uint8) for name, side in zip("abcd", (50, 50, 60, 1), strict=True)
    }
    [[first, second]] = groups_of(pictures, a={"digest": b"1"}, b={"digest": b"1"}, c={"digest": b"2"})
    assert (first.image.name, second.image.name, second.similarity) == ("a", "b", 1)
    assert names({}) == []


def test_videos_are_compared_whole_and_only_with_videos(photos):
    cat, coffee, rocket = (cv2.resize(photos[name], (300, 200)) for name in ("chelsea", "coffee", "rocket"))
    black = np.zeros_like(cat)
    pictures = {
        "clip": [black, cat, coffee, coffee],
        "smaller clip": [recompress(rescale(frame, 0.6), 60) for frame in (black, cat, coffee, coffee)],
        "another ending": [black, cat, coffee, rocket],
        "another fade": [black, rocket],
        "live photo": rocket,
        "its clip": [rocket],
    }
    assert names(pictures) == [["clip", "smaller clip"]]


def test_clips_that_start_alike_are_copies_only_with_the_same_bytes(data, index, tmp_path):
    clips = sorted((data / "ordinary" / "forms").glob("*.mp4"))
    index.add([*clips, shutil.copy(clips[0], tmp_path / "again.mp4")])
    [group] = index.duplicates()
    assert {copy.name for copy in group} == {str(clips[0]), str(tmp_path / "again.mp4")}
    assert group.similarity == 1


def test_a_still_cameras_clips_are_no_copies_for_their_scene(photos):
    clips = {"monday": [photos["coffee"]], "tuesday": [photos["coffee"]]}
    scene = {"still": True, "digest": b"the same frame"}
    assert names(clips, monday=scene, tuesday=scene) == []


def test_a_still_cameras_frames_cost_few_checks_each(photos, monkeypatch):
    checks, likeness = [], Judge.likeness
    monkeypatch.setattr(candidates, "_BUCKET", 16)
    monkeypatch.setattr(Judge, "likeness", lambda *pair: checks.append(1) or likeness(*pair))
    random, scene = np.random.default_rng(0), rescale(photos["coffee"], 0.15)
    noisy = (np.clip(scene + random.normal(0, 2, scene.shape), 0, 255).astype(np.uint8) for _ in range(100))
    frames = {f"{number:03}": rgb for number, rgb in enumerate(noisy)}
    assert names(frames) == [list(frames)]
    assert len(checks) < 2 * len(frames)
