"""Stroke segmentation on spg: python -m benchmarks.strokes

Each category is segmented by a ranker that was trained on other categories. The measures and settings were
chosen on every third sketch, so those are left out of the figures.
"""

import numpy as np
from scipy.special import comb

from benchmarks.common import DATA, print_table, use_one_core
from edgewise.training.ranker import fit_ranker, read_labelled_sketches
from edgewise.vision.grouping.strokes import group_strokes

FOLDS = 3
VARIANTS = {
    "proximity, continuity and similarity (default)": {},
    "the same, with random centres": {"seed": 0},
    "proximity and continuity": {"cues": "both"},
    "the same, with random centres (the paper)": {"cues": "both", "seed": 0},
    "proximity alone": {"cues": "proximity"},
    "continuity alone": {"cues": "continuity"},
    "no grouping": {"cues": "none"},
}


def rand_index(sketch, labels):
    """The adjusted Rand index over the sketch's points, from the table of parts against labels."""
    table = np.zeros((sketch.parts.max() + 1, labels.max() + 1))
    np.add.at(table, (sketch.parts, labels), [len(stroke) for stroke in sketch.strokes])
    both, true, found, every = (comb(n, 2).sum() for n in (table, table.sum(1), table.sum(0), table.sum()))
    chance, best = true * found / every, (true + found) / 2
    return 1.0 if best == chance else (both - chance) / (best - chance)


def main():
    use_one_core()
    categories = [list(read_labelled_sketches(file)) for file in sorted((DATA / "spg").glob("*.ndjson"))]
    scores = {name: [] for name in VARIANTS}
    for fold in range(FOLDS):
        ranker = fit_ranker(s for k, sketches in enumerate(categories) if k % FOLDS != fold for s in sketches)
        held_out = [s for sketches in categories[fold::FOLDS] for k, s in enumerate(sketches) if k % 3]
        for name, options in VARIANTS.items():
            scores[name] += [
                rand_index(s, group_strokes(s.strokes, ranker=ranker, **options)) for s in held_out
            ]
    rows = [(name, float(np.mean(values))) for name, values in scores.items()]
    print_table("Strokes into parts", ("cues", "adjusted Rand index"), rows)


if __name__ == "__main__":
    main()
