"""The algorithms: arrays in, arrays out. `rgb` is always uint8, height x width x 3."""

from typing import TYPE_CHECKING

from edgewise.runtime.lazy import lazy_names

if TYPE_CHECKING:
    from edgewise.vision.edges.forest import detect_edges
    from edgewise.vision.grouping.proposals import propose_objects
    from edgewise.vision.grouping.strokes import group_strokes
    from edgewise.vision.regions.colour_edges import cedd
    from edgewise.vision.regions.segmentation import segment_regions

__all__ = ["cedd", "detect_edges", "group_strokes", "propose_objects", "segment_regions"]

lazy_names(
    __name__,
    {
        "edges.forest": ["detect_edges"],
        "grouping.proposals": ["propose_objects"],
        "grouping.strokes": ["group_strokes"],
        "regions.colour_edges": ["cedd"],
        "regions.segmentation": ["segment_regions"],
    },
)
