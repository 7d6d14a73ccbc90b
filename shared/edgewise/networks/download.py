"""A model's published files: from a folder, from the hub client's cache, or else downloaded."""

import hashlib
import logging
from collections.abc import Sequence
from pathlib import Path

from edgewise.errors import RecipeError
from edgewise.networks.sources import Source

_ANSWER_SECONDS = 10
_log = logging.getLogger(__name__)


def published_file(source: Source, name: str, folders: Sequence[Path], downloads: Path) -> Path:
    """The very file that `source` names. Only when `folders` hold none is the hub asked.

    The caller sees to it that no two processes download into `downloads` at once.
    """
    own = Path(source.name).name
    found = [
        path
        for folder in folders
        for place in (own, source.name)
        if (path := folder / place / name).is_file()
    ]
    # At a folder's top, it may just as well be another model's file of that name.
    loose = [path for folder in folders if (path := folder / name).is_file()]
    for path in [*found, *loose]:
        if _is_published(path, source, name):
            return path
    path = found[0] if found else _from_hub(source, name, downloads / own / name)
    if found or not _is_published(path, source, name):
        raise RecipeError(
            f"{path} is not the {source.name} that the recipe names: its SHA-256 is not "
            f"{source.files[name].sha256}. Replace it with {_address(source, name)}"
        )
    return path


def _is_published(path: Path, source: Source, name: str) -> bool:
    sha256, size = source.files[name]
    with path.open("rb") as file:
        return path.stat().st_size == size and hashlib.file_digest(file, "sha256").hexdigest() == sha256


def _from_hub(source: Source, name: str, path: Path) -> Path:
    import huggingface_hub as hub

    saved = hub.try_to_load_from_cache(source.name, name, revision=source.revision)
    if isinstance(saved, str):
        return Path(saved)
    if not path.exists():
        try:
            _download(source, name, path)
        except Exception as error:  # the hub's client, its transports and the disk share no base class
            raise RecipeError(
                f"{source.name} could not be downloaded ({error}). Try again: it goes on where it stopped. "
                f"Or use {source.alternative}. Or save {_address(source, name)} in "
                f"MODELS/{path.parent.name}/, and name the folder MODELS with --models or EDGEWISE_MODELS"
            ) from error
    return path


def _download(source: Source, name: str, path: Path) -> None:
    """The hub client's own download would start anew after an interruption."""
    from huggingface_hub import get_hf_file_metadata
    from huggingface_hub.file_download import http_get
    from huggingface_hub.utils import build_hf_headers  # type: ignore[attr-defined]

    address, size = _address(source, name), source.files[name].size
    # Without a connection this fails at once, where the download would try again and again.
    get_hf_file_metadata(address, timeout=_ANSWER_SECONDS)
    path.parent.mkdir(parents=True, exist_ok=True)
    with (unfinished := path.with_suffix(".part")).open("ab") as file:
        _log.warning(
            "%s %s of %s (%d MB) into %s. This happens once. To do without it, use %s.",
            "Resuming the download of" if file.tell() else "Downloading",
            *(name, source.name, round(size / 1e6), path.parent, source.alternative),
        )
        headers = build_hf_headers()
        http_get(
            address,
            file,
            resume_size=file.tell(),
            headers=headers,
            expected_size=size,
            displayed_filename=name,
        )
    if not _is_published(unfinished, source, name):
        unfinished.unlink()
        raise ValueError("what arrived has another SHA-256, and was thrown away")
    unfinished.replace(path)


def _address(source: Source, name: str) -> str:
    from huggingface_hub import hf_hub_url

    return hf_hub_url(source.name, name, revision=source.revision)
