"""Checking new parts against the alerts.

It follows the event log, and writes a batch's matches in the transaction that moves its cursor. So each match
is stored exactly once, whatever crashes, and however many replicas check.
"""

import logging
import threading
from collections.abc import Iterator, Sequence
from operator import itemgetter

from edgewise.analysis.feature import Analysis
from edgewise.engine.events.tracks import crops_to_check, has_fired, track_news
from edgewise.engine.index.generation import Generation
from edgewise.engine.index.generations import Generations, pointer_in
from edgewise.engine.index.integrity import Integrity
from edgewise.engine.query.gallery import StoredGallery
from edgewise.engine.query.hits import find_matches, fit_boxes, mark_sure, searchable, to_hit
from edgewise.engine.query.reader import analysis_of
from edgewise.engine.query.streams import Streams
from edgewise.errors import UnavailableError
from edgewise.protocol.filters import parse_filter
from edgewise.protocol.ids import place_in_stream
from edgewise.protocol.modes import mode_of
from edgewise.retrieval.modes import tiers_of
from edgewise.runtime import metrics
from edgewise.store.catalogue.alerts import SavedAlert
from edgewise.store.catalogue.database import Catalogue, Tables
from edgewise.store.catalogue.events import Event
from edgewise.store.vectors.interface import LostVectorsError
from edgewise.v1.alert_pb2 import Alert, AlertMatch
from edgewise.v1.image_pb2 import Image
from edgewise.v1.query_pb2 import Hit, Query

log = logging.getLogger(__name__)

_EVENTS_AT_ONCE = 32
#: Further behind than this, it holds ingestion back: a camera's match must not wait behind a bulk upload's.
_MOST_LAG = 16
_LONGEST_COOLDOWN = 1e9  # seconds. In microseconds, a longer one would overflow the catalogue's integers


