"""Copying alert matches from the event log to their topic. The cursor moves last, so a crash skips none."""

import asyncio

from edgewise.engine.backend import Backend
from edgewise.v1.alert_pb2 import AlertMatch
from edgewise_services.runtime.kafka import Link

_FOLLOWER = "kafka"
_WAIT_SECONDS = 0.5
_MATCHES_AT_ONCE = 100


async def publish_matches(link: Link, backend: Backend) -> None:
    while True:
        matches = await asyncio.to_thread(_unpublished, backend)
        for match in matches:
            await link.send(link.topics.alerts, match.alert, match.SerializeToString())
        if matches:
            await asyncio.to_thread(_note_published, backend, matches[-1].cursor)


def _unpublished(backend: Backend) -> list[AlertMatch]:
    """With none, it returns after a pause."""
    is_my_turn = backend.is_my_turn("publishing")
    for _ in backend.catalogue.changes(_WAIT_SECONDS):
        if is_my_turn:
            with backend.catalogue.reading() as tables:
                if matches := tables.events.matches(tables.documents.cursor(_FOLLOWER), _MATCHES_AT_ONCE):
                    return matches
    return []


def _note_published(backend: Backend, cursor: int) -> None:
    with backend.catalogue.writing() as tables:
        tables.documents.move_cursor(_FOLLOWER, cursor)
