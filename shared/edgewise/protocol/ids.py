"""Where ids and versions come from."""

import hashlib
import socket
import time

from edgewise.protocol.filters import term
from edgewise.v1.image_pb2 import File, Image


def upload_id(source: str, name: str, digest: bytes) -> str:
    return _hashed("upload", source, name, digest)


def file_id(host: str, path: bytes) -> str:
    return _hashed("file", host, path, "0.000")  # the last part is in every stored id


def part_id(item_id: str, slot: str) -> str:
    """The first or only part has the id of its item."""
    return _hashed("part", item_id, slot) if slot else item_id


def frame_slot(clip_seconds: float) -> str:
    return f"{clip_seconds:.3f}" if clip_seconds else ""


def stamp_digest(file: File) -> bytes:
    """Stands for the content of a video that format 1 stored, which kept no digest of the whole file."""
    return hashlib.sha256(b"%d %d" % (file.size, file.modified_ns)).digest()


def frame_id(camera: str, capture_microseconds: int) -> str:
    return _hashed("frame", camera, str(capture_microseconds))


def place_in_stream(image: Image) -> tuple[int, int] | None:
    """A number for the camera or the clip that a frame is from, and its microsecond there.

    A photo has none.
    """
    if image.live:
        return term("camera", image.source), image.capture_time.ToMicroseconds()
    if image.HasField("clip_seconds"):
        return term("clip", f"{image.item_id} {image.file.modified_ns}"), round(image.clip_seconds * 1e6)
    return None


def default_source(image: Image) -> str:
    return "files" if image.HasField("file") else "uploads"


def recorded_host(host: str) -> str:
    """This machine's own files are recorded under no name, so that renaming or moving it doubles nothing."""
    return "" if host == socket.gethostname() else host


def version_at(seconds_ago: float = 0) -> int:
    """A version is a time in microseconds. It tells an age, but never an order: clocks step."""
    return time.time_ns() // 1000 - round(seconds_ago * 1e6)


def _hashed(*parts: str | bytes) -> str:
    hashes = (hashlib.sha256(part.encode() if isinstance(part, str) else part).digest() for part in parts)
    return hashlib.sha256(b"".join(hashes)).hexdigest()[:20]
