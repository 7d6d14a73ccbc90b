"""Files whose content the index has already. Their entries are moved or updated, and nothing is sent."""

import os
from collections.abc import Callable, Iterator, Sequence
from typing import Literal, NamedTuple

from edgewise.client.disks import Disks
from edgewise.client.metadata import as_text
from edgewise.client.results import AddResult
from edgewise.errors import InvalidInputError
from edgewise.protocol.api import Api
from edgewise.protocol.ids import stamp_digest
from edgewise.sources.folders import FoundFile
from edgewise.v1.image_pb2 import STATE_FAILED, STATE_SEARCHABLE, File, Image, Value
from edgewise.v1.ingest_pb2 import UploadRequest
from edgewise.v1.search_pb2 import CheckFilesRequest, ItemChanges, Move, MoveFilesRequest, UpdateImagesRequest


class _Known(NamedTuple):
    place: int
    path: str
    entry: Image
    #: The file as it is now, where the entry has to hear of that.
    file: File | None


class KnownFiles:
    """For one batch. `shared` is what the caller says of every file, and `details_of` of a single one."""

    def __init__(
        self,
        api: Api,
        host: str,
        files: Sequence[FoundFile],
        shared: UploadRequest,
        details_of: Callable[[str], UploadRequest],
        skip_deleted: bool,
    ) -> None:
        self._api = api
        self._shared = shared
        self._details_of = details_of
        self._disks = Disks()
        self._known: list[_Known] = []
        self._claimed: set[str] = set()
        self._own_host = host
        stamps = [
            File(path=os.fsencode(each.path), size=each.size, modified_ns=each.mtime_ns) for each in files
        ]
        request = CheckFilesRequest(
            host=host, paths=[each.path for each in stamps], files=stamps * skip_deleted
        )
        checked = api.search.check_files(request)
        #: As the index records it.
        self.host = checked.host
        self.entries = {os.fsdecode(image.file.path): image for image in checked.images}
        self.deleted = set(map(os.fsdecode, checked.deleted_paths))

    def describe(self, found: FoundFile) -> File:
        return self._disks.describe(found, self._own_host)

    def take_unchanged(self, place: int, found: FoundFile) -> bool:
        """Take a file whose size and time are as the index knows them."""
        entry = self.entries.get(found.path)
        if not (entry and entry.state == STATE_SEARCHABLE):
            return False
        if (entry.file.size, entry.file.modified_ns) != (found.size, found.mtime_ns):
            return False
        file = None if entry.file.inode else self.describe(found)  # format 1 did not record it
        self._known.append(_Known(place, found.path, entry, file if file and file.inode else None))
        return True

    def take_by_content(self, files: Sequence[tuple[int, File, bytes]]) -> set[int]:
        """Of places with their files and digests, take those that were only touched, or have moved."""
        digests = [each for _, file, digest in files for each in (digest, stamp_digest(file))]
        asked = CheckFilesRequest(host=self._own_host, digests=digests)
        twins = self._api.search.check_files(asked).images if files else ()
        taken = set()
        for place, file, digest in files:
            path, same = os.fsdecode(file.path), (digest, stamp_digest(file))
            entry = self.entries.get(path)
            if not (entry and entry.digest == digest):
                free = (each for each in twins if each.digest in same and each.id not in self._claimed)
                likeliest = sorted(free, key=lambda twin: twin.file.inode != file.inode)
                moved = (
                    each
                    for each in likeliest
                    if each.state != STATE_FAILED and self._disks.has_moved(each.file, file)
                )
                if entry := next(moved, None):
                    self._claimed.add(entry.id)
            elif entry.state != STATE_SEARCHABLE:
                continue
            if entry:
                self._known.append(_Known(place, path, entry, file))
                taken.add(place)
        return taken

    def settle(self) -> Iterator[tuple[int, AddResult]]:
        """Tell the index, and give the result for each place that was taken."""
        moving = [each for each in self._known if each.file]
        moves = [Move(id=each.entry.id, file=each.file, name=as_text(each.path)) for each in moving]
        for move in moves:
            move.file.host = self.host
        new_ids = self._api.search.move_files(MoveFilesRequest(moves=moves)).ids if moves else ()
        ids = {each.place: each.entry.id for each in self._known}
        ids |= {each.place: new_id for each, new_id in zip(moving, new_ids, strict=True)}
        given = ((each, self._details_of(each.path)) for each in self._known)
        relabelled = {each.place: details for each, details in given if _lacks(each.entry, details)}
        errors = self._update([(ids[place], details) for place, details in relabelled.items() if ids[place]])
        for place, path, entry, _ in self._known:
            if not ids[place]:
                yield place, AddResult(None, path, "failed", "its entry was deleted meanwhile: add it again")
            elif error := errors.get(ids[place]):
                yield place, AddResult(ids[place], path, "failed", error)
            else:
                change: Literal["replaced", "unchanged"] = "replaced" if place in relabelled else "unchanged"
                yield place, AddResult(ids[place], path, change if ids[place] == entry.id else "moved")

    def _update(self, changes: list[tuple[str, UploadRequest]]) -> dict[str, str]:
        """The errors, by id. An item that cannot take its details fails alone."""
        by_item = {id: ItemChanges(add_labels=given.labels, metadata=given.metadata) for id, given in changes}
        request = UpdateImagesRequest(ids=list(by_item), source=self._shared.source, by_item=by_item)
        if self._shared.HasField("capture_time"):
            request.capture_time.CopyFrom(self._shared.capture_time)
        try:
            if changes:
                self._api.search.update_images(request)
        except InvalidInputError as error:
            if half := len(changes) // 2:
                return self._update(changes[:half]) | self._update(changes[half:])
            return dict.fromkeys(by_item, str(error))
        return {}


def _lacks(entry: Image, given: UploadRequest) -> bool:
    return (
        given.source not in ("", entry.source)
        or not set(given.labels) <= set(entry.labels)
        or any(entry.metadata.get(key, Value()) != value for key, value in given.metadata.items())
        or (given.HasField("capture_time") and given.capture_time != entry.capture_time)
    )
