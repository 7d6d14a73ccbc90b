"""Going past a stated limit gets a clear refusal, over gRPC and HTTP alike."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import grpc
import pytest
from grpc_health.v1.health_pb2 import HealthCheckRequest
from grpc_health.v1.health_pb2_grpc import HealthStub

import edgewise
from edgewise.engine.query.reader import QueryReader
from edgewise.errors import LimitError, NotFoundError, OverloadedError
from edgewise.protocol import limits, wire
from edgewise.protocol.connection import Connection
from edgewise.protocol.stubs import remote_api
from edgewise.v1 import search_pb2 as pb
from edgewise.v1.ingest_pb2 import UploadRequest
from edgewise.v1.query_pb2 import Query
from edgewise_services.runtime.endpoint import Endpoint
from edgewise_services.web import serve_console
from tests.pictures import mosaic_jpeg
from tests.waiting import wait_until
from tests.web.clients import http_client, on_free_ports


@pytest.fixture(scope="module")
def engine(tmp_path_factory):
    with edgewise.Index(tmp_path_factory.mktemp("index"), "classic", workers=1) as index:
        yield index.api


@pytest.fixture(scope="module")
def api(engine):
    services = dict(zip(wire.PUBLIC, engine, strict=True))
    with Endpoint(services, on_free_ports()) as endpoint, closing(Connection(endpoint.address)) as connection:
        yield remote_api(connection)


def test_a_message_past_the_limit_is_refused(api):
    with pytest.raises(OverloadedError, match=str(limits.MAX_MESSAGE_BYTES)):
        api.search.search(pb.SearchRequest(query=Query(data=bytes(limits.MAX_MESSAGE_BYTES))))


def test_an_upload_announced_as_too_large_is_refused_at_its_first_piece(api):
    with pytest.raises(LimitError, match="1,000,000,000"):
        list(api.ingest.upload([UploadRequest(size=2 * 10**9, data=b"ab")]))


@pytest.mark.parametrize(
    ("method", "message"),
    [
        ("search", pb.SearchRequest(query=Query(image_id="a"), limit=limits.MAX_RESULTS + 1)),
        ("list_images", pb.ListImagesRequest(page_size=limits.MAX_RESULTS + 1)),
        ("delete_images", pb.DeleteImagesRequest(ids=["a"] * (limits.MAX_IDS + 1))),
        ("check_files", pb.CheckFilesRequest(paths=[b"a"] * (limits.MAX_IDS + 1))),
    ],
)
def test_too_many_results_or_ids_are_refused(api, method, message):
    with pytest.raises(LimitError, match="is 1,001, but the limit is 1,000"):
        getattr(api.search, method)(message)


def test_one_query_too_many_is_refused_while_the_others_run(engine, api, monkeypatch):
    running, release = [], threading.Event()

    def held_up(_, query):
        running.append(query)
        release.wait(120)
        raise NotFoundError("released")

    monkeypatch.setattr(QueryReader, "resolved", held_up)
    request = pb.SearchRequest(query=Query(image_id="a"))
    with (
        ThreadPoolExecutor(limits.MAX_CONCURRENT_QUERIES) as threads,
        serve_console(engine, on_free_ports()) as url,
        http_client(url) as http,
    ):
        try:
            for _ in range(limits.MAX_CONCURRENT_QUERIES // 2):
                threads.submit(api.search.search, request)
                threads.submit(http.post, "/v1/search?image=a")
            wait_until(lambda: len(running) == limits.MAX_CONCURRENT_QUERIES)
            with pytest.raises(OverloadedError, match="64 queries"):
                api.search.search(request)
            refused = http.post("/v1/search?image=a")
            assert (refused.status_code, refused.headers["retry-after"]) == (429, "1")
            assert http.get("/v1/status").is_success
        finally:
            release.set()
            threads.shutdown()
        assert http.post("/v1/search?image=a").status_code == 404


def test_a_stalled_upload_holds_up_no_other(api):
    stalling, released = threading.Event(), threading.Event()

    def stalled():
        yield UploadRequest(size=600 << 20, data=bytes(1 << 20))
        stalling.set()
        released.wait(120)

    large = mosaic_jpeg(0) + bytes(9 << 20)
    with ThreadPoolExecutor() as threads:
        stuck = threads.submit(list, api.ingest.upload(stalled()))
        try:
            assert stalling.wait(60)
            for _ in range(2):  # by the second, the server has surely read the announcement
                (answer,) = threads.submit(list, api.ingest.upload([UploadRequest(data=large)])).result(60)
                assert answer.image.has_original and not stuck.done()
        finally:
            released.set()


def test_health_calls_cannot_use_up_the_places_of_others(engine):
    never = threading.Event()
    with (
        Endpoint(dict(zip(wire.PUBLIC, engine, strict=True)), on_free_ports()) as endpoint,
        closing(Connection(endpoint.address)) as connection,
    ):
        health, asked = HealthStub(connection.channel), HealthCheckRequest()
        watches, refused = [], 0
        for _ in range(limits.MAX_CALLS + 50):
            watches.append(health.Watch(asked))
            try:
                next(watches[-1])
            except grpc.RpcError:
                refused += 1
        assert len(watches) - refused == limits.MAX_HEALTH_CALLS
        assert remote_api(connection).search.get_status(pb.GetStatusRequest()).status.profile == "classic"
        assert health.Check(asked).status
        silent = connection.channel.stream_unary("/grpc.health.v1.Health/Check").future(
            iter(never.wait, True)
        )
        assert silent.exception(60).code() == grpc.StatusCode.CANCELLED
        never.set()
