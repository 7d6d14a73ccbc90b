import json

import pytest

from edgewise.samples import QUERIES
from tests.footage import traffic, write_video
from tests.pictures import encoded, mosaic

CAT = (QUERIES / "cat.jpg").read_bytes()
STROKES = json.dumps([[[0, 0], [80, 0], [80, 50], [0, 50], [0, 0]], [[20, 50], [20, 90]]])


def test_a_form_s_file_is_added_with_its_name_and_fields(http, samples):
    png = encoded(mosaic(3))
    fields = {"label": ["b", "ç"], "source": "shop", "name": ""}
    added = http.post("/v1/images?label=a", files={"any": ("süß.png", png)}, data=fields).json()
    image = samples.get(added["id"])
    assert (image.name, image.source, sorted(image.labels)) == ("süß.png", "shop", ["a", "b", "ç"])
    assert http.get(f"/v1/originals/{image.id}").content == png


@pytest.mark.parametrize(
    ("raw", "sent"), [(CAT, CAT), (STROKES, STROKES.encode("utf-16"))], ids=["photo", "strokes"]
)
def test_a_form_searches_as_its_file_does(http, raw, sent):
    hits = http.post("/v1/search?limit=3&method=", content=raw).json()["hits"]
    assert hits and http.post("/v1/search", files={"file": sent}, data={"limit": "3"}).json()["hits"] == hits


@pytest.mark.parametrize(
    ("request_", "cause"),
    [
        ({"files": [("a", CAT), ("b", CAT)]}, "2 files"),
        ({"files": {"a": CAT}, "data": {"lable": "x"}}, "no parameter called lable"),
        ({"files": {"a": CAT}, "data": {"wait": "perhaps"}}, "wait"),
        ({"content": b"junk", "headers": {"content-type": "multipart/form-data; boundary=x"}}, "damaged"),
        ({"content": b"--x\r\n", "headers": {"content-type": "multipart/form-data; boundary=x"}}, "cut off"),
    ],
    ids=range(5),
)
def test_a_bad_form_is_refused_with_the_cause(http, request_, cause):
    refusal = http.post("/v1/images", **request_)
    assert (refusal.status_code, cause in refusal.json()["error"]) == (400, True)


def test_a_video_is_uploaded_as_a_form_or_as_the_body(http, samples, tmp_path):
    clip = write_video(tmp_path / "a.mp4", traffic(10)).read_bytes()
    added = http.post("/v1/images", files={"file": ("a.mp4", clip)}, data={"source": "clips"}).json()
    assert (added["status"], added["name"]) == ("added", "a.mp4")
    assert {image.item_id for image in samples.images(source="clips")} == {added["id"]}
    again = http.post("/v1/images?name=a.mp4&source=clips", content=clip).json()
    assert again == added | {"status": "unchanged"}
