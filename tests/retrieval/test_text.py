"""Search by text, through every door, on a deep index that gains the full profile."""

import cv2
import numpy as np
import pytest
from PIL import Image

import edgewise
from benchmarks.common import read_rgb
from edgewise.errors import InvalidInputError, LimitError
from edgewise.models import load_model, shipped_model
from edgewise.samples import PHOTOS
from edgewise.training.network import train_text
from edgewise.training.phrases import reference_phrases
from edgewise.vision.vectors import unit
from edgewise_services.web import serve_console
from tests.commands import run, run_json
from tests.network import require_towers, require_weights
from tests.pictures import CAT
from tests.web.clients import http_client, on_free_ports

NAMES = "astronaut", "cat", "coffee", "rocket", "bricks", "galaxies"


def on_bricks(name):
    """The sample, in the lower right of a wall: at 340, 220, 280 x 240."""
    wall = cv2.resize(read_rgb(PHOTOS / "bricks.jpg"), (640, 480))
    wall[220:460, 340:620] = cv2.resize(read_rgb(PHOTOS / f"{name}.jpg"), (280, 240))
    return wall


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    require_weights()
    require_towers()
    with edgewise.Index(tmp_path_factory.mktemp("full"), "deep", workers=1) as index:
        index.add([PHOTOS / f"{name}.jpg" for name in NAMES], source="samples")
        index.computed = set()
        index.reindex("full", on_progress=lambda *_: index.computed.update(index.status().reindex.families))
        yield index


def names(hits):
    return [hit.name.rsplit("/", 1)[-1].removesuffix(".jpg") for hit in hits]


def test_a_deep_index_gains_only_the_new_family(index):
    assert index.computed == {"text"}
    assert (index.status().profile, index.status().modes) == ("full", ["photo", "object", "sketch", "text"])


@pytest.mark.parametrize(
    ("text", "name"),
    [("a cat", "cat"), ("une tasse de café", "coffee"), ("a woman in a space suit", "astronaut")],
)
def test_words_find_their_picture_and_no_other_reaches_the_threshold(index, text, name):
    hits = index.search(text=text)
    assert names(hits)[0] == name
    assert hits[0].score >= 0.5 > hits[1].score


def test_photos_and_sketches_use_both_networks_and_sure_scores_stay(index):
    query = PHOTOS / "cat-close.jpg"
    full, deep = (index.search(query, method=method)[0] for method in ("full", "deep"))
    assert (names([full]), full.score) == (["cat"], pytest.approx(deep.score)) and full.score >= 0.8
    assert index.search(query)[0] == full

    full, deep = (index.search(CAT, method=method)[0] for method in (None, "deep"))
    assert names([full]) == ["cat"]
    assert full.parts["shape"] == pytest.approx(deep.parts["shape"])
    assert full.parts["neighbours"] != pytest.approx(deep.parts["neighbours"])


def test_training_gives_a_model_like_the_shipped_one(index, tmp_path):
    phrases = reference_phrases()
    assert len(set(phrases)) == len(phrases) == len(shipped_model("meanings")["phrases"])
    train_text([PHOTOS / "cat.jpg"], [CAT], phrases[-2:], tmp_path / "meanings.npz")
    trained, shipped = load_model(tmp_path / "meanings.npz"), shipped_model("meanings")
    assert np.vecdot(unit(trained["phrases"]), unit(shipped["phrases"][-2:])).min() > 0.99
    assert trained["drawing_mean"] @ shipped["drawing_mean"] > trained["drawing_mean"] @ shipped["photo_mean"]


def test_words_for_what_is_not_there_stay_below_the_threshold(index):
    assert index.search(text="an elephant", min_score=0.5) == []


def test_a_hit_says_where_and_a_filter_changes_no_score(index):
    (added,) = index.add(on_bricks("coffee"), source="walls")
    (hit,) = index.search(text="a cup of coffee", source="walls")
    x, y, width, height = hit.box
    assert 340 < x + width / 2 < 620 and 220 < y + height / 2 < 460 and width * height < 640 * 480 / 2
    assert hit in index.search(text="a cup of coffee")
    index.delete(added.id)


def test_a_text_alert_matches_its_thing_in_its_zone(index):
    assert index.add_alert("cat", text="a cat", zone=(0.5, 0.5, 0.5, 0.5)).text == "a cat"
    pictures = [on_bricks("cat"), on_bricks("rocket"), np.ascontiguousarray(on_bricks("cat")[:, ::-1])]
    added = index.add(pictures, source="walls")
    assert [match.hit.id for match in index.watch_alerts(0, follow=False)] == [added[0].id]
    index.remove_alert("cat")
    index.delete(source="walls")


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"text": ""}, InvalidInputError, "empty"),
        ({"text": " \t"}, InvalidInputError, "empty"),
        ({"text": "a cat and " * 30}, LimitError, "too long"),
        ({"text": "x" * 100_000}, LimitError, "length of the text"),
        ({"text": "a cat", "box": (0, 0, 9, 9)}, InvalidInputError, "cannot have a box"),
        ({"text": "a cat", "mode": "sketch"}, InvalidInputError, "needs a picture"),
        ({"text": "a cat", "query": PHOTOS / "cat.jpg"}, InvalidInputError, "either a picture or text"),
        ({"query": "a cat", "mode": "text"}, InvalidInputError, "give them as `text`"),
        ({}, InvalidInputError, "say what to look for"),
    ],
)
def test_a_bad_query_is_refused_as_a_search_and_as_an_alert(index, arguments, error, message):
    with pytest.raises(error, match=message):
        index.search(**arguments)
    with pytest.raises(error, match=message):
        index.add_alert("bad", **arguments)


def test_the_command_line_and_http_agree_with_the_library(index, tmp_path):
    expected = [(hit.id, pytest.approx(hit.score, abs=1e-3)) for hit in index.search(text="ракета", limit=3)]
    where, sheet = ("--data", index.folder.path), tmp_path / "hits.png"
    printed = run_json("search", "--text", "ракета", "--limit", 3, "--sheet", sheet, *where)  # over gRPC
    assert [(hit["id"], hit["score"]) for hit in printed] == expected
    assert Image.open(sheet).width > 600
    assert "a white van" in run("alert", "add", "--text", "a white van", *where).stdout

    with serve_console(index.api, on_free_ports()) as url, http_client(url) as http:
        answered = http.post("/v1/search", params={"text": "ракета", "limit": 3}).json()["hits"]
        assert [(hit["id"], hit["score"]) for hit in answered] == expected
        assert http.post("/v1/search?text=").status_code == 400
        assert [alert["text"] for alert in http.get("/v1/alerts").json()["alerts"]] == ["a white van"]
    index.remove_alert("a white van")
