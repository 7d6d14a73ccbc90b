"""What a search finds, and groups of copies."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Self

from edgewise.client.results.images import Box, ImageInfo
from edgewise.client.results.tracks import Track
from edgewise.v1 import query_pb2, search_pb2


@dataclass(frozen=True)
class Run:
    """The near-identical frames that one folded hit stands for."""

    frames: int
    start: datetime
    end: datetime


@dataclass(frozen=True)
class Hit(ImageInfo):
    #: From 0 to 1. Higher is better.
    score: float
    #: In the upright original's pixels. None where the whole picture matched, or no box could be trusted.
    box: Box | None
    #: Each method's part of the score.
    parts: Mapping[str, float]
    #: Whether keypoint geometry confirmed the match.
    verified: bool
    run: Run | None
    #: Set where the hit stands for a tracked thing. The hit's own frame and box are the track's best.
    track: Track | None
    #: Whether its score is one that chance seldom gives. Any other hit only looks alike.
    sure: bool

    @classmethod
    def of_hit(cls, hit: query_pb2.Hit) -> Self:
        run = hit.run
        return cls.of(
            hit.image,
            score=hit.score,
            box=Box.of(hit.box) if hit.HasField("box") else None,
            parts=dict(sorted(hit.parts.items())),
            verified=hit.verified,
            track=Track.of(hit.track) if hit.HasField("track") else None,
            sure=hit.sure,
            run=Run(run.frames, run.start_time.ToDatetime(UTC), run.end_time.ToDatetime(UTC))
            if run.frames
            else None,
        )


@dataclass(frozen=True)
class Copy(ImageInfo):
    #: Whether it is the one of its group to keep.
    best: bool
    #: From 0 to 1, to the best copy. Only the same bytes have 1.
    similarity: float


class DuplicateGroup(list[Copy]):
    """Copies of one picture or video. The best to keep comes first."""

    @property
    def best(self) -> Copy:
        return self[0]

    @property
    def similarity(self) -> float:
        """That of the copy which is least like the best."""
        return min(copy.similarity for copy in self)

    @classmethod
    def of(cls, group: search_pb2.DuplicateGroup) -> Self:
        pairs = enumerate(zip(group.images, group.similarities, strict=True))
        return cls(Copy.of(image, best=not place, similarity=alike) for place, (image, alike) in pairs)
