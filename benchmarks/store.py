"""The embedded store alone, on made-up entries: steady adding and deleting, and search at any size.

python -m benchmarks.store churn [IMAGES] [PROFILE]
python -m benchmarks.store search [IMAGES] [PROFILE]
"""

import random
import shutil
import sys
import time
from contextlib import closing, contextmanager
from itertools import pairwise

import numpy as np
import psutil

from benchmarks.common import DATA, SCRATCH, disk_bytes, print_table, query_files, timed_ms
from edgewise.analysis.family import Sparse
from edgewise.analysis.feature import Analysis
from edgewise.analysis.profiles import make_recipe, prepare, spaces
from edgewise.analysis.stages import run_stages
from edgewise.client.arguments import read_query
from edgewise.engine.generations import Generation
from edgewise.retrieval.gallery import StoredGallery
from edgewise.retrieval.modes import method_for
from edgewise.store.edge_vectors import EdgeStore
from edgewise.store.vectors import Entry
from edgewise.v1.image_pb2 import Filter, Image
from edgewise.v1.pipeline_pb2 import Picture

BATCH = 20


class MadeUp:
    """The entries of 200 real photos, with noise on their vectors and a tenth of their words redrawn."""

    def __init__(self, generation):
        self.random = np.random.default_rng(0)
        paths = sorted((DATA / "voc" / "photos").iterdir())[:200]
        jpegs = (Analysis.from_rgb(read_query(path, False, None), generation.recipe).jpeg for path in paths)
        self.real = [
            generation.entry(run_stages(Picture(jpeg=jpeg, recipe=generation.recipe_json))) for jpeg in jpegs
        ]

    def entries(self, numbers):
        sources = [self.real[number % len(self.real)] for number in numbers]
        return [
            Entry(
                Image(id=str(number), version=1),
                {name: self.varied(v) for name, v in real.vectors.items()},
                real.record,
            )
            for number, real in zip(numbers, sources, strict=True)
        ]

    def varied(self, vector):
        if not isinstance(vector, Sparse):
            return vector * (0.7 + 0.6 * self.random.random(vector.shape, np.float32))
        redrawn = (self.random.random(len(vector.indices)) < 0.1) | (len(vector.indices) == 1)
        words = np.where(
            redrawn, self.random.integers(0, int(vector.indices.max()) + 1, len(redrawn)), vector.indices
        )
        words, first = np.unique(words, return_index=True)
        return Sparse(words, vector.values[first])


@contextmanager
def filled(count, profile):
    folder, recipe = SCRATCH / "store", make_recipe(profile)
    shutil.rmtree(folder, ignore_errors=True)
    prepare(recipe)
    (store := EdgeStore(folder)).create("made-up", spaces(recipe))
    with closing(Generation("made-up", recipe.to_json(), store, ())) as generation:
        made_up = MadeUp(generation)
        fill(generation, made_up, 0, count)
        yield generation, made_up, folder
    shutil.rmtree(folder)


def fill(generation, made_up, first, last):
    """Returns the longest write, in ms."""
    batches = (made_up.entries(range(start, start + BATCH)) for start in range(first, last, BATCH))
    return round(max((timed_ms(generation.vectors.put, entries) for entries in batches), default=0))


def query_ms(generation, count=40):
    """The 95th percentile for each mode, with the query's analysis."""
    gallery, percentiles = StoredGallery(generation.vectors, Filter()), []
    for mode, paths in query_files(count).items():
        times = []
        for path in paths[:1] + paths:
            start = time.perf_counter()
            frame = Analysis.from_rgb(read_query(path, mode == "sketch", None), generation.recipe)
            assert method_for(generation.recipe.profile, mode)(frame, gallery, 10)
            times.append(time.perf_counter() - start)
        percentiles.append(round(1000 * np.percentile(times[1:], 95)))
    return percentiles


def churn(count=100_000, profile="classic"):
    """Replaces the index in tenths: six oldest first, as retention does, and then three at random."""
    with filled(count, profile) as (generation, made_up, folder):
        alive, rows = list(range(count)), [["filled", disk_bytes(folder) >> 20, "", *query_ms(generation)]]
        for round_number in range(9):
            if round_number == 6:
                random.Random(0).shuffle(alive)
            longest, first_new = 0, count + round_number * count // 10
            for start in range(first_new, first_new + count // 10, BATCH):
                entries = made_up.entries(range(start, start + BATCH))
                doomed, alive[:BATCH] = [Image(id=str(number), version=2) for number in alive[:BATCH]], []
                alive += range(start, start + BATCH)
                for change, items in ((generation.vectors.remove, doomed), (generation.vectors.put, entries)):
                    longest = max(longest, timed_ms(change, items))
            title = (
                f"{10 * (round_number + 1)}% replaced, {'oldest first' if round_number < 6 else 'at random'}"
            )
            rows.append([title, disk_bytes(folder) >> 20, round(longest), *query_ms(generation)])
    header = ["state", "disk, MB", "longest write, ms", "photo p95, ms", "object", "sketch"]
    print_table(f"Steady adding and deleting at {count:,} made-up entries, {profile}", header, rows)


def search(count=1_000_000, profile="classic"):
    rows, process = [], psutil.Process()
    with filled(0, profile) as (generation, made_up, folder):
        for first, last in pairwise((0, count // 10, count // 4, count // 2, count)):
            longest = fill(generation, made_up, first, last)
            times = [", ".join(map(str, query_ms(generation))) for _ in range(2)]
            memory = process.memory_info()
            sizes = disk_bytes(folder) >> 20, memory.rss >> 20, (memory.rss - memory.shared) >> 20
            rows.append([f"{last:,}", *times, longest, *sizes, len(process.memory_maps(grouped=False))])
    header = ["entries", "p95 by photo, object and sketch, ms", "the same again", "longest write, ms"]
    header += ["disk, MB", "memory, MB", "without mapped files", "memory maps"]
    print_table(f"Search over made-up entries, {profile}", header, rows)


if __name__ == "__main__":
    {"churn": churn, "search": search}[sys.argv[1]](*map(int, sys.argv[2:3]), *sys.argv[3:])
