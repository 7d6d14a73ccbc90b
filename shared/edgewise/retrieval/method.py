"""What a search method is: a function from a query and a gallery to matches."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol, TypeAlias

from edgewise.analysis.family import Family, Space, Sparse
from edgewise.analysis.feature import Analysis, Record
from edgewise.v1.image_pb2 import Kind
from edgewise.v1.query_pb2 import Run
from edgewise.vision.arrays import Array

#: Scoring fewer pictures than this is not worth another thread.
FEWEST_FOR_A_CORE = 12
#: A box that covers more of the picture than this says nothing.
WHOLE_PICTURE = 0.85
#: The most that anything but an exact copy scores. It still shows as less than 1 in three digits.
ALMOST_ONE = 0.999


class Gallery(Protocol):
    """The stored pictures that pass a query's filters. They are whole pictures, unless `of_kinds` says."""

    @property
    def pairwise(self) -> bool:
        """Whether each score must depend on the query and that picture alone, as an alert's verdict does."""

    def nearest(self, space: Space, vector: Array | Sparse, limit: int) -> dict[str, float]:
        """The vector store's best ids with their scores, best first."""

    def records(self, ids: Sequence[str], only: Collection[Family] = ()) -> dict[str, Record]:
        """The records of `ids`, in that order, without any that was deleted meanwhile.

        A method that reads `only` some families is spared the reading of the others.
        """

    def working(self, ids: Sequence[str]) -> dict[str, bytes]:
        """Their working images, likewise. Each is a blob to fetch, so this is for a few."""

    def details(self, ids: Sequence[str]) -> dict[str, Record]:
        """The fine keypoints of those that are large photos. Each is a blob too."""

    def within(self, ids: Sequence[str]) -> "Gallery":
        """Only these of its pictures."""

    def of_kinds(self, *kinds: "Kind.ValueType") -> "Gallery":
        """The parts of these kinds that pass the same filters."""


@dataclass(frozen=True)
class Match:
    #: What the gallery calls the picture. In an index, that is its key.
    id: str
    #: In 0..1, and comparable between queries, so that minimum scores and alerts mean something.
    score: float
    #: x, y, width and height as fractions of the picture's sides; None where all of it matched.
    box: tuple[float, float, float, float] | None = None
    #: Each kind of evidence's part of the score. They add up to it.
    parts: Mapping[str, float] = field(default_factory=dict)
    #: Whether keypoint geometry confirmed the match.
    verified: bool = False
    #: The stretch of time that it stands for, where it shows something that stayed in a camera's view.
    run: Run | None = None


#: Scores at least as many pictures as the limit asks for, if there are that many. The caller sorts and cuts.
Method: TypeAlias = Callable[[Analysis, Gallery, int], list[Match]]
