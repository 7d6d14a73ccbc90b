"""Search by sketch: the pictures that hold the shape of a drawing, and where."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from edgewise.analysis.feature import Analysis, Record
from edgewise.analysis.features.groups import sketch
from edgewise.analysis.features.shapes import (
    SCANNED_SIZE,
    SHAPES,
    drawn_histograms,
    shape_windows,
    window_codes,
)
from edgewise.retrieval.method import FEWEST_FOR_A_CORE, WHOLE_PICTURE, Gallery, Match, Method
from edgewise.runtime.background import on_all_cores
from edgewise.vision.arrays import Array, end_to_end
from edgewise.vision.shapes.hog import describe_sketches, line_bounds
from edgewise.vision.shapes.matching import chi_squared_similarities, elastic_similarities, shape_codes
from edgewise.vision.vectors import unit

_CANDIDATES = 150
#: How many of a picture's windows, those with the closest codes, are compared in full.
_COMPARED_WINDOWS = 2
#: The codes' share of the default score. They see the overall layout, which shifting parts lose.
_CODE_SHARE = 0.25
#: A small window fits a drawing by chance more often: one of a tenth of the picture loses 5% of its score.
_AREA_POWER = 0.022


class ShapeFit(NamedTuple):
    score: float
    #: Which of the picture's windows has it.
    window: int


def by_elastic_parts(query: Analysis, gallery: Gallery, limit: int) -> list[Match]:
    """The frame and the object boxes, each compared with the drawing part by part."""
    return score_records(query, _candidates(query, gallery, limit))


def by_chi_squared(query: Analysis, gallery: Gallery, limit: int) -> list[Match]:
    """The frame and the object boxes, each compared with the drawing by χ²."""
    records = _candidates(query, gallery, limit)
    return _matches(records, _fits(query, records, chi_squared_similarities))


def by_whole_frame(query: Analysis, gallery: Gallery, limit: int) -> list[Match]:
    """The paper's method: χ² between the drawing and the sketch of the whole frame."""
    records = _candidates(query, gallery, limit)
    return _matches(records, _fits(query, records, chi_squared_similarities, most_windows=1))


def closest_codes(query: Analysis, gallery: Gallery, count: int) -> dict[str, float]:
    """The pictures with the closest codes to the drawing or to its mirror image, best first."""
    best: dict[str, float] = {}
    for code in unit(shape_codes(query[drawn_histograms])[:, :SCANNED_SIZE]):
        for id, score in gallery.nearest(SHAPES, code[None], count).items():
            best[id] = max(score, best.get(id, score))
    return {id: best[id] for id in sorted(best, key=lambda id: (-best[id], id))[:count]}


def score_records(query: Analysis, records: Mapping[str, Record]) -> list[Match]:
    """A match for each record, in their order, with a box and a score that depend on that pair alone."""
    return _matches(records, shape_fits(query, records))


def shape_fits(query: Analysis, records: Mapping[str, Record]) -> list[ShapeFit]:
    return _fits(query, records, elastic_similarities, _CODE_SHARE)


def _candidates(query: Analysis, gallery: Gallery, limit: int) -> dict[str, Record]:
    return gallery.records(list(closest_codes(query, gallery, max(limit, _CANDIDATES))))


def _matches(records: Mapping[str, Record], fits: Sequence[ShapeFit]) -> list[Match]:
    return [
        Match(id, score, _box(record, window), {"shape": score})
        for (id, record), (score, window) in zip(records.items(), fits, strict=True)
    ]


def _fits(
    query: Analysis,
    records: Mapping[str, Record],
    compare: Callable[[Array, Array, Array], Array],
    code_share: float = 0,
    most_windows: int | None = None,
) -> list[ShapeFit]:
    drawn = query[drawn_histograms]
    codes = shape_codes(drawn) / 127

    def of_share(some: Sequence[Record]) -> list[ShapeFit]:
        corners, starts = end_to_end([record[shape_windows][:most_windows] for record in some])
        stored = np.concatenate([record[window_codes][:most_windows] for record in some], dtype=np.float32)
        cosines, owners = np.vecdot(stored[:, None], codes), np.repeat(starts[:-1], np.diff(starts))
        areas = np.prod(corners[:, 2:] - corners[:, :2], axis=1, dtype=np.float32)
        trust, rough = (areas / areas[owners]) ** _AREA_POWER, cosines.max(axis=1)
        # Pictures x compared windows. One with too few has its last compared twice.
        places = np.minimum(starts[:-1, None] + np.arange(_COMPARED_WINDOWS), starts[1:, None] - 1)
        chosen = np.lexsort((-trust * rough, owners))[places]
        seen = describe_sketches([record[sketch] for record in some], corners[chosen])
        fine = compare(drawn, cosines[chosen.ravel()].argmax(axis=1), seen.reshape(-1, *drawn.shape[1:]))
        scores = trust[chosen] * (code_share * rough[chosen] + (1 - code_share) * fine.reshape(chosen.shape))
        windows = chosen[np.arange(len(some)), scores.argmax(axis=1)] - starts[:-1]
        return list(map(ShapeFit, scores.max(axis=1).clip(0, 1).tolist(), windows.tolist()))

    return on_all_cores(of_share, list(records.values()), FEWEST_FOR_A_CORE)


def _box(record: Record, window: int) -> tuple[float, float, float, float] | None:
    """The bounds of the lines in a window, as fractions of the picture's sides."""
    corners = record[shape_windows]
    x, y, width, height = line_bounds(record[sketch], corners[window]) / corners[0, [2, 3, 2, 3]]
    if not 0 < width * height < WHOLE_PICTURE:
        return None
    return float(x), float(y), float(min(width, 1 - x)), float(min(height, 1 - y))


METHODS: dict[str, Method] = {"elastic": by_elastic_parts, "chi2": by_chi_squared, "frame": by_whole_frame}
