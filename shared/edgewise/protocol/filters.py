"""The filter tree. Every interface's filter is parsed into it, and every store translates from it."""

import hashlib
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import PurePath
from typing import TypeAlias

from edgewise.errors import InvalidInputError
from edgewise.protocol import limits
from edgewise.v1.image_pb2 import Filter, Image

Value: TypeAlias = str | bytes | int


@dataclass(frozen=True)
class AnyOf:
    """The field has one of these values. With none, nothing passes."""

    field: str
    values: Sequence[Value]


@dataclass(frozen=True)
class Range:
    """The number in the field is `start` or more, and below `stop`."""

    field: str
    start: int | None = None
    stop: int | None = None


@dataclass(frozen=True)
class Not:
    condition: "Condition"


@dataclass(frozen=True)
class All:
    conditions: Sequence["Condition"] = ()

    def __and__(self, other: "Condition") -> "All":
        return All((*self.conditions, other))


Condition: TypeAlias = AnyOf | Range | Not | All
EVERYTHING = All()


def parse_filter(wanted: Filter) -> All:
    limits.within("the number of labels in a filter", len(wanted.labels), limits.MAX_LABELS)
    limits.within("the number of sources in a filter", len(wanted.sources), limits.MAX_IDS)
    limits.within("the number of folders in a filter", len(wanted.folders), limits.MAX_IDS)
    conditions: list[Condition] = [AnyOf("label", [label]) for label in wanted.labels]
    if wanted.sources:
        conditions.append(AnyOf("source", list(wanted.sources)))
    if wanted.folders:
        conditions.append(
            AnyOf("folder", [bytes(PurePath(os.fsdecode(folder))) for folder in wanted.folders])
        )
    for time in (wanted.since_time, wanted.until_time):
        if not 0 <= time.nanos < 10**9 or not -62_135_596_800 <= time.seconds <= 253_402_300_799:
            raise InvalidInputError("a time in the filter is out of range")
    since = wanted.since_time.ToMicroseconds() if wanted.HasField("since_time") else None
    until = wanted.until_time.ToMicroseconds() if wanted.HasField("until_time") else None
    if (since, until) != (None, None):
        conditions.append(Range("captured", since, until))
    return All(conditions)


def term(field: str, value: Value) -> int:
    """What stores index in place of a value, so that no user's text is in their queries or Qdrant's files."""
    data = value if isinstance(value, bytes) else str(value).encode()
    return int.from_bytes(hashlib.blake2b(b"%s\0%s" % (field.encode(), data), digest_size=8).digest()) >> 1


def item_terms(item: Image) -> set[int]:
    """The values of an item that has several in one field."""
    folders = PurePath(os.fsdecode(item.file.path)).parents if item.file.path else ()
    return {term("label", label) for label in item.labels} | {term("folder", bytes(each)) for each in folders}
