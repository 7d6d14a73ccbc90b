"""Search by sketch: the pictures that hold the shape of a drawing, and where."""

from collections.abc import Callable, Iterator, Mapping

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
from edgewise.retrieval.method import Gallery, Match, Method
from edgewise.vision.arrays import Array
from edgewise.vision.shapes.hog import describe_windows, line_bounds
from edgewise.vision.shapes.matching import (
    chi_squared_similarity,
    elastic_similarity,
    elastic_templates,
    shape_codes,
)
from edgewise.vision.vectors import unit

_CANDIDATES = 150
#: How many of a picture's windows, those with the closest codes, are compared in full.
_COMPARED_WINDOWS = 2
#: The codes' share of the default score. They see the overall layout, which shifting parts lose.
_CODE_SHARE = 0.25
#: A small window fits a drawing by chance more often: one of a tenth of the picture loses 5% of its score.
_AREA_POWER = 0.022
#: A box that covers more of the picture than this says nothing.
_WHOLE_PICTURE = 0.85


def by_elastic_parts(query: Analysis, gallery: Gallery, limit: int) -> list[Match]:
    """The frame and the object boxes, each compared with the drawing part by part."""
    return score_records(query, _candidates(query, gallery, limit))


def by_chi_squared(query: Analysis, gallery: Gallery, limit: int) -> list[Match]:
    """The frame and the object boxes, each compared with the drawing by χ²."""
    records = _candidates(query, gallery, limit)
    return list(_matches(query, records, np.asarray, chi_squared_similarity))


def by_whole_frame(query: Analysis, gallery: Gallery, limit: int) -> list[Match]:
    """The paper's method: χ² between the drawing and the sketch of the whole frame."""
    records = _candidates(query, gallery, limit)
    return list(_matches(query, records, np.asarray, chi_squared_similarity, windows=slice(1)))


def closest_codes(query: Analysis, gallery: Gallery, count: int) -> dict[str, float]:
    """The pictures with the closest codes to the drawing or to its mirror image, best first."""
    best: dict[str, float] = {}
    for code in unit(shape_codes(query[drawn_histograms])[:, :SCANNED_SIZE]):
        for id, score in gallery.nearest(SHAPES, code[None], count).items():
            best[id] = max(score, best.get(id, score))
    return {id: best[id] for id in sorted(best, key=lambda id: (-best[id], id))[:count]}


def score_records(query: Analysis, records: Mapping[str, Record]) -> list[Match]:
    """A match for each record, in their order, with a box and a score that depend on that pair alone."""
    return list(_matches(query, records, elastic_templates, elastic_similarity, _CODE_SHARE))


def _candidates(query: Analysis, gallery: Gallery, limit: int) -> dict[str, Record]:
    return gallery.records(list(closest_codes(query, gallery, max(limit, _CANDIDATES))))


def _matches(
    query: Analysis,
    records: Mapping[str, Record],
    prepare: Callable[[Array], Array],
    compare: Callable[[Array, Array], float],
    code_share: float = 0,
    windows: slice = slice(None),
) -> Iterator[Match]:
    codes, drawn = shape_codes(query[drawn_histograms]), prepare(query[drawn_histograms])
    for id, record in records.items():
        corners = record[shape_windows][windows]
        areas = np.prod(corners[:, 2:] - corners[:, :2], axis=1, dtype=np.float32)
        trust = (areas / areas[0]) ** _AREA_POWER
        cosines = record[window_codes][windows] @ codes.T / 127
        rough = cosines.max(axis=1)
        chosen = np.argsort(-trust * rough, kind="stable")[:_COMPARED_WINDOWS]
        seen = prepare(describe_windows(record[sketch], corners[chosen]))
        fine = [compare(drawn[cosines[window].argmax()], seen[i]) for i, window in enumerate(chosen)]
        scores = trust[chosen] * (code_share * rough[chosen] + np.multiply(1 - code_share, fine))
        score = min(max(float(scores.max()), 0.0), 1.0)
        yield Match(id, score, _box(record, chosen[np.argmax(scores)]), {"shape": score})


def _box(record: Record, window: int) -> tuple[float, float, float, float] | None:
    """The bounds of the lines in a window, as fractions of the picture's sides."""
    corners = record[shape_windows]
    x, y, width, height = line_bounds(record[sketch], corners[window]) / corners[0, [2, 3, 2, 3]]
    if not 0 < width * height < _WHOLE_PICTURE:
        return None
    return float(x), float(y), float(min(width, 1 - x)), float(min(height, 1 - y))


METHODS: dict[str, Method] = {"elastic": by_elastic_parts, "chi2": by_chi_squared, "frame": by_whole_frame}
