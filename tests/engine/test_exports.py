"""Embeddings, CSV, and hits in a notebook."""

import base64
import csv
import io
import pickle
import re
import shutil
from dataclasses import replace

import numpy as np
import pytest
from bs4 import BeautifulSoup
from hypothesis import example, given
from hypothesis import strategies as st

import edgewise
from edgewise.samples import PHOTOS, QUERIES
from edgewise_services.web import serve_console
from tests.commands import run
from tests.web.clients import http_client, on_free_ports


@pytest.fixture(scope="module")
def samples(samples_folder, tmp_path_factory):
    with edgewise.Index(shutil.copytree(samples_folder, tmp_path_factory.mktemp("copy") / "index")) as index:
        yield index


@pytest.fixture(scope="module")
def hit(samples):
    return samples.search(QUERIES / "spoon.jpg", "object")[0]


def rows(text, **options):
    return list(csv.reader(io.StringIO(text.removeprefix("\ufeff"), newline=""), **options))


def test_embeddings_are_unit_rows_in_the_order_asked(samples):
    [twin] = samples.add(QUERIES / "cat.jpg")
    images = list(samples.images(folder=PHOTOS))
    vectors, [asked] = samples.embeddings(images), samples.embeddings(twin.id)
    samples.delete(twin.id)
    assert vectors.dtype == np.float32 and np.linalg.norm(vectors, axis=1) == pytest.approx(1, abs=1e-5)
    assert images[np.argmax(vectors @ asked)].name == str(PHOTOS / "cat.jpg")
    assert np.array_equal(samples.embeddings([images[2].id, images[0].id] * 501), vectors[[2, 0] * 501])
    assert samples.embeddings([]).shape == (0, vectors.shape[1])
    with pytest.raises(edgewise.NotFoundError, match=twin.id):
        samples.embeddings([images[0].id, twin.id])
    with pytest.raises(edgewise.InvalidInputError, match="choose from regions"):
        samples.embeddings(images, "network")


def test_every_interface_gives_the_same_pages_tables_and_vectors(samples, hit, tmp_path):
    page, data = samples.search(hit, limit=3, offset=2, order="oldest", min_score=0), samples.folder.path
    table, vectors = edgewise.to_csv(page), samples.embeddings(list(samples.images()))
    assert [row[0] for row in rows(table)] == ["id", *(each.id for each in page)]
    flags = "--limit", 3, "--offset", 2, "--order", "oldest", "--min-score", 0
    assert rows(run("search", hit.id, *flags, "--csv", "--data", data).stdout) == rows(table)
    run("embeddings", tmp_path / "out.npz", "--data", data)
    assert np.array_equal((saved := np.load(tmp_path / "out.npz"))["embeddings"], vectors)
    with serve_console(samples.api, on_free_ports()) as url, http_client(url) as http:
        asked = {"image": hit.id, "limit": 3, "offset": 2, "order": "oldest", "min_score": 0, "format": "csv"}
        assert http.post("/v1/search", params=asked).content == table.encode()
        assert (
            http.get("/v1/embeddings", params={"id": list(saved["ids"])}).json()["embeddings"]
            == vectors.tolist()
        )
        listed = http.get("/v1/images?format=csv&page_size=2")
        assert len(rows(listed.text)) == 3 and listed.headers["next-page-token"]
        assert http.get("/v1/duplicates?format=csv").headers["content-type"].startswith("text/csv")


@given(st.text("=+-@ \t\r\n;,\"'a1＝"))
@example("=cmd|' /C calc'!A0")
@example("a;=1+1")
def test_no_cell_is_a_formula_whichever_separator_a_spreadsheet_expects(hit, text):
    table = edgewise.to_csv([replace(hit, name=text, source=text, labels=(text,), metadata={text: text})])
    for separator in ",;\t":
        assert not [
            cell
            for row in rows(table, delimiter=separator)
            for cell in row
            if re.match(r"\s*[=+\-@＝]", cell)
        ]
    assert rows(table)[1][1].replace("'", "") == text.replace("'", "")


def test_numbers_and_ordinary_text_stay_as_they_are(hit):
    first, second = (
        replace(hit, metadata={"n": -1.5}),
        replace(hit, name='é, "x"-1\udcff', metadata={"m": True}),
    )
    header, *cells = rows(edgewise.to_csv([[first, second]]))
    one, two = (dict(zip(header, row, strict=True)) for row in cells)
    assert (one["group"], one["metadata.n"], one["metadata.m"], one["box_x"]) == (
        "1",
        "-1.5",
        "",
        str(hit.box.x),
    )
    assert (two["name"], two["metadata.m"]) == ('é, "x"-1\\udcff', "True")


def test_hits_show_as_pictures_and_names_stay_text(samples):
    name = '"><script>alert(1)<script>.jpg'
    [added] = samples.add(
        edgewise.Upload((PHOTOS / "coffee.jpg").read_bytes(), name, metadata={"<i>": "<i>"})
    )
    hits = samples.search(QUERIES / "spoon.jpg", "object", 3, source="uploads")
    hits += samples.search(QUERIES / "spoon.jpg", "object", 3)
    page = BeautifulSoup(hits[:2]._repr_html_(), "html.parser")
    pictures = [base64.b64decode(image["src"].partition(",")[2]) for image in page("img")]
    assert pictures == [samples.picture(hit.id, side=200) for hit in hits[:2]]
    assert name in page.text and not page("script") and not page("i")
    samples.delete(added.id)
    assert "no picture" in hits._repr_html_() and pickle.loads(pickle.dumps(hits)) == hits
