"""Search by text: python -m benchmarks.text [timing | captions | scenes | thresholds]..."""

import csv
import time

import numpy as np

from benchmarks.common import (
    DATA,
    index_of,
    print_table,
    read_rgb,
    run_named,
    use_one_core,
)
from benchmarks.crops import overlap
from benchmarks.network import SCENES_OF_A_KIND
from benchmarks.network import scenes as pasted_scenes
from benchmarks.peers import float_tower
from edgewise.networks import load_image_tower
from edgewise.retrieval.evaluation import measures
from edgewise.retrieval.labels import read_labels

LEVELS = 0.4, 0.5, 0.6, 0.7


def first_captions():
    with (DATA / "flickr" / "captions.csv").open(newline="") as file:
        rows = reversed(list(csv.DictReader(file)))
    return dict(sorted({str(DATA / "flickr" / row["path"]): row["text"] for row in rows}.items()))


def spoken(kind):
    return kind.removesuffix("_(sedan)").replace("_", " ")


def timing():
    """Against the same graph in float, with nothing merged or left out. Both include resizing."""
    sets = "voc", "flickr", "ukbench", "caltech"
    photos = [
        read_rgb(path) for name in sets for path in sorted((DATA / name).rglob("photos/**/*.jpg"))[7::40][:7]
    ]
    towers = float_tower(), load_image_tower()
    times, cosines = [], []
    for rgb in photos:  # in turns, so that a busy machine slows both alike
        embeddings = []
        for tower in towers:
            start = time.process_time()
            embeddings.append(tower(rgb).whole)
            times.append(1000 * (time.process_time() - start))
        cosines.append(np.dot(*embeddings))
    exact, ours = np.median(np.reshape(times, (-1, 2)), axis=0)
    row = [
        f"{exact:.0f}",
        f"{ours:.0f}",
        f"{exact / ours:.2f}x",
        f"{np.mean(cosines):.4f}",
        f"{min(cosines):.4f}",
    ]
    print_table("The image tower on one core", ["float, ms", "ours, ms", "speed", "cosine", "lowest"], [row])


def captions():
    """Each flickr photo, by its first caption."""
    queries, rows = first_captions(), []
    with index_of(list(queries), "flickr", "full") as index:
        for method in ("full", "embedding"):
            right = [
                [hit.name == path for hit in index.search(text=text, limit=5, method=method)]
                for path, text in queries.items()
            ]
            rows.append([method, np.mean(right, axis=0)[0], np.any(right, axis=1).mean()])
    print_table("flickr, by the first caption", ["method", "top-1", "top-5"], rows)


def scenes():
    """The pasted scenes, by their categories' names. A right hit without a box counts as misplaced."""
    pasted, rows = pasted_scenes()[0], []
    with index_of(list(pasted), "scenes", "full") as index:
        for method in ("full", "embedding"):
            figures, overlaps = [], []
            for kind in sorted({kind for kind, _ in pasted.values()}):
                hits = index.search(text=spoken(kind), limit=100, method=method)
                figures.append(measures([pasted[hit.name][0] == kind for hit in hits], SCENES_OF_A_KIND, 5))
                right = [hit for hit in hits[:10] if pasted[hit.name][0] == kind]
                overlaps += [overlap(hit.box, pasted[hit.name][1]) if hit.box else 0 for hit in right]
            placed = (np.mean(np.array(overlaps) >= least) for least in (0.3, 0.5))
            rows.append([method, np.mean([row["mAP@100"] for row in figures]), *placed])
    print_table("Things in clutter, by name", ["method", "mAP@100", "IoU >= 0.3", "IoU >= 0.5"], rows)


def thresholds():
    """The share of right pictures, and of the others, that reach each score."""
    caltech = {picture.path: picture.group for picture in read_labels(DATA / "caltech" / "labels.csv")}
    sets = {
        "flickr": first_captions(),
        "scenes": {path: spoken(kind) for path, (kind, _) in pasted_scenes()[0].items()},
        "caltech": {path: spoken(kind) for path, kind in caltech.items()},
    }
    rows = []
    for name, words in sets.items():
        shares = []
        with index_of(list(words), name, "full") as index:
            for text in list(dict.fromkeys(words.values()))[:100]:
                scores = {hit.name: hit.score for hit in index.search(text=text, limit=100)}
                reached = np.array([scores.get(path, 0) for path in words])[:, None] >= LEVELS
                right = np.array([each == text for each in words.values()])
                shares.append([reached[right].mean(axis=0), reached[~right].mean(axis=0)])
        rows.append([name, *(f"{a:.1%} / {b:.3%}" for a, b in zip(*np.mean(shares, axis=0), strict=True))])
    print_table("Right / wrong pictures that reach a score, text", ["set", *map(str, LEVELS)], rows)


if __name__ == "__main__":
    use_one_core()
    run_named(timing, captions, scenes, thresholds)
