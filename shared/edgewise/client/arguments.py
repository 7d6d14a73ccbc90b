"""From the library's arguments to the API's messages."""

import io
import os
from collections.abc import Iterable, Mapping, Sequence
from datetime import date, datetime, time
from pathlib import Path
from typing import IO, Any, Literal, TypeAlias, TypedDict

import numpy as np
from google.protobuf.timestamp_pb2 import Timestamp
from numpy.typing import NDArray

from edgewise.client.metadata import as_text
from edgewise.client.results import ImageInfo
from edgewise.client.where import Where, make_conditions
from edgewise.errors import InvalidInputError
from edgewise.protocol.api import in_calls
from edgewise.protocol.filters import check_narrowing
from edgewise.protocol.limits import MAX_RESULTS, within
from edgewise.protocol.modes import ModeName, choose_mode, on_the_wire
from edgewise.v1.image_pb2 import Box, Filter
from edgewise.v1.query_pb2 import Pixels, Query
from edgewise.v1.search_pb2 import ORDER_NEWEST, ORDER_OLDEST, ORDER_UNSPECIFIED, SearchRequest

#: A path, a stored image or its id, a file's bytes, an open file, an array of pixels, or N x 2 strokes.
QueryPicture: TypeAlias = (
    str | os.PathLike[str] | ImageInfo | bytes | IO[bytes] | NDArray[Any] | Sequence[Any]
)
#: No item has this source, so an empty list of sources lets nothing through instead of everything.
NO_SOURCE = ""
OrderName: TypeAlias = Literal["score", "newest", "oldest"]
_ORDERS = {"score": ORDER_UNSPECIFIED, "newest": ORDER_NEWEST, "oldest": ORDER_OLDEST}
_WIDEST_STROKE = 4  # columns: one with times or pressures is a faulty stroke, not a grey picture


class Filters(TypedDict, total=False):
    """Every part that is given must hold. A time without a zone is local time."""

    #: Any one of these.
    source: str | Iterable[str] | None
    #: All of these.
    labels: str | Iterable[str] | None
    #: Tests of the metadata and the labels: {"price": {"lt": 100}, "labels": {"not": "sold"}}.
    where: Where | None
    #: A file in or below any one of these.
    folder: str | os.PathLike[str] | Iterable[str | os.PathLike[str]] | None
    #: Captured at or after this.
    since: datetime | date | str | None
    #: Captured before this.
    until: datetime | date | str | None


def make_filter(filters: Filters) -> Filter:
    if unknown := filters.keys() - Filters.__annotations__.keys():
        raise TypeError(
            f"unexpected argument {unknown.pop()!r}: the filters are {', '.join(Filters.__annotations__)}"
        )
    source = filters.get("source")
    return Filter(
        sources=None if source is None else as_list(source) or [NO_SOURCE],
        labels=as_list(filters.get("labels")),
        conditions=make_conditions(filters.get("where")),
        folders=_folders(filters.get("folder")),
        since_time=make_timestamp(filters.get("since")),
        until_time=make_timestamp(filters.get("until")),
    )


def _folders(folders: str | os.PathLike[str] | Iterable[str | os.PathLike[str]] | None) -> list[bytes]:
    """No file is in the empty folder, so an empty list or name lets nothing through."""
    if folders is None:
        return []
    named = filter(None, [folders] if isinstance(folders, str | os.PathLike) else folders)
    return [os.fsencode(os.path.abspath(os.path.expanduser(each))) for each in named] or [b""]  # noqa: PTH100, PTH111


def narrowing_filter(filters: Filters, action: str) -> Filter:
    """For a call that changes things, where an empty list is surely a slip."""
    wanted = make_filter(filters)
    check_narrowing(wanted, action)
    parts = {"source": any(wanted.sources), "labels": wanted.labels, "folder": any(wanted.folders)}
    for name, given in (parts | {"where": wanted.conditions}).items():
        if filters.get(name) is not None and not given:
            raise InvalidInputError(f"say what to {action}: {name} is empty, so give a value or leave it out")
    return wanted


def choices(ids: str | Iterable[str] | None, filters: Filters, action: str) -> list[dict[str, Any]]:
    """For each request that it takes, the fields that say which items are meant."""
    wanted = narrowing_filter(filters, action)
    if ids is None:
        return [{"filter": wanted}]
    if wanted.ListFields():
        raise InvalidInputError(f"{action} either by ids or by filter, not both")
    return [{"ids": some} for some in in_calls(list(dict.fromkeys(as_list(ids))))]


def make_page(limit: int, offset: int, order: OrderName) -> SearchRequest:
    """A request that lacks only what to search for."""
    if limit < 1:
        raise InvalidInputError(f"the limit must be at least 1, not {limit}")
    if offset < 0:
        raise InvalidInputError(f"the offset cannot be below 0, as {offset} is")
    if order not in _ORDERS:
        raise InvalidInputError(f"no order is called {order!r}: choose score, newest or oldest")
    within("the number of results", limit, MAX_RESULTS)
    within("the offset plus the number of results", offset + limit, MAX_RESULTS)
    return SearchRequest(limit=limit, offset=offset, order=_ORDERS[order])


