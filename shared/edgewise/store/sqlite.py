"""A SQLite file that threads share."""

import sqlite3
import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from queue import SimpleQueue
from typing import Any

from edgewise.errors import UnavailableError


class Database:
    """Commits are on disk when they return, and reads never wait for them."""

    def __init__(self, path: Path, schema: str, readers: int = 1) -> None:
        self._path = path
        self._write_lock = threading.Lock()
        self._readers: SimpleQueue[sqlite3.Connection] = SimpleQueue()
        self._reader_count = readers
        with self._explained():
            self._writer = sqlite3.connect(path, check_same_thread=False)
            self._writer.executescript(
                "PRAGMA auto_vacuum = FULL; PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;"
                f"PRAGMA journal_size_limit = {8 << 20}; {schema}"
            )
            for _ in range(readers):
                self._readers.put(sqlite3.connect(path, check_same_thread=False))

    def read(self, sql: str, values: Sequence[Any] = ()) -> list[Any]:
        with self._reader() as reader, self._explained():
            return reader.execute(sql, values).fetchall()

    def write(self, sql: str, rows: Sequence[Sequence[Any]]) -> int:
        """Run `sql` for each row in one transaction, and count the changes."""
        with self._write_lock, self._explained(), self._writer:
            return self._writer.executemany(sql, rows).rowcount

    def close(self) -> None:
        with self._write_lock, ExitStack() as taken:
            for _ in range(self._reader_count):
                taken.enter_context(self._reader()).close()
            self._writer.close()

    @contextmanager
    def _reader(self) -> Iterator[sqlite3.Connection]:
        reader = self._readers.get()
        try:
            yield reader
        finally:
            self._readers.put(reader)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            raise UnavailableError(f"cannot use {self._path}: {error}") from error


def one_of(column: str, values: Sequence[Any]) -> str:
    return f"{column} IN ({', '.join('?' * len(values))})"
