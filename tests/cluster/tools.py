"""What the tests of a cluster share."""

import asyncio
import os
import secrets
import urllib.request

from prometheus_client.parser import text_string_to_metric_families

from deploy.cluster import Cluster
from edgewise_services.runtime.cluster_settings import KafkaSettings
from edgewise_services.runtime.kafka import linked, started
from tests.programs import require_program

KAFKA_USERS = {"services": "a-password-for-kafka"}


def require_java():
    for program in ("java", "mvn"):
        require_program(program)


def environment(**settings):
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("EDGEWISE_")}
    chosen = {"profile": "classic", "workers": 1, "kafka__partitions": 2, "kafka__session_timeout": "4s"}
    return inherited | variables(**chosen | settings)


def variables(**settings):
    return {f"EDGEWISE_{name.upper()}": str(value) for name, value in settings.items()}


def new_cluster(folder, broker, address=None, **settings):
    """Not yet started, and with topics of its own, which its `kafka` reaches."""
    kafka = Kafka(broker)
    cluster = Cluster(folder, address or broker.address, environment(kafka__prefix=kafka.prefix, **settings))
    cluster.kafka = kafka
    return cluster


def metric(service, name, **labels):
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(service.metrics) as response:
        families = text_string_to_metric_families(response.read().decode())
    samples = (sample for family in families for sample in family.samples)
    return sum(each.value for each in samples if each.name == name and labels.items() <= each.labels.items())


def ranked(hits):
    return [(hit.id, hit.name, round(hit.score, 3), hit.box) for hit in hits]


class Kafka:
    """A look at the broker from outside. Topics are named without their prefix."""

    def __init__(self, broker):
        self.prefix = f"test{secrets.token_hex(4)}"
        self.settings = KafkaSettings(servers=broker.address, prefix=self.prefix, partitions=2)

    def call(self, action):
        async def run():
            async with linked(self.settings) as link:
                return await action(link)

        return asyncio.run(run())

    def send(self, topic, *values):
        async def send(link):
            for value in values:
                await link.producer.send_and_wait(f"{self.prefix}.{topic}", value, partition=0)

        self.call(send)

    def read(self, topic):
        """Every record that the topic holds now."""
        name = f"{self.prefix}.{topic}"

        async def read(link):
            partitions = await link.partitions([name])
            consumer, records = link.consumer(), []
            async with started(consumer, consumer.stop):
                consumer.assign(partitions)
                for partition, end in (await consumer.end_offsets(partitions)).items():
                    while await consumer.position(partition) < end:
                        records += (await consumer.getmany(partition, timeout_ms=100)).get(partition, [])
            return records

        return self.call(read)
