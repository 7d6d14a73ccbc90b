"""Putting the search service together, on the embedded stores or on PostgreSQL and a Qdrant server."""

import asyncio
import logging
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from functools import partial
from typing import Any, TypeAlias

from edgewise.engine.backend import Backend, Stores
from edgewise.engine.opening import open_folder, open_shared
from edgewise.errors import InvalidInputError, RecipeError, UnavailableError
from edgewise.protocol import wire
from edgewise.runtime.workers import Workers
from edgewise.store.catalogue.database import Catalogue
from edgewise.store.folder import DataFolder
from edgewise_services.outputs import calling_out
from edgewise_services.runtime.consumer import consume
from edgewise_services.runtime.endpoint import Endpoint
from edgewise_services.runtime.kafka import Link, together
from edgewise_services.runtime.reconnecting import run_on_kafka
from edgewise_services.runtime.retries import retrying
from edgewise_services.runtime.service import open_blobs, serving
from edgewise_services.runtime.settings import Settings
from edgewise_services.search.matches import publish_matches
from edgewise_services.search.writer import Writer

log = logging.getLogger(__name__)

#: Takes a profile and parameters, and gets the index ready.
Opener: TypeAlias = Callable[[str | None, Mapping[str, Any]], None]


def run(settings: Settings) -> None:
    if bool(settings.qdrant.url) != bool(settings.postgres.url):
        raise InvalidInputError(
            "qdrant.url and postgres.url go together: an index on a Qdrant server keeps its catalogue in "
            "PostgreSQL. Name an empty database, and a catalogue that is still on Qdrant moves there"
        )
    with ExitStack() as stack:
        workers = Workers(settings.workers, settings.stage_deadline)
        backend, open_index = (_on_servers if settings.qdrant.url else _in_folder)(settings, workers, stack)
        stack.callback(backend.close)
        stack.callback(workers.close)
        services = {wire.SEARCH: backend.search, wire.ALERTS: backend.alerts, wire.LEDGER: backend.ledger}
        endpoint = stack.enter_context(serving(services, settings))
        retrying(open_index)(settings.profile, settings.parameters)  # while it already answers its probes
        retrying(lambda: stack.enter_context(calling_out(backend, settings)))()
        backend.start_jobs()
        backend.retain(settings.retention_rules)
        try:
            retrying(backend.warm_up)()
        except RecipeError as error:  # it goes on, so that `edgewise reindex` can reach it
            log.error("cannot serve this index: %s", error)
        run_on_kafka(settings.kafka, partial(_work, backend, endpoint))


async def _work(backend: Backend, endpoint: Endpoint, link: Link) -> None:
    """It stays ready through a later outage of Kafka, since queries still work."""
    try:
        await asyncio.to_thread(lambda: backend.generations.active().recipe)
        await together(
            consume(link, Writer(backend).subscriptions(link), partial(endpoint.set_ready, True)),
            publish_matches(link, backend),
        )
    except RecipeError:
        endpoint.set_ready(False)
        raise


def _on_servers(settings: Settings, workers: Workers, stack: ExitStack) -> tuple[Backend, Opener]:
    from edgewise.store.vectors.server import QdrantServer  # its client is slow to load

    qdrant, postgres = settings.qdrant, settings.postgres
    assert qdrant.url and postgres.url
    key, password = (
        secret.get_secret_value() if secret else None for secret in (qdrant.key, postgres.password)
    )
    server = QdrantServer(qdrant.url, key, qdrant.tls_ca, qdrant.prefix, qdrant.shards, qdrant.replicas)
    stack.callback(server.close)
    stores = Stores(
        Catalogue.on_postgres(postgres.url, password), server, open_blobs(settings), are_shared=True
    )
    backend = Backend(stores, workers, settings.model_folders)
    return backend, partial(open_shared, backend, server)


def _in_folder(settings: Settings, workers: Workers, stack: ExitStack) -> tuple[Backend, Opener]:
    folder = DataFolder(settings.data)
    if not folder.try_to_hold():
        raise UnavailableError(
            f"another process holds {folder.path}: more search replicas need a Qdrant server and PostgreSQL"
        )
    stack.callback(folder.release)
    backend = retrying(open_folder)(
        folder, workers, settings.profile, settings.parameters, settings.model_folders, open_blobs(settings)
    )
    return backend, backend.open_index
