"""An item's metadata: text, numbers and truth values under keys of the user's choice."""

import json
import math
import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime
from typing import TypeAlias

from edgewise.errors import InvalidInputError
from edgewise.protocol import limits
from edgewise.v1.image_pb2 import Value

Plain: TypeAlias = str | int | float | bool

#: In a filter this key stands for the labels, so no metadata may have it.
LABELS = "labels"

_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")


def plain_value(value: Value) -> Plain | None:
    """None for the empty value, which removes its key."""
    kind = value.WhichOneof("kind")
    return getattr(value, kind) if kind else None


def plain_metadata(metadata: Mapping[str, Value]) -> dict[str, Plain]:
    return {key: plain for key in sorted(metadata) if (plain := plain_value(metadata[key])) is not None}


def check_key(key: str) -> None:
    if not key:
        raise InvalidInputError("a metadata key cannot be empty")
    limits.within("the length of a metadata key", len(key), limits.MAX_TAG_LENGTH)


def check_value(key: str, value: Value) -> None:
    if not math.isfinite(value.number):
        raise InvalidInputError(f"{key!r} is {value.number}, but a number must be finite")


def check_metadata(metadata: Mapping[str, Value]) -> None:
    limits.within("the number of metadata keys", len(metadata), limits.MAX_METADATA_KEYS)
    size = 0
    for key in metadata:
        check_key(key)
        check_value(key, value := metadata[key])
        size += len(key.encode()) + len(value.text.encode())
    limits.within("the size of its metadata in bytes", size, limits.MAX_METADATA_BYTES)
    if LABELS in metadata:
        raise InvalidInputError(f"no metadata key can be called {LABELS!r}: give them as labels")


def pair(key: str, value: Plain | None) -> str:
    """The same for equal values of a key, and only for those: 70 is 70.0, but neither "70" nor True."""
    return json.dumps([key, int(value) if isinstance(value, float) and value.is_integer() else value])


def magnitude(value: Plain | None) -> tuple[str, float] | None:
    """The scale that a value can be compared on, and its place there. A time without a zone counts as UTC."""
    if isinstance(value, int | float) and not isinstance(value, bool):
        return "number", float(value)
    if isinstance(value, str) and _ISO_DATE.match(value):
        with suppress(ValueError):
            moment = datetime.fromisoformat(value)
            return "time", moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    return None
