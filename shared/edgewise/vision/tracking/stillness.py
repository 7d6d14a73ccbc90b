"""Whether a camera still points the same way."""

import cv2
import numpy as np

from edgewise.vision.arrays import Array

#: Views are compared at this size, at which a tremble of the camera is under a pixel.
_SIZE = 192, 128
_BLOCKS = 12, 8
_GRAINS = 2, 6  # pixels
#: The deviation of a block's fine detail, in grey levels, below which it is too plain to tell.
_PLAIN = 1.2
#: The correlation of fine detail above which a block shows the same place, in whatever light.
_ALIKE = 0.6
#: The view is the same while this share of the telling blocks is. Crowds may cover the rest.
_LEAST_ALIKE = 0.3
_LEAST_TELLING = 0.25  # of all blocks


def glance(grey: Array) -> Array:
    """A picture in the form that `same_view` compares."""
    step = max(1, grey.shape[1] // (2 * _SIZE[0]))
    double = cv2.resize(grey[::step, ::step], (2 * _SIZE[0], 2 * _SIZE[1]))
    return cv2.resize(double, _SIZE, interpolation=cv2.INTER_AREA).astype(np.float32)


def same_view(first: Array, second: Array) -> bool:
    """By fine detail or, in a soft picture, by coarse. A scene too plain to tell counts as the same."""
    for grain in _GRAINS:
        one, other = _detail(first, grain), _detail(second, grain)
        energies = _by_block(one * one), _by_block(other * other)
        telling = np.minimum(*energies) > _PLAIN**2
        if telling.mean() >= _LEAST_TELLING:
            correlations = _by_block(one * other)[telling] / np.sqrt(energies[0] * energies[1])[telling]
            return bool((correlations > _ALIKE).mean() >= _LEAST_ALIKE)
    return True


def _detail(grey: Array, grain: int) -> Array:
    return cv2.subtract(cv2.blur(grey, (grain, grain)), cv2.blur(grey, (4 * grain, 4 * grain)))


def _by_block(values: Array) -> Array:
    return cv2.resize(values, _BLOCKS, interpolation=cv2.INTER_AREA)
