"""A large embedded index of real and made-up entries. It is kept, and a larger one grows out of it.

python -m benchmarks.scale [clear | build | search | stalls | deleting | updating | commands]
    [IMAGES] [PROFILE]
"""

import shutil
import subprocess
import sys
import time
from contextlib import closing, contextmanager
from functools import cache
from itertools import cycle, takewhile
from unittest.mock import patch

import numpy as np
import psutil

import edgewise
from benchmarks.common import DATA, SCRATCH, WORKERS, disk_bytes, print_table, query_files, timed_ms
from benchmarks.made_up import Entries, ukbench_views
from benchmarks.text import first_captions
from benchmarks.varied import varied
from edgewise.engine.opening import open_folder
from edgewise.engine.query import reader, service
from edgewise.protocol.api import in_calls
from edgewise.protocol.filters import EVERYTHING
from edgewise.runtime.background import in_background
from edgewise.runtime.workers import Workers
from edgewise.store.folder import DataFolder
from edgewise.store.migrations.format_1 import add_parts
from tests.commands import EDGEWISE

QUERIES, BATCH = 100, 1_000
#: Each query is asked with all of these, in this order.
FILTERS = {
    "no filter": {},
    "the same again, with its records in memory": {},
    "a label, keeping 50%": {"labels": "sale"},
    "a folder, keeping 10%": {"folder": "/photos/3"},
    "a range, keeping 0.1%": {"where": {"price": {"lt": 1}}},
}
entries_of = cache(Entries)


def folder_for(profile):
    return SCRATCH / f"scale-{profile}"


def put(backend, pictures):
    """Straight into the stores, as an upgrade does."""
    generation, images = backend.generations.active(), [picture.image for picture in pictures]
    generation.put_vectors(pictures, {image.key: image for image in images})
    with backend.catalogue.writing() as tables:
        add_parts(tables, images, are_news=False)
        tables.records.add(generation.record_rows(pictures))


def clear(_, profile):
    shutil.rmtree(folder_for(profile), ignore_errors=True)


def build(count, profile):
    folder_for(profile).mkdir(parents=True, exist_ok=True)
    entries = entries_of(profile)
    with closing(open_folder(DataFolder(folder_for(profile)), Workers(1), profile)) as backend:
        with backend.catalogue.reading() as tables:
            present = tables.parts.count(EVERYTHING)
        for number in range(present, min(count, len(entries.real))):
            backend.pictures.put(entries.picture(number).image, entries.real[number].jpeg, None)
        for numbers in in_calls(range(present, count), BATCH):
            put(backend, list(map(entries.picture, numbers)))


@contextmanager
def opened(count, profile):
    with edgewise.Index(folder_for(profile), create=False, workers=WORKERS) as index:
        assert len(index) == count, f"the index has {len(index):,} images: run `build` first"
        index.engine.warm_up()
        yield index


def unseen_queries(profile):
    """Twice `QUERIES` for each mode. None is a picture that an entry was made from."""
    queries = query_files(2 * QUERIES)
    kinds = sorted(DATA.glob("caltech/photos/*/*"))[::8]
    queries["photo"] = [path for pair in zip(ukbench_views()[0], kinds, strict=False) for path in pair]
    if profile == "full":
        queries["text"] = list(first_captions().values())[::5]
    return {mode: [*some[::4], *some[1::4], *some[2::4], *some[3::4]] for mode, some in queries.items()}


def ask(index, mode, query, **filters):
    return index.search(text=query, **filters) if mode == "text" else index.search(query, mode, **filters)


@contextmanager
def analysed_once():
    """A query that is asked again keeps its analysis. Gives those that are kept."""
    analyses = {}

    def analysis_of(query, *arguments):
        if (key := query.text or query.data) not in analyses:
            analyses[key] = reader.analysis_of(query, *arguments)
        return analyses[key]

    with patch.object(service, "analysis_of", analysis_of):
        yield analyses


def private_mb():
    """Of this process and its workers: all that is not a mapped file."""
    process = psutil.Process()
    return (
        sum(each.memory_info().rss - each.memory_info().shared for each in (process, *process.children(True)))
        >> 20
    )


