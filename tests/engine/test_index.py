"""The data folder: sharing it, killing its holder, and restoring it."""

import json
import random
import shutil
import subprocess
import sys
import threading
import time

import pytest

import edgewise
from edgewise import RecipeError, UnavailableError
from edgewise.samples import PHOTOS, QUERIES
from tests.commands import run_json, started
from tests.pictures import stored_blobs, write_mosaics
from tests.waiting import wait_until


def answers(index):
    return [
        (hit.name, hit.score, hit.box)
        for mode in ("photo", "object")
        for hit in index.search(QUERIES / "cat.jpg", mode)
    ]


def assert_each_once(index, paths):
    assert sorted(image.name for image in index.images()) == sorted(map(str, paths))
    assert sorted(hit.name for hit in index.search(paths[0], limit=1000, method="cedd")) == sorted(
        map(str, paths)
    )


def test_a_script_needs_no_main_guard_and_no_close(tmp_path):
    write_mosaics(tmp_path, 3)
    (tmp_path / "script.py").write_text(
        "import edgewise\nprint('once')\nindex = edgewise.Index('data', 'classic')\n"
        "index.add('.')\nprint(len(index))"
    )
    done = subprocess.run(
        [sys.executable, "script.py"], cwd=tmp_path, capture_output=True, text=True, timeout=200
    )
    assert (done.stdout.split(), done.returncode) == (["once", "3"], 0) and "Traceback" not in done.stderr


def test_a_second_index_works_through_the_holder_and_then_takes_over(tmp_path):
    paths = write_mosaics(tmp_path / "photos", 60)
    holder, some_are_in = edgewise.Index(tmp_path / "data", "classic"), threading.Event()
    with edgewise.Index(tmp_path / "data") as guest:
        assert guest.engine is None
        threading.Thread(target=lambda: some_are_in.wait() and holder.close()).start()
        assert all(result.ok for result in guest.add(paths, on_result=lambda _: some_are_in.set()))
        wait_until(lambda: len(guest) and guest.engine)
        assert_each_once(guest, paths)
    with pytest.raises(UnavailableError, match="closed"):
        len(guest)


def test_killing_the_indexer_at_any_moment_loses_and_doubles_nothing(tmp_path):
    paths, data, chance = write_mosaics(tmp_path / "photos", 160), tmp_path / "data", random.Random(0)
    command = "index", tmp_path / "photos", "--data", data, "--profile", "classic"
    for reached in (
        data.exists,
        lambda: (data / "vectors").exists(),
        *(lambda n=n: len(stored_blobs(data)) > n for n in (0, 50, 110)),
    ):
        with started(*command):
            wait_until(reached)
            time.sleep(chance.random() / 20)
    assert run_json(*command)["searchable"] == len(paths)
    with edgewise.Index(data) as index:
        assert_each_once(index, paths)


def test_a_backup_of_the_blobs_alone_restores_the_index(samples, tmp_path):
    with edgewise.Index(samples) as index:
        index.add(PHOTOS / "cat.jpg", labels="later", source="pets")
        expected = answers(index)
    shutil.copytree(samples / "blobs", tmp_path / "restored" / "blobs")
    with edgewise.Index(tmp_path / "restored", "classic") as index:
        wait_until(lambda: len(index) == 20)
        assert answers(index) == expected
        assert [image.name for image in index.images(labels="later", source="pets")] == [
            str(PHOTOS / "cat.jpg")
        ]


def test_an_index_keeps_its_recipe_and_refuses_a_later_format(samples):
    with pytest.raises(RecipeError, match="reindex --profile deep"):
        edgewise.Index(samples, "deep")
    with pytest.raises(RecipeError, match=r"regions\.cells"):
        edgewise.Index(samples, parameters={"regions.cells": 123})
    with edgewise.Index(samples) as index, pytest.raises(RecipeError, match="classic profile"):
        assert index.status().profile == "classic"
        edgewise.Index(samples, "deep")
    (samples / "edgewise-index.json").write_text(json.dumps({"format": 99}))
    with pytest.raises(RecipeError, match="upgrade"):
        edgewise.Index(samples)
