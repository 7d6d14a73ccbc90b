"""Walks every gRPC method and HTTP route. Behind them stands a witness that only notes being reached."""

import importlib
import pkgutil
import re
from contextlib import closing

import grpc
import pytest
from fastapi.routing import iter_route_contexts
from grpc_health.v1 import health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection_pb2

import edgewise.v1
from edgewise.errors import AccessError, EdgewiseError, ForbiddenError, NotFoundError
from edgewise.protocol import wire
from edgewise.protocol.api import Api
from edgewise.protocol.connection import Connection
from edgewise_services.runtime.endpoint import Endpoint
from edgewise_services.web import serve_console
from edgewise_services.web.app import create_app
from edgewise_services.web.guard import STATIC
from tests.web.clients import KEYS, READ_KEY, WRITE_KEY, http_client, on_free_ports

SERVICES = [
    service
    for module in pkgutil.iter_modules(edgewise.v1.__path__, "edgewise.v1.")
    if module.name.endswith("_pb2")
    for service in importlib.import_module(module.name).DESCRIPTOR.services_by_name.values()
]
METHODS = [method for service in SERVICES for method in service.methods]
READING_METHODS = re.compile(r"Search|Get\w+|List\w+|Check\w+|EndSession|WatchAlerts")

APP_ROUTES = list(iter_route_contexts(create_app(None, on_free_ports(), None).routes))
ROUTES = [(verb, route.path) for route in APP_ROUTES for verb in sorted(route.methods or ())]
FILES = [("GET", f"/{path.relative_to(STATIC).as_posix()}") for path in sorted(STATIC.rglob("*.*"))]
OPEN = {"/healthz", "/sign-in.js", "/base.css", "/icon.svg"}


class Witness:
    def __getattr__(self, name):
        def method(_):
            raise NotFoundError(f"reached {name}")

        return method


@pytest.fixture(scope="module")
def address():
    with Endpoint(dict.fromkeys(SERVICES, Witness()), on_free_ports(**KEYS)) as endpoint:
        yield endpoint.address


@pytest.fixture(scope="module")
def http():
    with serve_console(Api(*[Witness()] * 3), on_free_ports(**KEYS)) as url, http_client(url) as client:
        yield client


def outcome_of(address, method, key):
    request = wire.message_types(method)[0]()
    with closing(Connection(address, key)) as connection:
        kind, types = wire.call_kind(method), wire.message_types(method)
        path = f"/{method.containing_service.full_name}/{method.name}"
        stub = getattr(connection.channel, kind)(path, types[0].SerializeToString, types[1].FromString)
        call = {"unary_stream": connection.watching, "stream_stream": connection.exchanging}.get(
            kind, connection.unary
        )(stub)
        try:
            answer = call([request] if method.client_streaming else request)
            return list(answer) if method.server_streaming else answer
        except EdgewiseError as error:
            return type(error)


def test_the_walk_covers_everything():
    assert {wire.LEDGER, wire.STAGE, *wire.PUBLIC} <= set(SERVICES)
    assert {("POST", "/v1/search"), ("GET", "/v1/pictures/{id:path}"), ("GET", "/openapi.json")} <= set(
        ROUTES
    )
    assert sum(not route.methods for route in APP_ROUTES) == 1  # the console's files


@pytest.mark.parametrize("method", METHODS, ids=lambda method: method.name)
def test_a_grpc_method_needs_its_role(address, method):
    outcomes = [outcome_of(address, method, key) for key in (None, WRITE_KEY[:-1], READ_KEY, WRITE_KEY)]
    for_reader = NotFoundError if READING_METHODS.fullmatch(method.name) else ForbiddenError
    assert outcomes == [AccessError, AccessError, for_reader, NotFoundError]


def test_reflection_needs_a_key_and_health_does_not(address):
    [method] = reflection_pb2.DESCRIPTOR.services_by_name["ServerReflection"].methods
    assert outcome_of(address, method, None) is AccessError
    assert len(outcome_of(address, method, READ_KEY)) == 1
    with grpc.insecure_channel(address, [("grpc.enable_http_proxy", 0)]) as channel:
        answer = health_pb2_grpc.HealthStub(channel).Check(health_pb2.HealthCheckRequest())
    assert answer.status == answer.NOT_SERVING


@pytest.mark.parametrize(("verb", "path"), [*ROUTES, *FILES, ("GET", "/"), ("PUT", "/v1/nothing")])
def test_an_http_route_needs_its_role(http, verb, path):
    def status(key):
        http.cookies.clear()
        headers = {"authorization": f"Bearer {key}"} if key else {}
        return http.request(verb, path.replace("{id:path}", "an-id"), headers=headers).status_code

    assert {status(None), status(WRITE_KEY[:-1])} == ({200} if path in OPEN else {401})
    changes_data = verb in ("POST", "PATCH", "DELETE") and path not in (
        "/v1/search",
        "/v1/preview",
        "/v1/session",
    )
    assert status(READ_KEY) == 403 if changes_data else status(READ_KEY) == status(WRITE_KEY)
    assert status(WRITE_KEY) not in (401, 403, 500)


def test_every_route_is_named_after_the_method_that_gives_its_role():
    names = {route.name for route in APP_ROUTES if re.match("/v1/(?!session)", route.path or "")}
    for_clients_alone = {
        "CheckFiles",
        "MoveFiles",
        "FinishItem",
        "EndSession",
        "CheckSession",
    }
    assert names == {method.name for service in wire.PUBLIC for method in service.methods} - for_clients_alone
