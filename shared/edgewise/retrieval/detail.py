"""Small things in large photos: fine keypoints suggest a place, and the working image confirms it."""

from collections.abc import Sequence
from operator import attrgetter

import cv2
import numpy as np

from edgewise.analysis.feature import Analysis
from edgewise.analysis.features.colour_layouts import query_template
from edgewise.analysis.features.detail import (
    ANY_DETAIL,
    CELLS,
    DETAIL_WORDS,
    detail,
    detail_landmarks,
    detail_query,
    in_cell,
)
from edgewise.analysis.features.keypoints import picture_size
from edgewise.imaging.working import decode_working
from edgewise.protocol.api import in_calls
from edgewise.retrieval.method import Gallery, Match
from edgewise.retrieval.objects import ramp
from edgewise.vision.arrays import Array
from edgewise.vision.keypoints.detail import Place, likely_places
from edgewise.vision.thumbnails.templates import best_poses, make_thumbnail, pose_box

#: Photos have their keypoints matched this many at a time, until a batch has none that is promising.
_CANDIDATES = 32
#: The working image is looked at in every photo with this much support, and in this many at least.
_PROMISING_SUPPORT, _EXAMINED = 3.0, 12
#: How many places are looked at in a photo.
_PLACES = 4
#: The part of the working image that is looked at, against the size of the thing.
_SURROUNDINGS = 1.5
#: In fewer of the working image's pixels than this, any pattern fits something.
_SMALLEST_THING = 8
#: One match is no evidence in a large photo, and this many are as good as even.
_CHANCE_SUPPORT, _CONVINCING_SUPPORT = 1.0, 3.5
# Each pair of figures is the span over which evidence goes from counting for nothing to counting in full.
_SUPPORT_ALONE = 5, 9
_LIKENESS_BESIDE_KEYPOINTS = 0.5, 0.85
_LIKENESS_ALONE = 0.72, 0.95
#: The most that the pattern gives. It makes no sure match on one keypoint.
_PATTERN_SHARE = 0.55


def with_detail(query: Analysis, matches: Sequence[Match], gallery: Gallery, limit: int) -> list[Match]:
    """`matches`, with what the detail of large photos adds: each picture keeps its better match."""
    if "detail" not in query.recipe.versions:
        return list(matches)
    best = {match.id: match for match in matches}
    for match in by_detail(query, gallery, limit):
        if match.id not in best or match.score > best[match.id].score:
            best[match.id] = match
    return list(best.values())


def by_detail(query: Analysis, gallery: Gallery, limit: int) -> list[Match]:
    """Only large photos in which there is some sign of the query. A score depends on that pair alone."""
    places: dict[str, list[Place]] = {}
    for batch in in_calls(_candidates(query, gallery, max(limit, _CANDIDATES)), _CANDIDATES):
        for id, kept in gallery.details(batch).items():
            if found := likely_places(query[detail_landmarks], kept[detail], _PLACES):
                places[id] = found
        if not (gallery.pairwise or any(_is_promising(places[id]) for id in places.keys() & batch)):
            break
    likeliest = sorted(places, key=lambda id: -places[id][0].support)
    if not gallery.pairwise:
        likeliest = likeliest[: max(_EXAMINED, sum(map(_is_promising, places.values())))]
    matches = []
    for id, jpeg in gallery.working(likeliest).items():
        rgb = decode_working(jpeg)
        matches.append(
            max((_examine(query, id, rgb, place) for place in places[id]), key=attrgetter("score"))
        )
    return [match for match in matches if match.score > 0]


def _is_promising(places: list[Place]) -> bool:
    return places[0].support >= _PROMISING_SUPPORT


def _candidates(query: Analysis, gallery: Gallery, count: int) -> list[str]:
    """All the photos with detail where they are few, or else those whose best cell shares most words."""
    every = gallery.nearest(DETAIL_WORDS, ANY_DETAIL, _CANDIDATES + 1)
    if len(every) <= _CANDIDATES:
        return list(every)
    best: dict[str, float] = {}
    for cell in range(CELLS):
        for id, score in gallery.nearest(DETAIL_WORDS, in_cell(query[detail_query], cell), count).items():
            best[id] = max(score, best.get(id, 0))
    return sorted(best, key=lambda id: (-best[id], id))[:count]


def _examine(query: Analysis, id: str, rgb: Array, place: Place) -> Match:
    size = np.array(rgb.shape[1::-1])
    width, height = query[picture_size] / query[picture_size].max()
    turn = place.turn * size.max()
    if not _SMALLEST_THING <= abs(turn) <= size.max():
        return Match(id, 0)
    middle, side = (
        turn * complex(width, height) / 2 + place.shift * size.max(),
        round(_SURROUNDINGS * abs(turn)),
    )
    close_up = cv2.getRectSubPix(rgb, (side, side), (middle.real - 0.5, middle.imag - 0.5))
    axes = np.array([[turn.real, -turn.imag], [turn.imag, turn.real]]) * (width, height) / side
    pose = np.column_stack([axes, (0.5, 0.5)])
    ((likeness, fitted),) = best_poses(query[query_template], [make_thumbnail(close_up)], [pose[None]])

    beyond_chance = max(place.support - _CHANCE_SUPPORT, 0)
    keypoints = beyond_chance / (beyond_chance + _CONVINCING_SUPPORT - _CHANCE_SUPPORT)
    keypoints *= max(ramp(place.support, *_SUPPORT_ALONE), ramp(likeness, *_LIKENESS_BESIDE_KEYPOINTS))
    pattern = (1 - keypoints) * _PATTERN_SHARE * ramp(likeness, *_LIKENESS_ALONE)
    verified = keypoints >= 0.5
    in_photo = (pose if verified else fitted) * side
    in_photo[:, 2] += (middle.real - side / 2, middle.imag - side / 2)
    parts = {"keypoints": float(keypoints), "pattern": float(pattern)}
    return Match(id, sum(parts.values()), pose_box(in_photo / size[:, None]), parts, bool(verified))
