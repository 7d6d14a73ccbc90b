"""What tells one thing from another of its kind: its colours and its texture, from top to bottom."""

import cv2
import numpy as np

from edgewise.vision.arrays import Array
from edgewise.vision.compiled import kernel
from edgewise.vision.tracking.figures import COLUMNS, ROWS, opponent

_BANDS = 8
#: Bins of brightness and of each axis of hue. The latter are finest near grey, where dark coats differ.
_COLOUR_BINS = 7, 9, 9
_GREYISH, _VIVID = 4.0, 70.0  # grey levels
#: Bins of the change of log brightness across (unsigned, since a thing may turn round) and down.
_TEXTURE_BINS = 1, 5, 9
_SMOOTH, _SHARP = 0.01, 0.3
#: Texture's share of the likeness of two signatures.
_TEXTURE = 0.4
#: A band counts by this power of how much of the thing it holds.
_FULLNESS = 0.3

_ACROSS = np.exp(-0.5 * (np.linspace(-0.5, 0.5, COLUMNS, dtype=np.float32) / 0.3) ** 2)
_ROW_BANDS = (np.arange(ROWS) + 0.5) / ROWS * _BANDS - 0.5
#: Bands overlap, so that a box that is a little off changes little.
_IN_BAND = np.exp(-2 * (_ROW_BANDS - np.arange(_BANDS)[:, None]) ** 2).astype(np.float32)

DIGEST_SIZE = 288
# Stored digests depend on these, and only the legacy generator promises the same numbers in every release.
_SIGNS = np.random.RandomState(0).choice([-1, 1], _BANDS * (np.prod(_COLOUR_BINS) + np.prod(_TEXTURE_BINS)))


def signature(figure: Array) -> Array:
    """A float32 unit vector. The dot product of two is their histograms' Bhattacharyya coefficient."""
    colours, own = opponent(figure[..., :3]), figure[..., 3].astype(np.float32) / 255
    inner = cv2.GaussianBlur(own, (0, 0), 1.0)  # the outline's pixels are mixed with the background
    hues = _companded(colours[..., 1:], _GREYISH, _VIVID)
    shades = np.dstack([np.sqrt(colours[..., 0] / 255), 0.5 + hues / 2])
    log = np.log(colours[..., 0] + 15)
    across, down = (_companded(cv2.Sobel(log, -1, x, 1 - x) / 8, _SMOOTH, _SHARP) for x in (1, 0))
    grain = np.dstack([0 * log, np.abs(across), 0.5 + down / 2])
    return np.concatenate(
        [
            (1 - _TEXTURE) ** 0.5 * _bands(shades, _COLOUR_BINS, own * inner * _ACROSS),
            _TEXTURE**0.5 * _bands(grain, _TEXTURE_BINS, own * inner**4),
        ]
    )


def digest(signature: Array) -> Array:
    """A short vector with nearly the same dot products (a count sketch), for finding candidates."""
    return np.asarray((signature * _SIGNS).reshape(-1, DIGEST_SIZE).sum(axis=0), np.float32)


def _companded(values: Array, small: float, large: float) -> Array:
    """From -1 to 1: linear up to `small`, and logarithmic from there to `large`."""
    return np.asarray(np.arcsinh(values / small) / float(np.arcsinh(large / small)))


def _bands(values: Array, bins: tuple[int, int, int], weights: Array) -> Array:
    histograms = _IN_BAND @ _row_histograms(values, bins, weights + 1e-5).reshape(ROWS, -1)
    roots = np.sqrt(histograms) * histograms.sum(axis=1, keepdims=True) ** (_FULLNESS - 0.5)
    return np.asarray(roots.ravel() / np.linalg.norm(roots))


@kernel
def _row_histograms(values: Array, bins: tuple[int, int, int], weights: Array) -> Array:
    """Each pixel's three values, from 0 to 1, are shared between the nearest bins."""
    histograms = np.zeros((len(values), bins[0] + 1, bins[1] + 1, bins[2] + 1), np.float32)
    for row in range(len(values)):
        for column in range(values.shape[1]):
            a = min(max(values[row, column, 0], 0), 1) * (bins[0] - 1)
            b = min(max(values[row, column, 1], 0), 1) * (bins[1] - 1)
            c = min(max(values[row, column, 2], 0), 1) * (bins[2] - 1)
            for i in range(int(a), int(a) + 2):
                for j in range(int(b), int(b) + 2):
                    for k in range(int(c), int(c) + 2):
                        share = (1 - abs(a - i)) * (1 - abs(b - j)) * (1 - abs(c - k))
                        histograms[row, i, j, k] += max(share, 0) * weights[row, column]
    return histograms[:, :-1, :-1, :-1].copy()
