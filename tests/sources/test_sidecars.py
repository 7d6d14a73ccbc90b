import json
from datetime import UTC, datetime

import pytest

from edgewise.sources.sidecars import sidecar_time

TAKEN = datetime(2010, 1, 1, 12, tzinfo=UTC)
TAKEOUT = json.dumps(
    {"creationTime": {"timestamp": "1700000000"}, "photoTakenTime": {"timestamp": "1262347200"}}
)


@pytest.mark.parametrize(
    ("name", "sidecar"),
    [
        ("a.jpg", "a.jpg.json"),
        ("a.jpg", "a.json"),
        ("a.jpg", "a.jpg.supplemental-metadata.json"),
        ("PXL_20230814_183059123.PORTRAIT.jpg", "PXL_20230814_183059123.PORTRAIT.jpg.supplement.json"),
        ("x" * 47 + ".jpg", "x" * 46 + ".json"),
        ("a(1).jpg", "a.jpg(1).json"),
        ("a(2).jpg", "a.jpg.supplemental-metadata(2).json"),
        ("a (1).jpg", "a (1).jpg.supplemental-metadata.json"),
        ("a-edited.jpg", "a.jpg.supplemental-metadata.json"),
        ("a-bearbeitet(1).jpg", "a.jpg(1).json"),
        ("IMG_1.MP4", "IMG_1.HEIC.supplemental-metadata.json"),
    ],
)
def test_takeout_s_sidecars_are_found_by_each_of_their_names(tmp_path, name, sidecar):
    (tmp_path / sidecar).write_text(TAKEOUT)
    assert sidecar_time(tmp_path / name) == TAKEN


@pytest.mark.parametrize("sidecar", ["a.xmp", "a.NEF.xmp", "a.XMP"])
def test_an_editor_s_sidecar(tmp_path, sidecar):
    (tmp_path / sidecar).write_text('<rdf:Description exif:DateTimeOriginal="2010-01-01T12:00:00Z"/>')
    assert sidecar_time(tmp_path / "a.NEF") == TAKEN


def test_a_namesake_does_not_take_another_s_sidecar(tmp_path):
    (tmp_path / "a.jpg.json").write_text(TAKEOUT)
    assert [sidecar_time(tmp_path / name) for name in ("a(1).jpg", "a.png", "ab.jpg")] == [None] * 3


@pytest.mark.parametrize("text", ["", "{", "[1]", '{"boxes": []}', TAKEOUT.replace("1262347200", "9" * 30)])
def test_other_json_files_say_nothing(tmp_path, text):
    (tmp_path / "a.json").write_text(text)
    assert sidecar_time(tmp_path / "a.jpg") is None
