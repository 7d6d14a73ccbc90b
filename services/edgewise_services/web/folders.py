"""The route that sorts a caller's folder by the rules of a scan. It never looks at the server's own disk."""

from collections import deque
from pathlib import PurePosixPath

from fastapi import APIRouter, Request, Response
from fastapi.concurrency import run_in_threadpool
from pydantic import Base64Bytes, TypeAdapter, ValidationError

from edgewise.errors import InvalidInputError
from edgewise.protocol.limits import MAX_NAME_LENGTH, within
from edgewise.sources.folders import INDEX_MARKER, is_hidden
from edgewise.sources.kinds import PICTURE, RAW, SNIFFED_BYTES, has_jpeg_beside, kind_by_name, kind_by_start
from edgewise_services.web.answers import Kinds, answer
from edgewise_services.web.context import Served
from edgewise_services.web.parameters import json_body

_LISTING = TypeAdapter(dict[str, Base64Bytes | None])
_SHAPE = "an object with each file's path as a key, and null or the file's start in Base64 as its value"

router = APIRouter(tags=["Images"])


@router.post(
    "/scan",
    name="Upload",
    summary="Tell a folder's pictures from its other files",
    response_model=Kinds,
    openapi_extra=json_body(f"JSON: {_SHAPE}.", {"trip/1.jpg": None, "trip/Thumbs.db": None}),
)
async def scan(request: Request, served: Served) -> Response:
    """Upload those of the kinds "pictures" and "videos". Where a kind is null, the name does not tell:
    ask again with the file's first `start_bytes`."""

    def sort(body: deque[bytes]) -> Response:
        try:
            listing = _LISTING.validate_json(b"".join(body))
        except ValidationError:
            raise InvalidInputError(f"the body must be {_SHAPE}") from None
        return answer(Kinds(_kinds_of(listing), SNIFFED_BYTES))

    async with served.bulkheads.queries.body(request) as body:
        return await run_in_threadpool(sort, body)


def _kinds_of(listing: dict[str, bytes | None]) -> dict[str, str | None]:
    within("the length of a path", max(map(len, listing), default=0), MAX_NAME_LENGTH)
    paths = {name: PurePosixPath(name) for name in listing}
    indexes = {path.parent for path in paths.values() if path.name == INDEX_MARKER}

    def kind_of(name: str, start: bytes | None) -> str | None:
        path = paths[name]
        if any(map(is_hidden, path.parts[1:])):  # the folder that was chosen may itself be hidden
            return "hidden files"
        if indexes and not indexes.isdisjoint(path.parents):
            return "files of an index"
        kind = kind_by_name(path.name) or (None if start is None else kind_by_start(start))
        if kind != RAW:
            return kind
        return "RAW files with a JPEG beside them" if has_jpeg_beside(name, paths.__contains__) else PICTURE

    return {name: kind_of(name, start) for name, start in listing.items()}
