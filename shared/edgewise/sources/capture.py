"""The child process that reads one camera: an `Order` comes on standard input, and `Report`s go out."""

import math
import os
import pickle
import sys
import threading
import time
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import BinaryIO, NoReturn

import av
from av.video.stream import VideoStream

from edgewise.errors import EdgewiseError, UnavailableError
from edgewise.imaging.working import encode_jpeg, encode_working
from edgewise.runtime.children import reply_pipe
from edgewise.sources.frames import DECODER_OPTIONS, decoded, open_input, upright_rgb, video_stream
from edgewise.sources.gate import Gate
from edgewise.sources.reports import Backoff, CameraFrame, Order, Report, Stream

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


class Capture:
    """Reads a camera for ever, and keeps the news for `send_reports`, which may be slow to fetch it."""

    def __init__(self, order: Order) -> None:
        self._order, self._gate = order, Gate(order.rate, order.ignore)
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
            if time.monotonic() - self._heard_at >= self._order.stall_seconds:
                problem = f"nothing came for {self._order.stall_seconds:g} s"
            with self._news:
                self._report.live, self._report.error, self._fresh = False, problem, True
                self._news.notify()
            time.sleep(backoff.after(time.monotonic() - started))

    def send_reports(self, pipe: BinaryIO) -> NoReturn:
        """Silence tells the parent that reading has hung, so nothing is sent without news."""
        while True:
            with self._news:
                self._news.wait_for(lambda: self._report.frame, _REPORT_SECONDS)
                if not self._fresh:
                    continue
                report, self._fresh = self._report, False
                self._report = Report(live=report.live)
            pickle.dump(report, pipe)
            pipe.flush()

    def _read_stream(self) -> None:
        with _opened(self._order.stream, self._order.stall_seconds) as container:
            stream = video_stream(container)
            for frame in self._due_frames(container, stream):
                self._offer(frame, stream)

    def _due_frames(
        self, container: av.container.InputContainer, stream: VideoStream
    ) -> Iterator[av.VideoFrame]:
        independent = stream.codec_context.codec.intra_only
        backlog, last_picture = Backlog(), time.monotonic()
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
            if late or (independent and not self._gate.due(now)):
                continue
            for frame in decoded(packet):
                last_picture = now
                if independent or self._gate.due(now):
                    yield frame
            if now - last_picture > _KEY_FRAME_SECONDS + 2 / self._order.rate:
                raise UnavailableError("the stream holds no picture that can be decoded")

    def _offer(self, frame: av.VideoFrame, stream: VideoStream) -> None:
        captured, rgb, kept = datetime.now(UTC), upright_rgb(frame, stream), None
        if self._gate.changed(rgb, time.monotonic()):
            full_size = encode_jpeg(rgb) if self._order.keep_full_size else None
            height, width = rgb.shape[:2]
            kept = CameraFrame(self._order.name, encode_working(rgb), width, height, captured, full_size)
        with self._news:
            self._report.live = self._fresh = True
            if kept:
                self._report.skipped += self._report.frame is not None
                self._report.frame = kept
                self._news.notify()
            else:
                self._report.unchanged += 1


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
    capture.run()


if __name__ == "__main__":
    main()
