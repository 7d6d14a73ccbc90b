"""A query's picture, in any of its forms, as a working image."""

import math
from functools import partial

import numpy as np

from edgewise.analysis.feature import Analysis, Record
from edgewise.analysis.features.detail import detail, query_from_detail
from edgewise.analysis.features.text import text_query
from edgewise.analysis.recipe import Recipe
from edgewise.engine.ingest.decoding import decoded_by
from edgewise.engine.query.tracks import get_track
from edgewise.errors import InvalidInputError, NotFoundError
from edgewise.imaging.decode import checked_box
from edgewise.imaging.queries import preview_pixels, query_pixels
from edgewise.imaging.working import decode_working, encode_working
from edgewise.protocol import limits
from edgewise.protocol.large_photos import MAX_SIDE_WITHOUT_DETAIL
from edgewise.protocol.modes import mode_of, on_the_wire
from edgewise.runtime.workers import Workers
from edgewise.store.blobs.pictures import Pictures
from edgewise.store.catalogue.database import Catalogue
from edgewise.v1.features_pb2 import Features
from edgewise.v1.image_pb2 import KIND_TRACK, Box, Image
from edgewise.v1.query_pb2 import Query
from edgewise.v1.search_pb2 import GetTrackRequest
from edgewise.vision.arrays import Array


def stored_image(catalogue: Catalogue, image_id: str) -> Image:
    with catalogue.reading() as tables:
        if part := tables.parts.get([image_id]).get(image_id):
            return part.image
    raise NotFoundError(f"the index has no image with the id {image_id[: limits.MAX_TAG_LENGTH]!r}")


def analysis_of(resolved: Query, recipe: Recipe, known: Features | None = None) -> Analysis:
    if resolved.HasField("text"):
        return text_query(resolved.text, recipe)
    return Analysis(resolved.data, recipe, known)


class QueryReader:
    def __init__(self, catalogue: Catalogue, pictures: Pictures, decoders: Workers) -> None:
        self._catalogue = catalogue
        self._pictures = pictures
        self._decoders = decoders

    def resolved(self, query: Query) -> Query:
        """The same query, with its mode named, and any picture as a working image in `data`."""
        if math.isnan(query.min_score):
            raise InvalidInputError("the minimum score is not a number")
        resolved = Query()
        resolved.CopyFrom(query)
        resolved.mode = on_the_wire(mode_of(query))
        if query.HasField("text"):
            limits.within("the length of the text", len(query.text), limits.MAX_TEXT_LENGTH)
        else:
            resolved.data = self._working(query)
            resolved.ClearField("box")
        return resolved

    def _working(self, query: Query) -> bytes:
        as_sketch = mode_of(query) == "sketch"
        box = _sides(query.box) if query.HasField("box") else None
        match query.WhichOneof("picture"):
            case "data":
                read = partial(query_pixels, as_sketch=as_sketch, box=box)
                pixels = decoded_by(self._decoders, read, query.data)
            case "image_id":
                image = stored_image(self._catalogue, query.image_id)
                if image.kind == KIND_TRACK and box is None and mode_of(query) == "object":
                    image, box = self._tracked_thing(image)
                return self._from_stored(image, as_sketch, box)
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
                raise InvalidInputError(
                    "the query has no picture: give data, an image's id, a drawing or text"
                )
        return encode_working(pixels)

    def known_features(self, query: Query) -> Features | None:
        """A box on a large photo whose original is not stored still has that one's fine keypoints."""
        if not (query.image_id and query.HasField("box")):
            return None
        image = stored_image(self._catalogue, query.image_id)
        if image.has_original or not (kept := self._pictures.keypoints(image)):
            return None
        pixels = checked_box(_sides(query.box), image.width, image.height)
        if max(pixels[2:]) > MAX_SIDE_WITHOUT_DETAIL:
            return None
        return query_from_detail(Record(kept)[detail], *np.divide(pixels, max(image.width, image.height)))

    def preview(self, data: bytes) -> tuple[Array, int, int]:
        return decoded_by(self._decoders, preview_pixels, data)

    def _tracked_thing(self, frame: Image) -> tuple[Image, tuple[float, ...] | None]:
        """A track's best crop, or while it has none, its box in its frame."""
        track = get_track(self._catalogue, GetTrackRequest(id=frame.id)).track
        if track.crop_id:
            return stored_image(self._catalogue, track.crop_id), None
        return frame, _sides(track.box)

    def _from_stored(self, image: Image, as_sketch: bool, box: tuple[float, ...] | None) -> bytes:
        if box is not None and image.has_original and not image.HasField("region"):
            read = partial(query_pixels, as_sketch=as_sketch, box=box)
            return encode_working(decoded_by(self._decoders, read, self._pictures.original(image)))
        jpeg = self._pictures.working(image)
        if box is None and not as_sketch:
            return jpeg
        pixels = decode_working(jpeg)
        if box is not None:
            x, y, width, height = checked_box(box, image.width, image.height)
            across, down = pixels.shape[1] / image.width, pixels.shape[0] / image.height
            rows = slice(int(y * down), math.ceil((y + height) * down))
            pixels = pixels[rows, int(x * across) : math.ceil((x + width) * across)]
        return encode_working(query_pixels(pixels, as_sketch))


def _sides(box: Box) -> tuple[float, ...]:
    return box.x, box.y, box.width, box.height
