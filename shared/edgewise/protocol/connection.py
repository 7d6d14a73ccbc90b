"""Calling gRPC services as plain objects."""

from collections.abc import Callable, Generator, Iterator
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import grpc
from google.protobuf.descriptor import ServiceDescriptor

from edgewise.errors import EdgewiseError, InvalidInputError, UnavailableError
from edgewise.protocol import wire
from edgewise.protocol.api import Api

_OPTIONS = {
    "grpc.max_receive_message_length": -1,
    "grpc.enable_http_proxy": 0,  # a proxy meant for the web must not see pictures or keys
    "grpc.initial_reconnect_backoff_ms": 100,
    "grpc.max_reconnect_backoff_ms": 1_000,
    "grpc.keepalive_time_ms": 15_000,  # a server that vanished ends calls, instead of hanging them
    "grpc.http2.max_pings_without_data": 0,
    "grpc.dns_min_time_between_resolutions_ms": 1_000,
    "grpc.use_local_subchannel_pool": 1,
    "grpc.lb_policy_name": "round_robin",
}
_ERRORS = {code: kind for kind, code in wire.CODES.items()}


class Connection:
    """`tls` is True to trust the system's authorities, or the path of the certificate to trust."""

    def __init__(self, address: str, key: str | None = None, tls: bool | str | Path = False) -> None:
        if key and not (key.isascii() and key.isprintable()):
            raise InvalidInputError("an API key has only printable ASCII characters")
        self.address = address
        self._metadata = [("authorization", f"Bearer {key}")] if key else []
        options = list(_OPTIONS.items())
        if tls:
            credentials = grpc.ssl_channel_credentials(None if tls is True else Path(tls).read_bytes())
            self._channel = grpc.secure_channel(address, credentials, options)
        else:
            self._channel = grpc.insecure_channel(address, options)

    def api(self) -> Api:
        return Api(*map(self.service, wire.PUBLIC))

    def service(self, service: ServiceDescriptor, timeout: float | None = None) -> Any:
        """An object with the service's methods, as `Api` describes them. Streams have no timeout."""
        methods = {}
        for method in service.methods:
            request_type, response_type = wire.message_types(method)
            stub = getattr(self._channel, wire.call_kind(method))(
                f"/{service.full_name}/{method.name}",
                request_type.SerializeToString,
                response_type.FromString,
            )
            call = (
                partial(self._stream, stub) if method.server_streaming else partial(self._call, stub, timeout)
            )
            methods[wire.python_name(method)] = call
        return SimpleNamespace(**methods)

    def close(self) -> None:
        self._channel.close()

    def _call(self, stub: Callable[..., Any], timeout: float | None, request: Any) -> Any:
        try:
            return stub(request, metadata=self._metadata, timeout=timeout)
        except (grpc.RpcError, ValueError) as error:
            raise self._explained(error) from None

    def _stream(self, stub: Callable[..., Any], request: Any) -> Generator[Any]:
        own_errors: list[Exception] = []

        def requests() -> Iterator[Any]:
            # gRPC would log an error from here and report UNKNOWN. End the stream, and raise it afterwards.
            try:
                yield from request
            except Exception as error:
                own_errors.append(error)

        call = None
        try:
            call = stub(request if hasattr(request, "DESCRIPTOR") else requests(), metadata=self._metadata)
            yield from call
        except (grpc.RpcError, ValueError) as error:
            raise self._explained(error) from None
        finally:
            if call is not None:
                call.cancel()
        if own_errors:
            raise own_errors[0]

    def _explained(self, error: Exception) -> EdgewiseError:
        if not isinstance(error, grpc.RpcError):
            return UnavailableError(f"the connection to {self.address} is closed")
        kind = _ERRORS.get(error.code(), UnavailableError)
        return kind(
            f"{self.address} is not available: {error.details()}"
            if kind is UnavailableError
            else error.details()
        )
