"""Payload indexes for the metadata that ranges are asked of."""

import sys
from collections.abc import Collection
from typing import Protocol

from edgewise.protocol.filters import Between, Condition, scales_in
from edgewise.store.vectors.dialect import scale_field

#: Each takes files and memory in every segment. A range without one is only slower.
_MOST_INDEXES = 32


class Indexable(Protocol):
    def indexed_fields(self) -> Collection[str]: ...
    def has_any(self, wanted: Condition) -> bool: ...
    def index_numbers(self, field: str) -> None: ...


class RangeIndexes:
    """A key is indexed when a filter first has a range of it, since most keys never have one."""

    def __init__(self, collection: Indexable) -> None:
        self._collection = collection
        self._indexed: set[str] = set()

    def prepare(self, wanted: Condition) -> None:
        for scale in scales_in(wanted):
            if (field := scale_field(scale)) in self._indexed:
                continue
            self._indexed.update(self._collection.indexed_fields())
            # A misspelt key must not use up an index.
            is_due = field not in self._indexed and len(self._indexed) < _MOST_INDEXES
            if is_due and self._collection.has_any(Between(scale, -sys.float_info.max, None)):
                self._collection.index_numbers(field)
                self._indexed.add(field)
