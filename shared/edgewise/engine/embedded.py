"""The whole of Edgewise in one process and one data folder."""

from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from edgewise.analysis.stages import analyse, practice_picture
from edgewise.engine.ingest.admission import Admission
from edgewise.engine.ingest.local_pipeline import LocalPipeline
from edgewise.engine.ingest.uploads import IngestService
from edgewise.engine.opening import open_folder
from edgewise.errors import EdgewiseError
from edgewise.protocol.api import Api
from edgewise.runtime.periodic import Periodic
from edgewise.runtime.workers import Workers
from edgewise.store.folder import DataFolder
from edgewise.v1.pipeline_pb2 import Picture


class Embedded:
    def __init__(
        self,
        folder: DataFolder,
        profile: str | None = None,
        workers: int | None = None,
        parameters: Mapping[str, Any] | None = None,
        model_folders: tuple[Path, ...] = (),
    ) -> None:
        self._workers = Workers(workers)
        self.backend = backend = open_folder(folder, self._workers, profile, parameters, model_folders)
        with suppress(EdgewiseError):  # no upload of the last holder's is still under way
            backend.cleaner.abandon_keys(only_expired=False)
            backend.cleaner.remove_pictures()
            backend.cleaner.publish_changes()
        self._pipeline = LocalPipeline(self._workers, backend.writer, backend.generations.model_folders)
        self.admission = Admission(
            backend.ledger, backend.search, backend.pictures, self._pipeline, self._workers
        )
        self._ingest = IngestService(self.admission, backend.search, concurrency=2 * self._workers.count + 8)
        self.api = Api(self._ingest, backend.search, backend.alerts)
        backend.start_jobs()
        self._resender = Periodic("resending", self._ingest.resend_overdue, 0.5)

    def warm_up(self) -> None:
        """Get every worker and every search mode ready, as a server does before it takes calls."""
        generations = self.backend.generations
        picture = Picture(jpeg=practice_picture(), recipe=generations.active().recipe_json)
        for result in [
            analyse(self._workers, picture, generations.model_folders) for _ in range(self._workers.count)
        ]:
            result.result()
        self.backend.warm_up()

    def close(self) -> None:
        backend = self.backend
        self._pipeline.close()
        self._workers.close()
        self._resender.stop()
        self._ingest.close()
        backend.stop_jobs()
        for last_step in (
            backend.checker.catch_up,
            partial(backend.cleaner.abandon_keys, only_expired=False),
            backend.cleaner.catch_up,
            partial(backend.generations.drop_retired, 0),  # no query is left that could be reading them
        ):
            with suppress(EdgewiseError):  # the next holder goes on with it
                last_step()
        backend.close()
