"""Where ids and versions come from."""

import hashlib
import socket
import time

from edgewise.protocol.filters import term
from edgewise.v1.image_pb2 import KIND_TRACK, File, Image

VIEW_MARK = "/"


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


def live_track_id(run: str, number: int) -> str:
    return _hashed("track", run, str(number))


def track_slot(image: Image) -> str:
    """Of the track that a part belongs to. Its crops have the same, with a mark and a number."""
    return image.slot if image.kind == KIND_TRACK else image.slot.rpartition(VIEW_MARK)[0]


def view_slot(slot: str, view: int) -> str:
    """The slot of a track's crop, by its number. The number 0 is the track's own frame."""
    return f"{slot}{VIEW_MARK}{view}" if view else slot


def track_id(image: Image) -> str:
    """Of the track that it is a part of. Empty if it is part of none."""
    return part_id(image.item_id, track_slot(image)) if image.HasField("sighting") else ""


def place_of_match(image: Image) -> tuple[int, int] | None:
    """What an alert's match is filed under, so that the next can be held back: a track is all one place."""
    if image.HasField("sighting"):
        return term("track", f"{track_id(image)} {image.file.modified_ns}"), 0
    return place_in_stream(image)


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
