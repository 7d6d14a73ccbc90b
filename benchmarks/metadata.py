"""Filtered search, and updates, on made-up entries with metadata.

python -m benchmarks.metadata build [IMAGES]
python -m benchmarks.metadata search [IMAGES]
python -m benchmarks.metadata update [IMAGES]
"""

import shutil
import statistics
import sys
import time
from collections import defaultdict
from contextlib import closing

import edgewise
from benchmarks.common import SCRATCH, print_table, query_files
from benchmarks.store import MadeUp
from edgewise.client.metadata import make_metadata
from edgewise.engine.opening import open_folder
from edgewise.protocol.api import in_calls
from edgewise.runtime.workers import Workers
from edgewise.store.folder import DataFolder
from edgewise.v1.image_pb2 import Image

FILTERS = {
    "none": {},
    "equal, keeping 0.1%": {"where": {"shelf": 7}},
    "one of 100, keeping 10%": {"where": {"shelf": range(100)}},
    "folder, keeping 10%": {"folder": "/photos/3"},
    "range, keeping 0.1%": {"where": {"price": {"lt": 1}}},
    "range, keeping 50%": {"where": {"price": {"lt": 500}}},
    "label, keeping 50%": {"labels": "sale"},
    "not, keeping 99.9%": {"where": {"shelf": {"not": 7}}},
}


def folder_for(count):
    return SCRATCH / f"metadata-{count}"


def details(number, draw):
    """What a filter keeps has nothing to do with what an entry shows, or with when it was added."""
    name = f"/photos/{draw(10)}/{number}.jpg"
    metadata = {"sku": f"A{number}", "shelf": draw(1000), "price": draw(100_000) / 100}
    image = Image(name=name, file={"path": name.encode()}, metadata=make_metadata(metadata))
    image.labels.extend(["sale"] * draw(2))
    image.capture_time.FromSeconds(1_700_000_000 + number)
    return image


def build(count=100_000):
    shutil.rmtree(folder := folder_for(count), ignore_errors=True)
    folder.mkdir(parents=True)
    with closing(open_folder(DataFolder(folder), Workers(1), "classic")) as backend:
        made_up = MadeUp(backend)
        for numbers in in_calls(range(count), 100):
            pictures = made_up.pictures(numbers)
            for number, picture in zip(numbers, pictures, strict=True):
                picture.image.MergeFrom(details(number, lambda stop: int(made_up.random.integers(stop))))
            made_up.put(pictures)
            # With a blob, each has a backup of its details for an update to write, as real entries do.
            with backend.catalogue.writing() as tables:
                images = [part.image for part in tables.parts.get(list(map(str, numbers))).values()]
                for image in images:
                    image.blob = image.key[::-1]
                tables.parts.update(images)


def timed(action, *arguments, **options):
    """Its result, and the ms that it took on the clock and of the CPU."""
    start, start_cpu = time.perf_counter(), time.process_time()
    result = action(*arguments, **options)
    return result, 1000 * (time.perf_counter() - start), 1000 * (time.process_time() - start_cpu)


def search(count=100_000, queries=12):
    """The filters take turns at each query, so that they share whatever else the machine is doing."""
    times = defaultdict(lambda: defaultdict(list))
    with edgewise.Index(folder_for(count), workers=1) as index:
        for mode, paths in query_files(queries).items():
            for path in paths:
                index.search(path, mode)
                for name, filters in FILTERS.items():
                    hits, _, cpu = timed(index.search, path, mode, **filters)
                    assert len(hits) == 10
                    times[name][mode].append(cpu)
    rows = [
        [name, *(round(statistics.median(each)) for each in by_mode.values())]
        for name, by_mode in times.items()
    ]
    print_table(f"Median CPU ms of a search, at {count:,} made-up entries", ["filter", *times["none"]], rows)


def update(count=100_000):
    rows = []
    with edgewise.Index(folder_for(count), workers=1) as index:
        ids = [str(number) for number in range(0, count, 10)]
        for name, choice in {"by id": {"ids": ids}, "by filter": {"folder": "/photos/3"}}.items():
            stamp = time.time()
            updated, clock, cpu = timed(
                index.update, **choice, add_labels="seen", metadata={"checked": stamp}
            )
            assert len(index.search(query_files(1)["photo"][0], where={"checked": stamp})) == 10
            rows.append([name, f"{updated:,}", f"{clock / 1000:.1f}", f"{cpu / 1000:.1f}"])
    print_table(f"Setting a label and a key, at {count:,} made-up entries", ["", "items", "s", "CPU s"], rows)


if __name__ == "__main__":
    {"build": build, "search": search, "update": update}[sys.argv[1]](*map(int, sys.argv[2:]))
