"""Three real brokers with Kafka's own time-outs, and what happens to a cluster's uploads when one is lost."""

import itertools
import re
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from deploy.broker import Broker, Seat
from tests.pictures import mosaic_jpeg
from tests.waiting import eventually


class ThreeBrokers:
    def __init__(self, folder):
        seats = Seat.in_new_cluster(3)
        self.nodes = {seat.node_id: Broker(folder / f"kafka-{seat.node_id}", seat=seat) for seat in seats}
        self.address = ",".join(node.address for node in self.nodes.values())

    def __enter__(self):
        for node in self.nodes.values():
            node.start()
        for node in self.nodes.values():
            node.wait_until_ready()
        return self

    def __exit__(self, *_):
        for node in self.nodes.values():
            node.kill()

    def controller(self):
        """The active one. Clients are told of a random node instead, so this reads the quorum's own state."""
        (state,) = self.nodes[1].log.parent.glob("kafka/__cluster_metadata-0/quorum-state")
        return int(re.search(r'"leaderId":(-?\d+)', state.read_text())[1])

    @contextmanager
    def without(self, node_id, kafka):
        node = self.nodes[node_id]
        node.kill()
        yield
        node.start()
        node.wait_until_ready()
        eventually(lambda: kafka.call(_is_in_sync))


async def _is_in_sync(link):
    topics = await link.admin.describe_topics()
    return all(len(partition["isr"]) == 3 for topic in topics for partition in topic["partitions"])


class Uploads:
    """Adds four images a second, with no retries, and notes how long each took to be searchable."""

    def __init__(self, client):
        self._client, self._stopped = client, threading.Event()
        self._threads = ThreadPoolExecutor(128)
        self.sent = []

    def __enter__(self):
        self._pacer = self._threads.submit(self._pace)
        return self

    def __exit__(self, *_):
        self._stopped.set()
        self._pacer.result()
        self._threads.shutdown()

    def longest_wait(self, count=48):
        """In seconds, among the images in flight and the next `count`."""
        first = next((index for index, each in enumerate(self.sent) if not each.done()), len(self.sent))
        last = len(self.sent) + count
        eventually(lambda: len(self.sent) >= last)
        return max(each.result()[1] for each in self.sent[first:last])

    def _pace(self):
        for seed in itertools.count():
            if self._stopped.wait(0.25):
                return
            self.sent.append(self._threads.submit(self._add, seed))

    def _add(self, seed):
        start = time.monotonic()
        (result,) = self._client.add([mosaic_jpeg(seed, width=160, height=120)])
        assert result.ok, result
        return result.id, time.monotonic() - start
