"""Metadata on items, `update`, and the filters on both."""

import operator
import shutil
from datetime import UTC, date, datetime
from decimal import Decimal

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import edgewise
from edgewise import InvalidInputError, LimitError, Upload
from edgewise.v1.image_pb2 import Condition, Filter
from edgewise.v1.search_pb2 import DeleteImagesRequest
from tests.footage import traffic, write_video
from tests.pictures import mosaic_jpeg, write_mosaics
from tests.stores import files_holding

ODD = "a.b[0]'; DROP TABLE items; --\0\"ü"
NUMBERS = [0, 1, -1, 70, 70.0, 0.1, 0.30000000000000004, 0.3, 1e300, -2.5e-300, 2**53]
VALUES = [*NUMBERS, True, False, "70", "true", "", ODD]
KEYS, LABELS = ["price", ODD], ["sale", "new", ODD]
BOUNDS = {"gt": operator.gt, "gte": operator.ge, "lt": operator.lt, "lte": operator.le}


def names(images):
    return sorted(image.name for image in images)


@pytest.fixture(scope="module")
def varied(tmp_path_factory):
    random = np.random.default_rng(0)
    uploads = [
        Upload(
            mosaic_jpeg(number),
            str(number),
            labels=[label for label in LABELS if random.random() < 0.4],
            metadata={"price": value, ODD: [None, *VALUES][random.integers(len(VALUES))]},
        )
        for number, value in enumerate([*VALUES, None])
    ]
    with edgewise.Index(tmp_path_factory.mktemp("varied"), "classic", workers=1) as index:
        assert all(result.ok for result in index.add(uploads))
        yield index


@pytest.fixture
def index(emptied):
    return emptied


def passes(values, test):
    """The manual's rules, word for word."""
    numbers = [value for value in values if type(value) in (int, float)]
    verdicts = {
        "not": lambda inner: not passes(values, inner),
        "exists": lambda wanted: bool(values) == wanted,
        "in": lambda choices: any(
            a == b and isinstance(a, bool) == isinstance(b, bool) for a in values for b in choices
        ),
    }
    return all(
        any(BOUNDS[name](number, operand) for number in numbers)
        if name in BOUNDS
        else verdicts[name](operand)
        for name, operand in test.items()
    )


def conditions(values, **more):
    parts = {"in": st.lists(st.sampled_from(values), max_size=4), "exists": st.booleans(), **more}
    one = st.one_of([st.fixed_dictionaries({name: part}) for name, part in parts.items()])
    plain = st.builds(operator.or_, one, one) | one
    return plain | st.builds(lambda inner, beside: {"not": inner, **beside}, plain, st.just({}) | one)


OF_METADATA = conditions(VALUES, **dict.fromkeys(BOUNDS, st.sampled_from(NUMBERS)))


@settings(max_examples=100)
@given(st.fixed_dictionaries({}, optional={**dict.fromkeys(KEYS, OF_METADATA), "labels": conditions(LABELS)}))
def test_lists_and_searches_keep_just_what_a_filter_says(varied, where):
    def values(image, key):
        return image.labels if key == "labels" else [image.metadata[key]] if key in image.metadata else []

    everything = list(varied.images())
    expected = names(
        image for image in everything if all(passes(values(image, key), test) for key, test in where.items())
    )
    assert names(varied.images(where=where)) == expected
    assert names(varied.search(everything[0], limit=50, method="cedd", where=where)) == expected


def test_values_come_back_with_their_types(index):
    noon = datetime(2026, 5, 31, 12, tzinfo=UTC)
    given = {"a": "007", "b": 2**63 - 1, "c": 70.0, "d": np.True_, "e": np.int8(3), "f": Decimal("1.5")}
    [added] = index.add(mosaic_jpeg(0), metadata=given | {"g": noon, "h": noon.date(), "i": None})
    expected = {"a": "007", "b": 2**63 - 1, "c": 70.0, "d": True, "e": 3, "f": 1.5}
    expected |= {"g": "2026-05-31T12:00:00+00:00", "h": "2026-05-31"}
    assert repr(index.search(added.id)[0].metadata) == repr(index.get(added.id).metadata) == repr(expected)
    assert len({index.get(added.id), index.get(added.id)}) == 1
    assert len(list(index.images(where={"b": 2**63 - 2}))) == 0


