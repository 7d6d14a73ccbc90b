"""A service that one message kills: `mortal SERVERS PREFIX`. It exits once its topics are through."""

import asyncio
import os
import signal
import sys

from edgewise_services.runtime.cluster_settings import KafkaSettings
from edgewise_services.runtime.consumer import Output, Subscription, consume
from edgewise_services.runtime.kafka import linked


async def serve(settings):
    async with linked(settings) as link:

        async def handle(records):
            if any(record.value == b"deadly" for record in records):
                os.kill(os.getpid(), signal.SIGKILL)
            values = [bytes(2 << 20) if record.value == b"huge" else record.value for record in records]
            topic = link.topics.read_by("grouping", "bulk")
            yield [Output(record, topic, "key", value) for record, value in zip(records, values, strict=True)]

        def give_up(record, error):
            return Output(record, link.topics.dead, record.value.decode(), str(error).encode())

        async def handled(topic):
            committed = await link.committed(topic, await link.partitions([topic]))
            return sum(max(0, entry.offset) for entry in committed.values())

        topics = [link.topics.read_by("edge", lane) for lane in ("live", "bulk")]
        lanes = [Subscription(topic, handle, 2, 3, give_up) for topic in topics]
        loop = asyncio.create_task(consume(link, lanes, lambda: None))
        while [await handled(topic) for topic in topics] != [2, 5]:
            assert not loop.done(), loop.exception()
            await asyncio.sleep(0.1)
        loop.cancel()
        await asyncio.wait([loop])


if __name__ == "__main__":
    asyncio.run(serve(KafkaSettings(servers=sys.argv[1], prefix=sys.argv[2], session_timeout="2s")))
