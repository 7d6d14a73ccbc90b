"""Where a network comes from, and what is made of it."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NamedTuple

WEIGHTS = "model.safetensors"


class Published(NamedTuple):
    """A file of a model's repository."""

    sha256: str
    size: int


class Source(NamedTuple):
    #: Its repository on the Hugging Face hub.
    name: str
    revision: str
    files: Mapping[str, Published]
    #: What to do without it, for messages.
    alternative: str


class Built(NamedTuple):
    """A file that the cache keeps, made from one of a source's."""

    source: Source
    #: The end of its name. The number in it goes up whenever `write` changes, so that no cache is stale.
    ending: str
    #: Takes the source's file, and the path to write.
    write: Callable[[Path, Path], object]
    made_from: str = WEIGHTS
