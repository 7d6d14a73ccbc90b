"""Colours that tell labels apart."""

import cv2
import numpy as np

from edgewise.vision.arrays import Array

_GOLDEN_ANGLE = 0.382  # of a turn


def label_colours(labels: Array) -> Array:
    """An RGB colour for each label, dark enough for white paper. Consecutive ones are far apart in hue."""
    steps = np.arange(np.max(labels, initial=0) + 1)
    hsv = np.column_stack(
        [steps * _GOLDEN_ANGLE % 1 * 180, np.full(len(steps), 235), 215 - steps // 5 % 2 * 70]
    )
    return cv2.cvtColor(hsv.astype(np.uint8)[None], cv2.COLOR_HSV2RGB).reshape(-1, 3).take(labels, axis=0)
