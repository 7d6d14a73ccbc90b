import asyncio
import threading
import time

import pytest

import edgewise
from edgewise.protocol import wire
from edgewise_services.runtime.endpoint import Endpoint
from tests.pictures import mosaic_jpeg
from tests.web.clients import on_free_ports


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    with (
        edgewise.Index(tmp_path_factory.mktemp("index"), "classic", workers=1) as index,
        Endpoint(dict(zip(wire.PUBLIC, index.api, strict=True)), on_free_ports()) as endpoint,
    ):
        yield index, endpoint.address


def run(address, story):
    async def main():
        async with edgewise.AsyncClient(address) as client:
            await story(client)
        with pytest.raises(edgewise.UnavailableError, match="closed"):
            await client.status()

    asyncio.run(main())


def test_it_has_every_method_of_client():
    def methods(kind):
        return {name for name in dir(kind) if not name.startswith("_")}

    assert methods(edgewise.AsyncClient) == methods(edgewise.Client)


def test_it_gives_what_the_index_does(served):
    index, address = served

    async def story(client):
        await client.add_alert("first", mosaic_jpeg(0), min_score=1)
        matches = client.watch_alerts(0)
        waiting = asyncio.ensure_future(anext(matches))
        first, _ = await client.add([mosaic_jpeg(0), mosaic_jpeg(1)], metadata={"n": 1})
        assert (await waiting).hit.id == first.id
        await matches.aclose()
        assert await client.update(first.id, metadata={"n": 2}) == 1
        assert [image async for image in client.images()] == list(index.images())
        more_than_a_server_takes = (client.search(first.id, method="cedd", where="n=2") for _ in range(80))
        expected = index.search(first.id, method="cedd", where="n=2")
        assert await asyncio.gather(*more_than_a_server_takes) == [expected] * 80
        with pytest.raises(edgewise.NotFoundError):
            await client.get("unknown")

    run(address, story)


def test_cancelling_ends_the_call_and_frees_its_thread(served):
    index, _ = served
    reached, released = threading.Semaphore(0), threading.Event()

    class Stuck:
        def __getattr__(self, name):
            return getattr(index.api.search, name)

        def get_image(self, request):
            reached.release()
            released.wait()

    def own_threads():
        return [thread for thread in threading.enumerate() if thread.name.startswith("edgewise_")]

    async def story(client):
        before = set(own_threads())
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(anext(client.watch_alerts()), 0.3)
        deadline = time.monotonic() + 60
        while set(own_threads()) - before:
            assert time.monotonic() < deadline
            await asyncio.sleep(0.02)
        stuck = [asyncio.ensure_future(client.get("any")) for _ in range(32)]
        for _ in stuck:
            assert await asyncio.to_thread(reached.acquire, timeout=60)
        for call in stuck:
            call.cancel()
        assert (await asyncio.wait_for(client.status(), 60)).profile == "classic"

    services = {wire.SEARCH: Stuck(), wire.ALERTS: index.api.alerts}
    with Endpoint(services, on_free_ports()) as endpoint:
        try:
            run(endpoint.address, story)
        finally:
            released.set()
