"""The deep profile: python -m benchmarks.network [timing | methods | kinds | thresholds]..."""

import time
from collections import defaultdict
from pathlib import Path

import cv2
import numpy as np

from benchmarks.common import DATA, SCRATCH, index_of, print_table, read_rgb, run_named, use_one_core
from benchmarks.crops import overlap
from benchmarks.peers import PEERS, dinov2_pass
from benchmarks.quality import MODES, measure
from edgewise.analysis.features.network import STORED_EFFORT
from edgewise.analysis.profiles import make_recipe
from edgewise.analysis.stages import run_stages
from edgewise.imaging.decode import decode
from edgewise.imaging.working import encode_jpeg, encode_working
from edgewise.networks import load_network
from edgewise.retrieval.evaluation import measures
from edgewise.retrieval.labels import read_labels
from edgewise.v1.pipeline_pb2 import Picture

LEVELS = {
    "photo": (0.6, 0.7, 0.8, 0.9),
    "object": (0.3, 0.4, 0.5, 0.6, 0.7),
    "sketch": (0.4, 0.45, 0.5, 0.55, 0.6),
}
SCENES_OF_A_KIND = 8
QUERIES_OF_A_KIND = 3


def timing():
    paths = sorted((DATA / "voc" / "photos").iterdir())[:30]
    photos = {path: read_rgb(path) for path in paths}
    network, recipe = load_network(), make_recipe("deep").to_json()
    boxes = np.random.default_rng(0).uniform(0.1, 0.5, (25, 4))
    steps = {
        PEERS["deep"][0]: dinov2_pass(),
        "our network as for a query, resizing included": lambda path: network(photos[path]),
        "the same as in ingestion, with 25 boxes": lambda path: network(photos[path], boxes, STORED_EFFORT),
        "decoding and every stage": lambda path: run_stages(
            Picture(jpeg=encode_working(decode(path).pixels), recipe=recipe)
        ),
    }
    times = defaultdict(list)
    for path in paths:  # in turns, so that a busy machine slows them all alike
        for name, step in steps.items():
            start = time.process_time()
            step(path)
            times[name].append(1000 * (time.process_time() - start))
    medians = {name: np.median(each) for name, each in times.items()}
    first = next(iter(medians.values()))
    rows = [[name, f"{ms:.0f}", f"{first / ms:.1f}x"] for name, ms in medians.items()]
    print_table("A voc photo on one core", ["step", "median ms", "speed against the first row"], rows)


def methods():
    """As the EI-MST paper's table III, and the network's boxes alone."""
    for names, chosen in (
        (["ukbench", "corel1k", "caltech"], ["embedding", "deep-irm"]),
        (["voc", "sketchy", "chairs", "shoes"], ["boxes"]),
    ):
        figures = {(name, method): measure(name, "deep", method) for name in names for method in chosen}
        columns = ["mAP@100", "top-1", "precision@20"]
        rows = [[*run, *(row[column] for column in columns)] for run, row in figures.items()]
        print_table("Methods alone", ["set", "method", *columns], rows)


def scenes():
    """Sketchy's photos, each pasted small into a bsds500 photo; and other photos of the same kinds."""
    random, folder = np.random.default_rng(0), SCRATCH / "scenes"
    folder.mkdir(parents=True, exist_ok=True)
    backgrounds = sorted((DATA / "bsds500").rglob("*.jpg"))
    pasted, queries = {}, {}
    for kind in sorted((DATA / "sketchy" / "photos").iterdir()):
        photos = sorted(kind.iterdir())
        queries |= dict.fromkeys(photos[-QUERIES_OF_A_KIND:], kind.name)
        for photo in photos[:SCENES_OF_A_KIND]:
            scene = read_rgb(random.choice(backgrounds))
            side = int(min(scene.shape[:2]) * random.uniform(0.45, 0.7))
            y, x = (int(random.integers(room - side)) for room in scene.shape[:2])
            patch = cv2.resize(read_rgb(photo), (side, side), interpolation=cv2.INTER_AREA)
            scene[y : y + side, x : x + side] = patch
            path = folder / f"{len(pasted)}.jpg"
            if not path.exists():
                path.write_bytes(encode_jpeg(scene))
            pasted[str(path.absolute())] = kind.name, (x, y, side, side)
    return pasted, queries


def kinds():
    """Finding other objects of the query's kind, in clutter."""
    pasted, queries = scenes()
    rows = []
    with index_of(list(pasted), "scenes", "deep") as index:
        for mode, method in (
            ("object", "deep"),
            ("object", "boxes"),
            ("photo", "embedding"),
            ("object", "fused"),
        ):
            figures, placed = [], []
            for path, kind in queries.items():
                hits = index.search(path, mode, 100, method=method)
                figures.append(measures([pasted[hit.name][0] == kind for hit in hits], SCENES_OF_A_KIND, 5))
                right = [hit for hit in hits[:10] if pasted[hit.name][0] == kind]
                placed += [bool(hit.box) and overlap(hit.box, pasted[hit.name][1]) >= 0.3 for hit in right]
            means = (np.mean([row[name] for row in figures]) for name in ("mAP@100", "top-1"))
            rows.append([mode, method, *means, np.mean(placed)])
    print_table("Others of the same kind", ["mode", "method", "mAP@100", "top-1", "IoU >= 0.3"], rows)


def thresholds():
    """For every fifth query: the share of its right pictures, and of the others, that reach each score."""
    for mode, levels in LEVELS.items():
        rows = []
        for name in (name for name in MODES if MODES[name] == mode):
            pictures = read_labels(DATA / name / "labels.csv")
            groups = {picture.path: picture.group for picture in pictures if picture.in_gallery}
            shares = []
            with index_of(list(groups), name, "deep") as index:
                for query in [picture for picture in pictures if picture.is_query][::5]:
                    scores = {
                        hit.name: hit.score for hit in index.search(Path(query.path), mode, 100, boxes=False)
                    }
                    others = [path for path in groups if path != query.path]
                    reached = np.array([scores.get(path, 0) for path in others])[:, None] >= levels
                    right = np.array([groups[path] == query.group for path in others])
                    shares.append([reached[right].mean(axis=0), reached[~right].mean(axis=0)])
            kept, passed = np.mean(shares, axis=0)
            rows.append([name, *(f"{a:.1%} / {b:.3%}" for a, b in zip(kept, passed, strict=True))])
        print_table(f"Right / wrong pictures that reach a score, {mode}", ["set", *map(str, levels)], rows)


if __name__ == "__main__":
    use_one_core()
    run_named(timing, methods, kinds, thresholds)
