"""A seeded mix of all that can happen to an index, checked after each step against a simple model.

The index is in a process of its own, which is killed in the middle of some steps. Those are then repeated.
"""

import json
import random
import shutil
import subprocess
import sys
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

import pytest

import edgewise
from edgewise import UnavailableError, Upload
from edgewise.v1.search_pb2 import UpdateImagesRequest
from tests.pictures import mosaic, mosaic_jpeg, stored_blobs
from tests.stores import files_holding, stored_images

STEPS = [
    "add_file",
    "add_file",
    "add_file",
    "upload",
    "upload",
    "replace",
    "move",
    "relabel",
    "relabel",
    "delete",
    "lose_file",
    "prune",
    "retain",
    "reindex",
    "step_clock",
    "lose_vectors",
]


@dataclass(eq=False)
class Entry:
    name: str
    seed: int
    source: str
    labels: set[str] = field(default_factory=set)
    #: Every name and label that it has had, none of which another entry has.
    words: set[str] = field(default_factory=set)


class Holder:
    def __init__(self, data):
        command = [sys.executable, "-m", "tests.engine.holder", data]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        self.process = subprocess.Popen(command, cwd=Path(__file__).parents[2], **pipes)
        address, key = json.loads(self.process.stdout.readline())
        self.client = edgewise.Client(address, key=key)

    def order(self, name, argument=None):
        try:
            print(json.dumps([name, argument]), file=self.process.stdin, flush=True)
        except BrokenPipeError:
            raise UnavailableError("it has crashed") from None
        if not self.process.stdout.readline():
            raise UnavailableError("it has crashed")

    def kill(self):
        self.client.close()
        self.process.kill()
        self.process.communicate()


