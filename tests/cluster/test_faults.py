"""Images stream in while services are killed, the broker restarts and replicas come and go."""

import random
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import pytest

import edgewise
from deploy.cluster import SERVICES
from tests.cluster.tools import eventually, new_cluster
from tests.pictures import mosaic_jpeg, stored_blobs
from tests.stores import stored_images, stored_keys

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


@pytest.mark.parametrize(
    ("count", "plan"), [(100, short_faults), pytest.param(1_000, long_faults, marks=pytest.mark.slow)]
)
def test_each_acknowledged_image_is_searchable_once_and_a_deleted_one_stays_deleted(
    broker, tmp_path, count, plan
):
    acknowledged, deleted, replica = set(), set(), []
    with new_cluster(tmp_path, broker) as cluster, ThreadPoolExecutor(1) as uploader:
        cluster.start()
        first, *rest = plan(cluster, broker)
        faults = [first, lambda: replica.append(cluster.add("descriptor")), *rest, lambda: replica[0].stop()]
        with edgewise.Client(cluster.services["gateway"].address) as client:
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
        assert [cluster.services[name].stop() for name in SERVICES] == [0] * len(SERVICES)

    with edgewise.Index(tmp_path / "data", workers=1) as index:
        keys = {image.key for image in stored_images(index)}
        assert len(keys) == len(kept) and stored_keys(index) == keys
    assert {path.name.partition(".")[0] for path in stored_blobs(tmp_path / "data")} == keys
