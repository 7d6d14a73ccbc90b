"""Small things in large photos: python -m benchmarks.detail [sheets] [cost] [size] [crowd]

BENCHMARK_PROFILE names another profile than the default.
"""

import os
import shutil
import statistics
import time
from functools import partial

import cv2
import numpy as np

from benchmarks.common import (
    DATA,
    SCRATCH,
    disk_bytes,
    index_of,
    print_table,
    read_rgb,
    run_named,
    use_one_core,
)
from benchmarks.crops import overlap
from benchmarks.datasets import gallery_paths, saved, voc_queries
from edgewise import Index
from edgewise.analysis.profiles import DEFAULT_PROFILE, make_recipe, prepare
from edgewise.analysis.stages import run_stages
from edgewise.engine.ingest.decoding import to_working
from edgewise.imaging.working import encode_jpeg
from edgewise.v1.pipeline_pb2 import Picture

PROFILE = os.environ.get("BENCHMARK_PROFILE", DEFAULT_PROFILE)
COLUMNS, ROWS, CELL = 8, 6, 500
#: The numbers of photos at which the data folder is measured.
FEW, MANY = 3, 33


def sheet(paths, change=np.asarray):
    rgb = np.full((ROWS * CELL, COLUMNS * CELL, 3), 128, np.uint8)
    for number, path in enumerate(paths):
        photo = change(read_rgb(path))[:CELL, :CELL]
        row, column = divmod(number, COLUMNS)
        rgb[row * CELL :, column * CELL :][: photo.shape[0], : photo.shape[1]] = photo
    return rgb


def in_sheets(paths):
    return [paths[start : start + ROWS * COLUMNS] for start in range(0, len(paths), ROWS * COLUMNS)]


def voc_sheets():
    """The sheets' paths, and each crop with its sheet and its box there."""
    places = {}
    for number, paths in enumerate(in_sheets(gallery_paths("voc"))):
        name = saved(f"sheet-{number}", partial(sheet, paths))
        places |= {
            path: (name, (n % COLUMNS * CELL, n // COLUMNS * CELL, 0, 0)) for n, path in enumerate(paths)
        }
    queries = [(rgb, places[photo][0], np.add(box, places[photo][1])) for rgb, photo, box in voc_queries()]
    return sorted({name for name, _ in places.values()}), queries


def located(index, queries):
    right, sure, wrong, times = [], [], [], []
    for rgb, name, box in queries:
        start = time.process_time()
        hits = index.search(rgb, "object")
        times.append(time.process_time() - start)
        fits = [hit.name == name and bool(hit.box) and overlap(hit.box, box) >= 0.5 for hit in hits]
        right.append(fits[0])
        sure.append(fits[0] and hits[0].sure)
        wrong.append(any(hit.sure and hit.name != name for hit in hits))
    return [len(index), np.mean(right), np.mean(sure), np.mean(wrong), round(1000 * statistics.median(times))]


HEADER = ["sheets", "top-1 with a right box", "and sure", "a wrong sheet is sure", "median CPU ms"]


def sheets():
    paths, queries = voc_sheets()
    with index_of(paths, "sheets", PROFILE) as index:
        print_table(f"Crops in sheets, {PROFILE}", HEADER, [located(index, queries)])


def crowd():
    """Among many more sheets than a query can examine: voc's and other photos, mirrored and enlarged."""
    paths, queries = voc_sheets()
    others = [*gallery_paths("voc"), *gallery_paths("ukbench"), *gallery_paths("corel1k")]
    changes = (
        lambda rgb: rgb[:, ::-1],
        lambda rgb: cv2.resize(rgb[::-1], None, fx=1.5, fy=1.5),
        lambda rgb: cv2.resize(255 - rgb, None, fx=1.2, fy=1.2),
    )
    for kind, change in enumerate(changes):
        for number, some in enumerate(in_sheets(others)):
            paths.append(saved(f"crowd-{kind}-{number}", partial(sheet, some, change)))
    with index_of(paths, "crowd") as index:
        print_table("Crops in sheets, classic", HEADER, [located(index, queries)])


def twelve_megapixels(path):
    rgb = read_rgb(path)
    size = (4000, 3000) if rgb.shape[1] > rgb.shape[0] else (3000, 4000)
    return encode_jpeg(cv2.resize(rgb, size, interpolation=cv2.INTER_CUBIC), 92)


def cost():
    """The large photos enlarged to 12 megapixels, and a sheet, which is as full as a photo can be."""
    recipe = make_recipe(PROFILE)
    prepare(recipe)

    def seconds(data, with_detail):
        start = time.process_time()
        working = to_working(data, with_detail)
        run_stages(Picture(jpeg=working.jpeg, features=working.detail, recipe=recipe.to_json()))
        return time.process_time() - start

    photos = {path.name: twelve_megapixels(path) for path in sorted((DATA / "large").iterdir())}
    photos["a sheet"] = encode_jpeg(sheet(gallery_paths("voc")[: ROWS * COLUMNS]), 92)
    photos["a voc photo"] = encode_jpeg(read_rgb(gallery_paths("voc")[0]), 92)
    rows = []
    for name, data in photos.items():
        without, with_it = np.median(
            [[seconds(data, each) for each in (False, True)] for _ in range(5)], axis=0
        )
        rows.append([name, round(1000 * without), round(1000 * with_it), with_it / without])
    print_table(f"CPU time, {PROFILE}", ["photo", "ms without detail", "with", "ratio"], rows)


def size():
    """What the data folder grows by for each 12-megapixel photo."""
    folder, sizes = SCRATCH / "detail-size", []
    shutil.rmtree(folder, ignore_errors=True)
    (folder / "photos").mkdir(parents=True)
    photos = [twelve_megapixels(path) for path in sorted((DATA / "large").iterdir())]
    for count in (FEW, MANY):
        for number in range(len(list((folder / "photos").iterdir())), count):
            (folder / "photos" / f"{number}.jpg").write_bytes(photos[number % len(photos)] + bytes(number))
        with Index(folder / "index", PROFILE, workers=1) as index:
            index.add(folder / "photos")
        data = folder / "index"
        catalogue = (data / "catalogue.db").stat().st_size
        sizes.append(
            {
                "blobs": disk_bytes(data / "blobs"),
                "catalogue": catalogue,
                "vectors": disk_bytes(data / "vectors"),
            }
        )
    growth = {name: round((size - sizes[0][name]) / (MANY - FEW) / 1000) for name, size in sizes[1].items()}
    rows = [*growth.items(), ("all", sum(growth.values()))]
    print_table(f"Disk for a photo, {PROFILE}", ["part", "KB"], rows)


if __name__ == "__main__":
    use_one_core()
    run_named(sheets, cost, size, crowd)
