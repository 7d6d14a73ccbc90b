"""How much of the exhaustive top 10 a search of the large index finds: python -m benchmarks.recall [IMAGES].

Scoring a million images for each query would take a day. So the reference scores every real entry, and
those that exact scans put in shortlists ten times as long as a search's. Up to 3,225 images, that is all.
"""

import sys
from contextlib import contextmanager
from dataclasses import dataclass
from heapq import nlargest
from operator import attrgetter
from unittest.mock import patch

import numpy as np

from benchmarks.common import print_table
from benchmarks.scale import QUERIES, analysed_once, ask, opened, unseen_queries
from edgewise.engine.query.gallery import StoredGallery
from edgewise.protocol.filters import AnyOf
from edgewise.retrieval.deep import photo, sketch
from edgewise.retrieval.full import sketch as full_sketch
from edgewise.retrieval.modes import method_for
from edgewise.store.vectors.embedded import search

DEEPER, AT_ONCE, SCORE = 10, 200, attrgetter("score")


class Given(dict):
    """A gallery that offers each of its records as a candidate."""

    pairwise = False

    def nearest(self, space, vector, limit):
        return dict.fromkeys(self, 0.0)

    def records(self, ids, only=()):
        return {key: self[key] for key in ids}

    def within(self, *_):
        return self


@dataclass
class Deeper:
    """A gallery that notes what each of a method's scans would find if it were exact, and longer."""

    gallery: StoredGallery
    found: set
    pairwise = False

    def nearest(self, space, vector, limit):
        with patch.object(search, "_RESCORED_SHARE", 1):
            found = list(self.gallery.nearest(space, vector, DEEPER * min(limit, AT_ONCE)).items())
        self.found.update(dict(found))
        return (
            self.gallery.nearest(space, vector, limit)
            if limit > len(found) // DEEPER > 0
            else dict(found[:limit])
        )

    def __getattr__(self, name):
        return getattr(self.gallery, name)


@contextmanager
def without_neighbours():
    """Photo and sketch scores then depend on their pair alone, as all others do."""
    alone = {"shared_scores": lambda scores, alike: scores}
    with (
        patch.multiple(photo, **alone),
        patch.multiple(sketch, **alone),
        patch.multiple(full_sketch, **alone),
    ):
        yield


def best_of(method, query, records):
    keys, matches = list(records), []
    for start in range(0, len(keys), AT_ONCE):
        matches += method(query, Given((key, records[key]) for key in keys[start : start + AT_ONCE]), AT_ONCE)
    return nlargest(AT_ONCE, matches, SCORE)


def share_found(matches, reference):
    """Of the reference's top 10. A tie with the tenth counts."""
    tenth = nlargest(10, reference, SCORE)[-1].score
    best = {match.id for match in reference if match.score >= tenth}
    return sum(match.id in best for match in nlargest(10, matches, SCORE)) / 10


def shares(method, query, gallery, real):
    found = method(query, gallery, 101)
    with patch.object(search, "_RESCORED_SHARE", 1):
        unquantized = method(query, gallery, 101)
    with without_neighbours():
        method(query, deeper := Deeper(gallery, set()), 101)
        by_pairs = method(query, gallery, 101)
        others = deeper.found.union(match.id for match in by_pairs).difference(real)
        reference = best_of(method, query, records := real | gallery.records(list(others)))
    among_the_best = method(query, Given((match.id, records[match.id]) for match in reference), AT_ONCE)
    return (
        share_found(by_pairs, reference),
        share_found(found, among_the_best),
        share_found(found, unquantized),
    )


def main(count=1_000_000, profile="full", *modes):
    with opened(int(count), profile) as index, analysed_once() as analyses:
        generation = index.engine.backend.generations.active()
        gallery = StoredGallery(generation)
        with generation.catalogue.reading() as tables:
            real = gallery.records(tables.parts.keys(AnyOf("source", ["real"])))

        def row(mode, queries):
            method, figures = method_for(generation.recipe, mode), []
            for query in queries[:QUERIES]:
                analyses.clear()
                ask(index, mode, query, source="none")
                figures.append(shares(method, *analyses.values(), gallery, real))
            return mode, *(f"{share:.1%}" for share in np.mean(figures, axis=0))

        rows = (row(*each) for each in unseen_queries(profile).items() if not modes or each[0] in modes)
        header = ["mode", "by each pair's score", "after diffusion", "of a search with exact scans"]
        print_table(f"Of the reference's top 10 over {int(count):,} images, {profile}", header, rows)


if __name__ == "__main__":
    main(*sys.argv[1:])
