"""The shape of production: keys and TLS on every hop, SASL, S3, and two search replicas on shared stores."""

from contextlib import ExitStack

import pytest

import edgewise
from edgewise.errors import AccessError, UnavailableError
from edgewise.store.vectors.server import QdrantServer
from edgewise.v1.alert_pb2 import AlertMatch
from tests import postgres, qdrant, seaweed
from tests.cluster.tools import KAFKA_USERS, new_cluster, ranked
from tests.pictures import mosaic_jpeg
from tests.waiting import PATIENCE_SECONDS, eventually
from tests.web.flows import run_main_flows

pytestmark = pytest.mark.timeout(900)
KEY = "a-key-that-may-write"


@pytest.fixture(scope="module")
def cluster(tmp_path_factory, broker, certificate):
    ((username, password),) = KAFKA_USERS.items()
    tls = {"tls_ca": certificate.path, "tls_cert": certificate.path, "tls_key": certificate.key}
    with ExitStack() as stack:
        s3 = stack.enter_context(seaweed.SeaweedFs(tmp_path_factory.mktemp("seaweed")))
        stand_in = stack.enter_context(qdrant.StandIn(certificate))
        database = stack.enter_context(postgres.Postgres())
        sections = {
            "postgres": {"url": database.new_database(), "password": postgres.PASSWORD},
            "kafka": {"username": username, "password": password, **tls},
            "qdrant": {
                "url": stand_in.url,
                "key": qdrant.KEY,
                "tls_ca": certificate.path,
                "shards": 4,
                "replicas": 3,
            },
            "s3": {"bucket": seaweed.BUCKET, "endpoint": s3.endpoint, "region": seaweed.REGION}
            | dict(zip(("access_key", "secret_key"), seaweed.KEYS, strict=True)),
        }
        settings = {f"{name}__{key}": value for name, part in sections.items() for key, value in part.items()}
        folder = tmp_path_factory.mktemp("production")
        cluster = new_cluster(folder, broker, broker.secure_address, write_keys=KEY, **tls, **settings)
        stack.enter_context(cluster)
        cluster.qdrant, cluster.certificate = stand_in, certificate.path
        cluster.start()
        cluster.replica = cluster.add("search")
        cluster.replica.wait_until_ready()
        yield cluster


def connect(cluster, service, key=KEY):
    return edgewise.Client(service.address, key=key, tls=cluster.certificate)


@pytest.fixture
def client(cluster):
    with connect(cluster, cluster.services["gateway"]) as client:
        yield client


def test_both_replicas_answer_like_embedded_mode_and_keep_nothing_on_disk(cluster, client, index):
    pictures = [mosaic_jpeg(seed) for seed in range(8)]
    results = client.add(pictures)
    index.add(pictures)
    with connect(cluster, cluster.replica) as replica:
        for mode in ("photo", "object"):
            expected = ranked(index.search(pictures[2], mode))
            assert (
                ranked(client.search(pictures[2], mode))
                == ranked(replica.search(pictures[2], mode))
                == expected
            )
        assert replica.picture(results[0].id, "original") == pictures[0]
        assert replica.delete(source="uploads") == 8
    assert len(client) == 0 and not (cluster.folder / "data").exists()


def test_collections_get_their_shards_replicas_and_payload_indexes(cluster):
    created = [each for each in cluster.qdrant.requests if hasattr(each, "shard_number")]
    assert {
        (each.shard_number, each.replication_factor, each.write_consistency_factor) for each in created
    } == {(4, 3, 2)}
    indexed = {getattr(each, "field_name", None) for each in cluster.qdrant.requests}
    assert {"terms", "captured"} <= indexed


def test_wrong_keys_are_refused_and_no_secret_is_logged(cluster):
    with (
        connect(cluster, cluster.services["gateway"], "a-key-that-is-wrong") as stranger,
        pytest.raises(AccessError),
    ):
        stranger.status()
    with pytest.raises(UnavailableError, match="Invalid API key"):
        QdrantServer(cluster.qdrant.url, "wrong", cluster.certificate).drop("none")
    logs = "".join(service.log.read_text() for service in cluster.services.values())
    assert not [
        secret
        for secret in (KEY, qdrant.KEY, postgres.PASSWORD, seaweed.KEYS[1], *KAFKA_USERS.values())
        if secret in logs
    ]


def test_an_outage_of_qdrant_fails_no_image_and_misses_no_alert(cluster, client):
    client.add_alert("all", mosaic_jpeg(0), min_score=0, cooldown_seconds=0, source="late")
    search = cluster.services["search"]
    pauses = search.log.read_text().count("paused")
    results = client.add([mosaic_jpeg(seed) for seed in range(20, 25)], source="late", wait=False)
    cluster.qdrant.stop()
    try:
        results += client.add([mosaic_jpeg(seed) for seed in range(25, 30)], source="late", wait=False)
        eventually(lambda: search.log.read_text().count("paused") > pauses)
    finally:
        cluster.qdrant.start()
    eventually(lambda: all(client.get(each.id, PATIENCE_SECONDS).state == "searchable" for each in results))
    stored = {match.cursor: match.hit.id for match in client.watch_alerts(0, follow=False)}
    assert sorted(stored.values()) == sorted(result.id for result in results)

    def published():
        matches = [AlertMatch.FromString(record.value) for record in cluster.kafka.read("alerts")]
        return {match.cursor: match.hit.image.id for match in matches}

    eventually(lambda: published() == stored)
    client.remove_alert("all")


def test_a_reindex_reads_s3_and_the_index_outlives_a_replica(cluster, client):
    (early,) = client.add([mosaic_jpeg(40)])
    client.reindex()
    cluster.replica.kill()
    assert all(result.ok for result in client.add([mosaic_jpeg(seed) for seed in range(41, 45)]))
    assert client.search(mosaic_jpeg(40))[0].id == early.id


@pytest.mark.slow
def test_the_consoles_main_flows_pass_over_tls(cluster, client, tmp_path):
    client.delete(since="1971-01-01")
    run_main_flows(cluster.services["gateway"].console.replace("http:", "https:"), KEY, tmp_path)
