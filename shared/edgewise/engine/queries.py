"""Answering a query: its picture, its matches in a generation, and the hits that those make."""

import math
from collections.abc import Mapping
from functools import partial

import numpy as np

from edgewise.analysis.feature import Analysis
from edgewise.engine.decoding import decoded_by
from edgewise.engine.ledger import Ledger
from edgewise.errors import InvalidInputError, NotFoundError
from edgewise.imaging.decode import checked_box
from edgewise.imaging.queries import query_pixels
from edgewise.imaging.working import decode_working, encode_working
from edgewise.protocol import limits
from edgewise.retrieval.method import Gallery, Match
from edgewise.retrieval.modes import method_for
from edgewise.runtime.arithmetic import on_one_thread
from edgewise.runtime.workers import Workers
from edgewise.v1.image_pb2 import STATE_DELETED, Box, Filter, Image
from edgewise.v1.query_pb2 import MODE_OBJECT, MODE_PHOTO, MODE_SKETCH, MODE_UNSPECIFIED, Hit, Query

_MODES = {MODE_PHOTO: "photo", MODE_OBJECT: "object", MODE_SKETCH: "sketch"}


def mode_of(query: Query) -> str:
    if query.mode == MODE_UNSPECIFIED:
        return "sketch" if query.HasField("drawing") else "object" if query.HasField("box") else "photo"
    if query.mode not in _MODES:
        raise InvalidInputError(f"there is no mode {query.mode}")
    return _MODES[query.mode]


def checked_filter(wanted: Filter) -> Filter:
    limits.within("the number of labels in a filter", len(wanted.labels), limits.MAX_LABELS)
    limits.within("the number of sources in a filter", len(wanted.sources), limits.MAX_IDS)
    for time in (wanted.since_time, wanted.until_time):
        if not 0 <= time.nanos < 10**9 or not -62_135_596_800 <= time.seconds <= 253_402_300_799:
            raise InvalidInputError("a time in the filter is out of range")
    return wanted


def stored_image(ledger: Ledger, image_id: str, wait_seconds: float = 0) -> Image:
    image = ledger.outcome(image_id, wait_seconds)
    if image is None or image.state == STATE_DELETED:
        raise NotFoundError(f"the index has no image with the id {image_id[: limits.MAX_TAG_LENGTH]!r}")
    return image


def stored_working(ledger: Ledger, image: Image) -> bytes:
    if not image.stored_bytes:
        raise NotFoundError(f"the image {image.id} has no picture, because {image.failure}")
    return ledger.pictures.working(image)


class QueryReader:
    """Turns a query's picture, in any of its forms, into a working image."""

    def __init__(self, ledger: Ledger, decoders: Workers) -> None:
        self._ledger = ledger
        self._decoders = decoders

    def working(self, query: Query) -> bytes:
        checked_filter(query.filter)
        if math.isnan(query.min_score):
            raise InvalidInputError("the minimum score is not a number")
        as_sketch = mode_of(query) == "sketch"
        box = (query.box.x, query.box.y, query.box.width, query.box.height) if query.HasField("box") else None
        match query.WhichOneof("picture"):
            case "data":
                read = partial(query_pixels, as_sketch=as_sketch, box=box)
                pixels = decoded_by(self._decoders, read, query.data)
            case "image_id":
                return self._from_stored(query.image_id, as_sketch, box)
            case "drawing":
                if any(len(stroke.x) != len(stroke.y) for stroke in query.drawing.strokes):
                    raise InvalidInputError("a stroke needs as many x as y")
                strokes = [np.column_stack([stroke.x, stroke.y]) for stroke in query.drawing.strokes]
                pixels = query_pixels(strokes, as_sketch, box)
            case "pixels":
                rgb, shape = query.pixels.rgb, (query.pixels.height, query.pixels.width, 3)
                if len(rgb) != math.prod(shape):
                    raise InvalidInputError(f"{len(rgb):,} bytes are not {shape[1]} x {shape[0]} RGB pixels")
                pixels = query_pixels(np.frombuffer(rgb, np.uint8).reshape(shape), box=box)
            case _:
                raise InvalidInputError("the query has no picture: give data, an image's id or a drawing")
        return encode_working(pixels)

    def _from_stored(self, image_id: str, as_sketch: bool, box: tuple[float, ...] | None) -> bytes:
        image = stored_image(self._ledger, image_id)
        jpeg = stored_working(self._ledger, image)
        if box is None and not as_sketch:
            return jpeg
        pixels = decode_working(jpeg)
        if box is not None:
            x, y, width, height = checked_box(box, image.width, image.height)
            across, down = pixels.shape[1] / image.width, pixels.shape[0] / image.height
            rows = slice(int(y * down), math.ceil((y + height) * down))
            pixels = pixels[rows, int(x * across) : math.ceil((x + width) * across)]
        return encode_working(query_pixels(pixels, as_sketch))


@on_one_thread()
def find_matches(query: Query, analysis: Analysis, gallery: Gallery, limit: int) -> list[Match]:
    """Best first. There may be more than `limit`."""
    matches = method_for(analysis.recipe.profile, mode_of(query), query.method)(analysis, gallery, limit)
    if query.HasField("min_score"):
        matches = [match for match in matches if match.score >= query.min_score]
    return sorted(matches, key=lambda match: (-match.score, match.id))


def to_hit(match: Match, images: Mapping[str, Image]) -> Hit:
    image = images[match.id]
    hit = Hit(image=image, score=match.score, parts=match.parts, verified=match.verified)
    if match.box:
        x, y, width, height = match.box
        left, right = _span(x, width, image.width)
        top, bottom = _span(y, height, image.height)
        hit.box.CopyFrom(Box(x=left, y=top, width=right - left, height=bottom - top))
    return hit


def _span(start: float, length: float, side: int) -> tuple[int, int]:
    """At least one whole pixel, inside the picture."""
    first = min(max(round(start * side), 0), side - 1)
    return first, min(max(round((start + length) * side), first + 1), side)
