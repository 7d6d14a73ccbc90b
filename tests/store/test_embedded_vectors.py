"""What the embedded vector store adds to the contract: merging, recovery and quantized scans."""

import math
import multiprocessing
import shutil
import threading
import uuid
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing

import numpy as np
import pytest

from edgewise.analysis.family import Sparse
from edgewise.protocol.filters import EVERYTHING, AnyOf
from edgewise.store.vectors.embedded import EmbeddedStore, dense, postings, search, segments, sign_codes
from edgewise.store.vectors.embedded.compaction import FULL_POINTS, due_for_rewriting
from edgewise.store.vectors.interface import Point, Shape
from edgewise.v1.image_pb2 import Image

SIZE = 40
SPACES = [Shape(kind, kind, SIZE) for kind in ("dense", "multi", "sparse")]


@pytest.fixture
def store(tmp_path):
    (store := EmbeddedStore(tmp_path)).create("only", SPACES)
    return store


def key(number):
    return str(uuid.UUID(int=int(number)))


def random_vectors(random):
    terms = random.choice(30, 5, replace=False).astype(np.uint32)
    return {
        "dense": random.normal(size=SIZE).astype(np.float32),
        "multi": random.normal(size=(random.integers(1, 4), SIZE)).astype(np.float32),
        "sparse": Sparse(terms, random.uniform(0.1, 1, 5).astype(np.float32)),
    }


def random_point(random, number):
    vectors = {space: vector for space, vector in random_vectors(random).items() if random.random() < 0.9}
    return Point(Image(key=key(number), labels=[random.choice(["red", "blue"])]), vectors)


def literal_scores(points, space, query):
    stored = {each.image.key: each.vectors[space] for each in points if space in each.vectors}
    if space != "sparse":
        products = {name: np.atleast_2d(query) @ np.atleast_2d(rows).T for name, rows in stored.items()}
        return {name: each.max(axis=1).sum() for name, each in products.items()}
    scores = {}
    for term, weight in zip(*query, strict=True):
        values = {
            name: own.values[own.indices == term][0] for name, own in stored.items() if term in own.indices
        }
        rarity = math.log(1 + (len(stored) - len(values) + 0.5) / (len(values) + 0.5))
        for name, value in values.items():
            scores[name] = scores.get(name, 0) + rarity * weight * value
    return scores


def best(scores, count):
    return {name: scores[name] for name in sorted(scores, key=scores.get, reverse=True)[:count]}


@pytest.mark.parametrize("seed", range(3))
def test_any_history_of_changes_gives_the_literal_answers(store, seed):
    random, points, vectors = np.random.default_rng(seed), {}, store.open("only")
    for _ in range(120):
        numbers, choice = random.choice(150, random.integers(1, 12), replace=False), random.random()
        if choice < 0.55:
            vectors.put(added := [random_point(random, number) for number in numbers])
            points |= {each.image.key: each for each in added}
        elif choice < 0.75:
            vectors.remove(removed := list(map(key, numbers)))
            points = {name: each for name, each in points.items() if name not in removed}
        elif choice < 0.9:
            vectors.relabel(images := [Image(key=key(number), labels=["red"]) for number in numbers])
            points |= {
                each.key: points[each.key]._replace(image=each) for each in images if each.key in points
            }
        else:
            vectors.close()
            vectors = store.open("only")
        assert sorted(vectors.keys()) == sorted(points) and vectors.count() == len(points)
        for space, query in random_vectors(random).items():
            scores = literal_scores(points.values(), space, query)
            red = {name: score for name, score in scores.items() if "red" in points[name].image.labels}
            for wanted, expected in ((EVERYTHING, scores), (AnyOf("label", ["red"]), red)):
                assert vectors.nearest(space, query, 200, wanted) == pytest.approx(expected, abs=0.01)
    vectors.close()


@pytest.mark.parametrize("space", ["dense", "multi"])
def test_sign_codes_find_the_best_while_scoring_a_tenth(store, space, monkeypatch):
    monkeypatch.setattr(search, "_FEWEST_RESCORED", 300)
    random = np.random.default_rng(0)
    points = [random_point(random, number) for number in range(3_000)]
    with closing(store.open("only")) as vectors:
        vectors.put(points)
        vectors.remove([each.image.key for each in points[:100]])
        found = 0
        for query in (random_vectors(random)[space] for _ in range(10)):
            scores = literal_scores(points[100:], space, query)
            nearest = vectors.nearest(space, query, 10, EVERYTHING)
            assert nearest == pytest.approx({name: scores[name] for name in nearest}, abs=0.01)
            found += len(nearest.keys() & best(scores, 10))
    assert found >= 95


