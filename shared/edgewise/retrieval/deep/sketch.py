"""Search by sketch, with network features: they tell the kind of thing, and shape decides within it."""

from collections.abc import Callable, Mapping

import numpy as np

from edgewise.analysis.feature import Analysis, Record
from edgewise.analysis.features import network, regions, shapes
from edgewise.analysis.features.network import EMBEDDING, drawing_embedding
from edgewise.analysis.features.shapes import drawn_histograms
from edgewise.retrieval.deep.boxes import Sighting, find_box
from edgewise.retrieval.deep.neighbours import likeness, shared_scores
from edgewise.retrieval.method import Gallery, Match
from edgewise.retrieval.sketch import closest_codes, shape_fits
from edgewise.vision.arrays import Array

#: They add up to 1. Things of one kind have much the same neighbours, which leaves their order to the others.
WEIGHTS = {"shape": 0.5, "network": 0.1, "neighbours": 0.4}
#: A drawing hardly ever comes closer to a photo than this cosine.
_CLOSEST = 0.7
_CANDIDATES = 160
#: Candidates are picked from this many by the network's cosine, plus this share of that of the shape codes.
POOL, _CODE_WEIGHT = 500, 0.3
READ = network.FAMILY, regions.FAMILY, shapes.FAMILY


def by_all_evidence(query: Analysis, gallery: Gallery, limit: int) -> list[Match]:
    """Shape, the network's view of the pair, and its view of the pictures that are like this one."""
    query.begin(drawn_histograms)
    pool = _nearest(query, gallery, max(limit, POOL))
    records = gallery.records(alike_both_ways(query, gallery, pool, limit), READ)
    return weigh(
        query,
        records,
        lambda own: own if gallery.pairwise else shared_scores(own, likeness(records.values())),
    )


def weigh(query: Analysis, records: Mapping[str, Record], share: Callable[[Array], Array]) -> list[Match]:
    """`share` turns the network's score for each of `records` into the part that is called neighbours."""
    if not records:
        return []
    sightings = [find_box(query[drawing_embedding], record) for record in records.values()]
    shared = share(np.array([_score(seen) for seen in sightings]))
    matches = []
    for id, shape, seen, neighbours in zip(
        records, shape_fits(query, records), sightings, shared.tolist(), strict=True
    ):
        evidence = {"shape": shape.score, "network": _score(seen), "neighbours": neighbours}
        parts = {name: weight * evidence[name] for name, weight in WEIGHTS.items()}
        matches.append(Match(id, sum(parts.values()), seen.box, parts))
    return matches


def by_boxes(query: Analysis, gallery: Gallery, limit: int) -> list[Match]:
    """The network's view of the pair alone."""
    records = gallery.records(list(_nearest(query, gallery, limit)))
    sightings = {id: find_box(query[drawing_embedding], record) for id, record in records.items()}
    return [Match(id, _score(seen), seen.box, {"network": _score(seen)}) for id, seen in sightings.items()]


def alike_both_ways(query: Analysis, gallery: Gallery, pool: Mapping[str, float], limit: int) -> list[str]:
    codes = closest_codes(query, gallery.within(list(pool)), len(pool))
    return sorted(pool, key=lambda id: -pool[id] - _CODE_WEIGHT * codes.get(id, 0))[: max(limit, _CANDIDATES)]


def _nearest(query: Analysis, gallery: Gallery, limit: int) -> dict[str, float]:
    return gallery.nearest(EMBEDDING, query[drawing_embedding], max(limit, _CANDIDATES))


def _score(seen: Sighting) -> float:
    """The best box alone would favour cluttered pictures, where some box always looks a little right."""
    return min(max((seen.whole + seen.best) / 2 / _CLOSEST, 0.0), 1.0)
