"""Giving a run of near-identical frames as one hit."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise

import numpy as np

from edgewise.analysis.feature import Record
from edgewise.analysis.features.regions import cedd_bins
from edgewise.retrieval.method import Gallery
from edgewise.v1.image_pb2 import KIND_MOMENT, KIND_PICTURE
from edgewise.v1.query_pb2 import Hit
from edgewise.vision.tracking.boxes import overlap
from edgewise.vision.vectors import unit

GAP_SECONDS = 5
_LIKENESS = 0.9  # cosine of two frames' CEDD: an object moving keeps it, and a cut to another scene does not
_ONE_PLACE = 0.3  # intersection over union


def fold_runs(hits: Sequence[Hit], gallery: Gallery) -> list[Hit]:
    """Keep the best of each run of one camera's or clip's frames, with its span.

    Photos pass through, and so do tracks and stretches, which are one hit each already.
    """
    streams = defaultdict(list)
    for hit in hits:
        is_frame = hit.image.live or hit.image.HasField("clip_seconds")
        if is_frame and hit.image.kind in (KIND_PICTURE, KIND_MOMENT) and not hit.HasField("run"):
            streams[hit.image.source if hit.image.live else hit.image.item_id].append(hit)
    records = gallery.records([hit.image.key for frames in streams.values() for hit in frames])
    folded: set[str] = set()
    for frames in streams.values():
        for run in _runs(sorted(frames, key=_seconds), records):
            best = max(run, key=lambda hit: hit.score)
            best.run.frames = len(run)
            best.run.start_time.CopyFrom(run[0].image.capture_time)
            best.run.end_time.CopyFrom(run[-1].image.capture_time)
            folded.update(hit.image.id for hit in run if hit is not best)
    return [hit for hit in hits if hit.image.id not in folded]


def are_in_one_place(first: Sequence[float] | None, second: Sequence[float] | None) -> bool:
    """Of two boxes as x, y, width and height. None stands for the whole picture."""
    if first is None or second is None:
        return first is second
    return overlap(*(np.array([x, y, x + w, y + h]) for x, y, w, h in (first, second))) > _ONE_PLACE


def _runs(frames: Sequence[Hit], records: Mapping[str, Record]) -> Iterator[list[Hit]]:
    run = [frames[0]]
    for last, hit in pairwise(frames):
        if _seconds(hit) - _seconds(last) > GAP_SECONDS or not _is_same_scene(last, hit, records):
            yield run
            run = []
        run.append(hit)
    yield run


def _is_same_scene(last: Hit, hit: Hit, records: Mapping[str, Record]) -> bool:
    if KIND_MOMENT in (last.image.kind, hit.image.kind):
        return hit.image.kind == KIND_MOMENT  # a new scene starts with a whole picture
    looks = [unit(records[each.image.key][cedd_bins]) for each in (last, hit) if each.image.key in records]
    return len(looks) == 2 and bool(looks[0] @ looks[1] >= _LIKENESS)


def _seconds(hit: Hit) -> float:
    return hit.image.capture_time.ToMicroseconds() / 1e6 if hit.image.live else hit.image.clip_seconds
