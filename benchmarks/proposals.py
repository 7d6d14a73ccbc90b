"""Object proposals on the VOC photos that the learned score never saw, beside OpenCV's EdgeBoxes.

python -m benchmarks.proposals quality|peers|ablation|timing
"""

import cv2
import numpy as np

from benchmarks.common import DATA, median_ms, print_table, read_rgb, run_named, use_one_core
from benchmarks.peers import edge_boxes, edge_boxes_as_in_ingestion, edge_boxes_on_canny
from edgewise.analysis.feature import Analysis
from edgewise.analysis.features.proposals import object_boxes
from edgewise.analysis.profiles import make_recipe
from edgewise.imaging.working import shrink
from edgewise.training.proposals import edge_examples, fit_score, read_objects
from edgewise.vision.boxes import overlaps
from edgewise.vision.edges.forest import detect_edges
from edgewise.vision.grouping.proposals import SIDE, lay_out_edges, propose_boxes, propose_objects

#: The first photos by path are for testing. The shipped score learned from the rest.
HELD_OUT = 300
COUNTS = (10, 30, 100, 1000)
HEADER = [f"{count} boxes" for count in COUNTS]


def split_objects():
    objects = list(read_objects(DATA / "voc").items())
    return dict(objects[:HELD_OUT]), dict(objects[HELD_OUT:])


def recalls(objects, proposals):
    """For each of `COUNTS`, the share of the objects found at IoU 0.5 and at 0.7."""
    ious = [overlaps(truth, boxes) for truth, boxes in zip(objects.values(), proposals, strict=True)]
    cells = []
    for count in COUNTS:
        best = np.concatenate([iou[:, :count].max(axis=1, initial=0) for iou in ious])
        enough = count < 2 * max(iou.shape[1] for iou in ious)
        cells.append(f"{np.mean(best >= 0.5):.3f} / {np.mean(best >= 0.7):.3f}" if enough else "")
    return cells


def edge_boxes_on_ours(rgb):
    edges = detect_edges(rgb)
    smooth = cv2.GaussianBlur(edges, (0, 0), 2)
    xx, xy, yy = (cv2.Sobel(smooth, cv2.CV_32F, dx, 2 - dx) for dx in (2, 1, 0))
    return edge_boxes(edges, np.arctan2(-2 * xy, yy - xx) / 2 % np.pi)


def print_recalls(methods):
    objects, _ = split_objects()
    rows = [
        (name, *recalls(objects, [find(read_rgb(path)) for path in objects]))
        for name, find in methods.items()
    ]
    print_table("Proposals on VOC: recall at IoU 0.5 / 0.7", ["", *HEADER], rows)


def quality():
    recipe = make_recipe("classic")
    print_recalls(
        {
            "propose_objects": propose_objects,
            "ingestion": lambda rgb: Analysis.from_rgb(rgb, recipe)[object_boxes],
        }
    )


def peers():
    print_recalls({"EdgeBoxes on Canny": edge_boxes_on_canny, "EdgeBoxes on our edges": edge_boxes_on_ours})


def ablation():
    """The learned score is fitted afresh to each kind of grouping."""
    objects, training = split_objects()
    examples = list(edge_examples(training))
    photos = [(detect_edges(shrink(rgb, SIDE)), rgb.shape) for rgb in map(read_rgb, objects)]
    rows = []
    for cues in ("both", "proximity", "continuity", "none"):
        model = fit_score((lay_out_edges(edges, cues), boxes) for edges, boxes in examples)
        for score in ("learned", "closure", "closure_per_area")[: 3 if cues == "both" else 2]:
            found = [
                propose_boxes(lay_out_edges(edges, cues), shape, 1000, score, model)
                for edges, shape in photos
            ]
            rows.append((score, cues, *recalls(objects, found)))
    print_table("Proposals by score and cues: recall at IoU 0.5 / 0.7", ["score", "cues", *HEADER], rows)


def timing():
    photos = [read_rgb(path) for path in list(split_objects()[0])[:40]]
    recipe = make_recipe("classic")
    pairs = [
        ("1,000 boxes at full size", propose_objects, "Canny edges", edge_boxes_on_canny),
        ("1,000 boxes at full size", propose_objects, "our edges", edge_boxes_on_ours),
        (
            "32 boxes at 384 pixels, as in ingestion",
            lambda rgb: Analysis.from_rgb(rgb, recipe)[object_boxes],
            "Canny edges",
            edge_boxes_as_in_ingestion,
        ),
    ]
    rows = []
    for work, find, edges, peer in pairs:
        ours, theirs = median_ms(find, photos), median_ms(peer, photos)
        rows.append((work, f"{ours:.1f}", edges, f"{theirs:.1f}", f"{theirs / ours:.1f}x"))
    header = ["work, edges included", "ours, ms", "EdgeBoxes on", "its ms", "our speed"]
    print_table("Proposals: median time on one core", header, rows)


if __name__ == "__main__":
    use_one_core()
    run_named(quality, peers, ablation, timing)
