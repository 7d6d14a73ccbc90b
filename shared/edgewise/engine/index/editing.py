"""Changing items' details in place. Each function runs within the caller's transaction."""

from collections.abc import Iterable, Sequence

from edgewise.engine.index.deleting import remove_parts
from edgewise.protocol import limits
from edgewise.protocol.ids import default_source, file_id, part_id
from edgewise.protocol.metadata import check_metadata
from edgewise.store.catalogue.database import Tables
from edgewise.store.catalogue.items import Item, item_details
from edgewise.v1.image_pb2 import Image
from edgewise.v1.search_pb2 import Move, UpdateImagesRequest


def merged(earlier: Image, given: Image, without_labels: Iterable[str] = ()) -> Image:
    """An item's details after it is told `given`. Labels add up, and whatever is not given stays."""
    details = item_details(earlier)
    if given.HasField("file"):
        details.ClearField("file")
    for key in details.metadata.keys() & given.metadata.keys():
        del details.metadata[key]
    details.MergeFrom(item_details(given))
    details.labels[:] = sorted(set(details.labels).difference(without_labels))
    limits.within("the number of labels", len(details.labels), limits.MAX_LABELS)
    check_metadata(details.metadata)
    return details


def merge_into(tables: Tables, item: Item, given: Image) -> None:
    if (details := merged(item.details, given)) != item.details:
        item.details = details
        tables.items.update([item])


def update_items(tables: Tables, numbers: Sequence[int], request: UpdateImagesRequest) -> None:
    given, changed = Image(source=request.source, labels=request.add_labels, metadata=request.metadata), []
    for item in tables.items.numbered(numbers):
        details = merged(item.details, given, request.remove_labels)
        if own := request.by_item.get(item.id):
            details = merged(details, Image(labels=own.add_labels, metadata=own.metadata))
        if details != item.details:
            item.details = details
            changed.append(item)
    tables.items.update(changed)
    if request.HasField("capture_time"):
        images = [part.image for part in tables.parts.of_items(numbers)]
        retimed = [image for image in images if image.capture_time != request.capture_time]
        for image in retimed:
            image.capture_time.CopyFrom(request.capture_time)
        tables.parts.update(retimed)
        tables.parts.note_changes([image.key for image in retimed])


def move_files(tables: Tables, moves: Sequence[Move]) -> list[str]:
    """The new id of each entry, or an empty one where it is gone."""
    targets = [file_id(move.file.host, move.file.path) for move in moves]
    known = tables.items.get([*(move.id for move in moves), *targets])
    touched: dict[int, Item] = {}
    moved: dict[int, Item] = {}
    ids = []
    for move, target in zip(moves, targets, strict=True):
        item = known.pop(move.id, None)
        ids.append(target if item else "")
        if not item:
            continue
        item.details = merged(item.details, Image(item_id=target, name=move.name, file=move.file))
        if occupant := known.get(target):
            item, replaced = _combined(item, occupant)
            remove_parts(tables, tables.parts.of_items([replaced.number]), "moved")
            for noted in (touched, moved):
                noted.pop(replaced.number, None)
        known[target] = item
        (touched if move.id == target else moved)[item.number] = item
    tables.items.note_progress(list(touched.values()))
    _rename(tables, moved)
    return ids


def _combined(item: Item, occupant: Item) -> tuple[Item, Item]:
    """Of a moved entry and the one at its new path: that which stays, with the details of both, and the
    other.
    """
    kept, replaced = (occupant, item) if occupant.digest == item.digest else (item, occupant)
    if item.details.source == default_source(item.details) or (
        kept is occupant and occupant.details.source != default_source(occupant.details)
    ):
        item.details.source = occupant.details.source
    if kept is occupant:  # a copy that was given values of its own keeps them
        item.details.metadata.MergeFrom(occupant.details.metadata)
    kept.details = merged(occupant.details, item.details)
    return kept, replaced


def _rename(tables: Tables, items: dict[int, Item]) -> None:
    tables.items.update(list(items.values()))
    images = [part.image for part in tables.parts.of_items(list(items))]
    for image in images:
        image.id = part_id(image.item_id, image.slot)
    tables.parts.update(images)
