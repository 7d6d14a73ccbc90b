"""The manual's recipes run as they are printed, with only their addresses changed."""

import csv
import os
import shlex
import shutil
import subprocess
import sys
import tomllib

import cv2
import pytest

from deploy.processes import free_port
from edgewise.samples import PHOTOS, QUERIES
from tests.commands import EDGEWISE, serving
from tests.footage import backdrop
from tests.receivers import Mosquitto
from tests.rtsp import RtspServer
from tests.test_docs import ROOT, blocks
from tests.waiting import wait_until

PAGE = ROOT / "docs" / "recipes.md"


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("EDGEWISE_PROFILE", "classic")
    monkeypatch.setenv("EDGEWISE_WORKERS", "1")


def shell(commands):
    subprocess.run(["bash", "-ec", f'edgewise() {{ {shlex.join(EDGEWISE)} "$@"; }}\n{commands}'], check=True)


def test_the_product_catalogue(tmp_path):
    [table] = blocks(PAGE, "csv")
    (tmp_path / "products.csv").write_text(table)
    (tmp_path / "photos").mkdir()
    for row in csv.DictReader(table.splitlines()):
        shutil.copy(PHOTOS / row["path"], "photos")
    shutil.copy(QUERIES / "cat.jpg", "customer.jpg")
    shell(blocks(PAGE, "sh")[0])
    exported = csv.DictReader((tmp_path / "affordable.csv").read_text("utf-8-sig").splitlines())
    assert {row["metadata.sku"] for row in exported} == {"MUG-1", "POSTER-7"}
    printed = subprocess.check_output([sys.executable, "-c", blocks(PAGE, "python")[0]], text=True)
    assert printed == "POSTER-7 25\nMUG-1 12.5\n"


def cat_walking_by():
    cat = cv2.resize(cv2.imread(str(PHOTOS / "cat.jpg")), (240, 160), interpolation=cv2.INTER_AREA)
    cv2.imwrite("cat.jpg", cat)
    frames = [backdrop(640, 360) for _ in range(30)]
    for step, frame in enumerate(frames[15:]):
        frame[120:280, 24 * step : 24 * step + 240] = cat[..., ::-1]
    return frames


def test_the_camera_that_notifies_a_home_system(tmp_path):
    [settings], port, heard = blocks(PAGE, "toml"), str(free_port()), tmp_path / "heard.txt"
    secret = {"WEBHOOK_SECRET": tomllib.loads(settings)["webhooks"][0]["secret"]}
    command = [sys.executable, "-c", blocks(PAGE, "python")[1].replace("8099", port)]
    with RtspServer(tmp_path) as camera, Mosquitto(tmp_path) as broker, heard.open("w") as output:
        own = {"rtsp://192.0.2.7/stream": camera.publish("door", cat_walking_by(), rate=5)}
        for printed, address in (
            own | {"mqtt://192.0.2.10": broker.url, "127.0.0.1:8099": f"127.0.0.1:{port}"}
        ).items():
            assert printed in settings
            settings = settings.replace(printed, address)
        (tmp_path / "edgewise.toml").write_text(settings)
        with (
            subprocess.Popen(command, stdout=output, env=os.environ | secret) as receiver,
            serving("edgewise-data"),
        ):
            try:
                shell(blocks(PAGE, "sh")[1])
                wait_until(
                    lambda: (
                        heard.read_text().startswith("cat at the door http://127.0.0.1") and broker.messages
                    )
                )
            finally:
                receiver.kill()
        assert "homeassistant/binary_sensor/edgewise/cat/config" in broker.retained()
    x, y, width, height = broker.messages[0]["data"]["hit"]["box"]
    assert 120 < y + height / 2 < 280 and 0 < x + width / 2 < 640
