"""Object proposals from grouped edges (Qi et al. 2015, section 4)."""

from collections.abc import Mapping

import cv2
import numpy as np

from edgewise.errors import InvalidInputError
from edgewise.models import shipped_model
from edgewise.vision.arrays import Array, checked_rgb
from edgewise.vision.edges.forest import detect_edges
from edgewise.vision.edges.fragments import trace_fragments
from edgewise.vision.grouping.box_cues import EdgeLayout
from edgewise.vision.grouping.box_search import search_boxes, suppress
from edgewise.vision.grouping.groups import group_fragments

#: The two sides of equation 5 differ in the power of the box's area by which hull / n is divided.
_AREA_POWERS = {"closure": 0, "closure_per_area": 2}
SCORES = ("learned", *_AREA_POWERS)
#: `propose_objects` shrinks larger images to this longer side.
SIDE = 500
#: What a box loses, in log odds, for each unit of IoU with a better one.
_CROWDING = 6.0


def propose_objects(rgb: Array, limit: int = 1000, *, score: str = "learned", cues: str = "both") -> Array:
    """Boxes that are likely to hold an object each.

    Args:
        rgb: uint8, height x width x 3.
        limit: the most boxes to return. A lower limit also searches fewer and larger windows.
        score: "learned", or a reading of the paper's equation 5: "closure" is its left side, hull / n,
            and "closure_per_area" its right side, hull / (n area²).
        cues: the Gestalt cues that group the edges, as in `group_fragments`.

    Returns:
        int32, N x 4: x, y, width and height, best first. An image with no edges has none.
    """
    rgb = checked_rgb(rgb)
    size = np.ceil(np.multiply(rgb.shape[1::-1], min(SIDE / max(rgb.shape), 1)) - 1e-6).astype(int)
    layout = lay_out_edges(detect_edges(cv2.resize(rgb, size.tolist(), interpolation=cv2.INTER_AREA)), cues)
    return propose_boxes(layout, rgb.shape[:2], limit, score)


def lay_out_edges(edges: Array, cues: str = "both") -> EdgeLayout:
    """Trace and group an edge map, faint edges included: small objects often have no others."""
    fragments = trace_fragments(edges, threshold=0.07, max_fragments=1000)
    return EdgeLayout(fragments, group_fragments(fragments, cues), *edges.shape)


def propose_boxes(
    layout: EdgeLayout,
    shape: tuple[int, ...],
    limit: int,
    score: str = "learned",
    model: Mapping[str, Array] | None = None,
) -> Array:
    """`propose_objects` from grouped edges, for an image of `shape` that they span at any scale."""
    if score not in SCORES:
        raise InvalidInputError(f"no score is called {score!r}: choose {', '.join(SCORES)}")
    if not isinstance(limit, int | np.integer) or limit < 1:
        raise InvalidInputError(f"the limit must be a whole number of at least 1, not {limit!r}")
    if score == "learned":
        boxes = candidate_boxes(layout, limit)
        odds = _log_odds(layout.cues(boxes), model or shipped_model("proposals"))
        boxes = suppress(boxes, odds, limit, _CROWDING)
    else:
        boxes = _paper_boxes(layout, limit, _AREA_POWERS[score])
    scale = np.array([shape[1] / layout.width, shape[0] / layout.height])
    corners = np.rint(boxes[:, :2] * scale)
    return np.hstack([corners, np.rint(boxes[:, 2:] * scale) - corners]).astype(np.int32)


def candidate_boxes(layout: EdgeLayout, limit: int) -> Array:
    """The boxes from which the learned score picks `limit`, as left, top, right and bottom."""
    return search_boxes(layout.enclosure, layout.height, layout.width, *_effort(layout, limit))


def _effort(layout: EdgeLayout, limit: int) -> tuple[float, int]:
    """The least area of a window, and how many to refine. Small boxes seldom make a short list."""
    share = np.clip(0.4 / limit, 0.002, 0.012)
    return max(share * layout.height * layout.width, 16), min(800 + 5 * int(limit), 30_000)


def _log_odds(cues: Array, model: Mapping[str, Array]) -> Array:
    hidden = np.maximum(cues @ model["hidden_weights"] + model["hidden_bias"], 0)
    return np.asarray(hidden @ model["weights"])


def _paper_boxes(layout: EdgeLayout, limit: int, area_power: int) -> Array:
    def equation_5(boxes: Array) -> Array:
        hull, groups = layout.closure(boxes)
        area = np.prod(boxes[:, 2:] - boxes[:, :2], axis=1, dtype=float)
        return np.asarray(hull / np.maximum(groups, 1) / area**area_power)

    boxes = search_boxes(equation_5, layout.height, layout.width, *_effort(layout, limit))
    return suppress(boxes, np.log(equation_5(boxes)), limit)
