import shutil
import threading

import numpy as np
import pytest

import edgewise
from edgewise import InvalidInputError
from edgewise.models import SHIPPED_MODELS, load_model
from edgewise.samples import PHOTOS, QUERIES
from tests.commands import run_json, started
from tests.pictures import mosaic, write_mosaics
from tests.rtsp import wait_until

COARSE = {"regions.cells": 2000}


def test_a_reindex_takes_adds_and_deletes_and_ends_like_a_fresh_index(index, tmp_path):
    paths = write_mosaics(tmp_path / "photos", 90)
    ids = [result.id for result in index.add(paths[:70])]
    index.add_alert("late", paths[-1], min_score=1)
    before = index.status().recipe_id
    job = threading.Thread(target=index.reindex, kwargs={"parameters": COARSE})
    job.start()
    wait_until(lambda: index.status().reindex.done or not job.is_alive(), 200)
    index.delete([ids[0], ids[-1]])
    index.add(paths[70:-1])
    while job.is_alive():
        assert index.search(paths[5], limit=1)[0].id == ids[5]
    index.add(paths[-1])

    assert index.status().recipe_id != before
    assert [match.hit.name for match in index.watch_alerts(0, follow=False)] == [str(paths[-1])]
    with edgewise.Index(tmp_path / "fresh", "classic", parameters=COARSE) as fresh:
        fresh.add(paths[1:69] + paths[70:])
        ours, theirs = (
            [(hit.id, hit.score) for hit in each.search(mosaic(99), limit=100)] for each in (index, fresh)
        )
    assert ours == theirs and len(ours) == 88


def test_a_reindex_killed_halfway_finishes_on_the_next_run(index, tmp_path):
    paths, data = write_mosaics(tmp_path / "photos", 150), index.folder.path
    index.add(paths)
    index.close()
    (settings := tmp_path / "coarse.toml").write_text("[parameters]\nregions.cells = 2000")
    with started("reindex", "--data", data, "--config", settings, "--workers", 1) as process:
        wait_until(lambda: index.folder.holder(), 60)
        address, key = index.folder.holder()
        with edgewise.Client(address, key=key) as client:
            wait_until(lambda: client.status().reindex.done > 20, 200)
            assert client.search(paths[7], limit=1)[0].name == str(paths[7])
        process.kill()
    unfinished = {folder.name for folder in (data / "vectors").iterdir()}

    assert run_json("reindex", "--data", data)["searchable"] == 150
    assert {folder.name for folder in (data / "vectors").iterdir()} == unfinished
    with edgewise.Index(data, parameters=COARSE) as reopened:
        assert len(reopened.search(paths[7], limit=1000, method="cedd")) == 150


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
def test_a_recipe_that_cannot_work_never_replaces_the_index(index, parameters):
    index.add(mosaic(0))
    with pytest.raises(InvalidInputError, match="regions"):
        index.reindex(parameters=parameters)
    assert not index.status().HasField("reindex") and len(index.search(mosaic(0))) == 1