class World:
    """Each step changes the model, and returns the call that does the same to the index."""

    def __init__(self, folder, seed):
        self.data, self.photos = folder / "data", folder / "photos"
        self.photos.mkdir()
        (self.photos / "notes.txt").touch()  # or it might look unmounted
        self.chance, self.numbers = random.Random(seed), count()
        #: Oldest first; the entry and the content of each match; the words of all that was deleted.
        self.entries, self.matches, self.forgotten = [], [], set()
        self.holder = Holder(self.data)
        self.index.add_alert("all", mosaic(0), min_score=0)

    @property
    def index(self):
        return self.holder.client

    def take(self, step, crash):
        if not (call := getattr(self, step)()):
            return
        try:
            self.holder.order("crash_at_write", self.chance.randint(1, 6) if crash else 0)
            call()
            self.holder.order("crash_at_write", 0)
        except UnavailableError:
            assert self.holder.process.wait(30) == 9
            self.restart()
            call()

    def check(self):
        self.holder.order("clean")
        images = list(self.index.images())[::-1]
        modelled = [(entry.name, entry.source, tuple(sorted(entry.labels))) for entry in self.entries]
        assert [(image.name, image.source, image.labels) for image in images] == modelled
        assert (self.index.status().pending, self.index.status().failed) == (0, 0)
        for entry in self.some():
            hits = self.index.search(mosaic_jpeg(entry.seed), limit=1000, method="cedd")
            assert (hits[0].name, hits[0].score, len(hits)) == (entry.name, 1, len(self.entries))
            filtered = self.index.search(
                mosaic(0), limit=1000, method="cedd", labels=entry.labels, source=entry.source
            )
            alike = [
                each for each in self.entries if each.source == entry.source and each.labels >= entry.labels
            ]
            assert {hit.name for hit in filtered} == {each.name for each in alike}
        matches = [
            entry.name if entry in self.entries and entry.seed == seed else "" for entry, seed in self.matches
        ]
        stored = self.index.watch_alerts(0, follow=False)
        assert [(match.cursor, match.hit.name) for match in stored] == list(enumerate(matches, 1))
        assert {path.stem for path in stored_blobs(self.data)} == {
            image.key for image in stored_images(self.index)
        }
        assert files_holding(self.data, *(word.encode() for word in self.forgotten)) == []

    def add_file(self):
        entry = self.new_entry("files")
        entry.name = str(self.photos / f"{entry.name}.jpg")
        Path(entry.name).write_bytes(mosaic_jpeg(entry.seed))
        return self.adding(entry)

    def upload(self):
        return self.adding(self.new_entry("uploads"))

    def replace(self):
        for entry in self.some(present=True):
            entry.seed = next(self.numbers)
            self.entries.sort(key=lambda each: each is entry)
            self.matches.append((entry, entry.seed))
            if entry.source == "files":
                Path(entry.name).write_bytes(mosaic_jpeg(entry.seed))
            return self.adding(entry)
        return None

    def move(self):
        for entry in self.some("files", present=True):
            entry.name = str(Path(entry.name).rename(self.photos / f"{self.new_word(entry)}.jpg"))
            return self.adding(entry)
        return None

    def relabel(self):
        for entry in self.some(present=True):
            entry.labels.add(label := self.new_word(entry))
            if self.chance.random() < 0.5:
                return self.adding(entry, label)
            entry.labels = {label}
            request = UpdateImagesRequest(
                ids=[self.id_of(entry)], add_labels=[label], remove_labels=entry.words - {label}
            )
            return lambda: self.index.api.search.update_images(request)
        return None

    def delete(self):
        ids = list(map(self.id_of, doomed := self.some()))
        self.forget(doomed)
        return lambda: self.index.delete(ids)

    def lose_file(self):
        for entry in self.some("files", present=True):
            Path(entry.name).unlink()

    def prune(self):
        self.forget(
            [each for each in self.entries if each.source == "files" and not Path(each.name).exists()]
        )
        return lambda: self.index.prune(self.photos)

    def retain(self):
        sizes = [image.stored_bytes for image in stored_images(self.index, "uploads")]
        if len(sizes) < 2 or (room := sum(sizes[:-1])) < max(sizes):
            return None
        self.forget([each for each in self.entries if each.source == "uploads"][:1])
        return lambda: self.holder.order("retain", {"uploads": (None, room)})

    def reindex(self):
        parameters = self.chance.choice([{}, {"regions.cells": 2000}, {"edges.side": 256}])
        return lambda: self.index.reindex(parameters=parameters)

    def step_clock(self):
        seconds = self.chance.choice([-3600, 3600, -86_400])
        return lambda: self.holder.order("step_clock", seconds)

    def lose_vectors(self):
        self.holder.kill()
        shutil.rmtree(self.chance.choice(sorted(self.data.glob("vectors/*"))))
        self.holder = Holder(self.data)

    def restart(self):
        self.holder.kill()
        self.holder = Holder(self.data)

    def new_word(self, entry):
        entry.words.add(word := f"word{next(self.numbers):04}x")
        return word

    def new_entry(self, source):
        entry = Entry("", next(self.numbers), source)
        entry.name = self.new_word(entry)
        self.entries.append(entry)
        self.matches.append((entry, entry.seed))
        return entry

    def adding(self, entry, labels=()):
        picture = (
            entry.name if entry.source == "files" else Upload(mosaic_jpeg(entry.seed), entry.name, entry.name)
        )

        def add():
            assert self.index.add(picture, labels=labels)[0].ok

        return add

    def some(self, source=None, present=False):
        """One entry, or none where there is none."""
        fitting = [
            each
            for each in self.entries
            if source in (None, each.source)
            and not (present and each.source == "files" and not Path(each.name).exists())
        ]
        return self.chance.sample(fitting, min(1, len(fitting)))

    def id_of(self, entry):
        return next(image.id for image in self.index.images() if image.name == entry.name)

    def forget(self, entries):
        for entry in entries:
            self.entries.remove(entry)
            self.forgotten |= entry.words


@pytest.mark.timeout(3600)
@pytest.mark.parametrize(
    ("seed", "rounds", "crashes"),
    [(0, 2, 0.12), *(pytest.param(seed, 10, 0.3, marks=pytest.mark.slow) for seed in (1, 2, 3))],
)
def test_an_index_does_what_the_model_does(tmp_path, seed, rounds, crashes):
    world, taken = World(tmp_path, seed), []
    try:
        for step in [
            "add_file",
            "upload",
            "upload",
            *world.chance.sample(STEPS * rounds, len(STEPS) * rounds),
        ]:
            taken.append((step, world.chance.random() < crashes))
            world.take(*taken[-1])
            world.check()
    except AssertionError as error:
        error.add_note(f"after {taken}")
        raise
    finally:
        world.holder.kill()
