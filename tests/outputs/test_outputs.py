"""Webhooks and MQTT, against real receivers."""

import base64
import json
from contextlib import ExitStack

import pytest

import edgewise
from edgewise import InvalidInputError, Upload
from edgewise_services.outputs import calling_out
from edgewise_services.runtime.settings import Settings
from tests.pictures import mosaic_jpeg
from tests.receivers import SECRET, HttpReceiver, Mosquitto
from tests.waiting import wait_until

PICTURE = mosaic_jpeg(0, width=320, height=240)


@pytest.fixture(scope="module")
def shared_index(tmp_path_factory):
    with edgewise.Index(tmp_path_factory.mktemp("index"), "classic", workers=1) as index:
        yield index


@pytest.fixture
def index(shared_index):
    yield shared_index
    for alert in shared_index.alerts():
        shared_index.remove_alert(alert.name)


@pytest.fixture
def stack():
    with ExitStack() as stack:
        yield stack


def hook(name, receiver, **more):
    return {"name": name, "url": receiver.url, "secret": SECRET, **more}


def outputs(index, **settings):
    return calling_out(index.engine.backend, Settings(**settings), "http://console")


def status(index, name):
    return next(output for output in index.status().outputs if output.name == name)


def names(receiver):
    return [message["data"]["hit"]["name"] for message in receiver.messages]


def test_a_webhook_gets_each_new_match_of_its_alerts(index, stack):
    receiver = stack.enter_context(HttpReceiver())
    index.add_alert("other", PICTURE)
    index.add_alert("wanted", PICTURE, box=(80, 60, 160, 120))
    index.add(Upload(PICTURE, "before it was set up"))
    index.alerts()
    more = {"alerts": ["wanted"], "attach_picture": True, "headers": {"Authorization": "Bearer t"}}
    stack.enter_context(outputs(index, webhooks=[hook("new", receiver, **more)], public_url="https://a.b/"))
    index.add(Upload(PICTURE, "after", id="a/b c", metadata={"door": 2}))
    [message] = wait_until(lambda: receiver.messages)
    *_, match = index.watch_alerts(0, "wanted", follow=False)
    data, (_, path, headers) = message["data"], receiver.requests[0]
    assert (message["type"], message["id"]) == ("alert.matched", headers["webhook-id"])
    assert (path, headers["authorization"]) == ("/hook?token=in-the-url", "Bearer t")
    assert (data["cursor"], data["alert"], data["hit"]["metadata"]) == (match.cursor, "wanted", {"door": 2})
    assert data["hit"].keys() == vars(match.hit).keys() and data["hit"]["box"] == list(match.hit.box)
    assert data["picture_url"] == "https://a.b/v1/pictures/a%2Fb%20c"
    assert base64.b64decode(data["picture"]) == index.picture("a/b c")


def test_a_refused_match_comes_again_after_the_pause_that_was_asked_for(index, stack):
    receiver, elsewhere = (stack.enter_context(HttpReceiver()) for _ in range(2))
    receiver.refusals += [(429, {"Retry-After": "1"}), (307, {"Location": elsewhere.url})]
    index.add_alert("any", PICTURE)
    stack.enter_context(outputs(index, webhooks=[hook("refusing", receiver)]))
    index.add([Upload(PICTURE, "first")])
    index.add([Upload(PICTURE, "second")])
    wait_until(lambda: names(receiver) == ["first", "second"] and not status(index, "refusing").waiting)
    times, _, headers = zip(*receiver.requests, strict=True)
    assert times[1] - times[0] >= 1 and len({each["webhook-id"] for each in headers[:3]}) == 1
    assert status(index, "refusing").state == "up" and not elsewhere.requests


