import pytest

from edgewise import InvalidInputError
from edgewise.retrieval.evaluation import evaluate
from edgewise.retrieval.labels import Labelled, read_labels

CLEAN = "path,group,role\nin/a.jpg,cat,gallery\nin/é.jpg,cat,query\n"


@pytest.fixture
def labels(tmp_path):
    (tmp_path / "in").mkdir()
    for name in ("a.jpg", "é.jpg"):
        (tmp_path / "in" / name).touch()

    def read(text, encoding="utf-8"):
        (tmp_path / "labels.csv").write_bytes(text.encode(encoding))
        return read_labels(tmp_path / "labels.csv")

    return read


def test_the_measures_of_a_known_ranking():
    pictures = [Labelled(name, name[0], True, name == "a0") for name in ("a0", "a1", "a2", "a3", "b0")]
    figures = evaluate(pictures, lambda path, limit: ["a0", "b0", "a1", "stranger", "a2"], cutoff=2)
    assert figures == pytest.approx(
        {
            "queries": 1,
            "mAP@100": (1 / 2 + 2 / 4) / 3,
            "top-1": 0,
            "top-5": 1,
            "top-10": 1,
            "precision@2": 1 / 2,
            "recall@2": 1 / 3,
        }
    )


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(",", ";"),
        CLEAN.replace("cat,query", "\u00a0cat,query"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , ").replace("/", "\\"),
        "My labels,,\n\n" + CLEAN + ",,\n",
        'Role,Note,Group,Path\nGallery,"x, y",Cat,in/a.jpg\nQUERY,,cat,in/é.jpg',
    ],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(labels, text):
    assert labels(text) == labels(CLEAN) and [picture.is_query for picture in labels(text)] == [False, True]


@pytest.mark.parametrize(
    ("text", "encoding", "words"),
    [
        ("a.jpg,cat\n", "utf-8", "no header"),
        (CLEAN + "in/b.jpg,cat,both", "utf-8", "line 4: there is no file"),
        (CLEAN + "in/a.jpg,dog,both", "utf-8", "two groups"),
        (CLEAN.replace("query", "test"), "utf-8", "line 3: the role"),
        (CLEAN.replace("cat", ""), "utf-8", "group is missing"),
    ],
)
def test_a_fault_is_named_with_its_line(labels, text, encoding, words):
    with pytest.raises(InvalidInputError, match=words):
        labels(text, encoding)
