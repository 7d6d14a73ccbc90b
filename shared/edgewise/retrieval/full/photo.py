"""Search by photo, with both networks."""

from functools import partial

from edgewise.analysis.feature import Analysis
from edgewise.analysis.features import text
from edgewise.retrieval.deep.photo import among_neighbours
from edgewise.retrieval.full.neighbours import likeness
from edgewise.retrieval.method import Gallery, Match


def by_all_evidence(query: Analysis, gallery: Gallery, limit: int) -> list[Match]:
    """As in the deep profile, with better neighbours. The query needs no second pass."""
    return among_neighbours(query, gallery, limit, partial(likeness, recipe=query.recipe), text.FAMILY)
