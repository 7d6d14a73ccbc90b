"""Synthetic footage from a fixed camera."""

import av
import cv2
import numpy as np


def backdrop(width=768, height=432):
    patches = np.random.default_rng(0).integers(60, 170, (9, 16, 3), dtype=np.uint8)
    return cv2.resize(patches, (width, height), interpolation=cv2.INTER_CUBIC)


def with_object(rgb, x, y, size=40, colour=(250, 30, 30)):
    return cv2.rectangle(rgb.copy(), (x, y), (x + size - 1, y + size - 1), colour, cv2.FILLED)


def with_clock(rgb, seconds, corner=(12, 30), scale=0.8):
    text = f"2026-03-01 14:{int(seconds) // 60 % 60:02}:{int(seconds) % 60:02}"
    return cv2.putText(rgb.copy(), text, corner, cv2.FONT_HERSHEY_SIMPLEX, scale, (255, 255, 255), 2)


def traffic(count=20, width=320, height=180):
    """Frames in which a red square crosses the scene."""
    scene = backdrop(width, height)
    return [with_object(scene, index * (width - 40) // count, height // 2) for index in range(count)]


def panning(count=20, width=160, height=90):
    """Frames of a camera that never rests, each unlike the last."""
    patches = np.random.default_rng(0).integers(0, 256, (9, 16 + count, 3), dtype=np.uint8)
    return [
        cv2.resize(patches[:, n : n + 16], (width, height), interpolation=cv2.INTER_CUBIC)
        for n in range(count)
    ]


def add_video(container, frames, rate, codec="libx264"):
    """A stream for `frames`, with a key frame every second."""
    options = {"preset": "ultrafast", "tune": "zerolatency"} if codec in ("libx264", "libx265") else {}
    stream = container.add_stream(codec, rate, options)
    stream.height, stream.width = frames[0].shape[:2]
    stream.codec_context.gop_size, stream.codec_context.thread_count = rate, 1
    return stream


def encode(stream, rgb, index):
    frame = av.VideoFrame.from_ndarray(rgb, "rgb24")
    frame.pts = index
    return stream.encode(frame)


def write_video(path, frames, rate=10, codec="libx264", prepare=lambda stream: None, **options):
    with av.open(str(path), "w", options=options) as container:
        stream = add_video(container, frames, rate, codec)
        prepare(stream)
        for index, rgb in enumerate(frames):
            container.mux(encode(stream, rgb, index))
        container.mux(stream.encode())
    return path
