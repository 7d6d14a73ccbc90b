"""What filters see of a segment's rows."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from edgewise.analysis.family import Sparse
from edgewise.protocol.filters import All, AnyOf, Between, Condition, Not, Range, item_magnitudes, term
from edgewise.store.vectors.embedded.postings import Postings
from edgewise.store.vectors.interface import part_terms
from edgewise.v1.image_pb2 import Image
from edgewise.vision.arrays import Array


class Payloads(NamedTuple):
    #: ASCII.
    keys: Array
    #: In microseconds.
    captured: Array
    #: Each row's key and filter terms, and the scales of its magnitudes with their values.
    terms: Postings

    @classmethod
    def of(cls, images: Sequence[Image]) -> "Payloads":
        keys = np.array([image.key for image in images], np.bytes_)
        captured = np.array([image.capture_time.ToMicroseconds() for image in images], np.int64)
        return cls(keys, captured, Postings.of(list(map(_terms, images))))

    @classmethod
    def joined(cls, sources: Sequence[tuple["Payloads", Array]]) -> "Payloads":
        keys = np.concatenate([each.keys[kept] for each, kept in sources])
        captured = np.concatenate([each.captured[kept] for each, kept in sources])
        return cls(keys, captured, Postings.joined([(each.terms, kept) for each, kept in sources]))

    def keys_at(self, rows: Array) -> list[str]:
        return [key.decode() for key in self.keys[rows].tolist()]


#: Gives a mask of the rows that pass.
Test: TypeAlias = Callable[[Payloads], Array]


def with_keys(keys: Sequence[str]) -> Condition:
    return AnyOf("key", keys)


def compiled(condition: Condition) -> Test:
    """Its values are hashed once, for all segments."""
    match condition:
        case AnyOf(field, values):
            terms = np.sort(np.array([term(field, value) for value in values], np.int64))
            return lambda rows: rows.terms.rows_with(terms)
        case Range(_, start, stop):
            return lambda rows: _between(rows.captured, start, None if stop is None else stop - 1)
        case Between():
            return lambda rows: _with_magnitude(rows.terms, condition)
        case Not(inner):
            test = compiled(inner)
            return lambda rows: ~test(rows)
        case All(conditions):
            tests = list(map(compiled, conditions))
            return lambda rows: np.all([np.ones(len(rows.keys), bool), *(each(rows) for each in tests)], 0)


def _terms(image: Image) -> Sparse:
    values = dict.fromkeys([term("key", image.key), *part_terms(image)], 0.0) | item_magnitudes(image)
    return Sparse(np.fromiter(values, np.int64), np.fromiter(values.values(), np.float64))


def _with_magnitude(terms: Postings, wanted: Between) -> Array:
    (first,), (stop,) = terms.spans(np.array([wanted.scale]))
    found = np.zeros_like(terms.is_present)
    found[terms.rows[first:stop]] = _between(terms.values[first:stop], wanted.low, wanted.high)
    return found


def _between(values: Array, low: float | None, high: float | None) -> Array:
    inside: Array = (values >= (-np.inf if low is None else low)) & (
        values <= (np.inf if high is None else high)
    )
    return inside
