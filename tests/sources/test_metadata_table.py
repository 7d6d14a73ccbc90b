import pytest

from edgewise.errors import InvalidInputError
from edgewise.sources.metadata_table import MetadataTable
from tests.pictures import write_mosaics


@pytest.fixture
def read(tmp_path):
    for name in "abc":
        (tmp_path / name).touch()

    def read(text):
        (tmp_path / "table.csv").write_text(text)
        return MetadataTable.read(tmp_path / "table.csv")

    return read


@pytest.mark.parametrize(
    ("separator", "cells", "expected"),
    [
        (",", ["70", "-1.5", ""], [70, -1.5, None]),
        (",", ["123", "A1", "n/a"], ["123", "A1", "n/a"]),
        (",", ["007", "12", "13"], ["007", "12", "13"]),
        (",", ["TRUE", "false", "#N/A"], [True, False, None]),
        (",", ['"1,234"', "5", "N/A"], [1234, 5, None]),
        (",", ["1.234", "5", "6"], [1.234, 5, 6]),
        (";", ["1.234,5", "12,50", "1 000"], [1234.5, 12.5, 1000]),
        (",", ["$12.50", "(7)", "1.2E+03"], [12.5, -7, 1200.0]),
        (";", ["12,5 €", "7-", "#DIV/0!"], [12.5, -7, None]),
        (",", ["31/01/2026", "1/2/2026 14:30", ""], ["2026-01-31", "2026-02-01T14:30:00", None]),
        (",", ["12E3", "5", "6"], ["12E3", "5", "6"]),
        ("\t", ["1,234.5", "0.125", "2026"], [1234.5, 0.125, 2026]),
    ],
)
def test_a_column_has_one_type(read, separator, cells, expected):
    rows = [("Path", "Value"), *zip("abc", cells, strict=True)]
    table = read("\n".join(map(separator.join, rows)))
    assert repr([details.metadata.get("Value") for details in table.files.values()]) == repr(expected)


def test_labels_and_forced_text_have_columns_of_their_own(read):
    [details] = read('id,file,zip:text,Labels\n#1,a,10115,"new, sale"').files.values()
    assert (details.metadata, details.labels) == ({"id": "#1", "zip": "10115"}, ["new", "sale"])


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("sku\nA1", "a column called path"),
        ("path;price\na;1,234", "1,234 may mean 1234 or 1.234"),
        ("path,day\na,1/2/2026", "may mean 2026-02-01 or 2026-01-02"),
        ("path,price\na,1.5\nb,2\nc,about 3", "column price: about 3 is no number"),
        ("path,a,a\na,1,2", "column 3 needs a title"),
        ("path,a\na,1\nb,1\na,2", "line 4: an earlier line"),
    ],
)
def test_what_is_ambiguous_is_refused(read, text, reason):
    with pytest.raises(InvalidInputError, match=reason):
        read(text)


def test_a_changed_table_updates_its_files_and_a_bad_row_fails_alone(index, tmp_path):
    write_mosaics(tmp_path / "photos", 3)
    (link := tmp_path / "link").symlink_to(tmp_path / "photos")
    (table := tmp_path / "table.csv").write_text("path,price\nphotos\\0000.jpg,1\n0001.jpg,2\n")
    assert [result.status for result in index.add(link, table=table, metadata={"shop": "a"})] == ["added"] * 3
    table.write_text(f"path,price,note\n0000.jpg,1\n0001.jpg,5\n0002.jpg,3,{'x' * 20_000}\nlost.jpg,4\n")
    results = index.add(link, table=table)
    assert [result.status for result in results] == ["unchanged", "replaced", "failed", "failed"]
    assert results[3].error == f"{table}, line 5: there is no file lost.jpg"
    assert [index.get(result.id).metadata for result in results[:2]] == [
        {"price": price, "shop": "a"} for price in (1, 5)
    ]
