"""What is deleted, or was never accepted, is gone from every answer and from the disk."""

import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

import edgewise
from edgewise import OverloadedError, UnavailableError, Upload
from edgewise.analysis.features.colour_layouts import thumbnail
from edgewise.engine.index.generation import Generation
from edgewise.engine.query.gallery import StoredGallery
from edgewise.store.blobs import folder
from edgewise.store.vectors.embedded import EmbeddedCollection
from edgewise.v1.search_pb2 import UpdateImagesRequest
from tests.commands import run, serving
from tests.pictures import mosaic, mosaic_jpeg, stored_blobs, write_mosaics
from tests.stores import files_holding, stored_images, stored_keys
from tests.waiting import wait_until

UPLOAD_AND_CRASH = """
import os, sys, edgewise
from edgewise.store import disk
index = edgewise.Index(sys.argv[1], "classic", workers=1)
replace = disk.Path.replace
disk.Path.replace = lambda draft, path: os._exit(9) if path.suffix == ".working" else replace(draft, path)
index.add(sys.stdin.buffer.read())
"""


def test_no_byte_of_a_deleted_picture_is_left_when_the_call_returns(emptied, photos):
    data = emptied.folder.path
    emptied.add([Upload(mosaic_jpeg(seed), f"other {seed}") for seed in range(5)])
    emptied.add_alert("all", mosaic(0), min_score=0)
    emptied.add(Upload(photos["chelsea"], "secret-name", "secret-id", "secret-source", ["secret-label"]))
    emptied.api.search.update_images(UpdateImagesRequest(ids=["secret-id"], add_labels=["secret-later"]))
    (match,), (image,) = emptied.watch_alerts(0, "all", follow=False), stored_images(emptied, "secret-source")
    record = StoredGallery(emptied.engine.backend.generations.active()).records([image.key])[image.key]
    pixels = [record[thumbnail][0].tobytes()[start : start + 40] for start in range(0, 800, 200)]
    assert files_holding(data, b"secret-") and files_holding(data, *pixels)

    emptied.delete("secret-id")
    assert files_holding(data, b"secret-", *pixels) == []
    (after,) = emptied.watch_alerts(0, "all", follow=False)
    assert (after.cursor, after.hit.state, after.hit.name, after.hit.labels) == (
        match.cursor,
        "deleted",
        "",
        (),
    )


def test_a_deleted_file_stays_out_of_a_watched_folder_after_a_restart(tmp_path):
    gone, kept = write_mosaics(tmp_path / "watched", 2)
    run("index", gone, "--data", tmp_path / "data", "--profile", "classic", "--workers", 1)
    run("delete", gone, "--data", tmp_path / "data")
    with (
        serving(tmp_path / "data", "--watch", tmp_path / "watched", "--workers", 1) as server,
        edgewise.Client(server.addresses["grpc"]) as client,
    ):
        wait_until(lambda: len(client) and not client.status().pending)
        assert [image.name for image in client.images()] == [str(kept)]


def test_a_kill_during_an_upload_strands_no_blob(tmp_path):
    assert (
        subprocess.run([sys.executable, "-c", UPLOAD_AND_CRASH, tmp_path], input=mosaic_jpeg(0)).returncode
        == 9
    )
    assert sorted(path.suffix for path in stored_blobs(tmp_path)) == [".original", ".part"]
    with edgewise.Index(tmp_path):
        assert stored_blobs(tmp_path) == []


def test_a_refused_or_failed_upload_strands_no_blob(emptied, monkeypatch):
    def room_for_the_original_alone(*_):
        if stored_blobs(emptied.folder.path):
            raise OverloadedError("the disk is full")

    def fail(_):
        raise UnavailableError("the catalogue is away")

    for fault in (
        (folder, "require_room", room_for_the_original_alone),
        (emptied.engine.backend.ledger, "accept", fail),
    ):
        with monkeypatch.context() as patch, pytest.raises(UnavailableError):
            patch.setattr(*fault)
            emptied.add(mosaic_jpeg(0))
        assert stored_blobs(emptied.folder.path) == []


def test_a_delete_takes_effect_while_the_vector_store_refuses_writes(emptied, monkeypatch):
    def refuse(*_):
        raise UnavailableError("it is full")

    gone, kept = emptied.add([mosaic(0), mosaic(1)])
    with monkeypatch.context() as patch:
        patch.setattr(EmbeddedCollection, "remove", refuse)
        assert emptied.delete(gone.id) == 1 and len(stored_blobs(emptied.folder.path, "working")) == 1
        assert [hit.id for hit in emptied.search(mosaic(0))] == [kept.id]
    wait_until(lambda: len(stored_keys(emptied)) == 1)


@pytest.mark.parametrize("overtaken_by", ["delete", "replace", "relabel"])
def test_a_change_that_overtakes_the_writer_wins(emptied, monkeypatch, overtaken_by):
    """It comes after the writer has read the catalogue, and before it stores the vectors."""
    has_read, may_write, put_vectors = threading.Event(), threading.Event(), Generation.put_vectors

    def held_up(generation, analysed, details):
        has_read.set()
        may_write.wait(120)
        put_vectors(generation, analysed, details)

    monkeypatch.setattr(Generation, "put_vectors", held_up)
    with ThreadPoolExecutor() as threads:
        adding = threads.submit(emptied.add, Upload(mosaic_jpeg(0), "first", "a"))
        assert has_read.wait(120)
        if overtaken_by == "delete":
            emptied.delete("a")
        else:
            emptied.add(
                Upload(mosaic_jpeg(overtaken_by == "replace"), "second", "a", labels="new"), wait=False
            )
        may_write.set()
        adding.result()
    wait_until(lambda: not emptied.status().pending)
    with emptied.engine.backend.writer.turn:
        emptied.engine.backend.cleaner.catch_up()
    hits = emptied.search(mosaic_jpeg(overtaken_by == "replace"), labels="new")
    assert [(hit.name, hit.score) for hit in hits] == ([] if overtaken_by == "delete" else [("second", 1)])
    keys = {image.key for image in stored_images(emptied)}
    assert stored_keys(emptied) == keys == {path.stem for path in stored_blobs(emptied.folder.path)}
