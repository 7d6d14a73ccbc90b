"""The catalogue, on SQLite and on a real PostgreSQL. Each test has two of it, as two replicas do."""

import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from hypothesis import given
from hypothesis import strategies as st

from edgewise.engine.index.accepting import accept, finish_item
from edgewise.engine.index.deleting import items_named, remove_parts
from edgewise.engine.index.editing import move_files, update_items
from edgewise.engine.index.gateways import Gateways
from edgewise.errors import NotFoundError, UnavailableError
from edgewise.protocol.filters import EVERYTHING, All, AnyOf, Not, Range
from edgewise.protocol.ids import file_id, part_id
from edgewise.store.catalogue import events
from edgewise.store.catalogue.database import Catalogue
from edgewise.store.catalogue.tables import schema
from edgewise.v1.alert_pb2 import Alert, AlertMatch
from edgewise.v1.image_pb2 import KIND_PICTURE, STATE_DELETED, STATE_PENDING, STATE_SEARCHABLE, Image
from edgewise.v1.ledger_pb2 import HeartbeatRequest
from edgewise.v1.search_pb2 import Move, UpdateImagesRequest
from edgewise.v1.status_pb2 import CameraStatus
from tests.postgres import PASSWORD, Postgres


@pytest.fixture(scope="module")
def postgres():
    with Postgres() as server:
        yield server


@pytest.fixture(params=["sqlite", "postgres"])
def replicas(request, tmp_path):
    if request.param == "sqlite":
        both = [Catalogue.in_file(tmp_path / "catalogue.db") for _ in range(2)]
    else:
        url = request.getfixturevalue("postgres").new_database()
        both = [Catalogue.on_postgres(url, PASSWORD) for _ in range(2)]
    with closing(both[0]), closing(both[1]):
        for each in both:
            each.migrate()
        yield both


@pytest.fixture
def catalogue(replicas):
    return replicas[0]


def part(item_id, slot="", state=STATE_SEARCHABLE, **details):
    ids = {"id": part_id(item_id, slot), "item_id": item_id, "slot": slot, "key": str(uuid.uuid4())}
    return Image(**ids, kind=KIND_PICTURE, state=state, **details)


def add(catalogue, *images, partial=False):
    with catalogue.writing() as tables:
        for image in images:
            image.blob = image.key
            tables.garbage.reserve([image.key])
            accept(tables, image, partial)


def listed(catalogue, wanted=EVERYTHING):
    with catalogue.reading() as tables:
        return [each.image for each in tables.parts.page(wanted, 1000)]


def test_the_migrations_lead_to_the_tables(catalogue):
    with catalogue.reading() as tables:
        assert compare_metadata(MigrationContext.configure(tables.connection), schema) == []


def test_any_text_is_only_data(catalogue):
    text = "\0'; DROP TABLE parts; -- %s :name 三"
    image = part(text, name=text * 100, source=text, labels=[text])
    add(catalogue, image, part("other"))
    for field, value in (("id", text), ("source", text), ("label", text), ("name", text * 100)):
        assert listed(catalogue, AnyOf(field, [value])) == [image]


def test_a_transaction_that_fails_leaves_nothing(catalogue):
    with pytest.raises(ZeroDivisionError), catalogue.writing() as tables:
        accept(tables, part("a"))
        tables.events.append("searchable", "added", ["a"])
        raise ZeroDivisionError
    with catalogue.reading() as tables:
        assert tables.items.get(["a"]) == {} and tables.events.head() == 0


LEAVES = st.one_of(
    st.builds(AnyOf, st.sampled_from(["source", "label"]), st.lists(st.sampled_from("abc"), max_size=2)),
    st.builds(Range, st.just("captured"), *[st.none() | st.integers(0, 12)] * 2),
)


def passes(image, condition):
    match condition:
        case AnyOf(field, values):
            return bool(set(values) & ({image.source} if field == "source" else set(image.labels)))
        case Range(_, start, stop):
            return (start or 0) <= image.capture_time.ToMicroseconds() < (99 if stop is None else stop)
        case Not(inner):
            return not passes(image, inner)
        case All(conditions):
            return all(passes(image, each) for each in conditions)


def test_a_filter_tree_selects_what_it_says_newest_first(catalogue):
    images = [
        part(str(n), source="abc"[n % 3], labels=list("abc"[: n % 4]), capture_time={"nanos": 1000 * n})
        for n in range(12)
    ]
    add(catalogue, *images)

    @given(
        st.recursive(
            LEAVES, lambda inner: st.builds(Not, inner) | st.builds(All, st.lists(inner, max_size=3))
        )
    )
    def check(condition):
        assert listed(catalogue, condition) == [image for image in images[::-1] if passes(image, condition)]

    check()


def test_an_acceptance_may_come_again_but_brings_nothing_back(catalogue):
    old, new = part("a", state=STATE_PENDING, labels=["x"]), part("a", state=STATE_PENDING)
    add(catalogue, old, new)
    with catalogue.writing() as tables:
        assert accept(tables, new).labels == ["x"]
        remove_parts(tables, tables.parts.of_items(items_named(tables, ["a"])), "request")
    for image in (old, new):
        with pytest.raises(NotFoundError), catalogue.writing() as tables:
            accept(tables, image)
    with catalogue.reading() as tables:
        assert tables.garbage.due(9, only_vectors=False).keys() == {old.key, new.key}
    assert listed(catalogue) == []


