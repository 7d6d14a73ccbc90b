"""Search by sketch, with both networks: they tell the kind of thing, and shape decides within it."""

import numpy as np

from edgewise.analysis.feature import Analysis
from edgewise.analysis.features.network import drawing_embedding
from edgewise.analysis.features.shapes import drawn_histograms
from edgewise.analysis.features.text import FAMILY, MEANINGS, drawing_meaning
from edgewise.retrieval.deep.neighbours import shared_scores
from edgewise.retrieval.deep.sketch import POOL, READ, alike_both_ways, weigh
from edgewise.retrieval.full.neighbours import centred, likeness
from edgewise.retrieval.method import Gallery, Match
from edgewise.vision.arrays import Array

#: From this cosine up, SigLIP 2 is sure of the kind, and leaves the order to the shape.
_CLOSEST = 0.35
_MEANING_SHARE = 0.7
#: It brings SigLIP 2's cosines to about the spread of DINOv2's, which the choice of candidates expects.
_POOL_SCALE = 2.5


def by_all_evidence(query: Analysis, gallery: Gallery, limit: int) -> list[Match]:
    """As in the deep profile, but SigLIP 2 picks the candidates, and has most of the say among neighbours."""
    query.begin(drawn_histograms)
    query.begin(drawing_embedding)
    nearest = gallery.nearest(MEANINGS, query[drawing_meaning], max(limit, POOL))
    pool = {id: _POOL_SCALE * cosine for id, cosine in nearest.items()}
    records = gallery.records(alike_both_ways(query, gallery, pool, limit), (*READ, FAMILY))

    def share(own: Array) -> Array:
        meanings = np.clip(centred(records.values(), query.recipe) @ query[drawing_meaning] / _CLOSEST, 0, 1)
        both: Array = (1 - _MEANING_SHARE) * own + _MEANING_SHARE * meanings
        return both if gallery.pairwise else shared_scores(both, likeness(records.values(), query.recipe))

    return weigh(query, records, share)
