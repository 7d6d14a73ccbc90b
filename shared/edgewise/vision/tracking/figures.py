"""A thing cut out from its surroundings, by its motion or from a loosely drawn box."""

import cv2
import numpy as np

from edgewise.vision.arrays import Array
from edgewise.vision.tracking.blobs import Blob
from edgewise.vision.tracking.boxes import box_of, grown, size_of

#: A figure is ROWS x COLUMNS x 4 uint8 over a thing's box: its colours, and how surely each is its own.
ROWS, COLUMNS = 48, 24

#: What people leave around a thing when they draw a box: this share of its width and height, on each side.
MARGIN = np.array([1 / 6, 1 / 12])
_GRID = 38, 24
# Two pixels count as alike within these distances: in colour, and in height as a share of the box's.
_COLOUR_SPREAD, _HUE_WEIGHT, _HEIGHT_SPREAD = 10.0, 2.0, 0.2
#: How much commoner a colour must be in the middle than around, to be as likely the thing's as not.
_DOUBT = 1.5
_SHADOW, _ABOVE_SHADOW = (18, 18, 18, 255), 40  # its colour and mask, and the rows that are left to the thing


def resampled(picture: Array, box: Array, rows: int = ROWS, columns: int = COLUMNS) -> Array:
    """The part of a picture in `box`, at that size. Beyond the picture, its edge is repeated."""
    step = size_of(box) / (columns, rows)
    finer = int(np.clip(step.max() / 1.5 + 0.5, 1, 4))  # then averaged, so that a fine pattern does not alias
    across, down = step / finer
    to_source = np.array([[across, 0, box[0] + (across - 1) / 2], [0, down, box[1] + (down - 1) / 2]])
    flags, size = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP, (columns * finer, rows * finer)
    fine = cv2.warpAffine(picture, to_source, size, flags=flags, borderMode=cv2.BORDER_REPLICATE)
    return cv2.resize(fine, (columns, rows), interpolation=cv2.INTER_AREA)


def widened(box: Array, shares: Array = MARGIN) -> Array:
    return grown(box, *size_of(box) * shares)


def mask_of(blob: Blob, box: Array) -> Array:
    """The blob's pixels, from 0 to 255, over another box."""
    padded = cv2.copyMakeBorder(255 * blob.mask, 1, 1, 1, 1, cv2.BORDER_CONSTANT)
    return resampled(padded, box - np.tile(blob.box[:2] - 1, 2))


def figure_of(rgb: Array, box: Array, mask: Array) -> Array:
    """`mask` is uint8 of any size, and covers the box."""
    return np.dstack([resampled(rgb, box), cv2.resize(mask, (COLUMNS, ROWS))])


def figure_in(rgb: Array) -> Array:
    """The thing in a loosely cut picture."""
    return figure_of(rgb, *locate(rgb))


def figure_filling(rgb: Array) -> Array:
    """The thing in a tightly cut picture, which is all but its corners."""
    down, across = np.ogrid[-1 : 1 : ROWS * 1j, -1 : 1 : COLUMNS * 1j]
    mask = 255 * (np.abs(down) ** 3 + np.abs(across) ** 3 < 1).astype(np.uint8)
    return figure_of(rgb, box_of(np.s_[0 : len(rgb), 0 : rgb.shape[1]]), mask)


def with_shadow(figure: Array) -> Array:
    """As it is tracked in the sun, where a shadow beneath it is too dark to be told from it."""
    shadowed = np.full_like(figure, _SHADOW)
    shadowed[:_ABOVE_SHADOW] = cv2.resize(figure, (COLUMNS, _ABOVE_SHADOW), interpolation=cv2.INTER_AREA)
    return shadowed


def locate(rgb: Array) -> tuple[Array, Array]:
    """The box and mask of the thing in a loosely cut picture.

    At each height, it has the colours that are commoner in the middle than at the sides.
    """
    drawn = box_of(np.s_[0 : len(rgb), 0 : rgb.shape[1]])
    sureness = _sureness(resampled(rgb, drawn, *_GRID))
    # Half way between where the pixels say that it is and where it usually is, since either may be off.
    usual = widened(drawn, -MARGIN / (1 + 2 * MARGIN))
    x, y, width, height = cv2.boundingRect(cv2.medianBlur((sureness > 0.5).view(np.uint8), 3))
    cell = np.tile(size_of(drawn) / _GRID[::-1], 2)
    box = (usual + cell * (x, y, x + width, y + height)) / 2 if width else usual
    return box, resampled(np.rint(255 * sureness).astype(np.uint8), box / cell)


def opponent(rgb: Array) -> Array:
    """Brightness, red against green, and yellow against blue, in float32 grey levels."""
    axes = np.array([[1, 1, 1], [1, -1, 0], [1, 1, -2]]) / np.array([[3], [2**0.5], [6**0.5]])
    return cv2.transform(rgb.astype(np.float32), axes)


def _sureness(rgb: Array) -> Array:
    """From kernel density estimates of the middle's and the surroundings' colours, refined once."""
    (rows, columns), colours = _GRID, opponent(rgb).reshape(-1, 3)
    down, across = (np.mgrid[:rows, :columns].reshape(2, -1) + 0.5) / [[rows], [columns]] - 0.5
    colours = np.column_stack([16 * np.sqrt(colours[:, 0] + 10), _HUE_WEIGHT * colours[:, 1:]])
    points = np.column_stack([colours / _COLOUR_SPREAD, down / _HEIGHT_SPREAD]).astype(np.float32)
    halves = (points**2).sum(axis=1) / 2
    alike = np.exp(np.maximum(points @ points.T - halves[:, None] - halves, -30))
    prior = np.exp(-(np.abs(across / 0.24) ** 3 + np.abs(down / 0.44) ** 14) / 4)
    around = (np.abs(across) > 0.37) | (np.abs(down) > 0.47)

    def posterior(thing: Array, ground: Array) -> Array:
        densities = [alike @ (weights / weights.sum()).astype(np.float32) for weights in (thing, ground)]
        return np.asarray(prior * densities[0] / (prior * densities[0] + _DOUBT * densities[1] + 1e-9))

    first = posterior(prior**2, around)
    second = posterior(first**2 * prior, np.maximum(around, (1 - first) ** 2 / 2))
    return np.clip((cv2.GaussianBlur(second.reshape(_GRID), (0, 0), 0.5) - 0.4) / 0.3, 0, 1)
