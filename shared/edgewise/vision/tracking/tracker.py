"""Following each thing that moves before a still camera, from frame to frame."""

from collections.abc import Sequence

import cv2
import numpy as np

from edgewise.vision.arrays import Array
from edgewise.vision.tracking.background import Background, planes_of
from edgewise.vision.tracking.blobs import (
    Blob,
    are_fragments,
    components,
    cut_apart,
    foreground,
    joined,
    stacked,
    things_in,
    trimmed,
)
from edgewise.vision.tracking.boxes import area_of, grown, shared_area, size_of, window_of
from edgewise.vision.tracking.confirming import has_shown_itself
from edgewise.vision.tracking.false_motion import is_real
from edgewise.vision.tracking.sharing import share_out
from edgewise.vision.tracking.things import Thing

#: In pixels. Anything smaller is not followed.
_SMALLEST = 48
_MOST_THINGS = 100
# How long a thing is looked for where it should be, in the open and behind another.
_LOST_SECONDS, _HIDDEN_SECONDS = 0.6, 2.0
#: For how many frames a thing must look like several before it is split, or two like one before they merge.
_DIVIDED_FRAMES, _ATTACHED_FRAMES = 3, 5
#: A box lies in another when this share of it does.
_NESTED = 0.75
#: Two that touch are halves of one if they fill this share of their joint box, which no pair of people does.
_SOLID = 0.75
_SLIMMEST = 5.0  # the greatest height of one thing, in widths
#: Things move together when their speeds differ by less than this many of their widths a second.
_TOGETHER = 0.6

#: A thing is gone when its template fits this much less well than usual.
_MISFIT, _LEAST_GONE = 0.65, 2
#: No thing comes to cover this share of the frame from one frame to the next, but light does.
_SUDDEN = 0.35
_GREY = 2.0  # the mean difference between channels, in a picture without colour
_CHECK_SECONDS = 0.5
_RESTING = 0.2  # shorter sides a second


