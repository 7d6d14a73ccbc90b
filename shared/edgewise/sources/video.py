"""What is worth indexing of a video file."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from edgewise.errors import InvalidInputError
from edgewise.sources.gate import DEFAULT_RATE
from edgewise.sources.recorder import Recorder
from edgewise.sources.recordings import timed_frames
from edgewise.sources.shots import Shot
from edgewise.vision.arrays import Array

#: The background is learnt beforehand, from at most so many frames of so many seconds.
_MOST_SAMPLES, _SAMPLED_SECONDS = 16, 19.0
_MOST_SAMPLED_BYTES = 256 << 20
_FIRST_INTERVAL = 0.3


def sample_video(
    data: bytes | Path, rate: float = DEFAULT_RATE, ignore: Sequence[Sequence[float]] = ()
) -> Iterator[Shot]:
    """Yield the tracks, and at most `rate` frames for each second, leaving out those where nothing changed.

    Raises `InvalidInputError` for a broken file; for one that is cut off, after all that it does hold.
    """
    recorder = Recorder(rate, ignore, samples=_early_frames(data))
    try:
        for frame in timed_frames(data):
            if frame.after_break:
                yield from recorder.end_tracks()
            if recorder.due(frame.time):
                yield from recorder.see(frame.rgb(), frame.time, frame.captured)
    except InvalidInputError:
        yield from recorder.end_tracks()
        raise
    yield from recorder.end_tracks()


def _early_frames(data: bytes | Path) -> list[Array]:
    """Evenly spread, however short the clip turns out to be."""
    samples: list[Array] = []
    interval = due = _FIRST_INTERVAL
    with suppress(InvalidInputError):  # the second reading meets it again
        for frame in timed_frames(data):
            if frame.time > _SAMPLED_SECONDS or frame.after_break:
                break
            if frame.time >= due:
                samples.append(frame.rgb())
                if len(samples) >= min(_MOST_SAMPLES, _MOST_SAMPLED_BYTES // samples[-1].nbytes):
                    samples, interval = samples[1::2], 2 * interval
                due = frame.time + interval - 1e-3
    return samples
