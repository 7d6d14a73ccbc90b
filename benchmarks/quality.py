"""Retrieval quality through the real index.

python -m benchmarks.quality [classic|deep|full] [SET[:METHOD]...]
"""

import sys

from benchmarks.common import DATA, index_of, print_table
from edgewise.retrieval.evaluation import evaluate
from edgewise.retrieval.labels import read_labels

MODES = {
    "ukbench": "photo",
    "corel1k": "photo",
    "caltech": "photo",
    "voc": "object",
    "sketchy": "sketch",
    "chairs": "sketch",
    "shoes": "sketch",
}


def measure(name, profile="classic", method=None, parameters=None):
    pictures = read_labels(DATA / name / "labels.csv")
    with index_of(
        [picture.path for picture in pictures if picture.in_gallery], name, profile, parameters
    ) as index:
        return evaluate(
            pictures,
            lambda path, limit: [
                hit.name for hit in index.search(path, MODES[name], limit, method=method, boxes=False)
            ],
        )


def main(profile="classic", *runs):
    rows = []
    for run in runs or MODES:
        name, _, method = run.partition(":")
        figures = measure(name, profile, method)
        rows.append([name, MODES[name], method or "default", *figures.values()])
    print_table(f"Retrieval, {profile} profile", ["set", "mode", "method", *figures], rows)


if __name__ == "__main__":
    main(*sys.argv[1:])
