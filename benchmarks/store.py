"""The embedded store alone, on made-up entries: steady adding and deleting, and search at any size.

python -m benchmarks.store churn [IMAGES] [PROFILE]
python -m benchmarks.store search [IMAGES] [PROFILE]
"""

import random
import shutil
import sys
import time
import uuid
from contextlib import closing, contextmanager
from itertools import pairwise

import numpy as np
import psutil

from benchmarks.common import DATA, SCRATCH, disk_bytes, print_table, query_files, timed_ms
from edgewise.analysis.family import Sparse
from edgewise.analysis.feature import Analysis, Record
from edgewise.analysis.stages import families_of, run_stages
from edgewise.client.arguments import read_query
from edgewise.engine.index.accepting import accept
from edgewise.engine.opening import open_folder
from edgewise.engine.query.gallery import StoredGallery
from edgewise.protocol.filters import AnyOf
from edgewise.retrieval.modes import method_for
from edgewise.runtime.workers import Workers
from edgewise.store.folder import DataFolder
from edgewise.v1.image_pb2 import KIND_PICTURE, STATE_PENDING, Image
from edgewise.v1.pipeline_pb2 import Picture

BATCH = 20


class MadeUp:
    """The analyses of 200 real photos, with noise on their vectors and a tenth of their words redrawn."""

    def __init__(self, backend):
        self.backend, self.random = backend, np.random.default_rng(0)
        self.generation = generation = backend.generations.active()
        paths = sorted((DATA / "voc" / "photos").iterdir())[:200]
        jpegs = (Analysis.from_rgb(read_query(path, False, None), generation.recipe).jpeg for path in paths)
        self.real = [run_stages(Picture(jpeg=jpeg, recipe=generation.recipe_json)) for jpeg in jpegs]

    def pictures(self, numbers):
        return [self.picture(number, self.real[number % len(self.real)]) for number in numbers]

    def picture(self, number, real):
        image = Image(id=str(number), item_id=str(number), key=str(uuid.UUID(int=number)), kind=KIND_PICTURE)
        image.state, image.source, image.width, image.height = STATE_PENDING, "made-up", 500, 375
        picture, record = (
            Picture(image=image, recipe=real.recipe, features=real.features),
            Record(real.features),
        )
        for family in families_of(picture, self.generation.recipe):
            for feature in (space.feature for space in family.spaces):
                del picture.features.by_name[feature.name]
                feature.pack(self.varied(record[feature]), picture.features.by_name[feature.name])
        return picture

    def put(self, pictures):
        with self.backend.catalogue.writing() as tables:
            for picture in pictures:
                accept(tables, picture.image)
        self.backend.writer.write(pictures)

    def remove(self, numbers):
        self.backend.cleaner.delete_parts(AnyOf("id", list(map(str, numbers))), "retention")

    def varied(self, vector):
        if not isinstance(vector, Sparse):
            return (vector * (0.7 + 0.6 * self.random.random(vector.shape, np.float32))).astype(vector.dtype)
        redrawn = (self.random.random(len(vector.indices)) < 0.1) | (len(vector.indices) == 1)
        words = np.where(
            redrawn, self.random.integers(0, int(vector.indices.max()) + 1, len(redrawn)), vector.indices
        )
        words, first = np.unique(words, return_index=True)
        return Sparse(words.astype(np.uint32), vector.values[first])


@contextmanager
def filled(count, profile):
    shutil.rmtree(folder := SCRATCH / "store", ignore_errors=True)
    folder.mkdir(parents=True)
    with closing(open_folder(DataFolder(folder), Workers(1), profile)) as backend:
        made_up = MadeUp(backend)
        fill(made_up, 0, count)
        yield made_up.generation, made_up, folder
    shutil.rmtree(folder)


def fill(made_up, first, last):
    """Returns the longest write, in ms."""
    batches = (made_up.pictures(range(start, start + BATCH)) for start in range(first, last, BATCH))
    return round(max((timed_ms(made_up.put, pictures) for pictures in batches), default=0))


def query_ms(generation, count=40):
    """The 95th percentile for each mode, with the query's analysis."""
    gallery, percentiles = StoredGallery(generation), []
    for mode, paths in query_files(count).items():
        times = []
        for path in paths[:1] + paths:
            start = time.perf_counter()
            frame = Analysis.from_rgb(read_query(path, mode == "sketch", None), generation.recipe)
            assert method_for(generation.recipe, mode)(frame, gallery, 10)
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
                entries = made_up.pictures(range(start, start + BATCH))
                doomed, alive[:BATCH] = alive[:BATCH], []
                alive += range(start, start + BATCH)
                for change, items in ((made_up.remove, doomed), (made_up.put, entries)):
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
            longest = fill(made_up, first, last)
            times = [", ".join(map(str, query_ms(generation))) for _ in range(2)]
            memory = process.memory_info()
            sizes = disk_bytes(folder) >> 20, memory.rss >> 20, (memory.rss - memory.shared) >> 20
            rows.append([f"{last:,}", *times, longest, *sizes, len(process.memory_maps(grouped=False))])
    header = ["entries", "p95 by photo, object and sketch, ms", "the same again", "longest write, ms"]
    header += ["disk, MB", "memory, MB", "without mapped files", "memory maps"]
    print_table(f"Search over made-up entries, {profile}", header, rows)


if __name__ == "__main__":
    {"churn": churn, "search": search}[sys.argv[1]](*map(int, sys.argv[2:3]), *sys.argv[3:])