def test_an_item_moves_and_changes_whole_and_keeps_its_keys(catalogue):
    clip = file_id("", b"/a/clip")
    add(catalogue, *(part(clip, slot, file={"path": b"/a/clip"}) for slot in ("", "1", "2")), partial=True)
    with catalogue.writing() as tables:
        assert finish_item(tables, Image(id=clip, item_id=clip), {"", "1"}) == 1
    keys = [image.key for image in listed(catalogue)]
    with catalogue.writing() as tables:
        (moved,) = move_files(tables, [Move(id=clip, file={"path": b"/b/clip"})])
        request = UpdateImagesRequest(add_labels=["x"], source="s")
        update_items(tables, items_named(tables, [part_id(moved, "1")]), request)
    images = listed(catalogue, All([AnyOf("folder", [b"/b"]), AnyOf("label", ["x"]), AnyOf("source", ["s"])]))
    assert [(each.id, each.key) for each in images] == [(part_id(moved, "1"), keys[0]), (moved, keys[1])]
    with catalogue.reading() as tables:
        assert len(tables.parts.changed(9)) == 2 and tables.parts.sources() == {"s": 2}
        assert [each.is_finished for each in tables.parts.usage("s")] == [True]


def test_records_tell_which_parts_lack_a_layer(catalogue):
    add(catalogue, *(images := [part(name) for name in "abc"]), part("d", state=STATE_PENDING))
    a, b, c = (image.key for image in images)
    with catalogue.writing() as tables:
        tables.records.add([(a, "x", b"1"), (a, "y", b"2"), (b, "x", b"3")])
        tables.events.append("searchable", "added", [c])
        layers = {"x": [KIND_PICTURE], "y": [KIND_PICTURE], "z": [99]}
        assert [each.image.key for each in tables.records.lacking(layers, 9)] == [b, c]
        assert [each.image.key for each in tables.records.lacking(layers, 9, since_event=0)] == [c]
        assert tables.records.get([a, b, c], ["y"]) == {a: {"y": b"2"}}


def test_a_follower_misses_no_event_of_writers_side_by_side_and_cursors_have_no_gaps(replicas):
    with replicas[0].writing() as tables:
        alert = tables.alerts.add(Alert(name="a"), 0)

    def write(number):
        with replicas[number % 2].writing() as tables:
            tables.events.append("searchable", "added", [str(number)])
            tables.events.append_match(alert, AlertMatch())

    seen = []
    with ThreadPoolExecutor(6) as threads:
        writes = [threads.submit(write, number) for number in range(60)]
        for _ in replicas[0].changes(120):
            over = all(each.done() for each in writes)
            with replicas[1].reading() as tables:
                seen += tables.events.after(seen[-1].sequence if seen else 0, 999)
            if over:
                break
    assert sorted(int(each.part) for each in seen if each.kind == "searchable") == list(range(60))
    with replicas[1].reading() as tables:
        assert [match.cursor for match in tables.events.matches(0, 999)] == list(range(1, 61))


def test_trimming_keeps_unread_events_and_the_latest_matches(catalogue, monkeypatch):
    monkeypatch.setattr(events, "KEPT_MATCHES", 2)
    with catalogue.writing() as tables:
        alert = tables.alerts.add(Alert(name="a"), 0)
        for _ in range(4):
            tables.events.append_match(alert, AlertMatch())
        tables.events.append("deleted", "request", "xyz")
        tables.events.trim(tables.events.head() - 2)
        assert [each.part for each in tables.events.after(0, 9)] == ["", "", "y", "z"]
        matches = tables.events.matches(0, 9)
    assert [(each.cursor, each.hit.image.state) for each in matches] == [
        (3, STATE_DELETED),
        (4, STATE_DELETED),
    ]


def test_each_camera_has_one_reader_as_gateways_come_and_go(replicas):
    ledgers, cameras = (
        dict(zip("ab", map(Gateways, replicas), strict=True)),
        [f"camera {n}" for n in range(12)],
    )
    reading = {"a": set(), "b": set()}

    def beat(name, wanted=cameras):
        statuses = [CameraStatus(name=camera) for camera in reading[name] if wanted]
        request = HeartbeatRequest(gateway=name, wanted=wanted, cameras=statuses)
        reading[name] = set(ledgers[name].heartbeat(request).granted)
        assert not reading["a"] & reading["b"]

    beat("a")
    assert reading["a"] == set(cameras)
    for name in "babab":
        beat(name)
    assert reading["a"] and reading["b"] and reading["a"] | reading["b"] == set(cameras)
    beat("a", wanted=[])
    beat("b")
    assert reading["b"] == set(cameras)


def test_an_outage_of_postgres_is_a_passing_fault_that_shows_no_password(postgres):
    url = postgres.new_database()
    with closing(Catalogue.on_postgres(url, "a-wrong-password")) as stranger:
        with pytest.raises(UnavailableError, match="authentication failed") as refusal:
            stranger.migrate()
        assert "a-wrong-password" not in str(refusal.value)
    with closing(Catalogue.on_postgres(url, PASSWORD)) as catalogue:
        catalogue.migrate()
        add(catalogue, image := part("a"))
        postgres.shut_down()
        with pytest.raises(UnavailableError, match="PostgreSQL at"):
            listed(catalogue)
        postgres.start()
        assert listed(catalogue) == [image]


def test_a_new_reader_does_not_wait_for_a_writer(tmp_path):
    with closing(Catalogue.in_file(tmp_path / "catalogue.db")) as catalogue:
        catalogue.migrate()
        with catalogue.writing(), catalogue.reading() as first, catalogue.reading() as second:
            assert first.events.head() == second.events.head() == 0
            assert second.connection.exec_driver_sql("PRAGMA auto_vacuum").scalar() == 1
