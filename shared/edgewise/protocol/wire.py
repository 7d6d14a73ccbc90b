"""What both ends agree on: the services, their methods' names, and the status code of each error."""

import re
from typing import Any

import grpc
from google.protobuf.descriptor import MethodDescriptor
from google.protobuf.message_factory import GetMessageClass

from edgewise import errors
from edgewise.v1 import alert_pb2, ingest_pb2, ledger_pb2, pipeline_pb2, search_pb2

INGEST = ingest_pb2.DESCRIPTOR.services_by_name["IngestService"]
SEARCH = search_pb2.DESCRIPTOR.services_by_name["SearchService"]
ALERTS = alert_pb2.DESCRIPTOR.services_by_name["AlertService"]
LEDGER = ledger_pb2.DESCRIPTOR.services_by_name["LedgerService"]
STAGE = pipeline_pb2.DESCRIPTOR.services_by_name["StageService"]
#: In the order of `Api`'s fields.
PUBLIC = (INGEST, SEARCH, ALERTS)

CODES: dict[type[errors.EdgewiseError], grpc.StatusCode] = {
    errors.InvalidInputError: grpc.StatusCode.INVALID_ARGUMENT,
    errors.LimitError: grpc.StatusCode.OUT_OF_RANGE,
    errors.NotFoundError: grpc.StatusCode.NOT_FOUND,
    errors.RecipeError: grpc.StatusCode.FAILED_PRECONDITION,
    errors.UnavailableError: grpc.StatusCode.UNAVAILABLE,
    errors.OverloadedError: grpc.StatusCode.RESOURCE_EXHAUSTED,
    errors.AccessError: grpc.StatusCode.UNAUTHENTICATED,
    errors.ForbiddenError: grpc.StatusCode.PERMISSION_DENIED,
    errors.EdgewiseError: grpc.StatusCode.INTERNAL,
}


def code_of(error: errors.EdgewiseError) -> grpc.StatusCode:
    return next(CODES[kind] for kind in type(error).__mro__ if kind in CODES)


def python_name(method: MethodDescriptor) -> str:
    return re.sub(r"(?<=.)([A-Z])", r"_\1", method.name).lower()


def call_kind(method: MethodDescriptor) -> str:
    """As gRPC names it: "unary_unary", "stream_stream" and so on."""
    return "_".join(
        "stream" if many else "unary" for many in (method.client_streaming, method.server_streaming)
    )


def message_types(method: MethodDescriptor) -> tuple[Any, Any]:
    return GetMessageClass(method.input_type), GetMessageClass(method.output_type)
