"""The whole of Edgewise in one process and one data folder."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from edgewise.analysis.stages import practice_picture
from edgewise.engine.generations import Generations
from edgewise.engine.ingest import Ingest
from edgewise.engine.intake import Intake
from edgewise.engine.keeper import Keeper
from edgewise.engine.local_pipeline import LocalPipeline, analyse
from edgewise.errors import EdgewiseError
from edgewise.protocol.api import Api
from edgewise.runtime.periodic import Periodic
from edgewise.runtime.workers import Workers
from edgewise.store.blobs import Blobs, FolderBlobs
from edgewise.store.edge_vectors import EdgeStore
from edgewise.store.folder import DataFolder
from edgewise.store.pictures import Pictures
from edgewise.store.sqlite_catalogue import SqliteCatalogue
from edgewise.v1.pipeline_pb2 import Picture


def open_keeper(
    folder: DataFolder,
    blobs: Blobs,
    workers: Workers,
    profile: str | None = None,
    parameters: Mapping[str, Any] | None = None,
    model_folders: tuple[Path, ...] = (),
) -> Keeper:
    """A keeper on the embedded stores of a folder that this process holds."""
    blobs.make_room()
    interrupted = folder.begin()
    catalogue = SqliteCatalogue(folder.path / "catalogue.db")
    generations = Generations(catalogue, EdgeStore(folder.path / "vectors"), model_folders, folder.models)
    keeper = Keeper(catalogue, Pictures(blobs), generations, workers)
    try:
        keeper.open_index(profile, parameters)
    except BaseException:
        keeper.close()
        raise
    if interrupted:
        with suppress(EdgewiseError):  # a full disk or broken vectors must not block deleting or reindexing
            keeper.ledger.finish_deletes(older_than=0)
            keeper.ledger.repair()
    return keeper


class Embedded:
    def __init__(
        self,
        folder: DataFolder,
        profile: str | None = None,
        workers: int | None = None,
        parameters: Mapping[str, Any] | None = None,
        model_folders: tuple[Path, ...] = (),
    ) -> None:
        self._folder = folder
        self._workers = Workers(workers)
        blobs = FolderBlobs(folder.path / "blobs")
        self.keeper = open_keeper(folder, blobs, self._workers, profile, parameters, model_folders)
        ledger = self.keeper.ledger
        self._pipeline = LocalPipeline(self._workers, ledger)
        self.intake = Intake(ledger, ledger.pictures, self._pipeline, self._workers)
        self._ingest = Ingest(self.intake, self.keeper.search, concurrency=2 * self._workers.count + 8)
        self.api = Api(self._ingest, self.keeper.search, self.keeper.alerts)
        self.keeper.start_jobs()
        self._resender = Periodic("resending", self._ingest.resend_overdue, 0.5)

    def warm_up(self) -> None:
        """Get every worker and every search mode ready, as a server does before it takes calls."""
        generations = self.keeper.ledger.generations
        picture = Picture(jpeg=practice_picture(), recipe=generations.active().recipe.to_json())
        for result in [
            analyse(self._workers, picture, generations.model_folders) for _ in range(self._workers.count)
        ]:
            result.result()
        self.keeper.warm_up()

    def close(self) -> None:
        self._pipeline.close()
        self._workers.close()
        self._resender.stop()
        self._ingest.close()
        generations = self.keeper.ledger.generations
        with suppress(EdgewiseError):
            if retired := generations.retired_for(0):  # no query is left that could be reading them
                generations.drop(retired)
        self.keeper.close()
        self._folder.end()
