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
from edgewise.protocol.filters import Condition
from edgewise.store.vectors import server_tuning as tuning
from edgewise.store.vectors.dialect import from_qdrant, payload, to_filter, to_qdrant
from edgewise.store.vectors.interface import LostVectorsError, Point, VectorShape, is_empty
from edgewise.store.vectors.range_indexes import RangeIndexes
from edgewise.v1.image_pb2 import Image
from edgewise.vision.arrays import Array

_GRPC_PORT = 6334
_DEADLINE_SECONDS = 30
_PAGE = 500
_POINTS_AT_ONCE = 64
_KEEPALIVE_SECONDS = 10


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
        options: dict[str, Any] = {
            "grpc.enable_http_proxy": 0,
            "grpc.max_reconnect_backoff_ms": 1_000,
            # No compression: offered gzip, the server spends most of a query's time on it.
            "grpc.compression_enabled_algorithms_bitset": 1,
            # Without pings, calls go on to a vanished node until TCP gives up, a quarter of an hour later.
            "grpc.keepalive_time_ms": _KEEPALIVE_SECONDS * 1000,
            "grpc.keepalive_timeout_ms": _KEEPALIVE_SECONDS * 1000,
            "grpc.http2.ping_timeout_ms": _KEEPALIVE_SECONDS * 1000,
            "grpc.http2.max_pings_without_data": 0,
        }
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
        name = self._full_name(collection)
        with self.client() as client:
            client.create_collection(
                name,
                vectors_config={
                    space.name: tuning.dense(space) for space in spaces if space.kind != "sparse"
                },
                sparse_vectors_config={
                    space.name: tuning.SPARSE for space in spaces if space.kind == "sparse"
                },
                shard_number=self._shards,
                replication_factor=self._replicas,
                write_consistency_factor=(self._replicas + 1) // 2,
            )
            for field, index in tuning.PAYLOAD_INDEXES.items():
                client.create_payload_index(name, field, index)

    def open(self, collection: str) -> "ServerCollection":
        return ServerCollection(self, self._full_name(collection))

    def drop(self, collection: str) -> None:
        with self.client() as client:
            client.delete_collection(self._full_name(collection))

    def warm_up(self) -> None:
        """A server is ready by itself."""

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
        self._ranges = RangeIndexes(self)

    def put(self, points: Sequence[Point]) -> None:
        for some in in_calls(points, _POINTS_AT_ONCE):
            self._upsert(some, models.UpdateMode.UPSERT)

    def relabel(self, images: Sequence[Image]) -> None:
        """Only whole points can have different payloads in one operation, so they are written again."""
        for some in in_calls(images, _POINTS_AT_ONCE):
            stored = self.vectors([image.key for image in some])
            if points := [Point(image, stored[image.key]) for image in some if image.key in stored]:
                self._upsert(points, models.UpdateMode.UPDATE_ONLY)  # one that was just deleted stays so

    def remove(self, keys: Sequence[str]) -> None:
        if keys:
            self._change(models.DeleteOperation(delete=models.PointIdsList(points=list(keys))))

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
            self._ranges.prepare(wanted)
        with self.client() as client:
            found = client.query_points(
                self.name,
                to_qdrant(vector),
                using=space,
                query_filter=to_filter(wanted, among),
                search_params=tuning.search(limit, exact=among is not None),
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

    def indexed_fields(self) -> list[str]:
        with self.client() as client:
            return list(client.get_collection(self.name).payload_schema)

    def has_any(self, wanted: Condition) -> bool:
        with self.client() as client:
            return bool(client.scroll(self.name, to_filter(wanted), 1, with_payload=False)[0])

    def index_numbers(self, field: str) -> None:
        with self.client() as client:
            client.create_payload_index(self.name, field, models.PayloadSchemaType.FLOAT, wait=False)

    def drop_spaces(self, spaces: Sequence[str]) -> None:
        with self.client() as client:
            for space in spaces:
                client.delete_vector_name(self.name, space)

    def close(self) -> None:
        """The connection is the server's to close."""

    def _upsert(self, points: Sequence[Point], mode: models.UpdateMode) -> None:
        structs = [
            models.PointStruct(
                id=image.key,
                vector={space: to_qdrant(vector) for space, vector in vectors.items()},
                payload=payload(image),
            )
            for image, vectors in points
        ]
        self._change(models.UpsertOperation(upsert=models.PointsList(points=structs, update_mode=mode)))

    def _change(self, operation: models.UpdateOperation) -> None:
        """Each operation costs the server a flush under the shard's lock, so a batch goes as one."""
        with self.client() as client:
            (result,) = client.batch_update_points(
                self.name, [operation], ordering=models.WriteOrdering.MEDIUM
            )
        if result.status != models.UpdateStatus.COMPLETED:
            raise UnavailableError("Qdrant did not finish a write in time")
