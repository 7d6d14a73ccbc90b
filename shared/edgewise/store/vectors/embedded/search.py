"""The best points of some segments. Each function takes those rows that pass the query's filter."""

from collections.abc import Callable, Sequence
from itertools import starmap
from typing import Any

import numpy as np

from edgewise.analysis.family import Sparse
from edgewise.runtime.background import on_all_cores
from edgewise.store.vectors.embedded.segment import Segment, Selection
from edgewise.store.vectors.embedded.sign_codes import Probe
from edgewise.vision.arrays import Array

#: Sign codes pick the rows that are scored exactly: this many at least, this many for each that is asked
#: for, and this share of all that pass the filter. More would find more of the true best, and take longer.
_FEWEST_RESCORED, _RESCORED_FOR_EACH, _RESCORED_SHARE = 6_000, 20, 0.005
_POINTS_FOR_ONE_CORE = 100_000


def nearest_dense(allowed: Selection, space: str, query: Array, limit: int) -> dict[str, float]:
    query = np.array(query, np.float32, ndmin=2, order="C")
    coded = [(segment, mask) for segment, mask in allowed if space in segment.codes and mask.any()]
    count = sum(int(np.count_nonzero(mask)) for _, mask in coded)
    rescored = int(max(_FEWEST_RESCORED, _RESCORED_FOR_EACH * limit, _RESCORED_SHARE * count))
    likely: dict[Segment, Array] = {}
    if count > 2 * rescored:
        probe = Probe.of(query)
        estimates = _each(
            lambda one, mask: one.codes[space].estimates(probe, one.columns[space].starts, mask), coded, count
        )
        likely = dict(zip((segment for segment, _ in coded), _highest(estimates, rescored), strict=True))
    chosen = [
        (segment, likely[segment] if segment in likely else np.flatnonzero(mask)) for segment, mask in allowed
    ]
    scores = _each(lambda segment, rows: segment.columns[space].scores(query, rows), chosen, count)
    best = zip(chosen, scores, _highest(scores, limit), strict=True)
    return _by_key([(segment, rows[places], own[places]) for (segment, rows), own, places in best])


def nearest_sparse(allowed: Selection, space: str, query: Sparse, limit: int) -> dict[str, float]:
    """Terms are weighted by their IDF among all living points, by the formula that Qdrant has."""
    terms, holders, total = query.indices.astype(np.int64), np.zeros(len(query.indices)), 0
    sharing = []
    for segment, mask in allowed:
        postings = segment.columns[space]
        counts = postings.counts(spans := postings.spans(terms), segment.alive)
        holders += counts
        total += int(np.count_nonzero(postings.is_present & segment.alive))
        if counts.any() and mask.any():
            sharing.append((segment, spans, mask))
    weights = (query.values * np.log1p((total - holders + 0.5) / (holders + 0.5))).astype(np.float32)
    scores = _each(lambda one, spans, mask: one.columns[space].scores(spans, weights, mask), sharing, total)
    best = zip(sharing, scores, _highest(scores, limit), strict=True)
    return _by_key([(segment, rows, own[rows]) for (segment, _, _), own, rows in best])


def _each(scan: Callable[..., Array], arguments: Sequence[tuple[Any, ...]], points: int) -> list[Array]:
    """`scan` of each segment's arguments. With many points, the cores share the segments."""
    fewest = 1 if points > _POINTS_FOR_ONE_CORE else len(arguments)
    return on_all_cores(lambda some: list(starmap(scan, some)), arguments, fewest)


def _highest(scores: Sequence[Array], count: int) -> list[Array]:
    """The places in each array of the `count` highest finite scores of all. Among equals, the earliest."""
    if not scores:
        return []
    together = np.concatenate(scores)
    lowest = np.finfo(np.float32).min
    if len(together) > count:
        lowest = max(lowest, np.partition(together, -count)[-count])
    places = np.flatnonzero(together >= lowest)
    if (excess := len(places) - count) > 0:
        places = np.delete(places, np.flatnonzero(together[places] == lowest)[-excess:])
    firsts = np.cumsum([0, *map(len, scores)])
    cuts = places.searchsorted(firsts).tolist()
    return [places[start:stop] - first for first, start, stop in zip(firsts, cuts, cuts[1:], strict=False)]


def _by_key(found: Sequence[tuple[Segment, Array, Array]]) -> dict[str, float]:
    scored = (
        pair
        for segment, rows, scores in found
        for pair in zip(segment.payloads.keys_at(rows), scores.tolist(), strict=True)
    )
    return dict(sorted(scored, key=lambda pair: -pair[1]))
