"""The contract of `VectorStore` and `Collection`, in the embedded store and on a Qdrant server."""

import math
import uuid
from contextlib import closing

import numpy as np
import pytest

from edgewise.analysis.family import Sparse
from edgewise.protocol.filters import EVERYTHING, AnyOf, Not, parse_filter
from edgewise.store.vectors.embedded import EmbeddedStore
from edgewise.store.vectors.interface import LostVectorsError, Point, Shape
from edgewise.v1.image_pb2 import Filter, Image

SPACES = [Shape(kind, kind, 8) for kind in ("dense", "multi", "sparse")]
ONES = np.ones(8, np.float32)
EIGHT = pytest.approx(8)


@pytest.fixture
def store(qdrant, tmp_path):
    return qdrant or EmbeddedStore(tmp_path)


@pytest.fixture
def vectors(store):
    store.create("first", SPACES)
    with closing(store.open("first")) as opened:
        yield opened


def words(**weights):
    return Sparse(
        np.array([ord(word) for word in weights], np.uint32), np.array([*weights.values()], np.float32)
    )


def key(name):
    return str(uuid.UUID(bytes=name.encode().ljust(16)))


def point(name, vectors=None, **details):
    return Point(Image(key=key(name), **details), vectors or {"dense": ONES})


def nearest(vectors, space="dense", asked=ONES, limit=10, wanted=EVERYTHING, among=None):
    found = vectors.nearest(space, asked, limit, wanted, among and list(map(key, among)))
    return {uuid.UUID(each).bytes.decode().strip(): score for each, score in found.items()}


def test_dense_and_multi_vectors_score_by_dot_product(vectors):
    random = np.random.default_rng(0)
    stored = {f"image {n}": random.normal(size=(1 + n % 4, 8)).astype(np.float32) for n in range(70)}
    vectors.put([point(name, {"dense": rows[0], "multi": rows}) for name, rows in stored.items()])
    query = random.normal(size=(2, 8)).astype(np.float32)
    for space, asked, scores in [
        ("dense", query[0], {name: rows[0] @ query[0] for name, rows in stored.items()}),
        ("multi", query, {name: (query @ rows.T).max(1).sum() for name, rows in stored.items()}),
    ]:
        found = nearest(vectors, space, asked, 5)
        assert list(found) == sorted(scores, key=scores.get, reverse=True)[:5]
        assert found == pytest.approx({name: scores[name] for name in found}, rel=0.01)


def test_sparse_terms_are_weighted_by_their_rarity(vectors):
    stored = {"rare": words(r=1, c=1), "common": words(c=2), "other": words(c=1), "apart": words(z=1)}
    vectors.put([point(name, {"sparse": vector}) for name, vector in stored.items()])
    rare, common = (math.log(1 + (4 - count + 0.5) / (count + 0.5)) for count in (1, 3))
    expected = {"rare": rare + common, "common": 2 * common, "other": common}
    assert nearest(vectors, "sparse", words(c=1, r=1)) == pytest.approx(expected, rel=0.01)
    assert nearest(vectors, "sparse", words()) == nearest(vectors, "multi", np.empty((0, 8))) == {}


def test_filters_narrow_a_search(vectors):
    vectors.put(
        [
            point("a", source="door", labels=["red", "car"], capture_time={"seconds": -5}),
            point("b", source="yard", labels=["red"], capture_time={"seconds": 1_800_000_000}),
            point("c", file={"path": b"/x/y/z"}, capture_time={"seconds": 1_800_000_000, "nanos": 1_000}),
        ]
    )
    moment = {"seconds": 1_800_000_000, "nanos": 1_000}
    for wanted, among, expected in [
        (Filter(sources=["door", "roof"]), None, "a"),
        (Filter(sources=["red"]), None, ""),
        (Filter(labels=["red", "car"]), None, "a"),
        (Filter(folders=[b"/x/", b"/w"]), None, "c"),
        (Filter(since_time=moment), None, "c"),
        (Filter(until_time=moment), None, "ab"),
        (Filter(until_time={"seconds": 0}), None, "a"),
        (Filter(labels=["red"]), ["b", "c", "absent"], "b"),
        (Filter(), [], ""),
    ]:
        assert set(nearest(vectors, wanted=parse_filter(wanted), among=among)) == set(expected)
    assert set(nearest(vectors, wanted=Not(AnyOf("label", ["car"])))) == set("bc")
    assert nearest(vectors, wanted=AnyOf("source", [])) == {}


def test_a_range_of_metadata_narrows_a_search(vectors):
    vectors.put([point(name, metadata={"price": {"number": n / 10}}) for n, name in enumerate("abcd")])
    for name, expected in [("prize", ""), ("price", "bc")]:
        wanted = Filter(conditions=[{"key": name, "gt": {"integer": 0}, "lte": {"number": 0.2}}])
        assert set(nearest(vectors, wanted=parse_filter(wanted))) == set(expected)


def test_a_filter_narrows_a_sparse_search(vectors):
    labels = [["odd"] * (n % 2) for n in range(20)]
    vectors.put([point(str(n), {"sparse": words(a=30 - n)}, labels=own) for n, own in enumerate(labels)])
    assert list(nearest(vectors, "sparse", words(a=1), 3, AnyOf("label", ["odd"]))) == ["1", "3", "5"]


def test_relabelling_changes_what_filters_see_and_nothing_else(vectors):
    vectors.put([point("a", labels=["old"]), point("b", labels=["old"])])
    vectors.relabel([Image(key=key(name), labels=["new"]) for name in ("a", "absent")])
    assert nearest(vectors, wanted=AnyOf("label", ["new"])) == {"a": EIGHT}
    assert nearest(vectors, wanted=AnyOf("label", ["old"])) == {"b": EIGHT} and vectors.count() == 2


def test_removing_is_safe_to_repeat(vectors):
    vectors.put([point("a"), point("b")])
    for names in (["a", "absent"], ["a"], []):
        vectors.remove(list(map(key, names)))
    vectors.put([])
    assert list(vectors.keys()) == [key("b")] and nearest(vectors) == {"b": EIGHT}


def test_vectors_come_back_and_a_space_can_be_dropped(vectors):
    vectors.put([point("a", {"dense": ONES, "multi": np.eye(2, 8), "sparse": words(c=2)})])
    (stored,) = vectors.vectors([key("a"), key("absent")]).values()
    assert np.allclose(stored["multi"], np.eye(2, 8)) and stored["sparse"].values.tolist() == [2]
    for _ in range(2):
        vectors.drop_spaces(["multi", "sparse"])
    assert list(vectors.vectors([key("a")])[key("a")]) == ["dense"]


def test_collections_last_are_apart_and_can_be_dropped(store):
    for name in ("old", "new"):
        store.create(name, SPACES)
        with closing(store.open(name)) as vectors:
            vectors.put([point(name)])
    store.drop("old")
    store.drop("old")
    with closing(store.open("new")) as vectors:
        assert nearest(vectors) == {"new": EIGHT}
    with pytest.raises(LostVectorsError):
        store.open("old").count()
