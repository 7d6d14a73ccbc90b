"""The Kafka loop and its link, against a real broker."""

import asyncio
import signal
import socket
import subprocess
import sys

import pytest
from aiokafka.admin.config_resource import ConfigResource, ConfigResourceType
from aiokafka.errors import KafkaError

from edgewise.errors import InvalidInputError, LimitError, UnavailableError
from edgewise_services.runtime.attempts import MOST_DEATHS
from edgewise_services.runtime.cluster_settings import KafkaSettings
from edgewise_services.runtime.consumer import Subscription, consume
from edgewise_services.runtime.kafka import client_options
from tests.cluster.tools import KAFKA_USERS, Kafka
from tests.waiting import PATIENCE_SECONDS


@pytest.fixture
def kafka(broker):
    return Kafka(broker)


async def committed(link, topic):
    return sum(entry.offset for entry in (await link.admin.list_consumer_group_offsets(topic)).values())


async def until(condition):
    async with asyncio.timeout(PATIENCE_SECONDS):
        while not await condition():
            await asyncio.sleep(0.05)


def test_a_stuck_message_holds_back_its_own_lanes_offsets_and_no_other_lane(kafka):
    kafka.send("edge.bulk", b"quick", b"stuck", *[b"quick"] * 8)
    started = []

    async def check(link):
        bulk, live, freed = (
            link.topics.read_by("edge", "bulk"),
            link.topics.read_by("edge", "live"),
            asyncio.Event(),
        )

        async def handle(records):
            started.append(records[0].topic)
            if records[0].value == b"stuck":
                await freed.wait()
            yield []

        async def has(topic, offset):
            return await committed(link, topic) == offset

        lanes = [Subscription(topic, handle, batches_in_flight=3) for topic in (live, bulk)]
        joined = asyncio.Event()
        loop = asyncio.create_task(consume(link, lanes, joined.set))
        await joined.wait()
        await until(lambda: has(bulk, 1))
        await link.send(live, "frame", b"quick")
        await until(lambda: has(live, 1))
        assert await has(bulk, 1) and started.count(bulk) <= 4
        freed.set()
        await until(lambda: has(bulk, 10))
        loop.cancel()
        await asyncio.wait([loop])

    kafka.call(check)


def test_a_message_whose_handler_fails_comes_again(kafka):
    kafka.send("edge.bulk", b"first", b"second")
    seen = []

    async def fail(records):
        seen.append(records[0].value)
        raise UnavailableError("the store is down")
        yield

    subscription = Subscription(f"{kafka.prefix}.edge.bulk", fail, give_up=lambda *_: pytest.fail("gave up"))
    for _ in range(MOST_DEATHS + 1):
        with pytest.raises(UnavailableError, match="store is down"):
            kafka.call(lambda link: consume(link, [subscription], lambda: None))
    assert seen == [b"first"] * (MOST_DEATHS + 1)


def test_a_message_that_kills_the_whole_service_is_given_up_and_its_company_is_not(kafka):
    kafka.send("edge.bulk", b"a", b"b", b"deadly", b"c", b"huge")
    kafka.send("edge.live", b"d", b"e")
    command = [sys.executable, "-m", "tests.cluster.mortal", kafka.settings.servers, kafka.prefix]
    deaths = 0
    while (status := subprocess.run(command, timeout=PATIENCE_SECONDS).returncode) and deaths < 9:
        assert status == -signal.SIGKILL
        deaths += 1
    assert deaths == MOST_DEATHS
    assert {record.value for record in kafka.read("grouping.bulk")} == {b"a", b"b", b"c", b"d", b"e"}
    reasons = {record.key: record.value for record in kafka.read("dead")}
    assert reasons.keys() == {b"deadly", b"huge"}
    assert b"killed the whole service" in reasons[b"deadly"] and b"too large" in reasons[b"huge"]


def test_a_groups_error_is_never_taken_for_an_absence_of_commits(kafka):
    async def check(link):
        partitions = await link.partitions([link.topics.dead])
        ask, refusals = link.admin.list_consumer_group_offsets, [{}, {}]  # what aiokafka makes of the error

        async def moving(*arguments, **options):
            return refusals.pop() if refusals else await ask(*arguments, **options)

        link.admin.list_consumer_group_offsets = moving
        assert list(await link.committed("group", partitions)) == partitions and not refusals

    kafka.call(check)


def test_topics_get_the_stated_partitions_and_retention(kafka):
    name = f"{kafka.prefix}.edge.bulk"
    kafka.settings = KafkaSettings(servers=kafka.settings.servers, prefix=kafka.prefix, retention="20min")

    async def describe(link):
        (answer,) = await link.admin.describe_configs([ConfigResource(ConfigResourceType.TOPIC, name)])
        (topic,) = await link.admin.describe_topics([name])
        return len(topic["partitions"]), {entry[0]: entry[1] for entry in answer.resources[0][4]}

    partitions, configs = kafka.call(describe)
    assert (partitions, configs["retention.ms"], configs["segment.ms"]) == (6, "1200000", "300000")
    assert configs["segment.bytes"] == "52428800"  # Confluent Cloud refuses less


def test_a_silent_bootstrap_host_does_not_hide_the_others(kafka, monkeypatch):
    monkeypatch.setattr("random.shuffle", lambda hosts: None)  # the silent one stays first
    with socket.create_server(("127.0.0.1", 0)) as silent:
        servers = f"127.0.0.1:{silent.getsockname()[1]},{kafka.settings.servers}"
        kafka.settings = KafkaSettings(servers=servers, prefix=kafka.prefix, partitions=1)
        assert len(kafka.call(lambda link: link.partitions([link.topics.dead]))) == 1
        silent.settimeout(0)
        silent.accept()[0].close()


def test_a_message_too_large_is_the_messages_fault(kafka):
    with pytest.raises(LimitError, match="too large"):
        kafka.call(lambda link: link.send(link.topics.dead, "key", bytes(2 << 20)))


def test_sasl_and_tls_admit_only_the_right_password_and_certificates(kafka, broker, certificate):
    ((username, password),) = KAFKA_USERS.items()
    tls = {"tls_ca": certificate.path, "tls_cert": certificate.path, "tls_key": certificate.key}
    right = {"servers": broker.secure_address, "username": username, "password": password, **tls}

    def send(**changed):
        kafka.settings = KafkaSettings(prefix=kafka.prefix, partitions=1, **right | changed)
        kafka.call(lambda link: link.send(link.topics.dead, "key", b"value"))

    for wrong in ({"password": "a-wrong-one"}, {"tls_ca": None}, {"tls_cert": None, "tls_key": None}):
        with pytest.raises(KafkaError) as caught:
            send(**wrong)
        assert "a-wrong-one" not in str(caught.value)
    send()
    assert [record.value for record in kafka.read("dead")] == [b"value"]


def test_an_unreadable_certificate_is_refused_at_once(tmp_path):
    with pytest.raises(InvalidInputError, match=r"kafka\.tls"):
        client_options(KafkaSettings(tls_ca=tmp_path / "absent.pem"))
