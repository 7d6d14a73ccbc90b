"""Drawing the paths of tracks on a frame."""

from collections.abc import Sequence

import cv2
import numpy as np

from edgewise.imaging.palette import label_colours
from edgewise.vision.arrays import Array


def with_paths(rgb: Array, width: int, paths: Sequence[Sequence[Sequence[float]]], first: int = 1) -> Array:
    """Each path is a list of boxes in a frame of that `width`. It starts at its number and ends in a dot."""
    drawn = rgb.copy()
    for number, path in enumerate(paths, first):
        boxes = np.array(path) * rgb.shape[1] / width
        points = np.rint(boxes[:, :2] + boxes[:, 2:] / 2).astype(np.int32)
        colour = label_colours(np.array(number)).tolist()
        cv2.polylines(drawn, [points], False, colour, 2, cv2.LINE_AA)
        cv2.circle(drawn, points[-1].tolist(), 4, colour, cv2.FILLED, cv2.LINE_AA)
        corner = np.clip(points[0] - (0, 6), (0, 14), (rgb.shape[1] - 24, len(rgb))).tolist()
        for shade, thickness in (((255, 255, 255), 3), (colour, 1)):
            cv2.putText(
                drawn, str(number), corner, cv2.FONT_HERSHEY_SIMPLEX, 0.5, shade, thickness, cv2.LINE_AA
            )
    return drawn
