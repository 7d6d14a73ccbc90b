"""Logins, certificates and transports, against a real RTSP server."""

import ssl
import subprocess
import threading
from http.server import ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

import psutil
import pydantic
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from edgewise.errors import InvalidInputError
from edgewise.sources.cameras import Camera, Cameras
from tests.footage import traffic
from tests.rtsp import ODD_PASSWORD, MjpegCamera, RtspServer
from tests.waiting import PATIENCE_SECONDS, wait_until


@pytest.fixture(scope="module")
def self_signed(tmp_path_factory):
    """A certificate and its key as cameras make them: not an authority, and not for the camera's address."""
    pem, key = (tmp_path_factory.mktemp("tls") / name for name in ("camera.pem", "camera.key"))
    command = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=ipcam -addext basicConstraints=CA:FALSE"
    subprocess.run([*command.split(), "-out", pem, "-keyout", key], check=True, capture_output=True)
    return pem, key


@pytest.fixture(scope="module")
def rtsps(tmp_path_factory, self_signed):
    with RtspServer(tmp_path_factory.mktemp("rtsps"), certificate=self_signed) as server:
        url = server.publish("door", traffic())
        yield url.replace("rtsp:", "rtsps:").replace(f":{server.port}/", f":{server.tls_port}/")


@pytest.fixture(scope="module")
def https(self_signed):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(*self_signed)
    with ThreadingHTTPServer(("127.0.0.1", 0), MjpegCamera) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever).start()
        yield f"https://127.0.0.1:{server.server_port}/still"
        server.shutdown()


def outcome(**values):
    """The first error of such a camera, or else the word live."""
    with Cameras([Camera(name="door", stall_seconds=30, **values)]) as cameras:
        wait_until(lambda: cameras.status()[0].state != "connecting")
        return cameras.status()[0].last_error or "live"


@pytest.mark.parametrize("scheme", ["rtsps", "https"])
def test_a_certificate_is_checked_unless_the_camera_says_otherwise(scheme, self_signed, request):
    url = request.getfixturevalue(scheme)
    assert "tls_ca" in outcome(url=url)
    assert "tls_name" in outcome(url=url, tls_ca=self_signed[0])
    assert outcome(url=url, tls_ca=self_signed[0], tls_name="ipcam") == "live"
    assert outcome(url=url, tls_verify=False) == "live"


def test_h265_over_udp_with_an_awkward_password_and_name(tmp_path):
    with RtspServer(tmp_path, transport="udp") as server:
        server.publish("porch", traffic(), codec="libx265")
        url = f"rtsp://127.0.0.1:{server.port}/porch"
        camera = Camera(name="Porch (left)", url=url, username="odd", password=ODD_PASSWORD, transport="udp")
        with Cameras([camera]) as cameras:
            frame = cameras.take(PATIENCE_SECONDS)
            assert (frame.camera, frame.width, frame.height) == ("Porch (left)", 320, 180)
            children = psutil.Process().children()
            (decoder,) = (child for child in children if "edgewise.sources.capture" in child.cmdline())
            assert decoder.net_connections("udp")
            assert ODD_PASSWORD not in f"{camera!r} {camera.capture_settings()}"


@settings(derandomize=True, deadline=None)
@given(st.text("a1:/?#@%[ é", max_size=12))
def test_no_password_changes_the_host_or_the_path(password):
    apart = urlsplit(Camera(name="a", url="rtsp://cam/s", username="u", password=password).stream().url)
    assert (apart.hostname, apart.path, unquote(apart.password)) == ("cam", "/s", password)
    if set(password) & set("/?#"):
        with pytest.raises(InvalidInputError, match="ambiguous"):
            Camera.parse(f"a=rtsp://u:{password}@cam/s")
    else:
        assert Camera.parse(f"a=rtsp://u:{password}@cam/s").stream().url == f"rtsp://u:{password}@cam/s"


@pytest.mark.parametrize("url", ["http://cam/cgi?user=a@b.example", "rtsp://[::1]:554/s", "rtsp://u:p@cam"])
def test_a_plain_url_is_left_as_it_is(url):
    assert Camera(name="a", url=url).stream().url == url


@pytest.mark.parametrize(
    ("values", "words"),
    [
        ({"url": "rtsp://u:hunter2/s"}, "must be a number"),
        ({"url": "http://cam/s?password=hunter2#1"}, "%23"),
        ({"url": "rtsp://u:hunter2@cam", "username": "u"}, "not both"),
        ({"password": "hunter2"}, "needs a username"),
        ({"username": "u", "password": "hunter2" * 20}, "127 characters"),
        ({"url": "rtsps://cam", "transport": "udp"}, "rtsp:// alone"),
        ({"tls_name": "ipcam"}, "rtsps://"),
        ({"url": "rtsps://cam", "tls_ca": __file__}, "no certificate"),
        ({"url": "rtsps://cam", "tls_ca": "absent.pem"}, "cannot read"),
        ({"name": "two\nlines"}, "one line"),
        ({"name": "*"}, "every source"),
    ],
)
def test_settings_that_cannot_work_are_refused_in_words(values, words):
    with pytest.raises(pydantic.ValidationError, match=words) as refusal:
        Camera(**{"name": "a", "url": "rtsp://cam/s"} | values)
    assert "hunter2" not in str(refusal.value)
