"""Fits the RankSVM that weighs the Gestalt cues (Qi et al. 2015, equation 1)."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from edgewise.errors import InvalidInputError
from edgewise.vision.arrays import Array
from edgewise.vision.grouping.gestalt import CUE_SETS, MEASURED_CUES, link_curves
from edgewise.vision.grouping.strokes import STROKE_NEIGHBOURS, checked_strokes, join_strokes

_PREFERENCES_PER_SKETCH = 40
#: Against a wrong link. A curve joins a group only through its centre, which one missed link denies it.
_MISSED_LINK_COST = 1.5


class LabelledSketch(NamedTuple):
    strokes: list[Array]
    #: The part that each stroke belongs to.
    parts: Array


def train_ranker(sketches: Path, out: Path) -> None:
    """Fit the ranker to the .ndjson files in the folder `sketches`, and write it to `out`."""
    files = sorted(sketches.glob("*.ndjson"))
    if not files:
        raise InvalidInputError(f"there are no .ndjson files of labelled sketches in {sketches}")
    ranker: dict[str, Any] = fit_ranker(sketch for file in files for sketch in read_labelled_sketches(file))
    np.savez(out, **ranker)


def read_labelled_sketches(file: Path) -> Iterator[LabelledSketch]:
    """Each line has a `drawing`: a list of strokes `[xs, ys, labels]`, with a label for each point."""
    for number, line in enumerate(file.read_bytes().splitlines(), 1):
        if not line.strip():
            continue
        try:
            drawing = json.loads(line)["drawing"]
            strokes = checked_strokes(np.transpose(stroke[:2]) for stroke in drawing)
            parts = np.array([max(sorted(set(labels)), key=labels.count) for _, _, labels, *_ in drawing])
        except (ValueError, KeyError, TypeError) as error:
            raise InvalidInputError(f"line {number} of {file} is not a labelled sketch: {error}") from None
        yield LabelledSketch(strokes, parts)


def fit_ranker(sketches: Iterable[LabelledSketch]) -> dict[str, Array]:
    """For each set of cues, a weight for each measure and then a bias."""
    from sklearn.linear_model import LogisticRegression
    from sklearn.svm import LinearSVC

    random = np.random.default_rng(0)
    examples = [_examples(sketch, random) for sketch in sketches if len(sketch.strokes) > 1]
    if not any(len(differences) for *_, differences, _ in examples):
        raise InvalidInputError("no sketch has both a part of several strokes and a second part")
    measures, together, ink, differences, stakes = map(np.concatenate, zip(*examples, strict=True))
    signs = np.resize([1, -1], len(differences))

    ranker = {}
    for name, cues in CUE_SETS.items():
        used = np.isin(MEASURED_CUES, cues)
        svm = LinearSVC(fit_intercept=False, dual=False)
        omega = svm.fit(differences * used * signs[:, None], signs, stakes / stakes.mean()).coef_[0]
        # A ranking has no zero and no scale, and the sigmoid of equation 3 needs both: Platt scaling.
        platt = LogisticRegression(class_weight={False: 1, True: _MISSED_LINK_COST})
        platt.fit((measures @ omega)[:, None], together, ink / ink.mean())
        ranker[name] = np.append(omega * platt.coef_[0], platt.intercept_).astype(np.float32)
    return ranker


def _examples(sketch: LabelledSketch, random: np.random.Generator) -> tuple[Array, ...]:
    """A sketch's links (measures, truth, weight), and some preferences between them (difference, weight).

    A link weighs as much as the ink that it joins, since a wrong link between long strokes spoils more.
    """
    pairs, measures, _ = link_curves(*join_strokes(sketch.strokes), STROKE_NEIGHBOURS)
    together = np.equal(*sketch.parts[pairs.T])
    lengths = np.array([np.hypot(*np.diff(stroke, axis=0).T).sum() + 1e-6 for stroke in sketch.strokes])
    ink = (lengths / lengths.sum())[pairs].prod(axis=1)
    share_a_stroke = (pairs[together, None, :, None] == pairs[None, ~together, None, :]).any(axis=(2, 3))
    better, worse = random.permutation(np.argwhere(share_a_stroke))[:_PREFERENCES_PER_SKETCH].T
    differences = measures[together][better] - measures[~together][worse]
    return measures, together, ink, differences, np.sqrt(ink[together][better] * ink[~together][worse])
