"""Nothing that a user attached is lost when files are added again, copied, moved, or away with their disk."""

import os
import shutil
import subprocess

import pytest

from edgewise import InvalidInputError, Upload
from edgewise.runtime.workers import Workers
from tests.footage import panning, write_video
from tests.pictures import mosaic, mosaic_jpeg, write_mosaics


def details(index, **filters):
    return sorted((image.name, image.source, image.labels) for image in index.images(**filters))


def statuses(results):
    return [result.status for result in results]


@pytest.mark.parametrize("empty", [{"source": []}, {"labels": []}, {"source": iter(())}])
def test_an_empty_list_never_widens_a_delete_or_an_alert(emptied, empty):
    emptied.add(mosaic(0))
    with pytest.raises(InvalidInputError, match="is empty"):
        emptied.delete(until="2999-01-01", **empty)
    with pytest.raises(InvalidInputError, match="is empty"):
        emptied.add_alert("a", mosaic(0), **empty)
    assert len(emptied) == 1 and emptied.search(mosaic(0), source=[]) == details(emptied, source=[]) == []


def test_labels_add_up_and_outlive_an_upload_without_them(emptied, tmp_path):
    (path,) = write_mosaics(tmp_path, 1)
    emptied.add([path, Upload(mosaic_jpeg(1), "same"), Upload(mosaic_jpeg(2), "new", id="1")], labels="a")
    emptied.add([path, Upload(mosaic_jpeg(1), "same"), Upload(mosaic_jpeg(3), "new", id="1")])
    emptied.add([path, Upload(mosaic_jpeg(1), "same"), Upload(mosaic_jpeg(4), "new", id="1")], labels="b")
    assert [image.labels for image in emptied.images()] == [("a", "b")] * 3
    assert len(emptied.search(mosaic(0), labels=["a", "b"])) == 3


def test_a_file_with_no_room_for_more_labels_fails_alone(emptied, tmp_path):
    full, other = write_mosaics(tmp_path, 2)
    emptied.add(full, labels=map(str, range(64)))
    emptied.add(other)
    assert statuses(emptied.add(tmp_path, labels="more")) == ["failed", "replaced"]


def test_moving_and_relabelling_analyse_nothing_and_fire_no_alert(emptied, tmp_path, monkeypatch):
    write_mosaics(tmp_path / "a", 3)
    write_video(tmp_path / "a" / "clip.mp4", panning(15))
    emptied.add(tmp_path / "a", labels="old")
    emptied.add_alert("all", mosaic(0), min_score=0, cooldown_seconds=0)
    count = len(emptied)
    monkeypatch.setattr(Workers, "submit", lambda *_, **__: pytest.fail("something was decoded or analysed"))
    moved = (tmp_path / "a").rename(tmp_path / "b")
    assert statuses(emptied.add(moved, wait=False)) == ["moved"] * 4
    assert statuses(emptied.add(moved, labels="new", source="s", wait=False)) == ["replaced"] * 4
    hits = emptied.search(mosaic(0), labels=["old", "new"], source="s", method="irm")
    assert len(hits) == len(emptied) == count and all(hit.name.startswith(str(moved)) for hit in hits)
    assert list(emptied.watch_alerts(0, "all", follow=False)) == []


def test_files_that_leave_their_folder_empty_have_still_moved(emptied, tmp_path):
    paths = write_mosaics(tmp_path / "inbox", 2)
    emptied.add(paths)
    assert statuses(emptied.add([path.rename(tmp_path / path.name) for path in paths])) == ["moved"] * 2


def test_pruning_the_original_of_a_copied_library_keeps_labels_and_sources(emptied, tmp_path):
    old = write_mosaics(tmp_path / "old", 2)
    emptied.add(old, labels="fav", source="trip")
    shutil.copytree(tmp_path / "old", tmp_path / "new")
    emptied.add(tmp_path / "new")
    shutil.rmtree(tmp_path / "old")
    assert emptied.prune(tmp_path) == (2, [])
    assert details(emptied) == [(str(tmp_path / "new" / path.name), "trip", ("fav",)) for path in old]
    assert len(emptied.search(mosaic(0), labels="fav", source="trip")) == 2


