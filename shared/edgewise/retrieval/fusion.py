"""From several kinds of evidence to one score for the whole picture, with exact copies on top."""

from collections.abc import Collection, Mapping
from itertools import chain

import numpy as np

from edgewise.analysis.family import Family
from edgewise.analysis.feature import Analysis, Record
from edgewise.analysis.features.regions import COPIES, digest, digest_term
from edgewise.retrieval.method import ALMOST_ONE, Gallery, Match
from edgewise.retrieval.verification import Verification

#: Above 1, so that the faint agreement of a few keypoints, which chance gives too, counts for little.
_GEOMETRY_EXPONENT = 1.5


class Shortlist:
    """The pictures that a query re-ranks.

    Exact copies are looked up on their own: among a still camera's frames, more pictures look the same
    than any list of nearest vectors holds.
    """

    def __init__(
        self,
        query: Analysis,
        gallery: Gallery,
        limit: int,
        *nearest: Mapping[str, float],
        only: Collection[Family] = (),
    ) -> None:
        suspects = gallery.nearest(COPIES, query[digest_term], limit)
        self.records: dict[str, Record] = gallery.records(
            list(dict.fromkeys(chain(suspects, *nearest))), only
        )
        self.copies = {
            id
            for id in suspects
            if id in self.records and np.array_equal(self.records[id][digest], query[digest])
        }

    def match(self, id: str, parts: Mapping[str, float], geometry: Verification | None = None) -> Match:
        """Add up weighted similarities, and let geometry close a share of the gap that is left to 1.

        A negative part lowers the score. It is reported as 0, and the others shrink to add up.
        """
        similarity = min(max(sum(parts.values()), 0.0), 1.0)
        gains = {name: max(part, 0.0) for name, part in parts.items()}
        shrinking = similarity / (sum(gains.values()) or 1)
        confirmed = (1 - similarity) * geometry.evidence**_GEOMETRY_EXPONENT if geometry else 0.0
        score = 1.0 if id in self.copies else ALMOST_ONE * (similarity + confirmed)
        factor = score / (similarity + confirmed or 1)
        shares = {name: factor * shrinking * gain for name, gain in gains.items()}
        if geometry:
            shares["geometry"] = factor * confirmed
        return Match(id, score, None, shares, bool(geometry and geometry.verified))
