import shutil
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import Path

import cv2
import numpy as np
import pytest

import edgewise
from edgewise.engine.index.tracks import end_silent_tracks
from edgewise.engine.ingest.live import LiveShots
from edgewise.errors import InvalidInputError, NotFoundError
from edgewise.protocol.filters import EVERYTHING
from edgewise.sources.recorder import Recorder
from tests.commands import run
from tests.footage import write_video
from tests.scenes import BLUE, GREEN, RED, crossing, with_walker, yard
from tests.waiting import wait_until

YARD = yard()
FRAMES = [*crossing(RED, y=20), *crossing(BLUE, y=130)]
DRAWN = 96, 65, 32, 70


def count_parts(index):
    with index.engine.backend.catalogue.reading() as tables:
        return tables.parts.count(EVERYTHING)


def asking(clothes, scene=None):
    return with_walker(yard(seed=3) if scene is None else scene, 100, 70, clothes)


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    folder = tmp_path_factory.mktemp("yard")
    with edgewise.Index(folder / "index", "classic", workers=1) as index:
        index.add_alert("red", asking(RED), box=DRAWN)
        index.add_alert("low", zone=(0.4, 0.6, 0.02, 0.4))
        index.add_alert("red and low", asking(RED), box=DRAWN, zone=(0, 0.6, 1, 0.4))
        (result,) = index.add(write_video(folder / "yard.mp4", FRAMES), source="yard")
        assert (result.status, result.tracks) == ("added", 2)
    return folder


@pytest.fixture
def clip(stored, tmp_path):
    with edgewise.Index(shutil.copytree(stored / "index", tmp_path / "copy"), workers=1) as index:
        yield index


def test_tracks_are_listed_by_source_clip_and_time(clip, stored):
    blue, red = clip.tracks()
    assert red.start_seconds < 0.7 < 3.3 < red.end_seconds < blue.start_seconds and red.ended
    assert [box.x for _, box in red.path] == sorted(step.box.x for step in red.path)
    assert list(clip.tracks(stored / "yard.mp4", source="yard")) == [blue, red]
    assert list(clip.tracks(since=blue.end - timedelta(seconds=1))) == [blue]
    assert list(clip.tracks(until=red.start + timedelta(seconds=0.1))) == [red]
    assert not list(clip.tracks(source="door")) and not list(clip.tracks("other.mp4"))
    assert clip.track(red.crop_id) == red
    with pytest.raises(NotFoundError, match="no track"):
        clip.track(next(clip.images()).id)


