"""Multi-label graph cut by alpha-expansion (Boykov, Veksler and Zabih 2001), where labels are nodes."""

from typing import NamedTuple

import numpy as np

from edgewise.vision.arrays import Array
from edgewise.vision.compiled import kernel


class Graph(NamedTuple):
    """Each link in both directions. Those of node `i` are `offsets[i]:offsets[i + 1]`."""

    offsets: Array
    neighbour: Array
    #: D of equation 3: what one end pays for having the other as its centre.
    data: Array
    #: S of equation 4: what the ends pay for having different centres.
    smoothness: Array


def make_graph(count: int, pairs: Array, data: Array, smoothness: Array) -> Graph:
    """The graph of `count` nodes with the M x 2 links `pairs`, and each link's two costs."""
    ends = pairs.ravel()
    order = np.argsort(ends.astype(np.uint16), kind="stable")  # a radix sort, at this width
    offsets = np.concatenate([[0], np.cumsum(np.bincount(ends, minlength=count))])
    link = order // 2
    return Graph(offsets, ends[order ^ 1], data[link].astype(np.float64), smoothness[link].astype(np.float64))


def cut_graph(graph: Graph, order: Array) -> Array:
    """The centre of each node, after one expansion of every centre.

    Nodes become centres in `order`, unless an earlier centre fits them at a data cost under one half.
    """
    from maxflow import GraphFloat

    centre, cost = _choose_centres(graph, order)
    pending = centre == np.arange(len(centre))
    while True:
        nodes, offered, offered_cost, keep, switch, tails, heads, weights = _next_moves(
            graph, centre, cost, pending
        )
        if not len(nodes):
            return centre
        flow = GraphFloat(len(nodes), len(weights))
        ids = flow.add_nodes(len(nodes))
        flow.add_edges(tails, heads, weights, weights)
        flow.add_grid_tedges(ids, switch, keep)
        flow.maxflow()
        switched = flow.get_grid_segments(ids)
        moved = nodes[switched]
        centre[moved], cost[moved] = offered[switched], offered_cost[switched]


@kernel
def _choose_centres(graph: Graph, order: Array) -> tuple[Array, Array]:
    """Each node's best-fitting centre, and its data cost."""
    centre = np.full(len(order), -1, np.int32)
    cost = np.full(len(order), 0.5)
    for node in order:
        if centre[node] >= 0:
            continue
        centre[node], cost[node] = node, 0.0
        for link in range(graph.offsets[node], graph.offsets[node + 1]):
            other = graph.neighbour[link]
            if graph.data[link] < cost[other]:
                centre[other], cost[other] = node, graph.data[link]
    return centre, cost


@kernel
def _next_moves(
    graph: Graph, centre: Array, cost: Array, pending: Array
) -> tuple[Array, Array, Array, Array, Array, Array, Array, Array]:
    """One binary problem that holds the expansions of many pending centres, which it strikes off.

    No link joins the nodes of two of them, so one cut solves each exactly, for a fraction of the calls.
    """
    offsets, neighbour, data, smoothness = graph
    count = len(centre)
    nodes, offered, offered_cost = np.empty(count, np.int32), np.empty(count, np.int32), np.empty(count)
    slot, claimed = np.full(count, -1, np.int32), np.zeros(count, np.bool_)
    size = 0
    for alpha in range(count):
        if not pending[alpha]:
            continue
        first, free = size, True
        for link in range(offsets[alpha], offsets[alpha + 1]):
            free &= not claimed[neighbour[link]]
        if not free:
            continue
        pending[alpha] = False
        for link in range(offsets[alpha], offsets[alpha + 1]):
            node = neighbour[link]
            if centre[node] != alpha and centre[node] != node:
                nodes[size], offered[size], offered_cost[size], slot[node] = node, alpha, data[link], size
                size += 1
        for node in nodes[first:size]:
            claimed[node] = True
            for link in range(offsets[node], offsets[node + 1]):
                claimed[neighbour[link]] = True

    keep, switch = np.empty(size), offered_cost[:size].copy()
    tails, heads = np.empty(len(data), np.int32), np.empty(len(data), np.int32)
    weights = np.empty(len(data))
    links = 0
    for i in range(size):
        node = nodes[i]
        keep[i] = cost[node]
        for link in range(offsets[node], offsets[node + 1]):
            other = neighbour[link]
            apart = smoothness[link] * (centre[other] != centre[node])
            if slot[other] < 0:
                keep[i] += apart
                switch[i] += smoothness[link] * (centre[other] != offered[i])
            else:
                keep[i] += apart / 2
                tails[links], heads[links], weights[links] = i, slot[other], smoothness[link] - apart / 2
                links += i < slot[other]
    return (
        nodes[:size],
        offered[:size],
        offered_cost[:size],
        keep,
        switch,
        tails[:links],
        heads[:links],
        weights[:links],
    )
