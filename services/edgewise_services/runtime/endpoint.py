"""A service's gRPC endpoint: keys, TLS, health and reflection."""

import ipaddress
import signal
import ssl
import threading
from collections.abc import Mapping
from typing import Self

import grpc
from google.protobuf.descriptor import ServiceDescriptor
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection

from edgewise.errors import InvalidInputError
from edgewise.protocol.access import Access
from edgewise.protocol.server import create_server
from edgewise_services.runtime.settings import Settings

#: The health name that is served for as long as the process answers. The empty name means readiness.
LIVENESS = "liveness"
_GRACE_SECONDS = 3


class Endpoint:
    """It listens from the start, but reports itself as serving only after `set_ready`.

    Kubernetes' probes cannot speak TLS, so `health_port` serves health alone, in the clear.
    """

    def __init__(self, services: Mapping[ServiceDescriptor, object], settings: Settings) -> None:
        self._names = [service.full_name for service in services]
        server, port = create_server(
            services,
            host_and_port(settings.host, settings.port),
            checked_access(settings),
            _credentials(settings),
        )
        self.address = host_and_port(settings.host, port)
        self._health = health.HealthServicer()
        self.set_ready(False)
        self._health.set(LIVENESS, health_pb2.HealthCheckResponse.SERVING)
        self._servers = [server]
        if settings.health_port:
            address = host_and_port(settings.host, settings.health_port)
            self._servers.append(create_server({}, address, Access())[0])
        for each in self._servers:
            health_pb2_grpc.add_HealthServicer_to_server(self._health, each)
        reflection.enable_server_reflection(
            [*self._names, health.SERVICE_NAME, reflection.SERVICE_NAME], server
        )

    def set_ready(self, ready: bool) -> None:
        answer = health_pb2.HealthCheckResponse
        for name in ("", *self._names):
            self._health.set(name, answer.SERVING if ready else answer.NOT_SERVING)

    def __enter__(self) -> Self:
        for server in self._servers:
            server.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._health.enter_graceful_shutdown()
        for server in self._servers:
            server.stop(_GRACE_SECONDS).wait(_GRACE_SECONDS + 1)


def checked_access(settings: Settings) -> Access:
    read_keys, write_keys = (
        tuple(key.get_secret_value() for key in keys) for keys in (settings.read_keys, settings.write_keys)
    )
    access = Access(read_keys, write_keys)
    if access.is_open and not is_loopback(settings.host):
        raise InvalidInputError(
            f"listening on {settings.host} would open the index to the whole network: "
            "set EDGEWISE_WRITE_KEYS or EDGEWISE_READ_KEYS first"
        )
    return access


def is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return False


def host_and_port(host: str, port: int) -> str:
    return f"[{host.strip('[]')}]:{port}" if ":" in host else f"{host}:{port}"


def stop_signal() -> threading.Event:
    """An event that SIGTERM and Ctrl-C set."""
    stop = threading.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: stop.set())
    return stop


def server_tls(settings: Settings) -> ssl.SSLContext | None:
    if not settings.tls_cert:
        return None
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    try:
        context.load_cert_chain(settings.tls_cert, settings.tls_key, password="")
    except OSError as error:
        raise InvalidInputError(
            f"{settings.tls_cert} and {settings.tls_key} are no PEM certificate and key: {error.strerror}"
        ) from None
    return context


def _credentials(settings: Settings) -> grpc.ServerCredentials | None:
    if not (server_tls(settings) and settings.tls_cert and settings.tls_key):
        return None
    return grpc.ssl_server_credentials([(settings.tls_key.read_bytes(), settings.tls_cert.read_bytes())])
