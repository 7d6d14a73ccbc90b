"""An inverted index: for each term, the rows of a segment that have it, each with a value."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from edgewise.analysis.family import Sparse
from edgewise.vision.arrays import Array
from edgewise.vision.compiled import kernel

#: A segment's rows are numbered in this type, which bounds its size.
ROW = np.uint16


class Postings(NamedTuple):
    #: int64, ascending. The entries of `terms[k]` are those from `starts[k]` to `starts[k + 1]`.
    terms: Array
    starts: Array
    rows: Array
    values: Array
    #: For each row, whether it has any term.
    is_present: Array

    @classmethod
    def of(cls, vectors: Sequence[Sparse]) -> "Postings":
        lengths = np.array([len(vector.indices) for vector in vectors])
        terms = np.concatenate([vector.indices for vector in vectors], dtype=np.int64)
        order = np.argsort(terms, kind="stable")
        firsts = np.flatnonzero(np.diff(terms[order], prepend=-1))
        rows = np.repeat(np.arange(len(vectors), dtype=ROW), lengths)
        values = np.concatenate([vector.values for vector in vectors])
        return cls(
            terms[order[firsts]], np.append(firsts, len(terms)), rows[order], values[order], lengths > 0
        )

    @classmethod
    def joined(cls, sources: Sequence[tuple["Postings", Array]]) -> "Postings":
        """The rows that each source's mask keeps, one source after another."""
        counts = [_count_kept(each.rows, each.starts[:-1], each.starts[1:], kept) for each, kept in sources]
        terms = np.unique(
            np.concatenate([each.terms[n > 0] for (each, _), n in zip(sources, counts, strict=True)]),
            sorted=True,
        )
        places = [terms.searchsorted(each.terms) for each, _ in sources]
        starts = np.zeros(len(terms) + 1, np.int64)
        for place, count in zip(places, counts, strict=True):
            starts[1 + place[count > 0]] += count[count > 0]
        starts = starts.cumsum()

        rows, values = np.empty(starts[-1], ROW), np.empty(starts[-1], sources[0][0].values.dtype)
        ends, first_row = starts.copy(), 0
        for (each, kept), place in zip(sources, places, strict=True):
            new_rows = np.where(kept, first_row + kept.cumsum() - 1, -1)
            _append(each.starts, each.rows, each.values, new_rows, place, ends, rows, values)
            first_row += int(kept.sum())
        return cls(
            terms, starts, rows, values, np.concatenate([each.is_present[kept] for each, kept in sources])
        )

    def vectors(self) -> list[Sparse]:
        """One for each row."""
        order = np.argsort(self.rows, kind="stable")
        terms = np.repeat(self.terms, np.diff(self.starts))[order].astype(np.uint32)
        cuts = np.bincount(self.rows, minlength=len(self.is_present)).cumsum()[:-1]
        return list(map(Sparse, np.split(terms, cuts), np.split(self.values[order], cuts)))

    def spans(self, terms: Array) -> tuple[Array, Array]:
        """Where the entries of each of `terms` start and stop. An unknown term's span is empty."""
        return _spans(self.terms, self.starts, terms)

    def counts(self, spans: tuple[Array, Array], kept: Array) -> Array:
        """How many of the rows that `kept` marks are in each span."""
        return spans[1] - spans[0] if kept.all() else _count_kept(self.rows, *spans, kept)

    def scores(self, spans: tuple[Array, Array], weights: Array, allowed: Array) -> Array:
        """Each row's dot product with `weights`, or -inf where it is not allowed or shares no term."""
        return _scores(self.rows, self.values, *spans, weights, allowed)

    def rows_with(self, terms: Array) -> Array:
        """A mask of the rows that have any of `terms`."""
        found = np.zeros_like(self.is_present)
        _mark(self.rows, *self.spans(terms), found)
        return found


@kernel
def _spans(terms: Array, starts: Array, wanted: Array) -> tuple[Array, Array]:
    places, width = np.zeros_like(wanted), len(terms)
    while width > 1:  # all the binary searches advance together, so that their waits for memory overlap
        for k in range(len(wanted)):
            places[k] += width // 2 * (terms[places[k] + width // 2] <= wanted[k])
        width -= width // 2
    firsts, stops = np.zeros_like(wanted), np.zeros_like(wanted)
    for k in range(len(wanted)):
        if width and terms[places[k]] == wanted[k]:
            firsts[k], stops[k] = starts[places[k]], starts[places[k] + 1]
    return firsts, stops


@kernel
def _count_kept(rows: Array, firsts: Array, stops: Array, kept: Array) -> Array:
    counts = np.zeros(len(firsts), np.int64)
    for k in range(len(firsts)):
        count = 0
        for row in rows[firsts[k] : stops[k]]:
            count += kept[row]
        counts[k] = count
    return counts


@kernel
def _mark(rows: Array, firsts: Array, stops: Array, found: Array) -> None:
    for k in range(len(firsts)):
        for row in rows[firsts[k] : stops[k]]:
            found[row] = True


@kernel
def _scores(rows: Array, values: Array, firsts: Array, stops: Array, weights: Array, allowed: Array) -> Array:
    scores = np.zeros(len(allowed), np.float32)
    for k in range(len(firsts)):
        holders, held, weight = rows[firsts[k] : stops[k]], values[firsts[k] : stops[k]], weights[k]
        for entry in range(len(holders)):
            scores[holders[entry]] += weight * held[entry]
    for row in range(len(scores)):
        scores[row] = scores[row] if allowed[row] & (scores[row] != 0) else -np.inf
    return scores


@kernel
def _append(
    starts: Array,
    rows: Array,
    values: Array,
    new_rows: Array,
    new_places: Array,
    ends: Array,
    all_rows: Array,
    all_values: Array,
) -> None:
    """Put each entry whose row is kept at the end of its term's list, and move that end on."""
    for k in range(len(new_places)):
        end = ends[new_places[k]]
        for entry in range(starts[k], starts[k + 1]):
            if new_rows[rows[entry]] >= 0:
                all_rows[end], all_values[end] = new_rows[rows[entry]], values[entry]
                end += 1
        ends[new_places[k]] = end
