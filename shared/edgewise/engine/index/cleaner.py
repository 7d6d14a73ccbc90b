"""Bringing the blob and vector stores in line with the catalogue, after deletes and changes of details.

The catalogue lists what is left to do, so whatever a fault interrupts is taken up again.
"""

import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from operator import methodcaller
from typing import TypeVar

from edgewise.engine.index.deleting import Cause, remove_parts
from edgewise.engine.index.generations import Generations
from edgewise.errors import UnavailableError
from edgewise.protocol.api import in_calls
from edgewise.protocol.filters import Condition
from edgewise.store.blobs.pictures import Pictures
from edgewise.store.catalogue.database import Catalogue, Tables
from edgewise.store.catalogue.parts import Part
from edgewise.store.disk import Ballast

T = TypeVar("T")

_DELETES_AT_ONCE = 250
_CHANGES_AT_ONCE = 1_000
#: What recording one batch of deletes may write.
_DELETING_BYTES = 4 << 20


class Cleaner:
    def __init__(
        self, catalogue: Catalogue, pictures: Pictures, generations: Generations, ballast: Ballast | None
    ) -> None:
        self._catalogue = catalogue
        self._pictures = pictures
        self._generations = generations
        self._ballast = ballast
        self._blobs = threading.Lock()  # so that no details are written for a part that was just removed
        self._vectors = threading.Lock()
        self._vectors_refused = False
        self._is_scrubbed = False

    def delete_items(self, numbers: Sequence[int], cause: Cause) -> int:
        return self._delete(numbers, lambda tables, some: tables.parts.of_items(some), cause)

    def delete_parts(self, wanted: Condition, cause: Cause) -> int:
        """Those that pass the filter now, and not those that come meanwhile."""
        with self._catalogue.reading() as tables:
            keys = tables.parts.keys(wanted)
        return self._delete(keys, lambda tables, some: list(tables.parts.by_key(some).values()), cause)

    def remove_pictures(self) -> None:
        """The blobs and records of all that is garbage."""
        while True:
            with self._blobs:
                with self._catalogue.reading() as tables:
                    blobs = tables.garbage.due(_DELETES_AT_ONCE, only_vectors=False)
                if not blobs:
                    return
                self._pictures.remove([blob for blob in blobs.values() if blob])
                with self._catalogue.writing() as tables:
                    tables.records.remove(list(blobs))
                    tables.garbage.leave_only_vectors(list(blobs))
                self._is_scrubbed = False

    def publish_changes(self) -> None:
        """Give changed details to the vector store's filters, and to the blob store's backup."""
        while True:
            with self._blobs:
                with self._catalogue.reading() as tables:
                    changed = tables.parts.changed(_CHANGES_AT_ONCE)
                if not changed:
                    return
                images = [part.image for part in changed if part.image.blob]
                self._generations.in_each_collection(methodcaller("relabel", images))
                self._pictures.put_details(images)
                with self._catalogue.writing() as tables:
                    tables.parts.clear_changes(changed)
                    present = tables.parts.by_key([image.key for image in images])
                    tables.garbage.add([image for image in images if image.key not in present])

    def abandon_keys(self, *, only_expired: bool) -> None:
        with self._catalogue.reading() as tables:
            keys = tables.garbage.reserved(only_expired=only_expired)
        if keys:
            with self._catalogue.writing() as tables:
                tables.garbage.abandon(keys)

    def catch_up(self) -> None:
        self.remove_pictures()
        self.scrub()
        self._remove_vectors()
        self.publish_changes()

    def scrub(self, *, force: bool = False) -> None:
        """Clear what was deleted from the catalogue's own log."""
        with self._blobs:
            if force or not self._is_scrubbed:
                self._is_scrubbed = False
                self._is_scrubbed = self._catalogue.scrub()

    def _delete(
        self, chosen: Sequence[T], parts_of: Callable[[Tables, Sequence[T]], list[Part]], cause: Cause
    ) -> int:
        """It takes effect in the catalogue. What another store refuses now goes once it can."""
        deleted = 0
        for some in in_calls(chosen, _DELETES_AT_ONCE):
            if self._ballast:
                self._ballast.release(_DELETING_BYTES)
            with self._catalogue.writing() as tables:
                deleted += remove_parts(tables, parts_of(tables, some), cause)
            with suppress(UnavailableError):  # on a full disk, this makes the room for the next batch
                self.remove_pictures()
        with suppress(UnavailableError):
            self.scrub()
            if not self._vectors_refused:  # no delete should wait for a store that is down
                self._remove_vectors()
        return deleted

    def _remove_vectors(self) -> None:
        with self._vectors:
            while True:
                with self._catalogue.reading() as tables:
                    keys = list(tables.garbage.due(_DELETES_AT_ONCE, only_vectors=True))
                if not keys:
                    return
                try:
                    self._generations.in_each_collection(methodcaller("remove", keys))
                except UnavailableError:
                    self._vectors_refused = True
                    raise
                self._vectors_refused = False
                with self._catalogue.writing() as tables:
                    tables.garbage.remove_cleared(keys)
