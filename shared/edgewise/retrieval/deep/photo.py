"""Search by photo, with network features."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import replace

import numpy as np

from edgewise.analysis.family import Family
from edgewise.analysis.feature import Analysis, Record
from edgewise.analysis.features import network, objects, regions
from edgewise.analysis.features.keypoints import WORDS, query_words
from edgewise.analysis.features.network import EMBEDDING, deep_region_codes, embedding, scene, without_boxes
from edgewise.analysis.features.regions import appearance_vector
from edgewise.retrieval.deep.neighbours import likeness, shared_scores
from edgewise.retrieval.fusion import Shortlist
from edgewise.retrieval.method import Gallery, Match
from edgewise.retrieval.photo import region_similarities
from edgewise.retrieval.verification import verify_likely
from edgewise.runtime.background import in_background
from edgewise.vision.arrays import Array
from edgewise.vision.vectors import unit

WEIGHTS = {"network": 0.55, "regions": 0.2, "irm": 0.1, "look": 0.15}
#: From this score up, neighbours have no say, and they lift nothing to it: alerts can rely on it.
SURE = 0.8
#: Below this score they have their full say.
_UNSURE = 0.65
_CANDIDATES = 200
_DIRECT_CANDIDATES = 60
_AVERAGED = 30
_WORD_CANDIDATES = 20
_READ = network.FAMILY, objects.FAMILY, regions.FAMILY


def by_all_evidence(query: Analysis, gallery: Gallery, limit: int) -> list[Match]:
    """The network, IRM, the classic look and keypoint geometry; for looser matches, their neighbours too."""
    return among_neighbours(query, gallery, limit, likeness)


def among_neighbours(
    query: Analysis,
    gallery: Gallery,
    limit: int,
    alike: Callable[[Collection[Record]], Array],
    *also_read: Family,
) -> list[Match]:
    """`alike` says how alike each two candidates are, and so who is whose neighbour."""
    query = query[without_boxes]
    query.begin(embedding)
    sharing_words = gallery.nearest(WORDS, query[query_words], _WORD_CANDIDATES)
    nearest = _expanded(query, gallery, limit)
    shortlist = Shortlist(query, gallery, limit, nearest, sharing_words, only=(*_READ, *also_read))
    if not (records := shortlist.records):
        return []
    parts = _cosine_parts(query, records)
    similarities = {id: sum(each.values()) for id, each in parts.items()}
    checking = in_background(verify_likely, query, records, similarities, sharing_words, limit)
    for id, similarity in region_similarities(query, records, deep_region_codes).items():
        parts[id]["irm"] = WEIGHTS["irm"] * similarity
    links = None if gallery.pairwise else alike(records.values())
    pairs = [shortlist.match(id, parts[id], check) for id, check in checking.result().items()]
    if links is None:
        return pairs
    own = np.array([pair.score for pair in pairs])
    changes = (shared_scores(np.minimum(own, SURE), links) - own) * np.interp(own, [_UNSURE, SURE], [1, 0])
    return [
        replace(shortlist.match(pair.id, {**pair.parts, "neighbours": change}), verified=pair.verified)
        for pair, change in zip(pairs, changes.tolist(), strict=True)
    ]


def by_embedding(query: Analysis, gallery: Gallery, limit: int) -> list[Match]:
    """The cosine of the whole pictures' embeddings."""
    query = query[without_boxes]
    shortlist = Shortlist(query, gallery, limit, gallery.nearest(EMBEDDING, query[embedding], limit))
    return [
        shortlist.match(id, {"network": float(query[embedding] @ unit(record[scene].whole))})
        for id, record in shortlist.records.items()
    ]


def by_irm(query: Analysis, gallery: Gallery, limit: int) -> list[Match]:
    """Integrated Region Matching of the regions' network features."""
    query = query[without_boxes]
    nearest = gallery.nearest(EMBEDDING, query[embedding], max(limit, _CANDIDATES))
    shortlist = Shortlist(query, gallery, limit, nearest)
    similarities = region_similarities(query, shortlist.records, deep_region_codes)
    return [shortlist.match(id, {"irm": similarity}) for id, similarity in similarities.items()]


def _expanded(query: Analysis, gallery: Gallery, limit: int) -> dict[str, float]:
    """The nearest pictures, and those nearest to their mean, which reaches the far side of their kind."""
    nearest = gallery.nearest(EMBEDDING, query[embedding], max(limit, _DIRECT_CANDIDATES))
    best = gallery.records(list(nearest)[:_AVERAGED], [network.FAMILY]).values()
    total = np.sum([query[embedding], *(record[scene].whole for record in best)], axis=0)
    return gallery.nearest(EMBEDDING, unit(total), _CANDIDATES) | nearest


def _cosine_parts(query: Analysis, records: Mapping[str, Record]) -> dict[str, dict[str, float]]:
    """The weighted cosines of the network's two views of each picture, and of its appearance."""
    views = zip(
        *((*each[scene], each[appearance_vector]) for each in (query, *records.values())), strict=True
    )
    names = "network", "regions", "look"
    columns = [
        (WEIGHTS[name] * np.vecdot(vectors[1:], vectors[0])).tolist()
        for name, vectors in zip(names, map(unit, map(np.array, views)), strict=True)
    ]
    return {id: dict(zip(names, row, strict=True)) for id, *row in zip(records, *columns, strict=True)}
