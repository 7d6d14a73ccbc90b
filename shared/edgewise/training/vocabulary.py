"""Fits the vocabularies of visual words to a set of pictures."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from edgewise.errors import InvalidInputError
from edgewise.imaging.working import WORKING_SIDE, shrink
from edgewise.vision.arrays import Array, checked_rgb
from edgewise.vision.keypoints.detection import find_keypoints
from edgewise.vision.keypoints.words import COARSE_WORDS, Vocabulary

HALF_CENTROIDS = 512
_DIMENSIONS = 64
_SIGNATURE_BITS = 128
_FEWEST_DESCRIPTORS = 10 * HALF_CENTROIDS
_MOST_DESCRIPTORS = 250_000


def train_vocabulary(pictures: Iterable[Array], folder: Path, keypoints: str = "sift") -> Path:
    """Write `folder`/vocabulary.npz, fitted to RGB `pictures`, and return its path.

    It needs some dozens of varied photos. Memory stays bounded however many there are.
    """
    descriptors = _sample_descriptors(pictures, keypoints)
    if len(descriptors) < _FEWEST_DESCRIPTORS:
        raise InvalidInputError(
            f"these pictures have {len(descriptors):,} distinct keypoints, and a vocabulary needs "
            f"{_FEWEST_DESCRIPTORS:,}: add more photos"
        )
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / "vocabulary.npz"
    np.savez_compressed(path, allow_pickle=False, keypoints=keypoints, **_fit(descriptors))
    return path


def _sample_descriptors(pictures: Iterable[Array], kind: str) -> Array:
    """A reservoir sample of distinct descriptors: each gets a random key, and the lowest keys stay."""
    random = np.random.default_rng(0)
    kept: list[Array] = []
    held = 0
    for rgb in pictures:
        descriptors = find_keypoints(shrink(checked_rgb(rgb), WORKING_SIDE), kind=kind).descriptors
        kept.append(np.column_stack([random.random(len(descriptors), np.float32), descriptors]))
        held += len(descriptors)
        if held > 2 * _MOST_DESCRIPTORS:
            kept, held = [_lowest_keys(kept)], _MOST_DESCRIPTORS
    return np.unique(_lowest_keys(kept)[:, 1:], axis=0) if kept else np.empty(0)


def _lowest_keys(batches: list[Array]) -> Array:
    rows = np.concatenate(batches)
    return rows[np.argsort(rows[:, 0], kind="stable")[:_MOST_DESCRIPTORS]]


def _fit(descriptors: Array) -> Vocabulary:
    mean = descriptors.mean(axis=0)
    variances, axes = np.linalg.eigh(np.cov(descriptors.T))
    strongest = np.argsort(-variances)[:_DIMENSIONS]
    # Dealing the axes out in turn gives both halves about the same variance.
    dealt = np.concatenate([strongest[0::2], strongest[1::2]])
    # Half-way whitening keeps a few common patterns from deciding every word and bit.
    gains = (variances[dealt] / variances.max() + 0.01) ** -0.25
    projection = (axes[:, dealt] * gains).astype(np.float32)
    reduced = (descriptors - mean) @ projection
    rotation, _ = np.linalg.qr(np.random.default_rng(0).normal(size=(_SIGNATURE_BITS, _SIGNATURE_BITS)))
    return {
        "mean": mean,
        "projection": projection,
        "hyperplanes": rotation[:_DIMENSIONS].astype(np.float32),
        "half_centroids": np.stack([_centroids(half, HALF_CENTROIDS) for half in np.hsplit(reduced, 2)]),
        "coarse_centroids": _centroids(reduced, COARSE_WORDS),
    }


def _centroids(points: Array, count: int) -> Array:
    from sklearn.cluster import KMeans

    means = KMeans(count, init="random", n_init=1, max_iter=20, random_state=0).fit(points)
    return np.asarray(means.cluster_centers_, np.float32)
