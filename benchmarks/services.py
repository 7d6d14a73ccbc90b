"""What each service of a cluster takes: the source of the requests in k8s/, and of the sizing in the docs.

python -m benchmarks.services [PROFILE...]
"""

import os
import sys
import tempfile
from pathlib import Path

import psutil

from benchmarks.cluster import running_cluster
from benchmarks.common import DATA, cpu_seconds, memory_mb, print_table, query_files
from edgewise.analysis.profiles import PROFILES
from edgewise.samples import PHOTOS

VOC = sorted((DATA / "voc" / "photos").glob("*"))[:150]


def alone_mb(process):
    """As a container is charged when it shares nothing: the parent's files in full, and a worker's own."""
    workers = sum(child.memory_full_info().uss for child in process.children(recursive=True))
    return (process.memory_info().rss + workers) >> 20


def measure(profile, folder):
    variables = os.environ | {"EDGEWISE_PROFILE": profile, "EDGEWISE_WORKERS": "1"}
    with running_cluster(folder, variables) as (broker, cluster, client):
        running = {
            name: psutil.Process(each.pid) for name, each in (cluster.services | {"Kafka": broker}).items()
        }
        client.add(PHOTOS)
        before = {name: cpu_seconds(process.pid) for name, process in running.items()}
        assert all(result.ok for result in client.add(VOC))
        cost = {
            name: 1000 * (cpu_seconds(each.pid) - before[name]) / len(VOC) for name, each in running.items()
        }
        for mode, paths in query_files(5).items():
            for path in paths:
                client.search(path, mode)
        rows = [
            [name, f"{cost[name]:.1f}", alone_mb(each), memory_mb(each)] for name, each in running.items()
        ]
    header = ["service", "CPU ms an image", "MiB alone", "MiB beside the others"]
    print_table(f"Each service with one worker, {profile}", header, rows)


if __name__ == "__main__":
    for profile in sys.argv[1:] or PROFILES:
        with tempfile.TemporaryDirectory() as folder:
            measure(profile, Path(folder))
