"""Reading the catalogue, records and vectors that format 1 kept on a Qdrant server."""

from base64 import b64decode
from collections.abc import Iterator, Sequence
from typing import Any

from edgewise.analysis.family import Sparse
from edgewise.store.migrations.format_1 import key_of
from edgewise.store.vectors.server import QdrantServer
from edgewise.v1.image_pb2 import Image
from edgewise.vision.arrays import Array


class Format1Server:
    def __init__(self, server: QdrantServer) -> None:
        self._server = server

    def is_unimported(self) -> bool:
        with self._server.client() as client:
            return client.collection_exists(self._server.open("documents").name)

    def images(self) -> Iterator[Image]:
        return (Image.FromString(b64decode(point["image"])) for point in self._payloads("images"))

    def documents(self, kind: str) -> dict[str, bytes]:
        points = self._payloads("documents")
        return {point["key"]: b64decode(point["value"]) for point in points if point["kind"] == kind}

    def records(self, generation: str, ids: Sequence[str]) -> dict[str, tuple[int, bytes]]:
        with self._server.client() as client:
            points = client.retrieve(self._server.open(f"{generation}-records").name, list(map(key_of, ids)))
        payloads = (point.payload or {} for point in points)
        return {each["id"]: (each["version"], b64decode(each["record"])) for each in payloads}

    def vectors(self, generation: str, keys: Sequence[str]) -> dict[str, dict[str, Array | Sparse]]:
        return self._server.open(generation).vectors(keys)

    def remove(self, generations: Sequence[str]) -> None:
        for name in (*generations, *(f"{each}-records" for each in generations), "images", "documents"):
            self._server.drop(name)

    def _payloads(self, collection: str) -> Iterator[dict[str, Any]]:
        return (point.payload or {} for point in self._server.open(collection).scroll(with_payload=True))
