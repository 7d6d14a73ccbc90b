"""The cache of what is built from the networks' published files."""

import os
from collections.abc import Sequence
from pathlib import Path

from edgewise.errors import RecipeError
from edgewise.networks.download import published_file
from edgewise.networks.sources import WEIGHTS, Built, Source


def cache_folder() -> Path:
    default = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache") / "edgewise"
    return Path(os.environ.get("EDGEWISE_CACHE") or default).expanduser()


def cached_path(built: Built) -> Path:
    return cache_folder() / f"{_stem(built.source)}-{built.ending}"


def built_file(built: Built, folders: Sequence[Path] = ()) -> Path:
    """Where the file is, built if need be. Once it is there, nothing is written and nothing is fetched."""
    path = cached_path(built)
    if not os.path.exists(path):  # noqa: PTH110 (Path.exists raises in a folder that is closed to us)
        try:
            _build_once(built, folders, path)
        except OSError as error:
            raise RecipeError(
                f"cannot build {built.source.name} in {path.parent}: {error}. "
                f"Set EDGEWISE_CACHE to a folder that can be written, or use {built.source.alternative}"
            ) from error
    return path


def source_file(source: Source, name: str = WEIGHTS, folders: Sequence[Path] = ()) -> Path:
    """A published file, checked against its hash."""
    from filelock import FileLock

    downloads = cache_folder() / "downloads"
    downloads.mkdir(parents=True, exist_ok=True)
    with FileLock(downloads / f"{_stem(source)}.lock"):
        return published_file(source, name, folders, downloads)


def _build_once(built: Built, folders: Sequence[Path], path: Path) -> None:
    from filelock import FileLock

    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(path.with_suffix(".lock")):
        if path.exists():
            return
        unfinished = path.with_stem(f"{path.stem}-unfinished")
        built.write(source_file(built.source, built.made_from, folders), unfinished)
        with unfinished.open("rb+") as file:
            os.fsync(file.fileno())
        unfinished.replace(path)


def _stem(source: Source) -> str:
    return f"{Path(source.name).name}-{source.files[WEIGHTS].sha256[:16]}"
