"""Merging tokens that say the same (after Bolya et al. 2023), so that later blocks have fewer to work on."""

from typing import NamedTuple

import numpy as np

from edgewise.networks.graph import FUSED, Graph, floats

#: A distance or a cost that rules a merge out.
NEVER = floats(1e9)


class Merged(NamedTuple):
    #: 1 x tokens x size.
    x: str
    #: tokens x patches: 1 where a token stands for a patch.
    members: str
    #: How many patches each token stands for.
    counts: str


def unmerged(graph: Graph, x: str) -> Merged:
    length = graph.node("Shape", x, start=1, end=2)
    square = graph.node("ConstantOfShape", graph.node("Concat", length, length, axis=0))
    return Merged(x, graph.node("EyeLike", square), graph.node("Expand", floats(1), length))


def cosine_distances(graph: Graph, features: str) -> str:
    """tokens x tokens, of features that are 1 x tokens x size."""
    directions = graph.node("LpNormalization", graph.node("Squeeze", features, np.array([0])))
    cosines = graph.node("FusedMatMul", directions, directions, transB=1, domain=FUSED)
    return graph.node("Sub", floats(1), cosines)


def merging_costs(graph: Graph, distances: str, weights: str) -> str:
    """What it costs to merge each token away. It is Ward's: the distance, by the weights of the two."""
    node, upright = graph.node, column(graph, weights)
    ward = node("Div", node("Mul", upright, weights), node("Add", upright, weights))
    # A token only joins a weightier one, so of two that are alike one stays.
    costs = node("Where", node("Greater", weights, upright), node("Mul", ward, distances), NEVER)
    return node("ReduceMin", costs, np.array([1]), keepdims=0)


def merge(graph: Graph, tokens: Merged, distances: str, kept: str) -> Merged:
    """Merge each token into the nearest of those whose numbers are `kept`."""
    node = graph.node
    joined = node("Hardmax", node("Neg", node("Gather", distances, kept)), axis=0)
    shares = node("LpNormalization", node("Mul", joined, tokens.counts), p=1)
    # A mean is shorter than its parts, and would be outweighed by what later blocks add to it.
    lengths = node("MatMul", shares, node("ReduceL2", tokens.x, np.array([2])))
    x = node("Mul", node("LpNormalization", node("MatMul", shares, tokens.x)), lengths)
    members = node("MatMul", joined, tokens.members)
    return Merged(x, members, node("Max", node("MatMul", joined, tokens.counts), floats(1e-6)))


def column(graph: Graph, vector: str) -> str:
    return graph.node("Unsqueeze", vector, np.array([1]))
