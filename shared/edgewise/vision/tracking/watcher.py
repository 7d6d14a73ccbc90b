"""A stream's frames in, and out come its tracks, their views, and word of when the scene has changed."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import cv2
import numpy as np

from edgewise.vision.arrays import Array
from edgewise.vision.tracking.boxes import window_of
from edgewise.vision.tracking.identities import Identities, Track
from edgewise.vision.tracking.stillness import glance, same_view
from edgewise.vision.tracking.tracker import Tracker
from edgewise.vision.tracking.views import View, ViewPicker

#: Frames a second that are looked at while something moves, and while nothing does.
BUSY_RATE, QUIET_RATE = 10, 5
#: Larger frames are halved, or cut to a third and so on, to find what moves. Views keep every pixel.
_LONGEST_SIDE = 960
#: How long a camera must hold still to be tracked again. It doubles each time that it soon moves again.
_SETTLING_SECONDS, _LONGEST_SETTLING = 1.0, 16.0
#: The scene has changed when this share of its background has, by this many grey levels.
_SCENE_SHARE, _SCENE_CHANGE = 0.02, 24
_SCENE_SECONDS = 2.0
_SCENE_GRID = 64, 48


class Update(NamedTuple):
    """The news of one track. Its boxes are in the tracker's pixels, `Watcher.scale` times the frame's."""

    track: Track
    view: View | None
    ended: bool


@dataclass
class News:
    updates: list[Update] = field(default_factory=list)
    #: The camera is not still, so nothing is tracked, and its frames must stand for themselves.
    moving: bool = False
    #: This frame shows a scene that no earlier one did.
    new_scene: bool = False


class Watcher:
    """Follows one stream whose frames have one size."""

    def __init__(
        self, samples: Sequence[Array], ignore: Sequence[Sequence[float]] = (), eager: bool = False
    ) -> None:
        """`samples` are the first frame and any later ones, from which the background is learnt.

        Nothing is seen in the `ignore` boxes: x, y, width and height in the frame's pixels.
        """
        self._eager = eager
        self.scale = scale_for(samples[0].shape)
        first, *later = [reduced(sample, self.scale) for sample in samples]
        self._watched = np.ones(first.shape[:2], np.uint8)
        for x, y, width, height in ignore:
            box = np.array([x, y, x + width, y + height]) / self.scale
            self._watched[window_of(box, first.shape)] = 0
        self._reference = glance(first[..., 1])
        later = [each for each in later if same_view(self._reference, glance(each[..., 1]))]
        self._tracker: Tracker | None = Tracker([first, *later], self._watched)
        self._identities = Identities()
        self._pickers: dict[Track, ViewPicker] = {}
        self._still_since, self._settling = -math.inf, _SETTLING_SECONDS
        self._scene: Array | None = None
        self._scene_checked = self._seen = -math.inf

    def due(self, time: float) -> bool:
        """Whether a frame at `time` is worth looking at."""
        rate = BUSY_RATE if self._tracker and self._tracker.things else QUIET_RATE
        return self._seen < 0 or math.floor(time * rate + 1e-3) > math.floor(self._seen * rate + 1e-3)

    def see(self, frame: Array, time: float) -> News:
        """`time` is in seconds, from zero or later, and grows from frame to frame."""
        rgb, self._seen = reduced(frame, self.scale), time
        if self._tracker is None:
            return self._settle(rgb, time)
        if not same_view(self._tracker.background.glance, glance(rgb[..., 1])):
            soon = time - self._still_since < _LONGEST_SETTLING
            self._settling = min(2 * self._settling, _LONGEST_SETTLING) if soon else _SETTLING_SECONDS
            self._tracker, self._reference, self._still_since = None, glance(rgb[..., 1]), time
            return News(self.finish(), moving=True)
        self._tracker.update(rgb, time)
        updates = self.finish() if self._tracker.jumped else []
        updates += self._close(self._identities.update(self._tracker.things, rgb, time))
        for track in self._identities.tracks:
            picker = self._pickers.setdefault(track, ViewPicker(time, self._eager))
            if track.thing and track.path[-1][0] == time:
                picker.consider(track.thing, frame, rgb, self._tracker.background)
            if track.established:
                updates.append(Update(track, picker.take(time, ended=False), False))
        return News(updates, new_scene=self._is_new_scene(self._tracker, time))

    def finish(self) -> list[Update]:
        """End every track, as when the stream does."""
        return self._close(self._identities.end_all())

    def _close(self, tracks: list[Track]) -> list[Update]:
        pickers = {track: self._pickers.pop(track) for track in tracks}
        return [
            Update(track, pickers[track].take(self._seen, True), True)
            for track in tracks
            if track.established
        ]

    def _settle(self, rgb: Array, time: float) -> News:
        if not same_view(self._reference, now := glance(rgb[..., 1])):
            self._reference, self._still_since = now, time
        elif time - self._still_since >= self._settling:
            self._tracker, self._still_since = Tracker([rgb], self._watched), time
            # A camera may be set to so low a rate that none of its frames was kept while it moved.
            self._scene = None if self._eager else self._coarse(self._tracker)
        return News(moving=True)

    def _is_new_scene(self, tracker: Tracker, time: float) -> bool:
        if time - self._scene_checked < _SCENE_SECONDS:
            return False
        self._scene_checked, now = time, self._coarse(tracker)
        if self._scene is not None:
            # A camera's exposure swings while something large passes, and then comes back.
            gain = self._scene.mean() / max(now.mean(), 1) if self._pickers else 1
            if (np.abs(gain * now - self._scene).max(axis=2) > _SCENE_CHANGE).mean() < _SCENE_SHARE:
                return False
        self._scene = now
        return True

    def _coarse(self, tracker: Tracker) -> Array:
        picture = cv2.copyTo(tracker.background.picture(), self._watched)
        return cv2.resize(picture, _SCENE_GRID, interpolation=cv2.INTER_AREA).astype(np.float32)


def warm_up() -> None:
    """Load or compile the kernels, so that the first thing to pass does not wait for them."""
    scene = np.full((60, 120, 3), 128, np.uint8)
    watcher = Watcher([scene])
    for step in range(12):
        frame = cv2.rectangle(scene.copy(), (5 + 6 * step, 10), (25 + 6 * step, 50), (200, 0, 0), cv2.FILLED)
        watcher.see(frame, step / BUSY_RATE)


def scale_for(shape: tuple[int, ...]) -> int:
    return math.ceil(max(shape[:2]) / _LONGEST_SIDE)


def reduced(frame: Array, scale: int) -> Array:
    if scale == 1:
        return frame
    height, width = max(len(frame) // scale, 1), max(frame.shape[1] // scale, 1)
    return cv2.resize(frame[: height * scale, : width * scale], (width, height), interpolation=cv2.INTER_AREA)
