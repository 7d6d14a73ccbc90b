"""The alert service: saved queries, checked against each batch of new images."""

import json
import logging
import time
from collections.abc import Generator, Sequence

from edgewise.analysis.feature import Analysis
from edgewise.engine.generations import Generation
from edgewise.engine.ledger import Ledger, advanced
from edgewise.engine.matches import MatchLog
from edgewise.engine.queries import QueryReader, find_matches, mode_of, to_hit
from edgewise.errors import InvalidInputError, NotFoundError, UnavailableError
from edgewise.protocol import limits
from edgewise.retrieval.gallery import StoredGallery
from edgewise.retrieval.method import Match
from edgewise.retrieval.modes import THRESHOLDS
from edgewise.runtime import metrics
from edgewise.store.catalogue import set_document
from edgewise.v1 import alert_pb2 as pb
from edgewise.v1.image_pb2 import STATE_SEARCHABLE, Image
from edgewise.v1.query_pb2 import Hit, Mode

log = logging.getLogger(__name__)

DEFAULT_COOLDOWN_SECONDS = 30
_OTHER_REPLICAS_SECONDS = 0.1


class Alerts:
    def __init__(self, ledger: Ledger, reader: QueryReader) -> None:
        self.matches = MatchLog(ledger.catalogue)
        self._catalogue = ledger.catalogue
        self._generations = ledger.generations
        self._reader = reader
        self._analysed: dict[tuple[str, bytes], Analysis] = {}
        ledger.observers.append(self._check)

    def create_alert(self, request: pb.CreateAlertRequest) -> pb.CreateAlertResponse:
        alert = pb.Alert()
        alert.CopyFrom(request.alert)
        query, mode = alert.query, mode_of(alert.query)
        _check_settings(alert, mode)
        limits.within("the number of alerts", len(self._saved()) + 1, limits.MAX_ALERTS)
        # The picture is kept, not its features, so the alert outlives both its image and its recipe.
        query.data, query.mode = self._reader.working(query), Mode.Value(f"MODE_{mode.upper()}")
        query.ClearField("box")
        if not alert.HasField("cooldown_seconds"):
            alert.cooldown_seconds = DEFAULT_COOLDOWN_SECONDS
        generation = self._generations.active()
        # A trial run finds any fault now, and loads the kernels before the first frame needs them.
        find_matches(
            query, Analysis(query.data, generation.recipe), StoredGallery(generation.vectors, query.filter), 1
        )
        if not self._catalogue.put_document("alert", alert.name, alert.SerializeToString()):
            raise InvalidInputError(
                f"an alert is called {alert.name!r} already: remove it, or choose another name"
            )
        return pb.CreateAlertResponse(alert=alert)

    def list_alerts(self, request: pb.ListAlertsRequest) -> pb.ListAlertsResponse:
        return pb.ListAlertsResponse(alerts=self._saved(), cursor=self.matches.head())

    def delete_alert(self, request: pb.DeleteAlertRequest) -> pb.DeleteAlertResponse:
        if not self._catalogue.document("alert", request.name):
            raise NotFoundError(f"no alert is called {request.name[: limits.MAX_TAG_LENGTH]!r}")
        self._catalogue.drop_documents("alert", [request.name])
        cooldowns = [
            key for key in self._catalogue.documents("cooldown") if json.loads(key)[0] == request.name
        ]
        self._catalogue.drop_documents("cooldown", cooldowns)
        return pb.DeleteAlertResponse()

    def watch_alerts(self, request: pb.WatchAlertsRequest) -> Generator[pb.WatchAlertsResponse]:
        cursor = self.matches.start(request.after if request.HasField("after") else None)
        spoke_at = -float("inf")
        while True:
            matches = self.matches.after(cursor, 100)
            cursor += len(matches)
            if matches or time.monotonic() - spoke_at > 1:
                wanted = [match for match in matches if not request.names or match.alert in request.names]
                yield pb.WatchAlertsResponse(matches=wanted, cursor=cursor)
                spoke_at = time.monotonic()
            else:
                with self.matches.appended:
                    self.matches.appended.wait(_OTHER_REPLICAS_SECONDS)

    def _saved(self) -> list[pb.Alert]:
        return [
            pb.Alert.FromString(saved.value)
            for _, saved in sorted(self._catalogue.documents("alert").items())
        ]

    def _check(self, generation: Generation, images: Sequence[Image]) -> None:
        alerts = self._saved()
        keys = [(generation.name, alert.query.data) for alert in alerts]
        self._analysed = {key: self._analysed.get(key) or Analysis(key[1], generation.recipe) for key in keys}
        for alert, key in zip(alerts, keys, strict=True):
            try:
                self._check_one(alert, self._analysed[key], generation, images)
            except UnavailableError:
                raise  # the batch comes again, so nothing is missed
            except Exception:
                log.exception("the alert %r could not be checked", alert.name)

    def _check_one(
        self, alert: pb.Alert, analysis: Analysis, generation: Generation, images: Sequence[Image]
    ) -> None:
        query = alert.query
        if not query.HasField("min_score"):
            query.min_score = THRESHOLDS[analysis.recipe.profile][mode_of(query)]
        sources = {
            image.source
            for image in images
            if not query.filter.sources or image.source in query.filter.sources
        }
        awake = {source for source in sources if self._is_awake(alert, source)}
        fresh = {image.id: advanced(image, STATE_SEARCHABLE) for image in images if image.source in awake}
        if fresh:
            gallery = StoredGallery(generation.vectors, query.filter, list(fresh))
            for match in find_matches(query, analysis, gallery, len(fresh)):
                if _is_in_zone(match, alert) and self._is_awake(alert, fresh[match.id].source):
                    self._fire(alert, to_hit(match, fresh))

    def _is_awake(self, alert: pb.Alert, source: str) -> bool:
        last = self._catalogue.document("cooldown", json.dumps([alert.name, source]))
        return last is None or time.time() - float(last.value) >= alert.cooldown_seconds

    def _fire(self, alert: pb.Alert, hit: Hit) -> None:
        match = pb.AlertMatch(alert=alert.name, hit=hit)
        match.match_time.GetCurrentTime()
        if self.matches.append(match):
            metrics.ALERT_MATCHES.inc()
        if alert.cooldown_seconds:
            set_document(
                self._catalogue, "cooldown", json.dumps([alert.name, hit.image.source]), b"%f" % time.time()
            )


def _check_settings(alert: pb.Alert, mode: str) -> None:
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
        if mode == "photo":
            raise InvalidInputError("a photo matches whole, so only object and sketch alerts can have a zone")
        if not (0 <= zone.x < zone.x + zone.width <= 1.001 and 0 <= zone.y < zone.y + zone.height <= 1.001):
            raise InvalidInputError(
                "a zone is x, y, width and height as fractions of the picture, within 0..1"
            )


def _is_in_zone(match: Match, alert: pb.Alert) -> bool:
    x, y, width, height = match.box or (0, 0, 1, 1)
    zone = alert.zone
    inside = 0 <= x + width / 2 - zone.x <= zone.width and 0 <= y + height / 2 - zone.y <= zone.height
    return inside or not alert.HasField("zone")
