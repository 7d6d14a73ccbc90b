"""The text tower as an ONNX graph."""

from collections.abc import Mapping

import numpy as np

from edgewise.networks.graph import Graph
from edgewise.networks.layers import Layer, normalised
from edgewise.networks.siglip2 import SIZE
from edgewise.networks.siglip2.blocks import BLOCKS, Block
from edgewise.vision.arrays import Array


def build_text_graph(
    weights: Mapping[str, Array], ranges: Mapping[str, Array], tapped: bool = False
) -> bytes:
    """A graph from `tokens`, which are rows of the table, to their embedding. Without `ranges`, in float."""
    graph = Graph()
    positions = weights["embeddings.position_embedding.weight"]
    x = graph.node("Add", "tokens", positions)
    for number in range(BLOCKS):
        block = Block(graph, weights, ranges, number)
        x = block.attend(x)
        if number == BLOCKS - 1:  # the last token alone is read
            x = graph.node("Gather", x, np.array([-1]), axis=1)
        x = block.feed_forward(x)
    x = normalised(graph, x, Layer.named(weights, "final_layer_norm"))
    x = graph.linear(x, *Layer.named(weights, "head"))
    return graph.to_bytes({"tokens": [1, len(positions), SIZE]}, x, tapped)
