import json
import shutil
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace

import numpy as np
import pytest

import edgewise
from edgewise import InvalidInputError, RecipeError
from edgewise.engine.index import reindex
from edgewise.engine.index.backfill import Backfill
from edgewise.models import SHIPPED_MODELS, load_model
from edgewise.samples import PHOTOS, QUERIES
from edgewise.store.catalogue.pointer import Pointer
from tests.commands import run_json
from tests.network import require_weights
from tests.pictures import mosaic, write_mosaics
from tests.waiting import wait_until

COARSE = {"regions.cells": 2000}
HALT_AFTER_ONE_BATCH = """
import threading
from edgewise.engine.index.backfill import Backfill
from edgewise_services.cli import main

def halt(*_):
    print("halted", flush=True)
    threading.Event().wait()

def store_once(*arguments, store=Backfill._store):
    store(*arguments)
    Backfill._store = halt

Backfill._store = store_once
main()
"""


@contextmanager
def halted_halfway(index, monkeypatch, **changes):
    """Runs a reindex, which stands still within the block with some of its work done, and ends after it."""
    has_begun, may_go_on, store = threading.Event(), threading.Event(), Backfill._store
    computed = []

    def held_up(backfill, results):
        if computed:
            has_begun.set()
            may_go_on.wait(200)
        store(backfill, results)
        computed.extend(set(result.result().families) for _, result in results)

    monkeypatch.setattr(Backfill, "_store", held_up)
    monkeypatch.setattr(reindex, "_REPORT_SECONDS", 0)
    with ThreadPoolExecutor() as threads:
        job = threads.submit(index.reindex, **changes)
        try:
            assert has_begun.wait(200)
            yield computed
        finally:
            may_go_on.set()
        job.result()


def test_a_reindex_takes_adds_and_deletes_and_ends_like_a_fresh_index(index, tmp_path, monkeypatch):
    paths = write_mosaics(tmp_path / "photos", 40)
    ids = [result.id for result in index.add(paths[:24])]
    index.add_alert("late", paths[-1], min_score=1)
    before = index.status().recipe_id
    with halted_halfway(index, monkeypatch, parameters=COARSE) as computed:
        progress = index.status().reindex
        assert (progress.done, progress.total) == (8, 24) and {"regions", "objects"} <= set(progress.families)
        index.delete([ids[0], ids[9], ids[-1]])  # done, under way, and yet to come
        index.add(paths[24:])
        index.add([paths[1], paths[10]], labels="relabelled")
        assert index.search(paths[5], limit=1)[0].id == ids[5] and index.status().recipe_id == before

    assert index.status().recipe_id != before and not any("shapes" in families for families in computed)
    assert [match.hit.name for match in index.watch_alerts(0, follow=False)] == [str(paths[-1])]
    assert {hit.id for hit in index.search(paths[0], labels="relabelled")} == {ids[1], ids[10]}
    with edgewise.Index(tmp_path / "fresh", "classic", parameters=COARSE, workers=1) as fresh:
        fresh.add(paths[1:9] + paths[10:23] + paths[24:])
        for query in (mosaic(99), [[(0, 0), (9, 9), (0, 9)]]):
            ours, theirs = (
                [(hit.id, hit.score) for hit in each.search(query, limit=99)] for each in (index, fresh)
            )
            assert ours == theirs and len(ours) == 37


def test_a_new_profile_computes_only_its_own_family_and_going_back_frees_it(index, monkeypatch):
    require_weights()
    index.add([mosaic(seed) for seed in range(12)])
    first = set(index.folder.vectors.iterdir())
    with halted_halfway(index, monkeypatch, profile="deep") as computed:
        assert index.status().reindex.families == ["network"] and len(index.search(mosaic(0), limit=99)) == 12
    assert computed == [{"network"}] * 12 and "network" in index.search(mosaic(0))[0].parts
    index.reindex("classic")
    index.close()
    assert len(computed) == 12 and set(index.folder.vectors.iterdir()) == first


def test_a_release_with_newer_code_for_a_family_fills_it_in_while_the_rest_answers(index, monkeypatch):
    index.add([mosaic(seed) for seed in range(3)])
    strokes = [[(0, 0), (9, 9), (0, 9)]]
    expected = [(hit.id, hit.score) for hit in index.search(strokes)]
    with index.engine.backend.catalogue.writing() as tables:  # as an earlier release would have left it
        pointer = Pointer.read(tables.documents)
        earlier = json.loads(pointer.active.recipe)
        earlier["versions"]["shapes"] = 0
        del earlier["parameters"]["regions.limit"]
        replace(pointer, active=replace(pointer.active, recipe=json.dumps(earlier))).write(tables.documents)
    index.close()
    with monkeypatch.context() as patch:
        patch.setattr(reindex.Reindexer, "work", lambda _: None)
        with edgewise.Index(index.folder.path, workers=1) as reopened:
            assert reopened.status().reindex.families == ["shapes"]
            assert reopened.add(mosaic(3))[0].ok and len(reopened.search(mosaic(0))) == 4
            reopened.delete(reopened.search(mosaic(3))[0].id)
            with pytest.raises(RecipeError, match="still being computed"):
                reopened.search(strokes)
    with edgewise.Index(index.folder.path, workers=1) as reopened:
        wait_until(lambda: not reopened.status().HasField("reindex"))
        assert [(hit.id, hit.score) for hit in reopened.search(strokes)] == expected


def test_a_reindex_killed_halfway_finishes_on_the_next_run(index, tmp_path):
    paths, data = write_mosaics(tmp_path / "photos", 24), index.folder.path
    index.add(paths)
    index.close()
    (settings := tmp_path / "coarse.toml").write_text("[parameters]\nregions.cells = 2000")
    command = [sys.executable, "-c", HALT_AFTER_ONE_BATCH, "reindex", "--data", data, "--config", settings]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout.readline() == "halted\n"
            address, key = index.folder.holder()
            with edgewise.Client(address, key=key) as client:
                assert client.search(paths[7], limit=1)[0].name == str(paths[7])
        finally:
            process.kill()
    unfinished = {folder.name for folder in (data / "vectors").iterdir()}

    assert run_json("reindex", "--data", data)["searchable"] == 24
    assert {folder.name for folder in (data / "vectors").iterdir()} == unfinished
    with edgewise.Index(data, parameters=COARSE) as reopened:
        assert len(reopened.search(paths[7], limit=1000, method="cedd")) == 24


def test_an_index_keeps_its_own_copy_of_a_trained_model(tmp_path):
    (models := tmp_path / "models").mkdir()
    np.savez(
        models / "region_codebook.npz", **load_model(SHIPPED_MODELS / "region_codebook.npz"), mine=np.ones(1)
    )
    with edgewise.Index(tmp_path / "data", "classic", models=models) as index:
        index.add(PHOTOS / "cat.jpg")
    shutil.rmtree(models)
    with edgewise.Index(tmp_path / "data") as index:
        assert len(index.search(QUERIES / "cat.jpg", method="bor")) == 1


@pytest.mark.parametrize(
    "parameters", [{"regions.cels": 1}, {"regions.cells": "many"}, {"regions.limit": 999}]
)
def test_a_recipe_that_cannot_work_never_replaces_the_index(emptied, parameters):
    emptied.add(mosaic(0))
    with pytest.raises(InvalidInputError, match="regions"):
        emptied.reindex(parameters=parameters)
    assert not emptied.status().HasField("reindex") and len(emptied.search(mosaic(0))) == 1
