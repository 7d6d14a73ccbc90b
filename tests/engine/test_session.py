"""What `Index` and `Client` both promise. Every test runs on each."""

import io
import os
import shutil
import time
from datetime import UTC, date, datetime

import numpy as np
import pytest
from PIL import Image

import edgewise
from edgewise import InvalidInputError, LimitError, NotFoundError, Upload
from edgewise.samples import PHOTOS, QUERIES
from tests.footage import traffic, write_video
from tests.pictures import mosaic, mosaic_jpeg, stored_blobs, write_mosaics
from tests.stores import stored_keys


@pytest.fixture(scope="module")
def holder(tmp_path_factory):
    with edgewise.Index(tmp_path_factory.mktemp("index"), "classic") as index:
        yield index


@pytest.fixture(params=["index", "client"])
def session(request, holder):
    holder.delete(since="1900-01-01")
    if request.param == "index":
        yield holder
    else:
        address, key = holder.folder.holder()
        with edgewise.Client(address, key=key) as client:
            yield client


def statuses(results):
    return [result.status for result in results]


def test_paths_bytes_and_arrays_are_searchable_when_add_returns(session, tmp_path):
    (path,) = write_mosaics(tmp_path, 1)
    pictures = [
        path,
        mosaic_jpeg(1),
        mosaic(2),
        Upload(mosaic_jpeg(3), name="три 三.jpg"),
        Image.fromarray(mosaic(4)),
    ]
    results = session.add(pictures)
    assert statuses(results) == ["added"] * 5 and len(session) == 5
    for result, query in zip(
        results, [str(path), mosaic_jpeg(1), mosaic(2), results[3].id, pictures[4]], strict=True
    ):
        (hit,) = session.search(query, limit=1)
        assert (hit.id, hit.score, hit.box) == (result.id, 1, None)
    assert [results[0].name, results[3].name] == [str(path), "три 三.jpg"]


def test_the_right_photos_come_back(session):
    session.add(PHOTOS)
    hits = session.search(QUERIES / "cat.jpg", limit=4)
    assert all(os.path.basename(hit.name).startswith("cat") for hit in hits)  # noqa: PTH119
    assert [hit.score for hit in hits] == sorted((hit.score for hit in hits), reverse=True)
    assert all(sum(hit.parts.values()) == pytest.approx(hit.score) for hit in hits)
    assert session.search(mosaic(0), min_score=0.8) == []


def test_a_box_is_in_the_originals_pixels(session, photos):
    large = np.kron(photos["astronaut"], np.ones((3, 3, 1), np.uint8))
    (added,) = session.add(large)
    box = 450, 150, 480, 540
    for query in (large, added.id):
        (hit,) = session.search(query, box=box, limit=1)
        assert hit.verified and hit.box == pytest.approx(box, abs=25)


def test_bad_pictures_fail_alone_with_their_cause(session, tmp_path):
    good, cut, empty, text = write_mosaics(tmp_path, 4)
    cut.write_bytes(cut.read_bytes()[:900])
    empty.write_bytes(b"")
    text.write_text("not a picture")
    results = session.add([cut, empty, good, text, tmp_path / "absent.jpg", np.zeros((4, 4, 7), np.uint8), 5])
    assert statuses(results) == ["failed", "failed", "added", "failed", "failed", "failed", "failed"]
    for result, cause in zip(
        results, ["cut off", "empty", None, "not a JPEG", "no such file", "shape", "int"], strict=True
    ):
        assert cause is None or cause in result.error
    assert {image.name for image in session.images("failed")} == {str(cut), str(empty), str(text)}
    assert len(session) == 1


@pytest.mark.parametrize("shape", [(1, 1), (300, 400), (6, 2000), (900, 2)])
def test_blank_pictures_of_any_shape_index_and_answer(session, shape):
    blank = np.full((*shape, 3), 255, np.uint8)
    (result,) = session.add(blank)
    assert result.ok
    assert session.search(blank)[0].id == result.id
    assert all(np.isfinite(hit.score) for hit in session.search(blank, "object"))
    assert all(np.isfinite(hit.score) for hit in session.search([[(0, 0), (9, 9), (0, 9)]]))


