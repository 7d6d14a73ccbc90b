"""Choosing what is kept of a stream: its tracks and changes of scene, or its frames if the camera moves."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from itertools import count

import cv2
import numpy as np

from edgewise.imaging.working import WORKING_SIDE, encode_jpeg, encode_working
from edgewise.sources.gate import DEFAULT_RATE, Gate
from edgewise.sources.shots import Shot
from edgewise.v1.image_pb2 import (
    KIND_CROP,
    KIND_MOMENT,
    KIND_PICTURE,
    KIND_TRACK,
    KIND_VIEW,
    Box,
    Image,
    Sighting,
    Step,
)
from edgewise.vision.arrays import Array
from edgewise.vision.tracking.boxes import box_of, overlap, window_of
from edgewise.vision.tracking.figures import widened
from edgewise.vision.tracking.identities import Track
from edgewise.vision.tracking.paths import MOST_STEPS, simplified
from edgewise.vision.tracking.views import BETTER, View
from edgewise.vision.tracking.watcher import Update, Watcher

# A live track's path is sent this often while it moves, which zones wait for, and while it rests.
_MOVING_SECONDS, _RESTING_SECONDS = 0.3, 10.0
_RESTING_OVERLAP = 0.8


@dataclass
class _Entry:
    """What has become of one track."""

    number: int
    views: int = 0
    best: View | None = None
    #: A clip's crops wait for the track's end, when the best is known.
    crops: list[Shot] = field(default_factory=list)
    sent_at: float = 0.0
    sent_box: Array = field(default_factory=lambda: np.zeros(4))


class Recorder:
    """Takes the frames of one stream. Ask `due` first, since it needs no pixels, and then `see`.

    A `live` one gives a track's shots as it goes on. Any other also gives a still scene's moments.
    """

    def __init__(
        self,
        rate: float = DEFAULT_RATE,
        ignore: Sequence[Sequence[float]] = (),
        *,
        live: bool = False,
        keep_full_size: bool = False,
        samples: Sequence[Array] = (),
    ) -> None:
        """`samples` are later frames, which show the background behind what is there now."""
        self._gate, self._ignore, self._samples = Gate(rate, ignore), ignore, samples
        self._live, self._keep_full_size = live, keep_full_size
        self._watcher: Watcher | None = None
        self._entries: dict[Track, _Entry] = {}
        self._numbers = count(1)
        self._shape: tuple[int, ...] = ()
        self._gate_is_due = self._moving = False
        self._time = 0.0
        self._captured: datetime | None = None

    def due(self, time: float) -> bool:
        self._gate_is_due = self._gate.due(time) and (self._moving or not self._live)
        return self._gate_is_due or self._watcher is None or self._watcher.due(time)

    def see(self, rgb: Array, time: float, captured: datetime | None) -> list[Shot]:
        shots = self.end_tracks() if rgb.shape != self._shape else []
        if self._watcher is None or rgb.shape != self._shape:
            samples = [rgb, *(sample for sample in self._samples if sample.shape == rgb.shape)]
            self._watcher, self._shape, self._samples = (
                Watcher(samples, self._ignore, self._live),
                rgb.shape,
                (),
            )
        self._time, self._captured, new_scene = time, captured, False
        if self._watcher.due(time):
            news = self._watcher.see(rgb, time)
            self._moving, new_scene = news.moving, news.new_scene
            shots += [shot for update in news.updates for shot in self._track_shots(update)]
        changed = self._gate_is_due and self._gate.changed(rgb, time)
        if new_scene or (changed and self._moving):
            return [self._frame(rgb, time, Image(kind=KIND_PICTURE, still=new_scene)), *shots]
        return (
            [self._frame(rgb, time, Image(kind=KIND_MOMENT)), *shots] if changed and not self._live else shots
        )

    def end_tracks(self) -> list[Shot]:
        """For when the stream ends or breaks off."""
        updates = self._watcher.finish() if self._watcher else []
        return [shot for update in updates for shot in self._track_shots(update)]

    def _track_shots(self, update: Update) -> Iterator[Shot]:
        track, view = update.track, update.view
        if len(track.path) > 2 * MOST_STEPS:
            track.path = simplified(track.path)
        if view and track not in self._entries:
            self._entries[track] = _Entry(next(self._numbers))
        if (entry := self._entries.get(track)) is None:
            return
        if view:
            yield from self._view_shots(track, entry, view)
        if update.ended:
            del self._entries[track]
        if self._live and (update.ended or self._has_news(track, entry)):
            entry.sent_at, entry.sent_box = self._time, track.path[-1][1]
            part = Image(kind=KIND_TRACK, sighting=Sighting(path=self._path(track), ended=update.ended))
            yield replace(self._shot(b"", self._time, part), track=entry.number)
        elif update.ended:
            yield self._track_frame(track, entry, ended=True)
            max(entry.crops, key=lambda crop: crop.part.sighting.quality).part.kind = KIND_CROP
            yield from entry.crops

    def _view_shots(self, track: Track, entry: _Entry, view: View) -> Iterator[Shot]:
        # A camera's best view so far is analysed in full, so it must be well above the last to earn that.
        is_best = entry.best is None or view.quality > entry.best.quality * (BETTER if self._live else 1)
        entry.views, entry.best = entry.views + 1, view if is_best else entry.best
        window = window_of(widened(self._in_frame(view.box)), self._shape)
        part = Image(kind=KIND_CROP if is_best and self._live else KIND_VIEW, region=_box(box_of(window)))
        part.sighting.CopyFrom(self._sighting(track, view))
        part.sighting.mask = np.packbits(view.figure[..., 3] > 127).tobytes()
        crop = self._shot(encode_working(view.frame[window]), view.time, part)
        crop = replace(crop, track=entry.number, view=entry.views)
        if not self._live:
            entry.crops.append(crop)
            return
        if is_best:
            yield self._track_frame(track, entry, ended=False)
        yield crop

    def _has_news(self, track: Track, entry: _Entry) -> bool:
        resting = overlap(track.path[-1][1], entry.sent_box) > _RESTING_OVERLAP
        return self._time - entry.sent_at >= (_RESTING_SECONDS if resting else _MOVING_SECONDS)

    def _track_frame(self, track: Track, entry: _Entry, ended: bool) -> Shot:
        assert entry.best
        part = Image(kind=KIND_TRACK, sighting=self._sighting(track, entry.best))
        part.sighting.MergeFrom(Sighting(path=self._path(track), ended=ended))
        entry.sent_at, entry.sent_box = self._time, track.path[-1][1]
        return replace(self._frame(entry.best.frame, entry.best.time, part), track=entry.number)

    def _sighting(self, track: Track, view: View) -> Sighting:
        seconds = round(view.time - track.path[0][0], 3)
        return Sighting(box=_box(self._in_frame(view.box)), seconds=seconds, quality=view.quality)

    def _path(self, track: Track) -> list[Step]:
        start, steps = track.path[0][0], simplified(track.path)
        return [Step(seconds=round(time - start, 3), box=_box(self._in_frame(box))) for time, box in steps]

    def _in_frame(self, box: Array) -> Array:
        assert self._watcher
        return box_of(window_of(np.rint(box * self._watcher.scale), self._shape))

    def _frame(self, rgb: Array, time: float, part: Image) -> Shot:
        scale = WORKING_SIDE / max(rgb.shape)
        # By less than half, plain interpolation is as good as averaging, and takes a tenth of the time.
        small = cv2.resize(rgb, None, fx=scale, fy=scale) if 0.5 < scale < 1 else rgb
        shot = self._shot(encode_working(small), time, part)
        return replace(shot, full_size=encode_jpeg(rgb)) if self._keep_full_size else shot

    def _shot(self, jpeg: bytes, time: float, part: Image) -> Shot:
        captured = self._captured and self._captured - timedelta(seconds=self._time - time)
        return Shot(jpeg, self._shape[1], self._shape[0], round(time, 3), captured, part)


def _box(corners: Array) -> Box:
    left, top, right, bottom = corners.tolist()
    return Box(x=left, y=top, width=right - left, height=bottom - top)
