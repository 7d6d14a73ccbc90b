"""Finding the entries of files that are gone, without mistaking an unmounted disk for deleted files."""

import os
import socket
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

from edgewise.protocol.api import Api, delete_ids, listed
from edgewise.sources.folders import absolute, is_gone
from edgewise.v1.image_pb2 import STATE_FAILED, STATE_PENDING, STATE_SEARCHABLE, Image
from edgewise.v1.search_pb2 import CheckFilesRequest, ListImagesRequest


class Pruned(NamedTuple):
    deleted: int
    #: Folders that are missing or empty, as an unmounted disk's would be. Their entries were kept.
    spared: list[str]


def files_under(paths: Iterable[str | os.PathLike[str]], api: Api) -> Iterator[Image]:
    """The entries of this machine's files at or below any of `paths`."""
    starts = tuple(os.fsencode(os.path.join(absolute(path), "")) for path in paths)  # noqa: PTH118
    host = api.search.check_files(CheckFilesRequest(host=socket.gethostname())).host
    for state in (STATE_SEARCHABLE, STATE_PENDING, STATE_FAILED):
        for image in listed(api.search.list_images, ListImagesRequest(state=state)):
            file = image.file
            if file.path and file.host == host and (file.path + os.sep.encode()).startswith(starts):
                yield image


def prune(folders: Iterable[str | os.PathLike[str]], api: Api) -> Pruned:
    roots = {Path(absolute(folder)) for folder in folders}

    @cache
    def unmounted(folder: Path) -> Path | None:
        """The folder at or above `folder` that looks unmounted, if any does."""
        if not is_gone(os.fsencode(folder)):
            return folder if folder.is_dir() and not any(folder.iterdir()) else None
        return folder if folder in roots else unmounted(folder.parent)

    gone, spared = [], set()
    for image in files_under(roots, api):
        if is_gone(image.file.path):
            if folder := unmounted(Path(os.fsdecode(image.file.path)).parent):
                spared.add(str(folder))
            else:
                gone.append(image.id)
    return Pruned(delete_ids(gone, api), sorted(spared))
