"""Which gateways are alive, what they report, and which of them reads each camera."""

import hashlib
import time

from edgewise.engine.index import leases
from edgewise.store.catalogue.database import Catalogue
from edgewise.store.catalogue.documents import Documents
from edgewise.v1.ledger_pb2 import HeartbeatRequest, HeartbeatResponse

LEASE_SECONDS = 8


class Gateways:
    def __init__(self, catalogue: Catalogue) -> None:
        self._catalogue = catalogue

    def heartbeat(self, request: HeartbeatRequest) -> HeartbeatResponse:
        me, reading, granted = request.gateway, {camera.name for camera in request.cameras}, []
        with self._catalogue.writing() as tables:
            documents = tables.documents
            reports = alive(documents)
            before, reports[me] = reports.get(me, request), request
            documents.remove("gateway", list(documents.all("gateway").keys() - reports.keys()))
            documents.put("gateway", me, b"%d " % time.time() + request.SerializeToString())
            for camera in set(before.wanted) - set(request.wanted):
                leases.release(documents, f"camera {camera}", me)
            for camera in request.wanted:
                is_chosen = _reader_of(camera, list(reports.values())) == me
                if is_chosen and leases.take(documents, f"camera {camera}", me, LEASE_SECONDS):
                    granted.append(camera)
                elif camera not in reading:
                    leases.release(documents, f"camera {camera}", me)
        return HeartbeatResponse(granted=granted, lease_seconds=LEASE_SECONDS / 2)


def alive(documents: Documents) -> dict[str, HeartbeatRequest]:
    """The latest heartbeat of each gateway that is alive."""
    reports = {gateway: report.split(b" ", 1) for gateway, report in documents.all("gateway").items()}
    return {
        gateway: HeartbeatRequest.FromString(packed)
        for gateway, (sent, packed) in reports.items()
        if abs(time.time() - int(sent)) < LEASE_SECONDS
    }


def _reader_of(camera: str, reports: list[HeartbeatRequest]) -> str:
    """Hashing spreads the cameras, and moves only a few of them when a gateway comes or goes."""
    willing = (report.gateway for report in reports if camera in report.wanted)
    return max(willing, key=lambda gateway: hashlib.sha256(f"{camera}\n{gateway}".encode()).digest())
