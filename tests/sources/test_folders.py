import os

import pytest

from edgewise.sources.folders import Scan
from tests.footage import traffic, write_video

JPEG = b"\xff\xd8\xff\xe0" + bytes(40)


def fill(root, *names, content=JPEG):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content)


def names(scan, root):
    return [os.path.relpath(file.path, root) for file in scan]


def test_finds_pictures_by_any_name(tmp_path):
    wanted = [
        "A.JPG",
        "b.HeIc",
        "bare",
        "odd.jpg_large",
        "写真 ü.png",
        os.fsdecode(b"\xff.jpg"),
        "z/deep/c.tif",
    ]
    fill(tmp_path, *wanted)
    assert sorted(names(Scan([tmp_path]), tmp_path)) == sorted(wanted)


def test_gives_absolute_path_size_and_time(tmp_path, monkeypatch):
    fill(tmp_path, "a.jpg")
    os.utime(tmp_path / "a.jpg", ns=(5, 7))
    monkeypatch.chdir(tmp_path)
    assert list(Scan(["."])) == [(str(tmp_path / "a.jpg"), len(JPEG), 7, False)]


def test_counts_what_it_cannot_read_and_is_silent_about_the_rest(tmp_path):
    fill(tmp_path, "a.jpg", "a.NEF", "a.cr3", "c.jpg.part", "d.xcf")
    fill(tmp_path, "a.xmp", "._a.jpg", ".cache/b.jpg", "@eaDir/c.jpg", "Thumbs.db")
    fill(tmp_path, "notes.txt", "code.ts", content=b"Good morning")
    os.mkfifo(tmp_path / "pipe.jpg")
    (tmp_path / "dangling.jpg").symlink_to("gone")
    scan = Scan([tmp_path])
    assert names(scan, tmp_path) == ["a.jpg"]
    assert scan.passed_over == {
        "RAW files with a JPEG beside them": 2,
        "unfinished downloads": 1,
        "pictures in other formats": 1,
        "other files": 3,
        "unreadable files": 1,
    }


def test_a_raw_file_is_taken_unless_its_jpeg_is_beside_it(tmp_path):
    fill(tmp_path, "a.CR2", "a.JPG", "b.dng", "b.heic", "c.nef", "c.xmp", "other/c.jpg")
    assert names(Scan([tmp_path]), tmp_path) == ["a.JPG", "b.heic", "c.nef", "other/c.jpg"]


@pytest.mark.skipif(os.geteuid() == 0, reason="root can read every folder")
def test_counts_unreadable_folders(tmp_path):
    (tmp_path / "locked").mkdir(mode=0)
    scan = Scan([tmp_path])
    assert (list(scan), scan.passed_over) == ([], {"unreadable folders": 1})


def test_follows_links_but_not_in_circles_or_twice(tmp_path):
    fill(tmp_path, "root/real/a.jpg", "outside/b.jpg", "beside.jpg")
    root = tmp_path / "root"
    for link, target in {
        "alias": "real",
        "real/up": "..",
        "above": "..",
        "out": "../outside",
        "me": "me",
    }.items():
        (root / link).symlink_to(target)
    assert names(Scan([root]), root) == ["real/a.jpg", "out/b.jpg"]


def test_keeps_out_of_data_folders_by_any_route(tmp_path):
    fill(tmp_path, "a.jpg", "data/blobs/b.jpg", "other/blobs/c.jpg", "other/edgewise-index.json")
    (tmp_path / "into").symlink_to("other/blobs")
    assert names(Scan([tmp_path, tmp_path / "data/blobs"], [tmp_path / "data"]), tmp_path) == ["a.jpg"]


def test_a_named_file_is_always_tried_and_only_once(tmp_path):
    fill(tmp_path, ".hidden.jpg", "a.nef", "b.jpg")
    paths = [tmp_path / name for name in (".hidden.jpg", "a.nef", "b.jpg", "b.jpg", "missing", ".")]
    assert names(Scan(paths), tmp_path) == [".hidden.jpg", "a.nef", "b.jpg", "missing"]


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "avi", "ts", "m2ts"])
def test_knows_videos_without_their_suffix(tmp_path, suffix):
    write_video(tmp_path / f"clip.{suffix}", traffic(3)).rename(tmp_path / "clip")
    assert [file.is_video for file in Scan([tmp_path])] == [True]
