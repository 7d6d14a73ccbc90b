"""The filter tree. Every interface's filter is parsed into it, and every store translates from it."""

import hashlib
import math
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import PurePath
from typing import TypeAlias

from edgewise.errors import InvalidInputError
from edgewise.protocol import limits
from edgewise.protocol.metadata import (
    LABELS,
    check_key,
    check_value,
    magnitude,
    pair,
    plain_metadata,
    plain_value,
)
from edgewise.v1 import image_pb2
from edgewise.v1.image_pb2 import Filter, Image

Value: TypeAlias = str | bytes | int

_TIMESTAMP_SECONDS = range(-62_135_596_800, 253_402_300_800)  # the years 1 to 9999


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
class Between:
    """The item has a value from `low` to `high`, inclusive, on a scale that `item_magnitudes` names."""

    scale: int
    low: float | None
    high: float | None


@dataclass(frozen=True)
class Not:
    condition: "Condition"


@dataclass(frozen=True)
class All:
    conditions: Sequence["Condition"] = ()

    def __and__(self, other: "Condition") -> "All":
        return All((*self.conditions, other))


Condition: TypeAlias = AnyOf | Range | Between | Not | All
EVERYTHING = All()


def parse_filter(wanted: Filter) -> All:
    limits.within("the number of labels in a filter", len(wanted.labels), limits.MAX_LABELS)
    limits.within("the number of sources in a filter", len(wanted.sources), limits.MAX_IDS)
    limits.within("the number of folders in a filter", len(wanted.folders), limits.MAX_IDS)
    conditions: list[Condition] = [AnyOf("label", [label]) for label in wanted.labels]
    limits.within("the number of conditions in a filter", len(wanted.conditions), limits.MAX_CONDITIONS)
    choices = sum(len(condition.any_of.values) for condition in wanted.conditions)
    limits.within("the number of values in a filter", choices, limits.MAX_FILTER_VALUES)
    conditions += map(_parse_condition, wanted.conditions)
    if wanted.sources:
        conditions.append(AnyOf("source", list(wanted.sources)))
    if wanted.folders:
        conditions.append(
            AnyOf("folder", [bytes(PurePath(os.fsdecode(folder))) for folder in wanted.folders])
        )
    for time in (wanted.since_time, wanted.until_time):
        if not 0 <= time.nanos < 10**9 or time.seconds not in _TIMESTAMP_SECONDS:
            raise InvalidInputError("a time in the filter is out of range")
    since = wanted.since_time.ToMicroseconds() if wanted.HasField("since_time") else None
    until = wanted.until_time.ToMicroseconds() if wanted.HasField("until_time") else None
    if (since, until) != (None, None):
        conditions.append(Range("captured", since, until))
    return All(conditions)


def check_narrowing(wanted: Filter, action: str) -> None:
    """In a call that changes things, an empty list is surely a slip. Negated, it would choose everything."""
    for condition in wanted.conditions:
        if condition.HasField("any_of") and not condition.any_of.values:
            raise InvalidInputError(
                f"say what to {action}: the list of values for {condition.key!r} is empty"
            )


def term(field: str, value: Value) -> int:
    """What stores index in place of a value, so that no user's text is in their queries or their files."""
    data = value if isinstance(value, bytes) else str(value).encode()
    return int.from_bytes(hashlib.blake2b(b"%s\0%s" % (field.encode(), data), digest_size=8).digest()) >> 1


def item_terms(item: Image) -> set[int]:
    """The values of an item that has several in one field."""
    terms = {term("label", label) for label in item.labels}
    if item.file.path:
        terms |= _folder_terms(os.path.dirname(item.file.path))  # noqa: PTH120
    for key, value in plain_metadata(item.metadata).items():
        terms |= {term("has", key), term("pair", pair(key, value))}
    return terms | {term("has", LABELS)} if item.labels else terms


@lru_cache(maxsize=1_024)
def _folder_terms(folder: bytes) -> frozenset[int]:
    """Of it and those above it. Most files share theirs with many others."""
    path = PurePath(os.fsdecode(folder))
    return frozenset(term("folder", bytes(each)) for each in (path, *path.parents))


def item_magnitudes(item: Image) -> dict[int, float]:
    """The numbers and times in its metadata, each under a hash of its key and its scale."""
    measured = ((key, magnitude(value)) for key, value in plain_metadata(item.metadata).items())
    return {term(found[0], key): found[1] for key, found in measured if found}


def scales_in(condition: Condition) -> Iterator[int]:
    match condition:
        case Between(scale):
            yield scale
        case Not(inner):
            yield from scales_in(inner)
        case All(conditions):
            for inner in conditions:
                yield from scales_in(inner)


def _parse_condition(condition: image_pb2.Condition) -> Condition:
    check_key(key := condition.key)
    tests: list[Condition] = list(_between(condition))
    if condition.HasField("any_of"):
        for value in condition.any_of.values:
            check_value(key, value)
        values = [plain for value in condition.any_of.values if (plain := plain_value(value)) is not None]
        if len(values) < len(condition.any_of.values):
            raise InvalidInputError(f"a value for {key!r} in the filter is empty")
        labels, pairs = list(map(str, values)), [pair(key, value) for value in values]
        tests.append(AnyOf("label", labels) if key == LABELS else AnyOf("pair", pairs))
    if condition.HasField("exists"):
        tests.append(AnyOf("has", [key]) if condition.exists else Not(AnyOf("has", [key])))
    if not tests:
        raise InvalidInputError(f"the condition on {key!r} is empty")
    test = All(tests) if tests[1:] else tests[0]
    return Not(test) if condition.negated else test


def _between(condition: image_pb2.Condition) -> Iterator[Between]:
    """Nothing, where it has no bounds."""
    key, scales = condition.key, set()
    lows: list[float] = []
    highs: list[float] = []
    for field, bound in condition.ListFields():
        if field.name in ("gt", "gte", "lt", "lte"):
            check_value(key, bound)
            if key == LABELS or not (found := magnitude(plain_value(bound))):
                raise InvalidInputError(
                    f"{key!r} cannot be compared with {plain_value(bound)!r:.50}: "
                    "a range is of metadata, and takes numbers or dates such as 2026-05-31"
                )
            scales.add(found[0])
            side, inwards = (lows, math.inf) if field.name.startswith("g") else (highs, -math.inf)
            side.append(found[1] if field.name.endswith("e") else math.nextafter(found[1], inwards))
    if len(scales) > 1:
        raise InvalidInputError(f"the range of {key!r} has both a number and a date")
    for scale in scales:
        yield Between(term(scale, key), max(lows, default=None), min(highs, default=None))
