"""Search by object: the pictures that contain what the query shows, and where."""

from collections.abc import Mapping, Sequence
from operator import itemgetter
from types import MappingProxyType

import numpy as np

from edgewise.analysis.feature import Analysis, Record
from edgewise.analysis.features.colour_layouts import (
    COLOUR_LAYOUTS,
    layout_boxes,
    layout_codes,
    query_layout,
    query_template,
    thumbnail,
)
from edgewise.analysis.features.crawled import OBJECTS, crawled_objects, object_histograms, object_summaries
from edgewise.analysis.features.keypoints import WORDS, query_words
from edgewise.retrieval.method import FEWEST_FOR_A_CORE, Gallery, Match, Method
from edgewise.retrieval.verification import Verification, verify
from edgewise.runtime.background import on_all_cores
from edgewise.vision.arrays import Array
from edgewise.vision.thumbnails.templates import Fit, best_poses, box_poses, pose_box
from edgewise.vision.vectors import unit

_WORD_CANDIDATES = 200
_LAYOUT_CANDIDATES = 60
# Among many pictures, some always have a few keypoints in the right places, or roughly the right pattern.
# Each pair of figures is the span over which evidence goes from counting for nothing to counting in full.
_KEYPOINTS_ALONE = 0.35, 0.5
_LIKENESS_BESIDE_KEYPOINTS = 0.3, 0.8
_LIKENESS_ALONE = 0.88, 0.93
#: From this score up, keypoints and pattern have found the place.
_LOCATED = 0.35
_NO_FIT: Fit = -1.0, np.zeros((2, 3))


def by_all_evidence(query: Analysis, gallery: Gallery, limit: int) -> list[Match]:
    """Keypoints in the query's arrangement, and colours in the query's pattern."""
    by_words = gallery.nearest(WORDS, query[query_words], max(limit, _WORD_CANDIDATES))
    by_layout = gallery.nearest(COLOUR_LAYOUTS, query[query_layout], max(limit, _LAYOUT_CANDIDATES))
    records, layout = gallery.records(list(by_words | by_layout)), query[query_layout][0] / 127
    layouts = {id: max(0.0, *(record[layout_codes] @ layout).tolist()) for id, record in records.items()}
    checks = dict(zip(records, verify(query, list(records.values())), strict=True))
    return examine(query, records, checks, layouts)


def examine(
    query: Analysis,
    records: Mapping[str, Record],
    checks: Mapping[str, Verification],
    layouts: Mapping[str, float] = MappingProxyType({}),
) -> list[Match]:
    """A match for each of `records`, whose box and score depend on that pair alone.

    `layouts` has the cosine of the query's colour layout with each picture's closest box's. That gives a low
    score where there is no evidence beyond chance, so that look-alikes follow the real matches.
    """
    template = query[query_template]

    def fitted(poses: Mapping[str, Array]) -> dict[str, Fit]:
        fits = best_poses(template, [records[id][thumbnail] for id in poses], list(poses.values()))
        return dict(zip(poses, fits, strict=True))

    def of_share(ids: Sequence[str]) -> list[Match]:
        posed = fitted({id: pose[None] for id in ids if (pose := checks[id].pose) is not None})
        boxed = fitted(
            {id: box_poses(records[id][layout_boxes] / 255) for id in ids if not checks[id].verified}
        )
        return [
            _match(id, checks[id], posed.get(id, _NO_FIT), boxed.get(id, _NO_FIT), layouts.get(id, 0))
            for id in ids
        ]

    return on_all_cores(of_share, list(records), FEWEST_FOR_A_CORE)


def _match(id: str, check: Verification, at_keypoints: Fit, in_a_box: Fit, layout: float) -> Match:
    keypoints = check.evidence
    keypoints *= max(ramp(keypoints, *_KEYPOINTS_ALONE), ramp(at_keypoints[0], *_LIKENESS_BESIDE_KEYPOINTS))
    likeness, pose = max(at_keypoints, in_a_box, key=itemgetter(0))
    # Only a likeness over 0.96 gets past 0.5.
    pattern = max(0.7 * likeness**8 * ramp(likeness, *_LIKENESS_ALONE), 0.3 * layout**4 * likeness**0.5)
    parts = {"keypoints": keypoints, "pattern": (1 - keypoints) * pattern}
    box = check.box if check.verified else pose_box(pose)
    return Match(id, sum(parts.values()), box, parts, check.verified)


def is_located(match: Match) -> bool:
    """Whether its box is where keypoints or the pattern put the query, and no mere guess."""
    return match.verified or match.parts.get("keypoints", 0) + match.parts.get("pattern", 0) >= _LOCATED


def ramp(value: float, start: float, end: float) -> float:
    """0 up to `start`, and 1 from `end`."""
    return min(max((value - start) / (end - start), 0.0), 1.0)


def by_keypoints(query: Analysis, gallery: Gallery, limit: int) -> list[Match]:
    """Only pictures that share visual words with the query, scored by geometry alone."""
    records = gallery.records(list(gallery.nearest(WORDS, query[query_words], max(limit, _WORD_CANDIDATES))))
    return [
        Match(id, check.evidence, check.box, {"keypoints": check.evidence}, check.verified)
        for id, check in zip(records, verify(query, list(records.values())), strict=True)
    ]


def by_crawler(query: Analysis, gallery: Gallery, limit: int) -> list[Match]:
    """The paper's descriptor: each of the query's objects, weighted by area, meets its most similar one."""
    objects = query[crawled_objects]
    areas = np.array([objects.mask(number).sum() for number in range(len(objects.angles))])
    weighted = query[object_histograms] * (areas / areas.sum()).astype(np.float32)[:, None]
    matches = []
    for id, record in gallery.records(list(gallery.nearest(OBJECTS, weighted, 2 * limit))).items():
        boxes, histograms = record[object_summaries]
        cosines = weighted @ unit(histograms).T
        score = min(float(cosines.max(axis=1).sum()), 1.0)
        box = pose_box(box_poses(boxes / 255)[cosines[0].argmax()])
        matches.append(Match(id, score, box, {"crawler": score}))
    return matches


METHODS: dict[str, Method] = {"fused": by_all_evidence, "keypoints": by_keypoints, "crawler": by_crawler}
