"""Removing the entries of files that are gone, without mistaking an unmounted disk for deleted files."""

import os
import socket
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import takewhile
from operator import eq
from pathlib import Path
from typing import NamedTuple

from edgewise.client.disks import Disks
from edgewise.protocol.api import Api, in_calls, listed
from edgewise.sources.folders import absolute, is_gone
from edgewise.v1.image_pb2 import STATE_FAILED, STATE_PENDING, STATE_SEARCHABLE, Filter, Image
from edgewise.v1.search_pb2 import (
    CheckFilesRequest,
    DeleteImagesRequest,
    ListImagesRequest,
    Move,
    MoveFilesRequest,
)

_FILES_AT_ONCE = 100


class Pruned(NamedTuple):
    deleted: int
    #: Folders that are missing or empty, as an unmounted disk's would be. Their entries were kept.
    spared: list[str]


def files_under(paths: Iterable[str | os.PathLike[str]], api: Api) -> list[Image]:
    """An entry for each of this machine's files at or below any of `paths`. Take its `item_id`."""
    entries: dict[str, Image] = {}
    for some in in_calls([os.fsencode(absolute(path)) for path in paths]):
        named = api.search.check_files(CheckFilesRequest(host=socket.gethostname(), paths=some))
        for state in (STATE_SEARCHABLE, STATE_PENDING, STATE_FAILED):
            below = listed(
                api.search.list_images, ListImagesRequest(state=state, filter=Filter(folders=some))
            )
            entries |= {image.item_id: image for image in below if image.file.host == named.host}
        entries |= {image.item_id: image for image in named.images}
    return list(entries.values())


def prune(folders: Iterable[str | os.PathLike[str]], api: Api) -> Pruned:
    roots = {Path(absolute(folder)) for folder in folders}
    missing = {root for root in roots if is_gone(os.fsencode(root))}
    disks, gone, spared = Disks(), [], set()
    for image in files_under(roots, api):
        if is_gone(image.file.path):
            named = missing.intersection(Path(os.fsdecode(image.file.path)).parents)
            if folder := max(named, default=None) or disks.absent_disk(image.file):
                spared.add(str(folder))
            else:
                gone.append(image)
    return Pruned(sum(_remove(some, api) for some in in_calls(gone, _FILES_AT_ONCE)), sorted(spared))


def _remove(gone: Sequence[Image], api: Api) -> int:
    """Where a copy of a file is still there, that one's entry takes over its source and labels."""
    host = socket.gethostname()
    entries = api.search.check_files(
        CheckFilesRequest(host=host, paths=[each.file.path for each in gone])
    ).images
    copies = defaultdict(list)
    for twin in api.search.check_files(
        CheckFilesRequest(host=host, digests=[each.digest for each in entries])
    ).images:
        if twin.state != STATE_FAILED and not is_gone(twin.file.path):
            copies[twin.digest].append(twin)
    moves = []
    for entry in entries:
        if heir := max(copies[entry.digest], key=lambda twin: _shared_ending(twin, entry), default=None):
            moves.append(Move(id=entry.id, file=heir.file, name=heir.name))
    if moves:
        api.search.move_files(MoveFilesRequest(moves=moves))
    rest = {image.item_id for image in gone}.difference(move.id for move in moves)
    return len(moves) + (
        api.search.delete_images(DeleteImagesRequest(ids=rest, pruning=True)).deleted if rest else 0
    )


def _shared_ending(first: Image, second: Image) -> int:
    """How many names, counted from the file's own, their paths have in common."""
    names = (reversed(Path(os.fsdecode(image.file.path)).parts) for image in (first, second))
    return sum(takewhile(bool, map(eq, *names)))
