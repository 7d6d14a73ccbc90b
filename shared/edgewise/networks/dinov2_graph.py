"""DINOv2 (Oquab et al. 2023) as an ONNX graph, from its weights under the names that the hub has."""

import math
from collections.abc import Mapping

import numpy as np

from edgewise.networks.graph import FUSED, Graph, under
from edgewise.vision.arrays import Array

_BLOCKS = 12
_HEADS = 6
#: In int8, the first blocks lose what little there is in flat areas, such as a drawing's paper.
_FLOAT_BLOCKS = 2


def build_graph(weights: Mapping[str, Array], float_blocks: int = _FLOAT_BLOCKS) -> bytes:
    """A graph that gives the class tokens and then the patches' tokens, as 1 x tokens x size.

    Its inputs are `patches` (normalised pixels), `down` and `across` (which resample the trained grid of
    positions), `copies` (a zero for each class token) and `attention` (added to the logits).
    """
    graph = Graph()
    x = _embed(graph, under(weights, "embeddings."))
    for number in range(_BLOCKS):
        x = _block(graph, x, under(weights, f"encoder.layer.{number}."), number >= float_blocks)
    inputs: dict[str, list[int | str]] = {
        "patches": [1, "patches", "pixels"],
        "down": ["rows", "trained"],
        "across": ["columns", "trained"],
        "copies": [1, "copies", 1],
        "attention": [1, 1, "tokens", "tokens"],
    }
    return graph.to_bytes(inputs, _normalised(graph, x, under(weights, "layernorm.")))


def _embed(graph: Graph, weights: Mapping[str, Array]) -> str:
    filters, bias = (weights[f"patch_embeddings.projection.{part}"] for part in ("weight", "bias"))
    patches = graph.linear("patches", filters.transpose(0, 2, 3, 1).reshape(len(bias), -1), bias, False)

    trained = weights["position_embeddings"][0]
    side = math.isqrt(len(trained) - 1)
    rows = graph.node("MatMul", "down", trained[1:].reshape(side, -1))
    grid = graph.node("MatMul", "across", graph.node("Reshape", rows, np.array([-1, side, len(bias)])))
    positions = graph.node("Reshape", grid, np.array([1, -1, len(bias)]))

    class_tokens = graph.node("Add", "copies", weights["cls_token"] + trained[0])
    return graph.node("Concat", class_tokens, graph.node("Add", patches, positions), axis=1)


def _block(graph: Graph, x: str, weights: Mapping[str, Array], quantized: bool) -> str:
    def linear(x: str, *layers: str, scale: str = "") -> str:
        """Several layers side by side, with a layer scale folded in."""
        weight, bias = (
            np.concatenate([weights[f"{layer}.{part}"] for layer in layers]) for part in ("weight", "bias")
        )
        gain = weights[f"{scale}.lambda1"] if scale else np.ones_like(bias)
        return graph.linear(x, weight * gain[:, None], bias * gain, quantized)

    roles = (f"attention.attention.{role}" for role in ("query", "key", "value"))
    together = linear(_normalised(graph, x, under(weights, "norm1.")), *roles)
    apart = graph.node_with_outputs(3, "Split", together, axis=2, num_outputs=3)
    attended = graph.node("MultiHeadAttention", *apart, "", "", "attention", num_heads=_HEADS, domain=FUSED)
    x = graph.node("Add", x, linear(attended, "attention.output.dense", scale="layer_scale1"))

    hidden = graph.node("Gelu", linear(_normalised(graph, x, under(weights, "norm2.")), "mlp.fc1"))
    return graph.node("Add", x, linear(hidden, "mlp.fc2", scale="layer_scale2"))


def _normalised(graph: Graph, x: str, weights: Mapping[str, Array]) -> str:
    return graph.node("LayerNormalization", x, weights["weight"], weights["bias"], epsilon=1e-6)
