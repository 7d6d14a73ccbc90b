"""Payloads, filters and vectors as Qdrant wants them. Edge and the client name their types alike."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from types import ModuleType
from typing import Any

import numpy as np

from edgewise.analysis.family import Sparse
from edgewise.protocol.filters import (
    All,
    AnyOf,
    Between,
    Condition,
    Not,
    Range,
    item_magnitudes,
    item_terms,
    term,
)
from edgewise.v1.image_pb2 import Image
from edgewise.vision.arrays import Array

_NO_TERM = -1


@dataclass(frozen=True)
class Dialect:
    """The module of types, and the two that differ."""

    qdrant: ModuleType
    range: Callable[..., Any]
    has_id: Callable[[Sequence[str]], Any]

    def filter(self, wanted: Condition, among: Sequence[str] | None = None) -> Any:
        must = list(map(self._condition, wanted.conditions if isinstance(wanted, All) else [wanted]))
        if among is not None:
            must.append(self.has_id(among))
        return self.qdrant.Filter(must=must) if must else None

    def vector(self, vector: Array | Sparse) -> Any:
        if isinstance(vector, Sparse):
            return self.qdrant.SparseVector(indices=vector.indices.tolist(), values=vector.values.tolist())
        return vector.tolist()

    def vectors(self, by_space: Mapping[str, Array | Sparse]) -> dict[str, Any]:
        return {name: self.vector(vector) for name, vector in by_space.items()}

    def _condition(self, condition: Condition) -> Any:
        qdrant = self.qdrant
        match condition:
            case AnyOf(field, values):
                terms = [term(field, value) for value in values] or [_NO_TERM]
                return qdrant.FieldCondition(key="terms", match=qdrant.MatchAny(any=terms))
            case Range(field, start, stop):
                return qdrant.FieldCondition(key=field, range=self.range(gte=start, lt=stop))
            case Between(scale, low, high):
                return qdrant.FieldCondition(key=scale_field(scale), range=self.range(gte=low, lte=high))
            case Not(inner):
                return qdrant.Filter(must_not=[self._condition(inner)])
            case All(conditions):
                return qdrant.Filter(must=list(map(self._condition, conditions)))


def payload(image: Image) -> dict[str, Any]:
    """Numbers only: Qdrant keeps what was deleted in its log and segments for as long as it likes."""
    terms = item_terms(image) | {term("source", image.source), term("kind", image.kind)}
    magnitudes = {scale_field(scale): value for scale, value in item_magnitudes(image).items()}
    return {"terms": sorted(terms), "captured": image.capture_time.ToMicroseconds(), **magnitudes}


def scale_field(scale: int) -> str:
    return f"m{scale:x}"


def by_payload(images: Iterable[Image]) -> Iterable[tuple[dict[str, Any], list[str]]]:
    """Each distinct payload, with the keys that have it."""
    groups: dict[str, tuple[dict[str, Any], list[str]]] = {}
    for image in images:
        fields = payload(image)
        groups.setdefault(repr(fields), (fields, []))[1].append(image.key)
    return groups.values()


def from_qdrant(by_space: Any) -> dict[str, Array | Sparse]:
    return {
        name: Sparse(np.array(vector.indices, np.uint32), np.array(vector.values, np.float32))
        if hasattr(vector, "indices")
        else np.array(vector, np.float32)
        for name, vector in (by_space or {}).items()
    }
