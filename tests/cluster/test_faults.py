"""Images stream in while services are killed, the broker restarts and replicas come and go."""

import random
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial

import numpy as np
import pytest

import edgewise
from deploy.cluster import SERVICES
from edgewise.protocol.filters import EVERYTHING
from edgewise.store.catalogue.database import Catalogue
from edgewise.store.vectors.server import QdrantServer
from tests import postgres, qdrant
from tests.cluster.tools import new_cluster, variables
from tests.pictures import mosaic_jpeg, stored_blobs
from tests.stores import stored_images, stored_keys
from tests.waiting import eventually

pytestmark = pytest.mark.timeout(3600)
CHUNK = 5


def kill(*processes):
    for process in processes:
        process.kill()
    for process in processes:
        process.start()


def stream(client, seeds, acknowledged, deleted):
    """As a careful caller would: it repeats whatever was not acknowledged."""
    for start in range(0, len(seeds), CHUNK):
        pictures = [mosaic_jpeg(seed, width=240, height=180) for seed in seeds[start : start + CHUNK]]
        results = eventually(partial(client.add, pictures, wait=False))
        assert all(result.ok for result in results)
        if start % (2 * CHUNK):
            doomed = results[-1].id  # it has only just set out
            eventually(lambda: client.delete(doomed) >= 0)  # noqa: B023
            deleted.add(doomed)
        acknowledged.update(result.id for result in results)


def short_faults(cluster, broker):
    services = [cluster.services[name] for name in SERVICES]
    return [partial(kill, *services[1:-1]), partial(kill, broker), partial(kill, services[0], services[-1])]


def long_faults(cluster, broker):
    services = [cluster.services[name] for name in SERVICES]
    faults = [partial(kill, *services[start::3]) for start in range(3)]
    faults += [partial(kill, *services[start : start + 2]) for start in range(0, 6, 2)]
    faults += [partial(kill, broker), lambda: (broker.stop(), broker.start())]
    random.Random(0).shuffle(faults)
    return [*faults, partial(kill, broker, *services)]


def withstand(faults, cluster, broker, count):
    """Stream `count` images through the faults, check the outcome, and return the ids that are left."""
    acknowledged, deleted, replica = set(), set(), []
    first, *rest = faults
    faults = [first, lambda: replica.append(cluster.add("descriptor")), *rest, lambda: replica[0].stop()]
    with edgewise.Client(cluster.services["gateway"].address) as client, ThreadPoolExecutor(1) as uploader:
        for fault, seeds in zip(faults, np.array_split(range(count), len(faults)), strict=True):
            before = len(acknowledged)
            upload = uploader.submit(stream, client, seeds, acknowledged, deleted)
            eventually(lambda: len(acknowledged) >= before + len(seeds) // 2 or upload.done())  # noqa: B023
            fault()
            upload.result()
            broker.wait_until_ready()
            for service in filter(lambda service: service.is_running, cluster.services.values()):
                service.wait_until_ready()
        eventually(lambda: not client.status().pending)
        eventually(lambda: not any(stage.lag for stage in client.status().stages))
        kept = sorted(acknowledged - deleted)
        assert len(acknowledged) == count and deleted and not client.status().failed
        assert sorted(image.id for image in client.images()) == kept
    return kept


@pytest.mark.parametrize(
    ("count", "plan"), [(100, short_faults), pytest.param(1_000, long_faults, marks=pytest.mark.slow)]
)
def test_each_acknowledged_image_is_searchable_once_and_a_deleted_one_stays_deleted(
    broker, tmp_path, count, plan
):
    with new_cluster(tmp_path, broker) as cluster:
        cluster.start()
        kept = withstand(plan(cluster, broker), cluster, broker, count)
        assert [cluster.services[name].stop() for name in SERVICES] == [0] * len(SERVICES)

    with edgewise.Index(tmp_path / "data", workers=1) as index:
        keys = {image.key for image in stored_images(index)}
        assert len(keys) == len(kept) and stored_keys(index) == keys
    assert blob_keys(tmp_path) == keys


@pytest.mark.slow
def test_the_same_holds_for_two_search_replicas_on_postgres(broker, tmp_path):
    with postgres.Postgres() as database, qdrant.StandIn() as vectors:
        url = database.new_database()
        stores = {"postgres__url": url, "postgres__password": postgres.PASSWORD}
        stores |= {"qdrant__url": vectors.url, "qdrant__key": qdrant.KEY}
        with new_cluster(tmp_path, broker, **stores) as cluster:
            replicas = [cluster.add("search") for _ in range(2)]
            both = variables(search_server="ipv4:" + ",".join(each.address for each in replicas))
            for service in [*replicas, *(cluster.add(name, both) for name in SERVICES[:-1])]:
                service.wait_until_ready()
            faults = [
                *long_faults(cluster, broker),
                partial(kill, replicas[1]),
                partial(kill, *replicas),
                partial(kill, database),
                lambda: (vectors.stop(), vectors.start()),
            ]
            kept = withstand(faults, cluster, broker, 1_000)
            with (
                closing(Catalogue.on_postgres(url, postgres.PASSWORD)) as catalogue,
                catalogue.writing() as tables,
            ):
                keys = set(tables.parts.keys(EVERYTHING))
                # As an hour would: a killed gateway may have stored a picture that it never acknowledged.
                tables.garbage.abandon(tables.garbage.reserved(only_expired=False))
            assert len(keys) == len(kept)
            with closing(QdrantServer(vectors.url, qdrant.KEY)) as server:
                for collection in vectors.local.get_collections().collections:
                    opened = server.open(collection.name.removeprefix("edgewise-"))
                    eventually(lambda: set(opened.keys()) == keys)  # noqa: B023
            eventually(lambda: blob_keys(tmp_path) == keys)


def blob_keys(folder):
    return {path.name.partition(".")[0] for path in stored_blobs(folder / "data")}
