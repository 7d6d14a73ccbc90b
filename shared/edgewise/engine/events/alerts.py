"""The alert service: saved queries, and their matches."""

from collections.abc import Generator
from contextlib import suppress

from edgewise.engine.events.checker import AlertChecker
from edgewise.engine.index.cleaner import Cleaner
from edgewise.engine.index.generations import Generations
from edgewise.engine.index.reindex import Reindexer
from edgewise.engine.query.gallery import StoredGallery
from edgewise.engine.query.hits import find_matches
from edgewise.engine.query.reader import QueryReader, analysis_of
from edgewise.errors import EdgewiseError, InvalidInputError, NotFoundError
from edgewise.protocol import limits
from edgewise.protocol.filters import parse_filter
from edgewise.protocol.modes import mode_of
from edgewise.store.catalogue import events
from edgewise.store.catalogue.database import Catalogue
from edgewise.v1 import alert_pb2 as pb

DEFAULT_COOLDOWN_SECONDS = 30
_MATCHES_AT_ONCE = 100
_FAR_EDGE = 1.001  # a zone may pass the picture's edge by what rounding adds


class AlertService:
    def __init__(
        self,
        catalogue: Catalogue,
        generations: Generations,
        reader: QueryReader,
        checker: AlertChecker,
        cleaner: Cleaner,
        reindexer: Reindexer,
    ) -> None:
        self._catalogue = catalogue
        self._generations = generations
        self._reader = reader
        self._checker = checker
        self._cleaner = cleaner
        self._reindexer = reindexer

    def create_alert(self, request: pb.CreateAlertRequest) -> pb.CreateAlertResponse:
        alert = pb.Alert()
        alert.CopyFrom(request.alert)
        _check_settings(alert)
        wanted = parse_filter(alert.query.filter)
        if not alert.HasField("cooldown_seconds"):
            alert.cooldown_seconds = DEFAULT_COOLDOWN_SECONDS
        if (query := alert.query).WhichOneof("picture"):
            # The picture is kept, not its features, so the alert outlives both its image and its recipe.
            query.CopyFrom(self._reader.resolved(query))
            self._reindexer.provide_for(query)
            generation = self._generations.active()
            # A trial run finds any fault now, and loads the kernels before the first frame needs them.
            find_matches(query, analysis_of(query, generation.recipe), StoredGallery(generation, wanted), 1)
        with self._catalogue.writing() as tables:
            names = [saved.alert.name for saved in tables.alerts.all()]
            limits.within("the number of alerts", len(names) + 1, limits.MAX_ALERTS)
            if alert.name in names:
                raise InvalidInputError(
                    f"an alert is called {alert.name!r} already: remove it, or choose another name"
                )
            tables.alerts.add(alert, tables.events.head())
        return pb.CreateAlertResponse(alert=alert)

    def list_alerts(self, request: pb.ListAlertsRequest) -> pb.ListAlertsResponse:
        cursor = self._last_match()
        with self._catalogue.reading() as tables:
            return pb.ListAlertsResponse(alerts=[saved.alert for saved in tables.alerts.all()], cursor=cursor)

    def delete_alert(self, request: pb.DeleteAlertRequest) -> pb.DeleteAlertResponse:
        self._last_match()
        with self._catalogue.writing() as tables:
            if not tables.alerts.remove(request.name):
                raise NotFoundError(f"no alert is called {request.name[: limits.MAX_TAG_LENGTH]!r}")
            tables.alerts.forget_removed()
        self._cleaner.scrub(force=True)
        return pb.DeleteAlertResponse()

    def watch_alerts(self, request: pb.WatchAlertsRequest) -> Generator[pb.WatchAlertsResponse]:
        cursor, seconds = self._start(request.after if request.HasField("after") else None), 0
        while True:
            matches = self._next_matches(cursor, seconds)
            cursor, seconds = matches[-1].cursor if matches else cursor, 1
            wanted = [match for match in matches if not request.names or match.alert in request.names]
            yield pb.WatchAlertsResponse(matches=wanted, cursor=cursor)

    def _next_matches(self, cursor: int, wait_seconds: float) -> list[pb.AlertMatch]:
        for _ in self._catalogue.changes(wait_seconds):
            with self._catalogue.reading() as tables:
                if matches := tables.events.matches(cursor, _MATCHES_AT_ONCE):
                    return matches
        return []

    def _start(self, after: int | None) -> int:
        """The cursor to read on from, for a reader that has seen up to `after`."""
        last = self._last_match()
        oldest = max(0, last - events.KEPT_MATCHES)
        if after and not oldest <= after <= last:
            raise NotFoundError(
                f"the cursor {after} is outside the stored matches, which run from {oldest} to {last}"
            )
        return last if after is None else max(after, oldest)

    def _last_match(self) -> int:
        """It includes the matches of all that was searchable before this call."""
        with suppress(EdgewiseError):  # what is stored can be read while the vectors are away
            self._checker.catch_up()
        with self._catalogue.reading() as tables:
            return tables.events.last_match()


def _check_settings(alert: pb.Alert) -> None:
    mode, has_query = mode_of(alert.query), bool(alert.query.WhichOneof("picture"))
    if not has_query and (not alert.HasField("zone") or alert.query.mode or alert.query.HasField("box")):
        raise InvalidInputError(
            "say what to look for: a picture, text, or only a zone, for anything that moves into it"
        )
    if not alert.name.strip():
        raise InvalidInputError("an alert needs a name")
    limits.within("the length of an alert's name", len(alert.name), limits.MAX_TAG_LENGTH)
    if not alert.cooldown_seconds >= 0:
        raise InvalidInputError(f"the cool-down is {alert.cooldown_seconds} seconds, but cannot be below 0")
    if not 0 <= alert.query.min_score <= 1:
        raise InvalidInputError(f"the threshold is {alert.query.min_score:g}, but scores run from 0 to 1")
    if alert.query.method and not alert.query.HasField("min_score"):
        raise InvalidInputError(
            "only a mode's default method has a calibrated threshold: give a minimum score"
        )
    if alert.HasField("zone"):
        zone = alert.zone
        if mode == "photo" and has_query:
            raise InvalidInputError("a photo matches whole, so a photo alert cannot have a zone")
        if not (
            0 <= zone.x < zone.x + zone.width <= _FAR_EDGE and 0 <= zone.y < zone.y + zone.height <= _FAR_EDGE
        ):
            raise InvalidInputError(
                "a zone is x, y, width and height as fractions of the picture, within 0..1"
            )