def test_dates_have_ranges(index):
    days = {"old": "2025-12-31", "new": date(2026, 1, 1), "east": "2026-01-01T01:00+02:00", "none": 2e9}
    index.add(Upload(mosaic_jpeg(0), name, metadata={"day": day}) for name, day in days.items())
    assert names(index.images(where={"day": {"gte": date(2026, 1, 1)}})) == ["new"]
    assert names(index.search(mosaic_jpeg(0), where="day<2026-01-01")) == ["east", "old"]


def test_update_merges_by_id_and_by_filter(index):
    first, second = index.add(
        [mosaic_jpeg(0), mosaic_jpeg(1)], labels="new", metadata={"sku": "A", "price": 70}
    )
    before = index.get(first.id).added
    changes = {"add_labels": "sale", "remove_labels": "new", "metadata": {"price": 60, "sku": None}}
    assert index.update([first.id, first.id, "unknown"], **changes) == 1
    assert index.update(where="price>65", metadata={"dear": True}) == 1
    assert index.update([], add_labels="none") == 0
    [cheap] = index.search(second.id, where={"price": {"lt": 65}})
    assert (cheap.id, cheap.labels, cheap.metadata, cheap.added) == (
        first.id,
        ("sale",),
        {"price": 60},
        before,
    )
    assert index.get(second.id).metadata == {"dear": True, "price": 70, "sku": "A"}


def test_an_update_past_a_limit_changes_nothing(index):
    index.add(
        [Upload(mosaic_jpeg(0)), Upload(mosaic_jpeg(1), metadata=dict.fromkeys(map(str, range(64)), 1))]
    )
    with pytest.raises(LimitError, match="metadata keys is 65"):
        index.update(source="uploads", metadata={"more": 1})
    assert not list(index.images(where={"more": 1}))


def test_metadata_stays_through_changes_moves_pruning_and_a_restore(tmp_path):
    changed, moved, copied = write_mosaics(folder := tmp_path / "photos", 3)
    write_video(folder / "clip.mp4", traffic())
    with edgewise.Index(tmp_path / "index", "classic", workers=1) as index:
        index.add(folder, metadata={"a": 1, "gone": 1})
        assert {result.status for result in index.add(folder, metadata={"a": 1})} == {"unchanged"}
        assert {result.status for result in index.add(folder, metadata={"b": 2})} == {"replaced"}
        index.add(shutil.copy(copied, folder / "copy.jpg"), metadata={"a": 1})
        copied.unlink()
        changed.write_bytes(mosaic_jpeg(9))
        moved.rename(folder / "moved.jpg")
        index.add(folder, metadata={"gone": None})
        index.prune(folder)
        index.update(folder=folder, metadata={"gone": None})
        before = {image.id: image.metadata for image in index.images()}
        assert len(before) > 3 and all(metadata == {"a": 1, "b": 2} for metadata in before.values())
    shutil.copytree(tmp_path / "index" / "blobs", tmp_path / "restored" / "blobs")
    with edgewise.Index(tmp_path / "restored", "classic", workers=1) as index:
        assert {id: index.get(id, wait=120).metadata for id in before} == before
        assert len(index.search(changed, limit=50, where="b>1")) == len(before)


