"""What photo search compares: CEDD, the EI-MST regions, and the look of the whole picture."""

import hashlib

import cv2
import numpy as np

from edgewise.errors import InvalidInputError
from edgewise.pipeline.family import Family, Space, Sparse
from edgewise.pipeline.frame import Frame, feature
from edgewise.vision import appearance, region_sets, regions
from edgewise.vision.arrays import Array
from edgewise.vision.colour_edges import BINS, cedd
from edgewise.vision.region_sets import CODEBOOK_WORDS, RegionCodes, RegionSet
from edgewise.vision.vectors import unit


@feature("region_labels")
def region_labels(frame: Frame) -> Array:
    """uint8, one label for each cell of `region_cell_side` pixels."""
    cells, exponent, threshold, limit = (
        frame.recipe.parameters[f"regions.{name}"] for name in ("cells", "exponent", "threshold", "limit")
    )
    if limit > 256:
        raise InvalidInputError(f"regions.limit can be at most 256, not {limit}")
    return regions.segment_cells(frame.rgb, cells, exponent, threshold, limit).astype(np.uint8)


def region_cell_side(frame: Frame) -> int:
    height, width = frame.rgb.shape[:2]
    return regions.cell_side(height, width, frame.recipe.parameters["regions.cells"])


@feature("region_set")
def region_set(frame: Frame) -> RegionSet:
    return region_sets.describe_regions(frame.rgb, frame[region_labels], region_cell_side(frame))


@feature("region_codes")
def region_codes(frame: Frame) -> RegionCodes:
    return region_sets.encode_regions(frame[region_set], frame.recipe.model("appearance"))


@feature("bag_of_regions")
def bag_of_regions(frame: Frame) -> Array:
    return region_sets.bag_of_regions(frame[region_set], frame.recipe.model("region_codebook"))


@feature("cedd_bins")
def cedd_bins(frame: Frame) -> Array:
    return cedd(frame.rgb)


@feature("cedd_direction")
def cedd_direction(frame: Frame) -> Array:
    return unit(frame[cedd_bins])


@feature("look")
def look(frame: Frame) -> Array:
    """The appearance vector, at the precision that the index stores."""
    pooled, model = region_sets.pooled_cedd(frame[region_set]), frame.recipe.model("appearance")
    return appearance.appearance(frame.rgb, pooled, model).astype(np.float16).ravel()


@feature("digest")
def digest(frame: Frame) -> Array:
    """Four uint32 that tell an exact copy from a picture that only looks the same."""
    return np.frombuffer(hashlib.sha256(frame.jpeg).digest(), "<u4", count=4)


@feature("digest_term")
def digest_term(frame: Frame) -> Sparse:
    return Sparse(frame[digest][:1].copy(), np.ones(1, np.float32))


def _draw_regions(frame: Frame) -> Array:
    """Each region in its mean colour, over a trace of the picture, with white borders."""
    height, width = frame.rgb.shape[:2]
    labels = regions.cells_to_pixels(frame[region_labels], region_cell_side(frame), height, width)
    sums = [np.bincount(labels.ravel(), channel) for channel in frame.rgb.reshape(-1, 3).T]
    means = (np.stack(sums, axis=1) / np.bincount(labels.ravel())[:, None]).astype(np.uint8)
    picture: Array = cv2.addWeighted(means[labels], 0.75, frame.rgb, 0.25, 0)
    picture[1:][labels[1:] != labels[:-1]] = 255
    picture[:, 1:][labels[:, 1:] != labels[:, :-1]] = 255
    return picture


CEDD = Space(cedd_direction, "dense", BINS)
BAG_OF_REGIONS = Space(bag_of_regions, "dense", CODEBOOK_WORDS)
LOOK = Space(look, "dense", len(appearance.ASPECTS) * appearance.AXES)
COPIES = Space(digest_term, "sparse")

FAMILY = Family(
    parameters={
        "regions.cells": regions.CELLS,
        "regions.exponent": regions.EXPONENT,
        "regions.threshold": regions.THRESHOLD,
        "regions.limit": regions.MAX_REGIONS,
    },
    models=("region_codebook", "appearance"),
    carried={"segmentation": (region_labels,)},
    spaces=(CEDD, BAG_OF_REGIONS, LOOK, COPIES),
    record=(cedd_bins, region_codes, look, digest),
    views={"regions": _draw_regions},
)
