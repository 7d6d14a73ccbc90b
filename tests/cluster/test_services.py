"""Six services on a real broker. The tests share them, and each leaves them working."""

import itertools
import json
import os
import shutil
import signal
import threading
from contextlib import closing, contextmanager
from pathlib import Path

import grpc
import httpx
import numpy as np
import pytest
from aiokafka.admin.config_resource import ConfigResource, ConfigResourceType
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import ProtoReflectionDescriptorDatabase

import edgewise
from deploy.cluster import SERVICES
from deploy.processes import Process, free_port, listens
from edgewise.analysis.stages import STAGES, run_stages
from edgewise.errors import InvalidInputError, RecipeError
from edgewise.imaging.working import encode_jpeg
from edgewise.models import SHIPPED_MODELS
from edgewise.protocol import wire
from edgewise.protocol.connection import Connection
from edgewise.samples import PHOTOS, QUERIES
from edgewise.v1.alert_pb2 import AlertMatch
from edgewise.v1.image_pb2 import Image
from edgewise.v1.pipeline_pb2 import Picture, RunStageRequest
from edgewise.v1.pipeline_pb2_grpc import StageServiceStub
from edgewise_services.runtime.topics import READERS
from tests.cluster.tools import (
    environment,
    metric,
    new_cluster,
    ranked,
    variables,
)
from tests.commands import run, run_json
from tests.footage import traffic
from tests.pictures import mosaic_jpeg, write_mosaics
from tests.programs import require_program
from tests.rtsp import PASSWORD, RtspServer
from tests.waiting import PATIENCE_SECONDS, eventually

pytestmark = pytest.mark.timeout(900)
MAX_LAG = 24


@pytest.fixture(scope="module")
def cluster(tmp_path_factory, broker):
    """Grouping has a models folder of its own, and segmentation has fragile workers."""
    folder = tmp_path_factory.mktemp("cluster")
    for name in ("models", "grouping-models", "watched"):
        (folder / name).mkdir()
    paths = [str(Path(__file__).parent / "fragile"), *filter(None, [os.environ.get("PYTHONPATH")])]
    fragile = {"PYTHONPATH": os.pathsep.join(paths), "BUG": str(folder / "bug")}
    special = {
        "gateway": variables(watch=json.dumps([str(folder / "watched")])),
        "grouping": variables(models=folder / "grouping-models"),
        "segmentation": fragile | variables(stage_deadline="20s"),
    }
    with new_cluster(folder, broker, models=folder / "models", kafka__max_lag=MAX_LAG) as cluster:
        for service in [cluster.add(name, special.get(name)) for name in SERVICES]:
            service.wait_until_ready()
        yield cluster


@pytest.fixture
def client(cluster):
    with edgewise.Client(cluster.services["gateway"].address) as client:
        yield client
        eventually(lambda: not client.status().pending)


def lags(client):
    return {stage.name: stage.lag for stage in client.status().stages}


def outcome(client, result):
    return client.get(result.id, PATIENCE_SECONDS)


@contextmanager
def frozen(service):
    os.kill(service.pid, signal.SIGSTOP)
    try:
        yield
    finally:
        os.kill(service.pid, signal.SIGCONT)


def test_the_same_photos_give_the_same_hits_as_in_embedded_mode(client, samples_folder, tmp_path):
    client.delete(source=["uploads", "files"])
    assert all(result.ok for result in client.add(PHOTOS))
    circle = [np.column_stack([np.cos(turn := np.linspace(0, 6.3, 40)), np.sin(turn)]) * 100 + 120]
    with edgewise.Index(shutil.copytree(samples_folder, tmp_path / "index"), workers=1) as embedded:
        for query, mode in [
            (QUERIES / "cat.jpg", "photo"),
            (QUERIES / "spoon.jpg", "object"),
            (circle, "sketch"),
        ]:
            assert ranked(client.search(query, mode)) == ranked(embedded.search(query, mode)) != []


def test_each_stage_runs_on_request_and_describes_itself(cluster):
    picture = Picture(jpeg=mosaic_jpeg(1))
    for name in STAGES:
        address = cluster.services[name].address
        with closing(Connection(address)) as connection, grpc.insecure_channel(address) as channel:
            assert wire.STAGE.full_name in ProtoReflectionDescriptorDatabase(channel).get_services()
            picture = connection.unary(StageServiceStub(connection.channel).RunStage)(
                RunStageRequest(picture=picture)
            ).picture
    assert picture.features == run_stages(Picture(jpeg=mosaic_jpeg(1), recipe=picture.recipe)).features


@pytest.mark.parametrize(
    ("picture", "error"),
    [
        (Picture(jpeg=b"text"), InvalidInputError),
        (Picture(jpeg=mosaic_jpeg(1, width=700)), InvalidInputError),
        (Picture(jpeg=mosaic_jpeg(1), recipe="another"), RecipeError),
    ],
    ids=["no JPEG", "too large", "another recipe"],
)
def test_a_stage_refuses_a_bad_request(cluster, picture, error):
    with closing(Connection(cluster.services["edge"].address)) as connection, pytest.raises(error):
        connection.unary(StageServiceStub(connection.channel).RunStage)(RunStageRequest(picture=picture))


