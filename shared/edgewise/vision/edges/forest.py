"""Structured Edges (Dollár and Zitnick 2015): a forest whose leaves are patches of boundary."""

from collections.abc import Mapping

import cv2
import numpy as np

from edgewise.errors import LimitError
from edgewise.models import shipped_model
from edgewise.vision.arrays import Array, checked_rgb
from edgewise.vision.compiled import kernel
from edgewise.vision.edges.channels import CHANNELS, MARGIN, edge_channels

#: The side of a leaf's patch, in cells of 2 x 2 pixels.
PATCH = 8
#: A leaf's value where a full-strength boundary crosses a cell.
LEAF_UNIT = 250
#: Brings the clearest boundaries to about 1.
_GAIN = 0.72
#: Added to the mean boundary strength, so that a scene with no edges is not amplified without bound.
_PLAIN_SCENE = 0.02
#: All the trees visit this many rows of cells before moving on, while those are in the cache.
_BAND = 16
_SHARPENING = 0.6
_FLOOR = 0.04
#: Keeps every offset into the channels within 32 bits.
_MAX_PIXELS = 150_000_000


def detect_edges(rgb: Array, forest: Mapping[str, Array] | None = None) -> Array:
    """How likely each pixel is to lie on the boundary of an object.

    Args:
        rgb: uint8, height x width x 3.
        forest: a model from `edgewise train edges`. The default is the shipped one.

    Returns:
        float32 in 0..1, height x width, and zero except on the crest of each edge.
    """
    rgb = checked_rgb(rgb)
    forest = shipped_model("edges") if forest is None else forest
    height, width = rgb.shape[:2]
    if (height + 4 * MARGIN) * (width + 4 * MARGIN) > _MAX_PIXELS:
        raise LimitError(f"{width} x {height} pixels are too many to detect edges in: shrink the image first")
    padded = cv2.copyMakeBorder(rgb, 0, -height % 4, 0, -width % 4, cv2.BORDER_REFLECT)
    layers, gradient = edge_channels(padded)
    boundary = cv2.GaussianBlur(predict_boundary(layers, forest), (3, 3), 0.55)
    # People draw about as many boundaries in a plain scene as in a busy one.
    boundary *= _GAIN / (max(cv2.mean(boundary)[0], 0) + _PLAIN_SCENE) ** 0.5
    return _sharpen_and_thin(boundary, gradient)[:height, :width].copy()


def _sharpen_and_thin(boundary: Array, gradient: Array) -> Array:
    """Bring the cells' boundary map to full size, draw it toward the image's gradient, and thin it."""
    soft = cv2.resize(boundary, gradient.shape[::-1], interpolation=cv2.INTER_CUBIC)
    contrast = (cv2.GaussianBlur(gradient, (7, 7), 1.3) + 6) / (cv2.blur(gradient, (7, 7)) + 6)
    sharp = np.pad(soft * (1 + _SHARPENING * (contrast - 1)), 1, "reflect")
    return _keep_crests(sharp, cv2.GaussianBlur(sharp, (9, 9), 1.6))


