"""Adding the files that arrive in watched folders."""

import logging
import threading
from collections.abc import Sequence
from pathlib import Path

from edgewise.client.results import AddResult
from edgewise.client.session import Session
from edgewise.errors import EdgewiseError, InvalidInputError
from edgewise.sources.folders import FoundFile
from edgewise.sources.watching import watch

log = logging.getLogger(__name__)

_RETRY_SECONDS = 5


class FolderFeed:
    def __init__(self, folders: Sequence[Path], session: Session) -> None:
        for folder in folders:
            if folder.is_file():
                raise InvalidInputError(f"{folder} is a file, and only a folder can be watched")
        self._session = session
        self._stopped = threading.Event()
        self._threads = [
            threading.Thread(target=self._feed, args=[folder], daemon=True) for folder in folders
        ]
        for thread in self._threads:
            thread.start()

    def close(self) -> None:
        self._stopped.set()
        for thread in self._threads:
            thread.join(1)  # a batch under way ends with the engine, and the next start finds its files again

    def _feed(self, folder: Path) -> None:
        for files in watch(folder, self._stopped):
            while not self._stopped.is_set() and not self._added(files):
                self._stopped.wait(_RETRY_SECONDS)

    def _added(self, files: list[FoundFile]) -> bool:
        try:
            self._session.add(files, wait=False, on_result=_log_failure, skip_deleted=True)
        except EdgewiseError as error:
            if not self._stopped.is_set():
                log.warning("new files have to wait: %s", error)
            return False
        return True


def _log_failure(result: AddResult) -> None:
    if not result.ok:
        log.warning("%s failed: %s", result.name, result.error, extra={"image_id": result.id})
