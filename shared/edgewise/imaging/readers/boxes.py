"""The boxes that HEIC, AVIF and JPEG XL files are made of."""

from collections.abc import Iterator
from typing import IO

_MOST_BOXES = 1_000
_LARGEST_READ = 1 << 20


def boxes(file: IO[bytes]) -> Iterator[tuple[bytes, bytes]]:
    """The type of each box at the top level, and the start of its content."""
    position = 0
    for _ in range(_MOST_BOXES):
        file.seek(position)
        if len(header := file.read(8)) < 8:
            return
        length = int.from_bytes(header[:4])
        end = position + (int.from_bytes(file.read(8)) if length == 1 else length or 1 << 40)
        yield header[4:], file.read(min(max(0, end - file.tell()), _LARGEST_READ))
        position = min(end, 1 << 40)
