"""Connections and transactions. Nothing else in the catalogue differs between SQLite and PostgreSQL."""

import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from edgewise.errors import EdgewiseError, RecipeError, UnavailableError
from edgewise.store.catalogue.alerts import Alerts
from edgewise.store.catalogue.documents import Documents
from edgewise.store.catalogue.events import Events
from edgewise.store.catalogue.garbage import Garbage
from edgewise.store.catalogue.items import Items
from edgewise.store.catalogue.parts import Parts
from edgewise.store.catalogue.records import Records
from edgewise.store.catalogue.tracks import Tracks
from edgewise.store.disk import disk_full
from edgewise.store.migrations import schema

_CONNECTIONS = 10
_WRITING_LOCK, _OPENING_LOCK = 0x65_64_67_65, 0x77_69_73_65  # any two numbers that are ours
#: How often to look for the events of other replicas, where there can be any.
_POLL_SECONDS = {"postgresql": 0.05, "sqlite": 1.0}
_PRAGMAS = f"""
    PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON;
    PRAGMA secure_delete = ON; PRAGMA journal_size_limit = {8 << 20};
"""
_POSTGRES_OPTIONS = {
    "connect_timeout": 10,
    "keepalives_idle": 10,
    "keepalives_interval": 5,
    "tcp_user_timeout": 30_000,
    # A replica that hangs within a transaction must not keep the others from writing.
    "options": "-c idle_in_transaction_session_timeout=30s",
}


class Tables:
    """The catalogue, through one connection."""

    def __init__(self, connection: sa.Connection) -> None:
        self.connection = connection
        self.items = Items(connection)
        self.parts = Parts(connection)
        self.tracks = Tracks(connection)
        self.records = Records(connection)
        self.garbage = Garbage(connection)
        self.events = Events(connection)
        self.alerts = Alerts(connection)
        self.documents = Documents(connection)


class Catalogue:
    """Writers take turns, over all processes, so sequences are in the order of commits. Readers never wait.

    A passing fault raises UnavailableError.
    """

    def __init__(self, engine: sa.Engine, name: str, take_turn: str) -> None:
        self._engine = engine
        self.dialect = engine.name
        self._name = name
        self._take_turn = take_turn
        self._turn = threading.Lock()
        self._news = threading.Condition()
        self._wakings = 0
        self._closed = False

    @classmethod
    def in_file(cls, path: Path) -> "Catalogue":
        def connect() -> sqlite3.Connection:
            connection = sqlite3.connect(path, timeout=1, isolation_level=None, check_same_thread=False)
            if not connection.execute("PRAGMA page_count").fetchone()[0]:
                connection.execute("PRAGMA auto_vacuum = FULL")  # a write, which no reader may wait for
            connection.executescript(_PRAGMAS)
            return connection

        engine = sa.create_engine("sqlite://", creator=connect, poolclass=sa.QueuePool, **_pool())
        return cls(engine, str(path), "BEGIN IMMEDIATE")

    @classmethod
    def on_postgres(cls, url: str, password: str | None = None) -> "Catalogue":
        address = sa.make_url(url).set(drivername="postgresql+psycopg", password=password)
        options = {name: value for name, value in _POSTGRES_OPTIONS.items() if name not in address.query}
        engine = sa.create_engine(address, connect_args=options, pool_pre_ping=True, **_pool())
        return cls(engine, f"PostgreSQL at {address.host}", f"SELECT pg_advisory_xact_lock({_WRITING_LOCK})")

    def migrate(self) -> None:
        """Create the tables, or bring them up to date."""
        with self.reading() as tables:
            if schema.is_current(tables.connection):
                return
        with self.writing() as tables:
            schema.upgrade(tables.connection)

    @contextmanager
    def reading(self) -> Iterator[Tables]:
        with self._explained(), self._engine.connect() as connection:
            yield Tables(connection)

    @contextmanager
    def writing(self) -> Iterator[Tables]:
        """One transaction, which is durable once the block ends."""
        with self._turn, self._explained(), self._engine.begin() as connection:
            connection.exec_driver_sql(self._take_turn)
            yield (tables := Tables(connection))
        if tables.events.appended:
            self.wake()

    @contextmanager
    def alone(self) -> Iterator[None]:
        """No other replica runs such a block meanwhile. Only PostgreSQL has replicas."""
        with self.reading() as tables:
            connection = tables.connection.execution_options(isolation_level="AUTOCOMMIT")
            try:
                connection.exec_driver_sql(f"SELECT pg_advisory_lock({_OPENING_LOCK})")
                yield
            finally:
                connection.invalidate()  # the lock ends with its connection

    def wake(self) -> None:
        """Have all who wait in `changes` look again."""
        with self._news:
            self._wakings += 1
            self._news.notify_all()

    def changes(self, seconds: float) -> Iterator[None]:
        """Yields at once, and then whenever the event log may have grown, until the time is up."""
        deadline = time.monotonic() + seconds
        while True:
            seen = self._wakings
            yield
            if not (left := deadline - time.monotonic()) > 0:
                return
            with self._news:
                if seen == self._wakings:
                    self._news.wait(min(left, _POLL_SECONDS[self.dialect]))

    def scrub(self) -> bool:
        """Empty SQLite's log, which still has the pages of deleted rows. False if a reader was in the way."""
        if self.dialect != "sqlite":
            return True
        with self._turn, self.reading() as tables:
            return not tables.connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").scalar()

    def close(self) -> None:
        with self._turn:
            self._closed = True
            self._engine.dispose()
        self.wake()

    @contextmanager
    def _explained(self) -> Iterator[None]:
        if self._closed:
            raise UnavailableError("the index has just been closed")
        try:
            yield
        except sa.exc.TimeoutError as error:
            raise UnavailableError(f"{self._name} is too busy") from error
        except sa.exc.DBAPIError as error:
            raise self._error_for(error.orig) from error

    def _error_for(self, fault: BaseException | None) -> EdgewiseError:
        code = getattr(fault, "sqlite_errorcode", 0) & 0xFF
        if code == sqlite3.SQLITE_FULL:
            return disk_full(fault)
        if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
            return lost_catalogue(f"{self._name} is damaged ({fault})")
        return UnavailableError(f"cannot use {self._name}: {fault}")


def lost_catalogue(problem: str) -> RecipeError:
    return RecipeError(
        f"{problem}. It held the profile, the alerts and their matches: put it back from a backup. Or move "
        "blobs/ alone into an empty folder and run `edgewise serve --data FOLDER --profile NAME`, which "
        "indexes every picture again, with its labels"
    )


def _pool() -> dict[str, Any]:
    return {"pool_size": _CONNECTIONS, "pool_use_lifo": True, "hide_parameters": True}
