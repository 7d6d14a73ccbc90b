"""The image tower as an ONNX graph."""

from collections.abc import Mapping
from functools import partial

import numpy as np

from edgewise.networks.graph import FUSED, Graph, floats, under
from edgewise.networks.layers import Layer, normalised
from edgewise.networks.merging import NEVER, Merged, column, cosine_distances, merge, merging_costs, unmerged
from edgewise.networks.siglip2 import SIZE
from edgewise.networks.siglip2.blocks import BLOCKS, HEAD_SIZE, HEADS, Block
from edgewise.vision.arrays import Array

#: The blocks that merge tokens, with the cost up to which they do. Earlier, a merge does far more harm.
_MERGE_COSTS = {4: 0.22, 7: 0.17, 9: 0.17}
#: Beside the attention that it draws, each patch counts for this much in a merge.
_PATCH_WEIGHT = 0.5
#: In the last blocks a picture excites few of the 3,072 hidden neurons. This many are passed on.
_BUSIEST = {8: 1024, 9: 768, 10: 768, 11: 1024}
_INPUTS: dict[str, list[int | str]] = {
    "patches": [1, "patches", "pixels"],
    "positions": ["patches", SIZE],
    "registers": ["patches"],
    "coverage": ["boxes", "patches"],
}


def build_image_graph(
    weights: Mapping[str, Array], ranges: Mapping[str, Array], tapped: bool = False
) -> bytes:
    """A graph that gives an embedding for each row of `coverage`: how much each patch counts towards it.

    Its other inputs are `patches` (pixels in -1..1), their `positions`, and a 1 in `registers` for those that
    must not be merged. Without `ranges` it is the published network, in float.
    """
    graph = Graph()
    node = graph.node
    filters, bias = Layer.named(weights, "embeddings.patch_embedding")
    x = graph.linear("patches", filters.transpose(0, 2, 3, 1).reshape(SIZE, -1), bias)
    x, members, counts = unmerged(graph, node("Add", x, "positions"))
    for number in range(BLOCKS):
        block = Block(graph, weights, ranges, number)
        if ranges and number in _MERGE_COSTS:
            x, attention = block.attend_openly(x, counts)
            tokens = Merged(x, members, counts)
            x, members, counts = _merge(graph, tokens, block.centred(x), attention, _MERGE_COSTS[number])
        else:
            x = block.attend(x, counts if ranges and number > min(_MERGE_COSTS) else "")
        x = block.feed_forward(x, _BUSIEST.get(number, 0))

    x = normalised(graph, x, Layer.named(weights, "post_layernorm"))
    shares = node("FusedMatMul", "coverage", members, transB=1, domain=FUSED)
    pooled = _pool(graph, x, shares, under(weights, "head."))
    return graph.to_bytes(_INPUTS, _finish(graph, pooled, under(weights, "head.")), tapped=tapped)


def _merge(graph: Graph, tokens: Merged, features: str, attention: str, cost: float) -> Merged:
    """Merge each token into its nearest, unless that would cost more than `cost`.

    A token weighs by the attention that it draws, so a busy picture keeps more than a plain one. The
    registers stay alone.
    """
    node = graph.node
    alone = node("Greater", node("MatMul", tokens.members, "registers"), floats(0))
    distances = node(
        "Where", node("Xor", column(graph, alone), alone), NEVER, cosine_distances(graph, features)
    )
    drawn = node("ReduceSum", node("MatMul", tokens.counts, attention), np.array([0]), keepdims=0)
    weights = node(
        "Add", node("Div", drawn, floats(HEADS)), node("Mul", tokens.counts, floats(_PATCH_WEIGHT))
    )
    stays = node("Greater", merging_costs(graph, distances, weights), floats(cost))
    kept = node("Squeeze", node("NonZero", node("Or", stays, alone)), np.array([0]))
    return merge(graph, tokens, distances, kept)


def _pool(graph: Graph, x: str, shares: str, weights: Mapping[str, Array]) -> str:
    """The head's attention, once for each row of `shares`.

    Its one query is a constant, so it is folded into the keys' weights, and only the pooled tokens are
    turned into values.
    """
    node = graph.node
    to_query, to_key, to_value = weights["attention.in_proj_weight"].reshape(3, HEADS, HEAD_SIZE, SIZE)
    query_bias, _, value_bias = weights["attention.in_proj_bias"].reshape(3, HEADS, 1, HEAD_SIZE)
    query = (to_query @ weights["probe"].ravel())[:, None] + query_bias
    logits = node(
        "FusedMatMul", (query @ to_key / HEAD_SIZE**0.5).reshape(1, HEADS, SIZE), x, transB=1, domain=FUSED
    )
    logits = node("Transpose", logits, perm=[1, 0, 2])
    attention = node("Softmax", node("Add", logits, node("Log", node("Max", shares, floats(1e-30)))))
    values = node("Add", node("MatMul", node("MatMul", attention, x), to_value.swapaxes(1, 2)), value_bias)
    return node("Reshape", node("Transpose", values, perm=[1, 0, 2]), np.array([-1, SIZE]))


def _finish(graph: Graph, x: str, weights: Mapping[str, Array]) -> str:
    layer = partial(Layer.named, weights)
    x = graph.linear(x, *layer("attention.out_proj"))
    hidden = graph.linear(normalised(graph, x, layer("layernorm")), *layer("mlp.fc1"))
    hidden = graph.node("FastGelu", hidden, domain=FUSED)
    return graph.node("Add", x, graph.linear(hidden, *layer("mlp.fc2")))
