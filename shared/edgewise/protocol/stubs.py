"""The generated stubs, as the plain methods of `Api`."""

from edgewise.protocol.api import Api
from edgewise.protocol.connection import Connection
from edgewise.v1.alert_pb2_grpc import AlertServiceStub
from edgewise.v1.ingest_pb2_grpc import IngestServiceStub
from edgewise.v1.ledger_pb2_grpc import LedgerServiceStub
from edgewise.v1.search_pb2_grpc import SearchServiceStub


def remote_api(connection: Connection) -> Api:
    return Api(RemoteIngest(connection), RemoteSearch(connection), RemoteAlerts(connection))


class RemoteIngest:
    def __init__(self, connection: Connection) -> None:
        stub = IngestServiceStub(connection.channel)
        self.upload = connection.exchanging(stub.Upload)
        self.replay_images = connection.unary(stub.ReplayImages)


class RemoteSearch:
    def __init__(self, connection: Connection, timeout: float | None = None) -> None:
        stub = SearchServiceStub(connection.channel)
        self.search = connection.unary(stub.Search, timeout)
        self.get_image = connection.unary(stub.GetImage, timeout)
        self.get_picture = connection.unary(stub.GetPicture, timeout)
        self.get_preview = connection.unary(stub.GetPreview, timeout)
        self.get_embeddings = connection.unary(stub.GetEmbeddings, timeout)
        self.list_images = connection.unary(stub.ListImages, timeout)
        self.list_tracks = connection.unary(stub.ListTracks, timeout)
        self.get_track = connection.unary(stub.GetTrack, timeout)
        self.list_duplicates = connection.unary(stub.ListDuplicates, timeout)
        self.check_files = connection.unary(stub.CheckFiles, timeout)
        self.move_files = connection.unary(stub.MoveFiles, timeout)
        self.finish_item = connection.unary(stub.FinishItem, timeout)
        self.update_images = connection.unary(stub.UpdateImages, timeout)
        self.delete_images = connection.unary(stub.DeleteImages, timeout)
        self.get_status = connection.unary(stub.GetStatus, timeout)
        self.reindex = connection.unary(stub.Reindex, timeout)
        self.end_session = connection.unary(stub.EndSession, timeout)
        self.check_session = connection.unary(stub.CheckSession, timeout)


class RemoteAlerts:
    def __init__(self, connection: Connection) -> None:
        stub = AlertServiceStub(connection.channel)
        self.create_alert = connection.unary(stub.CreateAlert)
        self.list_alerts = connection.unary(stub.ListAlerts)
        self.delete_alert = connection.unary(stub.DeleteAlert)
        self.watch_alerts = connection.watching(stub.WatchAlerts)


class RemoteLedger:
    def __init__(self, connection: Connection, timeout: float) -> None:
        stub = LedgerServiceStub(connection.channel)
        self.look_up = connection.unary(stub.LookUp, timeout)
        self.reserve_keys = connection.unary(stub.ReserveKeys, timeout)
        self.accept = connection.unary(stub.Accept, timeout)
        self.heartbeat = connection.unary(stub.Heartbeat, timeout)
