"""Payloads, filters and vectors as Qdrant wants them."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from qdrant_client import models

from edgewise.analysis.family import Sparse
from edgewise.protocol.filters import All, AnyOf, Between, Condition, Not, Range, item_magnitudes, term
from edgewise.store.vectors.interface import part_terms
from edgewise.v1.image_pb2 import Image
from edgewise.vision.arrays import Array

_NO_TERM = -1


def to_filter(wanted: Condition, among: Sequence[str] | None = None) -> models.Filter | None:
    must = list(map(_condition, wanted.conditions if isinstance(wanted, All) else [wanted]))
    if among is not None:
        must.append(models.HasIdCondition(has_id=list(among)))
    return models.Filter(must=must) if must else None


def to_qdrant(vector: Array | Sparse) -> Any:
    if isinstance(vector, Sparse):
        return models.SparseVector(indices=vector.indices.tolist(), values=vector.values.tolist())
    return vector.tolist()


def from_qdrant(by_space: Any) -> dict[str, Array | Sparse]:
    return {
        name: Sparse(np.array(vector.indices, np.uint32), np.array(vector.values, np.float32))
        if hasattr(vector, "indices")
        else np.array(vector, np.float32)
        for name, vector in (by_space or {}).items()
    }


def payload(image: Image) -> dict[str, Any]:
    magnitudes = {scale_field(scale): value for scale, value in item_magnitudes(image).items()}
    return {"terms": sorted(part_terms(image)), "captured": image.capture_time.ToMicroseconds(), **magnitudes}


def scale_field(scale: int) -> str:
    return f"m{scale:x}"


def _condition(condition: Condition) -> models.Condition:
    match condition:
        case AnyOf(field, values):
            terms = [term(field, value) for value in values] or [_NO_TERM]
            return models.FieldCondition(key="terms", match=models.MatchAny(any=terms))
        case Range(field, start, stop):
            return models.FieldCondition(key=field, range=models.Range(gte=start, lt=stop))
        case Between(scale, low, high):
            return models.FieldCondition(key=scale_field(scale), range=models.Range(gte=low, lte=high))
        case Not(inner):
            return models.Filter(must_not=[_condition(inner)])
        case All(conditions):
            return models.Filter(must=list(map(_condition, conditions)))
