"""Serving plain objects as gRPC services."""

import logging
import threading
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from typing import Any

import grpc
from google.protobuf.descriptor import MethodDescriptor, ServiceDescriptor

from edgewise.errors import AccessError, EdgewiseError, InvalidInputError
from edgewise.protocol import wire
from edgewise.protocol.access import Access, bearer
from edgewise.protocol.limits import MAX_CALLS, MAX_ERROR_LENGTH, MAX_HEALTH_CALLS, MAX_MESSAGE_BYTES

log = logging.getLogger(__name__)

_OPTIONS = {
    "grpc.so_reuseport": 0,  # or a second server would silently share the port
    "grpc.max_receive_message_length": MAX_MESSAGE_BYTES,
    "grpc.max_connection_age_ms": 60_000,  # callers then look the name up again, and find new replicas
    "grpc.keepalive_time_ms": 30_000,  # frees what a vanished caller held
    "grpc.keepalive_permit_without_calls": 1,
    "grpc.http2.min_ping_interval_without_data_ms": 5_000,
    "grpc.http2.bdp_probe": 0,  # with it, megabytes of a held-back upload would pile up here
    "grpc.http2.lookahead_bytes": 4 << 20,
}
_ALL_CALLS = MAX_CALLS + 2 * MAX_HEALTH_CALLS
_HEALTH_REQUEST_SECONDS = 2


def create_server(
    services: Mapping[ServiceDescriptor, object],
    address: str,
    access: Access,
    credentials: grpc.ServerCredentials | None = None,
) -> tuple[grpc.Server, int]:
    """A server that is bound but not yet started, and its port."""
    server = grpc.server(
        ThreadPoolExecutor(_ALL_CALLS, "grpc"),
        interceptors=[_Guard(access)],
        options=list(_OPTIONS.items()),
        maximum_concurrent_rpcs=_ALL_CALLS,
    )
    for service, target in services.items():
        handlers = {
            method.name: _handler(method, getattr(target, wire.python_name(method)))
            for method in service.methods
        }
        server.add_generic_rpc_handlers([grpc.method_handlers_generic_handler(service.full_name, handlers)])
    try:
        if credentials:
            return server, server.add_secure_port(address, credentials)
        return server, server.add_insecure_port(address)
    except RuntimeError:
        raise InvalidInputError(f"cannot listen on {address}: is something else using that port?") from None


class _Guard(grpc.ServerInterceptor):
    """Refuses a call by its headers, before any of its body is read. Only health checks need no key."""

    def __init__(self, access: Access) -> None:
        self._access = access
        self._health_places = {name: threading.Semaphore(MAX_HEALTH_CALLS) for name in ("Check", "Watch")}

    def intercept_service(self, continuation: Callable[[Any], Any], handler_call_details: Any) -> Any:
        service, _, method = handler_call_details.method.rpartition("/")
        if service == "/grpc.health.v1.Health" and method in self._health_places:
            handler = continuation(handler_call_details)
            return handler and _limited(handler, self._health_places[method])
        try:
            key = bearer(dict(handler_call_details.invocation_metadata).get("authorization", ""))
            self._access.check(key, method)
        except AccessError as error:
            code, reason = wire.code_of(error), str(error)
            return grpc.stream_stream_rpc_method_handler(lambda _, context: context.abort(code, reason))
        return continuation(handler_call_details)


def _limited(health: Any, places: threading.Semaphore) -> Any:
    """Anybody may ask for health, so such calls have places of their own, and must ask promptly."""

    def answers(requests: Iterator[Any], context: grpc.ServicerContext) -> Iterator[Any]:
        if not places.acquire(blocking=False):
            context.abort(
                grpc.StatusCode.RESOURCE_EXHAUSTED, f"{MAX_HEALTH_CALLS} such calls are open already"
            )
        deadline = threading.Timer(_HEALTH_REQUEST_SECONDS, context.cancel)
        try:
            deadline.start()
            request = next(requests, None)
            deadline.cancel()
            if request is not None:
                watch = health.unary_stream
                yield from watch(request, context) if watch else [health.unary_unary(request, context)]
        finally:
            places.release()

    return grpc.stream_stream_rpc_method_handler(
        answers, health.request_deserializer, health.response_serializer
    )


def _handler(method: MethodDescriptor, function: Callable[[Any], Any]) -> Any:
    def one_answer(request: Any, context: grpc.ServicerContext) -> Any:
        with _as_status(context):
            return function(request)

    def many_answers(request: Any, context: grpc.ServicerContext) -> Iterator[Any]:
        with _as_status(context), closing(function(request)) as answers:
            yield from answers

    request_type, response_type = wire.message_types(method)
    return getattr(grpc, f"{wire.call_kind(method)}_rpc_method_handler")(
        many_answers if method.server_streaming else one_answer,
        request_type.FromString,
        response_type.SerializeToString,
    )


@contextmanager
def _as_status(context: grpc.ServicerContext) -> Iterator[None]:
    try:
        yield
    except EdgewiseError as error:
        context.abort(wire.code_of(error), str(error)[:MAX_ERROR_LENGTH])
    except Exception:
        if context.is_active():  # otherwise the caller only hung up
            log.exception("a call failed")
        context.abort(grpc.StatusCode.INTERNAL, "the server failed: its log says why")
