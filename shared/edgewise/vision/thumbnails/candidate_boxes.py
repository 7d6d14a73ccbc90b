"""Choosing a few different boxes that are likely to hold a picture's things."""

from collections.abc import Sequence

import cv2
import numpy as np

from edgewise.vision.arrays import Array

_SMALLEST_SIDE = 0.07
_MAX_OVERLAP = 0.55
_REGIONS_TRIED = 12


def region_boxes(labels: Array) -> Array:
    """The boxes of the largest regions that keep off the picture's border, as fractions of its sides."""
    areas = np.bincount(labels.ravel())
    areas[labels[[0, -1]]] = areas[labels[:, [0, -1]]] = 0
    largest = np.argsort(-areas, kind="stable")[: min(_REGIONS_TRIED, np.count_nonzero(areas))]
    boxes = [cv2.boundingRect((labels == label).view(np.uint8)) for label in largest.tolist()]
    return np.asarray(np.reshape(boxes, (-1, 4)) / np.tile(labels.shape[::-1], 2))


def choose_boxes(sources: Sequence[Array], limit: int) -> Array:
    """The whole picture, then the best boxes of each source in turn, without near repeats.

    Boxes are rows of x, y, width and height, as fractions of the picture's sides.
    """
    boxes = np.vstack([[0, 0, 1, 1], *sources])
    ranks = np.concatenate([[-1], *(np.arange(len(source)) for source in sources)])
    usable = boxes[:, 2:].min(axis=1) >= _SMALLEST_SIDE
    boxes = boxes[usable][np.argsort(ranks[usable], kind="stable")]
    kept = cv2.dnn.NMSBoxes(boxes.tolist(), list(range(len(boxes), 0, -1)), 0, _MAX_OVERLAP)
    return np.take(boxes, kept[:limit], axis=0)
