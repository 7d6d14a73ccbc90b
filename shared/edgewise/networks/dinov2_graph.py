"""DINOv2 (Oquab et al. 2023) as an ONNX graph, from its weights under the names that the hub has."""

import math
from collections.abc import Mapping

import numpy as np
from onnx import TensorProto

from edgewise.networks.graph import FUSED, Graph, floats, under
from edgewise.networks.layers import Layer, Layers, normalised
from edgewise.networks.merging import Merged, cosine_distances, merge, merging_costs, unmerged
from edgewise.vision.arrays import Array

BLOCKS = 12
_HEADS = 6
_HEAD_SIZE = 64
_EVENING = 0.6
_MEAN = 255 * floats(0.485, 0.456, 0.406)
_DEVIATION = 255 * floats(0.229, 0.224, 0.225)
#: Patches merge halfway through this block, and the boxes' tokens begin after it. The earlier blocks attend
#: by position, which a merge blurs.
_MERGING_BLOCK = 5
#: In a merge, a patch weighs 1, plus this much for each average patch's share of the class token's attention.
_ATTENTION_WEIGHT = 2.0
_INPUTS: dict[str, list[int | str]] = {
    "patches": [1, "patches", "pixels"],
    "down": ["rows", "trained"],
    "across": ["columns", "trained"],
    "coverage": ["boxes", "patches"],
    "kept": [1],
}


def build_graph(weights: Mapping[str, Array], ranges: Mapping[str, Array], tapped: bool = False) -> bytes:
    """A graph that gives a class token for each row of `coverage` and then the patches, as tokens x size.

    `coverage` is how much each class token sees of each patch. The first is the network's own, and sees all.
    The other inputs are `patches` (pixels in 0..255), `down` and `across` (which resample the trained grid
    of positions), and how many tokens are `kept` of the patches. Without `ranges` it is in float.
    """
    graph = Graph()
    node = graph.node
    blocks = [Block(graph, weights, ranges, number) for number in range(BLOCKS)]
    x = embed(graph, under(weights, "embeddings."), "down", "across")
    for block in blocks[:_MERGING_BLOCK]:
        x = block.feed_forward(block.attend(x)[0])
    x, merged = _merging(graph, blocks[_MERGING_BLOCK], x)

    boxes = node("Shape", "coverage", end=1)
    whole, tokens = _split(graph, x, np.array([1]))
    copies = node("Expand", whole, node("Concat", boxes, np.array([1]), axis=0))
    x, bias = node("Concat", copies, tokens, axis=1), _attention_bias(graph, merged, boxes)
    for block in blocks[_MERGING_BLOCK + 1 :]:
        x = block.feed_forward(block.attend(x, bias)[0])

    copies, tokens = _split(graph, normalised(graph, x, Layer.named(weights, "layernorm")), boxes)
    patches = node("Gather", tokens, node("ArgMax", merged.members, keepdims=0), axis=1)
    return graph.to_bytes(_INPUTS, node("Concat", copies, patches, axis=1), tapped)


def embed(graph: Graph, weights: Mapping[str, Array], down: str | Array, across: str | Array) -> str:
    filters, bias = Layer.named(weights, "patch_embeddings.projection")
    filters = filters.transpose(0, 2, 3, 1) / _DEVIATION
    patches = graph.linear(
        "patches", filters.reshape(len(bias), -1), bias - (filters @ _MEAN).sum(axis=(1, 2))
    )

    trained = weights["position_embeddings"][0]
    side = math.isqrt(len(trained) - 1)
    rows = graph.node("MatMul", down, trained[1:].reshape(side, -1))
    grid = graph.node("MatMul", across, graph.node("Reshape", rows, np.array([-1, side, len(bias)])))
    positions = graph.node("Reshape", grid, np.array([1, -1, len(bias)]))
    return graph.node(
        "Concat", weights["cls_token"] + trained[0], graph.node("Add", patches, positions), axis=1
    )


