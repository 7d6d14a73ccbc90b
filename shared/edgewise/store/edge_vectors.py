"""Vectors in Qdrant Edge, in this process, with their records in a SQLite file beside them."""

import shutil
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import qdrant_edge as qdrant

from edgewise.analysis.family import Space, Sparse
from edgewise.errors import RecipeError, UnavailableError
from edgewise.runtime.background import in_background
from edgewise.store.blobs import RESERVED_BYTES, require_room
from edgewise.store.sqlite import Database, one_of
from edgewise.store.upkeep import Upkeep
from edgewise.store.vectors import Entry, is_empty, payload, point_id
from edgewise.v1.image_pb2 import Filter, Image
from edgewise.vision.arrays import Array

_SCHEMA = "CREATE TABLE IF NOT EXISTS records (id TEXT PRIMARY KEY, version INTEGER, record BLOB);"
# Qdrant Edge holds the GIL while it optimizes. With no HNSW graph and small segments each pause is short,
# and an exact scan of short vectors is quick enough. A segment is sealed at about 2,500 images, which is too
# many to merge with another: most of a pause goes on making files, so two small rewrites cost more than one.
_UNSEALED_KILOBYTES = 10_000
_SEGMENT_KILOBYTES = 12_000
#: Few, so that deletes seldom make two segments due for rewriting in the same pause.
_DELETES_AT_ONCE = 100
# Where a query's first records take longer than memory would, the disk is asked for several at once.
_FIRST_RECORDS, _FROM_MEMORY_SECONDS, _READERS = 16, 0.001, 6


class EdgeStore:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def create(self, generation: str, spaces: Sequence[Space]) -> None:
        folder = self._folder / generation / "qdrant"
        folder.mkdir(parents=True)
        shard = qdrant.EdgeShard.create(str(folder), _configuration(spaces))
        for name, schema in {
            "source": qdrant.PayloadSchemaType.Keyword,
            "labels": qdrant.PayloadSchemaType.Keyword,
            "captured": qdrant.PayloadSchemaType.Integer,
        }.items():
            shard.update(qdrant.UpdateOperation.create_field_index(name, schema))
        shard.close()

    def open(self, generation: str) -> "EdgeVectors":
        return EdgeVectors(self._folder / generation)

    def drop(self, generation: str) -> None:
        shutil.rmtree(self._folder / generation, ignore_errors=True)