def test_the_gateway_watches_folders_and_serves_the_console(cluster, client):
    (path,) = write_mosaics(cluster.folder / "watched", 1, first=2)
    eventually(lambda: str(path) in [image.name for image in client.images()])
    assert httpx.get(f"{cluster.services['gateway'].console}/healthz", trust_env=False, timeout=60).is_success


def test_the_messages_of_pure_noise_stay_well_under_a_mebibyte(cluster, client):
    noise = np.random.default_rng(0).integers(0, 2, (640, 640, 3), dtype=np.uint8) * 255
    (result,) = client.add([encode_jpeg(noise, 100)])
    records = [record for name in READERS for record in cluster.kafka.read(f"{name}.bulk")]
    sizes = [len(record.value) for record in records if record.key == result.id.encode()]
    assert result.ok and len(sizes) >= len(READERS) and max(sizes) < 800_000, sizes


def test_a_real_prometheus_scrapes_every_service_and_gives_each_stages_p95(cluster, client, tmp_path):
    targets = [httpx.URL(cluster.services[name].metrics).netloc.decode() for name in SERVICES]
    job = {"job_name": "edgewise", "scrape_interval": "1s", "static_configs": [{"targets": targets}]}
    (tmp_path / "prometheus.yml").write_text(json.dumps({"scrape_configs": [job]}))
    port = free_port()
    flags = [f"--config.file={tmp_path}/prometheus.yml", f"--storage.tsdb.path={tmp_path}/series"]
    command = [require_program("prometheus"), *flags, f"--web.listen-address=127.0.0.1:{port}"]
    prometheus = Process(command, tmp_path / "prometheus.log")

    def positive(query, label):
        url = f"http://127.0.0.1:{port}/api/v1/query"
        answer = httpx.get(url, params={"query": f"{query} > 0"}, trust_env=False, timeout=60)
        found = answer.json()["data"]["result"] if answer.is_success else []
        return {each["metric"][label] for each in found}

    seeds = itertools.count(1000)

    def has_every_p95():
        client.add([mosaic_jpeg(next(seeds))])
        query = "histogram_quantile(0.95, sum by (stage, le) (rate(edgewise_stage_seconds_bucket[5m])))"
        return positive(query, "stage") == set(SERVICES)

    try:
        prometheus.start()
        prometheus.wait_until(lambda: listens(port))
        client.search(mosaic_jpeg(0))
        eventually(has_every_p95)
        eventually(lambda: positive("up", "instance") == set(targets))
        eventually(lambda: positive("edgewise_queue_seconds_count", "stage") == set(READERS))
        eventually(lambda: positive("(edgewise_consumer_lag + 1)", "stage") == set(READERS))
        eventually(lambda: positive("edgewise_stage_messages_total", "stage") == set(SERVICES))
        eventually(lambda: "bulk" in positive("edgewise_searchable_seconds_count", "lane"))
        eventually(lambda: "photo" in positive("edgewise_query_seconds_count", "mode"))
    finally:
        prometheus.kill()


def test_an_alerts_match_arrives_on_the_stream_and_on_its_topic(cluster, client):
    client.add_alert("tiles", mosaic_jpeg(3), source="gallery")
    matches = client.watch_alerts()
    (result,) = client.add([mosaic_jpeg(3)], source="gallery")
    streamed, (record, *_) = next(matches), eventually(lambda: cluster.kafka.read("alerts"))
    client.remove_alert("tiles")
    published = AlertMatch.FromString(record.value)
    assert (record.key, published.cursor) == (b"tiles", streamed.cursor)
    assert published.hit.image.id == streamed.hit.id == result.id


def test_poison_messages_become_dead_letters_and_hold_up_nothing(cluster, client):
    client.add([mosaic_jpeg(4)])
    recipe = Picture.FromString(cluster.kafka.read("edge.bulk")[-1].value).recipe
    poison = Picture(image=Image(id="poison"), jpeg=b"no JPEG", recipe=recipe).SerializeToString()
    for topic in ("edge.bulk", "search.bulk"):
        cluster.kafka.send(topic, b"\xff\xff", b"", poison)
    cluster.kafka.send("dead", b"\xff\xff")
    assert all(result.ok for result in client.add([mosaic_jpeg(seed) for seed in range(5, 10)]))

    def reasons():
        found = {dict(record.headers).get("reason", b"").decode() for record in cluster.kafka.read("dead")}
        found = {reason.partition(":")[0] for reason in found if reason and "segmentation" not in reason}
        return len(found) == 4 and found

    assert eventually(reasons) == {
        "in the edge stage, the message is not a Picture with an id and a recipe",
        "in the edge stage, the working image is damaged",
        "in the search stage, the message is not a Picture with an id and a recipe",
        "in the search stage, its features are malformed",
    }
    assert '"image_id": "poison"' in cluster.services["edge"].log.read_text()