def behind_a_link(root):
    (root / "library").symlink_to(root / "disk")
    return root / "library", lambda: shutil.rmtree(root / "disk")


def leaving_litter(root):
    def unmount():
        shutil.rmtree(root / "disk")
        (root / "disk").mkdir()
        (root / "disk" / ".DS_Store").touch()

    return root / "disk", unmount


def really_mounted(root):
    """As a desktop does it: the mount point goes with the disk."""
    if subprocess.run(["mount", "-t", "tmpfs", "tmpfs", root / "disk"], capture_output=True).returncode:
        pytest.skip("only root can mount a disk")
    return root / "disk", lambda: (subprocess.check_call(["umount", root / "disk"]), (root / "disk").rmdir())


@pytest.mark.parametrize("arrange", [behind_a_link, leaving_litter, really_mounted])
def test_a_disk_that_is_away_loses_nothing_to_pruning_or_to_a_backup(emptied, tmp_path, arrange):
    (tmp_path / "disk").mkdir()
    library, unmount = arrange(tmp_path)
    write_mosaics(library / "2024", 2)
    emptied.add(library, labels="fav")
    before = details(emptied)
    shutil.copytree(library, tmp_path / "backup")
    unmount()
    assert emptied.prune(library) == emptied.prune(tmp_path) == (0, [str(library)])
    assert statuses(emptied.add(tmp_path / "backup")) == ["added"] * 2
    assert details(emptied, labels="fav") == before


def test_a_video_is_deleted_whole_by_any_of_its_ids(emptied, tmp_path):
    clip = write_video(tmp_path / "clip.mp4", panning(30))
    for choose in (lambda added: added.id, lambda _: next(emptied.images()).id):
        (added,) = emptied.add(clip)
        assert emptied.delete(choose(added)) == added.frames == 6 and len(emptied) == 0


def test_a_video_that_grew_is_replaced_and_its_new_frames_have_its_details(emptied, tmp_path):
    clip = write_video(tmp_path / "clip.mp4", panning(30)[:10])
    emptied.add(clip, source="gate", labels="may")
    write_video(clip, panning(30))
    assert statuses(emptied.add(clip)) == ["replaced"]
    assert details(emptied) == [(str(clip), "gate", ("may",))] * 6
    assert len(emptied.search(mosaic(0), source="gate", labels="may", method="irm")) == 6


def test_a_broken_video_is_listed_as_failed_until_it_is_mended(emptied, tmp_path):
    clip = write_video(tmp_path / "clip.mp4", panning(30), movflags="faststart")
    whole = clip.read_bytes()
    for broken in (whole[:40], whole[: len(whole) * 2 // 3]):
        clip.write_bytes(broken)
        (result,) = emptied.add(clip)
        assert [(image.name, image.failure) for image in emptied.images("failed")] == [
            (str(clip), result.error)
        ]
    assert len(emptied) > 1
    clip.write_bytes(whole)
    assert emptied.add(clip)[0].ok and (len(emptied), emptied.status().failed) == (6, 0)


def test_a_watched_folder_takes_a_deleted_file_again_only_once_it_changes(emptied, tmp_path):
    deleted, pruned, _ = write_mosaics(tmp_path / "watched", 3)
    ids = [result.id for result in emptied.add(tmp_path / "watched")]
    emptied.delete(ids[0])
    away = pruned.rename(tmp_path / "away.jpg")
    emptied.prune(tmp_path / "watched")
    away.rename(pruned)
    assert statuses(emptied.add(tmp_path / "watched", skip_deleted=True)) == [
        "unchanged",
        "added",
        "unchanged",
    ]
    assert len(emptied) == 2
    os.utime(deleted, (1e9, 1e9))
    assert statuses(emptied.add(deleted, skip_deleted=True)) == ["added"]
