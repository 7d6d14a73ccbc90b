"""The HTTP API, against a real index."""

import base64
import json
import os
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from types import SimpleNamespace
from urllib.parse import quote

import httpx
import pytest

from edgewise.errors import InvalidInputError
from edgewise.protocol import wire
from edgewise.protocol.api import Api
from edgewise.protocol.connection import Connection
from edgewise.protocol.stubs import remote_api
from edgewise.samples import QUERIES
from edgewise_services.cli.output import plain
from edgewise_services.runtime.endpoint import Endpoint
from edgewise_services.web import bulkheads, serve_console
from tests.pictures import mosaic_jpeg
from tests.waiting import wait_until
from tests.web.clients import http_client, on_free_ports, unfinished_post

CAT = (QUERIES / "cat.jpg").read_bytes()
STROKES = [[[0, 0], [80, 0], [80, 50], [0, 50], [0, 0]], [[20, 50], [20, 90]]]


def add(http, seed, **parameters):
    return http.post("/v1/images", params=parameters, content=mosaic_jpeg(seed)).raise_for_status().json()


@pytest.mark.parametrize(
    ("body", "parameters", "query", "arguments"),
    [
        (CAT, {}, CAT, {}),
        (CAT, {"box": "20,10,200,150"}, CAT, {"box": (20, 10, 200, 150)}),
        (
            CAT,
            {"method": "cedd", "fold": True, "limit": 3},
            CAT,
            {"method": "cedd", "fold": True, "limit": 3},
        ),
        (json.dumps(STROKES), {}, STROKES, {}),
    ],
    ids=["photo", "object", "options", "sketch"],
)
def test_a_search_gives_the_librarys_hits_as_the_command_prints_them(
    http, samples, body, parameters, query, arguments
):
    hits = http.post("/v1/search", params=parameters, content=body).json()["hits"]
    assert hits and hits == plain(samples.search(query, **arguments))


def test_an_upload_can_be_found_listed_downloaded_and_deleted(http):
    added = add(
        http, 1, name="a.jpg", id="shelf/1 #?", source="shop", label=["x", "y"], captured="2020-01-02T03:04Z"
    )
    assert (added["id"], added["status"]) == ("shelf/1 #?", "added")
    path = quote(added["id"], safe="")
    details = http.get(f"/v1/images/{path}").json()
    assert (details["labels"], details["captured"]) == (["x", "y"], "2020-01-02T03:04:00+00:00")
    found = http.post("/v1/search", params={"image": added["id"], "label": "x", "until": "2021-01-01"})
    assert [hit["id"] for hit in found.json()["hits"]] == [added["id"]]
    assert http.get(f"/v1/pictures/{path}?view=edges&side=50").content.startswith(b"\xff\xd8")
    assert http.get(f"/v1/originals/{path}").content == mosaic_jpeg(1)
    assert {"name": "shop", "searchable": 1} in http.get("/v1/status").json()["sources"]
    assert http.delete("/v1/images?source=shop").json() == {"deleted": 1}
    assert http.get(f"/v1/images/{path}").status_code == 404


def test_pages_cover_every_image_once(http, samples):
    first = http.get("/v1/images?page_size=15").json()
    second = http.get("/v1/images", params={"page_token": first["next_page_token"]}).json()
    assert first["images"] + second["images"] == plain(list(samples.images()))
    assert second["next_page_token"] is None


def test_an_original_is_only_ever_a_download_and_its_name_stays_text(http):
    image = add(http, 2, name='dir/é"\r\nSet-Cookie: a=b;<x>.html')
    headers = http.get(f"/v1/originals/{image['id']}").headers
    assert headers["content-disposition"] == (
        "attachment; filename*=UTF-8''%C3%A9%22%0D%0ASet-Cookie%3A%20a%3Db%3B%3Cx%3E.html"
    )
    assert (headers["content-type"], headers["x-content-type-options"]) == (
        "application/octet-stream",
        "nosniff",
    )
    assert "sandbox" in headers["content-security-policy"] and "set-cookie" not in headers
    assert http.get(f"/v1/pictures/{image['id']}?view=original").status_code == 400


def test_a_file_name_that_is_not_unicode_is_listed(http, samples, tmp_path):
    path = tmp_path / os.fsdecode(b"caf\xe9.jpg")
    path.write_bytes(mosaic_jpeg(3))
    samples.add(path)
    assert http.get("/v1/images?page_size=1").json()["images"][0]["name"] == str(path)


@pytest.mark.parametrize(
    ("request_line", "body", "status", "reason"),
    [
        ("POST /v1/search", b"", 400, "send a picture"),
        ("POST /v1/search", b"words", 400, "not a JPEG"),
        ("POST /v1/search", b"[[[1, 2], [3", 400, "JSON"),
        ("POST /v1/search", b"[]", 400, "blank"),
        ("POST /v1/search?box=1,2,3", CAT, 400, "four numbers"),
        ("POST /v1/search?box=nan,0,9,9", CAT, 400, "box"),
        ("POST /v1/search?limit=1001", CAT, 400, "1000"),
        ("POST /v1/search?since=soon", CAT, 400, "not a time"),
        (f"POST /v1/search?image={QUERIES / 'cat.jpg'}", b"", 404, "no image with the id"),
        ("POST /v1/images", b"", 400, "empty"),
        ("POST /v1/images?name=a.jpg", b"words", 400, "not a JPEG"),
        ("DELETE /v1/images", b"", 400, "say what to delete"),
        ("DELETE /v1/images?source=files&labels=x", b"", 400, "no parameter called labels"),
        ("POST /v1/reindex?parameters=[1]", b"", 400, "JSON object"),
        ("GET /v1/matches?after=999999", b"", 404, "cursor"),
        ("GET /v1/alerts/picture?name=none", b"", 404, "no alert"),
        ("GET /v1/nothing", b"", 404, "/docs"),
        ("GET /%2e%2e/guard.py", b"", 404, "/docs"),
    ],
    ids=lambda value: "body" if isinstance(value, bytes) else None,
)
def test_bad_requests_are_refused_with_the_reason(http, request_line, body, status, reason):
    response = http.request(*request_line.split(" ", 1), content=body)
    assert response.status_code == status and reason in response.json()["error"], response.text


