"""Giving a run of near-identical frames as one hit."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise

from edgewise.analysis.feature import Record
from edgewise.analysis.features.regions import cedd_bins
from edgewise.retrieval.method import Gallery
from edgewise.v1.query_pb2 import Hit
from edgewise.vision.vectors import unit

GAP_SECONDS = 5
_LIKENESS = 0.9  # cosine of two frames' CEDD: an object moving keeps it, and a cut to another scene does not


def fold_runs(hits: Sequence[Hit], gallery: Gallery) -> list[Hit]:
    """Keep the best of each run of one camera's or clip's frames, with its span. Photos pass through."""
    streams = defaultdict(list)
    for hit in hits:
        if hit.image.live or hit.image.HasField("clip_seconds"):
            streams[hit.image.source, "" if hit.image.live else hit.image.name].append(hit)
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


def _runs(frames: Sequence[Hit], records: Mapping[str, Record]) -> Iterator[list[Hit]]:
    run = [frames[0]]
    for last, hit in pairwise(frames):
        looks = [
            unit(records[each.image.key][cedd_bins]) for each in (last, hit) if each.image.key in records
        ]
        if _seconds(hit) - _seconds(last) > GAP_SECONDS or len(looks) < 2 or looks[0] @ looks[1] < _LIKENESS:
            yield run
            run = []
        run.append(hit)
    yield run


def _seconds(hit: Hit) -> float:
    return hit.image.capture_time.ToMicroseconds() / 1e6 if hit.image.live else hit.image.clip_seconds
