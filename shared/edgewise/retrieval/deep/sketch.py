"""Search by sketch, with network features: they tell the kind of thing, and shape decides within it."""

import numpy as np

from edgewise.analysis.feature import Analysis
from edgewise.analysis.features.network import EMBEDDING, drawing_embedding
from edgewise.analysis.features.shapes import drawn_histograms
from edgewise.retrieval.deep.boxes import Sighting, find_box
from edgewise.retrieval.deep.neighbours import likeness, shared_scores
from edgewise.retrieval.method import Gallery, Match
from edgewise.retrieval.sketch import closest_codes, score_records

#: They add up to 1. Things of one kind have much the same neighbours, which leaves their order to the others.
WEIGHTS = {"shape": 0.5, "network": 0.1, "neighbours": 0.4}
#: A drawing hardly ever comes closer to a photo than this cosine.
_CLOSEST = 0.7
_CANDIDATES = 160
#: Candidates are picked from this many by the network's cosine, plus this share of that of the shape codes.
_POOL, _CODE_WEIGHT = 500, 0.3


def by_all_evidence(query: Analysis, gallery: Gallery, limit: int) -> list[Match]:
    """Shape, the network's view of the pair, and its view of the pictures that are like this one."""
    query.begin(drawn_histograms)
    records = gallery.records(_alike_both_ways(query, gallery, limit))
    if not records:
        return []
    sightings = [find_box(query[drawing_embedding], record) for record in records.values()]
    own = np.array([_score(seen) for seen in sightings])
    shared = own if gallery.pairwise else shared_scores(own, likeness(records.values()))
    matches = []
    for shape, seen, neighbours in zip(
        score_records(query, records), sightings, shared.tolist(), strict=True
    ):
        evidence = {"shape": shape.score, "network": _score(seen), "neighbours": neighbours}
        parts = {name: weight * evidence[name] for name, weight in WEIGHTS.items()}
        matches.append(Match(shape.id, sum(parts.values()), seen.box, parts))
    return matches


def by_boxes(query: Analysis, gallery: Gallery, limit: int) -> list[Match]:
    """The network's view of the pair alone."""
    records = gallery.records(list(_nearest(query, gallery, limit)))
    sightings = {id: find_box(query[drawing_embedding], record) for id, record in records.items()}
    return [Match(id, _score(seen), seen.box, {"network": _score(seen)}) for id, seen in sightings.items()]


def _alike_both_ways(query: Analysis, gallery: Gallery, limit: int) -> list[str]:
    pool = _nearest(query, gallery, max(limit, _POOL))
    codes = closest_codes(query, gallery.within(list(pool)), len(pool))
    return sorted(pool, key=lambda id: -pool[id] - _CODE_WEIGHT * codes.get(id, 0))[: max(limit, _CANDIDATES)]


def _nearest(query: Analysis, gallery: Gallery, limit: int) -> dict[str, float]:
    return gallery.nearest(EMBEDDING, query[drawing_embedding], max(limit, _CANDIDATES))


def _score(seen: Sighting) -> float:
    """The best box alone would favour cluttered pictures, where some box always looks a little right."""
    return min(max((seen.whole + seen.best) / 2 / _CLOSEST, 0.0), 1.0)
