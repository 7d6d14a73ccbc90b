"""Edge quality on BSDS500 val by the standard matcher (`pip install pyEdgeEval`), and the detector's time.

python -m benchmarks.edges quality|timing
"""

import cv2
import numpy as np

from benchmarks.common import DATA, median_ms, print_table, read_rgb, run_named, use_one_core
from edgewise.analysis.feature import Analysis
from edgewise.analysis.features.edges import FAMILY
from edgewise.analysis.profiles import make_recipe
from edgewise.training.edges import read_boundaries
from edgewise.vision.edges.forest import detect_edges

BSDS = DATA / "bsds500"
#: The matcher is slow, so these are few. Leaving thresholds out can only lower the ODS.
THRESHOLDS = (0.21, 0.24, 0.27)
TOLERANCE = 0.0075


def match_counts(edges, truths, threshold):
    """Matched and all boundary pixels of the annotators, then matched and all pixels of the detector."""
    from pyEdgeEval import correspond_pixels
    from pyEdgeEval.preprocess import binary_thin

    found = binary_thin(edges >= threshold)
    matches = [correspond_pixels(found, truth, max_dist=TOLERANCE) for truth in truths]
    recalled = sum(np.count_nonzero(match[1]) for match in matches)
    correct = np.any([match[0] > 0 for match in matches], axis=0).sum()
    return recalled, np.count_nonzero(truths), correct, found.sum()


def quality():
    counts = np.zeros((len(THRESHOLDS), 4))
    for path in sorted((BSDS / "images" / "val").glob("*.jpg")):
        edges = detect_edges(read_rgb(path))
        truths = read_boundaries(BSDS / "groundTruth" / "val" / f"{path.stem}.mat")
        counts += [match_counts(edges, truths, threshold) for threshold in THRESHOLDS]
    recall, precision = counts[:, 0] / counts[:, 1], counts[:, 2] / counts[:, 3]
    f = 2 * precision * recall / (precision + recall)
    rows = zip(THRESHOLDS, precision, recall, f, strict=True)
    print_table(f"Edges on BSDS500 val: ODS {f.max():.3f}", ["threshold", "precision", "recall", "F"], rows)


def timing():
    photos = [read_rgb(path) for path in sorted((BSDS / "images" / "val").glob("*.jpg"))]
    recipe = make_recipe("classic")
    jpegs = [
        Analysis.from_rgb(read_rgb(path), recipe).jpeg for path in sorted(DATA.glob("voc/photos/*"))[:100]
    ]
    rows = [
        ("detect_edges, BSDS500", median_ms(detect_edges, photos)),
        ("OpenCV Canny, BSDS500", median_ms(lambda rgb: cv2.Canny(rgb, 100, 200), photos)),
        (
            "the edge stage with decoding, VOC",
            median_ms(lambda jpeg: Analysis(jpeg, recipe).pack(FAMILY.carried["edge"]), jpegs),
        ),
    ]
    print_table("Edges: median time on one core", ["", "ms"], rows)


if __name__ == "__main__":
    use_one_core()
    run_named(quality, timing)
