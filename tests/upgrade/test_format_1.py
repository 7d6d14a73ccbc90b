"""What the release at 7d6cc68 stored opens whole, and answers as it did.

write_format_1.py made the archives.
"""

import json
import random
import shutil
import subprocess
import sys
import tarfile
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from qdrant_client import models

import edgewise
from edgewise import RecipeError, Upload
from edgewise.analysis.feature import Analysis
from edgewise.engine.backend import Backend, Stores
from edgewise.engine.opening import open_shared
from edgewise.engine.query.gallery import StoredGallery
from edgewise.protocol.api import Api
from edgewise.runtime.workers import Workers
from edgewise.samples import PHOTOS
from edgewise.store.blobs.folder import FolderBlobs
from edgewise.store.catalogue.database import Catalogue
from edgewise.store.vectors.server import QdrantServer
from edgewise_services.gateway.service import _OwnSession
from tests import postgres, qdrant
from tests.network import require_weights
from tests.pictures import stored_blobs
from tests.stores import files_holding, stored_images
from tests.upgrade.write_format_1 import answers
from tests.waiting import wait_until

OPEN_AND_CRASH = """
import sys
from tests import crashing
from edgewise.engine.opening import DataFolder, Path, Workers, open_folder
crashing.install()
crashing.crash_at_write(int(sys.argv[2]))
open_folder(DataFolder(Path(sys.argv[1])), Workers(1)).close()
"""


def unpacked(name, folder):
    with tarfile.open(Path(__file__).with_name(f"format-1-{name}.tar.xz")) as archive:
        archive.extractall(folder, filter="data")
    return json.loads((folder / "expected.json").read_text())


def assert_answers_as_before(index, expected):
    now = json.loads(json.dumps(answers(index)))
    for mode, hits in expected["hits"].items():
        assert dict(now["hits"][mode]) == pytest.approx(dict(hits), abs=0.02), mode
        assert now["hits"][mode][0][0] == hits[0][0]
    matches = [
        [cursor, alert, name.replace("secret-name", "")] for cursor, alert, name in expected["matches"]
    ]
    assert now == expected | {"hits": now["hits"], "matches": matches}


@pytest.mark.parametrize("profile", ["classic", "deep"])
def test_a_data_folder_opens_whole_and_answers_with_no_analysis(profile, tmp_path, monkeypatch):
    if profile == "deep":
        require_weights()
    expected, data = unpacked(profile, tmp_path), tmp_path / "data"
    (stray := data / "blobs" / "00" / "00-never-accepted.1.original").parent.mkdir(exist_ok=True)
    stray.write_bytes(b"left by a kill")
    monkeypatch.setattr(Workers, "submit", lambda *_, **__: pytest.fail("something was analysed"))
    with edgewise.Index(data) as index:
        assert_answers_as_before(index, expected)
        assert index.status().format_version == 2 and not stray.exists()
        assert not files_holding(data, b"secret-name", b"secret-label")
        assert_code_still_computes_what_is_stored(index)


