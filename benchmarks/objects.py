"""Search by object, and the crawler's descriptor.

python -m benchmarks.objects crops|paper|timing
"""

import cv2
import numpy as np

from benchmarks.common import (
    DATA,
    index_of,
    median_ms,
    print_table,
    read_rgb,
    run_named,
    use_one_core,
)
from benchmarks.crops import overlap, rescale
from benchmarks.datasets import gallery_paths, voc_queries
from edgewise.analysis.feature import Analysis
from edgewise.analysis.features import colour_layouts, crawled, extras, keypoints, objects
from edgewise.analysis.profiles import make_recipe
from edgewise.retrieval.evaluation import evaluate
from edgewise.retrieval.labels import read_labels
from edgewise.vision.keypoints.detection import find_keypoints


def located(index, queries, method=None):
    """Top-1, and the share of the right hits whose box has an IoU of 0.5 or more."""
    firsts = [(index.search(rgb, "object", 1, method=method), photo, box) for rgb, photo, box in queries]
    right = [(hits[0].box, box) for hits, photo, box in firsts if hits and hits[0].name == photo]
    placed = [bool(found) and overlap(found, box) >= 0.5 for found, box in right]
    return len(right) / len(queries), float(np.mean(placed))


def print_thresholds(index, queries):
    right, wrong = [], []
    for rgb, photo, _ in queries:
        scores = {hit.name: hit.score for hit in index.search(rgb, "object", 10)}
        right.append(scores.pop(photo, 0))
        wrong.append(max(scores.values()))
    rows = [
        [str(at), np.mean(np.array(right) >= at), np.mean(np.array(wrong) >= at)]
        for at in (0.4, 0.5, 0.6, 0.7)
    ]
    print_table(
        f"Minimum scores, {len(index):,} pictures",
        ["score", "right photo kept", "any other photo kept"],
        rows,
    )


def crops():
    queries = voc_queries()
    tiny = [(rescale(rgb, 32 / max(rgb.shape)), photo, box) for rgb, photo, box in queries]
    with index_of(gallery_paths("voc"), "voc") as index:
        rows = [
            [label, method, *located(index, chosen, method)]
            for label, chosen in (("as they are", queries), ("shrunk to 32 pixels", tiny))
            for method in ("fused", "keypoints", "crawler")
        ]
        print_table("VOC crops", ["crops", "method", "top-1", "IoU >= 0.5"], rows)
        print_thresholds(index, queries)


def paper():
    """Every tenth picture is a query. As in the paper's tables, it retrieves as many as its class holds."""
    rows = []
    for name, others in (("corel1k", 99), ("caltech", 19)):
        pictures = read_labels(DATA / name / "labels.csv")
        pictures = [picture._replace(is_query=row % 10 == 0) for row, picture in enumerate(pictures)]
        with index_of(gallery_paths(name), name) as index:

            def search(path, limit, index=index):
                return [hit.name for hit in index.search(path, "object", limit, method="crawler")]

            for cutoff in (10, others):
                figures = evaluate(pictures, search, cutoff)
                measured = (figures[key] for key in (f"precision@{cutoff}", f"recall@{cutoff}", "mAP@100"))
                rows.append([name, cutoff, *measured, others / (len(pictures) - 1)])
    print_table(
        "The crawler's descriptor", ["set", "retrieved", "precision", "recall", "mAP@100", "chance"], rows
    )


def timing():
    photos, recipe = [read_rgb(path) for path in gallery_paths("voc")[:60]], make_recipe("classic")
    frames = [Analysis.from_rgb(rgb, recipe) for rgb in [photos[0], *photos]]
    for frame in frames:
        frame.pack([colour_layouts.object_boxes, colour_layouts.region_labels])
    record = [*objects.FAMILY.record, *extras.LAYOUTS.record]
    stored = [*record, keypoints.visual_words, colour_layouts.colour_layouts]
    fresh, opencv = iter(frames), cv2.SIFT_create(400)
    rows = [
        ["keypoints", median_ms(find_keypoints, photos)],
        ["OpenCV's SIFT, 400 points", median_ms(lambda rgb: opencv.detectAndCompute(rgb, None), photos)],
        ["crawler", median_ms(crawled.crawler.crawl_objects, photos)],
        [
            "all that the classic profile stores for search by object",
            median_ms(lambda _: next(fresh).pack(stored), photos),
        ],
    ]
    print_table("A VOC photo on one core", ["step", "ms"], rows)
    sizes = [
        frame.pack(record).ByteSize()
        + sum(array.nbytes for array in frame[keypoints.visual_words])
        + frame[colour_layouts.colour_layouts].astype(np.float16).nbytes
        for frame in frames
    ]
    print(f"\nBytes of features for a photo: {np.mean(sizes):,.0f} on average, {max(sizes):,} at most")


if __name__ == "__main__":
    use_one_core()
    run_named(crops, paper, timing)
