"""Perceptual grouping (Qi et al., "Making better use of edges via perceptual grouping", 2015, section 3)."""

from collections.abc import Mapping

import numpy as np

from edgewise.errors import InvalidInputError
from edgewise.models import shipped_model
from edgewise.vision.arrays import Array
from edgewise.vision.edges.fragments import Fragments
from edgewise.vision.grouping.gestalt import CUE_SETS, link_curves
from edgewise.vision.grouping.graph_cut import cut_graph, make_graph

#: Weighs equation 4 against equation 3, for distances in fractions of the curves' diagonal.
SMOOTHNESS = 0.01


def group_fragments(
    fragments: Fragments, cues: str = "both", ranker: Mapping[str, Array] | None = None
) -> Array:
    """An int32 label for each edge fragment, counted from 0. See `group_curves` for the arguments."""
    return group_curves(fragments.points, fragments.starts, cues, ranker, neighbours=10)


def group_curves(
    points: Array,
    starts: Array,
    cues: str,
    ranker: Mapping[str, Array] | None,
    neighbours: int,
    seed: int | None = None,
) -> Array:
    """An int32 label for each curve `points[starts[i]:starts[i + 1]]`, counted from 0.

    Args:
        cues: "both" (proximity and continuity), either of them by name, "all" (similarity as well), or
            "none", which leaves each curve on its own.
        ranker: the weights from `edgewise train ranker`; the shipped ones by default.
        neighbours: how many of the nearest curves each one is linked to.
        seed: draws the centres at random, as the paper does. Without it, curves that have the most
            affinity to their neighbours come first.
    """
    if cues != "none" and cues not in CUE_SETS:
        raise InvalidInputError(f"no cues are called {cues!r}: choose {', '.join(CUE_SETS)} or none")
    count = len(starts) - 1
    if cues == "none" or count < 2:
        return np.arange(count, dtype=np.int32)

    links = link_curves(points, starts, neighbours)
    weights = (ranker or shipped_model("ranker"))[cues]
    score = links.measures @ weights[:-1] + weights[-1]
    graph = make_graph(count, links.pairs, 1 / (1 + np.exp(score)), SMOOTHNESS / links.hausdorff)
    if seed is None:
        affinity = np.add.reduceat(np.maximum(0.5 - graph.data, 0), graph.offsets[:-1])
        order = np.argsort(-affinity, kind="stable")
    else:
        order = np.random.default_rng(seed).permutation(count)
    centre = cut_graph(graph, order)
    numbers = np.cumsum(centre == np.arange(count), dtype=np.int32) - 1
    return numbers[centre]
