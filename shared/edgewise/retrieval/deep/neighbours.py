"""Query expansion within a shortlist: pictures that look like each other share their scores."""

from collections.abc import Iterable

import numpy as np

from edgewise.analysis.feature import Record
from edgewise.analysis.features.network import scene
from edgewise.analysis.features.regions import appearance_vector
from edgewise.vision.arrays import Array
from edgewise.vision.vectors import unit

_WEIGHTS = 0.6, 0.25, 0.15  # the whole picture, its regions, its classic look
_NEIGHBOURS = 10
#: Pictures that are less alike than this lend each other nothing.
_UNRELATED = 0.3
#: The link of a picture with itself, which is all that counts where it has no good neighbour.
_OWN_LINK = 0.01
_STEPS = 6
_NEIGHBOURS_SHARE = 0.9
#: Scores are averaged as cubes, so that a good one helps more than a poor one harms.
_POWER = 3


def likeness(records: Iterable[Record]) -> Array:
    """How alike each two of `records` are, up to 1."""
    views = zip(*((*record[scene], record[appearance_vector]) for record in records), strict=True)
    vectors = np.hstack(
        [weight**0.5 * unit(np.array(view)) for weight, view in zip(_WEIGHTS, views, strict=True)]
    )
    cosines: Array = vectors @ vectors.T
    return cosines


def shared_scores(scores: Array, alike: Array) -> Array:
    """Each of `scores` (in 0..1), averaged over the pictures that a short walk between neighbours reaches.

    No result is above the best of `scores`, and a picture that is like no other keeps its own.
    """
    itself = np.eye(len(scores))
    links = (np.maximum(alike - _UNRELATED, 0) / (1 - _UNRELATED)) ** 2 * (1 - itself)
    nearest = links >= np.sort(links, axis=1)[:, -_NEIGHBOURS:][:, :1]
    links = links * (nearest / 2 + nearest.T / 2) + _OWN_LINK * itself
    links /= links.sum(axis=1, keepdims=True)
    shared = own = scores**_POWER
    for _ in range(_STEPS):
        shared = (1 - _NEIGHBOURS_SHARE) * own + _NEIGHBOURS_SHARE * (links @ shared)
    return np.asarray(shared ** (1 / _POWER))
