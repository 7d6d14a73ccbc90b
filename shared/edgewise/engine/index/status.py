"""The state of an index: its counts, its stages, its cameras and its disk."""

import json
import time
from collections import deque
from collections.abc import Mapping

import numpy as np

from edgewise.analysis.recipe import Recipe
from edgewise.analysis.stages import STAGES
from edgewise.engine.index.gateways import alive
from edgewise.engine.index.generations import pointer_in
from edgewise.engine.index.outboxes import output_statuses
from edgewise.errors import UnavailableError
from edgewise.protocol.filters import AnyOf
from edgewise.retrieval.modes import usable_modes
from edgewise.runtime import metrics
from edgewise.store.blobs.interface import Blobs
from edgewise.store.catalogue.database import Catalogue, Tables
from edgewise.store.disk import RESERVED_BYTES
from edgewise.store.folder import FORMAT_VERSION
from edgewise.v1.image_pb2 import STATE_FAILED, STATE_PENDING
from edgewise.v1.status_pb2 import DiskStatus, SourceStatus, StageStatus, Status

_DAY = 86_400
_SAMPLE_SECONDS = 3_600
_KEPT_SAMPLES = 24  # so the forecast follows the last day
_SHORTEST_TREND_SECONDS = 6 * 3_600


class Monitor:
    def __init__(
        self, catalogue: Catalogue, blobs: Blobs, recent_seconds: deque[Mapping[str, float]]
    ) -> None:
        self._catalogue = catalogue
        self._blobs = blobs
        self._recent_seconds = recent_seconds

    def status(self) -> Status:
        with self._catalogue.reading() as tables:
            recipe = Recipe.from_json(pointer_in(tables).active.recipe)
            sources = {source: count for source, count in tables.parts.sources().items() if count}
            pending, failed = (
                tables.parts.count(AnyOf("state", [state])) for state in (STATE_PENDING, STATE_FAILED)
            )
            reports, outputs = alive(tables.documents).values(), output_statuses(tables)
        lags = {stage: lag for report in reports for stage, lag in report.lags.items()}
        return Status(
            searchable=sum(sources.values()),
            pending=pending,
            failed=failed,
            profile=recipe.profile,
            modes=usable_modes(recipe),
            recipe_id=recipe.id,
            format_version=FORMAT_VERSION,
            sources=[SourceStatus(name=name, searchable=count) for name, count in sorted(sources.items())],
            stages=self._stages(lags),
            cameras=sorted((camera for report in reports for camera in report.cameras), key=lambda c: c.name),
            disk=self._disk(),
            outputs=outputs,
        )

    def sample(self) -> None:
        """Bring the gauges up to date, and note the free space about once an hour."""
        try:
            status = self.status()
        except UnavailableError:
            metrics.CATALOGUE_UP.labels(self._catalogue.dialect).set(False)
            raise
        metrics.CATALOGUE_UP.labels(self._catalogue.dialect).set(True)
        for state in ("searchable", "pending", "failed"):
            metrics.IMAGES.labels(state).set(getattr(status, state))
        for output in status.outputs:
            metrics.OUTPUT_UP.labels(output.name).set(not output.error)
            metrics.OUTPUT_WAITING.labels(output.name).set(output.waiting)
        if status.HasField("disk"):
            metrics.DISK_FREE_BYTES.labels("blobs").set(status.disk.free_bytes)
            self._note_free_space(status.disk.free_bytes)

    def _note_free_space(self, free_bytes: int) -> None:
        with self._catalogue.reading() as tables:
            samples = _disk_samples(tables)
        if not samples or time.time() - samples[-1][0] > _SAMPLE_SECONDS:
            with self._catalogue.writing() as tables:  # read again, so that no other writer's are lost
                kept = [*_disk_samples(tables)[-_KEPT_SAMPLES:], (time.time(), free_bytes)]
                tables.documents.put("index", "disk", json.dumps(kept).encode())

    def _stages(self, lags: dict[str, int]) -> list[StageStatus]:
        recent = list(self._recent_seconds)
        stages = []
        for name in ("gateway", *STAGES, "search"):
            seconds = [timings[name] for timings in recent if name in timings]
            if seconds or name in lags:
                median, p95 = np.percentile(seconds or [0], [50, 95])
                stages.append(
                    StageStatus(name=name, median_seconds=median, p95_seconds=p95, lag=lags.get(name))
                )
        return stages

    def _disk(self) -> DiskStatus | None:
        """The forecast follows the whole disk, so it allows for retention and for whatever else fills it."""
        if (free := self._blobs.free_bytes()) is None:
            return None
        disk = DiskStatus(free_bytes=free)
        with self._catalogue.reading() as tables:
            samples = _disk_samples(tables)
        # The slowest of the trends, since one burst, such as an import, does not go on.
        ages = ((time.time() - then, free_then) for then, free_then in samples)
        trends = [(free_then - free) / age for age, free_then in ages if age >= _SHORTEST_TREND_SECONDS]
        if (bytes_a_second := min(trends, default=0)) > 0:
            disk.days_until_full = max(0, free - RESERVED_BYTES) / bytes_a_second / _DAY
        return disk


def _disk_samples(tables: Tables) -> list[tuple[float, int]]:
    """Times and free bytes, oldest first."""
    return list(json.loads(tables.documents.get("index", "disk") or b"[]"))
