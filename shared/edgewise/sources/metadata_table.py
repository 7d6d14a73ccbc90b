"""A CSV file with a row of metadata for each picture."""

import os
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from edgewise.errors import InvalidInputError
from edgewise.protocol.metadata import LABELS, Plain
from edgewise.sources.folders import absolute
from edgewise.sources.tables import read_table

#: The first of these that the header has is the column of files.
_FILE_COLUMNS = ("path", "file", "filename", "file name", "file_name", "image", "picture", "photo")
_AS_TEXT = ":text"
#: What spreadsheets and databases write for a number that is not known.
_MISSING = frozenset({"-", "n/a", "#n/a", "na", "nan", "null", "none"})
_TRUTHS = {"true": True, "false": False}
_WHOLE = "0|[1-9][0-9]{0,17}"  # neither a code such as 007, nor more digits than 64 bits hold
_SPACES = " '’\u00a0\u202f"
_GROUPED = "[1-9][0-9]{0,2}([%s][0-9]{3}){1,5}"
#: By decimal mark, with the digits in groups or not.
_NUMBERS = {
    mark: re.compile(rf"[-−]?({_WHOLE}|{_GROUPED % (other + _SPACES)})([{mark}][0-9]+)?")
    for mark, other in (".,", ",.")
}


@dataclass
class Details:
    labels: list[str] = field(default_factory=list)
    metadata: dict[str, Plain] = field(default_factory=dict)


@dataclass
class MetadataTable:
    #: By absolute path.
    files: dict[str, Details] = field(default_factory=dict)
    #: For each name that is no file's, what is wrong.
    strays: dict[str, str] = field(default_factory=dict)
    #: Each key's type: "text", "number" or "true or false".
    types: dict[str, str] = field(default_factory=dict)

    @classmethod
    def read(cls, file: Path, folders: Sequence[Path] = ()) -> "MetadataTable":
        """A relative name is looked for beside the table, and then in `folders`."""
        table, found = cls(), read_table(file, lambda names: not set(_FILE_COLUMNS).isdisjoint(names))
        if not found:
            raise InvalidInputError(f"{file} has no header line with a column called path")
        header, rows, separator = found
        names = [title.lower() for title in header]
        files = next(names.index(name) for name in _FILE_COLUMNS if name in names)
        details = [Details() for _ in rows]
        for column, title in enumerate(header):
            cells = [row[column] if column < len(row) else "" for _, row in rows]
            if names[column] == LABELS:
                for each, cell in zip(details, cells, strict=True):
                    each.labels += filter(None, map(str.strip, re.split("[,;|]", cell)))
            elif column != files and any(cells):
                key = title.removesuffix(_AS_TEXT).strip()
                if not key or key in table.types:
                    raise InvalidInputError(f"{file}: column {column + 1} needs a title of its own")
                table.types[key], read = (
                    ("text", str) if key != title else _type_of(cells, key, file, separator)
                )
                for each, cell in zip(details, cells, strict=True):
                    if cell and (read is str or cell.lower() not in _MISSING):
                        each.metadata[key] = read(cell)
        places = [file.parent, *(folder for folder in folders if folder.is_dir())]
        for (line, row), each in zip(rows, details, strict=True):
            name = row[files] if files < len(row) else ""
            if not (path := _find(name, places)):
                problem = f"there is no file {name}" if name else "it names no file"
                table.strays[name or f"{file}, line {line}"] = f"{file}, line {line}: {problem}"
            elif table.files.setdefault(path, each) != each:
                raise InvalidInputError(f"{file}, line {line}: an earlier line has other values for {name}")
        return table


def _find(name: str, folders: Sequence[Path]) -> str | None:
    """The table and the files may be reached through different links, so it is the real path that counts."""
    places = (folder / spelling for folder in folders for spelling in (name, name.replace("\\", "/")))
    return next((real_path(place) for place in places if os.path.isfile(place)), None)  # noqa: PTH113


def real_path(path: str | Path) -> str:
    """A link to a file is an item of its own, so only folders are resolved."""
    folder, name = os.path.split(absolute(path))
    return str(Path(folder).resolve() / name)


def _type_of(cells: list[str], key: str, file: Path, separator: str) -> tuple[str, Callable[[str], Plain]]:
    """A column has one type, so that the code 123 is text beside the code A1."""
    known = {cell for cell in cells if cell and cell.lower() not in _MISSING}
    if known and all(cell.lower() in _TRUTHS for cell in known):
        return "true or false", lambda cell: _TRUTHS[cell.lower()]
    marks = [mark for mark, form in _NUMBERS.items() if all(map(form.fullmatch, known))]
    if not (known and marks):
        return "text", str
    unsure = [cell for cell in known if len({_number(cell, mark) for mark in marks}) > 1]
    # Commas separate cells only where they are no decimal mark.
    if unsure and separator != ",":
        raise InvalidInputError(
            f"{file}: in the column {key}, {min(unsure)} may have either a decimal or a thousands mark. "
            f"Save it with commas between cells, or call the column {key}{_AS_TEXT}"
        )
    return "number", lambda cell: _number(cell, marks[0])


def _number(cell: str, mark: str) -> int | float:
    digits = re.sub(f"[^0-9{mark}-]", "", cell.replace("−", "-"))
    return float(digits.replace(mark, ".")) if mark in digits else int(digits)
