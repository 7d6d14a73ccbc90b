"""A CSV file with a row of metadata for each picture."""

import os
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from edgewise.errors import InvalidInputError
from edgewise.protocol.metadata import LABELS, Plain
from edgewise.sources.columns import Column, text_column, typed_column
from edgewise.sources.folders import absolute
from edgewise.sources.tables import read_table

#: The first of these that the header has is the column of files.
_FILE_COLUMNS = ("path", "file", "filename", "file name", "file_name", "image", "picture", "photo")
_AS_TEXT = ":text"


@dataclass
class Details:
    labels: list[str]
    metadata: dict[str, Plain]


@dataclass
class MetadataTable:
    #: By `real_path`.
    files: dict[str, Details] = field(default_factory=dict)
    #: For each name that is no file's, what is wrong.
    strays: dict[str, str] = field(default_factory=dict)
    #: The type of each key.
    types: dict[str, str] = field(default_factory=dict)

    @classmethod
    def read(cls, file: Path, folders: Sequence[Path] = ()) -> "MetadataTable":
        """A relative name is looked for beside the table, and then in `folders`."""
        if not (found := read_table(file, lambda titles: not set(_FILE_COLUMNS).isdisjoint(titles))):
            raise InvalidInputError(f"{file} has no header line with a column called path")
        titles = [title.lower() for title in found.header]
        rows = {line: row + [""] * (len(titles) - len(row)) for line, row in found.rows}
        names = next(titles.index(title) for title in _FILE_COLUMNS if title in titles)
        labels = [number for number, title in enumerate(titles) if title == LABELS]
        columns: dict[str, tuple[int, Column]] = {}
        for number, title in enumerate(found.header):
            cells, key = [row[number] for row in rows.values()], title.removesuffix(_AS_TEXT).strip()
            if number not in (names, *labels) and any(cells):
                if not key or key in columns:
                    raise InvalidInputError(f"{file}: column {number + 1} needs a title of its own")
                columns[key] = number, _column(file, title, cells, found.separator)

        table = cls(types={key: column.type for key, (_, column) in columns.items()})
        places = [file.parent, *(folder for folder in folders if folder.is_dir())]
        for line, row in rows.items():
            details = Details(
                [label for n in labels for label in map(str.strip, re.split("[,;|]", row[n])) if label],
                {
                    key: column.values[row[n]]
                    for key, (n, column) in columns.items()
                    if row[n] in column.values
                },
            )
            name, where = row[names], f"{file}, line {line}"
            if not (path := _find(name, places)):
                table.strays[name or where] = f"{where}: there is no file {name or 'named'}"
            elif table.files.setdefault(path, details) != details:
                raise InvalidInputError(f"{where}: an earlier line has other values for {name}")
        return table


def real_path(path: str | Path) -> str:
    """The same by whichever link a file's folder is reached. A link to a file is an item of its own."""
    folder, name = os.path.split(absolute(path))
    return str(Path(folder).resolve() / name)


def _column(file: Path, title: str, cells: list[str], separator: str) -> Column:
    if title.endswith(_AS_TEXT):
        return text_column(cells)
    try:  # spreadsheets put commas between cells only where those are no decimal mark
        return typed_column(cells, has_decimal_points=separator == ",")
    except InvalidInputError as error:
        raise InvalidInputError(
            f"{file}, column {title}: {error}, or call the column {title}{_AS_TEXT}"
        ) from None


def _find(name: str, folders: Sequence[Path]) -> str | None:
    """With either kind of slash, and with accents as either Windows or macOS spells them."""
    slashed = name.replace("\\", "/")
    spellings = dict.fromkeys(
        [name, slashed, *(unicodedata.normalize(form, slashed) for form in ("NFC", "NFD"))]
    )
    places = (folder / spelling for folder in folders for spelling in spellings)
    return next((real_path(place) for place in places if os.path.isfile(place)), None)  # noqa: PTH113
