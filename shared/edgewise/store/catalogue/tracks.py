"""Tracks. Each is a part of the kind KIND_TRACK, which holds its path, and the crops in the slots below."""

from collections.abc import Sequence

import sqlalchemy as sa

from edgewise.protocol.filters import Condition
from edgewise.protocol.ids import VIEW_MARK, part_id, track_slot
from edgewise.protocol.tracks import track_of
from edgewise.store.catalogue.conditions import in_sql
from edgewise.store.catalogue.parts import SELECT_PARTS, Part, Parts, as_part
from edgewise.store.catalogue.rows import Rows
from edgewise.store.catalogue.tables import parts
from edgewise.v1.image_pb2 import KIND_PICTURE, KIND_TRACK, STATE_SEARCHABLE, Image
from edgewise.v1.query_pb2 import Hit, Track

_IS_TRACK = sa.text("parts.track_start IS NOT NULL")  # as the indexes spell them
_IS_OPEN = sa.text("parts.track_is_open")
_CROPS = SELECT_PARTS.where(
    parts.c.item == sa.bindparam("item"),
    parts.c.slot > sa.bindparam("first"),
    parts.c.slot < sa.bindparam("last"),
)


class Tracks(Rows):
    def frame_of(self, image: Image) -> Part | None:
        """The part that stands for the track which `image` belongs to, if it belongs to one."""
        if not image.HasField("sighting"):
            return None
        frame_id = part_id(image.item_id, track_slot(image))
        frame = Parts(self._connection).get([frame_id]).get(frame_id)
        return frame if frame and frame.image.kind == KIND_TRACK else None

    def crops_of(self, frame: Part) -> list[Part]:
        first, last = (frame.image.slot + chr(ord(VIEW_MARK) + step) for step in (0, 1))
        return list(map(as_part, self._run(_CROPS, {"item": frame.item, "first": first, "last": last})))

    def whole(self, frame: Part) -> Track:
        return track_of(frame.image, [crop.image for crop in self.crops_of(frame)])

    def with_their_tracks(self, some: Sequence[Part]) -> list[Part]:
        """These parts, and all others of the tracks that they belong to."""
        frames = {frame.sequence: frame for part in some if (frame := self.frame_of(part.image))}.values()
        more = [part for frame in frames for part in (frame, *self.crops_of(frame))]
        return list({part.sequence: part for part in (*some, *more)}.values())

    def present(self, hit: Hit) -> None:
        """Make a hit on any part of a track one on the track: its best frame, and the thing's box there."""
        if frame := self.frame_of(hit.image):
            hit.track.CopyFrom(self.whole(frame))
            hit.image.CopyFrom(hit.track.image)
            hit.box.CopyFrom(hit.track.box)

    def page(
        self, wanted: Condition, span: tuple[int | None, int | None], limit: int, before: Sequence[int] = ()
    ) -> list[tuple[int, Part]]:
        """Those in view at any time in `span`, latest start first, from below a start and a sequence."""
        order = parts.c.track_start, parts.c.sequence
        statement = SELECT_PARTS.add_columns(order[0]).where(_IS_TRACK, in_sql(wanted))
        if span[0] is not None:
            statement = statement.where(parts.c.track_end >= span[0])
        if span[1] is not None:
            statement = statement.where(parts.c.track_start < span[1])
        if before:
            statement = statement.where(sa.tuple_(*order) < tuple(before))
        rows = self._run(statement.order_by(*(column.desc() for column in order)).limit(limit))
        return [(row[-1], as_part(row[:-1])) for row in rows]

    def silent_since(self, time: int) -> list[Part]:
        """The tracks that have not ended, though they were last seen before `time`."""
        return list(map(as_part, self._run(SELECT_PARTS.where(_IS_OPEN, parts.c.track_end < time))))

    def next_picture(self, part: Part) -> Image | None:
        """The whole picture that its camera or clip gave after this one."""
        pictures = SELECT_PARTS.where(parts.c.state == STATE_SEARCHABLE, parts.c.kind == KIND_PICTURE)
        if part.image.live:
            later = pictures.where(parts.c.source == part.image.source, parts.c.sequence > part.sequence)
            rows = self._run(later.order_by(parts.c.sequence).limit(1))
            return next((as_part(row).image for row in rows), None)
        images = [as_part(row).image for row in self._run(pictures.where(parts.c.item == part.item))]
        after = [image for image in images if image.clip_seconds > part.image.clip_seconds]
        return min(after, key=lambda image: image.clip_seconds, default=None)

    def last_capture(self, item: int) -> int:
        statement = sa.select(sa.func.max(parts.c.captured)).where(parts.c.item == item)
        return int(self._run(statement).scalar_one())
