"""Network features of the whole picture, of its boxes and of its regions, all from one pass."""

from typing import NamedTuple

import cv2
import numpy as np

from edgewise.analysis.family import Family, Space
from edgewise.analysis.feature import Analysis, feature
from edgewise.analysis.features import proposals, regions
from edgewise.analysis.features.proposals import object_boxes
from edgewise.analysis.features.regions import region_labels
from edgewise.analysis.recipe import Recipe
from edgewise.errors import InvalidInputError
from edgewise.networks import fetch_network, load_network
from edgewise.networks.dinov2 import DINOV2_SMALL, FULL_EFFORT, SHA256, SIZE, Dinov2, Effort, Tokens
from edgewise.v1.features_pb2 import Features
from edgewise.v1.image_pb2 import KIND_CROP, KIND_PICTURE
from edgewise.vision.arrays import Array
from edgewise.vision.regions.pooling import cluster_centres, pool_regions
from edgewise.vision.regions.region_sets import RegionCodes, region_weights
from edgewise.vision.shapes.cutouts import cut_out
from edgewise.vision.vectors import unit

_PROPOSALS = 16
#: Overlapping quarters, for what no proposal found.
_GRID = np.array([(x, y, 0.5, 0.5) for y in (0, 0.25, 0.5) for x in (0, 0.25, 0.5)])
_CENTROIDS = 3
#: A stored picture's pass takes half of the time of a query's, which has every patch and merges none.
STORED_EFFORT = Effort(patches=169, kept_share=0.65)
#: The network was trained on no more patches than the last of these.
_PATCHES, _LEAST_KEPT_SHARE = range(16, 37**2 + 1), 0.1
#: A crop of a tracked thing is small, and there are many.
_CROP_EFFORT = Effort(patches=64)


class BoxCodes(NamedTuple):
    #: uint8 rows of x, y, width and height, in 255ths of the picture's sides.
    boxes: Array
    #: int8: the direction of each box's embedding.
    codes: Array


class Scene(NamedTuple):
    """Two unit vectors, in float16."""

    #: The network's own embedding of the picture, which tells what it is of.
    whole: Array
    #: The weighted mean of the regions, in which the surroundings count for more.
    regions: Array


def _network(recipe: Recipe) -> Dinov2:
    parameters = recipe.parameters
    return load_network(parameters["network.name"], parameters["network.sha256"], recipe.model_folders)


def _fetch(recipe: Recipe) -> None:
    parameters = recipe.parameters
    fetch_network(parameters["network.name"], parameters["network.sha256"], recipe.model_folders)


def _stored_effort(recipe: Recipe) -> Effort:
    patches, kept_share = recipe.parameters["network.patches"], recipe.parameters["network.kept_share"]
    if patches not in _PATCHES:
        raise InvalidInputError(
            f"network.patches must be from {_PATCHES[0]} to {_PATCHES[-1]}, not {patches}"
        )
    if not _LEAST_KEPT_SHARE <= kept_share <= 1:
        raise InvalidInputError(f"network.kept_share must be from {_LEAST_KEPT_SHARE} to 1, not {kept_share}")
    return Effort(patches, kept_share)


@feature("network_boxes")
def network_boxes(analysis: Analysis) -> Array:
    height, width = analysis.rgb.shape[:2]
    proposed = analysis[object_boxes][:_PROPOSALS] / [width, height, width, height]
    return np.asarray(np.rint(255 * np.vstack([proposed, _GRID])), np.uint8)


@feature("tokens")
def tokens(analysis: Analysis) -> Tokens:
    effort = FULL_EFFORT
    if analysis.image is not None:
        effort = _CROP_EFFORT if analysis.image.kind == KIND_CROP else _stored_effort(analysis.recipe)
    return _network(analysis.recipe)(analysis.rgb, analysis[network_boxes] / 255, effort)


@feature("embedding")
def embedding(analysis: Analysis) -> Array:
    return unit(analysis[tokens].whole)


@feature("box_codes")
def box_codes(analysis: Analysis) -> BoxCodes:
    embeddings = analysis[tokens].boxes
    codes = np.rint(127 * embeddings / np.abs(embeddings).max(axis=1, keepdims=True))
    return BoxCodes(analysis[network_boxes], codes.astype(np.int8))


@feature("themes")
def box_centroids(analysis: Analysis) -> Array:
    """A few vectors that stand for all the boxes, of which there are too many to scan."""
    return cluster_centres(unit(np.vstack([analysis[tokens].whole, analysis[tokens].boxes])), _CENTROIDS)


@feature("region_features")
def region_features(analysis: Analysis) -> Array:
    """The direction of each region's patches, less that of the average patch."""
    pooled = unit(pool_regions(analysis[tokens].patches, analysis[region_labels]))
    centred: Array = pooled - analysis.recipe.model("network")["patch_mean"]
    return centred


@feature("deep_region_codes")
def deep_region_codes(analysis: Analysis) -> RegionCodes:
    codes = np.rint(127 * unit(analysis[region_features] @ analysis.recipe.model("network")["patch_axes"]))
    return RegionCodes(codes.astype(np.int8), region_weights(analysis[region_labels]).astype(np.float16))


@feature("scene")
def scene(analysis: Analysis) -> Scene:
    regions = unit(region_weights(analysis[region_labels]) @ analysis[region_features])
    return Scene(analysis[embedding].astype(np.float16), regions.astype(np.float16))


@feature("without_boxes")
def without_boxes(query: Analysis) -> Analysis:
    """A query has no use for boxes of its own, so it need not wait for edges and proposals."""
    known = Features()
    network_boxes.pack(np.zeros((0, 4), np.uint8), known.by_name[network_boxes.name])
    return Analysis(query.jpeg, query.recipe, known)


@feature("drawing_embedding")
def drawing_embedding(query: Analysis) -> Array:
    """Without the mean of all drawings, what is left says what is drawn, as a photo's embedding does."""
    drawn = unit(_network(query.recipe)(cut_out(query.rgb)).whole)
    return unit(drawn - query.recipe.model("network")["drawing_mean"])


def _draw_patches(analysis: Analysis) -> Array:
    """The patches' three main directions as colours: what the network takes to be alike looks alike."""
    patches = unit(analysis[tokens].patches)
    patches -= patches.mean(axis=(0, 1))
    main = patches @ np.linalg.svd(patches.reshape(-1, SIZE), full_matrices=False).Vh[:3].T
    colours = np.clip(128 + 56 * main / (main.std(axis=(0, 1)) + 1e-6), 0, 255).astype(np.uint8)
    height, width = analysis.rgb.shape[:2]
    return cv2.addWeighted(cv2.resize(colours, (width, height)), 0.75, analysis.rgb, 0.25, 0)


EMBEDDING = Space(embedding, "dense", SIZE)
BOX_CENTROIDS = Space(box_centroids, "multi", SIZE)

FAMILY = Family(
    "network",
    version=1,
    kinds=(KIND_PICTURE, KIND_CROP),
    needs=(proposals.FAMILY, regions.FAMILY),
    parameters={
        "network.name": DINOV2_SMALL.name,
        "network.sha256": SHA256,
        "network.patches": STORED_EFFORT.patches,
        "network.kept_share": STORED_EFFORT.kept_share,
    },
    models=("network",),
    spaces=(EMBEDDING, BOX_CENTROIDS),
    record=(scene, box_codes, deep_region_codes),
    views={"network": _draw_patches},
    prepare=_fetch,
)
