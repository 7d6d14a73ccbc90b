"""CSV files that list pictures, as people and spreadsheets save them."""

import csv
import io
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from bs4.dammit import UnicodeDammit

from edgewise.errors import InvalidInputError
from edgewise.sources.folders import absolute

Row = tuple[int, dict[str, str]]

_ENCODINGS = "utf-8", "windows-1252"  # in order, for a file with no byte order mark


class Table(NamedTuple):
    header: list[str]
    #: Each with its line number.
    rows: list[tuple[int, list[str]]]
    separator: str


def read_rows(file: Path, *columns: str) -> list[Row]:
    """Each row's line number, and its cells by column. The header must name all of `columns`."""
    if not (table := read_table(file, set(columns).issubset)):
        raise InvalidInputError(f"{file} has no header line with the columns {', '.join(columns)}")
    return [(line, dict(zip(_lower(table.header), row, strict=False))) for line, row in table.rows]


def read_table(file: Path, is_header: Callable[[list[str]], bool]) -> Table | None:
    """The rows below the header, whatever stands above it and whichever separator a spreadsheet chose.

    `is_header` is given a line's cells in lower case.
    """
    try:
        text = UnicodeDammit(file.read_bytes(), user_encodings=_ENCODINGS).unicode_markup or ""
        for separator in ",;\t|":
            lines = _lines(text, separator)
            if header := next((cells for _, cells in lines if is_header(_lower(cells))), None):
                return Table(header, list(_rows(lines, header, file)), separator)
    except (OSError, csv.Error) as error:
        raise InvalidInputError(f"cannot read {file}: {getattr(error, 'strerror', error)}") from None
    return None


def named_file(table: Path, line: int, name: str) -> str:
    """The absolute path of a file that `table` names, from its own folder and with either kind of slash."""
    for spelling in (name, name.replace("\\", "/")):
        if (path := table.parent / spelling).is_file():
            return absolute(path)
    raise InvalidInputError(f"{table}, line {line}: there is no file {table.parent / name}")


def _lines(text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True)
    return ((reader.line_num, [cell.strip() for cell in cells]) for cells in reader)


def _rows(
    lines: Iterator[tuple[int, list[str]]], header: list[str], file: Path
) -> Iterator[tuple[int, list[str]]]:
    for line, row in lines:
        if not any(row) or _is_comment(row) or _lower(row) == _lower(header):
            continue
        if any(row[len(header) :]):
            raise InvalidInputError(f"{file}, line {line}: it has more cells than the header")
        yield line, row


def _is_comment(row: list[str]) -> bool:
    """A first cell such as #1042 or #ff0000 is data, where others follow it."""
    return row[0].startswith("# ") or (row[0].startswith("#") and not any(row[1:]))


def _lower(cells: list[str]) -> list[str]:
    return [cell.lower() for cell in cells]
