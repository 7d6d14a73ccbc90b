"""The interface of one generation's vectors and records, and what its two Qdrant adapters share."""

import hashlib
import uuid
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Protocol

from edgewise.analysis.family import Space, Sparse
from edgewise.v1.image_pb2 import Filter, Image
from edgewise.vision.arrays import Array


class Entry(NamedTuple):
    image: Image
    #: By space. An empty sparse or multi-vector is left out.
    vectors: Mapping[str, Array | Sparse]
    record: bytes


class Vectors(Protocol):
    """A write survives a crash once it returns. A passing fault raises UnavailableError."""

    def put(self, entries: Sequence[Entry]) -> None:
        """Store each one in place of its image's earlier entry, unless that has a higher version."""

    def remove(self, images: Sequence[Image]) -> None:
        """Remove each one's entry, unless that has a higher version."""

    def nearest(
        self,
        space: Space,
        vector: Array | Sparse,
        limit: int,
        wanted: Filter,
        among: Sequence[str] | None = None,
    ) -> dict[str, float]:
        """The best ids that pass the filter (and are in `among`) with their scores, best first."""

    def records(self, ids: Sequence[str]) -> dict[str, bytes]: ...

    def versions(self, ids: Sequence[str]) -> dict[str, int]:
        """The version of each of `ids` that has a whole entry."""

    def close(self) -> None: ...


class VectorStore(Protocol):
    """Where the generations live."""

    def create(self, generation: str, spaces: Sequence[Space]) -> None:
        """Make an empty generation."""

    def open(self, generation: str) -> Vectors: ...

    def drop(self, generation: str) -> None:
        """Remove a generation, if it is there."""


def point_id(image_id: str) -> str:
    """Qdrant's ids are UUIDs, and ours are any text."""
    return str(uuid.UUID(bytes=hashlib.sha256(image_id.encode()).digest()[:16]))


def payload(image: Image) -> dict[str, Any]:
    return {
        "id": image.id,
        "version": image.version,
        "source": image.source,
        "labels": list(image.labels),
        "captured": image.capture_time.ToMicroseconds(),
    }


def is_empty(vector: Array | Sparse) -> bool:
    return len(vector.indices if isinstance(vector, Sparse) else vector) == 0
