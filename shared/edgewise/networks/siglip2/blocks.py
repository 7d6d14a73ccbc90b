"""The transformer block that both towers are made of, in float or in int8. Tokens are 1 x count x size."""

from collections.abc import Mapping

import numpy as np

from edgewise.networks.graph import FUSED, Graph, floats, quantize, under
from edgewise.networks.siglip2 import SIZE
from edgewise.vision.arrays import Array

BLOCKS = 12
HEADS = 12
HEAD_SIZE = SIZE // HEADS
EPSILON = 1e-6
_OUT = "self_attn.out_proj"
#: At 1 all inputs get the same peak, and at 0 all weights the same size.
_EVENING = 0.7


class Block:
    """One block's nodes.

    `ranges` has the mean of each channel that is rounded to int8, and its usual peak from that mean. Without
    them the block is in float, and taps the values that they are measured on.
    """

    def __init__(
        self, graph: Graph, weights: Mapping[str, Array], ranges: Mapping[str, Array], number: int
    ) -> None:
        self._graph = graph
        self._prefix = f"encoder.layers.{number}."
        self._weights = under(weights, self._prefix)
        self._ranges = {name: rows.astype(np.float32) for name, rows in under(ranges, self._prefix).items()}
        self._value_scales = self._evening_scales(_OUT, self._layer(_OUT)[0]) if ranges else np.ones(SIZE)

    def attend(self, x: str, counts: str = "") -> str:
        """A token that stands for `counts` patches draws the attention of that many."""
        node = self._graph.node
        apart = self._graph.node_with_outputs(3, "Split", self._queries_keys_values(x), axis=2, num_outputs=3)
        bias = ""
        if counts:
            length = node("Shape", counts)
            bias = node(
                "Expand", node("Log", counts), node("Concat", np.array([1, 1]), length, length, axis=0)
            )
        mixed = node("MultiHeadAttention", *apart, "", "", bias, num_heads=HEADS, scale=1.0, domain=FUSED)
        return self._after_attention(x, mixed)

    def attend_openly(self, x: str, counts: str) -> tuple[str, str]:
        """As `attend`, but slower, and with the attention itself: heads x tokens x tokens."""
        node = self._graph.node
        together = node("Reshape", self._queries_keys_values(x), np.array([-1, 3 * HEADS, HEAD_SIZE]))
        by_head = node("Transpose", together, perm=[1, 0, 2])
        queries, keys, values = self._graph.node_with_outputs(3, "Split", by_head, num_outputs=3)
        logits = node("FusedMatMul", queries, keys, transB=1, domain=FUSED)
        attention = node("Softmax", node("Add", logits, node("Log", counts)))
        mixed = node("Transpose", node("MatMul", attention, values), perm=[1, 0, 2])
        mixed = node("Reshape", mixed, np.array([1, -1, SIZE]))
        return self._after_attention(x, mixed), attention

    def feed_forward(self, x: str, busiest: int = 0) -> str:
        """With `busiest`, only so many hidden neurons are passed on: those that this input excites most."""
        node = self._graph.node
        hidden = self._normalised_linear(x, "layer_norm2", *self._layer("mlp.fc1"))
        hidden = node("FastGelu", hidden, domain=FUSED)
        if not self._ranges:
            return node("Add", x, self._float_linear(hidden, "mlp.fc2"))

        weight, bias = self._layer("mlp.fc2")
        integers, scales, bias = _rounded(weight, bias, self._ranges["mlp.fc2"][0], in_pairs=not busiest)
        rows: str | Array = integers
        if busiest:
            ones = node("Expand", floats(1), node("Shape", hidden, end=2))
            energy = node("Reshape", node("MatMul", ones, node("Mul", hidden, hidden)), np.array([-1]))
            effect = node("Mul", energy, np.square(weight).sum(axis=0))
            chosen = self._graph.node_with_outputs(2, "TopK", effect, np.array([busiest]), sorted=0)[1]
            everywhere = node("Concat", node("Shape", hidden, end=2), np.array([1]), axis=0)
            hidden = node("GatherElements", hidden, node("Expand", chosen, everywhere), axis=2)
            rows = node("Gather", integers, chosen)
        # A few tokens have values a thousand times the others', so each token is rounded on its own scale.
        peaks = node("Max", node("ReduceMax", hidden, np.array([2])), floats(1))
        update = self._graph.integer_linear(node("Div", hidden, peaks), rows, scales)
        return node("Add", x, node("Add", node("Mul", update, peaks), bias))

    def centred(self, x: str) -> str:
        """The tokens as the feed-forward layers see them, less their usual value."""
        gain, shift = self._layer("layer_norm2")
        return self._graph.node(
            "LayerNormalization", x, gain, shift - self._ranges["layer_norm2"][0], epsilon=EPSILON
        )

    def _queries_keys_values(self, x: str) -> str:
        layers = (self._layer(f"self_attn.{role}_proj") for role in "qkv")
        weight, bias = map(np.concatenate, zip(*layers, strict=True))
        gain = np.repeat(floats(HEAD_SIZE**-0.5, 1, 1), SIZE)
        gain[-SIZE:] /= self._value_scales
        return self._normalised_linear(x, "layer_norm1", weight * gain[:, None], bias * gain)

    def _after_attention(self, x: str, mixed: str) -> str:
        weight, bias = self._layer(_OUT)
        if self._ranges:
            mean = self._ranges[_OUT][0] / self._value_scales
            update = self._graph.integer_linear(
                mixed, *_rounded(weight * self._value_scales, bias, mean, True)
            )
        else:
            update = self._float_linear(mixed, _OUT)
        return self._graph.node("Add", x, update)

    def _normalised_linear(self, x: str, norm: str, weight: Array, bias: Array) -> str:
        """For int8, the norm also centres the channels and evens them out."""
        gain, shift = self._layer(norm)
        if not self._ranges:
            x = self._graph.node("LayerNormalization", x, gain, shift, epsilon=EPSILON)
            return self._graph.linear(self._graph.tap(self._prefix + norm, x), weight, bias, quantized=False)
        mean, scale = self._ranges[norm][0], self._evening_scales(norm, weight)
        x = self._graph.node("LayerNormalization", x, gain / scale, (shift - mean) / scale, epsilon=EPSILON)
        return self._graph.integer_linear(x, *quantize(weight * scale, in_pairs=True), bias + weight @ mean)

    def _float_linear(self, x: str, layer: str) -> str:
        x = self._graph.tap(self._prefix + layer, x)
        return self._graph.linear(x, *self._layer(layer), quantized=False)

    def _evening_scales(self, name: str, weight: Array) -> Array:
        """Dividing a layer's inputs by these, and multiplying its weights, leaves less to be lost in int8.

        It is SmoothQuant (Xiao et al. 2023), and costs nothing: the layer before does the dividing.
        """
        peaks = self._ranges[name][1]
        scales: Array = peaks**_EVENING / np.linalg.norm(weight, axis=0) ** (1 - _EVENING)
        return scales

    def _layer(self, name: str) -> tuple[Array, Array]:
        return self._weights[f"{name}.weight"], self._weights[f"{name}.bias"]


def _rounded(weight: Array, bias: Array, mean: Array, in_pairs: bool) -> tuple[Array, Array, Array]:
    """Integers, their scales, and a bias that gives back what rounding takes from the `mean` input."""
    integers, scales = quantize(weight, in_pairs)
    return integers, scales, bias + mean @ (weight.T - integers * scales)
