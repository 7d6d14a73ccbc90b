"""What every service sets up before its own work."""

import logging
import signal
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from google.protobuf.descriptor import ServiceDescriptor

from edgewise.protocol.connection import Connection
from edgewise.store.blobs.folder import FolderBlobs
from edgewise.store.blobs.interface import Blobs
from edgewise_services.runtime.endpoint import Endpoint, checked_access
from edgewise_services.runtime.logs import start_logging
from edgewise_services.runtime.metrics_endpoint import metrics_endpoint
from edgewise_services.runtime.settings import Settings

log = logging.getLogger(__name__)


def begin(settings: Settings) -> None:
    start_logging(as_json=settings.log_format != "text")
    checked_access(settings)
    for number in (signal.SIGTERM, signal.SIGINT):  # until the Kafka loop takes them over
        signal.signal(number, lambda *_: sys.exit(0))


@contextmanager
def serving(services: Mapping[ServiceDescriptor, object], settings: Settings) -> Iterator[Endpoint]:
    with Endpoint(services, settings) as endpoint, metrics_endpoint(settings) as metrics_url:
        log.info("gRPC is on %s, and metrics are at %s", endpoint.address, metrics_url)
        yield endpoint
        log.info("stopping")


def connect_to_search(settings: Settings) -> Connection:
    """Services usually share their keys, so one without a `key` presents its own first write key."""
    key = settings.client_key or next((key.get_secret_value() for key in settings.write_keys), None)
    return Connection(settings.search_server, key, settings.client_tls)


def open_blobs(settings: Settings) -> Blobs:
    s3 = settings.s3
    if not s3.bucket:
        return FolderBlobs(settings.blobs or settings.data / "blobs")
    from edgewise.store.blobs.s3 import S3Blobs

    keys = (s3.access_key, s3.secret_key.get_secret_value()) if s3.access_key and s3.secret_key else None
    return S3Blobs(s3.bucket, prefix=s3.prefix, endpoint=s3.endpoint, region=s3.region, keys=keys)
