"""Saved alerts."""

from typing import NamedTuple

import sqlalchemy as sa

from edgewise.store.catalogue.rows import Rows
from edgewise.store.catalogue.tables import alerts, events
from edgewise.v1.alert_pb2 import Alert

_IS_LIVE = alerts.c.details.is_not(None)
_LIVE = sa.select(alerts).where(_IS_LIVE).order_by(alerts.c.name)
_OLDEST = sa.select(sa.func.min(alerts.c.after_event)).where(_IS_LIVE)


class SavedAlert(NamedTuple):
    number: int
    #: It hears only of later events.
    after_event: int
    alert: Alert


class Alerts(Rows):
    def all(self) -> list[SavedAlert]:
        """By name."""
        return [
            SavedAlert(row.number, row.after_event, Alert.FromString(row.details)) for row in self._run(_LIVE)
        ]

    def oldest_start(self) -> int | None:
        """The earliest `after_event`. None where there are no alerts."""
        start: int | None = self._run(_OLDEST).scalar()
        return start

    def add(self, alert: Alert, after_event: int) -> int:
        """The matches of a removed alert of this name stay, under a name that tells them apart."""
        renamed = alerts.update().where(alerts.c.name == alert.name).values(name=f"{alert.name} (removed)")
        self._run(renamed.where(~_IS_LIVE))
        row = {"name": alert.name, "after_event": after_event, "details": alert.SerializeToString()}
        return int(self._run(alerts.insert().returning(alerts.c.number), row).scalar_one())

    def remove(self, name: str) -> bool:
        """Its picture goes now, and its name with its last match."""
        return (
            self._run(alerts.update().where(alerts.c.name == name, _IS_LIVE).values(details=None)).rowcount
            > 0
        )

    def forget_removed(self) -> None:
        self._run(alerts.delete().where(~_IS_LIVE, ~sa.exists().where(events.c.alert == alerts.c.number)))