def search(count, profile):
    """Wall time through the library. A search among a few entries first has the query analysed."""
    with opened(count, profile) as index:
        columns, memory = {}, 0
        for mode, queries in unseen_queries(profile).items():
            times = [[timed_ms(ask, index, mode, query) for query in queries[QUERIES:]]]
            times += ([] for _ in FILTERS)
            for query in queries[:QUERIES]:
                with analysed_once():
                    assert ask(index, mode, query, source="real", where={"price": {"lt": 5}})
                    for filters, some in zip(FILTERS.values(), times[1:], strict=True):
                        some.append(timed_ms(ask, index, mode, query, **filters))
            columns[mode] = [", ".join(f"{ms:.0f}" for ms in np.percentile(some, [50, 95])) for some in times]
            memory = max(memory, private_mb())
    names = ["with the query's analysis", *(f"after it: {name}" for name in FILTERS)]
    size = (disk_bytes(folder_for(profile)) - disk_bytes(folder_for(profile) / "blobs")) / count
    title = f"Search over {count:,} images, {profile}: {size / 1000:.0f} KB an image, {memory:,} MB of memory"
    print_table(title, ["median and p95, ms", *columns], zip(names, *columns.values(), strict=True))


def extra_entries(index, first, count, profile):
    """Made-up entries, each with a working image of its own, so that they can be deleted."""
    entries, backend = entries_of(profile), index.engine.backend
    for numbers in in_calls(range(first, first + count), 20):
        pictures = list(map(entries.picture, numbers))
        for number, picture in zip(numbers, pictures, strict=True):
            picture.image.source, picture.image.blob = "extra", picture.image.key
            backend.pictures.put(picture.image, entries.real[number % len(entries.real)].jpeg, None)
        put(backend, pictures)


def stalls(count, profile):
    """Each query is asked once on the idle index, and again and again during each job."""
    queries = [(mode, some[number]) for number in range(5) for mode, some in unseen_queries(profile).items()]
    entries_of(profile)
    with opened(count, profile) as index, analysed_once():
        usual = [min(timed_ms(ask, index, *query) for _ in range(3)) for query in queries]

        def during(name, job):
            times, memory, running = [], 0, in_background(job)
            for query, idle in takewhile(
                lambda _: not running.done(), cycle(zip(queries, usual, strict=True))
            ):
                times.append((took := timed_ms(ask, index, *query), took - idle))
                memory = max(memory, private_mb())
            running.result()
            return name, len(times), *(f"{ms:.0f}" for ms in np.max(times, axis=0)), memory

        uploads = [varied(number) for number in range(300)]
        jobs = {
            "adding 300 photos": lambda: index.add(uploads, source="extra"),
            "writing 5,000 entries, with merges": lambda: extra_entries(index, count, 5_000, profile),
            "deleting them all": lambda: index.delete(source="extra"),
            "rewriting the largest segment": lambda: rewrite_largest(index),
        }
        header = ["during", "queries", "slowest, ms", "longest stall, ms", "memory, MB"]
        print_table(f"Stalls at {count:,} images, {profile}", header, (during(*job) for job in jobs.items()))


def rewrite_largest(index):
    generation = index.engine.backend.generations.active()
    segments = generation.collection(next(iter(generation.by_collection)))._segments
    with segments.turn:  # as the store's own rewrites, it runs alone
        segments._rewrite([max(segments.current, key=lambda segment: segment.count)])


def deleting(count, profile):
    with opened(count, profile) as index:
        seconds = []
        for extra in (500, 5_000):
            extra_entries(index, count, extra, profile)
            seconds.append(timed_ms(index.delete, source="extra") / 1000)
    print_table(
        f"Deleting at {count:,} images, {profile}",
        ["500 images, s", "5,000, s", "ratio"],
        [[*seconds, seconds[1] / seconds[0]]],
    )


def updating(count, profile, items=10_000):
    with opened(count, profile) as index:
        ids, stamp = [str(number) for number in range(0, count, max(1, count // items))][:items], time.time()
        seconds = timed_ms(index.update, ids, add_labels="seen", metadata={"checked": stamp}) / 1000
        assert len(index.search(query_files(1)["photo"][0], where={"checked": stamp})) == 10
    print_table(f"Setting a label and a key at {count:,} images", ["items", "s"], [[len(ids), seconds]])


def commands(count, profile):
    def seconds(*arguments):
        command = [*EDGEWISE, *arguments, "--data", folder_for(profile)]
        return f"{timed_ms(subprocess.run, command, check=True, capture_output=True) / 1000:.1f}"

    rows = [["`status`", seconds("status")]]
    for mode, (query, *_) in unseen_queries(profile).items():
        asked = ("--text", query) if mode == "text" else (query, "--mode", mode)
        rows.append([f"`search`, by {mode}", seconds("search", *asked)])
    print_table(f"Whole commands at {count:,} images, {profile}", ["command", "s"], rows)


if __name__ == "__main__":
    command, images, profile = (*sys.argv[1:], *("build", 1_000_000, "full")[len(sys.argv) - 1 :])
    runs = {run.__name__: run for run in (clear, build, search, stalls, deleting, updating, commands)}
    runs[command](int(images), profile)