def test_folders_filter_by_whole_names(index, tmp_path, monkeypatch):
    [inside], [below] = write_mosaics(tmp_path / "20", 1), write_mosaics(tmp_path / "20" / "may", 1, 1)
    write_mosaics(tmp_path / "2024", 1, 2)
    index.add(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    for folder in ("~/20", "20/", [tmp_path / "2024" / ".." / "20"]):
        assert names(index.search(inside, folder=folder)) == [str(inside), str(below)]
    assert index.search(inside, folder=[]) == index.search(inside, folder="") == []
    assert index.delete(folder="20/may") == 1


def test_duplicates_and_alerts_take_filters(index):
    where = [{"price": {"lt": 100}}, {"labels": {"not": {"in": ["sold"]}}}]
    assert index.add_alert("cheap", mosaic_jpeg(0), where=["price<100", "labels!=sold"]).where == tuple(where)
    start = index.api.alerts.list_alerts(None).cursor
    details = {"a": (50, ()), "b": (150, ()), "c": (50, "sold"), "d": (99, "new")}
    index.add(
        Upload(mosaic_jpeg(0), name, labels=labels, metadata={"price": price})
        for name, (price, labels) in details.items()
    )
    assert names(match.hit for match in index.watch_alerts(start, follow=False)) == ["a", "d"]
    assert list(map(names, index.duplicates(where=where))) == [["a", "d"]]


@pytest.mark.parametrize(
    "filters",
    [{}, {"where": {}}, {"where": {"a": []}}, {"where": {"a": {"not": []}}}, {"where": {"a": None}}]
    + [
        {"source": "uploads", **empty}
        for empty in ({"where": {}}, {"where": []}, {"folder": []}, {"folder": ""})
    ],
)
def test_a_slip_deletes_and_updates_nothing(varied, filters):
    for change in (varied.delete, lambda **filters: varied.update(add_labels="slip", **filters)):
        with pytest.raises(InvalidInputError):
            change(**filters)


def test_the_server_refuses_a_negated_empty_list_too(varied):
    for condition in (Condition(key="a", any_of={}, negated=True), Condition(key="a", negated=True)):
        with pytest.raises(InvalidInputError, match="empty"):
            varied.api.search.delete_images(DeleteImagesRequest(filter=Filter(conditions=[condition])))


@pytest.mark.parametrize(
    ("where", "reason"),
    [
        ({"a": {"less": 1}}, "takes eq, in, gt"),
        ({"a": {}}, "is empty"),
        ({"a": {"lt": "cheap"}}, "numbers or dates"),
        ({"a": {"gt": 1, "lt": "2026-01-01"}}, "both a number and a date"),
        ({"a": float("nan")}, "finite"),
        ({"labels": {"gt": 1}}, "a range is of metadata"),
        ("price", "such as price<100"),
        ('{"a": ', "not valid JSON"),
        ({"a": range(10_001)}, "limit is 10,000"),
        (dict.fromkeys(map(str, range(65)), 1), "limit is 64"),
    ],
)
def test_a_bad_filter_is_explained(varied, where, reason):
    with pytest.raises(InvalidInputError, match=reason):
        list(varied.images(where=where))


@pytest.mark.parametrize(
    "metadata",
    [{"": 1}, {1: 1}, {"labels": "a"}, {"a": [1]}, {"a": 2**63}, {"a": "x" * 16_384}, {"k" * 201: 1}],
)
def test_a_picture_with_bad_metadata_fails_alone(index, metadata):
    results = index.add([Upload(mosaic_jpeg(0), metadata=metadata), mosaic_jpeg(1)])
    assert [result.status for result in results] == ["failed", "added"]


def test_typed_text_finds_numbers_and_text(varied):
    def found(where):
        images = sorted(varied.images(where=where), key=lambda image: int(image.name))
        return [repr(image.metadata["price"]) for image in images]

    assert found("price=70") == ["70", "70.0", "'70'"]
    assert found('price = "70"') == ["'70'"]
    assert found("price=true|-1") == ["-1", "True", "'true'"]
    assert found(["price>0.3", '{"price": {"lte": 1}}']) == ["1", "0.30000000000000004"]


def test_deleted_metadata_is_gone_from_the_disk(tmp_path):
    with edgewise.Index(tmp_path, "classic", workers=1) as index:
        [added] = index.add(mosaic_jpeg(0), metadata={"secret-key": "secret-value", "secret-number": 1})
        index.update(added.id, metadata={"secret-key": "secret-again"})
        assert index.search(added.id, where="secret-number>0") and files_holding(tmp_path, b"secret-")
        index.delete(added.id)
        assert files_holding(tmp_path, b"secret-") == []
