"""Saved queries, and their matches."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, Literal, Self

from edgewise.client.results.hits import Hit
from edgewise.client.where import as_where
from edgewise.protocol.modes import ModeName, mode_of
from edgewise.v1 import alert_pb2


@dataclass(frozen=True)
class Alert:
    name: str
    #: "any" for one with no query, which fires for whatever enters its zone.
    mode: ModeName | Literal["any"]
    #: None stands for the threshold calibrated for its mode.
    min_score: float | None
    sources: tuple[str, ...]
    labels: tuple[str, ...]
    #: x, y, width and height, as fractions of the picture's sides.
    zone: tuple[float, float, float, float] | None
    cooldown_seconds: float
    where: tuple[Mapping[str, Any], ...] = field(hash=False)
    folders: tuple[str, ...]
    #: What a text alert looks for.
    text: str | None = None

    @classmethod
    def of(cls, alert: alert_pb2.Alert) -> Self:
        query, zone = alert.query, alert.zone
        return cls(
            name=alert.name,
            mode=mode_of(query) if query.WhichOneof("picture") else "any",
            min_score=query.min_score if query.HasField("min_score") else None,
            sources=tuple(query.filter.sources),
            labels=tuple(query.filter.labels),
            zone=(zone.x, zone.y, zone.width, zone.height) if alert.HasField("zone") else None,
            cooldown_seconds=alert.cooldown_seconds,
            where=tuple(map(as_where, query.filter.conditions)),
            folders=tuple(map(os.fsdecode, query.filter.folders)),
            text=query.text if query.HasField("text") else None,
        )


@dataclass(frozen=True)
class AlertMatch:
    #: Pass the last one seen as `after`, to resume with none missed.
    cursor: int
    alert: str
    time: datetime
    hit: Hit

    @classmethod
    def of(cls, match: alert_pb2.AlertMatch) -> Self:
        return cls(match.cursor, match.alert, match.match_time.ToDatetime(UTC), Hit.of_hit(match.hit))
