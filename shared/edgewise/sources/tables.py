"""CSV files that list pictures, as people and spreadsheets save them."""

import csv
import io
from collections.abc import Iterator
from pathlib import Path

from bs4.dammit import UnicodeDammit

from edgewise.errors import InvalidInputError
from edgewise.sources.folders import absolute

Row = tuple[int, dict[str, str]]

_ENCODINGS = "utf-8", "windows-1252"  # in order, for a file with no byte order mark


def read_rows(file: Path, *columns: str) -> list[Row]:
    """Each row's line number, and its cells by column. The header must name all of `columns`."""
    try:
        text = UnicodeDammit(file.read_bytes(), user_encodings=_ENCODINGS).unicode_markup
        return list(_rows(text or "", file, columns))
    except (OSError, csv.Error) as error:
        raise InvalidInputError(f"cannot read {file}: {getattr(error, 'strerror', error)}") from None


def named_file(table: Path, line: int, name: str) -> str:
    """The absolute path of a file that `table` names, from its own folder and with either kind of slash."""
    for spelling in (name, name.replace("\\", "/")):
        if (path := table.parent / spelling).is_file():
            return absolute(path)
    raise InvalidInputError(f"{table}, line {line}: there is no file {table.parent / name}")


def _rows(text: str, file: Path, columns: tuple[str, ...]) -> Iterator[Row]:
    """The rows below the header, whatever stands above it and whichever separator a spreadsheet chose."""
    for separator in ",;\t|":
        reader = csv.reader(io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True)
        for cells in reader:
            header = [cell.strip().lower() for cell in cells]
            if set(columns) <= set(header):
                for row in ([cell.strip() for cell in cells] for cells in reader):
                    if any(row[len(header) :]):
                        raise InvalidInputError(
                            f"{file}, line {reader.line_num}: it has more cells than the header"
                        )
                    if any(row) and not row[0].startswith("#") and [cell.lower() for cell in row] != header:
                        yield reader.line_num, dict(zip(header, row, strict=False))
                return
    raise InvalidInputError(f"{file} has no header line with the columns {', '.join(columns)}")
