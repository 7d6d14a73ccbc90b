"""The ledger service: how gateways reach the catalogue."""

import uuid
from contextlib import suppress

from edgewise.engine.index.accepting import accept
from edgewise.engine.index.cleaner import Cleaner
from edgewise.engine.index.gateways import Gateways
from edgewise.engine.index.generations import Generations, pointer_in
from edgewise.errors import UnavailableError
from edgewise.protocol import limits
from edgewise.store.catalogue.database import Catalogue
from edgewise.v1 import ledger_pb2 as pb


class LedgerService:
    def __init__(
        self, catalogue: Catalogue, generations: Generations, cleaner: Cleaner, gateways: Gateways
    ) -> None:
        self._catalogue = catalogue
        self._generations = generations
        self._cleaner = cleaner
        self.heartbeat = gateways.heartbeat

    def look_up(self, request: pb.LookUpRequest) -> pb.LookUpResponse:
        with self._catalogue.reading() as tables:
            plan, parts = pointer_in(tables).active, tables.parts.get(list(request.ids))
        recipe = self._generations.of(plan).recipe_json  # refuses here, before anything is stored
        return pb.LookUpResponse(images={key: part.image for key, part in parts.items()}, recipe=recipe)

    def reserve_keys(self, request: pb.ReserveKeysRequest) -> pb.ReserveKeysResponse:
        keys = [
            str(uuid.uuid4())
            for _ in range(limits.within("the number of keys", request.count, limits.MAX_IDS))
        ]
        with self._catalogue.writing() as tables:
            tables.garbage.reserve(keys)
            tables.garbage.abandon(list(request.abandoned))
        if request.abandoned:
            self._cleaner.remove_pictures()
        return pb.ReserveKeysResponse(keys=keys)

    def accept(self, request: pb.AcceptRequest) -> pb.AcceptResponse:
        with self._catalogue.writing() as tables:
            image = accept(tables, request.image, request.partial)
        with suppress(UnavailableError):  # it is accepted, and the cleaner's own job does the rest
            if tables.garbage.added:
                self._cleaner.remove_pictures()
            if not request.image.key and not request.partial:
                self._cleaner.publish_changes()
        return pb.AcceptResponse(image=image)
