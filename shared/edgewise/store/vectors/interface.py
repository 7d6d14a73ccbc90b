"""What a vector store has to offer, and what the embedded store and the Qdrant adapter share."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Literal, NamedTuple, Protocol

from edgewise.analysis.family import Sparse
from edgewise.errors import RecipeError
from edgewise.protocol.filters import Condition, item_terms, term
from edgewise.v1.image_pb2 import Image
from edgewise.vision.arrays import Array


class LostVectorsError(RecipeError):
    """A collection is missing or damaged."""


class VectorShape(Protocol):
    @property
    def name(self) -> str: ...
    @property
    def kind(self) -> Literal["dense", "multi", "sparse"]: ...
    @property
    def size(self) -> int: ...
    @property
    def is_seldom_searched(self) -> bool: ...


class Shape(NamedTuple):
    """A space as a store has it, apart from the code that computes its vectors."""

    name: str
    kind: Literal["dense", "multi", "sparse"]
    size: int = 0
    is_seldom_searched: bool = False


class Point(NamedTuple):
    image: Image
    #: By space. An empty sparse or multi-vector is left out.
    vectors: Mapping[str, Array | Sparse]


class Collection(Protocol):
    """Points under their parts' keys.

    A write survives a crash, and a passing fault raises UnavailableError.
    """

    def put(self, points: Sequence[Point]) -> None: ...

    def relabel(self, images: Sequence[Image]) -> None:
        """Bring what filters see of these up to date. Absent ones are no error."""

    def remove(self, keys: Sequence[str]) -> None: ...

    def nearest(
        self,
        space: str,
        vector: Array | Sparse,
        limit: int,
        wanted: Condition,
        among: Sequence[str] | None = None,
    ) -> dict[str, float]:
        """The best keys that pass the filter (and are in `among`) with their scores, best first."""

    def count(self) -> int: ...

    def keys(self) -> Iterator[str]: ...

    def vectors(self, keys: Sequence[str]) -> dict[str, dict[str, Array | Sparse]]:
        """What is stored under those of `keys` that are there."""

    def drop_spaces(self, spaces: Sequence[str]) -> None: ...

    def close(self) -> None: ...


class VectorStore(Protocol):
    def create(self, collection: str, spaces: Sequence[VectorShape]) -> None: ...

    def open(self, collection: str) -> Collection:
        """It, or the first call on it, may raise LostVectorsError."""

    def drop(self, collection: str) -> None:
        """Remove a collection, if it is there."""

    def warm_up(self) -> None:
        """Do now what a first query or write would otherwise wait for."""


def part_terms(image: Image) -> set[int]:
    """Hashes, and no text: a store keeps what was deleted until it next rewrites that file."""
    return item_terms(image) | {term("source", image.source), term("kind", image.kind)}


def is_empty(vector: Array | Sparse) -> bool:
    return len(vector.indices if isinstance(vector, Sparse) else vector) == 0
