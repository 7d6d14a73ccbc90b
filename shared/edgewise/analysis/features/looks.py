"""How a tracked thing looks, and how a still camera's frame does at a glance."""

import cv2
import numpy as np

from edgewise.analysis.family import Family, Space
from edgewise.analysis.feature import Analysis, feature
from edgewise.v1.image_pb2 import KIND_CROP, KIND_MOMENT, KIND_TRACK, KIND_VIEW
from edgewise.vision.arrays import Array
from edgewise.vision.tracking.figures import COLUMNS, ROWS, figure_filling, figure_in, figure_of, with_shadow
from edgewise.vision.tracking.signatures import DIGEST_SIZE, digest, signature
from edgewise.vision.vectors import unit

GLIMPSE_SIZE = 64, 48
_SCANNED_SIZE = 24, 16
_EDGE = 2  # pixels


@feature("figure")
def figure(analysis: Analysis) -> Array:
    """A crop's thing is known by its motion. A query's must be told from its surroundings."""
    rgb, image = analysis.rgb, analysis.image
    if image is None or not image.sighting.mask:
        return figure_in(rgb)
    box, region = image.sighting.box, image.region
    corner = np.array([box.x - region.x, box.y - region.y])
    scale = np.array([rgb.shape[1] / region.width, len(rgb) / region.height] * 2)
    mask = np.unpackbits(np.frombuffer(image.sighting.mask, np.uint8), count=ROWS * COLUMNS)
    corners = np.concatenate([corner, corner + np.array([box.width, box.height])])
    return figure_of(rgb, scale * corners, 255 * mask.reshape(ROWS, COLUMNS))


@feature("signature")
def look(analysis: Analysis) -> Array:
    """uint8: the direction of its signature."""
    exact = signature(analysis[figure])
    return np.asarray(np.rint(255 * exact / exact.max()), np.uint8)


@feature("signature_digest")
def look_digest(analysis: Analysis) -> Array:
    return digest(unit(analysis[look]))


@feature("view_size")
def view_size(analysis: Analysis) -> Array:
    """The square root of the thing's area in the frame's pixels, and 1 if the frame's edge cuts it off."""
    image, share = analysis.image, analysis[figure][..., 3].mean() / 255
    if image is None or not image.HasField("sighting"):
        return np.array([np.sqrt(share * analysis.rgb[..., 0].size), 0], np.float32)
    box = image.sighting.box
    clearance = min(box.x, box.y, image.width - box.x - box.width, image.height - box.y - box.height)
    return np.array([np.sqrt(share * box.width * box.height), clearance <= _EDGE], np.float32)


@feature("query_looks")
def query_looks(query: Analysis) -> Array:
    """Signatures for a box drawn loosely round the thing and for one that it fills, then with a shadow."""
    figures = [query[figure], figure_filling(query.rgb)]
    return np.stack([signature(each) for each in (*figures, *map(with_shadow, figures))])


@feature("glimpse")
def glimpse(analysis: Analysis) -> Array:
    """A small grey copy, which still shows where each thing in a frame is."""
    return glimpse_of(analysis.rgb)


@feature("glimpse_direction")
def glimpse_direction(analysis: Analysis) -> Array:
    return direction_of(analysis[glimpse])


def glimpse_of(rgb: Array) -> Array:
    return cv2.resize(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY), GLIMPSE_SIZE, interpolation=cv2.INTER_AREA)


def direction_of(small: Array) -> Array:
    smaller = cv2.resize(small.astype(np.float32), _SCANNED_SIZE, interpolation=cv2.INTER_AREA).ravel()
    return unit(smaller - smaller.mean())


LOOKS = Space(look_digest, "dense", DIGEST_SIZE)
GLIMPSES = Space(glimpse_direction, "dense", _SCANNED_SIZE[0] * _SCANNED_SIZE[1])

LOOKS_FAMILY = Family(
    "looks", version=1, kinds=(KIND_CROP, KIND_VIEW), spaces=(LOOKS,), record=(look, view_size)
)
MOMENTS_FAMILY = Family(
    "moments", version=1, kinds=(KIND_MOMENT, KIND_TRACK), spaces=(GLIMPSES,), record=(glimpse,)
)
