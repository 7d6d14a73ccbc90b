"""Choosing a match's box among its candidates, or none."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from edgewise.analysis.feature import Analysis, Record
from edgewise.analysis.features.network import drawing_embedding, embedding, without_boxes
from edgewise.imaging.working import decode_working
from edgewise.protocol.api import in_calls
from edgewise.retrieval.boxes.cues import Candidates, by_shape, drawing_template, proposed, with_network
from edgewise.retrieval.deep.boxes import find_box
from edgewise.retrieval.method import WHOLE_PICTURE, Gallery, Match
from edgewise.retrieval.objects import is_located
from edgewise.runtime.background import on_all_cores
from edgewise.vision.arrays import Array
from edgewise.vision.boxes import overlaps
from edgewise.vision.thumbnails.templates import Box


class Chooser(NamedTuple):
    """A logistic regression for the chance that a box fits. `python -m benchmarks.boxes fit` gives them."""

    weights: Mapping[str, float]
    bias: float
    #: A match whose best box has a lower chance than this gets none.
    min_chance: float


BY_SHAPE = Chooser(
    {"size": 0.5, "proposed": 2.3, "fit lead": 15.0, "share": 5.0, "clarity": -6.6, "clear share": 22.0},
    bias=-1.9,
    min_chance=0.4,
)
BY_SHAPE_AND_NETWORK = Chooser(
    {"size": 0.3, "proposed": 1.1, "fit lead": 9.9, "share": 2.5, "clarity": -5.6, "clear share": 21.3}
    | {"network lead": 3.8, "holds the best": 2.0},
    bias=-2.0,
    min_chance=0.3,
)
BY_NETWORK = Chooser(
    {"size": 0.3, "proposed": 3.0, "network lead": 2.1, "holds the best": 0.3}, bias=-1.9, min_chance=0.4
)
#: Below this cosine with an object, nothing in a picture is of its kind.
_SAME_KIND = 0.35
#: A box whose cosine is this far above the whole picture's holds the thing, however small it is.
_STANDS_OUT = 0.2
#: Without the network: below this score, no part of a picture has an object's colours in their places.
_SAME_COLOURS = 0.2
#: Boxes that overlap the best one by this much have a say in where its sides are.
_VOTING_OVERLAP = 0.5
_PICTURES_AT_ONCE = 50


def refine_boxes(mode: str, query: Analysis, matches: Sequence[Match], gallery: Gallery) -> list[Match]:
    """`matches` with boxes that fit, or with none. A box depends on the query and that picture alone.

    One that keypoints or a pattern placed stays, since nothing here is finer.
    """
    boxes: dict[str, Box | None] = {}
    if mode == "sketch":
        for some in in_calls([match.id for match in matches], _PICTURES_AT_ONCE):
            records = gallery.records(some)
            pictures = {id: (records[id], jpeg) for id, jpeg in gallery.working(list(records)).items()}
            query[drawing_template]  # before several threads ask for it
            found = on_all_cores(partial(_drawn_boxes, query), list(pictures.values()))
            boxes.update(zip(pictures, found, strict=True))
    elif mode == "object":
        guessed = [match for match in matches if match.box and not is_located(match)]
        if "network" in query.recipe.versions:
            records = gallery.records([match.id for match in guessed])
            boxes = {id: _look_alike_box(query, record) for id, record in records.items()}
        else:
            boxes = {match.id: None for match in guessed if match.score < _SAME_COLOURS}
    return [replace(match, box=boxes.get(match.id, match.box)) for match in matches]


def choose(candidates: Candidates, chooser: Chooser) -> Box | None:
    boxes, cues = candidates
    odds = chooser.bias + np.array([cues[name] for name in chooser.weights]).T @ [*chooser.weights.values()]
    chances = 1 / (1 + np.exp(-odds))
    votes = chances**2 * (overlaps(boxes[[chances.argmax()]], boxes)[0] >= _VOTING_OVERLAP)
    x, y, width, height = (votes @ boxes / votes.sum()).tolist()
    if chances.max() < chooser.min_chance or width * height > WHOLE_PICTURE:
        return None
    return x, y, min(width, 1 - x), min(height, 1 - y)


def _drawn_boxes(query: Analysis, pictures: Sequence[tuple[Record, bytes]]) -> list[Box | None]:
    return [_drawn_box(query, record, decode_working(jpeg)) for record, jpeg in pictures]


def _drawn_box(query: Analysis, record: Record, rgb: Array) -> Box | None:
    candidates = by_shape(query, record, rgb)
    if "network" not in query.recipe.versions:
        return choose(candidates, BY_SHAPE)
    return choose(with_network(candidates, query[drawing_embedding], record), BY_SHAPE_AND_NETWORK)


def _look_alike_box(query: Analysis, record: Record) -> Box | None:
    sought = query[without_boxes][embedding]
    seen = find_box(sought, record)
    if seen.best < _SAME_KIND:
        return None
    if seen.best - seen.whole >= _STANDS_OUT:
        return seen.box
    return choose(with_network(proposed(record), sought, record), BY_NETWORK)
