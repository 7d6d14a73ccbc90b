"""One thing that is being followed: where it is, how it moves and how it looks."""

from dataclasses import dataclass, field

import numpy as np

from edgewise.vision.arrays import Array
from edgewise.vision.tracking.blobs import Blob
from edgewise.vision.tracking.boxes import centre_of, size_of
from edgewise.vision.tracking.templates import template_of

# How far each frame moves an estimate towards what is measured.
_SIZE_RATE, _LOOK_RATE, _SPEED_RATE = 0.3, 0.25, 0.35
#: Among others, a thing's pixels are less certain, so its size and look change this much more slowly.
_CROWDED = 0.15
#: How far a thing may be from where it was expected, in its own widths, and how much further each second.
_REACH, _REACH_A_SECOND, _LONGEST_REACH = 0.3, 1.0, 1.2
#: Until its speed is known, its reach grows by this much a second: enough for a runner.
_FASTEST, _FURTHEST = 15.0, 2.5
_YOUNG_FRAMES = 3
_LONGEST_TRAIL = 100  # frames


@dataclass(eq=False)
class Thing:
    box: Array
    template: Array
    #: Its pixels in the frame in which it was last seen.
    blob: Blob
    first_seen: float
    last_seen: float
    #: The times and boxes at which it was seen, until someone takes them.
    trail: list[tuple[float, Array]]
    #: How far its template has moved, as the crow flies and all told. Mere growth adds to neither.
    travel: Array = field(default_factory=lambda: np.zeros(2))
    walked: float = 0.0
    velocity: Array = field(default_factory=lambda: np.zeros(2))
    frames: int = 1
    #: It has shown itself to be a thing, and not noise or light.
    confirmed: bool = False
    #: It was not found in the latest frame.
    lost: bool = False
    #: The share of it that nothing hides, and the others that it touches.
    visible: float = 1.0
    neighbours: list["Thing"] = field(default_factory=list, repr=False)
    #: How well its template fitted in the latest frame, from 0 to 1, and how well it usually does.
    fit: float = 1.0
    usual_fit: float = 0.5
    #: For how many frames running it has looked like several things.
    divided: int = 0
    at_border: bool = False
    #: For how many frames running it has moved as a part of another.
    attached: int = 0
    checked: float = 0.0

    @classmethod
    def of(cls, blob: Blob, rgb: Array, time: float) -> "Thing":
        box = blob.box
        thing = cls(box, template_of(rgb, blob, box), blob, time, time, [(time, box)], checked=time)
        thing.at_border = _at_border(box, rgb.shape)
        return thing

    @property
    def young(self) -> bool:
        return self.frames < _YOUNG_FRAMES

    @property
    def growing(self) -> bool:
        """Whether more of it may yet come into view, so that its size says little."""
        return self.at_border or self.young

    def expected(self, time: float) -> tuple[Array, Array]:
        """Its box at that time, and how far off that may be, across and down."""
        elapsed, size = time - self.last_seen, size_of(self.box)
        share = min(_REACH + _REACH_A_SECOND * elapsed, _LONGEST_REACH)
        if self.frames == 1:
            share = min(_FASTEST * elapsed, _FURTHEST)
        reach = np.full(2, max(share * min(size.min(), size.max() / 2), 4.0))
        return self.box + np.tile(self.velocity * elapsed, 2), reach

    def see(self, aligned: Array, blob: Blob, rgb: Array, time: float) -> None:
        """Take in a frame, where its template fits at `aligned` and it has the pixels `blob`."""
        measured, trust = blob.box, _CROWDED * self.visible**2 if self.neighbours else 1.0
        was_at_border, self.at_border = self.at_border, _at_border(measured, rgb.shape)
        if (self.growing or was_at_border) and not self.neighbours:
            box, look_rate = measured, 0.6
        else:
            box = aligned + trust * _SIZE_RATE * (measured - aligned)
            look_rate = trust * _LOOK_RATE
        moved = centre_of(aligned if self.at_border else box) - centre_of(self.box)
        rate = max(_SPEED_RATE * (self.visible if self.neighbours else 1), 1 / self.frames)
        self.velocity += rate * (moved / (time - self.last_seen) - self.velocity)
        step = centre_of(aligned) - centre_of(self.box)
        self.travel += step
        self.walked += float(np.hypot(*step))
        self.template += np.float32(look_rate) * (template_of(rgb, blob, box) - self.template)
        self.usual_fit += _LOOK_RATE * (self.fit - self.usual_fit)
        self.box, self.blob, self.last_seen, self.frames = box, blob, time, self.frames + 1
        self.trail = [*self.trail[-_LONGEST_TRAIL:], (time, box)]

    def become(self, blob: Blob, rgb: Array) -> None:
        """It was several things, and goes on as this one of them."""
        self.box, self.blob, self.divided = blob.box, blob, 0
        self.template = template_of(rgb, blob, self.box)
        self.trail[-1] = self.last_seen, self.box


def _at_border(box: Array, shape: tuple[int, ...]) -> bool:
    return bool(box[:2].min() <= 1 or box[2] >= shape[1] - 1 or box[3] >= shape[0] - 1)
