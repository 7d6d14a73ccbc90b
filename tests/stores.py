"""Looking behind an embedded index, and doing to it what time and accidents do."""

import os
import time
from contextlib import contextmanager, suppress
from unittest import mock

from edgewise.engine.index.retention import Retainer
from edgewise.protocol.api import listed
from edgewise.v1.image_pb2 import Filter
from edgewise.v1.search_pb2 import ListImagesRequest


def stored_keys(index):
    """The keys that have vectors or records."""
    backend = index.engine.backend
    generation = backend.generations.active()
    with backend.catalogue.reading() as tables:
        keys = set(tables.records.keys_in(list(generation.layers.values())))
    return keys.union(*(generation.collection(name).keys() for name in generation.by_collection))


def stored_images(index, source=None):
    """The catalogue's own messages, newest first."""
    request = ListImagesRequest(filter=Filter(sources=[source] if source else []))
    return list(listed(index.api.search.list_images, request))


def stored_bytes(index, source=None):
    return [image.stored_bytes for image in stored_images(index, source)]


def retain(index, rules):
    Retainer(rules, index.engine.backend.catalogue, index.engine.backend.cleaner).enforce()


def files_holding(folder, *needles):
    """The files whose bytes have any of `needles`. Qdrant's are large but mostly holes, which are skipped."""
    return [path for path in folder.rglob("*") if path.is_file() and _holds(path, needles)]


def _holds(path, needles):
    with suppress(OSError), path.open("rb", buffering=0) as file:  # the last hole ends it with an error
        end = 0
        while True:
            start = file.seek(end, os.SEEK_DATA)
            end = file.seek(start, os.SEEK_HOLE)
            data = os.pread(file.fileno(), end - start, start)
            if any(needle in data for needle in needles):
                return True
    return False


@contextmanager
def clock_stepped(seconds):
    real = time.time_ns
    with (
        mock.patch("time.time_ns", lambda: real() + round(seconds * 1e9)),
        mock.patch("time.time", lambda: real() / 1e9 + seconds),
    ):
        yield
