"""A search replica on PostgreSQL and a Qdrant server, when those fill up or have to be restored."""

from contextlib import closing

import pytest

from edgewise.analysis.stages import practice_picture
from edgewise.protocol.api import listed
from edgewise.store.blobs.folder import FolderBlobs
from edgewise.store.vectors.server import QdrantServer
from edgewise.v1.image_pb2 import STATE_FAILED
from edgewise.v1.search_pb2 import DeleteImagesRequest, ListImagesRequest, SearchRequest
from tests.postgres import Postgres
from tests.qdrant import KEY, StandIn
from tests.replica import filled_replica, replica
from tests.waiting import eventually


@pytest.fixture(scope="module")
def database():
    with Postgres() as server:
        yield server


@pytest.fixture
def qdrant():
    with StandIn() as stand_in, closing(QdrantServer(stand_in.url, KEY)) as stand_in.server:
        yield stand_in


def found(backend):
    request = SearchRequest(query={"data": practice_picture()}, limit=5)
    return sorted(hit.image.id for hit in backend.search.search(request).hits)


def test_deletes_and_retention_take_effect_while_qdrant_refuses_every_write(database, qdrant, tmp_path):
    def points():
        return {qdrant.local.count(each.name).count for each in qdrant.local.get_collections().collections}

    def stored():
        return sorted(image.id for image in backend.pictures.stored())

    sources = ["kept"] * 3 + ["brief"] * 20
    with filled_replica(database.new_database(), qdrant.server, FolderBlobs(tmp_path), sources) as backend:
        qdrant.is_full = True
        backend.start_jobs()
        assert backend.search.delete_images(DeleteImagesRequest(ids=["0"])).deleted == 1
        assert "0" not in stored()
        backend.retain({"brief": (1, None)})
        eventually(lambda: stored() == ["1", "2"])
        assert found(backend) == ["1", "2"] and points() == {23}
        qdrant.is_full = False
        eventually(lambda: points() == {2})


def test_a_dump_and_the_blobs_restore_an_index_onto_an_empty_qdrant(database, qdrant, tmp_path):
    url, blobs = database.new_database(), FolderBlobs(tmp_path)
    with filled_replica(url, qdrant.server, blobs, ["kept"] * 3) as backend:
        restored = database.copy(url)
        backend.search.delete_images(DeleteImagesRequest(ids=["0"]))
    for collection in qdrant.local.get_collections().collections:
        qdrant.local.delete_collection(collection.name)
    with replica(restored, qdrant.server, blobs) as backend:
        backend.start_jobs()
        assert eventually(lambda: found(backend)) == ["1", "2"]
        failed = listed(backend.search.list_images, ListImagesRequest(state=STATE_FAILED))
        assert [image.id for image in failed] == ["0"]
