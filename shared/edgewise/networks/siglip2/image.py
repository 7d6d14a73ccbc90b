"""The image tower: an embedding of the whole picture and of each of its boxes, from one pass."""

import math
from pathlib import Path
from typing import NamedTuple

import numpy as np

from edgewise.models import shipped_model
from edgewise.networks.runner import Runner
from edgewise.networks.siglip2 import SIGLIP2_BASE
from edgewise.networks.sources import Built
from edgewise.vision.arrays import Array, checked_rgb
from edgewise.vision.regions.pooling import box_coverage
from edgewise.vision.vectors import unit

_PATCH_SIDE = 16
_TRAINED_SIDE = 14
PATCHES = _TRAINED_SIDE**2
_MOST_OBLONG = 3
#: The network has learned to gather what the whole picture shows in these patches, all on its border.
#: They draw almost half of the head's attention.
_REGISTERS = np.array([1, 13, 28, 41, 55, 153, 167])


class Embeddings(NamedTuple):
    """Unit vectors, in float32."""

    whole: Array
    boxes: Array


class ImageTower:
    def __init__(self, graph: Path, positions: Path) -> None:
        self._run = Runner(graph)
        self._positions = np.load(positions)

    def __call__(self, rgb: Array, boxes: Array | None = None, patches: int = PATCHES) -> Embeddings:
        """One pass on the calling thread. `boxes` are N x 4: x, y, width and height, as fractions.

        The picture is squeezed to a square, as in training. With fewer `patches`, it keeps its proportions
        and costs that much less, which suits small crops.
        """
        embeddings = unit(self._run(**self.inputs(rgb, boxes, patches))[0])
        return Embeddings(embeddings[0], embeddings[1:])

    def inputs(self, rgb: Array, boxes: Array | None = None, patches: int = PATCHES) -> dict[str, Array]:
        rows, columns = _grid(checked_rgb(rgb).shape[0] / rgb.shape[1], patches)
        pixels = _patches(rgb, rows, columns)
        inside = box_coverage(np.zeros((0, 4)) if boxes is None else boxes, rows, columns)
        if patches == PATCHES:
            positions, registers = self._positions, _REGISTERS
        else:
            # The registers come on top of the grid, each with the pixels that lie at its place.
            down, across = (np.array(np.divmod(_REGISTERS, _TRAINED_SIDE)) + 0.5) / _TRAINED_SIDE
            beneath = (down * rows).astype(int) * columns + (across * columns).astype(int)
            registers = len(pixels) + np.arange(len(_REGISTERS))
            pixels = np.vstack([pixels, pixels[beneath]])
            positions = np.vstack([self._positions_of(rows, columns), self._positions[_REGISTERS]])
            inside = np.pad(inside, [(0, 0), (0, len(_REGISTERS))])
        marks = np.zeros(len(pixels), np.float32)
        marks[registers] = 1
        coverage = np.vstack([np.ones_like(marks), inside * (1 - marks)])
        return {"patches": pixels[None], "positions": positions, "registers": marks, "coverage": coverage}

    def _positions_of(self, rows: int, columns: int) -> Array:
        """A smaller grid takes the trained one's border and its middle, without the registers.

        Positions that are interpolated instead keep only a cosine of 0.79 with the full grid's embedding,
        where these keep 0.91.
        """
        down, across = (
            np.r_[0, np.arange(count - 2) + (_TRAINED_SIDE - count) // 2 + 1, _TRAINED_SIDE - 1]
            for count in (rows, columns)
        )
        places = (down[:, None] * _TRAINED_SIDE + across).ravel()
        inwards = np.where(places % _TRAINED_SIDE == _TRAINED_SIDE - 1, -1, 1)
        positions: Array = self._positions[places + inwards * np.isin(places, _REGISTERS)]
        return positions


def _grid(tallness: float, patches: int) -> tuple[int, int]:
    if patches == PATCHES:
        return _TRAINED_SIDE, _TRAINED_SIDE
    rows = math.sqrt(patches * min(max(tallness, 1 / _MOST_OBLONG), _MOST_OBLONG))
    down, across = (min(max(round(count), 2), _TRAINED_SIDE) for count in (rows, patches / rows))
    return down, across


def _patches(rgb: Array, rows: int, columns: int) -> Array:
    from PIL import Image  # its filter is the one that the network was published with

    resized = Image.fromarray(rgb).resize(
        (columns * _PATCH_SIDE, rows * _PATCH_SIDE), Image.Resampling.BILINEAR
    )
    pixels = np.asarray(resized, np.float32) / 127.5 - 1
    return pixels.reshape(rows, _PATCH_SIDE, columns, -1).swapaxes(1, 2).reshape(rows * columns, -1)


def _write_graph(weights: Path, path: Path) -> None:
    from edgewise.networks.siglip2.image_graph import build_image_graph  # only the first run loads onnx
    from edgewise.networks.siglip2.weights import tower_weights

    path.write_bytes(
        build_image_graph(tower_weights(weights, "vision_model."), shipped_model("image_ranges"))
    )


def _write_positions(weights: Path, path: Path) -> None:
    from edgewise.networks.siglip2.weights import tower_weights

    np.save(path, tower_weights(weights, "vision_model.embeddings.position_embedding.")["weight"])


FILES = (
    Built(SIGLIP2_BASE, "image-1.onnx", _write_graph),
    Built(SIGLIP2_BASE, "positions-1.npy", _write_positions),
)