def test_a_waiting_call_gets_the_next_match(http):
    saved = http.post("/v1/alerts?name=a/b&source=door&cooldown_seconds=0", content=CAT).json()
    listed = http.get("/v1/alerts").json()
    assert listed["alerts"] == [saved] and saved["sources"] == ["door"]
    assert http.get("/v1/matches").json() == {"matches": [], "cursor": listed["cursor"]}
    with ThreadPoolExecutor() as threads:
        waiting = threads.submit(http.get, f"/v1/matches?after={listed['cursor']}&wait=60")
        image = http.post("/v1/images?source=door", content=CAT).json()
        [match] = waiting.result().json()["matches"]
    assert (match["alert"], match["hit"]["id"]) == ("a/b", image["id"])
    assert http.delete("/v1/alerts?name=a/b").status_code == 204


@pytest.mark.parametrize("path", ["/v1/search", "/v1/alerts?name=a", "/v1/images"])
def test_a_body_announced_as_too_large_is_refused_unread(url, path):
    with unfinished_post(url, path, bulkheads.MAX_UPLOAD_BYTES + 1) as answer:
        assert b" 413 " in answer.readline()


def test_a_body_of_unknown_size_is_cut_off_at_the_limit(http):
    response = http.post("/v1/search", content=(bytes(1 << 20) for _ in range(33)))
    assert response.status_code == 413 and "33,554,432" in response.json()["error"]


def test_a_body_that_stalls_is_given_up(url, monkeypatch):
    monkeypatch.setattr(bulkheads, "SILENCE_SECONDS", 0.1)
    with unfinished_post(url, "/v1/images", 1000, b"ab") as answer:
        assert b" 408 " in answer.readline()


def test_slow_uploads_hold_up_only_uploads(http, url):
    def try_upload():
        return http.post("/v1/images").status_code

    with ExitStack() as slow:

        def stall_one():
            return slow.enter_context(unfinished_post(url, "/v1/images", 1000, b"ab"))

        for _ in range(bulkheads.MAX_UPLOADS - 1):
            stall_one()
        wait_until(lambda: stall_one() and try_upload() == 429)  # a try may have taken a slow one's place
        assert http.post("/v1/search", content=CAT).json()["hits"]
    wait_until(lambda: try_upload() == 400)


def test_it_serves_a_remote_index_and_says_when_that_is_gone(samples):
    with ExitStack() as remote, ExitStack() as local:
        services = dict(zip(wire.PUBLIC, samples.api, strict=True))
        connection = Connection(remote.enter_context(Endpoint(services, on_free_ports())).address)
        local.callback(connection.close)
        address = local.enter_context(serve_console(remote_api(connection), on_free_ports()))
        http = local.enter_context(http_client(address))
        assert add(http, 4)["status"] == "added"
        assert http.get("/v1/matches").json()["matches"] == []
        remote.close()
        assert http.get("/v1/status").status_code == 503


def test_a_fault_is_logged_and_not_shown(caplog):
    with serve_console(Api(None, None, None), on_free_ports()) as address, http_client(address) as http:
        response = http.get("/v1/status")
    assert (response.status_code, response.json()) == (500, {"error": "the server failed: its log says why"})
    assert "AttributeError" in caplog.text


def test_stopping_answers_a_waiting_call(samples):
    with ThreadPoolExecutor() as threads, ExitStack() as clients:
        watching = []

        def watch_alerts(request):
            watching.append(request)
            return samples.api.alerts.watch_alerts(request)

        api = samples.api._replace(alerts=SimpleNamespace(watch_alerts=watch_alerts))
        with serve_console(api, on_free_ports()) as address:
            waiting = threads.submit(clients.enter_context(http_client(address)).get, "/v1/matches?wait=60")
            wait_until(lambda: watching)
        assert waiting.result().json()["matches"] == []


def test_a_taken_port_is_a_clear_error(samples, url):
    port = httpx.URL(url).port
    with (
        pytest.raises(InvalidInputError, match=f"console on 127.0.0.1:{port}: address already in use"),
        serve_console(samples.api, on_free_ports(http_port=port)),
    ):
        pass


def test_nothing_from_the_index_may_be_kept_by_a_browser(http):
    image = add(http, 5)["id"]
    for path in (f"pictures/{image}", f"originals/{image}", f"images/{image}", "images", "alerts"):
        assert http.get(f"/v1/{path}").headers["cache-control"] == "no-store"


def test_a_scan_judges_by_what_the_caller_sends_and_never_by_the_servers_disk(http, tmp_path):
    (path := tmp_path / "photo.bin").write_bytes(CAT)
    listing = {str(path): None, "a/b.bin": base64.b64encode(CAT[:600]).decode(), ".a/b.jpg": None}
    kinds = http.post("/v1/scan", json=listing).json()["kinds"]
    assert list(kinds.values()) == [None, "pictures", "pictures"]
    assert http.post("/v1/scan", json=["a.jpg"]).status_code == 400
