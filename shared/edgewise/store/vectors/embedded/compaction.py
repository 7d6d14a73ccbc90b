"""Which segments to rewrite, so that queries meet few of them and deleted points leave the disk."""

from collections.abc import Sequence

#: Neighbours are merged once they have this many times the points of the largest among them. So a point is
#: rewritten about five times in all. A lower figure means more writing, and fewer segments to search.
_GROWTH = 8
#: Or once they have this many. A segment of half as many is never merged, which bounds each rewrite.
FULL_POINTS = 32_768
#: A segment is rewritten once this share of its rows is dead.
_DEAD_SHARE = 0.2


def due_for_rewriting(alive: Sequence[int], rows: Sequence[int]) -> slice | None:
    """Given each segment's living points and all its rows, oldest first: some neighbours to make one of."""
    for first in range(len(alive)):
        total = largest = 0
        for last in range(first, len(alive)):
            total, largest = total + alive[last], max(largest, alive[last])
            if largest >= FULL_POINTS // 2:
                break
            if last > first and total >= min(_GROWTH * largest, FULL_POINTS):
                return slice(first, last + 1)
    thinned = (place for place, count in enumerate(rows) if count - alive[place] >= _DEAD_SHARE * count)
    return next((slice(place, place + 1) for place in thinned), None)
