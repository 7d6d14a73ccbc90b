"""Recording new parts. Each function runs within the caller's transaction."""

import uuid

from edgewise.engine.index.deleting import remove_parts
from edgewise.engine.index.editing import merge_into
from edgewise.engine.index.tracks import extend_track
from edgewise.errors import InvalidInputError, NotFoundError
from edgewise.protocol.filters import All, AnyOf
from edgewise.protocol.ids import default_source, part_id, version_at
from edgewise.store.catalogue.database import Tables
from edgewise.store.catalogue.items import Item, item_details
from edgewise.store.catalogue.parts import Part
from edgewise.v1.image_pb2 import KIND_PICTURE, STATE_FAILED, Image

_FAILURE_SLOT = "failure"
_MOST_NAMESAKES = 100  # failed uploads of one name that a good one clears away


def accept(tables: Tables, image: Image, partial: bool = False) -> Image:
    """Record a part, in place of the one that its slot had. It is safe to repeat.

    Raises NotFoundError where what it builds on is gone: its reserved key, or the part that it amends.
    """
    if image.key and (known := tables.parts.by_key([image.key]).get(image.key)):
        return _take_step(tables, known.image, image)
    if image.step or (image.blob and not tables.garbage.claim(image.key)):
        raise NotFoundError(f"the image {image.id} was deleted meanwhile")
    item = tables.items.get([image.item_id]).get(image.item_id)
    earlier = _in_slot(tables, item, image)
    if not image.key:
        if not (item and earlier and earlier.image.digest == image.digest):
            raise NotFoundError(f"the image {image.id} was changed meanwhile")
        return _amend(tables, item, earlier, image, partial)
    if not image.blob and earlier and earlier.image.state != STATE_FAILED:
        return image  # a bad file never takes a good one's place
    if item:
        is_only_part = not (partial or image.slot or image.HasField("clip_seconds"))
        replaced = tables.parts.of_items([item.number]) if is_only_part else [earlier] if earlier else []
        remove_parts(tables, replaced, "replaced", keep_items=True)
        _note_part(tables, item, image, partial)
    else:
        item = _add_item(tables, image, finished=not (partial or image.slot))
    return _add_part(tables, item, image)


def finish_item(tables: Tables, given: Image, slots: set[str]) -> int:
    """End an item of several parts, and count those of an earlier version that go."""
    item = tables.items.get([given.id]).get(given.id)
    parts = tables.parts.of_items([item.number]) if item else []
    if given.failure:
        _record_failure(tables, item, parts, given)
        return 0
    if not item:
        return 0
    merge_into(tables, item, given)
    item.digest, item.finished = given.digest, slots <= {part.image.slot for part in parts}
    tables.items.note_progress([item])
    return remove_parts(tables, [part for part in parts if part.image.slot not in slots], "replaced")


def _take_step(tables: Tables, known: Image, image: Image) -> Image:
    """From failed to pending, or the other way; or to pending again, for a photo that has gained detail.

    A step that was taken already changes nothing.
    """
    if image.step > known.step:
        if image.HasField("has_detail"):
            known.has_detail = image.has_detail
            known.stored_bytes += image.stored_bytes
            tables.records.remove([known.key])
            tables.parts.note_changes([known.key])
        known.state, known.step, known.failure = image.state, image.step, image.failure
        tables.parts.update([known])
        if known.state == STATE_FAILED:
            tables.events.append("failed", "lost", [known.key])
    return known


def _in_slot(tables: Tables, item: Item | None, image: Image) -> Part | None:
    namesake = tables.parts.get([image.id]).get(image.id)
    if namesake and (namesake.image.item_id, namesake.image.slot) != (image.item_id, image.slot):
        raise InvalidInputError(f"the id {image.id} belongs to a part of {namesake.image.name}")
    return namesake or (tables.parts.in_slot(item.number, image.slot) if item and image.slot else None)


def _amend(tables: Tables, item: Item, part: Part, given: Image, partial: bool) -> Image:
    image = part.image
    _note_part(tables, item, given, partial)
    extend_track(tables, image, given.sighting)
    if given.HasField("capture_time") and given.capture_time != image.capture_time:
        image.source = item.details.source
        image.capture_time.CopyFrom(given.capture_time)
        tables.parts.update([image])
        tables.parts.note_changes([image.key])
    return tables.parts.by_key([image.key])[image.key].image


def _note_part(tables: Tables, item: Item, image: Image, partial: bool) -> None:
    """Without `partial`, the first part ends its item, and a later one leaves it as it was."""
    before, same_file = (item.finished, item.digest), item.details.file == image.file
    merge_into(tables, item, image)
    item.finished = not partial and (not image.slot or (item.finished and same_file))
    if not (partial or image.slot):
        item.digest = image.digest
    if (item.finished, item.digest) != before:
        tables.items.note_progress([item])


def _add_item(tables: Tables, image: Image, finished: bool) -> Item:
    item = Item(item_details(image), image.digest if finished else b"", finished)
    item.details.source = source = image.source or default_source(image)
    if image.blob and image.name and not (image.live or image.HasField("file")):
        # A mended upload has another id than the one that could not be read, since its content differs.
        namesakes = AnyOf("state", [STATE_FAILED]), AnyOf("source", [source]), AnyOf("name", [image.name])
        remove_parts(
            tables,
            [part for part in tables.parts.page(All(namesakes), _MOST_NAMESAKES) if not part.image.blob],
            "replaced",
        )
    tables.items.add(item)
    return item


def _add_part(tables: Tables, item: Item, image: Image) -> Image:
    as_in_its_blob = item_details(image)
    as_in_its_blob.source = image.source or default_source(image)
    del image.labels[:]
    image.ClearField("metadata")
    image.MergeFrom(item.details)
    tables.parts.add(image, item.number, changed=as_in_its_blob != item.details)
    if image.state == STATE_FAILED:
        tables.events.append("failed", "unreadable", [image.key])
    return image


def _record_failure(tables: Tables, item: Item | None, parts: list[Part], given: Image) -> None:
    """The failure is a part without a picture, beside whatever could be read."""
    failures = [part for part in parts if not part.image.blob]
    remove_parts(tables, failures, "replaced", keep_items=True)
    slot = _FAILURE_SLOT if any(part.image.blob and not part.image.slot for part in parts) else ""
    failure = item_details(given)
    failure.MergeFrom(Image(id=part_id(given.id, slot), slot=slot, key=str(uuid.uuid4()), kind=KIND_PICTURE))
    failure.state, failure.failure, failure.version = STATE_FAILED, given.failure, version_at()
    failure.capture_time.GetCurrentTime()
    if item:
        merge_into(tables, item, given)
        item.finished = True
        tables.items.note_progress([item])
    _add_part(tables, item or _add_item(tables, failure, finished=True), failure)
