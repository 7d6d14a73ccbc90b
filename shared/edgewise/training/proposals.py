"""Fits the learned score of `vision.propose_objects`: a small network over the cues of a box."""

import warnings
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

import cv2
import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier
from sklearn.preprocessing import StandardScaler

from edgewise.errors import InvalidInputError
from edgewise.imaging.decode import decode
from edgewise.imaging.working import shrink
from edgewise.sources.tables import named_file, read_rows
from edgewise.vision.arrays import Array
from edgewise.vision.boxes import overlaps
from edgewise.vision.edges.forest import detect_edges
from edgewise.vision.grouping.box_cues import EdgeLayout
from edgewise.vision.grouping.proposals import SIDE, candidate_boxes, lay_out_edges

_BOX_COLUMNS = ("x", "y", "width", "height")
_CANDIDATES = 1000
#: A candidate is a hit from an IoU that is drawn from this range, so that its odds rise smoothly.
_HIT_OVERLAPS = 0.5, 0.8
#: Nearly all candidates miss, and this share of the misses says enough about them.
_MISSES_KEPT = 0.06
#: Mirrored copies are shrunk further, to about the size that ingestion works at.
_MIRRORED_SIDE = 384


def train_proposals(folder: Path, out: Path, skip: int = 0, seed: int = 0) -> None:
    """Fit the score to the objects in `folder`/boxes.csv, and save it as `out`.

    Args:
        folder: its boxes.csv has a row for each object, with the columns path, x, y, width and height.
        skip: how many photos, the first by path, to leave out for testing.
    """
    objects = dict(list(read_objects(folder).items())[skip:])
    examples = ((lay_out_edges(edges), boxes) for edges, boxes in edge_examples(objects))
    model = fit_score(examples, seed)
    out.parent.mkdir(parents=True, exist_ok=True)
    np.savez(out, allow_pickle=False, **model)


def read_objects(folder: Path) -> dict[Path, Array]:
    """The photos of `folder`/boxes.csv in order of path, each with N x 4 boxes: x, y, width, height."""
    table, objects = folder / "boxes.csv", defaultdict(list)
    for line, row in read_rows(table, "path", *_BOX_COLUMNS):
        cells = [row.get(column, "") for column in _BOX_COLUMNS]
        try:
            box = np.asarray_chkfinite(cells, float)
        except ValueError:
            raise InvalidInputError(
                f"{table}, line {line}: a box is four numbers such as 12 or 12.5, but got {' '.join(cells)!r}"
            ) from None
        objects[Path(named_file(table, line, row.get("path", "")))].append(box)
    return {path: np.array(objects[path]) for path in sorted(objects)}


def edge_examples(objects: Mapping[Path, Array]) -> Iterator[tuple[Array, Array]]:
    """The edge map of each photo and of its mirror image, with the objects in that map's pixels."""
    for path, boxes in objects.items():
        try:
            rgb, width, *_ = decode(path)
        except InvalidInputError as error:
            raise InvalidInputError(f"{path}: {error}") from None
        mirrored = np.column_stack([width - boxes[:, 0] - boxes[:, 2], boxes[:, 1:]])
        for view, side, seen in ((rgb, SIDE, boxes), (cv2.flip(rgb, 1), _MIRRORED_SIDE, mirrored)):
            edges = detect_edges(shrink(view, side))
            yield edges, seen * edges.shape[1] / width


def fit_score(examples: Iterable[tuple[EdgeLayout, Array]], seed: int = 0) -> dict[str, Array]:
    """The arrays of a network that tells candidates on an object from the rest."""
    rng = np.random.default_rng(seed)
    cues, hits = [], []
    for layout, objects in examples:
        boxes = candidate_boxes(layout, limit=_CANDIDATES)
        best = overlaps(objects, np.hstack([boxes[:, :2], boxes[:, 2:] - boxes[:, :2]])).max(axis=0)
        hit = best > rng.uniform(*_HIT_OVERLAPS, len(boxes))
        kept = hit | (rng.random(len(boxes)) < _MISSES_KEPT)
        cues.append(layout.cues(boxes[kept]))
        hits.append(hit[kept])
    if not any(hit.any() for hit in hits):
        raise InvalidInputError("no candidate box fits any labelled object: check the boxes, or add photos")

    scaler = StandardScaler()
    scaled = scaler.fit_transform(np.concatenate(cues))
    network = MLPClassifier(
        (24,),
        alpha=0.05,
        batch_size=min(512, len(scaled)),
        learning_rate_init=0.002,
        max_iter=15,
        random_state=seed,
    )
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # it stops early on purpose
        network.fit(scaled, np.concatenate(hits))
    hidden = network.coefs_[0] / scaler.scale_[:, None]
    return {
        "hidden_weights": hidden.astype(np.float32),
        "hidden_bias": (network.intercepts_[0] - scaler.mean_ @ hidden).astype(np.float32),
        "weights": network.coefs_[1][:, 0].astype(np.float32),
    }
