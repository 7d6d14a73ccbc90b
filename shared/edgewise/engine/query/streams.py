"""What cameras and clips add to a search: tracks, moments, and scenes that stand for a stretch of time."""

from contextlib import suppress
from dataclasses import replace

from edgewise.analysis.feature import Analysis
from edgewise.analysis.features.looks import LOOKS_FAMILY, MOMENTS_FAMILY, glimpse_of
from edgewise.analysis.profiles import families
from edgewise.engine.query.gallery import StoredGallery
from edgewise.engine.query.stretches import one_for_each_stretch
from edgewise.errors import NotFoundError
from edgewise.imaging.working import decode_working
from edgewise.protocol.ids import place_in_stream, track_id
from edgewise.protocol.modes import ModeName, mode_of
from edgewise.retrieval.method import Match
from edgewise.retrieval.modes import tiers_of
from edgewise.retrieval.moments import by_glimpse, closeness, glimpses_of
from edgewise.retrieval.tracks import by_look, presence
from edgewise.runtime.arithmetic import on_one_thread
from edgewise.store.blobs.pictures import Pictures
from edgewise.v1.image_pb2 import KIND_CROP, KIND_MOMENT, KIND_PICTURE, KIND_TRACK, STATE_SEARCHABLE, Image
from edgewise.v1.query_pb2 import Query
from edgewise.vision.arrays import Array

#: So many more matches than the limit are looked at closely, since some will merge or sink.
_SPARE = 40
#: A frame keeps this share of its score where only the wall behind the thing matched.
_WALL_ALONE = 0.3
#: Frames that score less are no sure match anyway, so their pixels are not read.
_WORTH_CHECKING = 0.35
#: A clip's own score decides among its frames only from this closeness of a moment up.
_SAME_SCENE = 0.7
#: Crops are few for each track, but more than one.
_CROPS_FOR_EACH_HIT = 2


class Streams:
    def __init__(self, pictures: Pictures) -> None:
        self._pictures = pictures

    @on_one_thread()
    def widen(
        self, query: Query, analysis: Analysis, gallery: StoredGallery, matches: list[Match], limit: int
    ) -> list[Match]:
        """The matches of whole pictures, best first, with those of tracks and moments: one for each track."""
        mode = mode_of(query)
        found = [] if query.method else _beyond_pictures(mode, analysis, gallery, limit)
        with gallery.generation.catalogue.reading() as tables:
            parts = tables.parts.by_key([match.id for match in (*matches[: limit + _SPARE], *found)])
            images = {key: part.image for key, part in parts.items() if place_in_stream(part.image)}
            if not images:
                return matches
            found = [m for m in found if m.id in images and images[m.id].state == STATE_SEARCHABLE]
            if mode == "object" and not query.method:
                matches = [self._on_the_thing(analysis, match, images.get(match.id)) for match in matches]
            elif mode == "photo":
                matches = self._by_moment(analysis, matches, found, images)
            ranked = sorted((*matches, *found), key=lambda match: (-match.score, match.id))
            ranked = _one_for_each_track([m for m in ranked if m.score >= query.min_score], images)
            return (
                ranked if mode == "photo" or gallery.pairwise else one_for_each_stretch(tables, ranked, parts)
            )

    def _on_the_thing(self, query: Analysis, match: Match, image: Image | None) -> Match:
        if not image or image.kind != KIND_PICTURE or match.score < _WORTH_CHECKING:
            return match
        frame = self._pixels(image)
        share = 1.0 if frame is None else presence(query, frame, match.box or (0, 0, 1, 1))
        return replace(
            _scaled(match, _WALL_ALONE + (1 - _WALL_ALONE) * share), verified=match.verified and share > 0.5
        )

    def _by_moment(
        self, query: Analysis, matches: list[Match], moments: list[Match], images: dict[str, Image]
    ) -> list[Match]:
        """A still camera's scene matches any screenshot of it, so it is judged as its moments are."""
        streams = {_stream(images[match.id]) for match in moments if match.score >= _SAME_SCENE}
        judged = []
        for match in matches:
            image = images.get(match.id)
            if (
                image
                and image.still
                and _stream(image) in streams
                and (frame := self._pixels(image)) is not None
            ):
                score = max(closeness(small, glimpse_of(frame)) for small in glimpses_of(query))
                match = replace(match, score=score, parts={"moment": score})
            judged.append(match)
        return judged

    def _pixels(self, image: Image) -> Array | None:
        with suppress(NotFoundError):  # it has just been deleted
            return decode_working(self._pictures.working(image))
        return None


def _beyond_pictures(mode: ModeName, query: Analysis, gallery: StoredGallery, limit: int) -> list[Match]:
    stored = query.recipe.versions
    if mode == "photo":
        if (
            gallery.pairwise
            or MOMENTS_FAMILY.name not in stored
            or not any(map(gallery.has_any, (KIND_MOMENT, KIND_TRACK)))
        ):
            return []
        return [match for small in glimpses_of(query) for match in by_glimpse(small, gallery, limit)]
    if not gallery.has_any(KIND_TRACK):
        return []
    if mode == "object":
        return by_look(query, gallery, limit) if LOOKS_FAMILY.name in stored else []
    of_crops = {family.name for family in families(query.recipe) if KIND_CROP in family.kinds}
    for tier in tiers_of(query.recipe, mode):
        if of_crops >= set(tier.reads):
            method = next(iter(tier.methods.values()))
            return method(query, gallery.of_kinds(KIND_CROP), _CROPS_FOR_EACH_HIT * limit)
    return []


def _one_for_each_track(ranked: list[Match], images: dict[str, Image]) -> list[Match]:
    best: dict[str, Match] = {}
    for match in ranked:
        best.setdefault((match.id in images and track_id(images[match.id])) or match.id, match)
    return list(best.values())


def _scaled(match: Match, factor: float) -> Match:
    parts = {name: factor * part for name, part in match.parts.items()}
    return replace(match, score=factor * match.score, parts=parts)


def _stream(image: Image) -> str:
    return image.source if image.live else image.item_id
