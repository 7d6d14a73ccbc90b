"""The gateway as a service: the one address that clients need."""

import logging
import socket
import threading
from collections.abc import Callable
from contextlib import ExitStack, closing, suppress
from functools import partial
from typing import TypeVar

from edgewise.analysis.stages import practice_picture
from edgewise.client.session import Session
from edgewise.engine.ingest.admission import Admission
from edgewise.engine.ingest.decoding import to_working
from edgewise.engine.ingest.uploads import IngestService
from edgewise.errors import RecipeError
from edgewise.protocol import wire
from edgewise.protocol.api import Api
from edgewise.protocol.connection import Connection
from edgewise.protocol.ids import recorded_host
from edgewise.protocol.stubs import RemoteAlerts, RemoteLedger, RemoteSearch
from edgewise.runtime.periodic import Periodic
from edgewise.runtime.workers import Workers
from edgewise.store.blobs.pictures import Pictures
from edgewise.v1.ledger_pb2 import LookUpRequest
from edgewise.v1.search_pb2 import CheckFilesRequest, CheckFilesResponse
from edgewise_services.gateway.cameras import CameraFeed
from edgewise_services.gateway.folders import FolderFeed
from edgewise_services.gateway.pipeline import KafkaPipeline
from edgewise_services.runtime.reconnecting import run_on_kafka
from edgewise_services.runtime.retries import retrying
from edgewise_services.runtime.service import connect_to_search, open_blobs, serving
from edgewise_services.runtime.settings import Settings
from edgewise_services.web import serve_console

log = logging.getLogger(__name__)

Remote = TypeVar("Remote", RemoteLedger, RemoteSearch)

_CALL_SECONDS = 20
_HEARTBEAT_SECONDS = 3  # less than a camera's lease
_PATIENCE_SECONDS = 60  # outlasts a restart of the search service


def run(settings: Settings) -> None:
    with ExitStack() as stack:
        stopping = threading.Event()
        search = stack.enter_context(closing(connect_to_search(settings)))
        ledger = _patient(RemoteLedger(search, _CALL_SECONDS), stopping)
        images = _patient(RemoteSearch(search, _CALL_SECONDS), stopping)
        pipeline, workers = KafkaPipeline(settings.kafka), Workers(settings.workers)
        admission = Admission(ledger, images, Pictures(open_blobs(settings)), pipeline, workers)
        ingest = stack.enter_context(
            closing(IngestService(admission, images, concurrency=2 * workers.count + 8))
        )
        stack.callback(workers.close)
        api = Api(ingest, _relayed_search(search), RemoteAlerts(search))
        endpoint = stack.enter_context(serving(dict(zip(wire.PUBLIC, api, strict=True)), settings))
        log.info("the console is at %s", stack.enter_context(serve_console(api, settings)))

        decodes = [workers.submit(partial(to_working, practice_picture())) for _ in range(workers.count)]
        with suppress(RecipeError):  # uploads will report it, and `edgewise reindex` must get through
            retrying(RemoteLedger(search, _CALL_SECONDS).look_up)(LookUpRequest())
        for decode in decodes:
            decode.result()

        heartbeats = RemoteLedger(search, _HEARTBEAT_SECONDS)
        stack.enter_context(
            closing(CameraFeed(_name(endpoint.address), settings.cameras, admission, heartbeats))
        )
        stack.enter_context(closing(FolderFeed(settings.watch, _OwnSession(api))))
        stack.callback(Periodic("resending", partial(pipeline.after_sweep, ingest.resend_overdue), 1).stop)
        stack.callback(pipeline.close)
        stack.callback(stopping.set)
        # It stays ready through a later outage of Kafka, since queries still work.
        run_on_kafka(settings.kafka, partial(pipeline.work, partial(endpoint.set_ready, True)))


class _OwnSession(Session):
    def __init__(self, api: Api) -> None:
        self.api = api

    def close(self) -> None:
        self._closed = True


def _name(address: str) -> str:
    return f"{socket.gethostname()}:{address.rpartition(':')[2]}"


def _patient(service: Remote, stopping: threading.Event) -> Remote:
    """The calls of an upload are safe to repeat, so it rides out a passing fault."""
    for name, call in list(vars(service).items()):
        setattr(service, name, retrying(call, _PATIENCE_SECONDS, stopping))
    return service


def _relayed_search(search: Connection) -> RemoteSearch:
    service = RemoteSearch(search)
    service.check_files = partial(_check_files, service.check_files)
    return service


def _check_files(
    relay: Callable[[CheckFilesRequest], CheckFilesResponse], request: CheckFilesRequest
) -> CheckFilesResponse:
    """Uploads record a file's host as the gateway sees it, so look-ups must too."""
    request.host = recorded_host(request.host)
    return relay(request)
