"""No match is lost while both receivers are dead and Edgewise is killed."""

import itertools
import time

import pytest

import edgewise
from tests.commands import run, serving
from tests.pictures import mosaic_jpeg
from tests.receivers import SECRET, HttpReceiver, Mosquitto
from tests.waiting import wait_until
from tests.web.clients import http_client

LONG = pytest.param(600, marks=[pytest.mark.slow, pytest.mark.timeout(1_200)])


@pytest.mark.parametrize("seconds", [2, LONG])
def test_no_match_is_lost_over_an_outage_and_a_kill(tmp_path, seconds):
    names = map(str, itertools.count())
    sent = []

    def keep_adding(server, seconds):
        """The last ones are only acknowledged, and may not have been checked yet."""
        deadline = time.monotonic() + seconds
        with edgewise.Client(server.addresses["grpc"]) as client:
            while time.monotonic() < deadline:
                time.sleep(min(1, seconds / 5))
                sent.append(name := next(names))
                assert client.add(edgewise.Upload(mosaic_jpeg(0), name), wait=False)[0].ok

    def heard(receiver):
        return {message["data"]["hit"]["name"] for message in receiver.messages} == set(sent)

    with HttpReceiver() as hook, Mosquitto(tmp_path) as broker:
        (config := tmp_path / "edgewise.toml").write_text(
            f'workers = 1\nmqtt.url = "{broker.url}"\n'
            f'webhooks = [{{name = "home", url = "{hook.url}", secret = "{SECRET}"}}]'
        )
        with serving(tmp_path / "data", "--config", config) as server:
            with edgewise.Client(server.addresses["grpc"]) as client:
                client.add_alert("any", mosaic_jpeg(0))
            keep_adding(server, 1)
            wait_until(lambda: heard(hook) and heard(broker))
            with http_client(server.addresses["console"]) as http:
                assert http.get(hook.messages[0]["data"]["picture_url"]).content.startswith(b"\xff\xd8")
            hook.stop()
            broker.stop()
            keep_adding(server, seconds / 2)
        assert server.returncode == -9

        with serving(tmp_path / "data", "--config", config) as server:
            keep_adding(server, seconds / 2)
            with http_client(server.addresses["console"]) as http:
                wait_until(
                    lambda: (
                        [each["state"] for each in http.get("/v1/status").json()["outputs"]] == ["down"] * 2
                    )
                )
                wait_until(
                    lambda: (
                        'edgewise_output_up{output="home"} 0' in http.get(server.addresses["metrics"]).text
                    )
                )
            assert "Connection refused" in run("status", "--server", server.addresses["grpc"]).stdout
            hook.start()
            broker.start()
            back = time.monotonic()
            wait_until(lambda: heard(hook) and heard(broker))
    print(f"{len(sent)} matches, all heard {time.monotonic() - back:.0f} s after the receivers came back")
    for receiver in (hook, broker):
        cursors = [message["data"]["cursor"] for message in receiver.messages]
        print(f"{type(receiver).__name__}: {len(cursors) - len(sent)} repeated")
        assert list(dict.fromkeys(cursors)) == list(range(1, len(sent) + 1))
