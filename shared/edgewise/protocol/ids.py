"""Where ids and versions come from."""

import hashlib
import socket
import time

from edgewise.v1.image_pb2 import Image


def upload_id(source: str, name: str, digest: bytes) -> str:
    return _hashed("upload", source, name, digest)


def file_id(host: str, path: bytes, clip_seconds: float = 0) -> str:
    """A video's first frame has the id of the file itself."""
    return _hashed("file", host, path, f"{clip_seconds:.3f}")


def frame_id(camera: str, capture_microseconds: int) -> str:
    return _hashed("frame", camera, str(capture_microseconds))


def recorded_host(host: str) -> str:
    """This machine's own files are recorded under no name, so that renaming or moving it doubles nothing."""
    return "" if host == socket.gethostname() else host


def next_version(known: Image | None = None) -> int:
    """The time in microseconds, or more where a clock ran ahead."""
    return max(time.time_ns() // 1000, known.version + 1 if known else 0)


def version_at(seconds_ago: float) -> int:
    return next_version() - round(seconds_ago * 1e6)


def _hashed(*parts: str | bytes) -> str:
    hashes = (hashlib.sha256(part.encode() if isinstance(part, str) else part).digest() for part in parts)
    return hashlib.sha256(b"".join(hashes)).hexdigest()[:20]