def test_files_are_unchanged_replaced_or_moved_but_never_doubled(session, holder, tmp_path):
    same, touched, changed, moved, broken = write_mosaics(tmp_path / "photos", 5)
    session.add(tmp_path / "photos", labels="kept")
    os.utime(touched, (1e9, 1e9))
    changed.write_bytes(mosaic_jpeg(50))
    moved = moved.rename(tmp_path / "photos" / "0003 moved.jpg")
    broken.write_bytes(b"junk")
    shutil.copy(same, tmp_path / "photos" / "copy.jpg")

    assert statuses(session.add(tmp_path / "photos")) == [
        "unchanged",
        "unchanged",
        "replaced",
        "moved",
        "failed",
        "added",
    ]
    assert len(session) == len(stored_blobs(holder.folder.path, "working")) == 6
    for query, path in ((mosaic_jpeg(50), changed), (mosaic_jpeg(3), moved), (mosaic_jpeg(4), broken)):
        (hit,) = session.search(query, limit=1)
        assert (hit.name, hit.score, hit.labels) == (str(path), 1, ("kept",))


def test_a_name_that_is_not_text_comes_back_as_the_same_path(session, tmp_path):
    path = tmp_path / os.fsdecode(b"caf\xe9")
    path.write_bytes(mosaic_jpeg(0))
    assert statuses(session.add(tmp_path) + session.add(path)) == ["added", "unchanged"]
    assert session.search(path)[0].name == str(path)


def test_an_uploads_id_comes_from_its_source_name_and_content(session):
    first, other = (Upload(mosaic_jpeg(seed), name="a.jpg") for seed in (0, 1))
    assert statuses(session.add([first, first, other])) == ["added", "unchanged", "added"]
    assert statuses(session.add(first, source="elsewhere")) == ["added"]
    replacing = session.add([Upload(mosaic_jpeg(seed), id="mine/../1") for seed in (2, 3, 4)])
    assert statuses(replacing) == ["added", "replaced", "replaced"] and len(session) == 4
    assert session.picture("mine/../1", "original") == mosaic_jpeg(4)


def test_a_picture_larger_than_a_message_arrives_whole(session):
    noise = np.random.default_rng(0).integers(0, 256, (3400, 3400, 3), dtype=np.uint8)
    Image.fromarray(noise).save(file := io.BytesIO(), "BMP")
    (result,) = session.add(file.getvalue())
    assert session.picture(result.id, "original") == file.getvalue()
    assert session.search(file.getvalue())[0].width == 3400


def test_filters_apply_to_search_list_and_delete(session):
    days = [datetime(2020, 1, day, 12, tzinfo=UTC) for day in (1, 3, 5)]
    details = [("door", ["a", "b"]), ("door", ["a"]), ("yard'; --", ["b"])]
    session.add(
        Upload(mosaic_jpeg(seed), str(seed), source=source, labels=labels, captured=days[seed])
        for seed, (source, labels) in enumerate(details)
    )
    for filters, expected in [
        ({"source": "door"}, "01"),
        ({"source": ["door", "yard'; --"]}, "012"),
        ({"labels": ["a", "b"]}, "0"),
        ({"since": days[1]}, "12"),
        ({"until": days[1]}, "0"),
        ({"since": date(2020, 1, 2), "labels": "b"}, "2"),
        ({"source": "nowhere"}, ""),
    ]:
        assert {hit.name for hit in session.search(mosaic(0), **filters)} == set(expected)
        assert {image.name for image in session.images(**filters)} == set(expected)
    assert session.delete(labels="a", until="2020-01-02") == 1
    assert {hit.name for hit in session.search(mosaic(0))} == {"1", "2"}


def test_the_capture_time_is_exifs_in_its_own_zone_or_the_local_one(session, tmp_path):
    def taken(offset):
        exif = Image.Exif()
        exif.get_ifd(0x8769).update({0x9003: "2021:06:01 12:00:00"} | ({0x9011: offset} if offset else {}))
        Image.fromarray(mosaic(0)).save(file := io.BytesIO(), "JPEG", exif=exif)
        return file.getvalue()

    (plain,) = write_mosaics(tmp_path, 1)
    os.utime(plain, (1e9, 1e9))
    times = [
        session.get(result.id).captured
        for result in session.add([taken("+09:00"), taken(None), plain, mosaic(1)])
    ]
    assert times[0] == datetime(2021, 6, 1, 3, tzinfo=UTC)
    assert times[1] == datetime(2021, 6, 1, 12).astimezone()
    assert times[2].timestamp() == 1e9 and abs(times[3].timestamp() - time.time()) < 300


