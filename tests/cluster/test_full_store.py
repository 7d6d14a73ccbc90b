"""A Qdrant server whose disk is full refuses every write, deletes included."""

from contextlib import closing

from edgewise.analysis.stages import practice_picture
from edgewise.store.blobs.folder import FolderBlobs
from edgewise.store.vectors.server import QdrantServer
from edgewise.v1.search_pb2 import DeleteImagesRequest, SearchRequest
from tests.cluster.tools import eventually
from tests.qdrant import KEY, StandIn
from tests.replica import filled_replica


def test_deletes_and_retention_take_effect_and_the_vectors_follow_once_they_can(tmp_path):
    with (
        StandIn() as qdrant,
        closing(QdrantServer(qdrant.url, KEY)) as server,
        filled_replica(server, FolderBlobs(tmp_path), ["kept"] * 3 + ["brief"] * 20) as backend,
    ):

        def points():
            return {
                qdrant.local.count(each.name).count for each in qdrant.local.get_collections().collections
            }

        def stored():
            return sorted(image.id for image in backend.pictures.stored())

        qdrant.is_full = True
        backend.start_jobs()
        assert backend.search.delete_images(DeleteImagesRequest(ids=["0"])).deleted == 1
        assert "0" not in stored()
        backend.retain({"brief": (1, None)})
        eventually(lambda: stored() == ["1", "2"])
        request = SearchRequest(query={"data": practice_picture()}, limit=2)
        assert sorted(hit.image.id for hit in backend.search.search(request).hits) == ["1", "2"]
        assert points() == {23}
        qdrant.is_full = False
        eventually(lambda: points() == {2})
