"""When a video's frames are shown, and when they were recorded."""

import re
from datetime import UTC, datetime, timedelta

import av
from av.container import InputContainer
from av.video.stream import VideoStream

from edgewise.imaging.times import parse_time, plausible

_CLOCK_MAY_JUMP = 0x200  # FFmpeg's AVFMT_TS_DISCONT
_USUAL_FRAME_RATE = 25
_MOST_REORDERED_FRAMES = 16
_LONGEST_PAUSE_SECONDS = 10  # as in FFmpeg: in a format whose clock may jump, more is a jump
# Best first. An export or an edit renews `creation_time`, and leaves the others alone.
_DATE_TAGS = ("com.apple.quicktime.creationdate", "date_recorded", "date", "creation_time")
# AVCHD camcorders note the time in the frames: tag 0x18 has the zone, year and month, and 0x19 the rest.
_AVCHD_TIME = re.compile(rb"MDPM.(?:.{5})*?\x18.(...)\x19(....)", re.DOTALL)


class Timeline:
    """Places frames on one clock that starts at 0 and runs on where the recording's own clock jumps."""

    def __init__(self) -> None:
        self.has_started = False
        self._time = self._offset = 0.0

    @staticmethod
    def is_jump(seconds: float) -> bool:
        return not 0 <= seconds <= _LONGEST_PAUSE_SECONDS

    def place(
        self, frame: av.VideoFrame, stream: VideoStream, container: InputContainer
    ) -> tuple[float, bool]:
        """The time of the next frame, and whether the clock jumped before it."""
        step, jumped = 1 / float(stream.guessed_rate or _USUAL_FRAME_RATE), False
        if not self.has_started:
            self._offset = -(container.start_time or 0) / av.time_base
        expected = self._time + step if self.has_started else 0
        time = expected if frame.pts is None else frame.time + self._offset
        if container.format.flags & _CLOCK_MAY_JUMP:
            jumped = self.is_jump(time - self._time)
        else:  # some AVI files have their timestamps out of order
            jumped = time < self._time - _MOST_REORDERED_FRAMES * step
        if jumped:
            self._offset, time = self._offset + expected - time, expected
        after_break, self.has_started = jumped and self.has_started, True
        self._time = max(self._time, time)
        return self._time, after_break


class CaptureTimes:
    """Dates a recording's frames."""

    def __init__(self, container: InputContainer) -> None:
        tags = {name.lower(): text for name, text in container.metadata.items()}
        # A bare year or day is the release date of a film, not the time of a recording.
        times = (parse_time(tags[name]) for name in _DATE_TAGS if ":" in tags.get(name, ""))
        self._start = next(filter(None, times), None)
        self._has_wall_clock = container.format.name == "dhav"
        self._may_be_avchd = container.format.name == "mpegts"

    def captured(self, frame: av.VideoFrame, time: float) -> datetime | None:
        if self._has_wall_clock and frame.pts is not None:  # local time, counted as if it were UTC
            return plausible(datetime.fromtimestamp(frame.time, UTC).replace(tzinfo=None))
        if self._may_be_avchd:
            self._may_be_avchd = False  # the first frame tells
            if noted := _avchd_time(frame):
                self._start = noted - timedelta(seconds=time)
        return self._start and self._start + timedelta(seconds=time)


def _avchd_time(frame: av.VideoFrame) -> datetime | None:
    notes = (_AVCHD_TIME.search(bytes(frame.side_data[i])) for i in range(len(frame.side_data)))
    digits = next(((note[1] + note[2]).hex() for note in notes if note), "")  # binary-coded decimal
    return parse_time(f"{digits[:8]} {digits[8:]}")
