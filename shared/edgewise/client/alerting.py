"""A session's methods for alerts."""

import math
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from typing import TYPE_CHECKING, Unpack

from edgewise.client.arguments import (
    Filters,
    QueryPicture,
    as_list,
    make_box,
    make_query,
    narrowing_filter,
)
from edgewise.client.metadata import as_text
from edgewise.client.originals import cut_from_file
from edgewise.client.results import Alert, AlertMatch
from edgewise.errors import UnavailableError
from edgewise.protocol.modes import ModeName
from edgewise.v1 import alert_pb2, query_pb2

if TYPE_CHECKING:
    pass
from edgewise.client.calling import Calling

_RECONNECT_SECONDS = 0.5


class Alerting(Calling):
    def add_alert(
        self,
        name: str,
        query: QueryPicture | None = None,
        mode: ModeName | None = None,
        *,
        text: str | None = None,
        box: Sequence[float] | None = None,
        min_score: float | None = None,
        zone: Sequence[float] | None = None,
        cooldown_seconds: float | None = None,
        **filters: Unpack[Filters],
    ) -> Alert:
        """Save a query, to be checked against each new image and track.

        `zone` is a box in fractions of the picture. With a zone alone, whatever moves into it is a match.
        """
        wanted = narrowing_filter(filters, "watch")
        if query is None and text is None and mode is None and box is None:
            saved = query_pb2.Query(filter=wanted)
        else:
            saved = make_query(query, text, mode, box, None, min_score, wanted)
        alert = alert_pb2.Alert(
            name=as_text(name), query=saved, zone=make_box(zone), cooldown_seconds=cooldown_seconds
        )
        request = alert_pb2.CreateAlertRequest(alert=alert)
        self._call_with_query(query, lambda api: cut_from_file(request.alert.query, api))
        return Alert.of(self._call_with_query(query, lambda api: api.alerts.create_alert(request)).alert)

    def alerts(self) -> list[Alert]:
        saved = self._call(lambda api: api.alerts.list_alerts(alert_pb2.ListAlertsRequest())).alerts
        return list(map(Alert.of, saved))

    def remove_alert(self, name: str) -> None:
        self._call(lambda api: api.alerts.delete_alert(alert_pb2.DeleteAlertRequest(name=as_text(name))))

    def watch_alerts(
        self, after: int | None = None, names: str | Iterable[str] = (), *, follow: bool = True
    ) -> Iterator[AlertMatch]:
        """The matches after the cursor `after` (0: all that are stored; None: from this call on), in order.

        It waits for new ones, through any outage of the server, unless `follow` is false.
        """
        head = self._call(lambda api: api.alerts.list_alerts(alert_pb2.ListAlertsRequest())).cursor
        request = alert_pb2.WatchAlertsRequest(after=head if after is None else after, names=as_list(names))
        return self._watch(request, math.inf if follow else head)

    def _watch(self, request: alert_pb2.WatchAlertsRequest, last: float) -> Iterator[AlertMatch]:
        while True:
            api = self.api
            try:
                with closing(api.alerts.watch_alerts(request)) as responses:
                    for response in responses:
                        yield from map(AlertMatch.of, response.matches)
                        request.after = response.cursor
                        if response.cursor >= last:
                            return
            except UnavailableError:
                if not self._recover(api):
                    if self._closed or last < math.inf:
                        raise
                    time.sleep(_RECONNECT_SECONDS)
