"""The families that an index gains when a method first asks for them."""

from concurrent.futures import ThreadPoolExecutor

import pytest

import edgewise
from edgewise import UnavailableError
from edgewise.engine.index.backfill import Backfill
from edgewise.v1.alert_pb2 import Alert, CreateAlertRequest
from edgewise.v1.query_pb2 import Query
from tests.network import require_weights
from tests.pictures import mosaic, mosaic_jpeg

ASKED = [("photo", "cedd"), ("photo", "bor"), ("object", "crawler")]


def stored_families(index):
    return set(index.engine.backend.generations.active().recipe.versions)


def answers(index, asked):
    def ask(mode, method):
        return [(hit.id, hit.score) for hit in index.search(mosaic(1), mode, method=method)]

    with ThreadPoolExecutor() as threads:
        return list(threads.map(ask, *zip(*asked, strict=True)))


def test_a_family_that_is_filled_in_answers_as_one_stored_from_the_start_and_is_kept(index):
    usual, pictures = stored_families(index), [mosaic(seed) for seed in range(4)]
    added = index.add(pictures)
    assert index.search(mosaic(1)) and stored_families(index) == usual

    filled_in = answers(index, ASKED)
    assert stored_families(index) - usual == {"cedd", "bor", "crawler"}
    assert all(len(hits) == 4 and hits[0][0] == added[1].id for hits in filled_in)

    index.delete([result.id for result in added])
    index.add(pictures)
    index.reindex()
    assert stored_families(index) - usual == {"cedd", "bor", "crawler"}
    assert answers(index, ASKED) == filled_in


def test_an_alert_asks_for_its_methods_family(index):
    query = Query(data=mosaic_jpeg(0), method="cedd", min_score=0.99)
    index.api.alerts.create_alert(CreateAlertRequest(alert=Alert(name="copy", query=query)))
    first, _ = index.add([mosaic_jpeg(0), mosaic_jpeg(1)])
    assert [match.hit.id for match in index.watch_alerts(0, follow=False)] == [first.id]


def test_a_search_says_why_its_family_cannot_be_filled_in(index, monkeypatch):
    def fail(_):
        raise UnavailableError("the disk is full")

    index.add(mosaic(0))
    monkeypatch.setattr(Backfill, "run", fail)
    with pytest.raises(UnavailableError, match=r"cedd .* the disk is full"):
        index.search(mosaic(0), method="cedd")
    assert len(index.search(mosaic(0))) == 1


def test_a_deep_index_gives_the_classic_methods_answers(index, tmp_path):
    require_weights()
    asked = [("photo", "fused"), ("photo", "irm"), ("object", "fused")]
    with edgewise.Index(tmp_path / "deep", "deep", workers=1) as deep:
        ids = [result.id for each in (index, deep) for result in each.add([mosaic(1), mosaic(2)])][:2]
        assert (deep.embeddings(ids, "regions") == index.embeddings(ids)).all()
        assert not stored_families(deep) & {"appearance", "layouts"}
        assert answers(deep, asked) == answers(index, asked)
