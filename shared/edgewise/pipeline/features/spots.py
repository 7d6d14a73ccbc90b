"""Spots: the boxes of a picture where a thing may be. They find what has too little texture for keypoints."""

import numpy as np

from edgewise.pipeline.family import Space
from edgewise.pipeline.features.crawled import crawled_objects
from edgewise.pipeline.features.keypoints import picture_size
from edgewise.pipeline.features.proposals import object_boxes
from edgewise.pipeline.features.regions import region_labels
from edgewise.pipeline.frame import Frame, feature
from edgewise.vision import thumbnails
from edgewise.vision.arrays import Array
from edgewise.vision.spots import choose_spots, region_boxes
from edgewise.vision.thumbnails import LAYOUT_SIZE, Thumbnail

_SPOTS = 14


@feature("thumbnail")
def thumbnail(frame: Frame) -> Thumbnail:
    return thumbnails.make_thumbnail(frame.rgb)


@feature("spots")
def spots(frame: Frame) -> Array:
    """uint8 rows of x, y, width and height, in 255ths of the picture's sides. The first is all of it."""
    proposed = frame[object_boxes] / np.tile(frame[picture_size], 2)
    sources = frame[crawled_objects].boxes(), proposed, region_boxes(frame[region_labels])
    return np.asarray(np.rint(255 * choose_spots(sources, _SPOTS)), np.uint8)


@feature("spot_codes")
def spot_codes(frame: Frame) -> Array:
    """int8: the colour layout of each spot, times 127."""
    poses = thumbnails.box_poses(frame[spots] / 255)
    layouts = thumbnails.layouts(thumbnails.templates_at(frame[thumbnail], poses))
    return np.asarray(np.rint(127 * layouts), np.int8)


@feature("spot_layouts")
def spot_layouts(frame: Frame) -> Array:
    return frame[spot_codes] / np.float32(127)


@feature("query_template")
def query_template(frame: Frame) -> Array:
    return thumbnails.make_template(frame.rgb)


@feature("query_layout")
def query_layout(frame: Frame) -> Array:
    return thumbnails.layouts(frame[query_template][None])


SPOTS = Space(spot_layouts, "multi", LAYOUT_SIZE)
