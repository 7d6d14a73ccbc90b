"""A picture as a weighted set of regions, and the ways to compare two such sets."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from edgewise.models import shipped_model
from edgewise.vision.arrays import Array
from edgewise.vision.regions.appearance import whiten
from edgewise.vision.regions.cells import centrality
from edgewise.vision.regions.colour_edges import region_cedds
from edgewise.vision.regions.irm import irm_distances
from edgewise.vision.vectors import unit

CODEBOOK_WORDS = 200
_CODE_LENGTH = 127
#: A region shares its saliency among the words within about this cosine of its nearest.
_WORD_SOFTNESS = 0.05


class RegionSet(NamedTuple):
    #: float32, regions x 144: the square root of each region's CEDD, which has unit length.
    descriptors: Array
    #: float32, adding up to 1.
    weights: Array


class RegionCodes(NamedTuple):
    """A region set in the short form that is stored, and that IRM compares."""

    #: int8, regions x 64: the whitened descriptors.
    codes: Array
    #: float16.
    weights: Array


def describe_regions(rgb: Array, labels: Array, side: int) -> RegionSet:
    """The regions that `labels` gives to cells of `side` pixels."""
    return RegionSet(np.sqrt(region_cedds(rgb, labels, side, quantize=False)), region_weights(labels))


def region_weights(labels: Array) -> Array:
    """The root of each region's area, with central cells counting more: one plain wall must not decide."""
    weights = np.sqrt(np.bincount(labels.ravel(), centrality(*labels.shape).ravel()))
    shares: Array = (weights / weights.sum()).astype(np.float32)
    return shares


def pooled_cedd(regions: RegionSet) -> Array:
    """The root of the regions' weighted mean CEDD."""
    return unit(np.sqrt(regions.weights @ regions.descriptors**2))


def encode_regions(regions: RegionSet, model: Mapping[str, Array] | None = None) -> RegionCodes:
    codes = np.rint(_CODE_LENGTH * whiten(regions.descriptors, "cedd", model))
    return RegionCodes(codes.astype(np.int8), regions.weights.astype(np.float16))


def irm_similarity(first: RegionCodes, second: RegionCodes) -> float:
    """The weighted mean cosine of the pairs of regions that IRM matches."""
    return irm_similarities(first, [second])[0]


def irm_similarities(first: RegionCodes, others: Sequence[RegionCodes]) -> list[float]:
    # Products of whole numbers are exact, so the pairs fall in the same order on every machine.
    codes = np.concatenate([other.codes for other in others]).astype(np.float32)
    distances = irm_distances(
        codes @ -first.codes.T.astype(np.float32), first.weights, [other.weights for other in others]
    )
    return list((distances / -(_CODE_LENGTH**2)).tolist())


def saliency(regions: RegionSet) -> Array:
    """Each region's weight times its contrast with the rest of the picture. It adds up to 1."""
    descriptors, weights = regions
    contrast = np.maximum(1 - descriptors @ (weights @ descriptors), 1e-3)
    shares: Array = weights * contrast / (weights @ contrast)
    return shares


def bag_of_regions(regions: RegionSet, codebook: Mapping[str, Array] | None = None) -> Array:
    """The root of the saliency that falls on each word of the codebook, which has unit length."""
    words = (codebook or shipped_model("region_codebook"))["words"]
    cosines = regions.descriptors @ words.T
    closeness = np.exp((cosines - cosines.max(axis=1, keepdims=True)) / _WORD_SOFTNESS)
    return unit(np.sqrt(saliency(regions) / closeness.sum(axis=1) @ closeness))
