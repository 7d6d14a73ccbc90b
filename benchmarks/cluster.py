"""The cluster, broker included, against embedded mode: `python -m benchmarks.cluster [PROFILE [PHOTOS]]`."""

import os
import sys
import tempfile
import threading
import time
from collections import Counter
from contextlib import ExitStack, contextmanager
from pathlib import Path

import numpy as np

import edgewise
from benchmarks.common import DATA, cpu_seconds, print_table
from deploy.broker import Broker
from deploy.cluster import Cluster
from edgewise.analysis.profiles import DEFAULT_PROFILE
from tests.footage import panning
from tests.rtsp import RtspServer

WARM_UP, SINGLES = 60, 40


@contextmanager
def running_cluster(folder, variables):
    """A broker, the six services, and a client of their gateway."""
    with ExitStack() as stack:
        broker = Broker(folder)
        stack.callback(broker.kill)
        broker.start()
        broker.wait_until_ready()
        cluster = stack.enter_context(Cluster(folder, broker.address, variables))
        cluster.start()
        yield broker, cluster, stack.enter_context(edgewise.Client(cluster.services["gateway"].address))


def cpu_by_name(processes):
    """Seconds, each with its workers. "client" is this process, with whatever else it started."""
    used = Counter({name: cpu_seconds(process.pid) for name, process in processes.items()})
    return used + Counter(client=cpu_seconds(os.getpid()) - used.total())


def bulk(session, paths, processes):
    """Images a second, and milliseconds of CPU for each."""
    session.add(paths[:WARM_UP])
    timed = paths[WARM_UP:]
    before, start = cpu_by_name(processes), time.perf_counter()
    assert all(result.ok for result in session.add(timed))
    rate = len(timed) / (time.perf_counter() - start)
    return rate, {name: 1000 * used / len(timed) for name, used in (cpu_by_name(processes) - before).items()}


def upload_seconds(client, paths):
    for path in paths:
        data, start = path.read_bytes(), time.perf_counter()
        client.add([data])
        yield time.perf_counter() - start
        time.sleep(0.1)


def alert_seconds(cluster, client, folder, paths):
    """From a camera's frame to its match reaching a client, during a bulk upload."""
    with RtspServer(folder) as rtsp:
        frames = panning(width=768, height=432)  # a fixed camera would give tracks, and few frames
        camera = f'[{{"name": "door", "url": "{rtsp.publish("door", frames)}"}}]'
        client.add_alert("any", frames[0], min_score=0, cooldown_seconds=0, source="door")
        matches = client.watch_alerts()
        cluster.add("gateway", {"EDGEWISE_CAMERAS": camera}).wait_until_ready()
        next(matches)
        upload = threading.Thread(target=client.add, args=[(path.read_bytes() for path in paths)])
        upload.start()
        while upload.is_alive():
            captured = next(matches).hit.captured
            yield time.time() - captured.timestamp()


def print_rates(title, embedded_rate, embedded_cpu, rate, cpu):
    embedded_ms, cluster_ms = sum(embedded_cpu.values()), sum(cpu.values())
    print_table(
        title,
        ["", "embedded", "cluster", "cluster's share of the rate"],
        [
            ["images a second", embedded_rate, rate, rate / embedded_rate],
            ["CPU ms an image", embedded_ms, cluster_ms, embedded_ms / cluster_ms],
        ],
    )
    print_table("The cluster's CPU ms an image", list(cpu), [list(cpu.values())])


def main(profile=DEFAULT_PROFILE, photos=600):
    paths = sorted((DATA / "voc" / "photos").iterdir())[: int(photos)]
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        with edgewise.Index(folder / "embedded", profile) as index:
            embedded_rate, embedded_cpu = bulk(index, paths, {})
        variables = os.environ | {"EDGEWISE_PROFILE": profile}
        broker, cluster, client = stack.enter_context(running_cluster(folder, variables))
        rate, cpu = bulk(client, paths, {"broker": broker, **cluster.services})
        print_rates(
            f"Indexing {len(paths) - WARM_UP} voc photos, {profile}", embedded_rate, embedded_cpu, rate, cpu
        )
        delays = {
            "an upload to searchable, at light load": list(upload_seconds(client, paths[:SINGLES])),
            "a frame to its alert, during a bulk upload": list(
                alert_seconds(cluster, client, folder, paths[SINGLES:])
            ),
        }

    rows = [[name, len(seconds), *np.percentile(seconds, [50, 95])] for name, seconds in delays.items()]
    print_table("Seconds from", ["", "samples", "median", "p95"], rows)


if __name__ == "__main__":
    main(*sys.argv[1:])
