"""How a Qdrant server is to keep and search each space. docs/operations.md has the memory that follows.

`on_disk` and `always_ram` are the spellings that older servers know too.
"""

from qdrant_client import models

from edgewise.store.vectors.interface import VectorShape

#: More links, or a wider beam while building, give better recall for more memory and slower indexing.
_GRAPH = models.HnswConfigDiff(m=16, ef_construct=128)
_NO_GRAPH = models.HnswConfigDiff(m=0, payload_m=0)
#: This many times the wanted hits are found by their int8 codes, and then scored from the float16 vectors.
_OVERSAMPLING = 2
#: A search's beam is wider than what it returns, or the last hits would be the ones that the graph misses.
_BEAM_PER_HIT, _NARROWEST_BEAM = 2 * _OVERSAMPLING, 256

SPARSE = models.SparseVectorParams(modifier=models.Modifier.IDF, index=models.SparseIndexParams(on_disk=True))
PAYLOAD_INDEXES = {
    "terms": models.IntegerIndexParams(type=models.IntegerIndexType.INTEGER, lookup=True, range=False),
    "captured": models.IntegerIndexParams(type=models.IntegerIndexType.INTEGER, lookup=False, range=True),
}


def dense(space: VectorShape) -> models.VectorParams:
    """Vectors stay on disk. Only a space that default methods search has a graph, and its codes in memory."""
    max_sim = models.MultiVectorConfig(comparator=models.MultiVectorComparator.MAX_SIM)
    codes = models.ScalarQuantizationConfig(
        type=models.ScalarType.INT8, always_ram=not space.is_seldom_searched
    )
    return models.VectorParams(
        size=space.size,
        distance=models.Distance.DOT,
        datatype=models.Datatype.FLOAT16,
        multivector_config=max_sim if space.kind == "multi" else None,
        on_disk=True,
        hnsw_config=_NO_GRAPH if space.is_seldom_searched else _GRAPH,
        quantization_config=models.ScalarQuantization(scalar=codes),
    )


def search(limit: int, *, exact: bool) -> models.SearchParams:
    """`exact` is for a search among a few named points, such as an alert's."""
    return models.SearchParams(
        exact=exact,
        hnsw_ef=max(_NARROWEST_BEAM, _BEAM_PER_HIT * limit),
        quantization=models.QuantizationSearchParams(ignore=exact, rescore=True, oversampling=_OVERSAMPLING),
    )