def _merging(graph: Graph, block: "Block", x: str) -> tuple[str, Merged]:
    """A block that keeps the patches which cost most to merge: unlike any other, or much attended to."""
    node = graph.node
    x, queries, keys = block.attend(x)
    whole, patches = _split(graph, x, np.array([1]))
    distances = cosine_distances(graph, normalised(graph, patches, block.layer("norm2")))

    query, keys = _split(graph, queries, np.array([1]))[0], _split(graph, keys, np.array([1]))[1]
    by_head = node("Reshape", node("Mul", query, keys), np.array([-1, _HEADS, _HEAD_SIZE]))
    attention = node("Softmax", node("ReduceSum", by_head, np.array([2]), keepdims=0), axis=0)
    drawn = node("ReduceMean", attention, np.array([1]), keepdims=0)
    weights = node("Add", node("Mul", drawn, floats(_ATTENTION_WEIGHT)), node("ReduceMean", drawn))

    costs, count = merging_costs(graph, distances, weights), node("Cast", "kept", to=TensorProto.INT64)
    kept = graph.node_with_outputs(2, "TopK", costs, count)[1]
    merged = merge(graph, unmerged(graph, patches), distances, kept)
    return block.feed_forward(node("Concat", whole, merged.x, axis=1)), merged


def _attention_bias(graph: Graph, merged: Merged, boxes: str) -> str:
    """Each class token sees itself and its share of each patch. The patches see what the first one does.

    So a box's token sums its box up as the first does the picture, and leaves the rest of the pass as it was.
    """
    node = graph.node
    itself = node("EyeLike", node("ConstantOfShape", node("Concat", boxes, boxes, axis=0)))
    shares = node("FusedMatMul", "coverage", merged.members, transB=1, domain=FUSED)
    rows = node("Log", node("Concat", itself, shares, axis=1))
    firsts = node("Expand", np.array([0]), node("Shape", merged.counts))
    return node("Unsqueeze", node("Concat", rows, node("Gather", rows, firsts), axis=0), np.array([0, 1]))


def _split(graph: Graph, x: str, count: str | Array) -> tuple[str, str]:
    """The first `count` tokens, and the rest."""
    start, end, axis = np.array([0]), np.array([2**31]), np.array([1])
    return graph.node("Slice", x, start, count, axis), graph.node("Slice", x, count, end, axis)


class Block:
    def __init__(
        self, graph: Graph, weights: Mapping[str, Array], ranges: Mapping[str, Array], number: int
    ) -> None:
        prefix = f"encoder.layer.{number}."
        self._graph = graph
        self._weights = under(weights, prefix)
        self._inputs = Layers(graph, ranges, prefix, _EVENING)
        # In int8, the first block's outputs would lose what little there is in flat areas, such as paper.
        self._outputs = Layers(graph, ranges if number else {}, prefix, _EVENING)

    def attend(self, x: str, bias: str = "") -> tuple[str, str, str]:
        """The tokens after it, the queries and the keys."""
        graph = self._graph
        out = self.layer("attention.output.dense").times(self._weights["layer_scale1.lambda1"])
        scales = self._outputs.evening_scales("attention", out)
        gain = np.concatenate([np.full_like(scales, _HEAD_SIZE**-0.5), np.ones_like(scales), 1 / scales])
        roles = self.layer(*(f"attention.attention.{role}" for role in ("query", "key", "value")))
        together = self._inputs.after_norm(x, "norm1", self.layer("norm1"), roles.times(gain))
        queries, keys, values = graph.node_with_outputs(3, "Split", together, axis=2, num_outputs=3)
        mixed = graph.node(
            "MultiHeadAttention",
            queries,
            keys,
            values,
            "",
            "",
            bias,
            num_heads=_HEADS,
            scale=1.0,
            domain=FUSED,
        )
        return (
            graph.node("Add", x, self._outputs.linear(mixed, "attention", out, is_evened=True)),
            queries,
            keys,
        )

    def feed_forward(self, x: str) -> str:
        hidden = self._inputs.after_norm(x, "norm2", self.layer("norm2"), self.layer("mlp.fc1"))
        hidden = self._graph.node("FastGelu", hidden, domain=FUSED)
        out = self.layer("mlp.fc2").times(self._weights["layer_scale2.lambda1"])
        return self._graph.node("Add", x, self._outputs.linear(hidden, "mlp.fc2", out))

    def layer(self, *names: str) -> Layer:
        return Layer.named(self._weights, *names)
