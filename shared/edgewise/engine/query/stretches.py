"""Giving something that is always in a camera's view as one hit for each stretch of time."""

from collections import defaultdict
from dataclasses import replace

from edgewise.protocol.ids import place_in_stream, version_at
from edgewise.retrieval.folding import are_in_one_place
from edgewise.retrieval.method import Match
from edgewise.store.catalogue.database import Tables
from edgewise.store.catalogue.parts import Part
from edgewise.v1.query_pb2 import Run

#: Two scenes show the same thing only if the lower score is this share of the higher.
_ALIKE = 0.7


def one_for_each_stretch(tables: Tables, ranked: list[Match], parts: dict[str, Part]) -> list[Match]:
    """A still scene stands for the time until the next. A thing that stays through several is one match."""
    scenes = {match.id: match for match in ranked if match.id in parts and parts[match.id].image.still}
    following = {key: tables.tracks.next_picture(parts[key]) for key in scenes}
    stretches: dict[str, list[str]] = defaultdict(list)
    first_of: dict[str, str] = {}
    for key in sorted(scenes, key=lambda key: place_in_stream(parts[key].image) or ()):
        first = first_of.setdefault(key, key)
        stretches[first].append(key)
        after = following[key]
        if after and after.key in scenes and _is_same_thing(scenes[key], scenes[after.key]):
            first_of[after.key] = first
    kept = {}
    for keys in stretches.values():
        run, last, after = Run(frames=len(keys)), parts[keys[-1]], following[keys[-1]]
        run.start_time.CopyFrom(parts[keys[0]].image.capture_time)
        until_now = version_at() if last.image.live else tables.tracks.last_capture(last.item)
        run.end_time.FromMicroseconds(after.capture_time.ToMicroseconds() if after else until_now)
        best = max((scenes[key] for key in keys), key=lambda match: match.score)
        kept[best.id] = replace(best, run=run)
    return [kept.get(match.id, match) for match in ranked if match.id in kept or match.id not in scenes]


def _is_same_thing(first: Match, second: Match) -> bool:
    return are_in_one_place(first.box, second.box) and min(first.score, second.score) > _ALIKE * max(
        first.score, second.score
    )
