"""Vectors in Qdrant Edge, in this process."""

import math
import re
import shutil
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path
from typing import Any

import qdrant_edge as qdrant

from edgewise.analysis.family import Sparse
from edgewise.errors import OverloadedError, UnavailableError
from edgewise.protocol.api import in_calls
from edgewise.protocol.filters import EVERYTHING, Condition
from edgewise.store.disk import RESERVED_BYTES, require_room
from edgewise.store.vectors.dialect import Dialect, by_payload, from_qdrant, payload
from edgewise.store.vectors.interface import LostVectorsError, Point, VectorShape, is_empty
from edgewise.store.vectors.range_indexes import RangeIndexes
from edgewise.store.vectors.upkeep import Upkeep
from edgewise.v1.image_pb2 import Image
from edgewise.vision.arrays import Array

# Qdrant Edge holds the GIL while it optimizes. With no HNSW graph and small segments each pause is short,
# and an exact scan of short vectors is quick enough. A segment is sealed at about 2,500 images, which is too
# many to merge with another: most of a pause goes on making files, so two small rewrites cost more than one.
_UNSEALED_KILOBYTES = 10_000
_SEGMENT_KILOBYTES = 12_000
#: Few, so that deletes seldom make two segments due for rewriting in the same pause.
_DELETES_AT_ONCE = 100
#: A filter that keeps this share of the points is broad. The margin is in standard deviations of chance.
_BROAD_SHARE, _MARGIN = 0.25, 4
_PAGE = 5_000
_DIALECT = Dialect(qdrant, qdrant.RangeFloat, lambda keys: qdrant.HasIdCondition(set(keys)))
#: The system's errors that say nothing about the files: no rights, memory, descriptors or room.
_PASSING_FAULT = re.compile(r"os error (11|12|13|23|24|28|30)\b")


class EdgeStore:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        folder.mkdir(exist_ok=True)

    def create(self, collection: str, spaces: Sequence[VectorShape]) -> None:
        require_room(self._folder, RESERVED_BYTES)
        folder = self._folder / collection / "qdrant"
        with _explained():
            folder.mkdir(parents=True)
            shard = qdrant.EdgeShard.create(str(folder), _configuration(spaces))
            for field, ranges in (("terms", False), ("captured", True)):
                index = qdrant.IntegerIndexParams(lookup=not ranges, range=ranges)
                shard.update(qdrant.UpdateOperation.create_field_index(field, index))
            shard.close()

    def open(self, collection: str) -> "EdgeCollection":
        _require_room(self._folder)
        folder = self._folder / collection / "qdrant"
        try:
            return EdgeCollection(qdrant.EdgeShard.load(str(folder)), self._folder)
        except (KeyboardInterrupt, SystemExit):
            raise
        except BaseException as error:  # a panic in Rust is no Exception
            kind = UnavailableError if _PASSING_FAULT.search(str(error)) else LostVectorsError
            raise kind(f"the vectors in {folder} do not open: {error}") from error

    def drop(self, collection: str) -> None:
        shutil.rmtree(self._folder / collection, ignore_errors=True)