def test_a_rewrite_holds_up_no_call_and_undoes_no_delete(store, monkeypatch):
    begun, resumed, joined = threading.Event(), threading.Event(), segments.joined_columns

    def paused(*arguments):
        begun.set()
        resumed.wait()
        return joined(*arguments)

    monkeypatch.setattr(segments, "joined_columns", paused)
    with closing(store.open("only")) as vectors:
        for number in range(8):
            vectors.put([Point(Image(key=key(number)), {"dense": np.ones(SIZE)})])
        begun.wait()
        vectors.remove([key(0)])
        vectors.put([Point(Image(key=key(1)), {"dense": np.full(SIZE, 2)})])
        meanwhile = vectors.nearest("dense", np.ones(SIZE), 10, EVERYTHING)
        resumed.set()
    assert list(meanwhile) == list(map(key, range(1, 8)))
    assert store.open("only").nearest("dense", np.ones(SIZE), 10, EVERYTHING) == meanwhile


def test_files_that_a_crash_left_double_no_point(store, tmp_path):
    """Put back, the earlier files are those that a merge had yet to remove, or a write to mark as dead."""
    random, folder = np.random.default_rng(0), tmp_path / "only"
    for numbers in ([*range(7)], [7], [3]):
        shutil.copytree(folder, earlier := tmp_path / f"before-{numbers[0]}")
        with closing(store.open("only")) as vectors:
            for number in numbers:
                vectors.put([latest := Point(Image(key=key(number)), random_vectors(random))])
        shutil.copytree(earlier, folder, dirs_exist_ok=True)
        (folder / "000000000001-000000000099.segment.part").write_bytes(b"unfinished")
        with closing(store.open("only")) as vectors:
            assert vectors.count() == len(set(vectors.keys())) == (7 if len(numbers) > 1 else 8)
            (stored,) = vectors.vectors([latest.image.key]).values()
            assert stored["dense"] == pytest.approx(latest.vectors["dense"], abs=0.001)
    assert sorted(path.suffix for path in folder.iterdir()) == [".json", ".segment", ".segment"]


def test_deleted_points_and_dropped_spaces_leave_the_disk(store, tmp_path):
    def size():
        return sum(path.stat().st_size for path in tmp_path.glob("only/*.segment"))

    random, sizes = np.random.default_rng(0), []
    for change in (
        lambda vectors: vectors.put([random_point(random, number) for number in range(200)]),
        lambda vectors: vectors.remove(list(map(key, range(100)))),
        lambda vectors: vectors.drop_spaces(["multi"]),
        lambda vectors: vectors.remove(list(vectors.keys())),
    ):
        with closing(store.open("only")) as vectors:
            change(vectors)
        sizes.append(size())
    assert sizes[1] < 0.6 * sizes[0] and sizes[2] < 0.8 * sizes[1] and sizes[3] == 0


@pytest.mark.parametrize("largest_batch", [1, 30, 1_000])
def test_segments_stay_few_and_small_for_little_rewriting(largest_batch):
    random, sizes, rewritten = np.random.default_rng(0), [], 0
    for batch in random.integers(1, largest_batch + 1, 2_000).tolist():
        sizes.append(batch)
        while places := due_for_rewriting(sizes, sizes):
            sizes[places] = [merged := sum(sizes[places])]
            rewritten += merged
        assert len(sizes) < 45 + sum(sizes) / (FULL_POINTS / 2) and max(sizes) <= 2**16
    assert rewritten < 5 * sum(sizes)


def loaded_kernels():
    modules = dense, postings, sign_codes
    return {
        (name, *each) for m in modules for name, f in vars(m).items() for each in getattr(f, "signatures", ())
    }


def kernels_that_warming_up_misses(folder):
    (store := EmbeddedStore(folder)).create("only", SPACES)
    store.warm_up()
    before, random = loaded_kernels(), np.random.default_rng(0)
    search._FEWEST_RESCORED = 10
    with closing(store.open("only")) as collection:
        collection.put([random_point(random, number) for number in range(1_300)])
        collection.remove([key(0)])
        for space, query in random_vectors(random).items():
            assert collection.nearest(space, query, 1, AnyOf("label", ["red"]))
        collection.remove([key(number) for number in range(500)])  # so that it is rewritten
    return loaded_kernels() - before


def test_no_query_or_merge_waits_for_a_kernel_after_warming_up(tmp_path):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
        assert fresh.submit(kernels_that_warming_up_misses, tmp_path).result() == set()
