import cv2
import numpy as np
import pytest

import edgewise
from benchmarks.crops import make_copy, overlap, recompress, rescale
from edgewise.analysis.feature import Analysis, Record
from edgewise.analysis.features import extras, objects
from edgewise.analysis.features.colour_layouts import thumbnail
from edgewise.analysis.profiles import make_recipe
from edgewise.retrieval.objects import METHODS, examine
from edgewise.retrieval.verification import verify, verify_likely
from tests.pictures import ODD_PICTURES

RECIPE = make_recipe("classic")
FACE = (130, 40, 200, 180)
BALL = (395, 195, 110, 110)


def cut(rgb, box):
    x, y, width, height = box
    return rgb[y : y + height, x : x + width]


def page(seed):
    random = np.random.default_rng(seed)
    rgb = np.full((480, 640, 3), 255, np.uint8)
    for y in range(14, 480, 14):
        cv2.putText(rgb, "".join(random.choice(list("abcdehklmnorst  "), 110)), (2, y), 0, 0.42, (0, 0, 0))
    return rgb


ODD = ODD_PICTURES | {"text": page(0)}


@pytest.fixture(scope="module")
def pictures(photos):
    lawn = cv2.circle(np.full((400, 600, 3), (70, 130, 60), np.uint8), (450, 250), 50, (230, 60, 30), -1)
    return photos | ODD | {"ball": lawn, "copy": make_copy(photos["chelsea"], np.random.default_rng(1))}


@pytest.fixture(scope="module")
def index(pictures, tmp_path_factory):
    folder = tmp_path_factory.mktemp("objects")
    for name, rgb in pictures.items():
        cv2.imwrite(str(folder / f"{name}.png"), rgb[..., ::-1])
    with edgewise.Index(folder / "data", "classic", workers=1) as index:
        assert all(result.ok for result in index.add(sorted(folder.glob("*.png"))))
        yield index


@pytest.mark.parametrize("method", ["fused", "keypoints"])
@pytest.mark.parametrize(("turns", "scale"), [(0, 1), (0, 0.5), (0, 3), (1, 0.8)])
def test_a_crop_finds_its_photo_and_its_place(index, photos, method, turns, scale):
    crop = recompress(rescale(np.rot90(cut(photos["astronaut"], FACE), turns), scale), 70)
    best, *others = index.search(crop, "object", method=method)
    assert best.name.endswith("astronaut.png")
    assert best.verified
    assert overlap(best.box, FACE) > 0.85
    assert sum(best.parts.values()) == pytest.approx(best.score)
    assert all(hit.score < 0.5 < best.score and not hit.verified for hit in others)


def test_a_plain_thing_is_found_without_geometry(index):
    ball = cv2.circle(np.full((66, 66, 3), (80, 120, 70), np.uint8), (33, 33), 30, (215, 55, 30), -1)
    best = index.search(ball, "object")[0]
    assert best.name.endswith("ball.png")
    assert not best.verified
    assert best.parts["pattern"] == best.score > 0.2
    assert overlap(best.box, BALL) > 0.7


def test_without_evidence_look_alikes_come_first_and_score_low(index):
    ball = cv2.circle(np.full((66, 66, 3), (80, 120, 70), np.uint8), (33, 33), 30, (215, 55, 30), -1)
    ball[28:38] = 80, 120, 70
    best, second, *_ = index.search(ball, "object")
    assert best.name.endswith("ball.png")
    assert 0 < second.score < best.score <= 0.3


def examined(query, record, id=""):
    return examine(query, {id: record}, {id: verify(query, [record])[0]})[0]


