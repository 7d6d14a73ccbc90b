"""Reading a video file in a process of its own, where a decoder's crash costs only that file."""

from collections.abc import Iterator
from contextlib import closing
from functools import partial
from pathlib import Path

from edgewise.errors import InvalidInputError
from edgewise.runtime.workers import Workers
from edgewise.sources.shots import Shot
from edgewise.sources.video import sample_video

_DEADLINE_SECONDS = 3_600  # for the next frame, which in a still scene can be far off
_open_clips: list[Iterator[Shot]] = []  # in the worker


def read_clip(video: bytes | Path) -> Iterator[Shot]:
    with closing(Workers(1, _DEADLINE_SECONDS)) as worker:
        worker.submit(partial(_open, video)).result()
        while frame := worker.submit(_next_frame).result():
            yield frame


def _open(video: bytes | Path) -> None:
    _open_clips.append(sample_video(video))


def _next_frame() -> Shot | None:
    if not _open_clips:  # this worker replaces one that died
        raise InvalidInputError("the video crashed its decoder")
    return next(_open_clips[0], None)
