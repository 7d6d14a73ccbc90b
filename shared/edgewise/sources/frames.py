"""Decoding a video stream's packets to upright pixels, for files and cameras alike."""

from fractions import Fraction
from typing import Any, BinaryIO

import av
import cv2
import numpy as np
from av.video.reformatter import Interpolation
from av.video.stream import VideoStream

from edgewise.errors import InvalidInputError
from edgewise.imaging.exif import Orientation
from edgewise.imaging.hdr import HLG, PQ, to_sdr
from edgewise.vision.arrays import Array

MAX_FRAME_PIXELS = 8192 * 8192
DECODER_OPTIONS = {"max_pixels": str(MAX_FRAME_PIXELS), "threads": "1"}
#: PyAV 18, the last for Python 3.11, must be told to accept tags that are not UTF-8. Later ones always do.
_ANY_TAGS: dict[str, Any] = {"metadata_errors": "replace"} if av.__version__.startswith("18.") else {}
_WIDEST_PIXEL = 4
_EXACT = Interpolation.BILINEAR | Interpolation.ACCURATE_RND | Interpolation.FULL_CHR_H_INT


def open_input(
    source: str | BinaryIO, demuxer: str | None, options: dict[str, str], timeout: float | None = None
) -> av.container.InputContainer:
    container: av.container.InputContainer = av.open(
        source, "r", demuxer, options, timeout=timeout, **_ANY_TAGS
    )
    return container


def video_stream(container: av.container.InputContainer, chosen: VideoStream | None = None) -> VideoStream:
    """The container's main video, or the `chosen` one, set to decode on one thread within the pixel limit."""
    stream = chosen or container.streams.best("video")
    if not isinstance(stream, VideoStream):
        raise InvalidInputError("it holds no video")
    if stream.codec_context is None:
        raise InvalidInputError("its video is in a coding that cannot be decoded")
    stream.codec_context.options = dict(DECODER_OPTIONS)
    return stream


def decoded(packet: "av.Packet[VideoStream]") -> list[av.VideoFrame]:
    """The frames that `packet` completes. A damaged one gives none, and the next key frame recovers."""
    try:
        return packet.decode()
    except av.FFmpegError:
        return []


def upright_rgb(frame: av.VideoFrame, stream: VideoStream) -> Array:
    """The frame as a player shows it: in sRGB, deinterlaced, with square pixels, and turned as it asks."""
    picture = _top_field(frame) if frame.interlaced_frame and frame.height > 1 else frame
    rounding = _EXACT if frame.color_trc in (PQ, HLG) else None  # their steep curves magnify each error
    signal = picture.to_ndarray(format="rgb24", interpolation=rounding, threads=1)
    rgb = to_sdr(signal, frame.color_trc, frame.color_primaries)
    aspect = float(stream.sample_aspect_ratio or 1)
    width = (
        max(1, round(frame.width * aspect)) if 1 / _WIDEST_PIXEL <= aspect <= _WIDEST_PIXEL else frame.width
    )
    if rgb.shape[:2] != (frame.height, width):
        rgb = cv2.resize(rgb, (width, frame.height))
    return np.require(_orientation(frame).upright(rgb), requirements=["C", "W"])


def _top_field(frame: av.VideoFrame) -> av.VideoFrame:
    """The even lines, which show one moment. Unlike a deinterlacing filter, this needs no other frame."""
    graph = av.filter.Graph()
    graph.threads = 1
    source = graph.add_buffer(None, frame.width, frame.height, frame.format, time_base=Fraction(1))
    graph.link_nodes(source, graph.add("field", "top"), graph.add("buffersink")).configure()
    graph.vpush(frame)
    return graph.vpull()


def _orientation(frame: av.VideoFrame) -> Orientation:
    matrix = frame.side_data.get("DISPLAYMATRIX")
    if matrix is None:
        return Orientation()
    a, b, _, c, d = np.frombuffer(bytes(matrix), np.int32)[:5].tolist()  # (x, y) goes to (ax + cy, bx + dy)
    return Orientation(True, c < 0, b < 0) if abs(b) > abs(a) else Orientation(False, a < 0, d < 0)