@pytest.mark.parametrize(
    ("bug", "reason"),
    [("crash", "crashed its worker"), pytest.param("hang", "more than 20 seconds", marks=pytest.mark.slow)],
)
def test_an_image_that_breaks_its_worker_fails_alone_is_listed_and_can_be_replayed(
    cluster, client, bug, reason
):
    server = ["--server", cluster.services["gateway"].address]
    (cluster.folder / "bug").touch()
    (bad,) = client.add([mosaic_jpeg(10 + len(bug))], labels=bug, wait=False)
    assert all(result.ok for result in client.add([mosaic_jpeg(seed + len(bug)) for seed in (20, 30)]))
    assert outcome(client, bad).state == "failed"
    (listed,) = run_json("status", *server)["failures"]
    assert listed["id"] == bad.id and "segmentation" in listed["failure"] and reason in listed["failure"]
    (cluster.folder / "bug").unlink()
    assert "Replayed 1 image" in run("replay", *server).stdout
    assert outcome(client, bad).state == "searchable"


def test_a_backlog_pushes_back_and_an_outage_longer_than_retention_loses_nothing(cluster, client):
    gateway, edge, results = cluster.services["gateway"], cluster.services["edge"], []
    eventually(lambda: not any(lags(client).values()))
    resent = metric(gateway, "edgewise_resent_images_total")

    def upload():
        for seed in range(100, 100 + MAX_LAG + 6):
            results.extend(client.add([mosaic_jpeg(seed)], wait=False))

    def keep_for(milliseconds):
        topic, configs = f"{cluster.kafka.prefix}.edge.bulk", {"retention.ms": str(milliseconds)}
        changed = ConfigResource(ConfigResourceType.TOPIC, topic, configs)
        cluster.kafka.call(lambda link: link.admin.alter_configs([changed]))

    assert edge.stop() == 0
    uploader = threading.Thread(target=upload)
    uploader.start()
    try:
        eventually(lambda: lags(client)["edge"] >= MAX_LAG)
        uploader.join(7)  # long enough for a gateway that mistook a backlog for a loss to show it
        assert len(results) == MAX_LAG and metric(gateway, "edgewise_resent_images_total") == resent
        keep_for(1)
        eventually(lambda: metric(gateway, "edgewise_resent_images_total") > resent)
    finally:
        keep_for(3_600_000)
        edge.start()
        uploader.join()
    assert [outcome(client, result).state for result in results] == ["searchable"] * (MAX_LAG + 6)


def test_a_reindex_overtakes_messages_and_a_stage_without_the_new_model_says_so(cluster, client):
    grouping = cluster.services["grouping"]
    client.delete(source=["uploads", "files"])
    (kept,) = client.add([mosaic_jpeg(200)])
    np.savez(cluster.folder / "models" / "ranker.npz", **np.load(SHIPPED_MODELS / "ranker.npz"), retrained=1)
    with frozen(cluster.services["edge"]):
        (overtaken,) = client.add([mosaic_jpeg(201)], wait=False)
        client.reindex()
    assert client.search(mosaic_jpeg(200))[0].id == kept.id

    eventually(lambda: "ranker.npz" in grouping.log.read_text() and not grouping.is_serving())
    assert "--models" in grouping.log.read_text() and grouping.is_serving("liveness")
    assert client.get(overtaken.id).state == "pending"
    shutil.copy(cluster.folder / "models" / "ranker.npz", cluster.folder / "grouping-models")
    assert outcome(client, overtaken).state == "searchable"
    assert client.search(mosaic_jpeg(201))[0].id == overtaken.id


def test_of_two_gateways_one_reads_a_camera_and_the_other_takes_over(cluster, client, tmp_path):
    def sole_owner():
        cameras = client.status().cameras
        return len(cameras) == 1 and cameras[0].accepted and cameras[0].owner

    with RtspServer(tmp_path) as rtsp:
        cameras = variables(cameras=json.dumps([{"name": "door", "url": rtsp.publish("door", traffic())}]))
        gateways = {
            gateway.address.partition(":")[2]: gateway
            for gateway in (cluster.add("gateway", cameras) for _ in "ab")
        }
        try:
            for gateway in gateways.values():
                gateway.wait_until_ready()
            eventually(lambda: sum(metric(each, "edgewise_camera_up") for each in gateways.values()) == 1)
            owner = eventually(sole_owner)
            gateways.pop(owner.partition(":")[2]).kill()
            ((port, survivor),) = gateways.items()
            eventually(lambda: str(sole_owner()).endswith(f":{port}"))
            tracks = len(list(client.tracks(source="door")))
            eventually(lambda: len(list(client.tracks(source="door"))) > tracks)
            assert metric(cluster.services["search"], "edgewise_stage_messages_total", lane="live")
            assert PASSWORD not in survivor.log.read_text()
        finally:
            statuses = [gateway.stop() for gateway in gateways.values()]
    assert statuses == [0]


def test_a_second_search_service_on_the_embedded_stores_is_refused(cluster, broker):
    settings = {"data": cluster.folder / "data", "kafka__servers": broker.address}
    assert "Qdrant server" in run("service", "search", status=1, env=environment(**settings)).stderr