class EdgeCollection:
    def __init__(self, shard: qdrant.EdgeShard, disk: Path) -> None:
        self._shard = shard
        self._disk = disk
        self._writing = threading.Lock()
        self._upkeep = Upkeep(shard)
        self._ranges = RangeIndexes(self)

    def put(self, points: Sequence[Point]) -> None:
        made = [
            qdrant.Point(image.key, _DIALECT.vectors(vectors), payload(image)) for image, vectors in points
        ]
        self._change([qdrant.UpdateOperation.upsert_points(made)])

    def relabel(self, images: Sequence[Image]) -> None:
        with self._writing, _explained():  # so that none is removed between the look and the change
            _require_room(self._disk)
            present = {
                str(point.id) for point in self._shard.retrieve([each.key for each in images], False, False)
            }
            for fields, keys in by_payload(image for image in images if image.key in present):
                self._shard.update(qdrant.UpdateOperation.overwrite_payload(list(keys), fields))
            self._upkeep.step()

    def remove(self, keys: Sequence[str]) -> None:
        for some in in_calls(keys, _DELETES_AT_ONCE):
            self._upkeep.wait_until_rested()  # deletes that ran ahead would make the next pause longer
            self._change([qdrant.UpdateOperation.delete_points(list(some))])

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
        if among is None:
            self._upkeep.note_query()
            self._ranges.prepare(wanted)
        query = qdrant.Query.Nearest(_DIALECT.vector(vector), using=space)
        with _explained():
            is_filtered = among is None and isinstance(vector, Sparse) and wanted != EVERYTHING
            if is_filtered and (found := self._sifted(query, limit, wanted)) is not None:
                return found
            return self._best(query, limit, _DIALECT.filter(wanted, among))

    def _best(self, query: Any, limit: int, wanted: qdrant.Filter | None) -> dict[str, float]:
        points = self._shard.query(qdrant.QueryRequest(limit, query=query, filter=wanted))
        return {str(point.id): point.score for point in points}

    def _sifted(self, query: Any, limit: int, wanted: Condition) -> dict[str, float] | None:
        """The same best points, from a longer search with no filter. None where too few of those pass.

        A sparse search tests every point that shares a term, so a broad filter would treble its time.
        """
        passing = self._shard.count(qdrant.CountRequest(False, _DIALECT.filter(wanted)))
        share = passing / max(1, self._shard.count(qdrant.CountRequest(False)))
        if share < _BROAD_SHARE:
            return None
        longer = math.ceil((limit + _MARGIN * math.sqrt(limit)) / share)
        best = self._best(query, longer, None)
        request = qdrant.ScrollRequest(None, longer, _DIALECT.filter(wanted, list(best)), with_payload=False)
        passed = {str(point.id) for point in self._shard.scroll(request)[0]} if best else set()
        if len(passed) < limit and len(best) == longer:
            return None
        return dict(islice(((key, score) for key, score in best.items() if key in passed), limit))

    def count(self) -> int:
        with _explained():
            return self._shard.count(qdrant.CountRequest())

    def keys(self) -> Iterator[str]:
        offset = None
        while True:
            with _explained():
                points, offset = self._shard.scroll(qdrant.ScrollRequest(offset, _PAGE, with_payload=False))
            yield from (str(point.id) for point in points)
            if offset is None:
                return

    def vectors(self, keys: Sequence[str]) -> dict[str, dict[str, Array | Sparse]]:
        with _explained():
            points = self._shard.retrieve(list(keys), False, True)
        return {str(point.id): from_qdrant(point.vector) for point in points}

    def indexed_fields(self) -> list[str]:
        with _explained():
            return list(self._shard.info().payload_schema)

    def has_any(self, wanted: Condition) -> bool:
        with _explained():
            request = qdrant.ScrollRequest(None, 1, filter=_DIALECT.filter(wanted), with_payload=False)
            return bool(self._shard.scroll(request)[0])

    def index_numbers(self, field: str) -> None:
        with suppress(OverloadedError):  # on a full disk, searches go on without it
            self._change([qdrant.UpdateOperation.create_field_index(field, qdrant.FloatIndexParams())])

    def drop_spaces(self, spaces: Sequence[str]) -> None:
        self._change([qdrant.UpdateOperation.delete_vector_name(space) for space in spaces])

    def close(self) -> None:
        with self._writing:
            self._shard.close()

    def _change(self, operations: Sequence[qdrant.UpdateOperation]) -> None:
        _require_room(self._disk)
        with self._writing, _explained():
            for operation in operations:
                self._shard.update(operation)
            self._upkeep.step()


def _require_room(folder: Path) -> None:
    # Qdrant works through memory maps, where a full disk is a crash and not an error.
    require_room(folder, RESERVED_BYTES // 2)


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except Exception as error:  # Qdrant Edge raises nothing narrower
        raise UnavailableError(f"the vector store failed: {error}") from error


def _configuration(spaces: Sequence[VectorShape]) -> qdrant.EdgeConfig:
    """Cold storage is mapped on demand. Any other is read at opening, in mostly empty 32 MB files."""
    max_sim = qdrant.MultiVectorConfig(qdrant.MultiVectorComparator.MaxSim)
    dense = {
        space.name: qdrant.EdgeVectorParams(
            size=space.size,
            distance=qdrant.Distance.Dot,
            datatype=qdrant.VectorStorageDatatype.Float16,
            multivector_config=max_sim if space.kind == "multi" else None,
            memory=qdrant.Memory.Cold,
        )
        for space in spaces
        if space.kind != "sparse"
    }
    words = qdrant.EdgeSparseVectorParams(modifier=qdrant.Modifier.Idf, memory=qdrant.Memory.Cold)
    return qdrant.EdgeConfig(
        vectors=dense,
        sparse_vectors={space.name: words for space in spaces if space.kind == "sparse"},
        hnsw_config=qdrant.HnswIndexConfig(m=0, payload_m=0, ef_construct=4, full_scan_threshold=10_000),
        optimizers=qdrant.EdgeOptimizersConfig(
            indexing_threshold=_UNSEALED_KILOBYTES,
            max_segment_size=_SEGMENT_KILOBYTES,
            default_segment_number=1,
        ),
    )
