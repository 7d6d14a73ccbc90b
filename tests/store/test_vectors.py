"""The contract of `VectorStore` and `Vectors`, in Qdrant Edge and on a Qdrant server."""

import math
from contextlib import closing
from types import SimpleNamespace

import numpy as np
import pytest

from edgewise.analysis.family import Space, Sparse
from edgewise.errors import RecipeError
from edgewise.store.edge_vectors import EdgeStore
from edgewise.store.qdrant_vectors import QdrantStore
from edgewise.store.vectors import Entry
from edgewise.v1.image_pb2 import Filter, Image

NOW = 1_800_000_000_000_001
SPACES = DENSE, MULTI, SPARSE = [
    Space(SimpleNamespace(name=kind), kind, size)
    for kind, size in [("dense", 8), ("multi", 8), ("sparse", 0)]
]
ANY, ONES = Filter(), np.ones(8, np.float32)


@pytest.fixture
def store(qdrant, tmp_path):
    return QdrantStore(qdrant) if qdrant else EdgeStore(tmp_path)


@pytest.fixture
def vectors(store):
    store.create("first", SPACES)
    with closing(store.open("first")) as opened:
        yield opened


def words(**weights):
    return Sparse(
        np.array([ord(word) for word in weights], np.uint32), np.array([*weights.values()], np.float32)
    )


def entry(key, version=NOW, vectors=None, **details):
    image = Image(id=key, version=version, **details)
    return Entry(image, vectors or {"dense": ONES}, b"\xff%d" % version)


def test_dense_and_multi_vectors_score_by_dot_product(vectors):
    random = np.random.default_rng(0)
    stored = {f"image {n}": random.normal(size=(1 + n % 4, 8)).astype(np.float32) for n in range(70)}
    vectors.put([entry(key, vectors={"dense": rows[0], "multi": rows}) for key, rows in stored.items()])
    query = random.normal(size=(2, 8)).astype(np.float32)
    for space, asked, scores in [
        (DENSE, query[0], {key: rows[0] @ query[0] for key, rows in stored.items()}),
        (MULTI, query, {key: (query @ rows.T).max(1).sum() for key, rows in stored.items()}),
    ]:
        found = vectors.nearest(space, asked, 5, ANY)
        assert list(found) == sorted(scores, key=scores.get, reverse=True)[:5]
        assert found == pytest.approx({key: scores[key] for key in found}, rel=0.01)


def test_sparse_terms_are_weighted_by_their_rarity(vectors):
    stored = {"rare": words(r=1, c=1), "common": words(c=2), "other": words(c=1), "apart": words(z=1)}
    vectors.put([entry(key, vectors={"sparse": vector}) for key, vector in stored.items()])
    rare, common = (math.log(1 + (4 - count + 0.5) / (count + 0.5)) for count in (1, 3))
    expected = {"rare": rare + common, "common": 2 * common, "other": common}
    assert vectors.nearest(SPARSE, words(c=1, r=1), 10, ANY) == pytest.approx(expected, rel=0.01)
    assert (
        vectors.nearest(SPARSE, words(), 10, ANY) == vectors.nearest(MULTI, np.empty((0, 8)), 10, ANY) == {}
    )


def test_filters_narrow_a_search(vectors):
    vectors.put(
        [
            entry("a", source="door", labels=["red", "car"], capture_time={"seconds": -5}),
            entry("b", source="yard", labels=["red"], capture_time={"seconds": 1_800_000_000}),
            entry("c", source="roof", capture_time={"seconds": 1_800_000_000, "nanos": 1_000}),
        ]
    )
    moment = {"seconds": 1_800_000_000, "nanos": 1_000}
    for wanted, among, expected in [
        (Filter(sources=["door", "roof"]), None, "ac"),
        (Filter(labels=["red", "car"]), None, "a"),
        (Filter(since_time=moment), None, "c"),
        (Filter(until_time=moment), None, "ab"),
        (Filter(until_time={"seconds": 0}), None, "a"),
        (Filter(labels=["red"]), ["b", "c", "absent"], "b"),
        (ANY, [], ""),
    ]:
        assert set(vectors.nearest(DENSE, ONES, 10, wanted, among)) == set(expected)


def test_an_older_version_never_replaces_or_removes_a_newer_one(vectors):
    vectors.put([entry("a", NOW + 1), entry("a", NOW), entry("b", NOW), entry("b", NOW + 1)])
    vectors.put([entry("a", NOW, {"dense": -ONES})])
    vectors.remove([Image(id="b", version=NOW)])
    assert vectors.versions(["a", "b", "absent"]) == {"a": NOW + 1, "b": NOW + 1}
    assert vectors.records(["a", "absent"]) == {"a": b"\xff%d" % (NOW + 1)}
    assert vectors.nearest(DENSE, ONES, 10, ANY) == {"a": 8, "b": 8}


def test_a_replacement_keeps_nothing_of_the_earlier_entry(vectors):
    vectors.put([entry("a", NOW, {"dense": ONES, "sparse": words(c=1)}, labels=["old"])])
    vectors.put([entry("a", NOW + 1)])
    assert vectors.nearest(SPARSE, words(c=1), 10, ANY) == {}
    assert vectors.nearest(DENSE, ONES, 10, Filter(labels=["old"])) == {}


def test_removing_takes_vectors_and_record_and_is_safe_to_repeat(vectors):
    vectors.put([entry("a"), entry("b")])
    for images in ([Image(id="a", version=NOW), Image(id="absent")], [Image(id="a", version=NOW + 1)], []):
        vectors.remove(images)
    vectors.put([])
    assert [*vectors.nearest(DENSE, ONES, 10, ANY), *vectors.records(["a"]), *vectors.versions(["a"])] == [
        "b"
    ]
    assert vectors.records([]) == vectors.versions([]) == {}


def test_generations_last_are_apart_and_can_be_dropped(store):
    for name in ("old", "new"):
        store.create(name, SPACES)
        with closing(store.open(name)) as vectors:
            vectors.put([entry(name)])
    store.drop("old")
    store.drop("old")
    with closing(store.open("new")) as vectors:
        assert vectors.versions(["old", "new"]) == {"new": NOW}
    with pytest.raises(RecipeError, match="edgewise reindex"):
        store.open("old").versions(["old"])
