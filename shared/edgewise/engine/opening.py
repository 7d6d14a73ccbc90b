"""Opening an index's stores, whatever an earlier release or an accident left there."""

import shutil
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any

from edgewise.engine.backend import Backend, Stores
from edgewise.errors import RecipeError
from edgewise.protocol.filters import EVERYTHING
from edgewise.runtime.workers import Workers
from edgewise.store.blobs.folder import FolderBlobs
from edgewise.store.blobs.interface import Blobs
from edgewise.store.catalogue.database import Catalogue, lost_catalogue
from edgewise.store.folder import FORMAT_VERSION, DataFolder
from edgewise.store.migrations.format_1 import import_index
from edgewise.store.migrations.format_1_folder import Format1Folder
from edgewise.store.vectors.embedded import EmbeddedStore

if TYPE_CHECKING:
    from edgewise.store.vectors.server import QdrantServer


def open_folder(
    folder: DataFolder,
    workers: Workers,
    profile: str | None = None,
    parameters: Mapping[str, Any] | None = None,
    model_folders: tuple[Path, ...] = (),
    blobs: Blobs | None = None,
) -> Backend:
    """A backend on the stores of a folder that this process holds. `blobs` may be elsewhere."""
    version, old = folder.begin(), Format1Folder(folder.path)
    if version != FORMAT_VERSION and old.is_in_place():
        old.require_room()
        old.move_aside()
    must_exist = version is not None and not old.is_unimported()
    if must_exist and not (folder.catalogue.exists() and folder.catalogue.stat().st_size):
        raise lost_catalogue(f"{folder.catalogue} is missing or empty")
    if old.is_unimported():
        folder.mark()  # from here on, the release that wrote it refuses it

    with ExitStack() as on_error:
        catalogue = Catalogue.in_file(folder.catalogue)
        on_error.callback(catalogue.close)
        catalogue.migrate()
        blobs = blobs or _own_blobs(folder, catalogue)
        stores = Stores(catalogue, EmbeddedStore(folder.vectors), blobs, False, folder.models, folder.ballast)
        backend = Backend(stores, workers, model_folders)
        on_error.callback(backend.close)
        if old.is_unimported():
            on_error.callback(old.close)
            import_index(old, catalogue, stores.vectors, blobs)
        if not backend.generations.exist():
            for unfinished in folder.vectors.iterdir():
                shutil.rmtree(unfinished)
        backend.open_index(profile, parameters)
        folder.mark()
        folder.ballast.regain(only_with_room=True)
        on_error.pop_all()
    return backend


def open_shared(
    backend: Backend, server: "QdrantServer", profile: str | None, parameters: Mapping[str, Any] | None
) -> None:
    """Get PostgreSQL and a Qdrant server ready. Of replicas that start together, one does it for all."""
    from edgewise.store.migrations.format_1_server import Format1Server  # embedded mode loads no client

    with backend.catalogue.alone():
        backend.catalogue.migrate()
        if (old := Format1Server(server)).is_unimported():
            import_index(old, backend.catalogue, server, backend.pictures.blobs)
        backend.open_index(profile, parameters)


def _own_blobs(folder: DataFolder, catalogue: Catalogue) -> FolderBlobs:
    if not folder.blobs.exists():
        with catalogue.reading() as tables:
            if tables.parts.any(EVERYTHING):
                raise RecipeError(
                    f"{folder.blobs} is missing, with every stored picture: put it back, or make it an empty "
                    "folder to go on searching without pictures, and without the means to reindex"
                )
    return FolderBlobs(folder.blobs)
