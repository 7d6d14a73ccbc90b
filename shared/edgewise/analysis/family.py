"""How a kind of evidence declares what the pipeline computes, carries and stores for it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np

from edgewise.analysis.feature import Analysis, Feature
from edgewise.analysis.recipe import Recipe
from edgewise.v1.image_pb2 import KIND_PICTURE, Kind
from edgewise.vision.arrays import Array


class Sparse(NamedTuple):
    """A sparse vector: distinct uint32 indices, and their float32 values."""

    indices: Array
    values: Array


@dataclass(frozen=True)
class Space:
    """A feature that the vector store searches, named after it.

    A dense space holds one vector of `size` for each picture and a multi space a few, stored as float16.
    Both score by dot product; a multi space sums, over the query's rows, the best product with any stored
    row. A sparse space scores by dot product too, with each term weighted by its IDF.
    """

    feature: Feature[Any]
    kind: Literal["dense", "multi", "sparse"]
    size: int = 0
    #: No default method searches it, so a Qdrant server spends neither a graph nor memory on it.
    is_seldom_searched: bool = False

    @property
    def name(self) -> str:
        return self.feature.name

    def fits(self, vector: Array | Sparse) -> bool:
        """A vector store accepts NaN, which would then spoil the order of every search."""
        if isinstance(vector, Sparse):
            indices, vector = vector
            shaped = indices.dtype.kind == "u" and indices.shape == vector.shape == np.unique(indices).shape
        else:
            shaped = vector.ndim == (2 if self.kind == "multi" else 1) and vector.shape[-1] == self.size
        return bool(shaped and np.isfinite(vector).all())


@dataclass(frozen=True, eq=False)
class Family:
    """Features that are computed, stored and replaced together."""

    name: str
    #: Goes up with any change of code or network that changes what it stores. Indexes then fill it in anew.
    version: int
    #: The families whose features it reads: when their recipe changes, so does its own.
    needs: tuple["Family", ...] = ()
    #: The kinds of part that it is stored for.
    kinds: tuple["Kind.ValueType", ...] = (KIND_PICTURE,)
    #: Defaults of the parameters that change what is stored, named "family.parameter".
    #: An index from before a parameter existed takes its default, so that must keep the old behaviour.
    parameters: Mapping[str, Any] = field(default_factory=dict)
    #: The files of `edgewise/models` that it reads, without ".npz".
    models: tuple[str, ...] = ()
    #: For each stage before the descriptor, the features in the message that leaves it.
    carried: Mapping[str, tuple[Feature[Any], ...]] = field(default_factory=dict)
    spaces: tuple[Space, ...] = ()
    #: What re-ranking reads.
    record: tuple[Feature[Any], ...] = ()
    #: Pictures of what it sees, by name: each is RGB, of the working image's size.
    views: Mapping[str, Callable[[Analysis], Array]] = field(default_factory=dict)
    #: Where it only indexes what a part brings along, filling it in takes neither a picture nor a worker.
    reads_pixels: bool = True
    #: Fetches what the features need, once, before any worker starts.
    prepare: Callable[[Recipe], None] | None = None

    @property
    def is_stored(self) -> bool:
        """Otherwise it only feeds other families."""
        return bool(self.spaces or self.record)

    @cached_property
    def lineage(self) -> frozenset["Family"]:
        """Itself and all that it is computed from."""
        return frozenset([self]).union(*(family.lineage for family in self.needs))
