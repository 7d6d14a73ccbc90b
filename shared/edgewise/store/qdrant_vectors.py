"""Vectors on a Qdrant server. Records have a collection of their own, so that no search has to read them."""

from base64 import b64decode, b64encode
from collections.abc import Sequence
from typing import Any

from qdrant_client import models

from edgewise.analysis.family import Space, Sparse
from edgewise.errors import RecipeError
from edgewise.store.qdrant_server import (
    FILTERED,
    INTEGER,
    Collection,
    Payload,
    QdrantServer,
    conditions,
    deletion,
    in_range,
    upsert,
)
from edgewise.store.vectors import Entry, is_empty, payload, point_id
from edgewise.v1.image_pb2 import Filter, Image
from edgewise.vision.arrays import Array


class QdrantStore:
    def __init__(self, server: QdrantServer) -> None:
        self._server = server

    def create(self, generation: str, spaces: Sequence[Space]) -> None:
        vectors, records = _collections_of(generation)
        words = models.SparseVectorParams(modifier=models.Modifier.IDF)
        self._server.collection(records, {"version": INTEGER})
        self._server.collection(
            vectors,
            {**FILTERED, "version": INTEGER},
            vectors_config={space.name: _dense(space) for space in spaces if space.kind != "sparse"},
            sparse_vectors_config={space.name: words for space in spaces if space.kind == "sparse"},
        )

    def open(self, generation: str) -> "QdrantVectors":
        missing = RecipeError(f"Qdrant has no vectors for the index {generation}: run `edgewise reindex`")
        names = map(self._server.full_name, _collections_of(generation))
        return QdrantVectors(*(Collection(self._server, name, missing) for name in names))

    def drop(self, generation: str) -> None:
        with self._server.explained():
            for name in _collections_of(generation):
                self._server.client.delete_collection(self._server.full_name(name))


class QdrantVectors:
    def __init__(self, vectors: Collection, records: Collection) -> None:
        self._vectors = vectors
        self._records = records

    def put(self, entries: Sequence[Entry]) -> None:
        records, points = [], []
        for image, vectors, record in entries:
            not_newer = models.Filter(must=[in_range("version", lte=image.version)])
            packed = {"id": image.id, "version": image.version, "record": b64encode(record).decode()}
            named = {name: _vector(vector) for name, vector in vectors.items()}
            records.append(upsert(image.id, packed, not_newer))
            points.append(upsert(image.id, payload(image), not_newer, named))
        self._records.change(records)
        self._vectors.change(points)

    def remove(self, images: Sequence[Image]) -> None:
        for collection in (self._vectors, self._records):
            collection.change(
                [deletion(image.id, in_range("version", lte=image.version)) for image in images]
            )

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
        must = conditions(wanted)
        if among is not None:
            must.append(models.HasIdCondition(has_id=[point_id(image_id) for image_id in among]))
        with self._vectors.client() as client:
            found = client.query_points(
                self._vectors.name,
                _vector(vector),
                using=space.name,
                query_filter=models.Filter(must=must) if must else None,
                limit=limit,
                with_payload=["id"],
            )
        return {(point.payload or {})["id"]: point.score for point in found.points}

    def records(self, ids: Sequence[str]) -> dict[str, bytes]:
        return {point["id"]: b64decode(point["record"]) for point in self._records.get(ids, ["id", "record"])}

    def versions(self, ids: Sequence[str]) -> dict[str, int]:
        vectors, records = (
            _versions(each.get(ids, ["id", "version"])) for each in (self._vectors, self._records)
        )
        return dict(vectors & records)

    def close(self) -> None:
        """The connection is the catalogue's to close."""


def _collections_of(generation: str) -> tuple[str, str]:
    return generation, f"{generation}-records"


def _versions(points: Sequence[Payload]) -> set[tuple[str, int]]:
    return {(point["id"], point["version"]) for point in points}


def _dense(space: Space) -> models.VectorParams:
    max_sim = models.MultiVectorConfig(comparator=models.MultiVectorComparator.MAX_SIM)
    return models.VectorParams(
        size=space.size,
        distance=models.Distance.DOT,
        datatype=models.Datatype.FLOAT16,
        multivector_config=max_sim if space.kind == "multi" else None,
    )


def _vector(vector: Array | Sparse) -> Any:
    if isinstance(vector, Sparse):
        return models.SparseVector(indices=vector.indices.tolist(), values=vector.values.tolist())
    return vector.tolist()
