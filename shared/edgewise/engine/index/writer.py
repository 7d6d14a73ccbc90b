"""The end of the pipeline: results become searchable, or failures.

A result counts only while the catalogue holds its very key as pending. So no redelivery doubles a part,
brings a deleted one back, or puts an old one over its replacement.
"""

import threading
import time
from collections import deque
from collections.abc import Callable, Mapping, Sequence

from edgewise.engine.index.generation import Generation
from edgewise.engine.index.generations import Generations, pointer_in
from edgewise.engine.index.integrity import Integrity
from edgewise.runtime import metrics
from edgewise.store.catalogue.database import Catalogue, Tables
from edgewise.store.catalogue.parts import Part
from edgewise.v1.image_pb2 import STATE_FAILED, STATE_PENDING, STATE_SEARCHABLE, Image
from edgewise.v1.pipeline_pb2 import Picture


class ResultWriter:
    """`keep_up` runs after each batch.

    By taking its time it holds ingestion back, while alerts are behind.
    """

    def __init__(
        self,
        catalogue: Catalogue,
        generations: Generations,
        integrity: Integrity,
        keep_up: Callable[[], None],
    ) -> None:
        self._catalogue = catalogue
        self._generations = generations
        self._integrity = integrity
        self._keep_up = keep_up
        #: Held while new results are written. A reindex takes it to switch between two batches.
        self.turn = threading.Lock()
        self.recent_seconds: deque[Mapping[str, float]] = deque(maxlen=200)

    def write(self, analysed: Sequence[Picture]) -> list[Image]:
        """Make pictures searchable, and return them.

        One of another recipe stays pending, and is sent again.
        """
        with self._integrity.checked(), self.turn:
            generation = self._generations.active()
            usable = {each.image.key: each for each in analysed if each.recipe == generation.recipe_json}
            if not (due := self._put_vectors(generation, usable, STATE_PENDING)):
                return []
            with self._catalogue.writing() as tables:
                parts = _still(tables, due, STATE_PENDING)
                if pointer_in(tables).active != generation.plan:
                    return []
                tables.records.add(generation.record_rows([usable[part.image.key] for part in parts]))
                images = _make_searchable(tables, parts)
        self.recent_seconds.extend(dict(usable[image.key].seconds) for image in images)
        for image in images:
            lane = "live" if image.live else "bulk"
            metrics.SEARCHABLE_SECONDS.labels(lane).observe(max(0, time.time() - image.version / 1e6))
        self._keep_up()
        return images

    def fill_in(self, generation: Generation, analysed: Sequence[Picture]) -> None:
        """Store more families for parts that are searchable already."""
        by_key = {picture.image.key: picture for picture in analysed}
        if due := self._put_vectors(generation, by_key, STATE_SEARCHABLE):
            with self._catalogue.writing() as tables:
                parts = _still(tables, due, STATE_SEARCHABLE)
                rows = list(generation.record_rows([by_key[part.image.key] for part in parts]))
                tables.records.replace(rows)

    def fail(self, image: Image, reason: str) -> None:
        """Unless it has been replaced or replayed since. `image` needs only its id, version and step."""
        with self._catalogue.writing() as tables:
            known = tables.parts.get([image.id]).get(image.id) or tables.parts.by_key([image.key]).get(
                image.key
            )
            attempt = STATE_PENDING, image.version, image.step
            if known and (known.image.state, known.image.version, known.image.step) == attempt:
                record_failure(tables, known.image, reason, "analysis")

    def _put_vectors(
        self, generation: Generation, analysed: Mapping[str, Picture], state: int
    ) -> dict[str, Image]:
        """Of those that are in `state`, which it returns with the details that it stored."""
        with self._catalogue.reading() as tables:
            known = tables.parts.by_key(list(analysed))
        due = {key: part.image for key, part in known.items() if part.image.state == state}
        generation.put_vectors([analysed[key] for key in due], due)
        return due


def record_failure(tables: Tables, image: Image, reason: str, cause: str) -> None:
    image.state, image.failure, image.step = STATE_FAILED, reason, image.step + 1
    tables.parts.update([image])
    tables.records.remove([image.key])
    tables.events.append("failed", cause, [image.key])


def _still(tables: Tables, due: Mapping[str, Image], state: int) -> list[Part]:
    """Those that are still in `state`.

    A delete or an update may have come since their vectors were stored.
    """
    now = tables.parts.by_key(list(due))
    tables.garbage.add([image for key, image in due.items() if key not in now])
    tables.parts.note_changes([key for key, part in now.items() if part.image != due[key]])
    return [part for part in now.values() if part.image.state == state]


def _make_searchable(tables: Tables, parts: Sequence[Part]) -> list[Image]:
    images = [part.image for part in sorted(parts, key=lambda part: part.sequence)]
    for image in images:
        image.state, image.step = STATE_SEARCHABLE, image.step + 1
    tables.parts.update(images, is_news=False)
    known = {part.image.key for part in parts if not part.is_news}
    tables.events.append("searchable", "added", [image.key for image in images if image.key not in known])
    tables.events.append("searchable", "restored", known)
    return images
