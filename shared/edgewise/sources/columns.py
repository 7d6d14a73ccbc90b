"""The type of a table's column, from its cells as people and spreadsheets write them."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from datetime import datetime
from functools import partial
from typing import NamedTuple, TypeAlias

from edgewise.errors import InvalidInputError
from edgewise.protocol.metadata import Plain

#: Gives None for a cell that is not in its form.
_Reader: TypeAlias = Callable[[str], Plain | None]

#: What spreadsheets and databases write for a value that is not known, such as #DIV/0!.
_MISSING = re.compile(r"-|n/?a|nan|null|none|#n/a|#[a-z/0]+[!?]", re.IGNORECASE)
_WHOLE = "0|[1-9][0-9]{0,17}"  # neither a code such as 007, nor more digits than 64 bits hold
_GROUPED = "[1-9][0-9]{0,2}([%s '’][0-9]{3}){1,5}"
#: By decimal mark. An exponent needs its sign, since 12E3 is more likely a code.
_NUMBERS = {
    mark: re.compile(f"({_WHOLE}|{_GROUPED % other})([{mark}][0-9]+)?([eE][-+][0-9]{{1,2}})?")
    for mark, other in (".,", ",.")
}
_CURRENCY = re.compile(" ?[$€£¥₹] ?")
_NEGATIVE = re.compile(r"[-−](.+)|(.+)-|\((.+)\)")
_DAYS = ("%Y-%m-%d", "%Y/%m/%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d-%m-%Y", "%d %b %Y", "%b %d, %Y")
_TIMES = ("", " %H:%M", " %H:%M:%S")


class Column(NamedTuple):
    #: "text", "number", "date" or "true or false".
    type: str
    #: By cell. Those that say nothing are left out.
    values: Mapping[str, Plain]


def text_column(cells: Iterable[str]) -> Column:
    return Column("text", {cell: cell for cell in cells if cell})


def typed_column(cells: list[str], *, has_decimal_points: bool) -> Column:
    """A column has one type, so that the code 123 is text beside the code A1. One that is unclear is refused.

    `has_decimal_points` settles whether 1,234 and 1.234 are above a thousand.
    """
    known = [cell for cell in dict.fromkeys(cells) if cell and not _MISSING.fullmatch(cell)]
    numbers: list[_Reader] = [partial(_number, mark) for mark in _NUMBERS]
    types: dict[str, list[_Reader]] = {
        "true or false": [lambda cell: {"true": True, "false": False}.get(cell.lower())],
        "number": numbers,
        "date": [partial(_date, day) for day in _DAYS],
    }
    for name, readers in types.items() if known else ():
        if readings := [reading for reader in readers if (reading := _read_all(reader, known))]:
            first, *others = readings[:1] if name == "number" and has_decimal_points else readings
            for cell in (cell for other in others for cell in known if other[cell] != first[cell]):
                both = " or ".join(dict.fromkeys(str(reading[cell]) for reading in readings))
                raise InvalidInputError(f"{cell} may mean {both}. Write it as one of those")
            return Column(name, first)
    for reader in numbers:
        strays = [cell for cell in known if reader(cell) is None]
        if 2 * len(strays) < len(known) and any(isinstance(reader(cell), float) for cell in known):
            raise InvalidInputError(f"{strays[0]} is no number, though most cells are. Correct it")
    return text_column(cells)


def _read_all(reader: _Reader, cells: list[str]) -> dict[str, Plain] | None:
    values = {}
    for cell in cells:
        if (value := reader(cell)) is None:
            return None
        values[cell] = value
    return values


def _number(mark: str, cell: str) -> int | float | None:
    text, sign = _CURRENCY.sub("", unicodedata.normalize("NFKC", cell), count=1), 1
    if negative := _NEGATIVE.fullmatch(text):
        text, sign = "".join(negative.groups("")), -1
    if not _NUMBERS[mark].fullmatch(text):
        return None
    digits = re.sub(f"[^0-9{mark}eE+-]", "", text).replace(mark, ".")
    return sign * (int(digits) if digits.isdecimal() else float(digits))


def _date(day: str, cell: str) -> str | None:
    """In ISO 8601."""
    for time in _TIMES:
        with suppress(ValueError):
            moment = datetime.strptime(cell, day + time)  # noqa: DTZ007 (the cell has no zone)
            return (moment if time else moment.date()).isoformat()
    return None
