"""Importing an index of format 1. Its vectors and records are copied, so nothing is analysed again.

Format 1 had loose images, one record for each, and a catalogue of its own kind. The pointer is written last,
and the old stores are removed only after that, so an import that is killed goes on at the next start.
"""

import hashlib
import json
import logging
import uuid
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, suppress
from typing import Any, Protocol

from edgewise.analysis.family import Sparse
from edgewise.errors import RecipeError
from edgewise.protocol.api import in_calls
from edgewise.protocol.ids import file_id, frame_slot, stamp_digest
from edgewise.store.blobs.interface import Blobs
from edgewise.store.blobs.pictures import FOLDERS
from edgewise.store.catalogue.database import Catalogue, Tables
from edgewise.store.catalogue.items import Item, item_details
from edgewise.store.catalogue.pointer import Plan, Pointer
from edgewise.store.vectors.interface import Collection, LostVectorsError, Point, Shape, VectorStore
from edgewise.v1.alert_pb2 import Alert, AlertMatch
from edgewise.v1.features_pb2 import Features
from edgewise.v1.image_pb2 import KIND_PICTURE, STATE_DELETED, STATE_SEARCHABLE, Image
from edgewise.vision.arrays import Array

log = logging.getLogger(__name__)

_COLLECTION = "from-format-1"
_BATCH = 200
#: New pictures get the pass that the old ones had, or they would score a little lower beside them.
_NETWORK_PARAMETERS = {"network.patches": 256, "network.kept_share": 1.0}

#: What format 1 stored, by the family that it now belongs to. All of those are at version 1.
_SPACES = {
    "shapes": [Shape("shapes", "multi", 64)],
    "regions": [Shape("digest_term", "sparse")],
    "appearance": [Shape("look", "dense", 256)],
    "cedd": [Shape("cedd_direction", "dense", 144, True)],
    "bor": [Shape("bag_of_regions", "dense", 200, True)],
    "objects": [Shape("visual_words", "sparse")],
    "layouts": [Shape("spot_layouts", "multi", 34)],
    "crawler": [Shape("object_histograms", "multi", 63, True)],
    "network": [Shape("embedding", "dense", 384), Shape("themes", "multi", 384)],
}
_RECORDS = {
    "shapes": ("sketch", "shape_windows", "window_codes"),
    "regions": ("cedd_bins", "look", "digest"),
    "appearance": ("region_codes",),
    "cedd": (),
    "bor": (),
    "objects": ("landmarks", "picture_size", "thumbnail", "spots"),
    "layouts": ("spot_codes",),
    "crawler": ("object_summaries",),
    "network": ("scene", "box_codes", "deep_region_codes"),
}


class Format1(Protocol):
    """The old catalogue, records and vectors."""

    def images(self) -> Iterator[Image]: ...

    def documents(self, kind: str) -> dict[str, bytes]: ...

    def records(self, generation: str, ids: Sequence[str]) -> dict[str, tuple[int, bytes]]:
        """The version and the record of those that have one."""

    def vectors(self, generation: str, keys: Sequence[str]) -> dict[str, dict[str, Array | Sparse]]: ...

    def remove(self, generations: Sequence[str]) -> None:
        """All of it, the catalogue last."""


def import_index(old: Format1, catalogue: Catalogue, store: VectorStore, blobs: Blobs) -> None:
    generations = []
    if stored := old.documents("index").get("pointer"):
        pointer = json.loads(stored)
        generations = [*pointer["recipes"], *pointer["retired"]]
        with catalogue.reading() as tables:
            present = Pointer.read(tables.documents)
        if present and _COLLECTION not in present.active.collections.values():
            raise RecipeError(
                "an index of format 1 is here, but the catalogue holds another: name an empty one"
            )
        if not present:
            _import(
                old,
                pointer["active"],
                json.loads(pointer["recipes"][pointer["active"]]),
                catalogue,
                store,
                blobs,
            )
    old.remove(generations)


def upgraded(image: Image) -> Image:
    """An image of format 1 as a part. It keeps its id, and its blobs keep their names."""
    image.kind, image.item_id, image.key = KIND_PICTURE, image.id, key_of(image.id)
    image.blob = f"{image.key}.{image.version}" if image.stored_bytes else ""
    if image.HasField("file") and image.HasField("clip_seconds"):
        image.item_id, image.slot = file_id(image.file.host, image.file.path), frame_slot(image.clip_seconds)
    image.ClearField("replaces")
    return image


def key_of(image_id: str) -> str:
    return str(uuid.UUID(bytes=hashlib.sha256(image_id.encode()).digest()[:16]))


def item_of(image: Image) -> Item:
    """The item that a part implies. A video's first frame vouches for the whole clip."""
    digest = stamp_digest(image.file) if image.HasField("clip_seconds") else image.digest
    return Item(item_details(image), digest, finished=not image.slot)


