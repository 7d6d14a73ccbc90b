import io
import os
import queue
import shutil
import threading
from contextlib import contextmanager

import imagecodecs
import pytest
from PIL import Image

from edgewise.sources.endings import Ending, ending_of
from edgewise.sources.folders import Scan
from edgewise.sources.watching import SettleTimes, watch
from tests.footage import backdrop, traffic, write_video
from tests.pictures import encoded
from tests.waiting import PATIENCE_SECONDS


def picture(format="JPEG", **options):
    return encoded(backdrop(96, 64), format, **options)


@contextmanager
def watching(folder, exclude=(), **seconds):
    """Gives a function that returns the next file to arrive, as (relative path, size)."""
    arrived, stop = queue.Queue(), threading.Event()
    waits = SettleTimes(**{"whole": 0.1, "doubtful": 0.2, "unknown": 3600, "rescan": 3600} | seconds)

    def run():
        for batch in watch(folder, stop, exclude, waits):
            for file in batch:
                arrived.put((os.path.relpath(file.path, folder), file.size))

    thread = threading.Thread(target=run)
    thread.start()
    try:
        yield lambda timeout=PATIENCE_SECONDS: arrived.get(timeout=timeout)
    finally:
        stop.set()
        thread.join(PATIENCE_SECONDS)
    assert not thread.is_alive()
    assert arrived.empty()


def test_yields_present_new_changed_and_moved_in_files(tmp_path):
    folder, jpeg = tmp_path / "watched", picture()
    for name in ("watched/data", "watched/.hidden", "album/inner"):
        (tmp_path / name).mkdir(parents=True)
    (folder / "loop").symlink_to(".")
    (folder / "old.jpg").write_bytes(jpeg)
    with watching(folder, [folder / "data"]) as arrival:
        assert arrival() == ("old.jpg", len(jpeg))
        for name in ("data/blob.jpg", ".hidden/a.jpg", "new.jpg.part"):
            (folder / name).write_bytes(jpeg)
        (folder / "new.jpg.part").rename(folder / "new.jpg")
        assert arrival() == ("new.jpg", len(jpeg))
        (folder / "old.jpg").write_bytes(jpeg + b"more")
        assert arrival() == ("old.jpg", len(jpeg) + 4)
        (tmp_path / "album/inner/bare").write_bytes(jpeg)
        (tmp_path / "album").rename(folder / "album")
        assert arrival() == ("album/inner/bare", len(jpeg))
        (folder / os.fsdecode(b"\xff.jpg")).write_bytes(jpeg)
        assert arrival() == (os.fsdecode(b"\xff.jpg"), len(jpeg))


def test_a_file_that_links_also_lead_to_comes_once(tmp_path):
    (tmp_path / "folder/real").mkdir(parents=True)
    for link, target in {"watched": "folder", "folder/alias": "real", "folder/up": ".."}.items():
        (tmp_path / link).symlink_to(target)
    with watching(tmp_path / "watched") as arrival:
        for name in ("a.jpg", "b.jpg"):
            (tmp_path / name).write_bytes(picture())
            (tmp_path / "folder/real" / name).write_bytes(picture())
            assert arrival()[0] == f"real/{name}"


def test_a_stalled_copy_waits_and_holds_up_nothing(tmp_path):
    jpeg = picture()
    with watching(tmp_path) as arrival:
        (tmp_path / "empty.jpg").touch()
        (tmp_path / "slow.jpg").write_bytes(jpeg[:900])
        (tmp_path / "text.jpg").write_text("This will never be a picture, however long anybody waits.")
        assert arrival()[0] == "text.jpg"
        with pytest.raises(queue.Empty):
            arrival(timeout=0.7)
        with (tmp_path / "slow.jpg").open("ab") as file:
            file.write(jpeg[900:])
        assert arrival() == ("slow.jpg", len(jpeg))


def test_a_picture_with_no_stated_end_comes_once_it_decodes(tmp_path):
    jpeg, jxl = encoded(backdrop(), "JPEG"), imagecodecs.jpegxl_encode(backdrop(96, 64))
    for name, data in {"a.jpg": jpeg[:5000], "b.jxl": jxl[:-200], "c.jpg": jpeg[:-100], "d.jxl": jxl}.items():
        (tmp_path / name).write_bytes(data)
    with watching(tmp_path) as arrival:
        assert {arrival()[0], arrival()[0]} == {"c.jpg", "d.jxl"}


def test_a_tiff_is_not_whole_before_its_last_page():
    data = picture("TIFF", save_all=True, append_images=[Image.new("L", (9, 9), 9)], compression="tiff_lzw")
    first_page = len(picture("TIFF", compression="tiff_lzw"))
    assert ending_of(io.BytesIO(data), is_video=False) is Ending.REACHED
    assert ending_of(io.BytesIO(data[: first_page + 16]), is_video=False) is Ending.MISSING


def test_a_file_that_stays_cut_off_is_handed_on_in_the_end(tmp_path):
    with watching(tmp_path, cut_off=0.5, rescan=0.1) as arrival:
        (tmp_path / "broken.jpg").write_bytes(picture()[:900])
        assert arrival() == ("broken.jpg", 900)


def test_survives_the_folder_vanishing(tmp_path):
    folder = tmp_path / "card"
    with watching(folder) as arrival:
        for name in ("a.jpg", "b.jpg", "c.jpg"):
            folder.mkdir()
            (folder / name).write_bytes(picture())
            assert arrival()[0] == name
            shutil.rmtree(folder)


def assert_ends_only_when_whole(data, is_video=False):
    assert ending_of(io.BytesIO(data), is_video=is_video) is Ending.REACHED
    lacking = Ending.MISSING, Ending.ASK_DECODER if data.startswith(b"\xff\xd8") else Ending.MISSING
    for length in (0, 3, 41, len(data) // 2, len(data) - 12):
        assert ending_of(io.BytesIO(data[:length]), is_video=is_video) in lacking, length
    preallocated = data[: len(data) // 2].ljust(len(data) + 512, b"\0")
    assert ending_of(io.BytesIO(preallocated), is_video=is_video) is not Ending.REACHED


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "GIF", "TIFF", "BMP", "AVIF", "HEIF", "PPM"])
def test_knows_where_pictures_end(format):
    assert_ends_only_when_whole(picture(format))


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "avi"])
def test_knows_where_videos_end(tmp_path, suffix):
    assert_ends_only_when_whole(write_video(tmp_path / f"a.{suffix}", traffic(5)).read_bytes(), is_video=True)


def test_a_thumbnail_is_not_the_end_and_an_appended_clip_does_not_hide_it():
    jpeg = picture(comment=picture())
    assert ending_of(io.BytesIO(jpeg[:-50]), is_video=False) is Ending.ASK_DECODER
    assert ending_of(io.BytesIO(jpeg + b"clip" * 50_000), is_video=False) is Ending.REACHED


def test_no_real_file_seems_cut_off(data):
    files = list(Scan([data / "formats", data / "large", data / "videos"]))
    assert len(files) > 200
    for file in files:
        with open(file.path, "rb") as stream:  # noqa: PTH123
            assert ending_of(stream, is_video=file.is_video) is not Ending.MISSING, file.path