def assert_code_still_computes_what_is_stored(index):
    """Fails where a family's code has changed and its version has not."""
    backend, image = index.engine.backend, stored_images(index, "shop")[0]
    generation = backend.generations.active()
    (record,) = StoredGallery(generation).records([image.key]).values()
    analysis = Analysis(backend.pictures.working(image), generation.recipe, image=image)
    for family in (family for family in generation.layers if image.kind in family.kinds):
        for feature in family.record:
            stored, fresh = (
                np.hstack([np.ravel(part) for part in each[feature]]) for each in (record, analysis)
            )
            # Another processor rounds otherwise, which may move a keypoint or a box.
            assert len(fresh) == pytest.approx(len(stored), rel=0.05), feature.name
            assert np.sort(fresh)[len(fresh) // 4] == pytest.approx(np.sort(stored)[len(stored) // 4], abs=8)
        for space in (space for space in family.spaces if space.kind == "dense"):
            found = StoredGallery(generation, among=[image.key]).nearest(space, analysis[space.feature], 1)
            own = analysis[space.feature].astype(np.float32)
            assert found[image.key] == pytest.approx(own @ own, rel=0.02), space.name


def test_an_upgraded_index_goes_on_where_it_was(tmp_path):
    expected = unpacked("classic", tmp_path)
    with edgewise.Index(tmp_path / "data", workers=1) as index:
        last = expected["matches"][-1][0]
        index.add(Upload((PHOTOS / "cat.jpg").read_bytes(), "another cat"))
        assert [(each.cursor, each.hit.name) for each in index.watch_alerts(last, follow=False)] == [
            (last + 1, "another cat")
        ]
        frames = [image for image in index.images() if image.clip_seconds is not None]
        assert index.delete(frames[0].id) == len(frames) == 3
        index.delete(since="1900-01-01")
        assert stored_blobs(tmp_path / "data") == []


def test_a_backup_of_the_old_blobs_alone_is_restored(tmp_path):
    expected = unpacked("classic", tmp_path)
    shutil.copytree(tmp_path / "data" / "blobs", tmp_path / "restored" / "blobs")
    with edgewise.Index(tmp_path / "restored", "classic", workers=1) as index:
        wait_until(lambda: not index.status().pending)
        assert json.loads(json.dumps(answers(index)))["images"] == expected["images"][:-1]


def test_records_that_were_lost_before_the_upgrade_are_made_again(tmp_path):
    expected = unpacked("classic", tmp_path)
    next((tmp_path / "data").glob("vectors/*/records.db")).unlink()
    with edgewise.Index(tmp_path / "data", workers=1) as index:
        assert_answers_as_before(index, expected)


def crash_while_opening(data, write):
    done = subprocess.run(
        [sys.executable, "-c", OPEN_AND_CRASH, data, str(write)], capture_output=True, text=True
    )
    assert done.returncode in (0, 9), done.stderr
    return done.returncode == 9


def test_an_upgrade_that_is_killed_again_and_again_finishes(tmp_path):
    expected, chance = unpacked("classic", tmp_path), random.Random(0)
    assert all(crash_while_opening(tmp_path / "data", chance.randint(2, 4)) for _ in range(3))
    with edgewise.Index(tmp_path / "data") as index:
        assert_answers_as_before(index, expected)


@pytest.mark.slow
@pytest.mark.timeout(1800)
def test_an_upgrade_that_is_killed_at_any_write_finishes(tmp_path):
    for write in range(1, 99):
        expected, data = unpacked("classic", tmp_path / str(write)), tmp_path / str(write) / "data"
        crashed = crash_while_opening(data, write)
        with edgewise.Index(data) as index:
            assert_answers_as_before(index, expected)
        assert not list(data.glob("catalogue-1*")) and len(list(data.glob("vectors/*/"))) < 4
        if not crashed:
            break
    assert 10 < write < 98


def test_a_cluster_moves_its_catalogue_from_qdrant_to_postgres(tmp_path):
    expected = unpacked("cluster", tmp_path)
    with qdrant.StandIn() as stand_in, postgres.Postgres() as database:
        old = json.loads((tmp_path / "qdrant.json").read_text())
        for name, collection in old.items():
            parameters = models.CollectionParams(**collection["parameters"])
            stand_in.local.create_collection(name, parameters.vectors, parameters.sparse_vectors)
            points = [
                {part: each[part] for part in ("id", "vector", "payload")} for each in collection["points"]
            ]
            stand_in.local.upsert(name, [models.PointStruct(**point) for point in points])
        url = database.new_database()
        for _ in range(2):
            server, catalogue = (
                QdrantServer(stand_in.url, qdrant.KEY),
                Catalogue.on_postgres(url, postgres.PASSWORD),
            )
            with closing(
                Backend(Stores(catalogue, server, FolderBlobs(tmp_path / "blobs")), Workers(1))
            ) as backend:
                open_shared(backend, server, None, None)
                assert_answers_as_before(_OwnSession(Api(None, backend.search, backend.alerts)), expected)
        assert not old.keys() & {each.name for each in stand_in.local.get_collections().collections}


def test_a_later_schema_is_refused(index):
    with index.engine.backend.catalogue.writing() as tables:
        tables.connection.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
    index.close()
    with pytest.raises(RecipeError, match="upgrade it"):
        edgewise.Index(index.folder.path)
