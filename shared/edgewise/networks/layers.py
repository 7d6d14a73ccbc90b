"""A block's linear layers, in float or in calibrated int8. Tokens are 1 x count x size."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from edgewise.networks.graph import Graph, floats, quantize, under
from edgewise.vision.arrays import Array

EPSILON = 1e-6


class Layer(NamedTuple):
    """Of a linear layer (outputs x inputs), or of a norm."""

    weight: Array
    bias: Array

    @classmethod
    def named(cls, weights: Mapping[str, Array], *names: str) -> "Layer":
        """Several stand side by side."""
        return cls(*(np.concatenate([weights[f"{name}.{part}"] for name in names]) for part in cls._fields))

    def times(self, gain: Array) -> "Layer":
        """With each output multiplied by its `gain`."""
        return Layer(self.weight * gain[:, None], self.bias * gain)


class Layers:
    """`ranges` has, under each layer's name, its input channels' means and their usual peaks from those.

    Without them the layers are in float, and tap the values that the ranges are measured on.
    At an `evening` of 1 all inputs get the same peak, and at 0 all weights the same size.
    """

    def __init__(self, graph: Graph, ranges: Mapping[str, Array], prefix: str, evening: float) -> None:
        self._graph = graph
        self._prefix = prefix
        self._evening = evening
        self.ranges = {name: rows.astype(np.float32) for name, rows in under(ranges, prefix).items()}

    def after_norm(self, x: str, name: str, norm: Layer, layer: Layer) -> str:
        """For int8, the norm also centres the channels and evens them out."""
        if not self.ranges:
            return self.in_float(normalised(self._graph, x, norm), name, layer)
        mean, scales = self.ranges[name][0], self.evening_scales(name, layer)
        x = normalised(self._graph, x, Layer(norm.weight / scales, (norm.bias - mean) / scales))
        integers = quantize(layer.weight * scales, in_pairs=True)
        return self._graph.integer_linear(x, *integers, layer.bias + layer.weight @ mean)

    def linear(self, x: str, name: str, layer: Layer, is_evened: bool = False) -> str:
        """If `is_evened`, the layer before has divided `x` by `evening_scales`."""
        if not self.ranges:
            return self.in_float(x, name, layer)
        scales = self.evening_scales(name, layer) if is_evened else floats(1)
        evened = Layer(layer.weight * scales, layer.bias)
        return self._graph.integer_linear(x, *rounded(evened, self.ranges[name][0] / scales, in_pairs=True))

    def in_float(self, x: str, name: str, layer: Layer) -> str:
        return self._graph.linear(self._graph.tap(self._prefix + name, x), *layer)

    def evening_scales(self, name: str, layer: Layer) -> Array:
        """Dividing a layer's inputs by these, and multiplying its weights, leaves less to be lost in int8.

        It is SmoothQuant (Xiao et al. 2023), and costs nothing: the layer before does the dividing.
        """
        if not self.ranges:
            return np.ones(layer.weight.shape[1], np.float32)
        peaks, sizes = self.ranges[name][1], np.linalg.norm(layer.weight, axis=0)
        scales: Array = peaks**self._evening / sizes ** (1 - self._evening)
        return scales


def normalised(graph: Graph, x: str, norm: Layer) -> str:
    return graph.node("LayerNormalization", x, *norm, epsilon=EPSILON)


def rounded(layer: Layer, mean: Array, in_pairs: bool) -> tuple[Array, Array, Array]:
    """Integers, their scales, and a bias that gives back what rounding takes from the `mean` input."""
    integers, scales = quantize(layer.weight, in_pairs)
    return integers, scales, layer.bias + mean @ (layer.weight.T - integers * scales)
