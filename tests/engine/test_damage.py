"""Damage to a data folder is noticed: what can be derived is mended, and the rest is named."""

import os
import shutil
import signal
import subprocess
import sys
from contextlib import suppress

import pytest

import edgewise
from edgewise import OverloadedError, RecipeError, UnavailableError, Upload
from edgewise.client import index as attaching
from edgewise.store.disk import RESERVED_BYTES
from tests.commands import run, serving
from tests.pictures import mosaic, mosaic_jpeg, stored_blobs
from tests.stores import stored_images
from tests.waiting import wait_until


@pytest.fixture(scope="module")
def healthy(tmp_path_factory):
    with edgewise.Index(data := tmp_path_factory.mktemp("healthy"), "classic", workers=1) as index:
        index.add([Upload(mosaic_jpeg(seed), str(seed)) for seed in range(4)])
        index.add_alert("kept", mosaic(0))
        return data, answers(index)


@pytest.fixture
def data(healthy, tmp_path):
    return shutil.copytree(healthy[0], tmp_path / "data")


def answers(index):
    return [(hit.name, hit.score) for mode in ("photo", "object") for hit in index.search(mosaic(1), mode)]


def without_a_segment(data):
    min(data.glob("vectors/*/*.segment")).unlink()


def with_vector_files_cut_short(data):
    for path in data.glob("vectors/*/*.segment"):
        os.truncate(path, path.stat().st_size // 2)


MENDABLE = {
    "no vectors": lambda data: shutil.rmtree(data / "vectors"),
    "no segment": without_a_segment,
    "vector files cut short": with_vector_files_cut_short,
    "no list of spaces": lambda data: next(data.glob("vectors/*/spaces.json")).write_bytes(b""),
    "an empty marker": lambda data: (data / "edgewise-index.json").write_bytes(b""),
    "no marker": lambda data: (data / "edgewise-index.json").unlink(),
}


@pytest.mark.parametrize("damage", MENDABLE)
def test_the_first_answer_after_mendable_damage_is_right(data, healthy, damage):
    MENDABLE[damage](data)
    with edgewise.Index(data, create=False, workers=1) as index:
        assert answers(index) == healthy[1]
        assert index.status().profile == "classic" and len(index.alerts()) == 1
        assert list(index.watch_alerts(0, follow=False)) == []


@pytest.mark.parametrize(
    ("damage", "words"),
    [
        (lambda data: (data / "catalogue.db").unlink(), "catalogue.db is missing.* backup"),
        (lambda data: (data / "catalogue.db").write_bytes(b""), "catalogue.db is missing or empty"),
        (
            lambda data: (data / "catalogue.db").write_bytes(b"junk" * 9999),
            "catalogue.db is damaged.* backup",
        ),
        (lambda data: os.truncate(data / "catalogue.db", 9000), "catalogue.db is damaged"),
        (lambda data: shutil.rmtree(data / "blobs"), "blobs is missing"),
    ],
)
def test_what_cannot_be_mended_is_named_every_time(data, damage, words):
    damage(data)
    for _ in range(2):
        with pytest.raises(RecipeError, match=words):
            edgewise.Index(data)
    assert list(data.glob("vectors/*"))


def test_a_truncated_blob_fails_alone_in_a_reindex_a_replay_and_a_restore(data, tmp_path):
    with edgewise.Index(data, workers=1) as index:
        victim = stored_images(index)[0]
        (blob,) = (path for path in stored_blobs(data, "working") if path.stem == victim.key)
        os.truncate(blob, blob.stat().st_size // 2)
        index.reindex()
        index.replay()
        assert [(image.name, "damaged" in image.failure) for image in index.images("failed")] == [
            (victim.name, True)
        ]
        assert len(index) == len(index.search(mosaic(0))) == 3
    shutil.copytree(data / "blobs", tmp_path / "restored" / "blobs")
    with edgewise.Index(tmp_path / "restored", "classic", workers=1) as index:
        wait_until(lambda: len(index) == 3)
        (failure,) = index.images("failed")
        assert "damaged" in failure.failure and index.delete(failure.id) == 1
    assert len(stored_blobs(tmp_path / "restored", "working")) == 3


def test_a_reindex_without_any_stored_picture_leaves_the_index_answering(data, healthy):
    shutil.rmtree(data / "blobs")
    (data / "blobs").mkdir()
    with edgewise.Index(data, workers=1) as index:
        with pytest.raises(UnavailableError, match="put the blob store back"):
            index.reindex()
        assert answers(index) == healthy[1]


def test_a_truncated_blob_holds_up_no_pending_image(data):
    with edgewise.Index(data, workers=1) as index:
        index.engine._pipeline.close()  # as if it were killed before any of them is analysed
        index.add([mosaic_jpeg(seed) for seed in range(10, 14)], wait=False)
        newest = next(index.images("pending"))
    blob = max(stored_blobs(data, "working"), key=lambda path: newest.id.encode() in path.read_bytes())
    os.truncate(blob, 99)
    with edgewise.Index(data, workers=1) as index:
        wait_until(lambda: not index.status().pending)
        assert len(index) == 7 and index.get(newest.id).state == "failed"


def test_a_suspended_holder_is_reported_soon(data, monkeypatch, caplog):
    monkeypatch.setattr(attaching, "_ANSWER_SECONDS", 0.2)
    monkeypatch.setattr(attaching, "_SILENCE_SECONDS", 1)
    with serving(data, "--workers", 1) as server:
        server.send_signal(signal.SIGSTOP)
        with pytest.raises(UnavailableError, match="does not answer"):
            edgewise.Index(data)
    assert "Waiting for the process that holds" in caplog.text


@pytest.fixture
def small_disk(tmp_path):
    (disk := tmp_path / "disk").mkdir()
    size = f"size={RESERVED_BYTES + (100 << 20)}"
    if (
        sys.platform != "linux"
        or subprocess.run(["mount", "-t", "tmpfs", "-o", size, "tmpfs", disk]).returncode
    ):
        pytest.skip("only root can mount a small disk")
    yield disk
    subprocess.run(["umount", "--lazy", disk], check=True)


@pytest.fixture
def on_small_disk(healthy, small_disk):
    return shutil.copytree(healthy[0], small_disk / "data")


def fill(disk, leaving=0):
    with suppress(OSError), (disk / "filler").open("ab", buffering=0) as file:
        while file.write(bytes(1 << 20)):
            pass
    os.truncate(disk / "filler", (disk / "filler").stat().st_size - leaving)


def test_a_full_disk_refuses_images_allows_deletes_and_recovers(small_disk):
    with edgewise.Index(small_disk / "data", "classic") as index:
        ids = [result.id for result in index.add(map(mosaic, range(3)))]
        ids += [result.id for result in index.add(map(mosaic, range(3, 9)), wait=False)]
        fill(small_disk)
        with pytest.raises(OverloadedError, match="disk is full"):
            index.add(mosaic_jpeg(9))
        assert index.delete(ids[0]) == 1
        assert index.search(mosaic(1))[0].id == ids[1]
    fill(small_disk)
    with edgewise.Index(small_disk / "data") as index:
        assert index.delete(ids[1]) == 1
        (small_disk / "filler").unlink()
        assert {index.get(key, wait=120).state for key in ids[2:]} == {"searchable"}
        assert index.add(mosaic_jpeg(9))[0].ok and len(index) == 8


def test_deletes_still_work_after_many_openings_of_a_disk_that_keeps_refilling(on_small_disk):
    for _ in range(12):
        fill(on_small_disk.parent)
        with edgewise.Index(on_small_disk) as index:
            fill(on_small_disk.parent)
            assert len(index) == 4
    fill(on_small_disk.parent)
    with edgewise.Index(on_small_disk) as index:
        assert index.delete(source="uploads") == 4
    assert stored_blobs(on_small_disk) == []


def test_a_reindex_without_room_is_refused_and_leaves_nothing(on_small_disk):
    before = list(on_small_disk.glob("vectors/*"))
    fill(on_small_disk.parent, leaving=1 << 20)
    assert "the disk is full" in run("reindex", "--data", on_small_disk, status=1).stderr
    assert list(on_small_disk.glob("vectors/*")) == before


def test_a_loss_is_mended_once_there_is_room(on_small_disk, healthy):
    without_a_segment(on_small_disk)
    fill(on_small_disk.parent, leaving=1 << 20)
    with edgewise.Index(on_small_disk) as index, pytest.raises(OverloadedError, match="disk is full"):
        answers(index)
    (on_small_disk.parent / "filler").unlink()
    with edgewise.Index(on_small_disk, workers=1) as index:
        assert answers(index) == healthy[1]
