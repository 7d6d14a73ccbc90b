"""Geometric verification: do a query's keypoints appear in a stored picture, in the same arrangement?"""

from typing import NamedTuple

import numpy as np

from edgewise.analysis.feature import Analysis, Record
from edgewise.analysis.features.keypoints import landmarks, picture_size, query_importance, query_landmarks
from edgewise.vision.arrays import Array
from edgewise.vision.keypoints.geometry import align
from edgewise.vision.thumbnails.templates import Box, pose_box

# Support is about the number of agreeing matches. Most unrelated pictures stay below the first figure.
_CHANCE_SUPPORT = 1.5
_CONVINCING_SUPPORT = 5.5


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


def verify(query: Analysis, record: Record) -> Verification:
    support, affine = align(query[query_landmarks], record[landmarks], query[query_importance])
    if support == 0:
        return Verification(0.0, None)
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
