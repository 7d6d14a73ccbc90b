"""Every feature through every interface: `python -m benchmarks.interfaces [PROFILE]`.

The pictures are those of `benchmarks.varied`, and the large ones have 6 to 8 megapixels. Kafka needs Java.
"""

import itertools
import os
import statistics
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import edgewise
from benchmarks.cluster import running_cluster
from benchmarks.common import DATA, print_table, query_files, timed_ms
from benchmarks.varied import varied_files
from tests.commands import run, serving
from tests.web.clients import http_client

BULK = 100
REPEATS = 3
TEXTS = ["a dog on a beach"], ["two people in a boat"], ["a red bicycle"]
CLIP = DATA / "videos" / "car-detection.mp4"


class Python:
    def __init__(self, session):
        self.session = session
        self.search, self.status, self.duplicates = session.search, session.status, session.duplicates

    def describe(self, text):
        assert self.session.search(text=text)

    def tracks(self):
        assert list(self.session.tracks())

    def label(self, source):
        assert self.session.update(source=source, add_labels="seen")

    def add(self, paths, source):
        assert all(result.status == "added" for result in self.session.add(paths, source=source))

    def newest(self):
        return list(itertools.islice(self.session.images(), 100))

    def alert(self, path):
        self.session.add_alert(path.name, path, "object", source="none")

    def delete(self, source):
        assert self.session.delete(source=source)


class Http:
    def __init__(self, client):
        self.client = client

    def call(self, method, route, path=None, **parameters):
        body = path and path.read_bytes()
        self.client.request(method, f"/v1/{route}", content=body, params=parameters).raise_for_status()

    def add(self, paths, source):
        with ThreadPoolExecutor(8) as threads:
            list(threads.map(lambda path: self.call("POST", "images", path, source=source), paths))

    def search(self, path, mode):
        self.call("POST", "search", path, mode=mode)

    def describe(self, text):
        self.call("POST", "search", text=text)

    def tracks(self):
        self.call("GET", "tracks")

    def label(self, source):
        self.client.patch(
            "/v1/images", params={"source": source}, json={"add_labels": ["seen"]}
        ).raise_for_status()

    def status(self):
        self.call("GET", "status")

    def newest(self):
        self.call("GET", "images")

    def duplicates(self):
        self.call("GET", "duplicates")

    def alert(self, path):
        self.call("POST", "alerts", path, name=path.name, mode="object", source="none")

    def delete(self, source):
        self.call("DELETE", "images", source=source)


class Commands:
    def __init__(self, data):
        self.run = lambda *arguments: run(*arguments, "--data", data)

    def add(self, paths, source):
        self.run("index", *paths, "--source", source)

    def search(self, path, mode):
        self.run("search", path, "--mode", mode)

    def describe(self, text):
        self.run("search", "--text", text)

    def tracks(self):
        self.run("tracks")

    def label(self, source):
        self.run("update", "--source", source, "--add-label", "seen")

    def status(self):
        self.run("status")

    def newest(self):
        self.run("list", "--limit", 100)

    def duplicates(self):
        self.run("duplicates")

    def alert(self, path):
        self.run("alert", "add", path, "--mode", "object", "--source", "none")

    def delete(self, source):
        self.run("delete", "--source", source)


@contextmanager
def library(folder, profile):
    with edgewise.Index(folder, profile) as index:
        index.engine.warm_up()
        yield Python(index)


@contextmanager
def grpc(folder, profile):
    with serving(folder, "--profile", profile) as server, edgewise.Client(server.addresses["grpc"]) as client:
        yield Python(client)


@contextmanager
def http(folder, profile):
    with serving(folder, "--profile", profile) as server, http_client(server.addresses["console"]) as client:
        yield Http(client)


@contextmanager
def kafka(folder, profile):
    with running_cluster(folder, os.environ | {"EDGEWISE_PROFILE": profile}) as (_, _, client):
        yield Python(client)


@contextmanager
def command(folder, profile):
    edgewise.Index(folder, profile).close()
    yield Commands(folder)


@contextmanager
def command_beside_a_server(folder, profile):
    with serving(folder, "--profile", profile):
        yield Commands(folder)


def milliseconds(interface, profile):
    """Each feature's median, over inputs that it has not seen before."""
    small, large = varied_files(BULK + REPEATS), sorted((DATA / "large").iterdir())
    queries = query_files(REPEATS)

    def median(action, inputs=((),) * REPEATS):
        return statistics.median(timed_ms(action, *arguments) for arguments in inputs)

    return {
        "add a photo": median(interface.add, [([path], path.name) for path in small[-REPEATS:]]),
        "add a large photo": median(interface.add, [([path], "large") for path in large]),
        f"add {BULK} photos, each": timed_ms(interface.add, small[:BULK], "bulk") / BULK,
        **{
            f"search by {mode}": median(interface.search, [(p, mode) for p in queries[mode]])
            for mode in queries
        },
        "search by a large photo": median(interface.search, [(path, "photo") for path in large]),
        **({"search by text": median(interface.describe, TEXTS)} if profile == "full" else {}),
        "status": median(interface.status),
        "list 100": median(interface.newest),
        "duplicates": median(interface.duplicates),
        "save an alert": median(interface.alert, [[path] for path in queries["object"]]),
        f"label {BULK} photos": timed_ms(interface.label, "bulk"),
        "delete a photo": median(interface.delete, [[path.name] for path in small[-REPEATS:]]),
        f"delete {BULK} photos": timed_ms(interface.delete, "bulk"),
        "add a camera's clip of 30 s": timed_ms(interface.add, [CLIP], "clip"),
        "list its tracks": median(interface.tracks),
    }


def main(profile="full"):
    columns = {}
    for opened in (library, grpc, http, kafka, command, command_beside_a_server):
        with tempfile.TemporaryDirectory() as folder, opened(Path(folder), profile) as interface:
            columns[opened.__name__.replace("_", " ")] = milliseconds(interface, profile)
    rows = [[name, *(f"{column[name]:,.0f}" for column in columns.values())] for name in columns["library"]]
    print_table(f"Wall time through each interface, {profile}", ["ms", *columns], rows)


if __name__ == "__main__":
    main(*sys.argv[1:])
