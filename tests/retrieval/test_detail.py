"""Small things in large photos, through a real index."""

import io
import shutil

import cv2
import numpy as np
import PIL.Image
import pytest

import edgewise
from benchmarks.crops import overlap, rescale
from edgewise.engine.ingest import admission
from edgewise.imaging.decode import decode, decode_with_detail
from edgewise.imaging.working import encode_jpeg
from edgewise.models import shipped_model
from edgewise.retrieval import detail
from edgewise.vision.keypoints.detail import find_detail
from tests.pictures import encoded

BOX = 2900, 700, 220, 200


@pytest.fixture(scope="module")
def badge(photos):
    return photos["astronaut"][280:480, 100:320]


@pytest.fixture(scope="module")
def large(photos, badge):
    """12-megapixel JPEGs by name. Two have the badge."""
    made = {name: cv2.resize(photos[name], (4000, 3000)) for name in ("coffee", "rocket", "chelsea")}
    made["coffee"][700:900, 2900:3120] = made["rocket"][2000:2200, 300:520] = badge
    made["chelsea"][:400, :600] = photos["coffee"]
    return {f"{name}.jpg": encode_jpeg(rgb) for name, rgb in made.items()}


@pytest.fixture
def folder(large, tmp_path):
    (tmp_path / "photos").mkdir()
    for name, data in large.items():
        (tmp_path / "photos" / name).write_bytes(data)
    return tmp_path / "photos"


def found(index, query, **options):
    """The boxes of the sure hits, by the photo's name."""
    hits = index.search(query, "object", **options)
    return {hit.name.rpartition("/")[2]: hit.box for hit in hits if hit.sure and hit.verified}


def assert_in_both(boxes):
    assert boxes.keys() == {"coffee.jpg", "rocket.jpg"}
    assert overlap(boxes["coffee.jpg"], BOX) > 0.7
    assert overlap(boxes["rocket.jpg"], (300, 2000, 220, 200)) > 0.7


def test_a_small_thing_is_found_and_still_is_once_its_files_are_gone(
    index, folder, badge, photos, monkeypatch
):
    turned = cv2.warpAffine(
        badge, cv2.getRotationMatrix2D((110, 100), 10, 1), (220, 200), borderMode=cv2.BORDER_REFLECT
    )
    query = rescale(turned, 1.3)
    index.add_alert("badge", query, "object")
    coffee = index.add(folder)[1]
    assert_in_both(found(index, query))
    assert_in_both(found(index, coffee.id, box=BOX))
    assert [match.hit.sure for match in index.watch_alerts(0, follow=False)] == [True, True]
    assert not any(hit.sure or hit.box for hit in index.search(photos["astronaut"][:200, 150:330], "object"))

    shutil.rmtree(folder)
    index.reindex()
    assert_in_both(found(index, query))
    assert_in_both(found(index, coffee.id, box=BOX))
    monkeypatch.setattr(detail, "_CANDIDATES", 2)  # so that words have to pick them
    assert_in_both(found(index, query, limit=2))

    index.delete(source="files")
    assert not list(folder.parent.rglob("*.keypoints"))


def test_photos_from_before_detail_gain_it_in_place(index, folder, large, badge, monkeypatch):
    with monkeypatch.context() as earlier:
        earlier.setattr(admission, "deserves_detail", lambda image: False)
        earlier.setattr(admission, "lacks_detail", lambda image: False)
        index.add([folder / "coffee.jpg", folder / "chelsea.jpg"], labels="kept")
        [upload] = index.add(edgewise.Upload(large["rocket.jpg"], "rocket.jpg"))
    before = list(index.images())
    index.add_alert("badge", badge, "object")
    assert found(index, badge, method="detail") == {}

    assert [result.status for result in index.add(folder / "coffee.jpg")] == ["unchanged"]
    assert found(index, badge, method="detail").keys() == {"coffee.jpg"}
    index.reindex()
    assert_in_both(found(index, badge))
    assert_in_both(found(index, upload.id, box=(300, 2000, 220, 200)))
    assert len(list(folder.parent.rglob("*.keypoints"))) == 3
    assert list(index.images()) == before
    assert not list(index.watch_alerts(0, follow=False))


def test_points_are_in_proportion_to_what_a_photo_shows(photos):
    def count(grey):
        return len(find_detail(grey, shipped_model("vocabulary")).codes)

    full = np.tile(photos["astronaut"][..., 1], (2, 2))
    half = np.vstack([full[:512], np.full((512, 1024), 200, np.uint8)])
    assert count(np.zeros((700, 1), np.uint8)) == count(half[600:]) == 0
    assert 0.45 < count(half) / count(full) < 0.55


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF", "WEBP"])
@pytest.mark.parametrize("orientation", [1, 6])
def test_detail_is_upright_and_leaves_the_working_image_as_it_is(photos, kind, orientation):
    exif, file = PIL.Image.Exif(), io.BytesIO()
    exif[0x0112] = orientation
    PIL.Image.fromarray(cv2.resize(photos["coffee"], (1401, 700))).save(file, kind, exif=exif)
    decoded, grey = decode_with_detail(file.getvalue())
    assert np.array_equal(decoded.pixels, decode(file.getvalue()).pixels)
    assert np.abs(np.subtract(grey.shape, (decoded.height / 2, decoded.width / 2))).max() <= 1
    expected = cv2.cvtColor(decoded.pixels, cv2.COLOR_RGB2GRAY)
    assert cv2.absdiff(cv2.resize(grey, expected.shape[::-1]), expected).mean() < 4


def test_a_small_picture_has_no_detail(photos):
    assert decode_with_detail(encoded(cv2.resize(photos["coffee"], (1280, 960)), "JPEG"))[1] is None
