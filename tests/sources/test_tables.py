import pytest

from edgewise.sources.tables import read_rows


@pytest.mark.parametrize("word", ["café", "niño", "smørbrød", "ação", "€5"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(("separator", "newline"), [(",", "\r\n"), ("\t", "\r")])
def test_tables_as_excel_and_powershell_save_them(tmp_path, word, encoding, separator, newline):
    text = f"path,group\n{word}.jpg,{word}\n".replace(",", separator).replace("\n", newline)
    (tmp_path / "a.csv").write_bytes(text.encode(encoding))
    assert read_rows(tmp_path / "a.csv", "path", "group") == [(2, {"path": f"{word}.jpg", "group": word})]