class Tracker:
    """Takes frames of one size, about ten a second. `things` are those that it follows, confirmed or not."""

    def __init__(self, samples: Sequence[Array], watched: Array | None = None) -> None:
        """`samples` are frames to learn the background from. Nothing is seen where `watched` (uint8) is 0."""
        self.background, self._watched = Background(samples), watched
        self.things: list[Thing] = []
        #: The latest frame did not follow from the one before, so every thing was dropped.
        self.jumped = False
        self._time: float | None = None
        self._changed = self._colours = 0.0

    def update(self, rgb: Array, time: float) -> None:
        planes, self.jumped = planes_of(rgb), False
        classes = self.background.classify(planes)
        if self._is_relit(classes, planes):
            self.things = [thing for thing in self.things if thing.confirmed]
            self.background.absorb(planes, np.s_[:, :], 1 - self._held(classes))
            classes = self.background.classify(planes)
        self.mask = foreground(classes)
        if self._watched is not None:
            self.mask &= self._watched
        if self.things or self.mask.any():
            self._follow(rgb, time)
            self._merge(rgb)
            self.things = [thing for thing in self.things if self._keeps(thing, rgb, planes, time)]
        self.background.learn(planes, self._held(classes), 0.0 if self._time is None else time - self._time)
        self._time = time

    def _held(self, like: Array) -> Array:
        """Where the background is not learnt, so that a thing that stops never fades into it."""
        held = np.zeros_like(like)
        for thing in self.things:
            if thing.confirmed:
                held[window_of(thing.box, held.shape, 2)] = 1
        return held

    def _is_relit(self, classes: Array, planes: Array) -> bool:
        """Whether a lamp has been switched, or the camera to or from infrared."""
        before, self._changed = self._changed, cv2.countNonZero(classes) / classes.size
        colours, self._colours = self._colours, float(np.ptp(planes[:, ::16, ::16], axis=0).mean())
        if self._time is None:
            return False
        infrared = min(colours, self._colours) < _GREY < max(colours, self._colours) / 2
        return infrared or self._changed - before > _SUDDEN

    def _follow(self, rgb: Array, time: float) -> None:
        shares, strays = share_out(self.things, self.mask, rgb, time)
        self.jumped = self._has_jumped()
        if self.jumped:
            self.things, shares, strays = [], [], components(self.mask)
        for share in shares:
            share.thing.neighbours = share.neighbours
            share.thing.see(share.box, trimmed(joined(share.blobs)), rgb, time)
            if share.thing.divided or share.thing.frames % 2:  # every other frame is enough to notice it
                self._split(share.thing, rgb, time)
        for thing in self.things:
            thing.lost = thing.last_seen < time
        for stray in stacked(strays):
            for part in cut_apart(stray):
                self._start(trimmed(part), rgb, time)

    def _has_jumped(self) -> bool:
        """Whether most things are suddenly not where they were, as after a cut or a gap in the stream."""
        known = [thing for thing in self.things if thing.confirmed and not thing.lost and not thing.at_border]
        gone = sum(thing.fit < _MISFIT * thing.usual_fit for thing in known)
        return gone >= _LEAST_GONE and gone > len(known) / 2

    def _start(self, blob: Blob, rgb: Array, time: float) -> Thing:
        thing = Thing.of(blob, rgb, time)
        if blob.area >= _SMALLEST and len(self.things) < _MOST_THINGS:
            self.things.append(thing)
        return thing

    def _split(self, thing: Thing, rgb: Array, time: float) -> None:
        largest, *others = sorted(things_in(thing.blob), key=lambda part: -part.area)
        thing.divided = thing.divided + 1 if others else max(thing.divided - 1, 0)
        if others and thing.divided >= _DIVIDED_FRAMES:
            thing.become(largest, rgb)
            for part in others:
                other = self._start(part, rgb, time)
                other.velocity, other.frames = thing.velocity.copy(), 2

    def _merge(self, rgb: Array) -> None:
        """Join what has been followed in pieces."""
        seen = [thing for thing in self.things if not thing.lost and thing.frames > 1]
        seen.sort(key=lambda thing: (not thing.confirmed, -area_of(thing.box)))
        for number, piece in reversed(list(enumerate(seen))):
            whole = next((other for other in seen[:number] if _is_piece(piece, other)), None)
            piece.attached = piece.attached + 1 if whole else max(piece.attached - 1, 0)
            if whole and piece.attached >= (_ATTACHED_FRAMES if piece.confirmed else 1):
                whole.become(joined([whole.blob, piece.blob]), rgb)
                self.things.remove(piece)

    def _keeps(self, thing: Thing, rgb: Array, planes: Array, time: float) -> bool:
        if thing.lost:
            box = thing.expected(time)[0]
            in_frame = shared_area(box, np.array([0, 0, rgb.shape[1], len(rgb)])) > area_of(box) / 2
            patience = _HIDDEN_SECONDS if thing.visible < 0.6 else _LOST_SECONDS
            return thing.confirmed and in_frame and time - thing.last_seen < patience
        thing.confirmed = thing.confirmed or has_shown_itself(thing, self.things, rgb, self.background)
        if time - thing.checked >= _CHECK_SECONDS:
            thing.checked = time
            resting = np.hypot(*thing.velocity) < _RESTING * size_of(thing.box).min() + 2
            if resting and not thing.neighbours and not is_real(thing.blob, rgb, self.background):
                self.background.absorb(planes, thing.blob.window, np.ones_like(thing.blob.mask))
                return False
        return True


def _is_piece(piece: Thing, whole: Thing) -> bool:
    if piece.box[0] > whole.box[2] or piece.box[2] < whole.box[0]:  # most pairs, quickly
        return False
    if not shared_area(grown(whole.box, 0, size_of(whole.box).max() / 3), piece.box):
        return False
    speed = np.hypot(*whole.velocity)
    if np.hypot(*(piece.velocity - whole.velocity)) > _TOGETHER * size_of(whole.box).min() + speed / 3:
        return False
    both, shared = joined([whole.blob, piece.blob]), shared_area(piece.box, whole.box) / area_of(piece.box)
    height, width = both.mask.shape
    above = shared < 0.5 and height < _SLIMMEST * width and are_fragments(whole.blob, piece.blob)
    solid = piece in whole.neighbours and both.area > _SOLID * height * width
    return (shared > _NESTED or above or solid) and len(things_in(both)) == 1
