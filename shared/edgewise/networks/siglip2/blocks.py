"""The transformer block that both towers are made of, in float or in int8. Tokens are 1 x count x size."""

from collections.abc import Mapping

import numpy as np

from edgewise.networks.graph import FUSED, Graph, floats, under
from edgewise.networks.layers import Layer, Layers, normalised, rounded
from edgewise.networks.siglip2 import SIZE
from edgewise.vision.arrays import Array

BLOCKS = 12
HEADS = 12
HEAD_SIZE = SIZE // HEADS
_OUT = "self_attn.out_proj"
_EVENING = 0.7


class Block:
    """One block's nodes. Without `ranges` they are in float."""

    def __init__(
        self, graph: Graph, weights: Mapping[str, Array], ranges: Mapping[str, Array], number: int
    ) -> None:
        prefix = f"encoder.layers.{number}."
        self._graph = graph
        self._weights = under(weights, prefix)
        self._layers = Layers(graph, ranges, prefix, _EVENING)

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
        layers, out = self._layers, self._layer("mlp.fc2")
        hidden = layers.after_norm(x, "layer_norm2", self._layer("layer_norm2"), self._layer("mlp.fc1"))
        hidden = node("FastGelu", hidden, domain=FUSED)
        if not layers.ranges:
            return node("Add", x, layers.in_float(hidden, "mlp.fc2", out))

        integers, scales, bias = rounded(out, layers.ranges["mlp.fc2"][0], in_pairs=not busiest)
        rows: str | Array = integers
        if busiest:
            ones = node("Expand", floats(1), node("Shape", hidden, end=2))
            energy = node("Reshape", node("MatMul", ones, node("Mul", hidden, hidden)), np.array([-1]))
            effect = node("Mul", energy, np.square(out.weight).sum(axis=0))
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
        return normalised(self._graph, x, Layer(gain, shift - self._layers.ranges["layer_norm2"][0]))

    def _queries_keys_values(self, x: str) -> str:
        gain = np.repeat(floats(HEAD_SIZE**-0.5, 1, 1), SIZE)
        gain[-SIZE:] /= self._layers.evening_scales(_OUT, self._layer(_OUT))
        roles = self._layer(*(f"self_attn.{role}_proj" for role in "qkv")).times(gain)
        return self._layers.after_norm(x, "layer_norm1", self._layer("layer_norm1"), roles)

    def _after_attention(self, x: str, mixed: str) -> str:
        return self._graph.node("Add", x, self._layers.linear(mixed, _OUT, self._layer(_OUT), is_evened=True))

    def _layer(self, *names: str) -> Layer:
        return Layer.named(self._weights, *names)
