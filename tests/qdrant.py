"""Qdrant's gRPC interface on loopback, answered by qdrant-client's local mode.

It covers the wire path of the server adapters. It is no Qdrant server: to test against one, name it in
QDRANT_TEST_URL, and its API key in QDRANT_TEST_KEY.
"""

import threading
from collections import deque
from concurrent.futures import ThreadPoolExecutor

import grpc
from qdrant_client import QdrantClient
from qdrant_client import grpc as pb
from qdrant_client.conversions.conversion import GrpcToRest as Read
from qdrant_client.conversions.conversion import RestToGrpc as Write

from deploy.processes import free_port

KEY = "a-key-for-qdrant"


def optional(request, field, read):
    return read(getattr(request, field)) if request.HasField(field) else None


def record(point):
    return Write.convert_record(point.model_copy(update={"payload": point.payload or {}}))


class StandIn(grpc.ServerInterceptor):
    """Its data outlives `stop` and `start`. `requests` holds those that set collections up.

    `traffic` holds the latest writes and queries. While `is_full`, it refuses every write, deletes included,
    as a server with a full disk does.
    """

    def __init__(self, certificate=None):
        self.local, self.requests = QdrantClient(":memory:"), []
        self.traffic, self.is_full = deque(maxlen=20), False
        self._port, self._certificate, self._lock = free_port(), certificate, threading.Lock()
        self.url = f"{'https' if certificate else 'http'}://127.0.0.1:{self._port}"

    def start(self):
        self._server = grpc.server(
            ThreadPoolExecutor(8),
            interceptors=[self],
            options=[("grpc.max_receive_message_length", -1), ("grpc.http2.max_ping_strikes", 0)],
        )
        pb.add_CollectionsServicer_to_server(Collections(self.local, self.requests), self._server)
        pb.add_PointsServicer_to_server(Points(self.local, self.requests), self._server)
        address = f"127.0.0.1:{self._port}"
        if self._certificate:
            pair = self._certificate.key.read_bytes(), self._certificate.path.read_bytes()
            self._server.add_secure_port(address, grpc.ssl_server_credentials([pair]))
        else:
            self._server.add_insecure_port(address)
        self._server.start()

    def stop(self):
        self._server.stop(0).wait()

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()

    def intercept_service(self, continuation, details):
        handler = continuation(details)

        def guarded(request, context):
            if dict(details.invocation_metadata).get("api-key") != KEY:
                context.abort(grpc.StatusCode.UNAUTHENTICATED, "Invalid API key or JWT")
            if details.method.endswith(("/UpdateBatch", "/Query")):
                self.traffic.append(request)
            if self.is_full and details.method.endswith("/UpdateBatch"):
                context.abort(grpc.StatusCode.INTERNAL, "Service internal error: No space left on device")
            with self._lock:
                name = getattr(request, "collection_name", None)
                if "/qdrant.Points/" in details.method and not self.local.collection_exists(name):
                    context.abort(grpc.StatusCode.NOT_FOUND, f"Collection `{name}` doesn't exist!")
                return handler.unary_unary(request, context)

        return handler._replace(unary_unary=guarded)


class Collections(pb.CollectionsServicer):
    def __init__(self, local, requests):
        self._local, self._requests = local, requests

    def CollectionExists(self, request, context):
        return pb.CollectionExistsResponse(
            result={"exists": self._local.collection_exists(request.collection_name)}
        )

    def Create(self, request, context):
        if self._local.collection_exists(request.collection_name):
            context.abort(grpc.StatusCode.ALREADY_EXISTS, "Collection already exists!")
        self._requests.append(request)
        self._local.create_collection(
            request.collection_name,
            optional(request, "vectors_config", Read.convert_vectors_config),
            optional(request, "sparse_vectors_config", Read.convert_sparse_vector_config),
        )
        return pb.CollectionOperationResponse(result=True)

    def Get(self, request, context):
        indexes = (each for each in self._requests if isinstance(each, pb.CreateFieldIndexCollection))
        info = Write.convert_collection_info(self._local.get_collection(request.collection_name))
        for index in indexes:
            if index.collection_name == request.collection_name:
                info.payload_schema[index.field_name].data_type = pb.PayloadSchemaType.Float
        return pb.GetCollectionInfoResponse(result=info)

    def List(self, request, context):
        listed = self._local.get_collections().collections
        return pb.ListCollectionsResponse(collections=[{"name": each.name} for each in listed])

    def Delete(self, request, context):
        return pb.CollectionOperationResponse(result=self._local.delete_collection(request.collection_name))


class Points(pb.PointsServicer):
    def __init__(self, local, requests):
        self._local, self._requests = local, requests

    def CreateFieldIndex(self, request, context):
        self._requests.append(request)
        return pb.PointsOperationResponse(result={"status": pb.UpdateStatus.Completed})

    def UpdateBatch(self, request, context):
        assert request.wait and len(request.operations) == 1, "a server flushes after each operation"
        operations = [Read.convert_points_update_operation(each) for each in request.operations]
        results = self._local.batch_update_points(request.collection_name, operations)
        return pb.UpdateBatchResponse(result=map(Write.convert_update_result, results))

    def Get(self, request, context):
        ids = [Read.convert_point_id(each) for each in request.ids]
        points = self._local.retrieve(
            request.collection_name, ids, self._fields(request), request.with_vectors.enable
        )
        return pb.GetResponse(result=map(record, points))

    def Scroll(self, request, context):
        points, following = self._local.scroll(
            request.collection_name,
            self._filter(request),
            request.limit,
            optional(request, "order_by", Read.convert_order_by),
            optional(request, "offset", Read.convert_point_id),
            self._fields(request),
        )
        following = following and Write.convert_extended_point_id(following)
        return pb.ScrollResponse(result=map(record, points), next_page_offset=following)

    def Count(self, request, context):
        assert request.exact
        counted = self._local.count(request.collection_name, self._filter(request))
        return pb.CountResponse(result={"count": counted.count})

    def DeleteVectorName(self, request, context):
        self._local.delete_vector_name(request.collection_name, request.vector_name)
        return pb.PointsOperationResponse(result={"status": pb.UpdateStatus.Completed})

    def Query(self, request, context):
        found = self._local.query_points(
            request.collection_name,
            Read.convert_query(request.query),
            request.using,
            query_filter=self._filter(request),
            limit=request.limit,
            with_payload=self._fields(request),
        )
        return pb.QueryResponse(result=map(Write.convert_scored_point, found.points))

    def _filter(self, request):
        return optional(request, "filter", Read.convert_filter)

    def _fields(self, request):
        return Read.convert_with_payload_interface(request.with_payload)