def test_a_dead_or_hung_receiver_holds_up_no_other_and_learns_nothing_deleted(index, stack, caplog):
    hung, healthy = (stack.enter_context(HttpReceiver()) for _ in range(2))
    hung.answering.clear()
    dead = HttpReceiver()
    index.add_alert("any", PICTURE)
    with outputs(index, webhooks=[hook("dead", dead), hook("hung", hung), hook("healthy", healthy)]):
        added = [index.add(Upload(PICTURE, name))[0] for name in ("kept", "deleted")]
        wait_until(lambda: names(healthy) == ["kept", "deleted"] and status(index, "dead").error)
        assert not hung.messages
        seen = status(index, "dead")
        assert (seen.state, seen.waiting, seen.error) == (
            "down",
            2,
            "it cannot be reached: Connection refused",
        )
        index.delete(added[1].id)
        stack.enter_context(dead)
        wait_until(lambda: names(dead) == ["kept", ""])
    assert (dead.messages[1]["data"]["hit"]["state"], dead.messages[1]["data"]["picture_url"]) == (
        "deleted",
        None,
    )
    assert "will be tried again" in caplog.text and "in-the-url" not in caplog.text
    with outputs(index):
        assert not index.status().outputs


def test_home_assistant_discovers_each_alert_and_hears_its_matches(index, stack, tmp_path):
    broker = stack.enter_context(Mosquitto(tmp_path))

    def entities():
        configs = {
            topic: payload for topic, payload in broker.retained().items() if topic.endswith("/config")
        }
        return {
            (topic.split("/")[1], json.loads(text)["name"]): json.loads(text)
            for topic, text in configs.items()
        }

    odd = "van/+#{{ 1 }}"
    for name in (odd, "gone"):
        index.add_alert(name, PICTURE, source=name)
    with outputs(index, mqtt={"url": broker.url}):
        wait_until(lambda: len(entities()) == 4)
        sensor, image = entities()["binary_sensor", odd], entities()["image", odd]
        assert broker.retained()[sensor["availability_topic"]] == b"online"
        [added] = index.add(PICTURE, source=odd)
        [message] = wait_until(lambda: broker.messages)
        assert (message["data"]["alert"], sensor["state_topic"].count("/")) == (odd, 3)
        assert dict(broker.received)[image["image_topic"]] == index.picture(added.id)
        assert json.loads(dict(broker.received)[sensor["state_topic"]]) == message
    wait_until(lambda: broker.retained()["edgewise/status"] == b"offline")
    index.remove_alert("gone")
    with outputs(index, mqtt={"url": broker.url}):
        wait_until(lambda: {name for _, name in entities()} == {odd})
        index.remove_alert(odd)
        wait_until(lambda: broker.retained() == {"edgewise/status": b"online"})


def test_a_message_that_the_broker_forbids_is_not_counted_as_delivered(index, stack, tmp_path):
    (tmp_path / "acl").write_text("topic readwrite edgewise/status\n")
    broker = stack.enter_context(Mosquitto(tmp_path, f"acl_file {tmp_path / 'acl'}"))
    index.add_alert("any", PICTURE)
    stack.enter_context(outputs(index, mqtt={"url": broker.url, "discovery": False}))
    index.add(Upload(PICTURE, "forbidden"))
    wait_until(lambda: status(index, "mqtt").error == "the broker refused a message: Not authorized")
    assert status(index, "mqtt").waiting


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (f'[[webhooks]]\nname="a"\nurl="ftp://h/hidden"\nsecret="{SECRET}"', "give http://HOST"),
        (f'[[webhooks]]\nname="a"\nurl="http://u:hidden@h"\nsecret="{SECRET}"', "no password in it"),
        ('[[webhooks]]\nname="a"\nurl="http://h"\nsecret="hidden"', "openssl rand"),
        (f'[[webhooks]]\nname="a"\nurl="http://h"\nsecret="{SECRET}"\nalerts=[]', "at least 1"),
        (f'[[webhooks]]\nname="a"\nurl="http://h"\nsecret="{SECRET}"\n' * 2, "the same name"),
        ('[mqtt]\nurl="broker:1883"', "give mqtt://HOST"),
        ('[mqtt]\nurl="mqtt://h"\npassword="hidden"', "needs a username"),
    ],
)
def test_bad_settings_are_explained_without_their_secrets(tmp_path, text, reason):
    (tmp_path / "edgewise.toml").write_text(text)
    with pytest.raises(InvalidInputError, match=reason) as raised:
        Settings.load(tmp_path / "edgewise.toml")
    assert "hidden" not in str(raised.value)
