"""The frames of a video file that are worth indexing."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from edgewise.imaging.working import encode_working
from edgewise.sources.gate import DEFAULT_RATE, Gate
from edgewise.sources.recordings import timed_frames


class ClipFrame(NamedTuple):
    jpeg: bytes
    """The working image."""
    width: int
    """Of the upright frame, like `height`."""
    height: int
    time: float
    """Seconds from the start of the clip."""
    captured: datetime | None
    """The recording's own date plus `time`, where the file states one."""


def sample_video(
    data: bytes | Path, rate: float = DEFAULT_RATE, ignore: Sequence[Sequence[float]] = ()
) -> Iterator[ClipFrame]:
    """Yield at most `rate` frames for each second of the clip, leaving out those where nothing changed.

    Raises `InvalidInputError` for a broken file; for one that is cut off, after the frames that it does hold.
    """
    gate = Gate(rate, ignore)
    for frame in timed_frames(data):
        if gate.due(frame.time) and gate.changed(rgb := frame.rgb(), frame.time):
            height, width = rgb.shape[:2]
            yield ClipFrame(encode_working(rgb), width, height, round(frame.time, 3), frame.captured)
