"""Neural networks: a module for each encoder, and one runner. Each is loaded once, and threads share it."""

import threading
from functools import cache
from pathlib import Path

from edgewise.errors import RecipeError
from edgewise.networks import dinov2
from edgewise.networks.files import built_file
from edgewise.networks.siglip2 import image, text
from edgewise.networks.sources import WEIGHTS

_loading = threading.Lock()


def fetch_network(
    name: str = dinov2.DINOV2_SMALL.name, sha256: str = dinov2.SHA256, folders: tuple[Path, ...] = ()
) -> Path:
    """DINOv2's graph in the cache. The first call builds it, from weights in `folders` or on the hub."""
    source = dinov2.DINOV2_SMALL
    if name != source.name:
        raise RecipeError(f"no network is called {name!r}: choose {source.name}")
    weights = source.files[WEIGHTS]._replace(sha256=sha256)
    return built_file(dinov2.GRAPH._replace(source=source._replace(files={WEIGHTS: weights})), folders)


def load_network(
    name: str = dinov2.DINOV2_SMALL.name, sha256: str = dinov2.SHA256, folders: tuple[Path, ...] = ()
) -> dinov2.Dinov2:
    with _loading:
        return _dinov2(name, sha256, folders)


def fetch_towers(folders: tuple[Path, ...] = ()) -> list[Path]:
    """The files of both of SigLIP 2's towers in the cache."""
    return [built_file(built, folders) for built in (*image.FILES, *text.FILES)]


def load_image_tower(folders: tuple[Path, ...] = ()) -> image.ImageTower:
    with _loading:
        return _image_tower(folders)


def load_text_tower(folders: tuple[Path, ...] = ()) -> text.TextTower:
    with _loading:
        return _text_tower(folders)


@cache
def _dinov2(name: str, sha256: str, folders: tuple[Path, ...]) -> dinov2.Dinov2:
    return dinov2.Dinov2(fetch_network(name, sha256, folders))


@cache
def _image_tower(folders: tuple[Path, ...]) -> image.ImageTower:
    return image.ImageTower(*(built_file(built, folders) for built in image.FILES))


@cache
def _text_tower(folders: tuple[Path, ...]) -> text.TextTower:
    return text.TextTower(*(built_file(built, folders) for built in text.FILES))
