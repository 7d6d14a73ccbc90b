import json
import os
import shutil
import signal
import urllib.request

import grpc
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import ProtoReflectionDescriptorDatabase
from PIL import Image

import edgewise
from edgewise.samples import PHOTOS, QUERIES
from edgewise.v1 import ingest_pb2, ingest_pb2_grpc, query_pb2, search_pb2, search_pb2_grpc
from tests.commands import run, run_json, serving, started
from tests.pictures import mosaic_jpeg, write_mosaics
from tests.waiting import wait_until

CAT = QUERIES / "cat.jpg"


@pytest.fixture(scope="module")
def server(samples_folder, tmp_path_factory):
    folder = tmp_path_factory.mktemp("served")
    (folder / "inbox").mkdir()
    data = shutil.copytree(samples_folder, folder / "data")
    with serving(data, "--watch", folder / "inbox") as process:
        process.data, process.inbox = data, folder / "inbox"
        yield process
        process.send_signal(signal.SIGTERM)
        assert process.wait(30) == 0 and not (data / "open").exists()


def test_the_demo_shows_the_right_hits_and_a_clips_tracks(tmp_path):
    lines = run("demo", "--no-serve", cwd=tmp_path).stdout.splitlines()
    assert all("cat" in line for line in lines[3:7])
    assert Image.open(tmp_path / "demo" / "results.png").width > 600
    assert sum(line.endswith("street.mp4") for line in lines) == 6


@pytest.mark.parametrize(
    ("mode", "query"), [("photo", CAT), ("object", QUERIES / "spoon.jpg"), ("sketch", PHOTOS / "horse.jpg")]
)
def test_every_interface_gives_the_same_hits(server, samples_folder, mode, query):
    with edgewise.Index(samples_folder) as index:
        expected = [[hit.id, hit.score] for hit in index.search(query, mode, source="files")]
    for where in (["--data", server.data], ["--server", server.addresses["grpc"]]):
        hits = run_json("search", query, "--mode", mode, "--source", "files", *where)
        assert [[hit["id"], hit["score"]] for hit in hits] == expected
    asked = query_pb2.Query(
        data=query.read_bytes(), mode=f"MODE_{mode.upper()}", filter={"sources": ["files"]}
    )
    with grpc.insecure_channel(server.addresses["grpc"]) as channel:
        answer = search_pb2_grpc.SearchServiceStub(channel).Search(search_pb2.SearchRequest(query=asked))
    assert [[hit.image.id, hit.score] for hit in answer.hits] == expected


def test_plain_grpc_clients_get_acknowledgements_pages_health_and_reflection(server):
    named_file = {"path": os.fsencode(CAT)}  # a server must never read it
    uploads = [
        {"data": mosaic_jpeg(1)},
        {"file": named_file},
        {"data": mosaic_jpeg(2), "labels": ["x" * 999]},
        {"data": mosaic_jpeg(3)},
    ]
    with grpc.insecure_channel(server.addresses["grpc"]) as channel:
        stream = (ingest_pb2.UploadRequest(**upload, source="plain", wait=True) for upload in uploads)
        failures = [
            answer.image.failure for answer in ingest_pb2_grpc.IngestServiceStub(channel).Upload(stream)
        ]
        assert failures[0] == failures[3] == "" and "empty" in failures[1] and "limit" in failures[2]

        search = search_pb2_grpc.SearchServiceStub(channel)
        request, seen = search_pb2.ListImagesRequest(page_size=7), []
        while (page := search.ListImages(request)).next_page_token:
            seen, request.page_token = [*seen, *page.images], page.next_page_token
        assert len({image.id for image in [*seen, *page.images]}) == len(seen) + len(page.images) == 22
        assert search.DeleteImages(search_pb2.DeleteImagesRequest(filter={"sources": ["plain"]})).deleted == 3

        assert health_pb2_grpc.HealthStub(channel).Check(health_pb2.HealthCheckRequest()).status == 1
        assert "edgewise.v1.SearchService" in ProtoReflectionDescriptorDatabase(channel).get_services()
    metrics = urllib.request.urlopen(server.addresses["metrics"]).read().decode()
    for stage in ("gateway", "edge", "grouping", "segmentation", "descriptor", "search"):
        assert f'edgewise_stage_seconds_count{{stage="{stage}"}} 2' in metrics


