"""Vectors on a Qdrant server, over gRPC."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import grpc
from qdrant_client import QdrantClient, models
from qdrant_client.common.client_exceptions import ResourceExhaustedResponse

from edgewise.analysis.family import Sparse
from edgewise.errors import UnavailableError
from edgewise.protocol.api import in_calls
from edgewise.protocol.filters import EVERYTHING, Condition
from edgewise.store.vectors.dialect import Dialect, by_payload, from_qdrant, payload
from edgewise.store.vectors.interface import LostVectorsError, Point, VectorShape, is_empty
from edgewise.v1.image_pb2 import Image
from edgewise.vision.arrays import Array

_GRPC_PORT = 6334
_DEADLINE_SECONDS = 30
_PAGE = 500
_POINTS_AT_ONCE = 64
_DIALECT = Dialect(models, models.Range, lambda keys: models.HasIdCondition(has_id=list(keys)))


class QdrantServer:
    """`url` names the gRPC port. Every collection's name starts with `prefix`."""

    def __init__(
        self,
        url: str,
        key: str | None = None,
        tls_ca: Path | None = None,
        prefix: str = "edgewise",
        shards: int = 1,
        replicas: int = 1,
    ) -> None:
        options: dict[str, Any] = {"grpc.enable_http_proxy": 0, "grpc.max_reconnect_backoff_ms": 1_000}
        if tls_ca:
            options["root_certificates"] = tls_ca.read_bytes()
        self._client = QdrantClient(
            url=url.rstrip("/"),
            grpc_port=urlsplit(url).port or _GRPC_PORT,
            prefer_grpc=True,
            api_key=key,
            timeout=_DEADLINE_SECONDS,
            grpc_options=options,
            check_compatibility=False,  # that would need the REST port too
            pool_size=1,
        )
        self._url, self._prefix, self._shards, self._replicas = url, prefix, shards, replicas

    def create(self, collection: str, spaces: Sequence[VectorShape]) -> None:
        name, words = self._full_name(collection), models.SparseVectorParams(modifier=models.Modifier.IDF)
        with self.client() as client:
            client.create_collection(
                name,
                vectors_config={space.name: _dense(space) for space in spaces if space.kind != "sparse"},
                sparse_vectors_config={space.name: words for space in spaces if space.kind == "sparse"},
                shard_number=self._shards,
                replication_factor=self._replicas,
                write_consistency_factor=(self._replicas + 1) // 2,
            )
            for field in ("terms", "captured"):
                client.create_payload_index(name, field, models.PayloadSchemaType.INTEGER)

    def open(self, collection: str) -> "ServerCollection":
        return ServerCollection(self, self._full_name(collection))

    def drop(self, collection: str) -> None:
        with self.client() as client:
            client.delete_collection(self._full_name(collection))

    def close(self) -> None:
        self._client.close()

    @contextmanager
    def client(self) -> Iterator[QdrantClient]:
        try:
            yield self._client
        except ResourceExhaustedResponse as error:
            raise UnavailableError(f"Qdrant at {self._url} is overloaded: {error}") from None
        except grpc.RpcError as error:
            if error.code() == grpc.StatusCode.NOT_FOUND:
                raise LostVectorsError(f"Qdrant has lost vectors: {error.details()}") from None
            raise UnavailableError(f"Qdrant at {self._url} failed: {error.details()}") from None

    def _full_name(self, name: str) -> str:
        return f"{self._prefix}-{name}"


class ServerCollection:
    def __init__(self, server: QdrantServer, name: str) -> None:
        self.name = name
        self.client = server.client

    def put(self, points: Sequence[Point]) -> None:
        for some in in_calls(points, _POINTS_AT_ONCE):
            structs = [
                models.PointStruct(id=image.key, vector=_DIALECT.vectors(vectors), payload=payload(image))
                for image, vectors in some
            ]
            self._change([models.UpsertOperation(upsert=models.PointsList(points=structs))])

    def relabel(self, images: Sequence[Image]) -> None:
        changes = [
            models.SetPayload(payload=fields, filter=_DIALECT.filter(EVERYTHING, keys))
            for fields, keys in by_payload(images)
        ]
        self._change([models.OverwritePayloadOperation(overwrite_payload=change) for change in changes])

    def remove(self, keys: Sequence[str]) -> None:
        self._change([models.DeleteOperation(delete=models.PointIdsList(points=list(keys)))] if keys else [])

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
        with self.client() as client:
            found = client.query_points(
                self.name,
                _DIALECT.vector(vector),
                using=space,
                query_filter=_DIALECT.filter(wanted, among),
                limit=limit,
                with_payload=False,
            )
        return {str(point.id): point.score for point in found.points}

    def count(self) -> int:
        with self.client() as client:
            return client.count(self.name).count

    def keys(self) -> Iterator[str]:
        return (str(point.id) for point in self.scroll(with_payload=False))

    def scroll(self, with_payload: bool) -> Iterator[models.Record]:
        offset = None
        while True:
            with self.client() as client:
                points, offset = client.scroll(
                    self.name, None, _PAGE, offset=offset, with_payload=with_payload
                )
            yield from points
            if offset is None:
                return

    def vectors(self, keys: Sequence[str]) -> dict[str, dict[str, Array | Sparse]]:
        with self.client() as client:
            points = client.retrieve(self.name, list(keys), with_payload=False, with_vectors=True)
        return {str(point.id): from_qdrant(point.vector) for point in points}

    def drop_spaces(self, spaces: Sequence[str]) -> None:
        with self.client() as client:
            for space in spaces:
                client.delete_vector_name(self.name, space)

    def close(self) -> None:
        """The connection is the server's to close."""

    def _change(self, operations: Sequence[models.UpdateOperation]) -> None:
        with self.client() as client:
            for some in in_calls(operations, _POINTS_AT_ONCE):
                results = client.batch_update_points(self.name, some, ordering=models.WriteOrdering.MEDIUM)
                if any(result.status != models.UpdateStatus.COMPLETED for result in results):
                    raise UnavailableError("Qdrant did not finish a write in time")


def _dense(space: VectorShape) -> models.VectorParams:
    max_sim = models.MultiVectorConfig(comparator=models.MultiVectorComparator.MAX_SIM)
    return models.VectorParams(
        size=space.size,
        distance=models.Distance.DOT,
        datatype=models.Datatype.FLOAT16,
        multivector_config=max_sim if space.kind == "multi" else None,
    )
