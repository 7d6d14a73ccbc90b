"""Pairs of pictures that may be copies, found without comparing each with every other.

Fingerprints find mirrored and plain pictures, and keypoints find those that were cropped or straightened.
"""

from collections.abc import Iterator, Sequence

import cv2
import numpy as np

from edgewise.vision.arrays import Array
from edgewise.vision.vectors import unit

_SIDE = 28
#: The frequencies, each way, by which pictures are sorted into buckets, and by which they are compared there.
_COARSE, _FINE = 5, 20
_BUCKET = 512
_MIN_COSINE = 0.7
#: How many of a picture's best keypoints are looked up, and how many signature quarters a pair must share.
_KEYPOINTS, _MIN_SHARED = 96, 6
#: Of the pictures that share a quarter, each is paired with this many, so that common ones cost no more.
_REACH = 3


def fingerprint(luma: Array, size: Array) -> Array:
    """The low frequencies of a picture's middle square, given its thumbnail and its width and height."""
    width, height = len(luma) * size.min() / size
    scale = np.array([width, height]) / _SIDE
    square = np.column_stack([np.diag(scale), (len(luma) - 1 - scale * (_SIDE - 1)) / 2])
    smooth = cv2.GaussianBlur(luma.astype(np.float32), (0, 0), scale[0] / 2.5, sigmaY=scale[1] / 2.5)
    seen = cv2.warpAffine(smooth, square, (_SIDE, _SIDE), flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP)
    frequencies = np.arange(_FINE, dtype=np.float32)
    # The gain drops the brightness, and makes up for how the lowest frequencies outweigh the rest.
    gain = np.sqrt(np.hypot(frequencies, frequencies[:, None]))
    return unit((cv2.dct(seen)[:_FINE, :_FINE] * gain).ravel()).reshape(_FINE, _FINE)


def alike_pairs(fingerprints: Array, count: int, random: np.random.Generator) -> tuple[Array, Array]:
    """Each picture with the `count` closest in its bucket, as N x 2 rows, and their cosines.

    The buckets differ from call to call, so a few calls find nearly every close pair.
    """
    magnitudes = np.abs(fingerprints[:, :_COARSE, :_COARSE])
    unturned = (magnitudes + magnitudes.swapaxes(1, 2)).reshape(len(fingerprints), -1)
    pairs, cosines = [np.zeros((0, 2), np.intp)], [np.zeros(0, np.float32)]
    for bucket in _buckets(np.arange(len(fingerprints)), unturned, random):
        table = _best_cosines(fingerprints[bucket])
        np.fill_diagonal(table, -1)
        for _ in range(count):
            closest = np.arange(len(bucket)), table.argmax(axis=1)
            close = table[closest] >= _MIN_COSINE
            pairs.append(np.column_stack([bucket, bucket[closest[1]]])[close])
            cosines.append(table[closest][close])
            table[closest] = -1
    return np.concatenate(pairs), np.concatenate(cosines)


def signature_quarters(signatures: Array) -> Array:
    """uint32: quarters of the best keypoints' signatures, many of which a copy has to the bit."""
    return np.unique(np.ascontiguousarray(signatures[:, :_KEYPOINTS]).view(np.uint32))


def sharing_pairs(quarters: Sequence[Array]) -> tuple[Array, Array]:
    """The pairs of pictures that share many of their `signature_quarters`, as N x 2 rows, and how many.

    Each pair appears both ways round.
    """
    keys = np.concatenate([own.astype(np.int64) << 31 | row for row, own in enumerate(quarters)])
    keys.sort()
    codes, rows = keys >> 31, keys & (2**31 - 1)
    shared = [
        (rows[:-step] << 31 | rows[step:])[codes[:-step] == codes[step:]] for step in range(1, 1 + _REACH)
    ]
    pairs, counts = np.unique(np.concatenate(shared), return_counts=True)
    many = counts >= _MIN_SHARED
    found = np.column_stack(np.divmod(pairs[many], 2**31))
    return np.vstack([found, found[:, ::-1]]), np.tile(counts[many], 2)


def _best_cosines(fingerprints: Array) -> Array:
    """Between each two fingerprints, however one of them is mirrored or turned by right angles."""
    signs = (-1) ** np.arange(_FINE, dtype=np.float32)
    flat = fingerprints.reshape(len(fingerprints), -1)
    best = np.full((len(flat), len(flat)), -1, np.float32)
    for turned in (fingerprints, fingerprints.swapaxes(1, 2)):
        for mirror in (1, signs, signs[:, None], np.outer(signs, signs)):
            np.maximum(best, flat @ (turned * mirror).reshape(flat.shape).T, out=best)
    return best


def _buckets(rows: Array, points: Array, random: np.random.Generator) -> Iterator[Array]:
    """A random projection tree: halve `rows` along the line between two of them, again and again."""
    if len(rows) > _BUCKET:
        first, second = points[random.choice(rows, 2, replace=False)]
        order = np.argsort(points[rows] @ (first - second), kind="stable")
        for half in np.array_split(rows[order], 2):
            yield from _buckets(half, points, random)
    elif len(rows) > 1:
        yield rows
