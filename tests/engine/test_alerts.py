import numpy as np
import pytest

import edgewise
from edgewise import InvalidInputError, NotFoundError, Upload
from edgewise.samples import PHOTOS, QUERIES
from edgewise.store.catalogue import events
from tests.commands import run_json, started
from tests.footage import panning, write_video
from tests.pictures import mosaic, mosaic_jpeg, stored_blobs, write_mosaics
from tests.stores import clock_stepped
from tests.waiting import wait_until


def fired(index, name, after=0):
    return [match.hit.name.rpartition("/")[2] for match in index.watch_alerts(after, name, follow=False)]


def test_default_thresholds_catch_the_thing_and_nothing_else(index):
    index.add_alert("cat", QUERIES / "cat.jpg", cooldown_seconds=0)
    index.add_alert("spoon", QUERIES / "spoon.jpg", "object", cooldown_seconds=0)
    index.add_alert("elsewhere", QUERIES / "cat.jpg", source="yard", cooldown_seconds=0)
    index.add(PHOTOS)
    for name, prefix in (("cat", "cat"), ("spoon", "coffee")):
        assert f"{prefix}.jpg" in fired(index, name) and all(
            hit.startswith(prefix) for hit in fired(index, name)
        )
    assert fired(index, "elsewhere") == []
    index.add(Upload((PHOTOS / "cat.jpg").read_bytes(), "cat.jpg"), source="yard")
    assert fired(index, "elsewhere") == ["cat.jpg"]


def test_a_zone_holds_the_centre_of_the_match_and_an_alert_outlives_its_image(index, photos):
    face = photos["astronaut"][40:260, 130:330]

    def scene(name, x):
        rgb = np.full((360, 640, 3), 128, np.uint8)
        rgb[70:290, x : x + 200] = face
        return Upload(rgb, name)

    (first,) = index.add(scene("first", 220))
    index.add_alert("right", first.id, box=(220, 70, 200, 220), zone=(0.5, 0, 0.5, 1), cooldown_seconds=0)
    index.delete(first.id)
    index.add([scene("left", 20), scene("right", 420)])
    assert fired(index, "right") == ["right"]


def test_a_watcher_resumes_from_its_cursor_across_a_restart(index):
    index.add_alert("all", mosaic(0), min_score=0, cooldown_seconds=0)
    index.add(Upload(mosaic(1), "1"))
    with edgewise.Index(index.folder.path) as guest:
        new = guest.watch_alerts()
        index.add(Upload(mosaic(2), "2"))
        seen = next(new)
        index.add(Upload(mosaic(3), "3"))
        index.close()
        guest.add(Upload(mosaic(4), "4"))
        assert [seen.hit.name, next(new).hit.name, next(new).hit.name] == ["2", "3", "4"]
        assert fired(guest, "all", seen.cursor) == ["3", "4"]
        guest.remove_alert("all")
        assert guest.alerts() == []


def test_the_cooldown_spares_files_and_counts_a_clips_own_seconds(emptied, tmp_path):
    emptied.add_alert("calm", mosaic(0), min_score=0)
    emptied.add_alert("brisk", mosaic(0), min_score=0, cooldown_seconds=1.2)
    emptied.add(write_mosaics(tmp_path, 5))
    assert len(fired(emptied, "calm")) == 5
    clips = [write_video(tmp_path / f"{name}.mp4", panning(40)) for name in "ab"]
    emptied.add(clips)
    assert fired(emptied, "calm")[5:] == ["a.mp4", "b.mp4"]
    hits = [match.hit for match in emptied.watch_alerts(0, "brisk", follow=False)]
    for some in (sorted(hit.clip_seconds for hit in hits if hit.name == str(clip)) for clip in clips):
        assert len(some) >= 2 and min(np.diff(some)) >= 1.2


def test_no_match_is_missed_after_the_clock_steps_back(emptied):
    emptied.add_alert("stepping", mosaic(0), min_score=0)
    emptied.add(Upload(mosaic_jpeg(1), "before"))
    with clock_stepped(-3600):
        emptied.add(Upload(mosaic_jpeg(2), "after"))
        assert fired(emptied, "stepping") == ["before", "after"]


def test_a_new_alert_does_not_inherit_the_matches_of_its_namesake(emptied):
    emptied.add_alert("van", mosaic(0), min_score=0)
    emptied.add(Upload(mosaic_jpeg(1), "earlier"))
    emptied.remove_alert("van")
    assert fired(emptied, "van") == ["earlier"]
    emptied.add_alert("van", mosaic(0), min_score=0)
    assert (fired(emptied, "van"), fired(emptied, "van (removed)")) == ([], ["earlier"])


def test_kills_double_no_match_of_many_alerts(index, tmp_path):
    paths, data = write_mosaics(tmp_path / "photos", 30), index.folder.path
    for number in range(20):
        index.add_alert(str(number), mosaic(number), min_score=0)
    index.close()
    for blobs in (12, 29):
        with started("index", tmp_path / "photos", "--data", data, "--workers", 1):
            wait_until(lambda: len(stored_blobs(data)) > blobs)  # noqa: B023
    run_json("index", tmp_path / "photos", "--data", data, "--workers", 1)
    with edgewise.Index(data) as reopened:
        matches = list(reopened.watch_alerts(0, follow=False))
    assert [match.cursor for match in matches] == list(range(1, 601))
    assert {(match.alert, match.hit.name) for match in matches} == {
        (str(n), str(p)) for n in range(20) for p in paths
    }


def test_a_cursor_outside_the_kept_matches_is_refused(index, monkeypatch):
    monkeypatch.setattr(events, "KEPT_MATCHES", 3)
    index.add_alert("all", mosaic(0), min_score=0)
    for name in "abcde":
        index.add(Upload(mosaic(ord(name)), name))
    assert fired(index, "all") == ["c", "d", "e"]
    for cursor in (1, 6):
        with pytest.raises(NotFoundError, match="outside the stored matches"):
            fired(index, "all", cursor)


def test_a_bad_alert_says_what_is_wrong(emptied):
    emptied.add_alert("taken", mosaic(0))
    for name, options, words in [
        ("taken", {}, "already"),
        (" ", {}, "needs a name"),
        ("a", {"min_score": 80}, "from 0 to 1"),
        ("a", {"zone": (0, 0, 1, 1)}, "cannot have a zone"),
        ("a", {"mode": "object", "zone": (10, 10, 200, 100)}, "fractions"),
        ("a", {"cooldown_seconds": -1}, "below 0"),
    ]:
        with pytest.raises(InvalidInputError, match=words):
            emptied.add_alert(name, mosaic(0), **options)
    with pytest.raises(NotFoundError):
        emptied.remove_alert("a")