def test_an_object_search_gives_each_track_once_with_its_frame_and_box(clip):
    hits = clip.search(asking(BLUE), box=DRAWN)
    first, second = (hit for hit in hits if hit.track)
    assert first == hits[0] and first.score >= 0.6 > second.score
    x = 12 * (round(10 * first.clip_seconds) - len(FRAMES) // 2) - 60
    assert np.abs(np.subtract(first.box, (x, 130, 24, 60))).max() <= 4
    assert clip.search(first.track.crop_id, "object")[0].track == first.track
    assert clip.search(first.track.id, "object") == clip.search(first.track.crop_id, "object")
    assert clip.search(asking(GREEN), box=DRAWN, min_score=0.6) == []


def test_a_sketch_finds_tracks(clip):
    outline = [[(0, 12), (0, 36), (3, 60), (20, 60), (24, 36), (24, 12), (12, 0), (0, 12)]]
    assert len({hit.track.id for hit in clip.search(outline) if hit.track}) == 2


def test_the_wall_behind_a_thing_is_no_match_but_what_is_always_there_is_one_stretch(index, tmp_path, photos):
    room = cv2.resize(photos["astronaut"], (640, 480))
    dim = (room * 0.6).astype(np.uint8)
    index.add(write_video(tmp_path / "room.mp4", [room] * 20 + [dim] * 30, rate=5))
    assert len(index) == 2
    visitor = index.search(with_walker(room, 200, 100, GREEN, 300), box=(150, 60, 220, 380))
    assert not any(hit.verified or hit.score > 0.4 for hit in visitor)
    (face,) = index.search(room, box=(200, 40, 160, 170))
    assert face.score > 0.6 and face.run.frames == 2 and (face.run.end - face.run.start).seconds >= 4


@pytest.mark.parametrize("bars", [0, 30])
def test_a_screenshot_finds_its_moment(clip, bars):
    screenshot = np.pad(cv2.resize(FRAMES[55], None, fx=1.5, fy=1.5), [(bars, bars), (0, 0), (0, 0)])
    best = clip.search(screenshot)[0]
    assert best.clip_seconds == 5.5 and best.score > 0.9


def test_alerts_fire_once_for_each_track_and_zones_test_its_path(clip):
    blue, red = clip.tracks()
    matches = [(match.alert, match.hit.track) for match in clip.watch_alerts(0, follow=False)]
    assert len(matches) == 2 and dict(matches) == {"red": red, "low": blue}
    assert [alert.mode for alert in clip.alerts() if alert.name == "low"] == ["any"]
    with pytest.raises(InvalidInputError, match="only a zone"):
        clip.add_alert("nothing")


def test_deleting_a_time_takes_whole_tracks(clip):
    blue, red = clip.tracks()
    moment = blue.start + timedelta(seconds=blue.crops[0].seconds)
    clip.delete(since=moment, until=moment + timedelta(milliseconds=1))
    assert list(clip.tracks()) == [red]
    clip.delete(red.id)
    assert not list(clip.tracks()) and not count_parts(clip)


def test_tracks_survive_a_reindex_and_a_restore_from_blobs(clip, tmp_path):
    before = list(clip.tracks()), clip.search(asking(RED), box=DRAWN, limit=1)[0].track
    clip.reindex()
    assert (list(clip.tracks()), clip.search(asking(RED), box=DRAWN, limit=1)[0].track) == before
    shutil.copytree(tmp_path / "copy" / "blobs", tmp_path / "restored" / "blobs")
    with edgewise.Index(tmp_path / "restored", "classic", workers=1) as restored:
        wait_until(lambda: not restored.status().pending)
        assert (list(restored.tracks()), restored.search(asking(RED), box=DRAWN, limit=1)[0].track) == before


def test_the_command_lists_and_draws(stored, tmp_path):
    listed = run("tracks", stored / "yard.mp4", "--data", stored / "index", "--sheet", tmp_path / "a.png")
    assert len(listed.stdout.splitlines()) == 3 and cv2.imread(tmp_path / "a.png").shape[1] > 500
    drawn = run("inspect", stored / "yard.mp4", "--out", tmp_path).stdout.split()
    assert drawn == [str(tmp_path / "paths.png"), str(tmp_path / "tracks.png")]


def test_a_clip_is_found_by_a_relative_path_through_a_link(emptied, tmp_path, monkeypatch):
    (tmp_path / "real").mkdir()
    (tmp_path / "link").symlink_to("real")
    monkeypatch.chdir(tmp_path)
    emptied.add(clip := write_video(Path("link/yard.mp4"), crossing()))
    [track] = emptied.tracks(clip)
    assert track.id in run("tracks", clip, "--data", emptied.folder.path).stdout


class Camera:
    """Plays frames to an index as a gateway does."""

    def __init__(self, index, start=None):
        self._recorder, self._frames = Recorder(live=True), 0
        self._shots = LiveShots(index.engine.admission, index.engine.backend.ledger)
        self._start = start or datetime.now(UTC)

    def play(self, frames):
        for rgb in frames:
            time, self._frames = self._frames / 10, self._frames + 1
            if self._recorder.due(time):
                for shot in self._recorder.see(rgb, time, self._start + timedelta(seconds=time)):
                    self._shots.store(replace(shot, camera="door", run="run"), ["outside"])


def test_a_live_track_alerts_while_in_view_and_again_nowhere(index):
    index.add_alert("red", asking(RED), box=DRAWN)
    index.add_alert("red, right", asking(RED), box=DRAWN, zone=(0.7, 0, 0.3, 1))
    camera, frames = Camera(index), crossing()

    def fired():
        wait_until(lambda: not index.status().pending)
        return [match.alert for match in index.watch_alerts(0, follow=False)]

    camera.play(frames[:15])
    (track,) = index.tracks(labels="outside")
    assert fired() == ["red"] and not track.ended
    camera.play(frames[15:] + [YARD] * 40)
    assert fired() == ["red", "red, right"]
    assert index.track(track.id).ended and index.track(track.id).path[-1].box.x > 340
    parts = count_parts(index)
    camera.play([YARD] * 300)
    assert count_parts(index) == parts and len(index) == 1


def test_a_track_that_is_deleted_in_view_stays_deleted(index):
    camera, frames = Camera(index), crossing(step=6)
    camera.play(frames[:15])
    index.delete(next(index.tracks()).id)
    camera.play(frames[15:] + [YARD] * 40)
    assert not list(index.tracks()) and count_parts(index) == 1


def test_a_track_whose_gateway_is_gone_is_ended(index):
    Camera(index, datetime.now(UTC) - timedelta(minutes=1)).play(crossing()[:15])
    with index.engine.backend.catalogue.writing() as tables:
        end_silent_tracks(tables)
    assert next(index.tracks()).ended
