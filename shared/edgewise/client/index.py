"""An index in a folder on this machine."""

import atexit
import logging
import os
import secrets
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from edgewise.client.session import Session
from edgewise.errors import NotFoundError, UnavailableError, check_profile
from edgewise.protocol import wire
from edgewise.protocol.access import Access
from edgewise.protocol.api import Api
from edgewise.protocol.connection import Connection
from edgewise.protocol.server import create_server
from edgewise.protocol.stubs import RemoteSearch, remote_api
from edgewise.store.folder import DataFolder, Holder
from edgewise.v1.search_pb2 import CheckFilesRequest

if TYPE_CHECKING:
    from edgewise.engine.embedded import Embedded

log = logging.getLogger(__name__)

_ANSWER_SECONDS, _SILENCE_SECONDS = 3, 10
_STARTING_SECONDS = 900  # a holder that has no address yet may be downloading a model


class Index(Session):
    """Opens the index in the folder `data`, and creates it if need be.

    One process holds a folder at a time. Any other works through that one, and takes over when it leaves.

    `profile` ("full", the default, "deep" or "classic") and `parameters` make a new index's recipe; an
    existing one keeps its own. `workers` limits the processes that analyse pictures, by default one for each
    core. `models` is a folder of trained models or network weights.
    """

    def __init__(
        self,
        data: str | os.PathLike[str] = "edgewise-data",
        profile: str | None = None,
        *,
        workers: int | None = None,
        parameters: Mapping[str, Any] | None = None,
        models: str | os.PathLike[str] | None = None,
        create: bool = True,
    ) -> None:
        self.folder = DataFolder(Path(data))
        if not create and not self.folder.has_index():
            raise NotFoundError(f"there is no index in {self.folder.path}: make one with `edgewise index`")
        #: Set while this process is the one that holds the folder.
        self.engine: Embedded | None = None
        self._start_engine: Callable[[], Embedded] = lambda: _embedded(
            self.folder, profile, workers, parameters, models
        )
        self._attached = ExitStack()
        self._attaching = threading.Lock()
        self._holder: Holder | None = None
        self._attach()
        atexit.register(self.close)
        if profile and not self.engine:
            with ExitStack() as on_error:
                on_error.callback(self.close)
                check_profile(self.status().profile, profile)
                on_error.pop_all()

    def close(self) -> None:
        with self._attaching:
            self._closed = True
            self._attached.close()
        atexit.unregister(self.close)

    def _hold_or_join(self) -> bool:
        """True once this process holds the folder, and False once it works through the one that does."""
        start = silent_since = time.monotonic()
        has_told = False
        while not self.folder.try_to_hold():
            if not (holder := self.folder.holder()):
                silent_since = time.monotonic()  # it is starting or stopping
            elif self._join(holder):
                return False
            if (
                time.monotonic() - silent_since > _SILENCE_SECONDS
                or time.monotonic() - start > _STARTING_SECONDS
            ):
                raise UnavailableError(
                    f"another process holds {self.folder.path}, and does not answer: resume it, or end it"
                )
            if not has_told and (has_told := time.monotonic() - start >= _ANSWER_SECONDS):
                log.warning("Waiting for the process that holds %s.", self.folder.path)
            time.sleep(0.05)
        return True

    def _attach(self) -> None:
        if not self._hold_or_join():
            return
        with ExitStack() as stack:
            stack.callback(self.folder.release)
            engine = self._start_engine()
            stack.callback(engine.close)
            # The key is in a file that only this user can read.
            key = secrets.token_urlsafe(24)
            server, port = create_server(
                dict(zip(wire.PUBLIC, engine.api, strict=True)), "127.0.0.1:0", Access((), (key,))
            )
            server.start()
            stack.callback(server.stop, None)
            stack.callback(self.folder.withdraw)
            self.folder.announce(Holder(f"127.0.0.1:{port}", key))
            self.engine, self.api = engine, engine.api
            self._attached.push(stack.pop_all())

    def _join(self, holder: Holder) -> bool:
        connection = Connection(holder.address, holder.key)
        with suppress(UnavailableError):
            RemoteSearch(connection, _ANSWER_SECONDS).check_files(CheckFilesRequest())
            self._attached.callback(connection.close)
            self._holder, self.api = holder, remote_api(connection)
            return True
        connection.close()
        return False

    def _recover(self, failed: Api) -> bool:
        with self._attaching:
            if self._closed:
                return False
            if failed is not self.api:
                return True  # another thread has seen to it
            if self.engine or self.folder.is_held_by(self._holder):
                return False
            self._attached.close()
            self._attach()
            return True


def _embedded(
    folder: DataFolder,
    profile: str | None,
    workers: int | None,
    parameters: Mapping[str, Any] | None,
    models: str | os.PathLike[str] | None,
) -> "Embedded":
    from edgewise.engine.embedded import Embedded  # a guest never loads the engine

    return Embedded(
        folder, profile, workers, parameters, (Path(models).expanduser().absolute(),) if models else ()
    )
