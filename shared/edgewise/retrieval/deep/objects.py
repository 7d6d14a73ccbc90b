"""Search by object, with network features: this very thing first, and then others of its kind."""

from dataclasses import replace

from edgewise.analysis.feature import Analysis
from edgewise.analysis.features import network, objects, regions
from edgewise.analysis.features.keypoints import WORDS, query_words
from edgewise.analysis.features.network import BOX_CENTROIDS, embedding, without_boxes
from edgewise.retrieval.deep.boxes import Sighting, find_box
from edgewise.retrieval.fusion import Shortlist
from edgewise.retrieval.method import Gallery, Match
from edgewise.retrieval.objects import examine, is_located
from edgewise.retrieval.verification import verify_likely

#: The most that the network gives. It cannot tell this very thing from its like, so it raises no alert alone.
_NETWORK_SHARE = 0.55
_CANDIDATES = 160
_WORD_CANDIDATES = 80
_READ = network.FAMILY, objects.FAMILY, regions.FAMILY


def by_all_evidence(query: Analysis, gallery: Gallery, limit: int) -> list[Match]:
    """Keypoints and colour pattern, with the network closing a share of the gap that they leave to 1."""
    query = query[without_boxes]
    query.begin(embedding)
    sharing_words = gallery.nearest(WORDS, query[query_words], _WORD_CANDIDATES)
    shortlist = Shortlist(query, gallery, limit, _nearest(query, gallery, limit), sharing_words, only=_READ)
    records = shortlist.records
    seen = {id: find_box(query[embedding], record) for id, record in records.items()}
    checks = verify_likely(query, records, {id: each.best for id, each in seen.items()}, sharing_words, limit)
    return [_fused(shortlist, match, seen[match.id]) for match in examine(query, records, checks)]


def by_boxes(query: Analysis, gallery: Gallery, limit: int) -> list[Match]:
    """The best cosine between the query's embedding and that of a box."""
    query = query[without_boxes]
    shortlist = Shortlist(query, gallery, limit, _nearest(query, gallery, limit))
    seen = {id: find_box(query[embedding], record) for id, record in shortlist.records.items()}
    return [replace(shortlist.match(id, {"network": best}), box=box) for id, (_, best, box) in seen.items()]


def _nearest(query: Analysis, gallery: Gallery, limit: int) -> dict[str, float]:
    return gallery.nearest(BOX_CENTROIDS, query[embedding][None], max(limit, _CANDIDATES))


def _fused(shortlist: Shortlist, classic: Match, seen: Sighting) -> Match:
    parts = {**classic.parts, "network": (1 - classic.score) * _NETWORK_SHARE * max(seen.best, 0.0)}
    box = classic.box if is_located(classic) else seen.box
    return replace(shortlist.match(classic.id, parts), box=box, verified=classic.verified)
