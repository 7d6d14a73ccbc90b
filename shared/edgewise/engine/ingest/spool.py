"""Where large uploads wait while they arrive."""

import tempfile
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import IO

from edgewise.errors import OverloadedError
from edgewise.store.disk import explained

MAX_SPOOLED_BYTES = 2 << 30


class Spool:
    """Temporary files without names, so a crash leaves none behind. Only bytes that have come count."""

    def __init__(self) -> None:
        self._total = 0
        self._counting = threading.Lock()

    @contextmanager
    def holding(self, pieces: Iterable[bytes]) -> Iterator[IO[bytes]]:
        size = 0
        try:
            with explained("a temporary file"), tempfile.TemporaryFile() as file:
                for piece in pieces:
                    size += len(piece)
                    if self._count(len(piece)) > MAX_SPOOLED_BYTES:
                        raise OverloadedError("too many large uploads are under way: try again shortly")
                    file.write(piece)
                file.seek(0)
                yield file
        finally:
            self._count(-size)

    def _count(self, change: int) -> int:
        with self._counting:
            self._total += change
            return self._total
