"""A large embedded index of real, varied photos. Building it takes an hour or so, and is kept and resumed.

python -m benchmarks.scale [build | search | recall | steady | commands] [IMAGES] [PROFILE] [MODE...]

Picture n is a photo of the retrieval sets or of BSDS500, cropped at random to 55 to 100% of each side, turned
by up to 12 degrees, mirrored half of the time, relit, tinted and recompressed, all seeded by n.
"""

import subprocess
import sys
import tempfile
import threading
from contextlib import contextmanager
from functools import cache
from heapq import nlargest
from operator import attrgetter
from unittest.mock import patch

import cv2
import numpy as np
import psutil

import edgewise
from benchmarks.common import (
    DATA,
    SCRATCH,
    WORKERS,
    disk_bytes,
    memory_mb,
    print_table,
    query_files,
    read_rgb,
    timed_ms,
)
from edgewise.analysis.feature import Analysis
from edgewise.client.arguments import read_query
from edgewise.engine.query.gallery import StoredGallery
from edgewise.imaging.working import encode_jpeg, shrink
from edgewise.retrieval.deep import photo, sketch
from edgewise.retrieval.modes import method_for, tiers_of
from edgewise.samples import PHOTOS
from tests.commands import EDGEWISE
from tests.stores import stored_images

FOLDER_IMAGES = 1_000
SHORTLIST = 200
SCORE = attrgetter("score")


@cache
def originals():
    return sorted([*DATA.glob("*/photos/**/*.jpg"), *DATA.glob("bsds500/images/*/*.jpg")])


def varied(number):
    random = np.random.default_rng(number)
    rgb = shrink(read_rgb(originals()[random.integers(len(originals()))]), 500)
    height, width = rgb.shape[:2]
    size = (random.uniform(0.55, 1, 2) * (width, height)).astype(int)
    turn = cv2.getRotationMatrix2D((width / 2, height / 2), random.uniform(-12, 12), 1)
    turn[:, 2] -= random.random(2) * ((width, height) - size)
    rgb = cv2.warpAffine(rgb, turn, size.tolist(), borderMode=cv2.BORDER_REFLECT)
    curves = 255 * np.linspace(0, 1, 256)[:, None] ** (
        random.uniform(0.7, 1.4) * random.uniform(0.85, 1.15, 3)
    )
    rgb = cv2.LUT(cv2.flip(rgb, 1) if random.random() < 0.5 else rgb, curves.astype(np.uint8)[None])
    return encode_jpeg(rgb, int(random.integers(70, 90)))


def folders(count):
    for start in range(0, count, FOLDER_IMAGES):
        folder = SCRATCH / "varied" / f"{start:07}"
        if not folder.exists():
            (draft := SCRATCH / "varied" / ".draft").mkdir(parents=True, exist_ok=True)
            for number in range(start, start + FOLDER_IMAGES):
                (draft / f"{number}.jpg").write_bytes(varied(number))
            draft.rename(folder)
        yield folder


def data_folder(count, profile):
    return SCRATCH / f"scale-{count}-{profile}"


def build(count, profile):
    with edgewise.Index(data_folder(count, profile), profile, workers=WORKERS) as index:
        for folder in folders(count):
            assert all(result.ok for result in index.add(folder))


def search(count, profile, queries=100):
    """Wall time through the library, from the query's file."""
    with edgewise.Index(data_folder(count, profile), create=False) as index:
        rows = []
        for mode, paths in query_files(queries).items():
            for method in (None, "irm") if mode == "photo" else (None,):
                times = [timed_ms(index.search, path, mode, method=method) for path in paths[:3] + paths][3:]
                rows.append(
                    [mode, method or "default", *(f"{ms:.0f}" for ms in np.percentile(times, [50, 95]))]
                )
        memory = memory_mb(psutil.Process())
    size = (disk_bytes(index.folder.path) - disk_bytes(index.folder.path / "blobs")) / count
    title = f"Search over {count:,} images, {profile}: {size / 1000:.1f} KB an image, {memory:,} MB of memory"
    print_table(title, ["mode", "method", "median, ms", "p95, ms"], rows)


class Everything(dict):
    """A gallery that offers each of its records as a candidate."""

    pairwise = False

    def nearest(self, space, vector, limit):
        return dict.fromkeys(self, 0.0)

    def records(self, ids):
        return {key: self[key] for key in ids}

    def within(self, *_):
        return self

    of_kinds = within


@contextmanager
def without_neighbours():
    """Deep photo and sketch scores then depend on their pair alone, as all others do."""
    alone = {"shared_scores": lambda scores, alike: scores, "likeness": len}
    with patch.multiple(photo, **alone), patch.multiple(sketch, **alone):
        yield


