"""Host and Origin checks, and the session cookie."""

from types import SimpleNamespace

import pytest

import edgewise
from edgewise.errors import ForbiddenError, UnavailableError
from edgewise_services.runtime.metrics_endpoint import metrics_endpoint
from edgewise_services.runtime.sites import check_site
from edgewise_services.web import serve_console, sessions
from tests.web.clients import KEYS, READ_KEY, WRITE_KEY, http_client, on_free_ports

EVERYWHERE = {"host": "0.0.0.0"}
NAMED = {"allowed_hosts": ["search.example"]}


def passes(headers, method="GET", **settings):
    try:
        check_site(method, headers.get, on_free_ports(**settings))
    except ForbiddenError:
        return False
    return True


@pytest.mark.parametrize(
    ("settings", "ours", "others"),
    [
        (
            {},
            ["localhost", "LOCALHOST:1", "127.0.0.1:8080", "[::1]:8080"],
            [None, "", "other.example", "localhost.example", "127.0.0.1.example", "a@localhost", "0.0.0.0:1"],
        ),
        (NAMED, ["localhost", "search.example:443"], ["a.search.example", "192.0.2.7"]),
        (EVERYWHERE, ["any.example", "192.0.2.7:1"], [None]),
        (EVERYWHERE | NAMED, ["search.example", "192.0.2.7:1", "[2001:db8::1]"], ["other.example"]),
    ],
)
def test_only_our_own_host_names_pass(settings, ours, others):
    assert [host for host in ours + others if passes({"host": host}, **settings)] == ours


@pytest.mark.parametrize(
    ("method", "headers", "expected"),
    [
        ("POST", {}, True),
        ("POST", {"origin": "http://localhost:8080", "sec-fetch-site": "same-origin"}, True),
        ("GET", {"sec-fetch-site": "cross-site", "sec-fetch-dest": "document"}, True),
        ("POST", {"sec-fetch-site": "cross-site", "sec-fetch-dest": "document"}, False),
        ("GET", {"sec-fetch-site": "cross-site", "sec-fetch-dest": "iframe"}, False),
        ("GET", {"sec-fetch-site": "same-site", "sec-fetch-dest": "image"}, False),
        ("POST", {"origin": "http://localhost:3000"}, False),
        ("GET", {"origin": "https://other.example"}, False),
        ("POST", {"origin": "null"}, False),
    ],
)
def test_another_site_may_only_link(method, headers, expected):
    assert passes({"host": "localhost:8080"} | headers, method) == expected


@pytest.mark.parametrize("serve", [metrics_endpoint, lambda settings: serve_console(None, settings)])
def test_both_http_endpoints_make_these_checks(serve):
    with serve(on_free_ports()) as url, http_client(url) as http:
        tried = [{}, {"host": "other.example"}, {"origin": "https://other.example"}]
        assert [http.get(url, headers=headers).status_code for headers in tried] == [200, 403, 403]


@pytest.fixture(scope="module")
def api(tmp_path_factory):
    with edgewise.Index(tmp_path_factory.mktemp("sessions"), "classic", workers=1) as index:
        yield index.api


@pytest.fixture(scope="module")
def url(api):
    with serve_console(api, on_free_ports(**KEYS)) as address:
        yield address


def status(address, token, path="/v1/session", method="GET"):
    with http_client(address) as http:
        cookie = f"edgewise-{http.base_url.port}={token}"
        return http.request(method, path, headers={"cookie": cookie}).status_code


def sign_in(http, key):
    return http.post("/v1/session", headers={"authorization": f"Bearer {key}"}).raise_for_status()


@pytest.mark.parametrize(("key", "role"), [(READ_KEY, "read"), (WRITE_KEY, "write")])
def test_a_session_has_its_keys_role_but_not_the_key(url, key, role):
    with http_client(url) as http:
        cookie = sign_in(http, key).headers["set-cookie"]
        assert "HttpOnly" in cookie and "SameSite=lax" in cookie and key not in cookie
        assert http.get("/v1/session").json()["role"] == role
        assert http.post("/v1/session").status_code == 401
        assert http.delete("/v1/images?id=a", headers={"origin": "http://localhost:1"}).status_code == 403
        http.delete("/v1/session")
        assert http.get("/v1/session").status_code == 401


def test_a_session_ends_when_it_expires_is_altered_or_its_key_is_withdrawn(api, url, monkeypatch):
    with http_client(url) as http:
        [token] = sign_in(http, READ_KEY).cookies.values()
        monkeypatch.setattr(sessions, "SESSION_SECONDS", -1)
        expired = sign_in(http, READ_KEY).headers["set-cookie"].partition("=")[2].partition(";")[0]
    assert [status(url, tried) for tried in (token, expired, f"9{token}", "x.y", "")] == [
        200,
        401,
        401,
        401,
        401,
    ]
    for keys, expected in [(KEYS, 200), ({"write_keys": WRITE_KEY}, 401)]:
        with serve_console(api, on_free_ports(**keys)) as replica:
            assert status(replica, token) == expected


def test_signing_out_ends_that_session_alone_on_every_gateway_and_after_a_restart(tmp_path):
    with (
        edgewise.Index(tmp_path, "classic", workers=1) as index,
        serve_console(index.api, on_free_ports(**KEYS)) as one,
        serve_console(index.api, on_free_ports(**KEYS)) as other,
        http_client(one) as http,
    ):
        [ended], [kept] = (sign_in(http, READ_KEY).cookies.values() for _ in range(2))
        assert status(other, ended) == 200
        assert status(one, ended, method="DELETE") == 204
        assert {status(other, ended, path) for path in ("/", "/v1/images", "/v1/pictures/a")} == {401}
    with edgewise.Index(tmp_path) as index, serve_console(index.api, on_free_ports(**KEYS)) as again:
        assert [status(again, ended), status(again, kept)] == [401, 200]


def test_a_cookie_that_cannot_be_checked_opens_the_page_but_no_data(api):
    def check_session(_):
        raise UnavailableError("the search service is away")

    cut_off = api._replace(search=SimpleNamespace(check_session=check_session))
    with serve_console(cut_off, on_free_ports(**KEYS)) as url, http_client(url) as http:
        [token] = sign_in(http, READ_KEY).cookies.values()
        assert [status(url, token, path) for path in ("/", "/v1/alerts")] == [200, 503]
