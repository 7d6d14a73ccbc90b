"""Geometric verification: do a query's keypoints appear in a stored picture, in the same arrangement?"""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from edgewise.analysis.feature import Analysis, Record
from edgewise.analysis.features.keypoints import landmarks, picture_size, query_importance, query_landmarks
from edgewise.protocol.api import in_calls
from edgewise.retrieval.method import FEWEST_FOR_A_CORE
from edgewise.runtime.background import on_all_cores
from edgewise.vision.arrays import Array
from edgewise.vision.keypoints.geometry import align
from edgewise.vision.thumbnails.templates import Box, pose_box

# Support is about the number of agreeing matches. Most unrelated pictures stay below the first figure.
_CHANCE_SUPPORT = 1.5
_CONVINCING_SUPPORT = 5.5
_FEWEST_AT_ONCE = 50


class Verification(NamedTuple):
    #: In 0..1: 0 for most unrelated pictures, 0.5 where geometry is convinced, near 1 for a copy.
    evidence: float
    #: The best guess at where the query lies (see `vision.thumbnails`); None where no keypoint matched.
    pose: Array | None

    @property
    def verified(self) -> bool:
        return self.evidence >= 0.5

    @property
    def box(self) -> Box | None:
        return None if self.pose is None else pose_box(self.pose)


_UNMATCHED = Verification(0.0, None)


def verify(query: Analysis, records: Sequence[Record]) -> list[Verification]:
    asked, importance = query[query_landmarks], query[query_importance]

    def of_share(some: Sequence[Record]) -> list[Verification]:
        alignments = align(asked, [record[landmarks] for record in some], importance)
        return [_judged(query, record, *each) for record, each in zip(some, alignments, strict=True)]

    return on_all_cores(of_share, records, FEWEST_FOR_A_CORE)


def verify_likely(
    query: Analysis,
    records: Mapping[str, Record],
    similarities: Mapping[str, float],
    suspects: Collection[str],
    limit: int,
) -> dict[str, Verification]:
    """Verify the `suspects`, and the most similar of the others for as long as that confirms any.

    Geometry is the costliest evidence, and next to no picture further down has any. With no more records
    than `limit`, as when an alert checks new pictures, all are verified.
    """
    checks = dict.fromkeys(records, _UNMATCHED)
    others = sorted(records.keys() - suspects, key=lambda id: (-similarities[id], id))
    at_once = limit if len(records) <= limit else max(_FEWEST_AT_ONCE, limit // 2)
    due = [id for id in records if id in suspects]
    for ids in in_calls(others, at_once) if others else [[]]:
        due += ids
        checks.update(zip(due, verify(query, [records[id] for id in due]), strict=True))
        if not any(checks[id].verified for id in ids[len(ids) // 2 :]):
            break
        due = []
    return checks


def _judged(query: Analysis, record: Record, support: float, affine: Array) -> Verification:
    if support == 0:
        return _UNMATCHED
    beyond_chance = max(support - _CHANCE_SUPPORT, 0)
    evidence = beyond_chance / (beyond_chance + _CONVINCING_SUPPORT - _CHANCE_SUPPORT)
    width, height = _extent(query)
    pose = [
        [across * width / side, down * height / side, (shift + (across * width + down * height) / 2) / side]
        for (across, down, shift), side in zip(affine.tolist(), _extent(record), strict=True)
    ]
    return Verification(evidence, np.array(pose))


def _extent(picture: Record) -> tuple[float, float]:
    """Width and height, in units of the longer side."""
    width, height = picture[picture_size].tolist()
    return width / max(width, height), height / max(width, height)
