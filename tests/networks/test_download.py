"""Downloads, from a small hub on loopback."""

import hashlib
import random
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from huggingface_hub import constants

from edgewise.errors import RecipeError
from edgewise.networks.files import source_file
from edgewise.networks.sources import WEIGHTS, Published, Source

CONTENT = random.Random(0).randbytes(3_000_000)
SOURCE = Source(
    "tests/tiny",
    "0" * 40,
    {WEIGHTS: Published(hashlib.sha256(CONTENT).hexdigest(), len(CONTENT))},
    "--profile less",
)


class Hub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.answer(200, len(CONTENT))

    def do_GET(self):
        start = int(self.headers.get("Range", "bytes=0-").removeprefix("bytes=").rstrip("-"))
        self.server.starts.append(start)
        self.answer(206 if start else 200, len(CONTENT) - start)
        self.wfile.write(self.server.content[start:])

    def answer(self, status, length):
        self.send_response(status)
        for header in {"Content-Length": length, "ETag": "tag", "X-Repo-Commit": SOURCE.revision}.items():
            self.send_header(*header)
        self.end_headers()

    def log_message(self, *arguments):
        pass


@pytest.fixture
def hub(tmp_path, monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.content, server.starts = CONTENT, []
        address = f"http://127.0.0.1:{server.server_port}/{{repo_id}}/resolve/{{revision}}/{{filename}}"
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", address)
        monkeypatch.setenv("EDGEWISE_CACHE", str(tmp_path))
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def test_the_first_run_says_what_it_downloads_and_the_second_does_not(hub, caplog):
    assert source_file(SOURCE).read_bytes() == source_file(SOURCE).read_bytes() == CONTENT
    (notice,) = caplog.messages
    assert all(fact in notice for fact in ("tests/tiny", "3 MB", "--profile less"))
    assert hub.starts == [0]


def test_an_interrupted_download_goes_on_where_it_stopped(hub, tmp_path, caplog):
    (folder := tmp_path / "downloads" / "tiny").mkdir(parents=True)
    (folder / "model.part").write_bytes(CONTENT[:1_234_567])
    assert source_file(SOURCE).read_bytes() == CONTENT
    assert hub.starts == [1_234_567]
    assert "Resuming" in caplog.text


def test_a_damaged_download_is_not_kept(hub):
    hub.content = CONTENT[::-1]
    with pytest.raises(RecipeError, match="another SHA-256"):
        source_file(SOURCE)
    hub.content = CONTENT
    assert source_file(SOURCE).read_bytes() == CONTENT


def test_another_model_at_the_top_of_the_folder_is_passed_over(hub, tmp_path):
    (tmp_path / WEIGHTS).write_bytes(b"another network")
    assert source_file(SOURCE, folders=[tmp_path]).read_bytes() == CONTENT
