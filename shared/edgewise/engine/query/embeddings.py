"""Stored images' vectors, for use elsewhere."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from edgewise.analysis.family import Space
from edgewise.analysis.feature import Record
from edgewise.analysis.features import network, regions, text
from edgewise.engine.index.generation import Generation
from edgewise.engine.query.gallery import StoredGallery
from edgewise.errors import InvalidInputError, NotFoundError
from edgewise.protocol import limits
from edgewise.v1.search_pb2 import Embedding, GetEmbeddingsResponse
from edgewise.vision.arrays import Array
from edgewise.vision.vectors import unit


class _Kept(NamedTuple):
    space: Space
    read: Callable[[Record], Array]


#: By the name of their family. The first that an index has is its default.
_EMBEDDINGS: Mapping[str, _Kept] = {
    "network": _Kept(network.EMBEDDING, lambda record: record[network.scene].whole),
    "text": _Kept(text.MEANINGS, lambda record: record[text.meaning]),
    "regions": _Kept(regions.APPEARANCE, lambda record: record[regions.appearance_vector]),
}


def stored_embeddings(generation: Generation, ids: Sequence[str], family: str) -> GetEmbeddingsResponse:
    limits.within("the number of ids", len(ids), limits.MAX_IDS)
    offered = [name for name in _EMBEDDINGS if name in generation.recipe.versions]
    if (family := family or offered[0]) not in offered:
        raise InvalidInputError(
            f"this index has no {family!r:.50} embeddings: choose from {', '.join(offered)}"
        )
    with generation.catalogue.reading() as tables:
        parts = tables.parts.get(ids)
    keys = {id: part.image.key for id, part in parts.items()}
    layer = next(each for each in generation.layers if each.name == family)
    records = StoredGallery(generation).records(list(keys.values()), [layer])
    space, read = _EMBEDDINGS[family]
    response = GetEmbeddingsResponse(family=family, size=space.size)
    for id in ids:
        if (record := records.get(keys.get(id, ""))) is None:
            raise NotFoundError(f"no searchable image with the id {id!r:.200} has a {family} embedding")
        response.embeddings.append(Embedding(id=id, values=unit(read(record).astype(np.float32)).tolist()))
    return response
