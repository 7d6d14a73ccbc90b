"""A picture under analysis. Its features are computed when first asked for, and only once."""

from collections.abc import Callable, Iterable
from concurrent.futures import Future
from functools import cached_property
from typing import Any, Generic, TypeVar, cast, get_type_hints

import numpy as np

from edgewise.analysis.recipe import Recipe
from edgewise.imaging.working import decode_working, encode_working
from edgewise.runtime.background import in_background
from edgewise.v1 import features_pb2
from edgewise.v1.image_pb2 import Image
from edgewise.vision.arrays import Array

T = TypeVar("T")


class Feature(Generic[T]):
    """Something computed of a picture: `analysis[feature]` gives its value.

    One that travels in a message, or is stored, is an array or a NamedTuple of arrays.
    """

    def __init__(self, name: str, compute: Callable[["Analysis"], T]) -> None:
        self.name = name
        self.compute = compute

    def pack(self, value: T, into: features_pb2.Feature) -> None:
        for array in cast(Iterable[Array], value if isinstance(value, tuple) else [value]):
            into.arrays.add(dtype=array.dtype.str, shape=array.shape, data=array.tobytes())

    def unpack(self, packed: features_pb2.Feature) -> T:
        # A bytearray makes the result writable: numba would compile read-only arrays a second time.
        arrays = [
            np.ndarray(tuple(array.shape), array.dtype, bytearray(array.data)) for array in packed.arrays
        ]
        return cast(T, self._tuple_type(*arrays) if self._tuple_type else arrays[0])

    @cached_property
    def _tuple_type(self) -> Any:
        returned = get_type_hints(self.compute)["return"]
        return returned if hasattr(returned, "_fields") else None


def feature(name: str) -> Callable[[Callable[["Analysis"], T]], Feature[T]]:
    """Declares a feature. Indexes store it under `name`, so that stays when its function is renamed."""
    return lambda compute: Feature(name, compute)


class Record:
    """Packed features, unpacked as they are read: what the index keeps of a picture for re-ranking."""

    def __init__(self, packed: features_pb2.Features) -> None:
        self._packed = packed.by_name
        self._values: dict[str, Any] = {}

    def __getitem__(self, feature: Feature[T]) -> T:
        if feature.name not in self._values:
            known = feature.name in self._packed
            value = feature.unpack(self._packed[feature.name]) if known else self._missing(feature)
            self._values[feature.name] = value
        return cast(T, self._values[feature.name])

    def pack(self, features: Iterable[Feature[Any]]) -> features_pb2.Features:
        packed = features_pb2.Features()
        for feature in features:
            feature.pack(self[feature], packed.by_name[feature.name])
        return packed

    def _missing(self, feature: Feature[T]) -> T:
        raise KeyError(f"the record has no {feature.name}")


class Analysis(Record):
    """A working image, with whatever earlier stages found in it."""

    def __init__(
        self,
        jpeg: bytes,
        recipe: Recipe,
        known: features_pb2.Features | None = None,
        image: Image | None = None,
    ) -> None:
        super().__init__(known or features_pb2.Features())
        self.jpeg = jpeg
        self.recipe = recipe
        #: The part that this is the picture of. A query has none.
        self.image = image
        self._begun: dict[str, Future[Any]] = {}

    @classmethod
    def from_rgb(cls, rgb: Array, recipe: Recipe) -> "Analysis":
        return cls(encode_working(rgb), recipe)

    @cached_property
    def rgb(self) -> Array:
        return decode_working(self.jpeg)

    def begin(self, feature: Feature[Any]) -> None:
        """Compute `feature` on another core, while the caller gets on with other things."""
        if feature.name not in self._values:
            self._begun[feature.name] = in_background(feature.compute, self)

    def _missing(self, feature: Feature[T]) -> T:
        begun = self._begun.pop(feature.name, None)
        return cast(T, begun.result()) if begun else feature.compute(self)
