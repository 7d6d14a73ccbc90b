"""No order of adds, deletes and redeliveries brings back a deleted image, or an old one over a new one."""

import hashlib
from functools import cache

import pytest
from hypothesis import given
from hypothesis import strategies as st

from edgewise.analysis.stages import run_stages
from edgewise.engine.embedded import open_keeper
from edgewise.engine.gateways import Gateways
from edgewise.protocol.ids import next_version
from edgewise.runtime.workers import Workers
from edgewise.store.blobs import FolderBlobs
from edgewise.store.folder import DataFolder
from edgewise.v1.image_pb2 import STATE_FAILED, STATE_PENDING, STATE_SEARCHABLE, Image
from edgewise.v1.ledger_pb2 import AcceptRequest, HeartbeatRequest
from edgewise.v1.pipeline_pb2 import Picture
from edgewise.v1.status_pb2 import CameraStatus
from tests.pictures import mosaic_jpeg


@pytest.fixture(scope="module")
def ledger(tmp_path_factory):
    folder = DataFolder(tmp_path_factory.mktemp("ledger"))
    keeper = open_keeper(folder, FolderBlobs(folder.path / "blobs"), Workers(1), "classic")
    yield keeper.ledger
    keeper.close()


@cache
def features(recipe):
    return run_stages(Picture(jpeg=mosaic_jpeg(0), recipe=recipe)).features


@given(
    st.lists(
        st.tuples(st.sampled_from(["add", "add", "write", "write", "fail", "delete"]), st.integers(0, 9)),
        max_size=14,
    )
)
def test_the_latest_add_or_delete_always_wins(ledger, events):
    key = hashlib.sha256(repr((events, next_version())).encode()).hexdigest()
    generation = ledger.generations.active()
    added, latest, state = [], None, None
    for event, choice in events:
        known = ledger.catalogue.images([key]).get(key)
        if event == "add":
            latest, state = Image(id=key, version=next_version(known), state=STATE_PENDING), STATE_PENDING
            added.append(latest)
            ledger.pictures.put(latest, b"jpeg", None)
            ledger.accept(AcceptRequest(image=latest))
        elif event == "delete" and known:
            ledger.delete([known])
            latest = state = None
        elif event in ("write", "fail") and added:
            image = added[choice % len(added)]
            ledger.accept(AcceptRequest(image=image))  # even the acceptance may come again
            if event == "fail":
                ledger.fail(image, "it broke")
            else:
                ledger.write(
                    [
                        Picture(
                            image=image,
                            recipe=generation.recipe_json,
                            features=features(generation.recipe_json),
                        )
                    ]
                    * 2
                )
            if image is latest and state == STATE_PENDING:
                state = STATE_FAILED if event == "fail" else STATE_SEARCHABLE

        if latest:
            stored = ledger.catalogue.images([key])[key]
            assert (stored.version, stored.state) == (latest.version, state)
            assert ledger.pictures.working(latest) == b"jpeg"
        if state != STATE_PENDING:
            assert generation.vectors.versions([key]) == (
                {key: latest.version} if state == STATE_SEARCHABLE else {}
            )


def test_a_result_of_another_recipe_is_not_written(ledger):
    image = Image(id="other", version=next_version(), state=STATE_PENDING)
    ledger.accept(AcceptRequest(image=image))
    ledger.write([Picture(image=image, recipe="{}")])
    assert ledger.outcome("other", 0).state == STATE_PENDING


def test_each_camera_has_one_reader_as_gateways_come_and_go(ledger):
    gateways, cameras = Gateways(ledger.catalogue), [f"camera {n}" for n in range(12)]
    reading = {"a": set(), "b": set()}

    def beat(name, wanted=cameras):
        statuses = [CameraStatus(name=camera) for camera in reading[name] if wanted]
        reading[name] = set(
            gateways.heartbeat(HeartbeatRequest(gateway=name, wanted=wanted, cameras=statuses)).granted
        )
        assert not reading["a"] & reading["b"]

    beat("a")
    assert reading["a"] == set(cameras)
    for name in "babab":
        beat(name)
    assert reading["a"] and reading["b"] and reading["a"] | reading["b"] == set(cameras)
    beat("a", wanted=[])
    beat("b")
    assert reading["b"] == set(cameras)
