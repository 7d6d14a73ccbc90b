"""Every change of an image's state, and the order of writes that makes each one safe to repeat.

An image is stored, then pending, then searchable or failed. A result counts only while the catalogue
holds that very version as pending, so no redelivery doubles an image or brings a deleted one back.
"""

import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress

from edgewise.engine.gateways import Gateways
from edgewise.engine.generations import Generation, Generations
from edgewise.errors import OverloadedError, RecipeError
from edgewise.protocol.ids import next_version, version_at
from edgewise.runtime import metrics
from edgewise.store.catalogue import Catalogue, Selection, pages
from edgewise.store.pictures import Pictures
from edgewise.v1 import ledger_pb2
from edgewise.v1.image_pb2 import STATE_DELETED, STATE_FAILED, STATE_PENDING, STATE_SEARCHABLE, Image, State
from edgewise.v1.pipeline_pb2 import Picture

#: A tombstone only has to outlive an add that was under way: with none, an unknown result is dropped too.
TOMBSTONE_SECONDS = 600
_OTHER_REPLICAS_SECONDS = 0.05


class Ledger:
    def __init__(self, catalogue: Catalogue, pictures: Pictures, generations: Generations) -> None:
        self.catalogue = catalogue
        self.pictures = pictures
        self.generations = generations
        self.gateways = Gateways(catalogue)
        #: Held while results are written, so that a reindex can switch between two batches.
        self.writing = threading.Lock()
        #: Each sees a batch once its vectors are stored and before it counts as done, so it misses none.
        self.observers: list[Callable[[Generation, Sequence[Image]], None]] = []
        self.recent_seconds: deque[Mapping[str, float]] = deque(maxlen=200)
        self._settled = threading.Condition()

    def look_up(self, request: ledger_pb2.LookUpRequest) -> ledger_pb2.LookUpResponse:
        recipe = self.generations.active().recipe  # refuses here, before anything is stored
        return ledger_pb2.LookUpResponse(images=self.catalogue.images(request.ids), recipe=recipe.to_json())

    def accept(self, request: ledger_pb2.AcceptRequest) -> ledger_pb2.AcceptResponse:
        image = request.image
        known = self.catalogue.images([image.id, request.moved_from])
        image.replaces |= image.id in known
        moved = [_tombstone(known[key]) for key in known if key != image.id]
        self.catalogue.put_images([image, *moved])
        self._clear(moved)
        return ledger_pb2.AcceptResponse(image=self.catalogue.images([image.id]).get(image.id))

    def heartbeat(self, request: ledger_pb2.HeartbeatRequest) -> ledger_pb2.HeartbeatResponse:
        return self.gateways.heartbeat(request)

    def write(self, described: Sequence[Picture]) -> None:
        """Make pictures searchable. One of another recipe stays pending, and is sent again."""
        with self.writing:
            generation = self.generations.active()
            usable = [picture for picture in described if picture.recipe == generation.recipe_json]
            images = self.store(generation, usable, STATE_PENDING)
            for observe in self.observers if images else ():
                observe(generation, images)
            self._settle(images, STATE_SEARCHABLE)
        self.recent_seconds.extend(dict(picture.seconds) for picture in usable)
        for image in images:
            lane = "live" if image.live else "bulk"
            metrics.SEARCHABLE_SECONDS.labels(lane).observe(time.time() - image.version / 1e6)

    def store(
        self, generation: Generation, described: Sequence[Picture], state: "State.ValueType"
    ) -> list[Image]:
        """Put in `generation` those that the catalogue holds in `state`, and return them."""
        due = self._still([picture.image for picture in described], state)
        if due:
            generation.put([picture for picture in described if _key(picture.image) in due])
            # A delete may have come between the check and the write.
            now = self.catalogue.images([image.id for image in due.values()])
            current = {_key(image) for image in now.values()}
            if overtaken := [due.pop(key) for key in due.keys() - current]:
                generation.vectors.remove(overtaken)
        return list(due.values())

    def fail(self, image: Image, reason: str) -> None:
        for failed in self._still([image], STATE_PENDING).values():
            self._remove_vectors([failed])  # an earlier version's
            failed.failure = reason
            self._settle([failed], STATE_FAILED)

    def delete(self, images: Sequence[Image]) -> int:
        tombstones = [_tombstone(image) for image in images if image.state != STATE_DELETED]
        self.pictures.blobs.make_room()
        self.catalogue.put_images(tombstones)
        with suppress(OverloadedError):  # on a full disk the blobs go now, and the vectors once there is room
            self._clear(tombstones)
        self._announce()
        return len(tombstones)

    def outcome(self, image_id: str, wait_seconds: float) -> Image | None:
        """The image, once it is no longer pending or the time is up."""
        deadline = time.monotonic() + wait_seconds
        while True:
            image = self.catalogue.images([image_id]).get(image_id)
            if image is None or image.state != STATE_PENDING or time.monotonic() >= deadline:
                return image
            with self._settled:
                self._settled.wait(_OTHER_REPLICAS_SECONDS)

    def missing_from(self, generation: Generation) -> Iterator[tuple[int, list[Image]]]:
        """For each page of searchable images: its size, and those that `generation` lacks."""
        for images in pages(self.catalogue, Selection((STATE_SEARCHABLE,))):
            versions = generation.vectors.versions([image.id for image in images])
            yield len(images), [image for image in images if versions.get(image.id) != image.version]

    def repair(self) -> None:
        """Have whatever the active generation lacks, as after a power cut, sent through again."""
        for _, images in self.missing_from(self.generations.active()):
            self.catalogue.put_images([advanced(image, STATE_PENDING) for image in images])

    def finish_deletes(self, older_than: float = TOMBSTONE_SECONDS) -> None:
        """Clear what a crash may have left of deleted images, and forget those deleted long ago."""
        expired = version_at(TOMBSTONE_SECONDS)
        for tombstones in pages(
            self.catalogue, Selection((STATE_DELETED,), before_version=version_at(older_than))
        ):
            self._clear(tombstones)
            self.catalogue.drop_images([tombstone for tombstone in tombstones if tombstone.version < expired])

    def _still(self, images: Sequence[Image], state: "State.ValueType") -> dict[tuple[str, int], Image]:
        """The catalogue's entry for each of these very versions that is in `state`."""
        keys = {_key(image) for image in images}
        stored = self.catalogue.images([image.id for image in images]).values()
        return {_key(image): image for image in stored if image.state == state and _key(image) in keys}

    def _settle(self, images: Sequence[Image], state: "State.ValueType") -> None:
        for image in images:
            if image.replaces:
                self.pictures.remove_before(image)
        self.catalogue.put_images([advanced(image, state) for image in images])
        self._announce()

    def _announce(self) -> None:
        with self._settled:
            self._settled.notify_all()

    def _clear(self, tombstones: Sequence[Image]) -> None:
        for tombstone in tombstones:
            self.pictures.remove_before(tombstone)
        self._remove_vectors(tombstones)

    def _remove_vectors(self, images: Sequence[Image]) -> None:
        for generation in self.generations.in_use() if images else ():
            with suppress(RecipeError):  # vectors that do not open are about to be replaced whole
                generation.vectors.remove(images)


def advanced(image: Image, state: "State.ValueType") -> Image:
    """The same version, one step on."""
    following = Image()
    following.CopyFrom(image)
    following.state, following.step = state, image.step + 1
    if state != STATE_FAILED:
        following.failure = ""
    return following


def _key(image: Image) -> tuple[str, int]:
    return image.id, image.version


def _tombstone(image: Image) -> Image:
    return Image(id=image.id, version=next_version(image), state=STATE_DELETED)
