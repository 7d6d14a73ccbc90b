"""From a grid of patch features to the features of boxes and regions."""

import numpy as np

from edgewise.vision.arrays import Array
from edgewise.vision.vectors import unit


def box_coverage(boxes: Array, rows: int, columns: int) -> Array:
    """float32, boxes x patches: the share of each patch in each box (x, y, width, height, as fractions)."""
    x, y, width, height = np.asarray(boxes, np.float32).T
    shares = _overlaps(y, height, rows)[:, :, None] * _overlaps(x, width, columns)[:, None]
    coverage: Array = shares.reshape(len(boxes), rows * columns)
    return coverage


def pool_regions(patches: Array, labels: Array) -> Array:
    """The mean of `patches` (rows x columns x size) in each region of `labels`, over the same picture."""
    rows, columns, size = patches.shape
    height, width = labels.shape
    row = (np.arange(height) + 0.5) * rows // height
    column = (np.arange(width) + 0.5) * columns // width
    pairs = (labels.astype(np.intp) * rows + row[:, None]) * columns + column
    cells = np.bincount(pairs.astype(np.intp).ravel(), minlength=(int(labels.max()) + 1) * rows * columns)
    shares = cells.reshape(-1, rows * columns).astype(np.float32)
    means: Array = shares @ patches.reshape(-1, size) / np.maximum(shares.sum(axis=1, keepdims=True), 1)
    return means


def cluster_centres(vectors: Array, count: int) -> Array:
    """`count` unit vectors that stand for the unit `vectors`: k-means, seeded with the least alike."""
    centres = vectors[:1]
    while len(centres) < count:
        centres = np.vstack([centres, vectors[(vectors @ centres.T).max(axis=1).argmin()]])
    for _ in range(4):
        members = (vectors @ centres.T).argmax(axis=1) == np.arange(count)[:, None]
        centres = unit(members @ vectors)
    return centres


def _overlaps(starts: Array, lengths: Array, count: int) -> Array:
    """The share of each of `count` equal steps from 0 to 1 that lies in each span."""
    steps = np.arange(count, dtype=np.float32)
    first, last = count * starts[:, None], count * (starts + lengths)[:, None]
    shares: Array = np.maximum(np.minimum(last, steps + 1) - np.maximum(first, steps), 0)
    return shares
