"""A labelled set of pictures: a CSV file with the columns path, group and role."""

import unicodedata
from pathlib import Path
from typing import NamedTuple

from edgewise.errors import InvalidInputError
from edgewise.sources.tables import named_file, read_rows

_ROLES = {"gallery": (True, False), "query": (False, True), "both": (True, True), "": (True, True)}


class Labelled(NamedTuple):
    path: str
    group: str
    in_gallery: bool
    is_query: bool


def read_labels(file: Path) -> list[Labelled]:
    """Paths are relative to the file. Without a role, a picture is both in the gallery and a query."""
    pictures: dict[str, Labelled] = {}
    for line, row in read_rows(file, "path", "group"):
        name, group, role = row.get("path", ""), row.get("group", ""), row.get("role", "").lower()
        if not name or not group:
            raise InvalidInputError(f"{file}, line {line}: the {'group' if name else 'path'} is missing")
        if role not in _ROLES:
            raise InvalidInputError(f"{file}, line {line}: the role is {role!r}, not gallery, query or both")
        picture = Labelled(
            named_file(file, line, name),
            " ".join(unicodedata.normalize("NFKC", group).casefold().split()),
            *_ROLES[role],
        )
        earlier = pictures.get(picture.path, picture)
        if earlier.group != picture.group:
            raise InvalidInputError(
                f"{file}, line {line}: {name} is in two groups, {earlier.group!r} and {group!r}"
            )
        pictures[picture.path] = picture._replace(
            in_gallery=earlier.in_gallery or picture.in_gallery, is_query=earlier.is_query or picture.is_query
        )
    return list(pictures.values())
