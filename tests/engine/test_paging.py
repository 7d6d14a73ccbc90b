"""Pages of hits, and hits in the order of time."""

import zlib
from datetime import UTC, datetime, timedelta
from itertools import pairwise
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import edgewise
from edgewise import InvalidInputError, LimitError, Upload
from edgewise.analysis.features.regions import cedd_bins
from edgewise.engine.query.gallery import StoredGallery
from edgewise.engine.query.ranking import Ranking
from edgewise.samples import PHOTOS
from edgewise.v1.image_pb2 import KIND_PICTURE
from edgewise.v1.query_pb2 import Hit
from edgewise.v1.search_pb2 import ORDER_NEWEST, ORDER_OLDEST, ORDER_UNSPECIFIED
from tests.pictures import mosaic_jpeg

START = datetime(2026, 5, 31, tzinfo=UTC)
COPIES, OTHERS = 110, 30


def fickle_ranking(times):
    """Its method scores every picture anew at each depth, so no two rounds agree."""

    def find(gallery, depth, count):
        hits = [
            Hit(
                image={"key": str(n), "capture_time": {"nanos": 1000 * time}}, score=score, parts={"a": score}
            )
            for n, time in enumerate(times)
            if all(each.start is None or each.start <= time for each in gallery.wanted.conditions)
            and all(each.stop is None or time < each.stop for each in gallery.wanted.conditions)
            for score in [zlib.crc32(b"%d %d" % (n, depth)) / 2**32]
        ]
        return sorted(hits, key=lambda hit: -hit.score)[:count]

    return Ranking(find, fold=False)


@given(
    st.sampled_from([0, 100, 101, 102, 300, 450]),
    st.sampled_from([1, 3, 1000]),
    st.lists(st.integers(1, 200), min_size=1, max_size=4),
    st.sampled_from([ORDER_UNSPECIFIED, ORDER_NEWEST, ORDER_OLDEST]),
)
def test_pages_of_any_sizes_are_slices_of_one_ranking(count, moments, sizes, order):
    ranking, gallery = fickle_ranking([n * 7 % moments for n in range(count)]), StoredGallery(None)
    whole, paged = ranking.page(gallery, order, range(1000)), []
    for size in sizes:
        paged += ranking.page(gallery, order, range(len(paged), len(paged) + size))
    assert paged == whole[: sum(sizes)]
    assert sorted(int(hit.image.key) for hit in whole) == list(range(count))
    ranks = {
        ORDER_UNSPECIFIED: [-hit.score for hit in whole],
        ORDER_NEWEST: [-hit.image.capture_time.nanos for hit in whole],
        ORDER_OLDEST: [hit.image.capture_time.nanos for hit in whole],
    }[order]
    assert ranks == sorted(ranks) and all(hit.parts["a"] == pytest.approx(hit.score) for hit in whole)


def test_a_run_of_frames_is_one_hit_even_where_a_later_round_lengthens_it():
    def find(gallery, depth, count):
        """Ten frames in each of fifty clips. Every clip's best frames are found before its others."""
        frames = (
            {"id": str(n), "key": str(n), "clip_seconds": n // 50, "kind": KIND_PICTURE} for n in range(500)
        )
        clips = ({"name": str(n % 50), "item_id": str(n % 50)} for n in range(500))
        hits = [Hit(image=frame | clip, score=0.5) for frame, clip in zip(frames, clips, strict=True)]
        return [*hits, Hit(image={"id": "photo", "key": "photo"}, score=0.4)][:count]

    gallery = SimpleNamespace(records=lambda keys: {key: {cedd_bins: np.ones(4)} for key in keys})
    pages = [Ranking(find, fold=True).page(gallery, ORDER_UNSPECIFIED, range(n, n + 30)) for n in (0, 30)]
    assert [hit.image.key for page in pages for hit in page] == [*map(str, range(50)), "photo"]


@pytest.fixture(scope="module")
def crowded(tmp_path_factory):
    """More copies of one picture than a round holds, and some other pictures after them."""
    seeds = [0] * COPIES + list(range(1, OTHERS + 1))
    with edgewise.Index(tmp_path_factory.mktemp("crowded"), "classic", workers=1) as index:
        index.add(
            Upload(mosaic_jpeg(seed), str(n), captured=START + timedelta(minutes=n))
            for n, seed in enumerate(seeds)
        )
        yield index


@pytest.mark.parametrize("options", [{}, {"method": "bor"}, {"mode": "object"}, {"fold": True}], ids=str)
def test_pages_through_tied_scores_have_no_repeats_or_gaps(crowded, options):
    pages = [
        crowded.search(mosaic_jpeg(0), limit=50, offset=offset, **options) for offset in (0, 50, 100, 150)
    ]
    hits = [hit for page in pages for hit in page]
    assert list(map(len, pages)) == [50, 50, 40, 0] and len({hit.id for hit in hits}) == COPIES + OTHERS
    assert all(first.score >= second.score for first, second in pairwise(hits))
    assert [hit.id for hit in hits] == [
        hit.id for hit in crowded.search(mosaic_jpeg(0), limit=200, **options)
    ]


def test_an_order_by_time_is_of_all_the_hits_above_a_score(crowded):
    def numbers(**options):
        return [int(hit.name) for hit in crowded.search(mosaic_jpeg(0), **options)]

    assert numbers(order="newest", limit=3, min_score=1) == [109, 108, 107]
    assert numbers(order="oldest", offset=105, min_score=1) == [105, 106, 107, 108, 109]
    assert numbers(order="newest", limit=2, min_score=0) == [139, 138]
    assert crowded.search(PHOTOS / "cat.jpg", order="newest") == []  # none is sure
    assert numbers(order="newest", limit=2, until=START + timedelta(minutes=9)) == [8, 7]


@pytest.mark.parametrize(
    ("options", "error"),
    [
        ({"offset": -1}, InvalidInputError),
        ({"offset": 991}, LimitError),
        ({"order": "time"}, InvalidInputError),
    ],
)
def test_a_page_that_cannot_be_is_refused(crowded, options, error):
    with pytest.raises(error):
        crowded.search(mosaic_jpeg(0), **options)