def test_a_watched_file_is_indexed_only_once_it_is_whole(server):
    slow, whole = server.inbox / "slow.jpg", mosaic_jpeg(7)
    slow.write_bytes(whole[:1000])
    (server.inbox / "quick.jpg").write_bytes(mosaic_jpeg(8))
    with edgewise.Client(server.addresses["grpc"]) as client:

        def names():
            return {
                image.name
                for state in ("searchable", "failed")
                for image in client.images(state)
                if "inbox" in image.name
            }

        assert wait_until(names) == {str(server.inbox / "quick.jpg")}
        slow.write_bytes(whole)
        wait_until(lambda: client.search(whole, min_score=1))
    assert run_json("delete", server.inbox, "--data", server.data) == {"deleted": 2}


def test_index_status_and_delete_report_what_happened(server, tmp_path):
    where, (first, second) = ["--data", server.data], write_mosaics(tmp_path, 2, first=20)
    (tmp_path / "bad\x1b[2J.jpg").write_text("junk")
    (tmp_path / "notes.txt").write_text("no picture")
    done = run("index", tmp_path, "--source", "mine", "--label", "new", *where, status=1)
    assert "2 added, 1 failed" in done.stdout and "other files (1)" in done.stdout
    assert "bad\\x1b[2J.jpg: not a JPEG" in done.stderr and "bad\\x1b[2J.jpg" in run("status", *where).stdout

    first.unlink()
    (tmp_path / "bad\x1b[2J.jpg").unlink()
    summary = run_json("index", tmp_path, "--prune", *where)
    assert (summary["unchanged"], summary["pruned"]) == (1, 2)
    (listed,) = run_json("list", "--label", "new", *where)
    assert listed["name"] == str(second) and run_json("status", listed["id"], *where)["state"] == "searchable"
    assert run("delete", listed["id"], *where).stdout == "Deleted 1 image.\n"


def test_alerts_from_the_command_line(server, tmp_path):
    where = ["--data", server.data]
    run("alert", "add", CAT, "--source", "new", *where)
    assert "calibrated" in run("alert", "list", *where).stdout
    with started("alert", "watch", "--after", 0, "--json", *where) as watcher:
        run("index", shutil.copy(PHOTOS / "cat.jpg", tmp_path), "--source", "new", *where)
        match = json.loads(watcher.stdout.readline())
    assert (match["alert"], match["hit"]["name"]) == ("cat", str(tmp_path / "cat.jpg"))
    assert str(tmp_path / "cat.jpg") in run("duplicates", *where).stdout
    run("alert", "remove", "cat", *where)
    run("delete", "--source", "new", *where)


def test_inspect_draws_every_stage_and_a_drawings_parts(tmp_path):
    drawn = run_json("inspect", CAT, "--out", tmp_path)
    assert drawn.keys() >= {"edges", "groups", "boxes", "sketch", "regions", "objects"}
    assert len({Image.open(path).tobytes() for path in drawn.values()}) == len(drawn)
    (tmp_path / "strokes.json").write_text("[[[0, 0], [50, 0]], [[0, 90], [50, 99]]]")
    assert "parts" in run_json("inspect", tmp_path / "strokes.json", "--out", tmp_path)


def test_evaluate_measures_a_labelled_set(tmp_path):
    rows = [f"{path},{path.name[:3]}" for path in sorted(PHOTOS.glob("[ar][so]*"))]
    (tmp_path / "labels.csv").write_text("\n".join(["path,group", *rows]))
    figures = run_json("evaluate", tmp_path / "labels.csv", "--profile", "classic", "--cutoff", 2)
    assert (figures["queries"], figures["mAP@100"], figures["recall@2"]) == (6, 1, 1)


def test_mistakes_get_one_clear_line_and_create_nothing(server, tmp_path):
    for arguments, words in [
        (["search", CAT], "no index in"),
        (["index", "absent"], "no file or folder absent"),
        (["status", "--config", "absent.toml"], "cannot read absent.toml"),
        (["serve", "--host", "0.0.0.0"], "EDGEWISE_WRITE_KEYS"),
        (["delete", "--data", server.data], "say what to delete"),
        (["delete", "absent", "--data", server.data], "neither the id nor the path"),
        (["serve", "--data", server.data], "another process holds"),
    ]:
        (line,) = run(*arguments, status=1, cwd=tmp_path).stderr.splitlines()
        assert line.startswith("error: ") and words in line
    assert list(tmp_path.iterdir()) == []