def predict_boundary(layers: Array, forest: Mapping[str, Array], spacing: int = 4) -> Array:
    """float32, for each cell: the sum over the trees of the mean of the leaves' patches that cover it.

    Each tree is asked on every other row, at cells `spacing` apart (2 or 4). Neighbours ask different trees.
    """
    offsets = probe_offsets(forest["probes"], np.array(layers.strides))
    leaves = _find_leaves(layers, offsets, forest["splits"], forest["roots"], spacing)
    total = _add_patches(leaves, forest["patches"].reshape(-1, PATCH**2))
    inner = total[PATCH // 2 : -PATCH // 2, PATCH // 2 : -PATCH // 2]
    return np.asarray(inner * np.float32(2 * spacing / PATCH**2 / LEAF_UNIT))


@kernel
def probe_offsets(probes: Array, strides: Array) -> Array:
    """Where each of N x 2 probes (layer, row, column, channel) lies, from the corner of a cell's window."""
    offsets = np.empty((len(probes), 2), np.uint32)
    for i in range(len(probes)):
        for side in range(2):
            layer, row, column = probes[i, side, 0], probes[i, side, 1], probes[i, side, 2]
            offsets[i, side] = layer * strides[0] + row * strides[1] + column * CHANNELS + probes[i, side, 3]
    return offsets


@kernel
def _find_leaves(layers: Array, offsets: Array, splits: Array, roots: Array, spacing: int) -> Array:
    """uint32, rows x columns x N: the leaves that each cell reaches, or the blank leaf 0."""
    rows, columns = layers.shape[1] - 2 * MARGIN, layers.shape[2] - 2 * MARGIN
    leaves = np.zeros((rows, columns, -(-len(roots) // (2 * spacing))), np.uint32)
    walkers = np.empty((3, _BAND * columns), np.uint32)
    for top in range(0, rows, _BAND):
        for tree, root in enumerate(roots):
            count = np.int64(0)
            for y in range(top + tree % 2, min(top + _BAND, rows), 2):
                for x in range((tree + tree // 2 + y // 2 * 2) % spacing, columns, spacing):
                    walkers[0, count] = root
                    walkers[1, count] = y * layers.strides[1] + x * CHANNELS
                    walkers[2, count] = (y * columns + x) * leaves.shape[2] + tree // (2 * spacing)
                    count += 1
            _descend(layers.ravel(), offsets.ravel(), splits.ravel(), walkers, count, leaves.ravel())
    return leaves


@kernel
def _descend(
    values: Array, offsets: Array, splits: Array, walkers: Array, count: np.int64, leaves: Array
) -> None:
    """Walk many windows down one tree together and with no branches, so that their memory reads overlap.

    A split is (shift, span, inside, outside). A window goes to the node `inside` if the difference of the
    two probes, plus `shift`, lies in 0..span. Children follow their parents, and leaves follow all splits.
    The last split has no children, and stands in for every leaf.
    """
    nodes, corners, slots = walkers[0], walkers[1], walkers[2]
    last = np.uint32(len(splits) // 4 - 1)
    while count:
        for _ in range(4):
            for i in range(count):
                node, corner = np.int64(min(nodes[i], last)), corners[i]
                difference = values[corner + offsets[2 * node]] - values[corner + offsets[2 * node + 1]]
                outside = np.uint32(difference + splits[4 * node]) > splits[4 * node + 1]
                nodes[i] = max(nodes[i], splits[4 * node + 2 + outside])
        walking = np.uint32(0)
        for i in range(count):
            node, corner, slot = nodes[i], corners[i], slots[i]
            leaves[slot] = node - last
            nodes[walking], corners[walking], slots[walking] = node, corner, slot
            walking += np.uint32(node < last)
        count = np.int64(walking)


@kernel
def _add_patches(leaves: Array, patches: Array) -> Array:
    """The sum of all the leaves' patches, each with its corner on its cell."""
    rows, columns, slots = leaves.shape
    total = np.zeros((rows + PATCH, columns + PATCH), np.float32)
    # Patches are stored row by row, so one that lies a row lower adds to the next run of a column's strip.
    strips = np.zeros((columns, (rows + PATCH) * PATCH), np.int16)
    for y in range(rows):
        for x in range(columns):
            for slot in range(slots):
                leaf = leaves[y, x, slot]
                for k in range(patches.shape[1]):
                    strips[x, y * PATCH + k] += patches[leaf, k]
    for y in range(rows + PATCH):
        for k in range(PATCH):
            for x in range(columns):
                total[y, x + k] += np.float32(strips[x, y * PATCH + k])
    return total


@kernel
def _keep_crests(edges: Array, guide: Array) -> Array:
    """Non-maximum suppression, across the direction in which `guide` curves down most. Both are padded."""
    height, width = edges.shape[0] - 2, edges.shape[1] - 2
    thin = np.empty((height, width), np.float32)
    zero, half, one = np.float32(0), np.float32(0.5), np.float32(1)
    for y in range(height):
        up, row, down = edges[y], edges[y + 1], edges[y + 2]
        above, level, below = guide[y], guide[y + 1], guide[y + 2]
        for x in range(width):
            cosine = above[x + 1] + below[x + 1] - level[x] - level[x + 2]
            sine = half * (above[x + 2] + below[x] - above[x] - below[x + 2])
            slope = abs(sine) / (np.sqrt(cosine * cosine + sine * sine) + abs(cosine) + np.float32(1e-12))
            west, here, east, north, south = row[x], row[x + 1], row[x + 2], up[x + 1], down[x + 1]
            north_west, north_east, south_west, south_east = up[x], up[x + 2], down[x], down[x + 2]
            before, after = (west, east) if cosine > 0 else (north, south)
            upper, lower = (north_west, south_east) if sine > 0 else (north_east, south_west)
            if (cosine > 0) & (sine <= 0):
                upper, lower = lower, upper
            before += slope * (upper - before)
            after += slope * (lower - after)
            # On the flank of an edge the map curves up, and ripples along it would pass for crests.
            concave = above[x + 1] + below[x + 1] + level[x] + level[x + 2] < np.float32(4) * level[x + 1]
            crest = concave & (here > before) & (here >= after) & (here > np.float32(_FLOOR))
            thin[y, x] = min(here, one) if crest else zero
    return thin
