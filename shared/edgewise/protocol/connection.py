"""A gRPC channel that sends its key and explains its faults."""

from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import nullcontext
from pathlib import Path
from typing import TypeVar

import grpc

from edgewise.errors import EdgewiseError, InvalidInputError, UnavailableError
from edgewise.protocol import wire
from edgewise.protocol.cancelling import CURRENT_SCOPE

Q = TypeVar("Q")
A = TypeVar("A")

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
        self._metadata = (("authorization", f"Bearer {key}"),) if key else ()
        options = list(_OPTIONS.items())
        if tls:
            credentials = grpc.ssl_channel_credentials(None if tls is True else Path(tls).read_bytes())
            self.channel = grpc.secure_channel(address, credentials, options)
        else:
            self.channel = grpc.insecure_channel(address, options)

    def unary(
        self, method: "grpc.UnaryUnaryMultiCallable[Q, A]", timeout: float | None = None
    ) -> Callable[[Q], A]:
        """A generated stub's method, which sends the key and raises its faults as Edgewise's errors."""

        def call(request: Q) -> A:
            try:
                if not (scope := CURRENT_SCOPE.get()):
                    return method(request, metadata=self._metadata, timeout=timeout)
                with scope.holding(
                    answer := method.future(request, metadata=self._metadata, timeout=timeout)
                ):
                    return answer.result()
            except (grpc.RpcError, ValueError) as error:
                raise self._explained(error) from None

        return call

    def watching(self, method: "grpc.UnaryStreamMultiCallable[Q, A]") -> Callable[[Q], Generator[A]]:
        return lambda request: self._answers(lambda: method(request, metadata=self._metadata))

    def exchanging(
        self, method: "grpc.StreamStreamMultiCallable[Q, A]"
    ) -> Callable[[Iterable[Q]], Generator[A]]:
        def call(requests: Iterable[Q]) -> Generator[A]:
            own_errors: list[Exception] = []

            def guarded() -> Iterator[Q]:
                # gRPC would log an error from here and report UNKNOWN. End the stream, and raise it after.
                try:
                    yield from requests
                except Exception as error:
                    own_errors.append(error)

            yield from self._answers(lambda: method(guarded(), metadata=self._metadata))
            if own_errors:
                raise own_errors[0]

        return call

    def close(self) -> None:
        self.channel.close()

    def _answers(self, start: "Callable[[], grpc._CallIterator[A]]") -> Generator[A]:
        call = None
        try:
            call = start()
            with scope.holding(call) if (scope := CURRENT_SCOPE.get()) else nullcontext():
                yield from call
        except (grpc.RpcError, ValueError) as error:
            raise self._explained(error) from None
        finally:
            if call is not None:
                call.cancel()

    def _explained(self, error: Exception) -> EdgewiseError:
        if not isinstance(error, grpc.RpcError):
            return UnavailableError(f"the connection to {self.address} is closed")
        kind = _ERRORS.get(error.code(), UnavailableError)
        return kind(
            f"{self.address} is not available: {error.details()}"
            if kind is UnavailableError
            else error.details()
        )
