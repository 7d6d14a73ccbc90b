"""Results as CSV that a spreadsheet can open without running anything."""

import csv
import io
import re
from collections.abc import Iterable
from datetime import datetime

from edgewise.client.metadata import as_text
from edgewise.client.results import Copy, Hit, ImageInfo

_OF_IMAGES = (
    "id",
    "name",
    "source",
    "labels",
    "captured",
    "width",
    "height",
    "clip_seconds",
    "page",
    "failure",
)
_OF_HITS = ("score", "sure", "verified", "box_x", "box_y", "box_width", "box_height")
#: Where a formula could start. Some spreadsheets also begin a cell at a semicolon, a tab or a line break.
_FORMULA = re.compile(r'(?:^|(?<=[;\t\r\n]))(?=[^\S\t\r\n]*"*[=+\-@＝＋－＠])|^(?=[\t\r\n])')


def to_csv(results: Iterable[ImageInfo | Iterable[ImageInfo]]) -> str:
    """A row for each hit or image, or for each member of a group of duplicates. Save it as UTF-8.

    Text that a spreadsheet would take for a formula gets an apostrophe in front.
    """
    rows: list[dict[str, object]] = []
    for number, result in enumerate(results, 1):
        if isinstance(result, ImageInfo):
            rows.append(_row(result))
        else:
            rows += ({"group": number, **_row(image)} for image in result)
    columns = list(dict.fromkeys([*(name for row in rows for name in row), *_OF_IMAGES]))
    text = io.StringIO()
    text.write("\ufeff")  # or Excel would not read it as UTF-8
    writer = csv.writer(text)
    writer.writerow(map(_cell, columns))
    writer.writerows([_cell(row.get(name)) for name in columns] for row in rows)
    return text.getvalue()


def _row(image: ImageInfo) -> dict[str, object]:
    row: dict[str, object] = {name: getattr(image, name) for name in _OF_IMAGES}
    row["labels"] = ", ".join(image.labels)
    if isinstance(image, Hit):
        row |= zip(
            _OF_HITS, (image.score, image.sure, image.verified, *(image.box or [None] * 4)), strict=True
        )
        if track := image.track:
            row |= {"track": track.id, "track_start": track.start, "track_end": track.end}
    if isinstance(image, Copy):
        row |= {"best": image.best, "similarity": image.similarity}
    return row | {f"metadata.{key}": value for key, value in image.metadata.items()}


def _cell(value: object) -> object:
    if isinstance(value, datetime):
        return value.isoformat()
    return _FORMULA.sub("'", as_text(value).replace("\0", "")) if isinstance(value, str) else value