class AlertChecker:
    def __init__(
        self, catalogue: Catalogue, generations: Generations, integrity: Integrity, streams: Streams
    ) -> None:
        self._streams = streams
        self._catalogue = catalogue
        self._generations = generations
        self._integrity = integrity
        self._checking = threading.Lock()
        self._analysed: dict[tuple[str, bytes], Analysis] = {}

    def catch_up(self, slack: int = 0) -> None:
        """Check all that has happened until now, but for the last `slack` events."""
        with self._catalogue.reading() as tables:
            if tables.alerts.oldest_start() is None:
                return
            cursor, head = checked_up_to(tables), tables.events.head()
        while cursor < head - slack:
            with self._checking, self._integrity.checked():
                if (cursor_after := self._check_batch()) is None:
                    return
                cursor = cursor_after

    def keep_up(self) -> None:
        self.catch_up(_MOST_LAG)

    def _check_batch(self) -> int | None:
        """Gives the cursor after it, or None where there is nothing that it can do for now."""
        with self._catalogue.reading() as tables:
            pointer, cursor = pointer_in(tables), checked_up_to(tables)
            alerts, events = tables.alerts.all(), tables.events.after(cursor, _EVENTS_AT_ONCE)
        if pointer.mending or not events:
            return None
        found = list(self._matches(self._generations.of(pointer.active), alerts, events))
        with self._catalogue.writing() as tables:
            if checked_up_to(tables) == cursor:  # or another replica was quicker
                live = {saved.number for saved in tables.alerts.all()} if found else set()
                stored = sum(_store(tables, saved, hit) for saved, hit in found if saved.number in live)
                tables.documents.move_cursor("alerts", events[-1].sequence)
                metrics.ALERT_MATCHES.inc(stored)
            return checked_up_to(tables)

    def _matches(
        self, generation: Generation, alerts: Sequence[SavedAlert], events: Sequence[Event]
    ) -> Iterator[tuple[SavedAlert, Hit]]:
        news = {
            each.part: each.sequence for each in events if (each.kind, each.cause) == ("searchable", "added")
        }
        images = searchable(self._catalogue, list(news))
        with self._catalogue.reading() as tables:
            tracks = track_news(tables, events)
        keys = [(generation.recipe_json, saved.alert.query.SerializeToString()) for saved in alerts]
        self._analysed = {
            key: self._analysed.get(key) or analysis_of(saved.alert.query, generation.recipe)
            for key, saved in zip(keys, alerts, strict=True)
        }
        for saved, key in zip(alerts, keys, strict=True):
            sources = saved.alert.query.filter.sources
            with self._catalogue.reading() as tables:
                fresh = [
                    (news[part], image)
                    for part, image in images.items()
                    if news[part] > saved.after_event
                    and (not sources or image.source in sources)
                    and not image.HasField("sighting")
                    and not _is_cooling(tables, saved, image)
                ]
                fresh += crops_to_check(tables, saved, tracks)
            ordered = {image.key: image for _, image in sorted(fresh, key=itemgetter(0))}
            try:
                hits = self._hits(saved.alert, self._analysed[key], generation, ordered) if fresh else {}
            except (UnavailableError, LostVectorsError):
                raise  # the batch comes again, so nothing is missed
            except Exception:
                log.exception("the alert %r could not be checked", saved.alert.name)
            else:
                yield from ((saved, hits[part]) for part in ordered if part in hits)

    def _hits(
        self, alert: Alert, analysis: Analysis, generation: Generation, images: dict[str, Image]
    ) -> dict[str, Hit]:
        if not alert.query.WhichOneof("picture"):
            return {
                key: Hit(image=image, score=1, sure=True)
                for key, image in images.items()
                if image.HasField("sighting")
            }
        query = Query()
        query.CopyFrom(alert.query)
        if not query.HasField("min_score"):
            query.min_score = tiers_of(generation.recipe, mode_of(query))[0].threshold
        gallery = StoredGallery(generation, parse_filter(query.filter), list(images), pairwise=True)
        matches = find_matches(query, analysis, gallery, len(images))
        matches = self._streams.widen(query, analysis, gallery, matches, len(images))
        hits = {match.id: to_hit(match, images[match.id]) for match in matches}
        roughly_inside = {key for key, hit in hits.items() if _is_in_zone(hit, alert)}
        mark_sure(list(hits.values()), query, analysis)
        fit_boxes(list(hits.values()), matches, query, analysis, gallery)
        return {
            key: hit
            for key, hit in hits.items()
            if (_is_in_zone(hit, alert) if hit.HasField("box") else key in roughly_inside)
        }


def checked_up_to(tables: Tables) -> int:
    """Events from before the oldest alert need no check, so with no alerts no cursor is ever written."""
    start = tables.alerts.oldest_start()
    return tables.events.head() if start is None else max(start, tables.documents.cursor("alerts"))


def _is_in_zone(hit: Hit, alert: Alert) -> bool:
    if not alert.HasField("zone") or hit.image.HasField("sighting"):  # a track's path has been tested
        return True
    box, zone, x, y = hit.box, alert.zone, 0.5, 0.5
    if hit.HasField("box"):
        x, y = (box.x + box.width / 2) / hit.image.width, (box.y + box.height / 2) / hit.image.height
    return 0 <= x - zone.x <= zone.width and 0 <= y - zone.y <= zone.height


def _is_cooling(tables: Tables, saved: SavedAlert, image: Image) -> bool:
    if image.HasField("sighting"):
        return has_fired(tables, saved, image)
    place, seconds = place_in_stream(image), min(saved.alert.cooldown_seconds, _LONGEST_COOLDOWN)
    return bool(place and seconds and tables.events.has_match(saved.number, *place, round(seconds * 1e6)))


def _store(tables: Tables, saved: SavedAlert, hit: Hit) -> bool:
    if _is_cooling(tables, saved, hit.image):
        return False
    match = AlertMatch(alert=saved.alert.name, hit=hit)
    match.match_time.GetCurrentTime()
    tables.events.append_match(saved.number, match)
    return True
