"""A video file as a stream of timed frames."""

from collections.abc import Generator, Iterator
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import BinaryIO, cast

import av
from av.container import InputContainer
from av.video.stream import VideoStream

from edgewise.errors import InvalidInputError
from edgewise.imaging.opening import open_file
from edgewise.sources.clocks import CaptureTimes, Timeline
from edgewise.sources.endings import Ending, ending_of
from edgewise.sources.frames import (
    DECODER_OPTIONS,
    MAX_FRAME_PIXELS,
    decoded,
    open_input,
    upright_rgb,
    video_stream,
)
from edgewise.vision.arrays import Array

# Only containers that hold their own video, and no protocol at all: playlists and scripts can open nothing.
_OPTIONS = DECODER_OPTIONS | {
    "format_whitelist": "asf,av1,avi,dhav,dv,flv,h263,h264,hevc,hxvs,ifv,ivf,jpeg_pipe,live_flv,m4v,"
    "matroska,mjpeg,mov,mpeg,mpegts,mpegvideo,mpjpeg,mxf,mxg,nut,obu,ogg,rm,vc1,vvc,wtv,yuv4mpegpipe",
    "protocol_whitelist": "none",
    "skip_estimate_duration_from_pts": "1",  # it would take the coding of a joined file's end for the start's
}
_TRANSPORT_STREAM, _TRANSPORT_PACKET_BYTES = "mpegts", 188
_MOST_JITTER_SECONDS = 0.5


@dataclass(frozen=True)
class TimedFrame:
    """A decoded frame. Its pixels are converted only on request, so passing one over costs nothing more."""

    time: float
    """Seconds from the start of the clip. It never runs backwards."""
    captured: datetime | None
    """When the frame was recorded, where the file says."""
    after_break: bool
    """The recording's clock jumped here, as where two recordings were joined."""
    frame: av.VideoFrame
    stream: VideoStream

    def rgb(self) -> Array:
        """The frame as a player shows it. Ask before taking the next frame, which may close the file."""
        return upright_rgb(self.frame, self.stream)


def timed_frames(data: bytes | Path) -> Iterator[TimedFrame]:
    """Every frame of a video file, in order.

    Raises `InvalidInputError` for a broken file; for one that is cut off, after the frames that it does hold.
    """
    timeline = Timeline()
    with open_file(data) as file:
        cut_off = ending_of(file, is_video=True) is Ending.MISSING
        try:
            yield from _joined_recordings(file, timeline)
        except (av.FFmpegError, OSError) as error:
            fault = "cut off" if cut_off else "damaged"
            raise InvalidInputError(f"the file is {fault}, or is not a video ({error.strerror})") from error
    if cut_off:
        raise InvalidInputError("the video is cut off")
    if not timeline.has_started:
        limit = f"{MAX_FRAME_PIXELS // 10**6} megapixels"
        raise InvalidInputError(f"no frame can be decoded: the video is damaged, or larger than {limit}")


def _joined_recordings(file: BinaryIO, timeline: Timeline) -> Iterator[TimedFrame]:
    """Transport streams that were joined end to end may differ in coding and ids, so each is opened anew."""
    with _open(file) as container:
        if container.format.name != _TRANSPORT_STREAM:
            stream = video_stream(container)
            yield from _timed(container.demux(stream), stream, container, timeline)
            return
        end = yield from _transport_recording(container, timeline)
    while end:
        try:
            container = _open(file, _TRANSPORT_STREAM, skip_initial_bytes=str(end))
        except (av.EOFError, av.InvalidDataError):  # only the rest of the last frame was left
            return
        with container:
            end = yield from _transport_recording(container, timeline)


def _open(file: BinaryIO, demuxer: str | None = None, **options: str) -> InputContainer:
    file.seek(0)
    return open_input(file, demuxer, _OPTIONS | options)


def _transport_recording(container: InputContainer, timeline: Timeline) -> Generator[TimedFrame, None, int]:
    """The frames up to the start of another recording. Returns where to go on reading, or 0."""
    end = 0

    def packets(stream: VideoStream) -> Iterator["av.Packet[VideoStream]"]:
        nonlocal end
        last_time = None
        for packet in container.demux(stream):
            if packet.dts is not None and packet.time_base:
                time = float(packet.dts * packet.time_base)
                if last_time is not None and _starts_recording(packet, time - last_time):
                    flush = cast("av.Packet[VideoStream]", av.Packet())  # an empty one drains the decoder
                    flush.stream, flush.time_base = stream, packet.time_base
                    yield flush
                    return
                last_time = time
            if packet.pos is not None:
                end = packet.pos + _TRANSPORT_PACKET_BYTES
            yield packet

    if streams := [
        each for each in container.streams.video if each.codec_context and each.codec_context.width
    ]:
        stream = video_stream(container, streams[0])
        yield from _timed(packets(stream), stream, container, timeline)
    elif not timeline.has_started:
        video_stream(container)  # says what is wrong
    return end


def _starts_recording(packet: "av.Packet[VideoStream]", step: float) -> bool:
    """Opening anew loses the frames up to the next key frame, so a clock's jitter must not cause it."""
    return Timeline.is_jump(step) and (packet.is_keyframe or abs(step) > _MOST_JITTER_SECONDS)


def _timed(
    packets: Iterator["av.Packet[VideoStream]"],
    stream: VideoStream,
    container: InputContainer,
    timeline: Timeline,
) -> Iterator[TimedFrame]:
    calendar = CaptureTimes(container)
    for packet in packets:
        for frame in decoded(packet):
            time, after_break = timeline.place(frame, stream, container)
            yield TimedFrame(time, calendar.captured(frame, time), after_break, frame, stream)
