"""The services of `protos/` as plain methods. The engine implements them, and so does a connection to one."""

from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from typing import NamedTuple, Protocol, TypeVar

from edgewise.protocol.limits import MAX_IDS, MAX_RESULTS
from edgewise.v1 import alert_pb2, image_pb2, ingest_pb2, ledger_pb2, search_pb2

T = TypeVar("T")


class IngestApi(Protocol):
    def upload(
        self, requests: Iterable[ingest_pb2.UploadRequest], /
    ) -> Generator[ingest_pb2.UploadResponse]: ...
    def replay_images(
        self, request: ingest_pb2.ReplayImagesRequest, /
    ) -> ingest_pb2.ReplayImagesResponse: ...


class SearchApi(Protocol):
    def search(self, request: search_pb2.SearchRequest, /) -> search_pb2.SearchResponse: ...
    def get_image(self, request: search_pb2.GetImageRequest, /) -> search_pb2.GetImageResponse: ...
    def get_picture(self, request: search_pb2.GetPictureRequest, /) -> search_pb2.GetPictureResponse: ...
    def get_preview(self, request: search_pb2.GetPreviewRequest, /) -> search_pb2.GetPreviewResponse: ...
    def list_images(self, request: search_pb2.ListImagesRequest, /) -> search_pb2.ListImagesResponse: ...
    def list_duplicates(
        self, request: search_pb2.ListDuplicatesRequest, /
    ) -> search_pb2.ListDuplicatesResponse: ...
    def check_files(self, request: search_pb2.CheckFilesRequest, /) -> search_pb2.CheckFilesResponse: ...
    def move_files(self, request: search_pb2.MoveFilesRequest, /) -> search_pb2.MoveFilesResponse: ...
    def finish_item(self, request: search_pb2.FinishItemRequest, /) -> search_pb2.FinishItemResponse: ...
    def update_images(
        self, request: search_pb2.UpdateImagesRequest, /
    ) -> search_pb2.UpdateImagesResponse: ...
    def delete_images(
        self, request: search_pb2.DeleteImagesRequest, /
    ) -> search_pb2.DeleteImagesResponse: ...
    def get_status(self, request: search_pb2.GetStatusRequest, /) -> search_pb2.GetStatusResponse: ...
    def reindex(self, request: search_pb2.ReindexRequest, /) -> search_pb2.ReindexResponse: ...
    def end_session(self, request: search_pb2.EndSessionRequest, /) -> search_pb2.EndSessionResponse: ...
    def check_session(
        self, request: search_pb2.CheckSessionRequest, /
    ) -> search_pb2.CheckSessionResponse: ...


class AlertApi(Protocol):
    def create_alert(self, request: alert_pb2.CreateAlertRequest, /) -> alert_pb2.CreateAlertResponse: ...
    def list_alerts(self, request: alert_pb2.ListAlertsRequest, /) -> alert_pb2.ListAlertsResponse: ...
    def delete_alert(self, request: alert_pb2.DeleteAlertRequest, /) -> alert_pb2.DeleteAlertResponse: ...
    def watch_alerts(
        self, request: alert_pb2.WatchAlertsRequest, /
    ) -> Generator[alert_pb2.WatchAlertsResponse]: ...


class LedgerApi(Protocol):
    def look_up(self, request: ledger_pb2.LookUpRequest, /) -> ledger_pb2.LookUpResponse: ...
    def reserve_keys(self, request: ledger_pb2.ReserveKeysRequest, /) -> ledger_pb2.ReserveKeysResponse: ...
    def accept(self, request: ledger_pb2.AcceptRequest, /) -> ledger_pb2.AcceptResponse: ...
    def heartbeat(self, request: ledger_pb2.HeartbeatRequest, /) -> ledger_pb2.HeartbeatResponse: ...


class Api(NamedTuple):
    """All that a client can call."""

    ingest: IngestApi
    search: SearchApi
    alerts: AlertApi


def listed(
    list_images: Callable[[search_pb2.ListImagesRequest], search_pb2.ListImagesResponse],
    request: search_pb2.ListImagesRequest,
) -> Iterator[image_pb2.Image]:
    """The images of every page."""
    request.page_size = MAX_RESULTS
    while True:
        page = list_images(request)
        yield from page.images
        if not page.next_page_token:
            return
        request.page_token = page.next_page_token


def in_calls(values: Sequence[T], size: int = MAX_IDS) -> Iterator[Sequence[T]]:
    """As many at a time as one call takes."""
    return (values[start : start + size] for start in range(0, len(values), size))
