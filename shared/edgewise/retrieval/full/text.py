"""Search by text. Every score depends on the words and that picture alone."""

import math

from edgewise.analysis.feature import Analysis, Record
from edgewise.analysis.features.text import (
    FAMILY,
    MEANINGS,
    box_meanings,
    fit,
    hubness,
    meaning,
    query_text,
    text_meaning,
)
from edgewise.retrieval.full.boxes import likely_box
from edgewise.retrieval.method import Gallery, Match

_CANDIDATES = 150
#: This share of a picture's hubness is taken from its fit. More would punish it for showing common things.
_HUB_SHARE = 0.45
#: The corrected fit that scores 0.5, for words that are unrelated to the mean photo.
_EVEN = 0.084
#: General words, such as "a person", are near to the mean photo, and fit their own pictures less well than
#: a detailed sentence does. The even point falls by this share of that nearness.
_GENERAL_SHARE = 0.6
#: A crop shows one thing, and "a car" says as little about it as "a person" does: it counts as this near.
_KIND_NEARNESS, _KIND_WORDS, _KIND_BYTES = 0.04, 2, 20
#: This far above the even point, the score is 0.73.
_SPREAD = 0.025


def by_picture_and_boxes(query: Analysis, gallery: Gallery, limit: int) -> list[Match]:
    """The whole picture and its best box, less the picture's hubness."""
    nearest = gallery.nearest(MEANINGS, query[text_meaning], max(limit, _CANDIDATES))
    return [_match(query, id, record) for id, record in gallery.records(list(nearest), [FAMILY]).items()]


def by_embedding(query: Analysis, gallery: Gallery, limit: int) -> list[Match]:
    """The cosine with the whole picture's embedding, which is seldom above 0.2."""
    records = gallery.records(list(gallery.nearest(MEANINGS, query[text_meaning], limit)), [FAMILY])
    cosines = {id: max(float(record[meaning] @ query[text_meaning]), 0.0) for id, record in records.items()}
    return [Match(id, cosine, None, {"meaning": cosine}) for id, cosine in cosines.items()]


def _match(query: Analysis, id: str, record: Record) -> Match:
    words, boxes = query[text_meaning], record[box_meanings]
    gains = boxes.gains(words)
    corrected = fit(record[meaning] @ words, gains) - _HUB_SHARE * record[hubness][0]
    nearness = float(query.recipe.model("meanings")["photo_mean"] @ words)
    if not len(gains) and _names_a_kind(query):
        nearness = max(nearness, _KIND_NEARNESS)
    even = _EVEN - _GENERAL_SHARE * nearness
    score = 1 / (1 + math.exp((even - corrected) / _SPREAD))
    return Match(id, score, likely_box(boxes.boxes, gains), {"meaning": score})


def _names_a_kind(query: Analysis) -> bool:
    text = query[query_text].tobytes()
    return len(text.split()) <= _KIND_WORDS and len(text) <= _KIND_BYTES
