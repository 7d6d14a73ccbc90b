"""Routes for saved queries and their matches."""

import time
from collections import deque
from contextlib import closing
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from pydantic import Field

from edgewise.client.results import Alert, AlertMatch
from edgewise.errors import NotFoundError, UnavailableError
from edgewise.protocol.limits import MAX_TAG_LENGTH, MAX_WAIT_SECONDS
from edgewise.v1 import alert_pb2 as pb
from edgewise.v1 import query_pb2
from edgewise_services.web.answers import Alerts, Matches, answer
from edgewise_services.web.context import Served
from edgewise_services.web.images import JPEG
from edgewise_services.web.parameters import QUERY_BODY, BoxText, Parameters, QueryParameters, box_of

router = APIRouter(tags=["Alerts"])


class AlertParameters(QueryParameters):
    name: str
    zone: BoxText | None = Field(
        None, description="Where a match's centre must lie, in fractions of the sides."
    )
    cooldown_seconds: float | None = Field(
        None, description="A source's quiet time after a match: 30 by default."
    )


class WatchParameters(Parameters):
    after: int | None = Field(
        None, ge=0, lt=2**63, description="The last cursor seen. Without it: only new ones."
    )
    name: list[str] = Field([], description="Only these alerts.")
    wait: float = Field(
        0, ge=0, le=MAX_WAIT_SECONDS, description="Wait this many seconds for the first match."
    )


@router.post(
    "/alerts", name="CreateAlert", summary="Save an alert", response_model=Alert, openapi_extra=QUERY_BODY
)
async def create_alert(
    asked: Annotated[AlertParameters, Query()], request: Request, served: Served
) -> Response:
    """It takes a query as a search does. `min_score` is its threshold, by default a calibrated one.

    With a `zone` and no query, it fires for anything that moves into the zone.
    """

    def save(body: deque[bytes]) -> Response:
        is_zone_alone = (
            asked.zone and not (any(body) or asked.image or asked.mode or asked.box) and asked.text is None
        )
        alert = pb.Alert(
            name=asked.name,
            query=query_pb2.Query(filter=asked.filter()) if is_zone_alone else asked.query(body),
            zone=box_of(asked.zone),
            cooldown_seconds=asked.cooldown_seconds,
        )
        return answer(Alert.of(served.api.alerts.create_alert(pb.CreateAlertRequest(alert=alert)).alert))

    async with served.bulkheads.queries.body(request, asked) as body:
        return await run_in_threadpool(save, body)


@router.get("/alerts", name="ListAlerts", summary="List alerts", response_model=Alerts)
def list_alerts(served: Served) -> Response:
    """`cursor` is the latest match's."""
    saved = served.api.alerts.list_alerts(pb.ListAlertsRequest())
    return answer(Alerts([Alert.of(alert) for alert in saved.alerts], saved.cursor))


@router.delete("/alerts", name="DeleteAlert", summary="Remove an alert", status_code=204)
def delete_alert(name: str, served: Served) -> None:
    served.api.alerts.delete_alert(pb.DeleteAlertRequest(name=name))


@router.get(
    "/alerts/picture",
    name="ListAlerts",
    summary="Get what it looks for",
    response_class=Response,
    responses=JPEG,
)
def get_alert_picture(name: str, served: Served) -> Response:
    for alert in served.api.alerts.list_alerts(pb.ListAlertsRequest()).alerts:
        if alert.name == name and alert.query.data:
            return Response(alert.query.data, media_type="image/jpeg")
    raise NotFoundError(f"no alert with a picture is called {name[:MAX_TAG_LENGTH]!r}")


@router.get("/matches", name="WatchAlerts", summary="Follow matches", response_model=Matches)
async def watch_alerts(
    asked: Annotated[WatchParameters, Query()], request: Request, served: Served
) -> Response:
    """The next matches, in order. Pass each answer's `cursor` as the next `after`, and none is missed."""
    deadline = time.monotonic() + asked.wait
    message = pb.WatchAlertsRequest(after=asked.after, names=asked.name)
    with served.bulkheads.waiting.place(), closing(served.api.alerts.watch_alerts(message)) as responses:
        while response := await run_in_threadpool(next, responses, None):  # at least one a second
            over = time.monotonic() >= deadline or served.stopping.is_set()
            if response.matches or over or await request.is_disconnected():
                return answer(Matches([AlertMatch.of(match) for match in response.matches], response.cursor))
    raise UnavailableError("the search service stopped reporting matches")
