import json
import time

import pytest

from edgewise import Upload
from edgewise.store.disk import RESERVED_BYTES
from tests.pictures import mosaic_jpeg, stored_blobs
from tests.stores import clock_stepped, retain, stored_bytes


def names(index):
    return sorted(image.name for image in index.images())


def test_the_oldest_of_a_source_go_first_and_other_sources_stay(emptied):
    for seed in range(4):
        with clock_stepped(-7200 if seed < 2 else 0):
            uploads = [Upload(mosaic_jpeg(seed), f"{source}{seed}", source=source) for source in "abc"]
            emptied.add(uploads, captured="2001-01-01")
    room = sum(stored_bytes(emptied, source="b")[:3])
    retain(emptied, {"*": (3600, None), "b": (None, room), "c": (86_400, 10**9)})
    assert " ".join(names(emptied)) == "a2 a3 b1 b2 b3 c0 c1 c2 c3"
    assert len(stored_blobs(emptied.folder.path)) == 2 * 9


def test_an_upload_over_the_size_rule_takes_nothing_else_with_it(emptied):
    emptied.add([Upload(mosaic_jpeg(seed), str(seed)) for seed in range(3)])
    room = sum(stored_bytes(emptied))
    emptied.add(Upload(mosaic_jpeg(9) + bytes(room), "huge"))
    retain(emptied, {"uploads": (None, room)})
    assert names(emptied) == ["0", "1", "2"]


def test_the_newest_stay_after_the_clock_steps_back(emptied):
    emptied.add(Upload(mosaic_jpeg(0), "older"))
    with clock_stepped(-3600):
        emptied.add(Upload(mosaic_jpeg(1), "newer"))
        assert [image.name for image in emptied.images()] == ["newer", "older"]
        retain(emptied, {"uploads": (None, max(stored_bytes(emptied)))})
    assert names(emptied) == ["newer"]


def test_the_default_rule_clears_a_source_that_has_only_failures(emptied):
    with clock_stepped(-120):
        assert not emptied.add(b"junk", source="broken")[0].ok
    retain(emptied, {"*": (60, None)})
    assert emptied.status().failed == 0


@pytest.mark.parametrize("history", [[(0.1, 9)], [(20, 9), (7, 1)]], ids=["minutes", "a burst that ended"])
def test_status_forecasts_nothing_from_a_short_trend(index, history):
    free = index.status().disk.free_bytes
    samples = [(time.time() - hours * 3600, free * times - 1e9) for hours, times in history]
    with index.engine.backend.catalogue.writing() as tables:
        tables.documents.put("index", "disk", json.dumps(samples).encode())
    assert not index.status().disk.HasField("days_until_full")


def test_status_forecasts_a_full_disk_from_the_trend(index):
    room = index.status().disk.free_bytes - RESERVED_BYTES
    yesterday = [(time.time() - 86_400, RESERVED_BYTES + room * 1.5)]
    with index.engine.backend.catalogue.writing() as tables:
        tables.documents.put("index", "disk", json.dumps(yesterday).encode())
    assert index.status().disk.days_until_full == pytest.approx(2, rel=0.2)
