"""The child process that reads one camera: `CaptureSettings` come on standard input, and `Report`s go out."""

import math
import os
import pickle
import secrets
import sys
import threading
import time
from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, datetime
from typing import BinaryIO, NoReturn

import av
from av.video.stream import VideoStream

from edgewise.errors import EdgewiseError, UnavailableError
from edgewise.runtime.arithmetic import on_one_thread
from edgewise.runtime.children import reply_pipe
from edgewise.sources.frames import DECODER_OPTIONS, decoded, open_input, upright_rgb, video_stream
from edgewise.sources.recorder import Recorder
from edgewise.sources.reports import Backoff, CaptureSettings, Report, Stream
from edgewise.sources.shots import Shot, ShotQueue
from edgewise.vision.tracking.watcher import warm_up

_REPORT_SECONDS = 0.5
_KEY_FRAME_SECONDS = 30
_MOST_LAG_SECONDS = 1.0
_OPTIONS = DECODER_OPTIONS | {
    "allowed_media_types": "video",
    "probesize": "32",  # the decoder learns the rest from the first key frame
    "fpsprobesize": "0",
}
_CERTIFICATE_PROBLEMS = {
    "does not match hostname": "its certificate is for another name: set this camera's tls_name to that name",
    "certificate": "its certificate is not trusted, or has expired: set this camera's tls_ca to a copy of it",
}


class Backlog:
    """Tells when decoding has fallen behind a live stream, so that only key frames are worth decoding."""

    def __init__(self) -> None:
        self._live_offset = self._key_offset = math.inf
        self._behind = False

    def should_skip(self, offset: float, is_key: bool) -> bool:
        """`offset` is our clock minus the packet's, which is least when packets are read as they arrive."""
        self._live_offset = min(self._live_offset, offset)
        if not is_key:
            self._behind |= offset - self._live_offset > _MOST_LAG_SECONDS
            return self._behind
        if self._behind and offset > self._key_offset - 0.1:
            self._live_offset = offset  # skipping gained nothing, so it is the camera's clock that moved
        self._behind = offset - self._live_offset > _MOST_LAG_SECONDS
        self._key_offset = offset if self._behind else math.inf
        return False


class CameraClock:
    """Frames arrive in bursts, so speeds are measured by the camera's own clock, while that is sane."""

    def __init__(self) -> None:
        self._offset = math.inf

    def time_of(self, stamp: float | None, now: float) -> float:
        if stamp is None:
            return now
        if not 0 <= now - stamp - self._offset <= 2 * _MOST_LAG_SECONDS:
            self._offset = now - stamp
        return stamp + self._offset


class Capture:
    """Reads a camera for ever, and keeps the news for `send_reports`, which may be slow to fetch it."""

    def __init__(self, settings: CaptureSettings) -> None:
        self._settings, self._run = settings, secrets.token_hex(8)
        self._recorder = Recorder(
            settings.rate, settings.ignore, live=True, keep_full_size=settings.keep_full_size
        )
        self._started, self._time = time.monotonic(), 0.0
        self._queue = ShotQueue()
        self._news = threading.Condition()
        self._report = Report()
        self._fresh = False
        self._heard_at = 0.0

    def run(self) -> NoReturn:
        backoff = Backoff()
        while True:
            started = self._heard_at = time.monotonic()
            try:
                self._read_stream()
                problem = "the stream ended"
            except (av.FFmpegError, OSError) as error:
                problem = str(error.strerror)  # the whole message would show the URL
            except EdgewiseError as error:
                problem = str(error)
            # FFmpeg reports a time-out as bad data or as the stream's end, depending on where it was waiting.
            if time.monotonic() - self._heard_at >= self._settings.stall_seconds:
                problem = f"nothing came for {self._settings.stall_seconds:g} s"
            ends = self._recorder.end_tracks()
            with self._news:
                self._offer(ends)
                self._report.live, self._report.error, self._fresh = False, problem, True
                self._news.notify()
            time.sleep(backoff.after(time.monotonic() - started))

    def send_reports(self, pipe: BinaryIO) -> NoReturn:
        """Silence tells the parent that reading has hung, so nothing is sent without news."""
        while True:
            with self._news:
                self._news.wait_for(lambda: self._queue, _REPORT_SECONDS)
                if not self._fresh:
                    continue
                report, self._fresh = self._report, False
                self._report = Report(live=report.live)
                while self._queue:
                    report.shots.append(self._queue.take())
            pickle.dump(report, pipe)
            pipe.flush()

    def _read_stream(self) -> None:
        with _opened(self._settings.stream, self._settings.stall_seconds) as container:
            stream = video_stream(container)
            for frame in self._due_frames(container, stream):
                shots = self._recorder.see(upright_rgb(frame, stream), self._time, datetime.now(UTC))
                with self._news:
                    self._report.live = self._fresh = True
                    self._report.unchanged += not any(shot.jpeg for shot in shots)
                    self._offer(shots)

    def _due_frames(
        self, container: av.container.InputContainer, stream: VideoStream
    ) -> Iterator[av.VideoFrame]:
        independent = stream.codec_context.codec.intra_only
        backlog, clock, last_picture = Backlog(), CameraClock(), time.monotonic()
        for packet in container.demux(stream):
            now = time.monotonic()
            if packet.size:
                self._heard_at = now
            late = False
            if not independent and packet.pts is not None and packet.time_base:
                late = backlog.should_skip(now - float(packet.pts * packet.time_base), packet.is_keyframe)
            with self._news:
                self._report.seen += packet.size > 0
                self._fresh = True
            # MJPEG frames stand alone, so those that are not due need no decoding.
            if late or (independent and not self._is_due(now)):
                continue
            for frame in decoded(packet):
                last_picture = now
                if independent or self._is_due(clock.time_of(frame.time, now)):
                    yield frame
            if now - last_picture > _KEY_FRAME_SECONDS + 2 / self._settings.rate:
                raise UnavailableError("the stream holds no picture that can be decoded")

    def _is_due(self, time: float) -> bool:
        """Of a frame at that `monotonic` time. The recorder's time starts at 0, and never runs backwards."""
        if time - self._started <= self._time:
            return False
        self._time = time - self._started
        return self._recorder.due(self._time)

    def _offer(self, shots: list[Shot]) -> None:
        for shot in shots:
            self._report.skipped += self._queue.put(replace(shot, camera=self._settings.name, run=self._run))
            self._news.notify()


def _opened(stream: Stream, timeout: float) -> av.container.InputContainer:
    # FFmpeg tells a refused certificate from any other fault of input only in its log.
    av.logging.set_level(av.logging.ERROR)
    try:
        options = _OPTIONS | stream.options
        return open_input(stream.url, stream.demuxer, options, timeout)
    except av.FFmpegError as error:
        for words, problem in _CERTIFICATE_PROBLEMS.items():
            if words in str(error.log):
                raise UnavailableError(problem) from None
        raise
    finally:
        av.logging.set_level(None)


def _exit_with_parent() -> None:
    sys.stdin.buffer.read()  # the pipe closes however the parent ends
    os._exit(0)


def main() -> None:
    capture = Capture(pickle.load(sys.stdin.buffer))
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    threading.Thread(target=capture.send_reports, args=[reply_pipe()], daemon=True).start()
    with on_one_thread():
        warm_up()
        capture.run()


if __name__ == "__main__":
    main()
