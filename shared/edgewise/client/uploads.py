"""The forms in which a caller may give pictures to add."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import IO, Any, TypeAlias

import cv2
import numpy as np
from numpy.typing import NDArray

from edgewise.client.arguments import in_memory
from edgewise.client.metadata import Metadata
from edgewise.errors import InvalidInputError
from edgewise.imaging.decode import from_array
from edgewise.imaging.opening import MAX_BYTES, MAX_SIDE
from edgewise.protocol import limits
from edgewise.sources.folders import FoundFile, Scan


@dataclass(frozen=True)
class Upload:
    """A file's bytes or an array of pixels, with details of its own."""

    data: bytes | IO[bytes] | NDArray[Any]
    name: str = ""
    #: Adding again under the same id replaces the picture.
    id: str = ""
    source: str = ""
    labels: Iterable[str] = ()
    captured: datetime | None = None
    metadata: Metadata | None = None


Addable: TypeAlias = str | os.PathLike[str] | bytes | IO[bytes] | NDArray[Any] | Upload | FoundFile


def each_picture(pictures: Any) -> Iterator[FoundFile | Upload]:
    """One picture or many, with each folder's files in its place."""
    for picture in [pictures] if _is_single(pictures) else pictures:
        if isinstance(picture, FoundFile):
            yield picture
        elif isinstance(picture, str | os.PathLike):
            yield from Scan([picture])
        else:
            upload = picture if isinstance(picture, Upload) else Upload(picture, _file_name(picture))
            data = in_memory(upload.data)
            # A capture loop may fill the same array again before we have sent it.
            yield replace(upload, data=data.copy() if isinstance(data, np.ndarray) else data)


def file_bytes(upload: Upload) -> bytes:
    """An array becomes a PNG."""
    data = upload.data
    if isinstance(data, np.ndarray):
        bgr = cv2.cvtColor(from_array(data, MAX_SIDE).pixels, cv2.COLOR_RGB2BGR)
        data = cv2.imencode(".png", bgr)[1].tobytes()
    elif not isinstance(data, bytes):
        raise InvalidInputError(
            f"expected a path, bytes or an array of pixels, but got {type(data).__name__}"
        )
    limits.within("its size in bytes", len(data), MAX_BYTES)
    return data


def held_bytes(picture: FoundFile | Upload) -> int:
    data = picture.data if isinstance(picture, Upload) else None
    return len(data) if isinstance(data, bytes) else getattr(data, "nbytes", 0)


def _file_name(picture: Any) -> str:
    """An open file's name, which may also be a number."""
    name = getattr(picture, "name", None)
    return Path(name).name if isinstance(name, str) else ""


def _is_single(pictures: Any) -> bool:
    if isinstance(pictures, np.ndarray):
        return pictures.ndim != 4
    iterable_one = isinstance(pictures, str | bytes | bytearray | memoryview | os.PathLike | FoundFile)
    return iterable_one or hasattr(pictures, "read") or not isinstance(pictures, Iterable)
