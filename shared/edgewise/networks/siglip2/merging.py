"""Merging tokens that say the same (after Bolya et al. 2023), so that later blocks have fewer to work on."""

from typing import NamedTuple

import numpy as np

from edgewise.networks.graph import FUSED, Graph, floats
from edgewise.networks.siglip2.blocks import HEADS

#: Beside the attention that it draws, each patch counts for this much.
_PATCH_WEIGHT = 0.5
_NEVER = floats(1e9)


class Merged(NamedTuple):
    #: 1 x tokens x size.
    x: str
    #: tokens x patches: 1 where a token stands for a patch.
    members: str
    #: How many patches each token stands for.
    counts: str


def merge(graph: Graph, tokens: Merged, features: str, attention: str, registers: str, cost: float) -> Merged:
    """Merge each token into its nearest, unless that would cost more than `cost`.

    The cost is Ward's: the cosine distance of `features`, weighted by the attention that the two draw.
    So a busy picture keeps more tokens than a plain one. The patches marked in `registers` stay alone.
    """
    node = graph.node

    def column(vector: str) -> str:
        return node("Unsqueeze", vector, np.array([1]))

    directions = node("LpNormalization", node("Squeeze", features, np.array([0])))
    distances = node("Sub", floats(1), node("FusedMatMul", directions, directions, transB=1, domain=FUSED))
    alone = node("Greater", node("MatMul", tokens.members, registers), floats(0))
    distances = node("Where", node("Xor", column(alone), alone), _NEVER, distances)

    drawn = node("ReduceSum", node("MatMul", tokens.counts, attention), np.array([0]), keepdims=0)
    weights = node(
        "Add",
        node("Div", drawn, floats(HEADS)),
        node("Mul", tokens.counts, floats(_PATCH_WEIGHT)),
    )
    ward = node("Div", node("Mul", column(weights), weights), node("Add", column(weights), weights))
    # A token only joins a weightier one, so of two that are alike one stays.
    costs = node("Where", node("Greater", weights, column(weights)), node("Mul", ward, distances), _NEVER)
    stays = node("Greater", node("ReduceMin", costs, np.array([1]), keepdims=0), floats(cost))
    kept = node("Squeeze", node("NonZero", node("Or", stays, alone)), np.array([0]))

    joined = node("Hardmax", node("Neg", node("Gather", distances, kept)), axis=0)
    shares = node("LpNormalization", node("Mul", joined, tokens.counts), p=1)
    # A mean is shorter than its parts, and would be outweighed by what later blocks add to it.
    lengths = node("MatMul", shares, node("ReduceL2", tokens.x, np.array([2])))
    x = node("Mul", node("LpNormalization", node("MatMul", shares, tokens.x)), lengths)
    members = node("MatMul", joined, tokens.members)
    return Merged(x, members, node("Max", node("MatMul", joined, tokens.counts), floats(1e-6)))
