import os
import secrets
from contextlib import ExitStack

import pytest

from edgewise.store.vectors.server import QdrantServer
from tests.qdrant import KEY, StandIn


@pytest.fixture(params=["embedded", "stand-in", *(["server"] if os.environ.get("QDRANT_TEST_URL") else [])])
def qdrant(request):
    """None for the embedded stores."""
    if request.param == "embedded":
        yield None
        return
    prefix = f"test{secrets.token_hex(4)}"
    with ExitStack() as stack:
        if request.param == "stand-in":
            server = QdrantServer(stack.enter_context(StandIn()).url, KEY, prefix=prefix)
        else:
            server = QdrantServer(
                os.environ["QDRANT_TEST_URL"], os.environ.get("QDRANT_TEST_KEY"), prefix=prefix
            )
        stack.callback(server.close)
        yield server
        with server.client() as client:
            for collection in client.get_collections().collections:
                if collection.name.startswith(prefix):
                    client.delete_collection(collection.name)
