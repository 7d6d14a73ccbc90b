"""The vector store's interface, on a folder of segments for each collection."""

import json
import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path

from edgewise.analysis.family import Sparse
from edgewise.protocol.api import in_calls
from edgewise.protocol.filters import EVERYTHING, All, Condition
from edgewise.store.disk import RESERVED_BYTES, explained, replace_file, require_room
from edgewise.store.vectors.embedded.compaction import FULL_POINTS
from edgewise.store.vectors.embedded.payloads import Payloads, compiled, with_keys
from edgewise.store.vectors.embedded.search import nearest_dense, nearest_sparse
from edgewise.store.vectors.embedded.segment import columns_of, joined_columns, keys_of
from edgewise.store.vectors.embedded.segments import Segments
from edgewise.store.vectors.embedded.warming import warm_up
from edgewise.store.vectors.interface import LostVectorsError, Point, Shape, VectorShape, is_empty
from edgewise.v1.image_pb2 import Image
from edgewise.vision.arrays import Array

_SPACES = "spaces.json"
_STORE = "the vector store"


class EmbeddedStore:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        folder.mkdir(exist_ok=True)

    def create(self, collection: str, spaces: Sequence[VectorShape]) -> None:
        require_room(self._folder, RESERVED_BYTES)
        with explained(_STORE):
            (self._folder / collection).mkdir()
            _write_spaces(self._folder / collection, spaces)

    def open(self, collection: str) -> "EmbeddedCollection":
        with explained(_STORE):
            return EmbeddedCollection(self._folder / collection)

    def drop(self, collection: str) -> None:
        shutil.rmtree(self._folder / collection, ignore_errors=True)

    def warm_up(self) -> None:
        warm_up()


class EmbeddedCollection:
    def __init__(self, folder: Path) -> None:
        try:
            spaces = [Shape(*space) for space in json.loads((folder / _SPACES).read_bytes())]
        except (FileNotFoundError, TypeError, ValueError) as error:
            raise LostVectorsError(f"the vectors in {folder} do not open: {error}") from error
        self._folder = folder
        self._segments = Segments(folder, spaces)

    def put(self, points: Sequence[Point]) -> None:
        latest = list({point.image.key: point for point in points}.values())
        with explained(_STORE):
            for some in in_calls(latest, FULL_POINTS):
                payloads = Payloads.of([point.image for point in some])
                self._segments.add(payloads, columns_of(some, self._segments.spaces))

    def relabel(self, images: Sequence[Image]) -> None:
        """Segments do not change, so the points are written again."""
        by_key = {image.key: image for image in images}
        for some in in_calls(list(by_key), FULL_POINTS):
            with explained(_STORE), self._segments.turn:  # so that none is removed meanwhile
                if present := self._segments.holding(some):
                    payloads = Payloads.of([by_key[key] for key in keys_of(present)])
                    self._segments.add(payloads, joined_columns(present, self._segments.spaces))

    def remove(self, keys: Sequence[str]) -> None:
        with explained(_STORE):
            self._segments.remove(keys)

    def nearest(
        self,
        space: str,
        vector: Array | Sparse,
        limit: int,
        wanted: Condition,
        among: Sequence[str] | None = None,
    ) -> dict[str, float]:
        if is_empty(vector):
            return {}
        wanted = wanted if among is None else All([wanted, with_keys(among)])
        test = compiled(wanted)
        allowed = [
            (segment, segment.alive if wanted == EVERYTHING else segment.passing(test))
            for segment in self._segments.current
            if space in segment.columns
        ]
        if isinstance(vector, Sparse):
            return nearest_sparse(allowed, space, vector, limit)
        return nearest_dense(allowed, space, vector, limit)

    def count(self) -> int:
        return sum(segment.count for segment in self._segments.current)

    def keys(self) -> Iterator[str]:
        for segment in self._segments.current:
            yield from segment.payloads.keys_at(segment.alive)

    def vectors(self, keys: Sequence[str]) -> dict[str, dict[str, Array | Sparse]]:
        found: dict[str, dict[str, Array | Sparse]] = {}
        spaces = self._segments.spaces
        for held in ([each] for each in self._segments.holding(keys)):
            points = [found.setdefault(key, {}) for key in keys_of(held)]
            for space, (_, column) in zip(spaces, joined_columns(held, spaces), strict=True):
                stored: Sequence[Array | Sparse] = column.vectors()
                for point, vector in zip(points, stored, strict=True):
                    if not is_empty(vector):
                        point[space.name] = vector[0] if space.kind == "dense" else vector
        return found

    def drop_spaces(self, spaces: Sequence[str]) -> None:
        with explained(_STORE), self._segments.turn:
            left = [space for space in self._segments.spaces if space.name not in spaces]
            _write_spaces(self._folder, left)
            self._segments.spaces = left
        self._segments.compact_soon()

    def close(self) -> None:
        self._segments.close()


def _write_spaces(folder: Path, spaces: Sequence[VectorShape]) -> None:
    replace_file(
        folder / _SPACES, json.dumps([(each.name, each.kind, each.size) for each in spaces]).encode()
    )