def make_timestamp(moment: datetime | date | str | None) -> Timestamp | None:
    if moment is None:
        return None
    try:
        if isinstance(moment, str):
            moment = datetime.fromisoformat(moment.strip())
        if not isinstance(moment, datetime):
            moment = datetime.combine(moment, time())
        stamp = Timestamp()
        stamp.FromDatetime(moment.astimezone())
    except (ValueError, OverflowError):
        raise InvalidInputError(
            f"{str(moment)!r} is not a time such as 2026-05-31 or 2026-05-31T14:30+02:00"
        ) from None
    return stamp


def make_box(box: Sequence[float] | None) -> Box | None:
    if box is None:
        return None
    if len(box) != 4:
        raise InvalidInputError(f"a box is x, y, width and height, but got {box}")
    return Box(x=box[0], y=box[1], width=box[2], height=box[3])


def make_query(
    picture: QueryPicture | None,
    text: str | None,
    mode: ModeName | None,
    box: Sequence[float] | None,
    method: str | None,
    min_score: float | None,
    wanted: Filter,
) -> Query:
    """Files are decoded here, so a server gets only the working pixels, however large the picture."""
    if isinstance(picture, list | tuple) and any(map(_is_picture, picture)):
        raise InvalidInputError("a query is one picture, not a list of them: search for each in turn")
    if (picture is None) == (text is None):
        raise InvalidInputError("say what to look for: either a picture or text")
    mode = choose_mode(
        mode, is_drawing=isinstance(picture, list | tuple), has_box=box is not None, is_text=text is not None
    )
    query = Query(
        mode=on_the_wire(mode),
        method=method or "",
        min_score=min_score,
        filter=wanted,
    )
    if text is not None:
        query.text = as_text(text)
    elif isinstance(picture, ImageInfo):
        query.MergeFrom(Query(image_id=picture.id, box=make_box(box)))
    elif isinstance(picture, str) and not os.path.lexists(picture):
        query.MergeFrom(Query(image_id=as_text(picture), box=make_box(box)))
    else:
        rgb = read_query(picture, mode == "sketch", box)
        query.pixels.CopyFrom(Pixels(width=rgb.shape[1], height=rgb.shape[0], rgb=rgb.tobytes()))
    return query


def read_query(picture: Any, as_sketch: bool, box: Sequence[float] | None) -> NDArray[Any]:
    from edgewise.imaging.queries import query_pixels  # a query by id needs no decoder

    if not isinstance(picture, str | os.PathLike):
        if not isinstance(held := in_memory(picture), bytes | np.ndarray | list | tuple):
            kinds = "a path, an id, bytes, an open file, an array of pixels or a list of strokes"
            raise InvalidInputError(f"a query is {kinds}, but got {type(picture).__name__}")
        return query_pixels(held, as_sketch, box)
    try:
        return query_pixels(Path(picture), as_sketch, box)
    except InvalidInputError as error:
        raise type(error)(f"{picture}: {error}") from None


def in_memory(picture: Any) -> Any:
    """Bytes for an open file or anything like bytes, and an array for the like of a Pillow image."""
    if hasattr(picture, "read"):
        if isinstance(picture, io.TextIOBase):
            raise InvalidInputError('the file is open as text: open it with "rb", or give its path')
        if not (picture := picture.read()):
            raise InvalidInputError("the open file is empty, or was read to its end: call seek(0) first")
    if isinstance(picture, bytearray | memoryview):
        return bytes(picture)
    if hasattr(picture, "getbands"):
        picture = picture.convert("RGBA") if picture.mode not in ("L", "RGB", "I;16") else picture
    return np.asarray(picture) if hasattr(picture, "__array_interface__") else picture


def _is_picture(element: Any) -> bool:
    """As opposed to a stroke, which has two columns."""
    if isinstance(element, np.ndarray):
        return element.ndim == 3 or (element.ndim == 2 and element.shape[1] > _WIDEST_STROKE)
    is_file = isinstance(element, str | bytes | os.PathLike | ImageInfo)
    return is_file or hasattr(element, "read") or hasattr(element, "getbands")


def as_list(texts: str | Iterable[str] | None) -> list[str]:
    if isinstance(texts, Mapping):
        raise InvalidInputError(
            'expected a list of texts, such as ["colour:red"], but got a dict: keys and values are metadata'
        )
    listed = [texts] if isinstance(texts, str) else list(texts or ())
    for text in listed:
        if not isinstance(text, str):
            raise InvalidInputError(f"expected a text, but got the {type(text).__name__} {text!r}")
    return list(map(as_text, listed))