def add_parts(tables: Tables, images: Sequence[Image], *, are_news: bool) -> None:
    """Record parts that were known before, with their items. Those get every label that any part had."""
    items = tables.items.get([image.item_id for image in images])
    for image in images:
        implied = item_of(image)
        if not (item := items.get(image.item_id)):
            tables.items.add(item := items.setdefault(image.item_id, implied))
        elif implied.finished or not set(image.labels) <= set(item.details.labels):
            labels = sorted({*image.labels, *item.details.labels})
            if implied.finished:
                item.details, item.digest, item.finished = implied.details, implied.digest, True
            item.details.labels[:] = labels
            tables.items.update([item])
        changed, image.source = item.details != implied.details, item.details.source
        tables.parts.add(
            image, item.number, is_news=are_news and image.state != STATE_SEARCHABLE, changed=changed
        )


def _import(
    old: Format1,
    generation: str,
    recipe: dict[str, Any],
    catalogue: Catalogue,
    store: VectorStore,
    blobs: Blobs,
) -> None:
    stored = [family for family in _SPACES if family != "network" or recipe["profile"] == "deep"]
    recipe["versions"] = dict.fromkeys(["edges", "groups", "proposals", *stored], 1)
    if "network" in stored:
        recipe["parameters"] |= _NETWORK_PARAMETERS
    spaces = {family: [space.name for space in _SPACES[family]] for family in stored}
    plan = Plan(json.dumps(recipe, sort_keys=True), dict.fromkeys(stored, _COLLECTION), spaces)
    images = sorted(
        (upgraded(image) for image in old.images() if image.state != STATE_DELETED),
        key=lambda image: (image.version, image.id),
    )
    log.warning("Upgrading an index of %s images to format 2. This happens once.", f"{len(images):,}")

    with catalogue.reading() as tables:
        imported = tables.parts.by_key([image.key for image in images]).keys()
    if not imported:
        store.drop(_COLLECTION)
        store.create(_COLLECTION, [space for family in stored for space in _SPACES[family]])
    with closing(store.open(_COLLECTION)) as target:
        for batch in in_calls([image for image in images if image.key not in imported], _BATCH):
            records = _copy_vectors(old, generation, batch, target)
            with catalogue.writing() as tables:
                add_parts(tables, batch, are_news=True)
                tables.records.add(
                    row for key, record in records.items() for row in _layers(key, record, plan)
                )

    _remove_stray_blobs(blobs, {image.blob for image in images})
    with catalogue.writing() as tables:
        _import_alerts(old, tables, {(image.id, image.version): image for image in images})
        tables.documents.move_cursor("kafka", int(old.documents("index").get("published", 0)))
        Pointer(plan).write(tables.documents)


def _copy_vectors(
    old: Format1, generation: str, images: Sequence[Image], target: Collection
) -> dict[str, bytes]:
    """Returns the records of those that were whole, by key."""
    images = [image for image in images if image.state == STATE_SEARCHABLE]
    records, vectors = {}, {}
    with suppress(LostVectorsError):  # what is lost is noticed, and computed again, like any other loss
        records = old.records(generation, [image.id for image in images])
        vectors = old.vectors(generation, [image.key for image in images])
    whole = [each for each in images if each.key in vectors and records.get(each.id, (0,))[0] == each.version]
    target.put([Point(image, vectors[image.key]) for image in whole])
    return {image.key: records[image.id][1] for image in whole}


def _layers(key: str, record: bytes, plan: Plan) -> Iterator[tuple[str, str, bytes]]:
    features = Features.FromString(record).by_name
    for family, layer in plan.layers.items():
        yield (
            key,
            layer,
            Features(by_name={name: features[name] for name in _RECORDS[family]}).SerializeToString(),
        )


def _remove_stray_blobs(blobs: Blobs, owned: set[str]) -> None:
    """Format 1 left behind what a crash or a refusal interrupted."""
    for folder in FOLDERS:
        blobs.remove([key for key in blobs.keys(folder) if key[3:].rpartition(".")[0] not in owned])
    blobs.remove([f"ballast-{number}" for number in range(4)])


def _import_alerts(old: Format1, tables: Tables, images: Mapping[tuple[str, int], Image]) -> None:
    numbers = {
        name: tables.alerts.add(Alert.FromString(data), 0) for name, data in old.documents("alert").items()
    }
    matches = map(AlertMatch.FromString, old.documents("match").values())
    for match in sorted(matches, key=lambda match: match.cursor):
        if match.alert not in numbers:
            numbers[match.alert] = tables.alerts.add(Alert(name=match.alert), 0)
            tables.alerts.remove(match.alert)
        image = match.hit.image
        image.CopyFrom(images.get((image.id, image.version), Image()))
        tables.events.append_match(numbers[match.alert], match)
