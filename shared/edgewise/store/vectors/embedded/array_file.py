"""Named arrays in one file: their bytes, a table of contents in JSON, and that table's length."""

import json
import mmap
from collections.abc import Iterable
from pathlib import Path
from typing import BinaryIO

import numpy as np

from edgewise.vision.arrays import Array

_ALIGNMENT = 64
_LENGTH_BYTES = 8
#: A smaller file is read whole, since each mapped one keeps a file descriptor open.
_MAPPED_BYTES = 4 << 20


def write_arrays(file: BinaryIO, arrays: Iterable[tuple[str, Array]]) -> None:
    """They are taken one by one, so that not all are in memory at once. The first starts the file."""
    contents, offset = {}, 0
    for name, array in arrays:
        contents[name] = array.dtype.str, array.shape, offset
        offset += file.write(np.ascontiguousarray(array).data)
        offset += file.write(bytes(-offset % _ALIGNMENT))
    table = json.dumps(contents).encode()
    file.write(table + len(table).to_bytes(_LENGTH_BYTES))


def read_arrays(path: Path) -> dict[str, Array]:
    """They are read-only. A file that was cut short raises ValueError."""
    with path.open("rb") as file:
        is_large = path.stat().st_size > _MAPPED_BYTES
        data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) if is_large else file.read()
    table_start = len(data) - _LENGTH_BYTES - int.from_bytes(data[-_LENGTH_BYTES:])
    if table_start <= 0:
        raise ValueError("it has no table of contents")
    contents = json.loads(data[table_start:-_LENGTH_BYTES])
    return {name: np.ndarray(shape, dtype, data, offset) for name, (dtype, shape, offset) in contents.items()}
