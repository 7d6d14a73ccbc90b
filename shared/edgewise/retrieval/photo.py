"""Search by photo: pictures like this one."""

from collections.abc import Mapping

import numpy as np

from edgewise.analysis.feature import Analysis, Feature, Record
from edgewise.analysis.features import regions
from edgewise.analysis.features.keypoints import WORDS, query_words
from edgewise.retrieval.fusion import Shortlist
from edgewise.retrieval.method import Gallery, Match, Method
from edgewise.retrieval.verification import verify
from edgewise.vision.regions.appearance import ASPECTS, AXES
from edgewise.vision.regions.colour_edges import tanimoto
from edgewise.vision.regions.region_sets import RegionCodes, irm_similarities

#: They add up to 1. docs/figures.md says how they were chosen.
WEIGHTS = {"colour": 0.15, "texture": 0.25, "gradients": 0.25, "irm": 0.35}

# How many pictures are re-ranked, unless the limit asks for more.
_CANDIDATES = 100
_WORD_CANDIDATES = 40


def by_all_evidence(query: Analysis, gallery: Gallery, limit: int) -> list[Match]:
    """Colour, texture, gradients and IRM, raised where keypoint geometry confirms the same scene."""
    alike = _looking_alike(query, gallery, limit, WEIGHTS)
    sharing_words = gallery.nearest(WORDS, query[query_words], _WORD_CANDIDATES)
    shortlist = Shortlist(query, gallery, limit, alike, sharing_words)
    own = query[regions.appearance_vector].astype(np.float32).reshape(-1, AXES)
    matches = []
    by_regions = region_similarities(query, shortlist.records, regions.region_codes)
    checks = verify(query, list(shortlist.records.values()))
    for (id, record), check in zip(shortlist.records.items(), checks, strict=True):
        cosines = np.vecdot(own, record[regions.appearance_vector].reshape(-1, AXES))
        similarity = dict(zip(ASPECTS, cosines.tolist(), strict=True))
        similarity["irm"] = by_regions[id]
        parts = {name: weight * similarity[name] for name, weight in WEIGHTS.items()}
        matches.append(shortlist.match(id, parts, check))
    return matches


def by_irm(query: Analysis, gallery: Gallery, limit: int) -> list[Match]:
    """Integrated Region Matching of the regions' CEDD."""
    shortlist = Shortlist(query, gallery, limit, _looking_alike(query, gallery, limit, {"irm": 1.0}))
    similarities = region_similarities(query, shortlist.records, regions.region_codes)
    return [shortlist.match(id, {"irm": similarity}) for id, similarity in similarities.items()]


def region_similarities(
    query: Analysis, records: Mapping[str, Record], codes: Feature[RegionCodes]
) -> dict[str, float]:
    """By IRM, with either kind of `codes` for the regions."""
    others = [record[codes] for record in records.values()]
    return dict(zip(records, irm_similarities(query[codes], others) if others else [], strict=True))


def by_cedd(query: Analysis, gallery: Gallery, limit: int) -> list[Match]:
    """The Tanimoto coefficient of the whole pictures' CEDD."""
    # The vector store's cosine orders a little differently, so it is asked for more.
    nearest = gallery.nearest(regions.CEDD, query[regions.cedd_direction], limit + _CANDIDATES)
    shortlist = Shortlist(query, gallery, limit, nearest)
    return [
        shortlist.match(id, {"cedd": tanimoto(query[regions.cedd_bins], record[regions.cedd_bins])})
        for id, record in shortlist.records.items()
    ]


def by_bag_of_regions(query: Analysis, gallery: Gallery, limit: int) -> list[Match]:
    """The cosine of the bags of regions, which orders as their Euclidean distance does."""
    nearest = gallery.nearest(regions.BAG_OF_REGIONS, query[regions.bag_of_regions], limit)
    shortlist = Shortlist(query, gallery, limit)
    cosines = nearest | dict.fromkeys(sorted(shortlist.copies), 1.0)
    return [shortlist.match(id, {"bor": cosine}) for id, cosine in cosines.items()]


def _looking_alike(
    query: Analysis, gallery: Gallery, limit: int, weights: dict[str, float]
) -> dict[str, float]:
    """The best pictures by `weights`, with the regions' pooled CEDD standing in for IRM."""
    by_aspect = [weights.get("irm" if aspect == "cedd" else aspect, 0.0) for aspect in ASPECTS]
    weighted = query[regions.appearance_vector] * np.repeat(np.array(by_aspect, np.float32), AXES)
    return gallery.nearest(regions.APPEARANCE, weighted, max(limit, _CANDIDATES))


METHODS: dict[str, Method] = {
    "fused": by_all_evidence,
    "irm": by_irm,
    "cedd": by_cedd,
    "bor": by_bag_of_regions,
}