def test_deleting_removes_vectors_and_blobs_but_not_the_users_file(session, holder, tmp_path):
    (path,) = write_mosaics(tmp_path, 1)
    ids = [result.id for result in session.add([path, mosaic(1)])]
    assert session.delete([*ids, "unknown"]) == 2 and session.delete(ids) == 0
    assert path.exists() and stored_blobs(holder.folder.path) == []
    assert stored_keys(holder) == set()
    with pytest.raises(NotFoundError):
        session.get(ids[0])
    assert statuses(session.add(path)) == ["added"]


def test_pruning_spares_what_looks_unmounted(session, tmp_path):
    folders = {
        name: write_mosaics(tmp_path / "all" / name, 2, 10 * n)
        for n, name in enumerate(["kept", "gone", "disk"])
    }
    (outside,) = write_mosaics(tmp_path / "all too", 1, 90)
    session.add(tmp_path)
    for path in (folders["kept"][0], *folders["disk"], outside):
        path.unlink()
    shutil.rmtree(tmp_path / "all" / "gone")
    assert session.prune(tmp_path / "all") == (3, [str(tmp_path / "all" / "disk")])
    shutil.rmtree(tmp_path / "all")
    assert session.prune(tmp_path / "all") == (0, [str(tmp_path / "all")]) and len(session) == 4


def test_a_videos_hits_give_the_time_in_the_clip_and_can_be_folded(session, tmp_path):
    frames = traffic(40, 960, 540)
    clip = write_video(tmp_path / "clip.mp4", frames)
    (result,) = session.add(clip)
    assert (result.status, result.frames, len(session)) == ("added", 8, 1)
    (hit,) = session.search(frames[20], limit=1)
    assert (hit.name, hit.width) == (str(clip), 960) and hit.clip_seconds == 2
    (folded,) = (hit for hit in session.search(frames[20], fold=True) if not hit.track)
    assert folded.run.frames == 8 and (folded.run.end - folded.run.start).total_seconds() == pytest.approx(
        3.5
    )

    assert statuses(session.add(clip)) == ["unchanged"]
    clip = clip.rename(tmp_path / "moved.mp4")
    assert statuses(session.add(clip)) == ["moved"] and len(list(session.tracks(clip))) == 1
    write_video(clip, frames[:20])
    assert session.add(clip)[0].frames == 4 and next(session.tracks()).end_seconds < 2


def test_without_waiting_an_outcome_can_be_asked_for(session):
    (result,) = session.add(mosaic(0), wait=False)
    assert session.get(result.id, wait=120).state == "searchable"


def test_copies_are_listed_in_groups(session, photos):
    cat = photos["chelsea"]
    session.add([Upload(cat[::2, ::2], "small"), Upload(cat, "large"), Upload(photos["coffee"], "other")])
    assert [[image.name for image in group] for group in session.duplicates()] == [["large", "small"]]


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda s: s.search("no such file.jpg"), NotFoundError, "neither a file nor the id"),
        (lambda s: s.search(b"junk"), InvalidInputError, "not a JPEG"),
        (lambda s: s.search(mosaic(0), "colour"), InvalidInputError, "photo, object, sketch or text"),
        (lambda s: s.search(mosaic(0), method="magic"), InvalidInputError, "cedd"),
        (lambda s: s.search(mosaic(0), limit=0), InvalidInputError, "at least 1"),
        (lambda s: s.search(mosaic(0), limit=10**12), LimitError, "1,000"),
        (lambda s: s.search(mosaic(0), box=(90, 0, 50, 50)), InvalidInputError, "outside"),
        (lambda s: s.search(mosaic(0), since="01/02/2024"), InvalidInputError, "2026-05-31"),
        (lambda s: s.search(np.full((50, 50), 255, np.uint8), "sketch"), InvalidInputError, "blank"),
        (lambda s: s.delete(), InvalidInputError, "say what to delete"),
        (lambda s: s.delete(source=[]), InvalidInputError, "say what to delete"),
    ],
)
def test_a_bad_request_says_what_is_wrong(session, call, error, words):
    with pytest.raises(error, match=words):
        call(session)


def test_an_error_in_the_callers_own_iterable_reaches_the_caller(session):
    def pictures():
        yield mosaic(0)
        raise ZeroDivisionError

    with pytest.raises(ZeroDivisionError):
        session.add(pictures())
