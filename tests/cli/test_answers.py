"""What the commands say of look-alikes and of copies."""

import shutil

import pytest
from PIL import Image

from edgewise.samples import PHOTOS, QUERIES
from tests.commands import run, run_json


@pytest.fixture
def where(samples_folder, tmp_path):
    return "--data", shutil.copytree(samples_folder, tmp_path / "data")


def test_a_search_tells_sure_matches_from_look_alikes(where, photos, tmp_path):
    hits = run_json("search", QUERIES / "spoon.jpg", "--mode", "object", *where)
    assert [hit["sure"] for hit in hits] == ["coffee" in hit["name"] and hit["score"] >= 0.6 for hit in hits]
    assert hits[0]["sure"] and not hits[-1]["sure"]

    Image.fromarray(photos["rocket"][::-1, :, ::-1][:120, :200]).save(absent := tmp_path / "absent.png")
    done = run("search", absent, "--mode", "object", *where)
    assert "No sure match" in done.stderr
    assert [line.split()[2] for line in done.stdout.splitlines()[1:]] == ["look-alike"] * 10


def test_duplicates_name_the_copy_to_keep_and_draw_a_sheet(where, tmp_path):
    groups = run_json("duplicates", "--sheet", tmp_path / "copies.png", *where)
    [cats] = (group for group in groups if group[0]["name"] == str(PHOTOS / "cat.jpg"))
    assert str(PHOTOS / "cat-close.jpg") in [copy["name"] for copy in cats]
    assert [copy["best"] for copy in cats] == [True] + [False] * (len(cats) - 1)
    assert cats[0]["similarity"] == 1 > cats[1]["similarity"] > 0.5
    assert Image.open(tmp_path / "copies.png").height > 250 * len(groups)
