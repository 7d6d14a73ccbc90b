"""The event log. An event is written in the transaction that made it so, and followers read it by cursor.

Events name a part by its key alone, so deleting the part leaves nothing of it here.
"""

from collections.abc import Iterable
from typing import Literal, NamedTuple, TypeAlias

import sqlalchemy as sa

from edgewise.protocol.ids import place_of_match, version_at
from edgewise.store.catalogue.parts import Parts
from edgewise.store.catalogue.rows import Rows
from edgewise.store.catalogue.tables import alerts, events
from edgewise.store.catalogue.tracks import Tracks
from edgewise.v1.alert_pb2 import AlertMatch
from edgewise.v1.image_pb2 import STATE_DELETED, Image
from edgewise.v1.query_pb2 import Hit

EventKind: TypeAlias = Literal["searchable", "failed", "deleted", "tracked", "matched"]
KEPT_MATCHES = 100_000

_INSERT = events.insert()
_HEAD, _LAST_MATCH = (sa.select(sa.func.max(events.c[name])) for name in ("sequence", "cursor"))
_MATCHES = (
    sa.select(events, alerts.c.name)
    .join_from(events, alerts)
    .where(events.c.cursor > sa.bindparam("after"))
    .order_by(events.c.cursor)
    .limit(sa.bindparam("limit"))
)


class Event(NamedTuple):
    sequence: int
    kind: EventKind
    cause: str
    #: A key.
    part: str


class Events(Rows):
    appended = False

    def append(self, kind: EventKind, cause: str, keys: Iterable[str]) -> None:
        self.appended, time = True, version_at()
        self._for_rows(_INSERT, ({"kind": kind, "cause": cause, "time": time, "part": key} for key in keys))

    def head(self) -> int:
        return self._run(_HEAD).scalar() or 0

    def after(self, sequence: int, limit: int) -> list[Event]:
        columns = (events.c[name] for name in Event._fields)
        statement = sa.select(*columns).where(events.c.sequence > sequence).order_by(events.c.sequence)
        return [Event(*row) for row in self._run(statement.limit(limit))]

    def trim(self, up_to: int) -> None:
        """Forget what every follower has read, but for the latest matches and the last event of all."""
        is_kept = sa.func.coalesce(events.c.cursor, 0) > max(0, self.last_match() - KEPT_MATCHES)
        self._run(events.delete().where(events.c.sequence <= min(up_to, self.head() - 1), ~is_kept))

    def append_match(self, alert: int, match: AlertMatch) -> None:
        """It gets the next cursor, unless it has one."""
        self.appended, hit = True, Hit()
        hit.CopyFrom(match.hit)
        hit.ClearField("image")
        stream, moment = place_of_match(match.hit.image) or (None, None)
        row = {
            "kind": "matched",
            "cause": "alert",
            "time": match.match_time.ToMicroseconds(),
            "part": match.hit.image.key,
            "cursor": match.cursor or self.last_match() + 1,
            "alert": alert,
            "stream": stream,
            "moment": moment,
            "details": hit.SerializeToString(),
        }
        self._run(_INSERT, row)

    def has_match(self, alert: int, stream: int, moment: int, within: int) -> bool:
        """Whether the alert matched a frame of this stream less than `within` microseconds from `moment`."""
        is_near = events.c.moment > moment - within, events.c.moment < moment + within
        statement = sa.select(events.c.cursor).where(
            events.c.alert == alert, events.c.stream == stream, *is_near
        )
        return self._run(statement.limit(1)).first() is not None

    def last_match(self) -> int:
        """Matches have cursors of their own, which count up without gaps."""
        return self._run(_LAST_MATCH).scalar() or 0

    def matches(self, after: int, limit: int) -> list[AlertMatch]:
        """Each with its image as it is now."""
        rows = self._run(_MATCHES, {"after": after, "limit": limit}).all()
        present = Parts(self._connection).by_key([row.part for row in rows])
        matches = []
        for row in rows:
            match = AlertMatch(cursor=row.cursor, alert=row.name, hit=Hit(image=Image(state=STATE_DELETED)))
            match.match_time.FromMicroseconds(row.time)
            if row.part in present:
                match.hit.ParseFromString(row.details)
                match.hit.image.CopyFrom(present[row.part].image)
                Tracks(self._connection).present(match.hit)
            matches.append(match)
        return matches