class EdgeVectors:
    def __init__(self, folder: Path) -> None:
        _require_room(folder)
        try:
            self._shard = qdrant.EdgeShard.load(str(folder / "qdrant"))
        except Exception as error:
            raise RecipeError(
                f"the vectors in {folder} do not open ({error}): run `edgewise reindex`"
            ) from error
        self._records = Database(folder / "records.db", _SCHEMA, _READERS)
        self._writing = threading.Lock()
        self._upkeep = Upkeep(self._shard)
        self._folder = folder

    def put(self, entries: Sequence[Entry]) -> None:
        with self._changing():
            stored = self._column("version", [entry.image.id for entry in entries])
            newest = {
                entry.image.id: entry for entry in sorted(entries, key=lambda entry: entry.image.version)
            }
            fresh = [
                entry for entry in newest.values() if entry.image.version >= stored.get(entry.image.id, 0)
            ]
            rows = [(entry.image.id, entry.image.version, entry.record) for entry in fresh]
            self._records.write("REPLACE INTO records VALUES (?, ?, ?)", rows)
            self._shard.update(qdrant.UpdateOperation.upsert_points([_point(entry) for entry in fresh]))

    def remove(self, images: Sequence[Image]) -> None:
        for start in range(0, len(images), _DELETES_AT_ONCE):
            self._upkeep.wait_until_rested()  # deletes that ran ahead would make the next pause longer
            self._remove(images[start : start + _DELETES_AT_ONCE])

    def nearest(
        self,
        space: Space,
        vector: Array | Sparse,
        limit: int,
        wanted: Filter,
        among: Sequence[str] | None = None,
    ) -> dict[str, float]:
        if is_empty(vector):
            return {}
        if among is None:
            self._upkeep.note_query()
        request = qdrant.QueryRequest(
            limit=limit,
            query=qdrant.Query.Nearest(_vector(vector), using=space.name),
            filter=_filter(wanted, among),
            with_payload=["id"],
        )
        with _explained():
            return {(point.payload or {})["id"]: point.score for point in self._shard.query(request)}

    def records(self, ids: Sequence[str]) -> dict[str, bytes]:
        start = time.perf_counter()
        records, rest = self._column("record", ids[:_FIRST_RECORDS]), ids[_FIRST_RECORDS:]
        if len(rest) < _FIRST_RECORDS or time.perf_counter() - start < _FROM_MEMORY_SECONDS:
            return records | self._column("record", rest)
        for share in [in_background(self._column, "record", rest[n::_READERS]) for n in range(_READERS)]:
            records |= share.result()
        return records

    def versions(self, ids: Sequence[str]) -> dict[str, int]:
        with _explained():
            points = self._shard.retrieve([point_id(image_id) for image_id in ids], ["id", "version"], False)
        in_qdrant = {point.payload["id"]: point.payload["version"] for point in points if point.payload}
        return dict(in_qdrant.items() & self._column("version", ids).items())

    def close(self) -> None:
        with self._writing:
            self._shard.close()
            self._records.close()

    def _remove(self, images: Sequence[Image]) -> None:
        with self._changing():
            stored = self._column("version", [image.id for image in images])
            ids = [image.id for image in images if image.version >= stored.get(image.id, 0)]
            self._shard.update(qdrant.UpdateOperation.delete_points([point_id(image_id) for image_id in ids]))
            self._records.write("DELETE FROM records WHERE id = ?", [[image_id] for image_id in ids])

    def _column(self, name: str, ids: Sequence[str]) -> dict[str, Any]:
        return dict(self._records.read(f"SELECT id, {name} FROM records WHERE {one_of('id', ids)}", ids))

    @contextmanager
    def _changing(self) -> Iterator[None]:
        _require_room(self._folder)
        with self._writing, _explained():
            yield
            self._upkeep.step()


def _require_room(folder: Path) -> None:
    # Qdrant works through memory maps, where a full disk is a crash and not an error.
    if folder.exists():
        require_room(shutil.disk_usage(folder).free, RESERVED_BYTES // 2)


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except Exception as error:  # Qdrant Edge raises nothing narrower
        raise UnavailableError(f"the vector store failed: {error}") from error


def _configuration(spaces: Sequence[Space]) -> qdrant.EdgeConfig:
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


def _point(entry: Entry) -> qdrant.Point:
    vectors = {name: _vector(vector) for name, vector in entry.vectors.items()}
    return qdrant.Point(point_id(entry.image.id), vectors, payload(entry.image))


def _vector(vector: Array | Sparse) -> Any:
    if isinstance(vector, Sparse):
        return qdrant.SparseVector(vector.indices.tolist(), vector.values.tolist())
    return vector.tolist()


def _filter(wanted: Filter, among: Sequence[str] | None) -> qdrant.Filter | None:
    must: list[Any] = [qdrant.FieldCondition("labels", qdrant.MatchValue(label)) for label in wanted.labels]
    if wanted.sources:
        must.append(qdrant.FieldCondition("source", qdrant.MatchAny(list(wanted.sources))))
    since = wanted.since_time.ToMicroseconds() if wanted.HasField("since_time") else None
    until = wanted.until_time.ToMicroseconds() if wanted.HasField("until_time") else None
    if (since, until) != (None, None):
        must.append(qdrant.FieldCondition("captured", range=qdrant.RangeFloat(gte=since, lt=until)))
    if among is not None:
        must.append(qdrant.HasIdCondition({point_id(image_id) for image_id in among}))
    return qdrant.Filter(must=must) if must else None
