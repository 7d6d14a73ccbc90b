"""A generation of the index, as one query sees it."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

from edgewise.analysis.family import Family, Space, Sparse
from edgewise.analysis.feature import Record
from edgewise.engine.index.generation import Generation
from edgewise.errors import NotFoundError
from edgewise.protocol.filters import EVERYTHING, All, AnyOf, Not
from edgewise.v1.image_pb2 import KIND_PICTURE, Image, Kind
from edgewise.vision.arrays import Array


@dataclass(frozen=True)
class StoredGallery:
    """It knows parts by their keys."""

    generation: Generation
    wanted: All = EVERYTHING
    #: Only these parts, as when an alert checks the newest.
    among: Sequence[str] | None = None
    pairwise: bool = False
    kinds: tuple["Kind.ValueType", ...] = (KIND_PICTURE,)
    #: Which kinds of part the index has, as far as this query has asked.
    _present: dict[int, bool] = field(default_factory=dict, compare=False)

    def nearest(self, space: Space, vector: Array | Sparse, limit: int) -> dict[str, float]:
        family = next(family for family in self.generation.layers if space in family.spaces)
        collection = self.generation.collection(self.generation.plan.collections[family.name])
        others = [kind for kind in family.kinds if kind not in self.kinds and self.has_any(kind)]
        wanted = self.wanted & Not(AnyOf("kind", others)) if others else self.wanted
        found = collection.nearest(space.name, vector, limit, wanted, self.among)
        # A store leaves ties to chance.
        return dict(sorted(found.items(), key=lambda item: (-item[1], item[0])))

    def records(self, ids: Sequence[str], only: Collection[Family] = ()) -> dict[str, Record]:
        found = self.generation.records(ids, only)
        return {key: found[key] for key in ids if key in found}

    def working(self, ids: Sequence[str]) -> dict[str, bytes]:
        found = {}
        for image in self._images(ids):
            with suppress(NotFoundError):
                found[image.key] = self.generation.pictures.working(image)
        return found

    def details(self, ids: Sequence[str]) -> dict[str, Record]:
        kept = {image.key: self.generation.pictures.keypoints(image) for image in self._images(ids)}
        return {key: Record(packed) for key, packed in kept.items() if packed and packed.by_name}

    def within(self, ids: Sequence[str]) -> "StoredGallery":
        return replace(self, among=ids)

    def of_kinds(self, *kinds: "Kind.ValueType") -> "StoredGallery":
        return replace(self, kinds=kinds)

    def _images(self, keys: Sequence[str]) -> list[Image]:
        with self.generation.catalogue.reading() as tables:
            parts = tables.parts.by_key(keys) if keys else {}
        return [parts[key].image for key in keys if key in parts]

    def has_any(self, kind: "Kind.ValueType") -> bool:
        if kind not in self._present:
            with self.generation.catalogue.reading() as tables:
                self._present[kind] = tables.parts.any_searchable(kind)
        return self._present[kind]
