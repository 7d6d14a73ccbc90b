"""Pages, sidecars, uploaded videos and slips in arguments, through a real index."""

import io
import json
from datetime import UTC, datetime, timedelta

import pytest
from PIL import Image

from edgewise import InvalidInputError, Upload
from tests.footage import write_video
from tests.pictures import encoded, mosaic, mosaic_jpeg


@pytest.fixture
def index(emptied):
    return emptied


def scan(*seeds):
    first, *rest = (Image.fromarray(mosaic(seed)) for seed in seeds)
    return encoded(first, "TIFF", save_all=True, append_images=rest, compression="tiff_lzw")


def clip(path, *seeds):
    return write_video(path, [mosaic(seed) for seed in seeds for _ in range(10)])


def pages(index):
    return sorted(image.page for image in index.images())


def test_a_tiff_s_pages_are_parts_of_one_item(index, tmp_path):
    path = tmp_path / "a.tif"
    path.write_bytes(scan(1, 2, 3))
    (added,) = index.add(path, labels="post")
    hit = index.search(mosaic(3))[0]
    assert (hit.name, hit.page, hit.item_id, hit.labels) == (str(path), 3, added.id, ("post",))
    assert index.add(path)[0].status == "unchanged"
    path = path.rename(tmp_path / "b.tif")
    assert (index.add(path)[0].status, pages(index)) == ("moved", [1, 2, 3])
    for seeds, expected in [((1, 4), [1, 2]), ((5,), [None]), ((5, 6), [1, 2])]:
        path.write_bytes(scan(*seeds))
        assert (index.add(path)[0].status, pages(index)) == ("replaced", expected)
    index.delete(index.search(mosaic(6))[0].id)
    assert len(index) == 0


def test_an_uploaded_tiff_has_its_pages_and_its_original(index):
    data = scan(*range(18))
    (added,) = index.add(Upload(data, "a.tif"))
    assert pages(index) == list(range(1, 19))
    assert index.picture(added.id, "original") == data
    assert index.add(Upload(data, "a.tif"))[0].status == "unchanged"


def test_a_cut_off_tiff_keeps_the_pages_it_has_and_says_so(index):
    (result,) = index.add(Upload(scan(1, 2, 3)[: len(scan(1, 2)) + 40], "a.tif"))
    assert result.error.startswith("page 3: the TIFF file is cut off")
    assert pages(index) == [1, 2]
    assert [image.name for image in index.images("failed")] == ["a.tif"]


def test_a_sidecar_dates_what_has_no_date_of_its_own(index, tmp_path):
    exif = Image.Exif()
    exif[306] = "2015:08:22 12:00:00"
    (tmp_path / "bare.jpg").write_bytes(mosaic_jpeg(1))
    (tmp_path / "dated.jpg").write_bytes(encoded(mosaic(2), "JPEG", exif=exif))
    clip(tmp_path / "clip.mp4", 3, 4)
    for path in list(tmp_path.iterdir()):
        note = {"photoTakenTime": {"timestamp": "1262347200"}}
        path.with_name(f"{path.name}.supplemental-metadata.json").write_text(json.dumps(note))
    index.add(tmp_path)
    taken = datetime(2010, 1, 1, 12, tzinfo=UTC)
    assert index.search(mosaic(1))[0].captured == taken
    assert index.search(mosaic(2))[0].captured.year == 2015
    hit = index.search(mosaic(4))[0]
    assert hit.captured == taken + timedelta(seconds=hit.clip_seconds) > taken


def test_a_video_can_be_added_as_bytes(index, tmp_path):
    data = clip(tmp_path / "a.ts", 1, 2).read_bytes()
    results = index.add([data, Upload(data[:100], "b.mp4"), mosaic_jpeg(3)], labels="gate")
    assert [result.status for result in results] == ["added", "failed", "added"]
    hit = index.search(mosaic(2))[0]
    assert (hit.item_id, hit.source, hit.labels) == (results[0].id, "uploads", ("gate",))
    assert 1 <= hit.clip_seconds < 2
    assert index.add(data)[0].status == "unchanged"
    index.delete(hit.id)
    assert len(index) == 1


def test_open_files_can_be_added_and_searched_with(index, tmp_path):
    (tmp_path / "a.jpg").write_bytes(mosaic_jpeg(1))
    with (tmp_path / "a.jpg").open("rb") as file:
        assert [(result.name, result.status) for result in index.add(file)] == [("a.jpg", "added")]
        with pytest.raises(InvalidInputError, match="read to its end"):
            index.search(file)
    assert index.search(io.BytesIO(mosaic_jpeg(1)))[0].name == "a.jpg"


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        (["a.jpg", "b.jpg"], "one picture"),
        ((mosaic(1), mosaic(2)), "one picture"),
        ([mosaic(1)[..., 0]], "one picture"),
        (io.StringIO("a"), "open as text"),
        (7, "but got int"),
    ],
)
def test_a_slip_in_the_query_is_named(index, query, cause):
    with pytest.raises(InvalidInputError, match=cause):
        index.search(query)


@pytest.mark.parametrize(("labels", "cause"), [({"colour": "red"}, "dict"), ([2024], "int 2024")])
def test_labels_that_are_not_texts_are_refused(index, labels, cause):
    with pytest.raises(InvalidInputError, match=cause):
        index.add(mosaic(1), labels=labels)
    assert cause in index.add(Upload(mosaic(1), labels=labels))[0].error
    assert len(index) == 0
