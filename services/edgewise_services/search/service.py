"""Putting the search service together, on the embedded stores or on a Qdrant server."""

import asyncio
import logging
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager
from functools import partial

from edgewise.engine.embedded import open_keeper
from edgewise.engine.generations import Generations
from edgewise.engine.keeper import Keeper
from edgewise.errors import RecipeError, UnavailableError
from edgewise.protocol import wire
from edgewise.runtime.workers import Workers
from edgewise.store.folder import DataFolder
from edgewise.store.pictures import Pictures
from edgewise_services.runtime.consumer import consume
from edgewise_services.runtime.endpoint import Endpoint
from edgewise_services.runtime.kafka import Link, run_on_kafka, together
from edgewise_services.runtime.retries import retrying
from edgewise_services.runtime.service import open_blobs, serving
from edgewise_services.runtime.settings import Settings
from edgewise_services.search.matches import publish_matches
from edgewise_services.search.writer import Writer

log = logging.getLogger(__name__)


def run(settings: Settings) -> None:
    with ExitStack() as stack:
        workers = Workers(settings.workers, settings.stage_deadline)
        keeper = stack.enter_context(_keeper(settings, workers))
        stack.callback(workers.close)
        services = {wire.SEARCH: keeper.search, wire.ALERTS: keeper.alerts, wire.LEDGER: keeper.ledger}
        endpoint = stack.enter_context(serving(services, settings))
        retrying(keeper.open_index)(settings.profile, settings.parameters)
        keeper.start_jobs()
        keeper.retain(settings.retention_rules)
        try:
            retrying(keeper.warm_up)()
        except RecipeError as error:  # it goes on, so that `edgewise reindex` can reach it
            log.error("cannot serve this index: %s", error)
        run_on_kafka(settings.kafka, partial(_work, keeper, Writer(keeper.ledger), endpoint))


async def _work(keeper: Keeper, writer: Writer, endpoint: Endpoint, link: Link) -> None:
    """It stays ready through a later outage of Kafka, since queries still work."""
    try:
        await asyncio.to_thread(lambda: keeper.ledger.generations.active().recipe)
        await together(
            consume(link, writer.subscriptions(link), partial(endpoint.set_ready, True)),
            publish_matches(link, keeper),
        )
    except RecipeError:
        endpoint.set_ready(False)
        raise


def _keeper(settings: Settings, workers: Workers) -> AbstractContextManager[Keeper]:
    if not settings.qdrant.url:
        return _embedded_keeper(settings, workers)
    from edgewise.store.qdrant_catalogue import QdrantCatalogue
    from edgewise.store.qdrant_server import QdrantServer
    from edgewise.store.qdrant_vectors import QdrantStore

    qdrant = settings.qdrant
    key = qdrant.key.get_secret_value() if qdrant.key else None
    server = QdrantServer(
        settings.qdrant.url, key, qdrant.tls_ca, qdrant.prefix, qdrant.shards, qdrant.replicas
    )
    catalogue = QdrantCatalogue(server)
    generations = Generations(catalogue, QdrantStore(server), settings.model_folders)
    return closing(Keeper(catalogue, Pictures(open_blobs(settings)), generations, workers, replicated=True))


@contextmanager
def _embedded_keeper(settings: Settings, workers: Workers) -> Iterator[Keeper]:
    folder = DataFolder(settings.data)
    if not folder.try_to_hold():
        raise UnavailableError(
            f"another process holds {folder.path}: more search replicas need a Qdrant server (qdrant.url)"
        )
    keeper = retrying(open_keeper)(
        folder, open_blobs(settings), workers, settings.profile, settings.parameters, settings.model_folders
    )
    try:
        yield keeper
    finally:
        keeper.close()
        folder.end()
        folder.release()