def test_a_few_keypoints_count_only_where_the_colours_agree(photos):
    photo = Analysis.from_rgb(photos["astronaut"], RECIPE)
    query = Analysis.from_rgb(rescale(cut(photos["astronaut"], FACE), 0.11), RECIPE)
    other = photo.pack(objects.FAMILY.record)
    other.by_name["thumbnail"].CopyFrom(
        Analysis.from_rgb(photos["rocket"], RECIPE).pack([thumbnail]).by_name["thumbnail"]
    )
    assert 0 < examined(query, photo).parts["keypoints"] == verify(query, [photo])[0].evidence < 0.35
    assert examined(query, Record(other)).score == 0


def test_the_papers_descriptor_finds_another_size(index, photos):
    best = index.search(rescale(photos["coffee"], 0.7), "object", method="crawler")[0]
    assert best.name.endswith("coffee.png")
    assert best.parts == {"crawler": pytest.approx(best.score)}


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("name", ODD)
def test_odd_queries_get_scores_in_range(index, method, name):
    hits = index.search(ODD[name], "object", limit=20, method=method)
    assert method == "keypoints" or len(hits) == len(index)
    assert all(0 <= hit.score <= 1 and min(hit.box or [0]) >= 0 for hit in hits)


def test_copies_are_listed(index):
    [group] = index.duplicates()
    assert sorted(image.name.rsplit("/")[-1] for image in group) == ["chelsea.png", "copy.png"]


def test_a_score_depends_on_its_pair_alone(photos):
    frames = {name: Analysis.from_rgb(rgb, RECIPE) for name, rgb in photos.items()}
    records = {
        name: Record(frame.pack(objects.FAMILY.record + extras.LAYOUTS.record))
        for name, frame in frames.items()
    }
    query = Analysis.from_rgb(cut(photos["coffee"], FACE), RECIPE)
    records = {f"{name} {copy}": record for copy in range(4) for name, record in records.items()}
    together = examine(query, records, dict(zip(records, verify(query, list(records.values())), strict=True)))
    assert together == [examined(query, frames[id.split()[0]], id) for id in records]


def test_geometry_is_checked_down_the_list_while_it_confirms_any(photos):
    query = Analysis.from_rgb(cut(photos["astronaut"], FACE), RECIPE)
    same, other = (Analysis.from_rgb(photos[name], RECIPE) for name in ("astronaut", "coffee"))
    records = {f"{n:03}": same if n < 120 or n >= 298 else other for n in range(300)}
    similarities = {id: -int(id) for id in records}
    for suspects, limit, expected in [(["299"], 10, [*range(120), 299]), ([], 300, [*range(120), 298, 299])]:
        checks = verify_likely(query, records, similarities, suspects, limit)
        assert [int(id) for id, check in checks.items() if check.verified] == expected


def test_the_background_in_a_box_is_no_match_once_the_thing_has_gone(photos):
    empty, box = photos["astronaut"], (60, 230, 200, 200)
    disc = cv2.circle(np.zeros((200, 200), np.uint8), (100, 100), 88, 1, -1) > 0
    visited = empty.copy()
    cut(visited, box)[disc] = cut(photos["chelsea"], (140, 60, 200, 200))[disc]
    frames = {"visited": Analysis.from_rgb(visited, RECIPE), "empty": Analysis.from_rgb(empty, RECIPE)}
    query = Analysis.from_rgb(cut(visited, box), RECIPE)
    there, gone = (examined(query, frame) for frame in frames.values())
    assert there.score > 0.9
    assert gone.score < 0.3


def test_shared_letters_do_not_verify_another_page():
    first, *others = (Analysis.from_rgb(page(seed), RECIPE) for seed in range(4))
    assert verify(Analysis.from_rgb(cut(page(0), FACE), RECIPE), [first])[0].verified
    assert not any(check.verified for check in verify(first, others))


@pytest.mark.parametrize("name", ["coffee", *ODD])
def test_the_view_has_the_working_size(pictures, name):
    frame = Analysis.from_rgb(pictures[name], RECIPE)
    view = objects.FAMILY.views["objects"](frame)
    assert (view.shape, view.dtype) == (frame.rgb.shape, np.uint8)
