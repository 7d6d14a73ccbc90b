"""Regions and photo search.

python -m benchmarks.regions speed|segmenters|scores
"""

from statistics import fmean

import cv2
import numpy as np

from benchmarks.common import DATA, index_of, median_ms, print_table, read_rgb, run_named, use_one_core
from edgewise import vision
from edgewise.imaging.working import decode_working, encode_working
from edgewise.retrieval.evaluation import DEPTH, evaluate
from edgewise.retrieval.labels import read_labels
from edgewise.retrieval.photo import METHODS
from edgewise.vision.regions.appearance import whiten
from edgewise.vision.regions.colour_edges import region_cedds
from edgewise.vision.regions.irm import irm_distance
from edgewise.vision.regions.region_sets import describe_regions, encode_regions, irm_similarity, pooled_cedd
from edgewise.vision.regions.segmentation import cell_side, segment_cells

MEASURES = {"ukbench": "mAP@100", "corel1k": "precision@20", "caltech": "mAP@100"}
THRESHOLDS = (0.5, 0.6, 0.7, 0.8)

graph_segmentation = cv2.ximgproc.segmentation.createGraphSegmentation(0.8, 300, 50).processImage


def speed():
    paths = [picture.path for picture in read_labels(DATA / "ukbench" / "labels.csv")]
    photos = [read_rgb(path) for path in paths[::10]]
    ours, peer = median_ms(vision.segment_regions, photos), median_ms(graph_segmentation, photos)
    rows = [
        ["OpenCV graph segmentation", peer],
        [f"vision.segment_regions ({peer / ours:.0f}x)", ours],
        ["vision.cedd", median_ms(vision.cedd, photos)],
    ]
    with index_of(paths, "ukbench") as index:
        for method in METHODS:
            query_ms = median_ms(lambda path, method=method: index.search(path, method=method), paths[::10])
            rows.append([f"`{method}` query over {len(index)} pictures", query_ms])
    print_table("Median CPU time at 640 x 480", ["step", "ms"], rows)


def graph_cells(rgb):
    """OpenCV's regions on EI-MST's grid, so that both are described in the same way."""
    side = cell_side(*rgb.shape[:2])
    labels = graph_segmentation(rgb)[::side, ::side]
    return np.unique(labels, return_inverse=True)[1]


def plain_irm(first, second):
    """IRM with area weights, and Tanimoto on the 3-bit CEDD."""
    (a, a_areas), (b, b_areas) = first, second
    shared = a @ b.T
    return 1 - irm_distance(
        1 - shared / (np.vecdot(a, a)[:, None] + np.vecdot(b, b) - shared), a_areas, b_areas
    )


def irm_quality(pictures, pooled, described, similarity):
    paths = [picture.path for picture in pictures]

    def search(path, limit):
        query = paths.index(path)
        candidates = np.argsort(-pooled @ pooled[query])[:limit]
        return [
            paths[i] for i in sorted(candidates, key=lambda i: -similarity(described[query], described[i]))
        ]

    return evaluate(pictures, search)


def segmenters():
    """The paper's table I: one retrieval system with either segmentation."""
    rows = []
    for name in ("ukbench", "corel1k"):
        pictures = read_labels(DATA / name / "labels.csv")
        for title, segment in (("EI-MST", segment_cells), ("OpenCV graph segmentation", graph_cells)):
            pooled, codes, plain = [], [], []
            for picture in pictures:
                rgb = decode_working(encode_working(read_rgb(picture.path)))
                labels, side = segment(rgb), cell_side(*rgb.shape[:2])
                regions = describe_regions(rgb, labels, side)
                pooled.append(pooled_cedd(regions))
                codes.append(encode_regions(regions))
                plain.append(
                    (region_cedds(rgb, labels, side).astype(np.float32), np.bincount(labels.ravel()))
                )
            pooled = whiten(np.array(pooled), "cedd")
            figures = [
                irm_quality(pictures, pooled, *system)[MEASURES[name]]
                for system in ((codes, irm_similarity), (plain, plain_irm))
            ]
            rows.append(
                [f"{name} {MEASURES[name]}", title, round(fmean(len(c.codes) for c in codes)), *figures]
            )
    print_table("IRM by segmentation", ["set", "segmentation", "regions", "irm", "plain IRM"], rows)


def fused_rows(name):
    pictures = read_labels(DATA / name / "labels.csv")
    group = {picture.path: picture.group for picture in pictures}
    with index_of(list(group), name) as index:
        hits = {path: index.search(path, limit=DEPTH + 1) for path in group}

    def quality(groups):
        chosen = [picture._replace(is_query=picture.group in groups) for picture in pictures]
        return evaluate(chosen, lambda path, _: [hit.name for hit in hits[path]])[MEASURES[name]]

    groups = sorted(set(group.values()))
    right = [
        hit.score
        for path in hits
        for hit in hits[path]
        if group[hit.name] == group[path] and hit.name != path
    ]
    pairs = sum(other == own for own in group.values() for other in group.values()) - len(group)
    best_wrong = [
        max((hit.score for hit in hits[path] if group[hit.name] != group[path]), default=0) for path in hits
    ]
    kept = [
        f"{sum(score >= least for score in right) / pairs:.1%} / {fmean(s >= least for s in best_wrong):.1%}"
        for least in THRESHOLDS
    ]
    return [f"{name} {MEASURES[name]}", *map(quality, (groups, groups[::2], groups[1::2]))], [name, *kept]


def scores():
    qualities, separations = zip(*map(fused_rows, MEASURES), strict=True)
    print_table("Fused photo search", ["set", "all queries", "tuning groups", "other groups"], qualities)
    print_table(
        "Right pairs kept / queries with a wrong hit, by minimum score",
        ["set", *map(str, THRESHOLDS)],
        separations,
    )


if __name__ == "__main__":
    use_one_core()
    run_named(speed, segmenters, scores)
