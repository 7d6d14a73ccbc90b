"""What the server adapter asks of Qdrant, as seen on the wire."""

import uuid
from contextlib import closing

import numpy as np
import pytest

from edgewise.analysis.features.keypoints import WORDS
from edgewise.analysis.features.regions import APPEARANCE, CEDD
from edgewise.errors import UnavailableError
from edgewise.protocol.filters import EVERYTHING, parse_filter
from edgewise.store.vectors.interface import Point
from edgewise.store.vectors.server import QdrantServer
from edgewise.v1.image_pb2 import Filter, Image
from tests.proxy import Proxy
from tests.qdrant import KEY, StandIn
from tests.waiting import eventually

VECTOR = np.ones(APPEARANCE.size, np.float32)


@pytest.fixture
def stand_in():
    with StandIn() as stand_in, Proxy(stand_in.url) as stand_in.proxy:
        yield stand_in


@pytest.fixture
def collection(stand_in):
    with closing(QdrantServer(stand_in.proxy.endpoint, KEY)) as server:
        server.create("first", [APPEARANCE, CEDD, WORDS])
        yield server.open("first")


def test_the_server_is_not_offered_compression(stand_in, collection):
    assert b"grpc-accept-encoding" in stand_in.proxy.sent and b"gzip" not in stand_in.proxy.sent


def test_a_vanished_node_is_given_up_for_a_new_connection(stand_in, collection, monkeypatch):
    monkeypatch.setattr("edgewise.store.vectors.server._KEEPALIVE_SECONDS", 1)
    with closing(QdrantServer(stand_in.proxy.endpoint, KEY)) as server:
        impatient = server.open("first")
        eventually(lambda: impatient.count() == 0)
        stand_in.proxy.silence()
        with pytest.raises(UnavailableError, match=r"(?i)ping|keepalive"):
            impatient.count()
        # gRPC fails the call before it retires the connection, which the next call may still meet.
        eventually(lambda: impatient.count() == 0)


def test_only_what_default_methods_search_takes_memory(stand_in, collection):
    created = stand_in.requests[0]
    usual, seldom = (created.vectors_config.params_map.map[space.name] for space in (APPEARANCE, CEDD))
    assert usual.on_disk and usual.hnsw_config.m and usual.quantization_config.scalar.always_ram
    assert seldom.on_disk and not seldom.quantization_config.scalar.always_ram
    assert seldom.hnsw_config.HasField("m") and seldom.hnsw_config.m == 0
    assert created.sparse_vectors_config.map[WORDS.name].index.on_disk


def test_a_search_has_a_margin_and_one_among_named_points_is_exact(stand_in, collection):
    for among in (None, [str(uuid.uuid4())]):
        collection.nearest(APPEARANCE.name, VECTOR, 500, EVERYTHING, among)
    wide, named = (request.params for request in stand_in.traffic)
    assert wide.hnsw_ef > 500 * wide.quantization.oversampling > 500 and wide.quantization.rescore
    assert named.exact and not wide.exact


def test_a_batch_of_different_images_is_one_operation(stand_in, collection):
    images = [Image(key=str(uuid.UUID(int=number)), labels=[f"{number}"]) for number in range(50)]
    collection.put([Point(image, {APPEARANCE.name: VECTOR}) for image in images])
    collection.relabel(images)
    collection.remove([image.key for image in images])
    assert [len(request.operations) for request in stand_in.traffic] == [1, 1, 1]
    assert collection.count() == 0


def test_a_range_indexes_its_key_once_and_a_misspelt_one_nothing(collection):
    image = Image(key=str(uuid.UUID(int=1)), metadata={"price": {"number": 0.1}})
    collection.put([Point(image, {APPEARANCE.name: VECTOR})])
    before = len(collection.indexed_fields())
    for name in ("prize", "price", "price"):
        wanted = Filter(conditions=[{"key": name, "gt": {"integer": 0}}])
        collection.nearest(APPEARANCE.name, VECTOR, 1, parse_filter(wanted))
    assert len(collection.indexed_fields()) == before + 1
