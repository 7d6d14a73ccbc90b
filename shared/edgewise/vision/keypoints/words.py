"""What a vocabulary makes of keypoint descriptors: fine words, binary signatures and coarse words.

A fine word is a pair of centroids, one for each half of the reduced descriptor (Babenko and Lempitsky
2012), so a small file holds a great many words.
"""

from collections.abc import Mapping
from typing import TypeAlias

import numpy as np

from edgewise.vision.arrays import Array

Vocabulary: TypeAlias = Mapping[str, Array]
COARSE_WORDS = 56
_CENTROIDS_TRIED = 3


def reduce_descriptors(descriptors: Array, vocabulary: Vocabulary) -> Array:
    return np.asarray((descriptors - vocabulary["mean"]) @ vocabulary["projection"])


def fine_words(descriptors: Array, vocabulary: Vocabulary) -> Array:
    """Each descriptor's nearest word, as uint32."""
    first, second = _half_distances(descriptors, vocabulary)
    return np.asarray(first.argmin(axis=1) * second.shape[1] + second.argmin(axis=1), np.uint32)


def likely_words(descriptors: Array, vocabulary: Vocabulary, count: int) -> tuple[Array, Array]:
    """Each descriptor's `count` nearest words, and how much further each is (squared) than the nearest."""
    halves = _half_distances(descriptors, vocabulary)
    rows = np.arange(len(descriptors))
    words = np.zeros((len(rows), 1), np.intp)
    distances = np.zeros((len(rows), 1), np.float32)
    for half in halves:
        paired_words, paired_distances = [], []
        for _ in range(_CENTROIDS_TRIED):
            nearest = half.argmin(axis=1)
            paired_words.append(words * half.shape[1] + nearest[:, None])
            paired_distances.append(distances + half[rows, nearest, None])
            half[rows, nearest] = np.inf
        words, distances = np.hstack(paired_words), np.hstack(paired_distances)
    best = rows[:, None], np.argsort(distances, axis=1, kind="stable")[:, :count]
    return words[best].astype(np.uint32), distances[best] - distances[:, :1]


def signatures(descriptors: Array, vocabulary: Vocabulary) -> Array:
    """128 bits for each descriptor, as 2 x N uint64. Alike descriptors differ in few bits."""
    bits = reduce_descriptors(descriptors, vocabulary) @ vocabulary["hyperplanes"] > 0
    return np.packbits(bits, axis=1).view("<u8").T.copy()


def coarse_words(descriptors: Array, vocabulary: Vocabulary) -> Array:
    """Each descriptor's bucket in the keypoint histogram of a crawled object."""
    reduced = reduce_descriptors(descriptors, vocabulary)
    return np.asarray(_distances(reduced, vocabulary["coarse_centroids"]).argmin(axis=1))


def _half_distances(descriptors: Array, vocabulary: Vocabulary) -> list[Array]:
    halves = np.hsplit(reduce_descriptors(descriptors, vocabulary), 2)
    return list(map(_distances, halves, vocabulary["half_centroids"]))


def _distances(points: Array, centroids: Array) -> Array:
    """Squared distances, less each point's own squared length, which changes no comparison."""
    distances: Array = (-2 * points) @ centroids.T
    distances += np.einsum("ij,ij->i", centroids, centroids)
    return distances