def best_of_all(method, frames, gallery, ids):
    """For each query, its best matches once every one of `ids` has been scored."""
    best = [[] for _ in frames]
    for start in range(0, len(ids), SHORTLIST):
        part = Everything(gallery.records(ids[start : start + SHORTLIST]))
        for frame, kept in zip(frames, best, strict=True):
            kept[:] = nlargest(SHORTLIST, kept + method(frame, part, SHORTLIST), SCORE)
    return best


def share_found(hits, matches):
    """Of the top 10 among `matches`. A tie with the tenth counts."""
    tenth = nlargest(10, matches, SCORE)[-1].score
    return len(hits & {match.id for match in matches if match.score >= tenth}) / 10


def recall_row(index, mode, paths):
    generation = index.engine.backend.generations.active()
    method, gallery = method_for(generation.recipe, mode), StoredGallery(generation)
    keys = {image.id: image.key for image in stored_images(index)}

    def search(path):
        return {keys[hit.id] for hit in index.search(path, mode)}

    frames = [
        Analysis.from_rgb(read_query(path, mode == "sketch", None), generation.recipe) for path in paths
    ]
    with without_neighbours():
        best = best_of_all(method, frames, gallery, list(keys.values()))
        found = list(map(search, paths))
    real = [
        match.id in hits
        for hits, matches in zip(found, best, strict=True)
        for match in matches[:10]
        if match.score >= tiers_of(generation.recipe, mode)[0].threshold
    ]
    shortlists = (Everything(gallery.records([match.id for match in matches])) for matches in best)
    with_neighbours = [
        share_found(search(path), method(frame, shortlist, SHORTLIST))
        for path, frame, shortlist in zip(paths, frames, shortlists, strict=True)
    ]
    shares = np.mean(list(map(share_found, found, best))), np.mean(with_neighbours)
    return [mode, f"{shares[0]:.0%}", f"{sum(real)} of {len(real)}", f"{shares[1]:.0%}"]


def recall(count, profile, *modes, queries=10):
    """How much of the top 10 that comes from scoring every image is in the top 10 of a real search."""
    with edgewise.Index(data_folder(count, profile), create=False) as index:
        paths = query_files(queries)
        rows = [recall_row(index, mode, paths[mode]) for mode in modes or paths]
    header = ["mode", "by pair scores", "of those above the alert threshold", "after the neighbours' step"]
    print_table(f"Of the exhaustive top 10 over {count:,} images, {profile}", header, rows)


def steady(count, profile, extra=1_500):
    """Adds and deletes more pictures: alone for the rate, and then under queries for the longest stall."""
    uploads = [varied(10**7 + number) for number in range(extra)]

    def images_a_second(index):
        index.add(PHOTOS, source="extra")
        return 1000 * extra / timed_ms(index.add, uploads, source="extra")

    with tempfile.TemporaryDirectory() as folder, edgewise.Index(folder, profile) as empty:
        empty_rate = images_a_second(empty)
    with edgewise.Index(data_folder(count, profile), create=False) as index:
        index.engine.warm_up()
        rate, times = images_a_second(index), []
        job = threading.Thread(
            target=lambda: [
                index.delete(source="extra"),
                images_a_second(index),
                index.delete(source="extra"),
            ]
        )
        job.start()
        queries, memory = [(path, mode) for mode, paths in query_files(20).items() for path in paths], 0
        while job.is_alive():
            times.append(timed_ms(index.search, *queries[len(times) * 7 % len(queries)]))
            memory = max(memory, memory_mb(psutil.Process())) if len(times) % 50 == 1 else memory
    header = ["images a second", "into an empty index", "slowest query meanwhile, ms", "peak memory, MB"]
    print_table(
        f"Adding and deleting at {count:,} images, {profile}",
        header,
        [[round(rate), round(empty_rate), round(max(times)), memory]],
    )


def commands(count, profile):
    def seconds(*arguments):
        command = [*EDGEWISE, *arguments, "--data", data_folder(count, profile)]
        return f"{timed_ms(subprocess.run, command, check=True, capture_output=True) / 1000:.1f}"

    rows = [["`index`, nothing changed", seconds("index", *folders(count))], ["`status`", seconds("status")]]
    rows += [
        [f"`search --mode {mode}`", seconds("search", paths[0], "--mode", mode)]
        for mode, paths in query_files(1).items()
    ]
    print_table(f"Whole commands at {count:,} images, {profile}", ["command", "s"], rows)


if __name__ == "__main__":
    command, images, profile, *modes = (*sys.argv[1:], *("build", 100_000, "classic")[len(sys.argv) - 1 :])
    {run.__name__: run for run in (build, search, recall, steady, commands)}[command](
        int(images), profile, *modes
    )
