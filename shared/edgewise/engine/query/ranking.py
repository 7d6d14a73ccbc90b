"""One order of hits for a query, whatever page is asked for.

A method re-ranks a shortlist, and both what it finds and how it scores depend on that list's length. So a
page never sets it. The ranking grows in rounds of fixed depths, and a round only appends to it.
"""

from collections.abc import Callable, Iterator, Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from itertools import islice, pairwise

from edgewise.engine.query.gallery import StoredGallery
from edgewise.errors import InvalidInputError
from edgewise.protocol import limits
from edgewise.protocol.filters import Range
from edgewise.retrieval.folding import fold_runs
from edgewise.v1 import search_pb2 as pb
from edgewise.v1.query_pb2 import Hit

#: The first holds a hundred hits beside the query itself, and is all that most searches cost.
_DEPTHS = (101, 300, limits.MAX_RESULTS)
_FOLDING_DEPTHS = (200, limits.MAX_RESULTS)
#: In microseconds.
_ALL_TIME = range(-(2**60), 2**60)


def page_of(request: pb.SearchRequest) -> range:
    """The places in the ranking that a request asks for."""
    if request.order not in pb.Order.values():
        raise InvalidInputError(f"there is no order {request.order}")
    limit = limits.within("the number of results", request.limit or 10, limits.MAX_RESULTS)
    end = limits.within("the offset plus the number of results", request.offset + limit, limits.MAX_RESULTS)
    return range(request.offset, end)


@dataclass(frozen=True)
class Ranking:
    #: Runs the method on a gallery to a depth, and gives as many of its best hits as the last argument says.
    find: Callable[[StoredGallery, int, int], list[Hit]]
    fold: bool

    def page(self, gallery: StoredGallery, order: "pb.Order.ValueType", places: range) -> list[Hit]:
        if order in (pb.ORDER_NEWEST, pb.ORDER_OLDEST):
            hits = _once_each(self._by_time(gallery, _ALL_TIME, newest_first=order == pb.ORDER_NEWEST))
        else:
            hits = self._by_score(gallery, places.stop)
        return list(islice(hits, places.start, places.stop))

    def _by_score(self, gallery: StoredGallery, needed: int) -> Iterator[Hit]:
        ranked: list[Hit] = []
        for depth in _FOLDING_DEPTHS if self.fold else _DEPTHS:
            found = self.find(gallery, depth, depth if self.fold or ranked else min(depth, needed))
            seen = {hit.image.key for hit in ranked}
            more = [hit for hit in found if hit.image.key not in seen][: depth - len(ranked)]
            for hit in more if ranked else ():
                _cap(hit, ranked[-1].score)
            yield from _folded(more, ranked, gallery) if self.fold else more
            ranked += more
            if not _fill(found, depth):
                return

    def _by_time(self, gallery: StoredGallery, span: range, newest_first: bool) -> Iterator[Hit]:
        """A span with more hits than a round holds is split, so the newest is found whatever its rank."""
        is_instant = len(span) == 1
        during = (
            gallery.wanted if span == _ALL_TIME else gallery.wanted & Range("captured", span[0], span.stop)
        )
        depth = _DEPTHS[-1 if is_instant else 0]
        hits = self.find(replace(gallery, wanted=during), depth, depth)
        inside = [hit for hit in hits if _moment(hit) in span]  # a track reaches beyond its best frame
        if is_instant or not _fill(inside, depth):
            folded = fold_runs(hits, gallery) if self.fold else hits
            yield from sorted(
                folded, key=lambda hit: (_moment(hit), hit.image.clip_seconds), reverse=newest_first
            )
            return
        moments = sorted(set(map(_moment, inside)))
        cuts = [moments[len(moments) // 2]] if moments[1:] else [moments[0], moments[0] + 1]
        pieces = [
            range(start, stop) for start, stop in pairwise([span.start, *cuts, span.stop]) if start < stop
        ]
        for piece in reversed(pieces) if newest_first else pieces:
            yield from self._by_time(gallery, piece, newest_first)


def _moment(hit: Hit) -> int:
    return hit.image.capture_time.ToMicroseconds()


def _fill(hits: Sequence[Hit], depth: int) -> bool:
    """Whether they took up a whole round, so that there may be more. A track or a run took several places."""
    return sum(max(1, len(hit.track.crops), hit.run.frames) for hit in hits) >= depth


def _once_each(hits: Iterator[Hit]) -> Iterator[Hit]:
    seen = set()
    for hit in hits:
        if hit.image.key not in seen:
            seen.add(hit.image.key)
            yield hit


def _cap(hit: Hit, highest: float) -> None:
    """What only a deeper round finds comes after the earlier rounds, so it may not outscore them."""
    if hit.score > highest:
        for name in hit.parts:
            hit.parts[name] *= highest / hit.score
        hit.score = highest


def _folded(more: Sequence[Hit], earlier: Sequence[Hit], gallery: StoredGallery) -> list[Hit]:
    """Of `more`, the best of each run that has none of `earlier` in it."""
    leaders = deepcopy(list(earlier))
    for hit in leaders:
        hit.score += 1  # so that each leads any run that it is in
    taken = {hit.image.key for hit in earlier}
    return [hit for hit in fold_runs([*leaders, *deepcopy(more)], gallery) if hit.image.key not in taken]
