"""Every example of the API view and of the manual runs as it is printed."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from playwright.sync_api import expect

from edgewise.samples import QUERIES
from edgewise_services.web import serve_console
from tests.footage import write_video
from tests.pictures import mosaic_jpeg
from tests.programs import require_program
from tests.scenes import crossing
from tests.web.clients import KEYS, WRITE_KEY, http_client, on_free_ports
from tests.web.pages import SVG, sign_in

MANUAL = Path(__file__).parents[2] / "docs" / "http.md"


def run(commands, folder, **variables):
    curl = f'curl() {{ {require_program("curl")} --silent --noproxy "*" --fail-with-body "$@"; }}'
    script = f"set -eu; {curl}; {commands}"
    done = subprocess.run(["bash", "-c", script], cwd=folder, env=os.environ | variables, capture_output=True)
    assert done.returncode == 0, (commands, done.stdout[-300:], done.stderr)


@pytest.mark.parametrize("keys", [{}, KEYS], ids=["open", "with keys"])
def test_the_api_views_examples_run(open_page, index, tmp_path, keys):
    (tmp_path / "photo.jpg").write_bytes(mosaic_jpeg(1))
    [stored, _] = index.add([mosaic_jpeg(2), write_video(tmp_path / "yard.mp4", crossing())])
    track = next(index.tracks())
    with serve_console(index.api, on_free_ports(**keys)) as url, http_client(url, WRITE_KEY) as http:
        page = open_page("/docs", url)
        if keys:
            sign_in(page, WRITE_KEY)
        examples = page.locator("#api pre.example")
        expect(examples).to_have_count(sum(map(len, http.get("/openapi.json").json()["paths"].values())))
        for example in sorted(examples.all_text_contents(), key=lambda example: "DELETE" in example):
            run(example, tmp_path, ID=(track if "/tracks/" in example else stored).id, KEY=WRITE_KEY)


def test_the_manuals_examples_run(samples, url, tmp_path):
    [commands] = re.findall(r"^```sh\n(.*?)^```", MANUAL.read_text(), re.DOTALL | re.MULTILINE)
    for name in re.findall(r"@(\w+\.jpg)", commands):
        shutil.copy(QUERIES / "cat.jpg", tmp_path / name)
    (tmp_path / "drawing.svg").write_text(SVG)
    commands = commands.replace("http://127.0.0.1:8080", url).replace("wait=30", "wait=0")
    run(commands, tmp_path, ID=next(samples.images()).id)
