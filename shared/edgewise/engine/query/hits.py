"""From a query's matches to the hits that callers see."""

from collections.abc import Sequence

from edgewise.analysis.feature import Analysis
from edgewise.protocol.modes import mode_of
from edgewise.retrieval.boxes import refine_boxes
from edgewise.retrieval.detail import with_detail
from edgewise.retrieval.method import Gallery, Match
from edgewise.retrieval.modes import method_for, sure_from
from edgewise.runtime.arithmetic import on_one_thread
from edgewise.store.catalogue.database import Catalogue
from edgewise.v1.image_pb2 import KIND_PICTURE, STATE_SEARCHABLE, Box, Image
from edgewise.v1.query_pb2 import Hit, Query

#: These make up for parts on their way in or out.
_SPARE_MATCHES = 20


@on_one_thread()
def find_matches(query: Query, analysis: Analysis, gallery: Gallery, limit: int) -> list[Match]:
    """Best first. There may be more than `limit`."""
    mode = mode_of(query)
    method = method_for(analysis.recipe, mode, query.method)
    matches = method(analysis, gallery, limit)
    if mode == "object" and method is method_for(analysis.recipe, mode):
        matches = with_detail(analysis, matches, gallery, limit)
    if query.HasField("min_score"):
        matches = [match for match in matches if match.score >= query.min_score]
    return sorted(matches, key=lambda match: -match.score)


def best_hits(matches: Sequence[Match], limit: int, catalogue: Catalogue) -> list[Hit]:
    """The catalogue has the last word on what is searchable. Equal scores are in the order of their ids."""
    lowest = matches[: limit + _SPARE_MATCHES][-1].score if matches else 0
    best = [match for match in matches if match.score >= lowest]
    images = searchable(catalogue, [match.id for match in best])
    hits = [to_hit(match, images[match.id]) for match in best if match.id in images]
    hits = sorted(hits, key=lambda hit: (-hit.score, hit.image.id))[:limit]
    if tracked := [hit for hit in hits if hit.image.HasField("sighting")]:
        with catalogue.reading() as tables:
            for hit in tracked:
                tables.tracks.present(hit)
    return hits


def mark_sure(hits: Sequence[Hit], query: Query, analysis: Analysis) -> None:
    lowest = sure_from(analysis.recipe, mode_of(query), query.method)
    for hit in hits:
        hit.sure = hit.score >= lowest


@on_one_thread()
def fit_boxes(
    hits: Sequence[Hit], matches: Sequence[Match], query: Query, analysis: Analysis, gallery: Gallery
) -> None:
    """Refine the boxes of the hits that are returned, which came of `matches`. A crop's box stays."""
    whole = {hit.image.key: hit for hit in hits if hit.image.kind == KIND_PICTURE}
    returned = [match for match in matches if match.id in whole]
    for before, after in zip(
        returned, refine_boxes(mode_of(query), analysis, returned, gallery), strict=True
    ):
        if after.box != before.box:
            hit = whole[after.id]
            hit.ClearField("box")
            if after.box:
                hit.box.CopyFrom(to_hit(after, hit.image).box)


def searchable(catalogue: Catalogue, keys: Sequence[str]) -> dict[str, Image]:
    with catalogue.reading() as tables:
        parts = tables.parts.by_key(keys)
    return {key: part.image for key, part in parts.items() if part.image.state == STATE_SEARCHABLE}


def to_hit(match: Match, image: Image) -> Hit:
    hit = Hit(image=image, score=match.score, parts=match.parts, verified=match.verified, run=match.run)
    if match.box or image.HasField("region"):
        region = image.region if image.HasField("region") else Box(width=image.width, height=image.height)
        x, y, width, height = match.box or (0, 0, 1, 1)
        left, right = _span(region.x + x * region.width, width * region.width, image.width)
        top, bottom = _span(region.y + y * region.height, height * region.height, image.height)
        hit.box.CopyFrom(Box(x=left, y=top, width=right - left, height=bottom - top))
    return hit


def _span(start: float, length: float, side: int) -> tuple[int, int]:
    """At least one whole pixel, inside the picture."""
    first = min(max(round(start), 0), side - 1)
    return first, min(max(round(start + length), first + 1), side)
