"""The colour layouts of boxes where a thing may be. They find what has too little texture for keypoints."""

import numpy as np

from edgewise.analysis.family import Space
from edgewise.analysis.feature import Analysis, feature
from edgewise.analysis.features.crawled import crawled_objects
from edgewise.analysis.features.keypoints import picture_size
from edgewise.analysis.features.proposals import object_boxes
from edgewise.analysis.features.regions import region_labels
from edgewise.vision.arrays import Array
from edgewise.vision.thumbnails import templates
from edgewise.vision.thumbnails.candidate_boxes import choose_boxes, region_boxes
from edgewise.vision.thumbnails.templates import LAYOUT_SIZE, Thumbnail

_BOXES = 14


@feature("thumbnail")
def thumbnail(analysis: Analysis) -> Thumbnail:
    return templates.make_thumbnail(analysis.rgb)


@feature("spots")
def layout_boxes(analysis: Analysis) -> Array:
    """uint8 rows of x, y, width and height, in 255ths of the picture's sides. The first is all of it."""
    proposed = analysis[object_boxes] / np.tile(analysis[picture_size], 2)
    sources = analysis[crawled_objects].boxes(), proposed, region_boxes(analysis[region_labels])
    return np.asarray(np.rint(255 * choose_boxes(sources, _BOXES)), np.uint8)


@feature("spot_codes")
def layout_codes(analysis: Analysis) -> Array:
    """int8: the colour layout of each box, times 127."""
    poses = templates.box_poses(analysis[layout_boxes] / 255)
    layouts = templates.layouts(templates.templates_at(analysis[thumbnail], poses))
    return np.asarray(np.rint(127 * layouts), np.int8)


@feature("spot_layouts")
def colour_layouts(analysis: Analysis) -> Array:
    return analysis[layout_codes] / np.float32(127)


@feature("query_template")
def query_template(analysis: Analysis) -> Array:
    return templates.make_template(analysis.rgb)


@feature("query_layout")
def query_layout(analysis: Analysis) -> Array:
    return templates.layouts(analysis[query_template][None])


COLOUR_LAYOUTS = Space(colour_layouts, "multi", LAYOUT_SIZE)
