"""Keys and TLS on the real command, and what it refuses to start with."""

import os
import socket
import ssl
import subprocess

import httpx
import pytest

import edgewise
from edgewise.errors import AccessError, ForbiddenError, InvalidInputError, UnavailableError
from edgewise_services.runtime.endpoint import Endpoint
from edgewise_services.runtime.metrics_endpoint import metrics_endpoint
from edgewise_services.web import serve_console
from tests.commands import FREE_PORTS, run, serving
from tests.pictures import mosaic_jpeg
from tests.programs import require_program
from tests.web.clients import KEYS, READ_KEY, WRITE_KEY, http_client, on_free_ports

ENDPOINTS = {
    "grpc": lambda settings: Endpoint({}, settings),
    "console": lambda settings: serve_console(None, settings),
    "metrics": metrics_endpoint,
}


@pytest.fixture(scope="module")
def tls(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tls")
    request = (
        "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 2 -subj /CN=localhost"
        " -addext subjectAltName=IP:127.0.0.1 -out cert.pem -keyout key.pem"
    )
    subprocess.run(
        [require_program("openssl"), *request.split()], cwd=folder, check=True, capture_output=True
    )
    return {"tls_cert": folder / "cert.pem", "tls_key": folder / "key.pem"}


@pytest.fixture(scope="module")
def addresses(tls, tmp_path_factory):
    variables = {f"EDGEWISE_{name.upper()}": str(value) for name, value in (tls | KEYS).items()}
    with serving(tmp_path_factory.mktemp("data"), "--workers", 1, env=os.environ | variables) as server:
        yield server.addresses
        server.terminate()
        assert server.wait(60) == 0


def test_grpc_needs_tls_and_the_right_key(addresses, tls):
    def add(key, trusted=tls["tls_cert"]):
        with edgewise.Client(addresses["grpc"], key=key, tls=trusted) as client:
            return client.add(mosaic_jpeg(1))

    assert add(WRITE_KEY)[0].ok
    for error, arguments in [
        (AccessError, [None]),
        (ForbiddenError, [READ_KEY]),
        (UnavailableError, [WRITE_KEY, False]),
    ]:
        with pytest.raises(error):
            add(*arguments)


@pytest.mark.parametrize("name", ["console", "metrics"])
def test_http_needs_tls_and_a_key(addresses, tls, name):
    url = httpx.URL(addresses[name])
    trust = ssl.create_default_context(cafile=tls["tls_cert"])
    with socket.create_connection((url.host, url.port)):  # a silent caller holds up nobody
        for key, status in [(None, 401), ("not-one-of-the-keys", 401), (READ_KEY, 200), (WRITE_KEY, 200)]:
            with http_client(url, key, verify=trust) as http:
                assert http.get(url).status_code == status
    with http_client(url, WRITE_KEY) as http, pytest.raises(httpx.TransportError):
        http.get(url.copy_with(scheme="http"))


def test_over_tls_the_cookie_is_secure(addresses, tls):
    trust = ssl.create_default_context(cafile=tls["tls_cert"])
    with http_client(addresses["console"], READ_KEY, verify=trust) as http:
        assert "Secure" in http.post("/v1/session").headers["set-cookie"]


@pytest.mark.parametrize("name", ENDPOINTS)
@pytest.mark.parametrize("host", ["0.0.0.0", "::", ""])
def test_no_endpoint_listens_beyond_loopback_without_a_key(name, host):
    with (
        pytest.raises(InvalidInputError, match="EDGEWISE_WRITE_KEYS"),
        ENDPOINTS[name](on_free_ports(host=host)),
    ):
        pass


def test_the_command_refuses_that_before_it_makes_an_index(tmp_path):
    done = run("serve", "--host", "0.0.0.0", "--data", tmp_path / "data", *FREE_PORTS, status=1)
    assert "EDGEWISE_WRITE_KEYS" in done.stderr and not (tmp_path / "data").exists()


@pytest.mark.parametrize("name", ENDPOINTS)
def test_a_bad_certificate_is_a_clear_error(name, tls):
    settings = on_free_ports(tls_cert=tls["tls_key"], tls_key=tls["tls_key"])
    with pytest.raises(InvalidInputError, match="no PEM certificate"), ENDPOINTS[name](settings):
        pass
