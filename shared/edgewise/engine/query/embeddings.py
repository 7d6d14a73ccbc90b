"""Stored images' vectors, for use elsewhere."""

from collections.abc import Sequence

import numpy as np

from edgewise.analysis.features import network, regions, text
from edgewise.engine.index.generation import Generation
from edgewise.errors import InvalidInputError, NotFoundError
from edgewise.protocol import limits
from edgewise.v1.image_pb2 import STATE_SEARCHABLE
from edgewise.v1.search_pb2 import Embedding, GetEmbeddingsResponse
from edgewise.vision.vectors import unit

#: By the name of their family. The first that an index has is its default.
_SPACES = {"network": network.EMBEDDING, "text": text.MEANINGS, "regions": regions.APPEARANCE}


def stored_embeddings(generation: Generation, ids: Sequence[str], family: str) -> GetEmbeddingsResponse:
    limits.within("the number of ids", len(ids), limits.MAX_IDS)
    offered = [name for name in _SPACES if name in generation.plan.collections]
    if (family := family or offered[0]) not in offered:
        raise InvalidInputError(
            f"this index has no {family!r:.50} embeddings: choose from {', '.join(offered)}"
        )
    with generation.catalogue.reading() as tables:
        parts = tables.parts.get(ids)
    keys = {id: part.image.key for id, part in parts.items() if part.image.state == STATE_SEARCHABLE}
    collection, space = generation.collection(generation.plan.collections[family]), _SPACES[family]
    stored = collection.vectors(list(keys.values())) if keys else {}
    response = GetEmbeddingsResponse(family=family, size=space.size)
    for id in ids:
        if (vector := stored.get(keys.get(id, ""), {}).get(space.name)) is None:
            raise NotFoundError(f"no searchable image with the id {id!r:.200} has a {family} embedding")
        response.embeddings.append(Embedding(id=id, values=unit(np.asarray(vector, np.float32)).tolist()))
    return response
