"""From Python's values and typed text to metadata."""

import math
import numbers
import re
from collections.abc import Mapping
from datetime import date, datetime
from decimal import Decimal
from typing import Any, TypeAlias

import numpy as np

from edgewise.errors import InvalidInputError
from edgewise.protocol.metadata import Plain, check_metadata
from edgewise.v1.image_pb2 import Value

#: A date or a time is kept as ISO 8601 text. None removes its key.
Metadata: TypeAlias = Mapping[str, Plain | Decimal | date | None]

#: Neither 007 nor 12E3, which are more likely codes, nor more digits than 64 bits hold.
_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,17})(\.[0-9]+)?")


def make_metadata(metadata: Metadata | None) -> dict[str, Value]:
    if metadata is not None and not isinstance(metadata, Mapping):
        raise InvalidInputError(f"metadata has keys and values, such as {{'price': 70}}, unlike {metadata!r}")
    made = {make_key(key): make_value(key, value) for key, value in (metadata or {}).items()}
    check_metadata(made)
    return made


def make_key(key: object) -> str:
    if not isinstance(key, str):
        raise InvalidInputError(f"a metadata key must be text, but one is {key!r}")
    return as_text(key)


def make_value(key: str, value: Any) -> Value:
    match value:
        case None:
            return Value()
        case bool() | np.bool_():
            return Value(flag=bool(value))
        case str():
            return Value(text=as_text(value))
        case numbers.Integral() if not -(2**63) <= int(value) < 2**63:
            raise InvalidInputError(f"{key!r} is a whole number of more than 64 bits: give it as text")
        case numbers.Integral():
            return Value(integer=int(value))
        case numbers.Real() | Decimal() if math.isfinite(value):
            return Value(number=float(value))
        case datetime():
            return Value(text=(value if value.tzinfo else value.astimezone()).isoformat())
        case date():
            return Value(text=value.isoformat())
    raise InvalidInputError(
        f"{key!r} is {value!r:.50}, but a value must be text, a finite number, a date, True or False"
    )


def typed(text: str) -> Plain:
    """What somebody means by typing `text`. Double quotes make anything text."""
    if len(text) > 1 and text[0] == text[-1] == '"':
        return text[1:-1]
    if _NUMBER.fullmatch(text):
        return float(text) if "." in text else int(text)
    return {"true": True, "false": False}.get(text.lower(), text)


def as_text(text: str) -> str:
    """Valid Unicode, whatever bytes a file name or an argument held."""
    return text.encode(errors="backslashreplace").decode()
