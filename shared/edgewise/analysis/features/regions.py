"""What photo search compares: CEDD, the EI-MST regions, and the appearance of the whole picture."""

import hashlib

import cv2
import numpy as np

from edgewise.analysis.family import Family, Space, Sparse
from edgewise.analysis.feature import Analysis, feature
from edgewise.errors import InvalidInputError
from edgewise.v1.image_pb2 import KIND_CROP, KIND_PICTURE
from edgewise.vision.arrays import Array
from edgewise.vision.regions import appearance, region_sets, segmentation
from edgewise.vision.regions.colour_edges import BINS, cedd
from edgewise.vision.regions.region_sets import CODEBOOK_WORDS, RegionCodes, RegionSet
from edgewise.vision.vectors import unit


@feature("region_labels")
def region_labels(analysis: Analysis) -> Array:
    """uint8, one label for each cell of `region_cell_side` pixels."""
    cells, exponent, threshold, limit = (
        analysis.recipe.parameters[f"regions.{name}"] for name in ("cells", "exponent", "threshold", "limit")
    )
    if limit > 256:
        raise InvalidInputError(f"regions.limit can be at most 256, not {limit}")
    return segmentation.segment_cells(analysis.rgb, cells, exponent, threshold, limit).astype(np.uint8)


def region_cell_side(analysis: Analysis) -> int:
    height, width = analysis.rgb.shape[:2]
    return segmentation.cell_side(height, width, analysis.recipe.parameters["regions.cells"])


@feature("region_set")
def region_set(analysis: Analysis) -> RegionSet:
    return region_sets.describe_regions(analysis.rgb, analysis[region_labels], region_cell_side(analysis))


@feature("region_codes")
def region_codes(analysis: Analysis) -> RegionCodes:
    return region_sets.encode_regions(analysis[region_set], analysis.recipe.model("appearance"))


@feature("bag_of_regions")
def bag_of_regions(analysis: Analysis) -> Array:
    return region_sets.bag_of_regions(analysis[region_set], analysis.recipe.model("region_codebook"))


@feature("cedd_bins")
def cedd_bins(analysis: Analysis) -> Array:
    return cedd(analysis.rgb)


@feature("cedd_direction")
def cedd_direction(analysis: Analysis) -> Array:
    return unit(analysis[cedd_bins])


@feature("look")
def appearance_vector(analysis: Analysis) -> Array:
    """The appearance vector, at the precision that the index stores."""
    pooled, model = region_sets.pooled_cedd(analysis[region_set]), analysis.recipe.model("appearance")
    return appearance.appearance(analysis.rgb, pooled, model).astype(np.float16).ravel()


@feature("digest")
def digest(analysis: Analysis) -> Array:
    """Four uint32 that tell an exact copy from a picture that only looks the same."""
    return np.frombuffer(hashlib.sha256(analysis.jpeg).digest(), "<u4", count=4)


@feature("digest_term")
def digest_term(analysis: Analysis) -> Sparse:
    return Sparse(analysis[digest][:1].copy(), np.ones(1, np.float32))


def _draw_regions(analysis: Analysis) -> Array:
    """Each region in its mean colour, over a trace of the picture, with white borders."""
    height, width = analysis.rgb.shape[:2]
    labels = segmentation.cells_to_pixels(analysis[region_labels], region_cell_side(analysis), height, width)
    sums = [np.bincount(labels.ravel(), channel) for channel in analysis.rgb.reshape(-1, 3).T]
    means = (np.stack(sums, axis=1) / np.bincount(labels.ravel())[:, None]).astype(np.uint8)
    picture: Array = cv2.addWeighted(means[labels], 0.75, analysis.rgb, 0.25, 0)
    picture[1:][labels[1:] != labels[:-1]] = 255
    picture[:, 1:][labels[:, 1:] != labels[:, :-1]] = 255
    return picture


CEDD = Space(cedd_direction, "dense", BINS, is_seldom_searched=True)
BAG_OF_REGIONS = Space(bag_of_regions, "dense", CODEBOOK_WORDS, is_seldom_searched=True)
APPEARANCE = Space(appearance_vector, "dense", len(appearance.ASPECTS) * appearance.AXES)
COPIES = Space(digest_term, "sparse")

FAMILY = Family(
    "regions",
    version=1,
    kinds=(KIND_PICTURE, KIND_CROP),
    parameters={
        "regions.cells": segmentation.CELLS,
        "regions.exponent": segmentation.EXPONENT,
        "regions.threshold": segmentation.THRESHOLD,
        "regions.limit": segmentation.MAX_REGIONS,
    },
    models=("region_codebook", "appearance"),
    carried={"segmentation": (region_labels,)},
    spaces=(COPIES,),
    record=(cedd_bins, appearance_vector, digest),
    views={"regions": _draw_regions},
)
