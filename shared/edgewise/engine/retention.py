"""Deleting the oldest images of a source, by age and by size."""

from collections.abc import Mapping
from typing import TypeAlias

from edgewise.engine.ledger import Ledger
from edgewise.protocol.ids import version_at
from edgewise.store.catalogue import Selection, pages
from edgewise.v1.image_pb2 import STATE_FAILED, STATE_SEARCHABLE, Filter

#: The most seconds, counted from when an image was added so that indexing old photos does not delete them
#: at once, and the most bytes of pictures in the blob store. None sets no limit.
Retention: TypeAlias = tuple[float | None, int | None]


def enforce(rules: Mapping[str, Retention], ledger: Ledger) -> None:
    """The rule of the source "*" holds for each source that has none of its own."""
    by_default = dict.fromkeys(ledger.catalogue.sources(), rules["*"]) if "*" in rules else {}
    for source, (max_seconds, max_bytes) in (by_default | dict(rules)).items():
        states, wanted = (STATE_SEARCHABLE, STATE_FAILED), Filter(sources=[source])
        if max_seconds is not None:
            for images in pages(
                ledger.catalogue, Selection(states, wanted, before_version=version_at(max_seconds))
            ):
                ledger.delete(images)
        if max_bytes is not None:
            used = 0
            for images in pages(ledger.catalogue, Selection(states, wanted)):
                if surplus := [image for image in images if (used := used + image.stored_bytes) > max_bytes]:
                    ledger.delete(surplus)
