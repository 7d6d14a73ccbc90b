"""A generation of the index, as one query sees it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from edgewise.analysis.family import Space, Sparse
from edgewise.analysis.feature import Record
from edgewise.store.vectors import Vectors
from edgewise.v1.features_pb2 import Features
from edgewise.v1.image_pb2 import Filter
from edgewise.vision.arrays import Array


@dataclass(frozen=True)
class StoredGallery:
    vectors: Vectors
    wanted: Filter
    #: Only these images, as when an alert checks the newest.
    among: Sequence[str] | None = None

    def nearest(self, space: Space, vector: Array | Sparse, limit: int) -> dict[str, float]:
        found = self.vectors.nearest(space, vector, limit, self.wanted, self.among)
        # Qdrant leaves ties to chance.
        return dict(sorted(found.items(), key=lambda item: (-item[1], item[0])))

    def records(self, ids: Sequence[str]) -> dict[str, Record]:
        packed = self.vectors.records(ids)
        return {key: Record(Features.FromString(packed[key])) for key in ids if key in packed}

    def within(self, ids: Sequence[str]) -> "StoredGallery":
        return replace(self, among=ids)
