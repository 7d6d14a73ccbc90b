"""Telling a copy of a picture from another picture of the same scene, by their thumbnails."""

import cv2
import numpy as np

from edgewise.vision.arrays import Array
from edgewise.vision.thumbnails.templates import THUMBNAIL_SIDE, Thumbnail
from edgewise.vision.vectors import unit

_FREQUENCIES = 5
_BLUR = 1.0
_MARGIN = 1.5
_NOISE = 6.0  # grey levels
_REFINEMENTS = 6
_CENTRES = (np.arange(THUMBNAIL_SIDE, dtype=np.float32) + 0.5) / THUMBNAIL_SIDE - 0.5


def fingerprint(thumbnail: Thumbnail) -> Array:
    """A unit vector of the lowest frequencies, which cropping moves least."""
    luma, red, blue = (plane.astype(np.float32) - 128 for plane in thumbnail)
    pattern = cv2.dct(luma)[:_FREQUENCIES, :_FREQUENCIES].ravel()
    pattern[0] /= 2
    tints = [4 * cv2.dct(channel)[:3, :3].ravel() for channel in (red, blue)]
    # The constant keeps flat pictures of different greys apart.
    return unit(np.concatenate([pattern, *tints, [10 * THUMBNAIL_SIDE]]))


def difference(a: Thumbnail, b: Thumbnail) -> float:
    """The largest local difference once `b` is laid over `a`, in units of their contrast.

    Gauss-Newton steps stretch and shift `b` to undo a light crop. They never turn it, as no copy is turned.
    """
    stretch, shift = np.ones(2), np.zeros(2)
    first, second = _smooth(a), _smooth(b)
    dy, dx = np.gradient(first[..., 0], 1 / THUMBNAIL_SIDE)
    slopes = np.stack([dx * _CENTRES, dy * _CENTRES[:, None], dx, dy], axis=-1)
    for _ in range(_REFINEMENTS):
        laid, shared = _lay_over(second, stretch, shift)
        rows, residuals = slopes[shared], (first[..., 0] - laid[..., 0])[shared]
        step = np.linalg.solve(rows.T @ rows + 1e3 * np.eye(4), rows.T @ residuals)
        stretch, shift = stretch * (1 + step[:2]), shift + stretch * step[2:]
        if np.abs(step).max() < 0.002:
            break
    laid, shared = _lay_over(second, stretch, shift)
    if shared.mean() < 0.5:
        return np.inf
    return float(np.abs(first - laid)[shared].max() / (first[..., 0][shared].std() + _NOISE))


def _smooth(thumbnail: Thumbnail) -> Array:
    planes = [cv2.resize(plane, thumbnail.luma.shape) for plane in thumbnail]
    return cv2.GaussianBlur(cv2.merge(planes).astype(np.float32), (7, 7), _BLUR)


def _lay_over(picture: Array, stretch: Array, shift: Array) -> tuple[Array, Array]:
    """`picture` on the other's grid, and where both have more than their blurred rims."""
    x, y = stretch[:, None] * _CENTRES + shift[:, None]
    affine = np.column_stack([np.diag(stretch), (np.array([x[0], y[0]]) + 0.5) * THUMBNAIL_SIDE - 0.5])
    laid = cv2.warpAffine(picture, affine, picture.shape[:2], flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP)
    columns, rows = np.maximum(np.abs([x, y]), np.abs(_CENTRES)) < 0.5 - _MARGIN / THUMBNAIL_SIDE
    return laid, np.outer(rows, columns)
