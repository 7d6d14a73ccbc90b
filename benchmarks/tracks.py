"""Tracks in labelled footage, through `Index`.

python -m benchmarks.tracks [again | following | speed] [PROFILE] [SCALE]

SCALE resizes and mirrors the footage, which shows how much depends on these very pixels.
"""

import csv
import os
import sys
import tempfile
import time
from collections import Counter, defaultdict
from contextlib import contextmanager
from itertools import chain
from pathlib import Path

import av
import cv2
import numpy as np
import psutil
from scipy.optimize import linear_sum_assignment

import edgewise
from benchmarks.common import DATA, print_table, read_rgb
from edgewise.vision.tracking.boxes import overlap
from tests.footage import write_video

SCENES = ("campus", "street")
SURE, ON_A_PERSON, SAME_BOX = 0.6, 0.3, 0.5
#: A track stays on one person if that one has this share of the frames in which it is on anybody.
PURE = 0.9
#: Two people leave campus and come back under a new number. These pairs are model-labelled.
RETURNERS = {
    ("campus", one): other for pair in (("1", "19"), ("14", "15")) for one, other in (pair, pair[::-1])
}


class Scene:
    """One clip with its labels. Boxes are left, top, right and bottom in the original's pixels."""

    def __init__(self, name, clip, scale):
        self.folder, self.scale = DATA / "cameras" / name, scale
        self.path, self.people = self.folder / f"{clip}.mp4", defaultdict(dict)
        for row in rows(self.folder / f"{clip}.csv"):
            self.people[float(row["seconds"])][row["thing"]] = corners(row)
        self.times = np.array(sorted(self.people))
        with av.open(str(self.path)) as container:
            self.width, self.rate = container.streams.video[0].width, container.streams.video[0].average_rate

    def altered(self, rgb):
        size = 2 * round(rgb.shape[1] * self.scale / 2), 2 * round(len(rgb) * self.scale / 2)
        return rgb if self.scale == 1 else cv2.resize(rgb[:, ::-1], size, interpolation=cv2.INTER_AREA)

    def to_index(self, box):
        left, top, right, bottom = box if self.scale == 1 else self._mirrored(box)
        return self.scale * np.array([left, top, right - left, bottom - top])

    def from_index(self, box):
        x, y, width, height = np.array(box) / self.scale
        box = np.array([x, y, x + width, y + height])
        return box if self.scale == 1 else self._mirrored(box)

    def who(self, box, seconds):
        people = self.people[self.times[np.abs(self.times - seconds).argmin()]]
        best = max(people, key=lambda person: overlap(box, people[person]))
        return best if overlap(box, people[best]) >= ON_A_PERSON else None

    @contextmanager
    def indexed(self, profile):
        with tempfile.TemporaryDirectory() as folder, edgewise.Index(folder, profile, workers=1) as index:
            path = self.path
            if self.scale != 1:
                with av.open(str(path)) as clip:
                    frames = [self.altered(each.to_ndarray(format="rgb24")) for each in clip.decode(video=0)]
                path = write_video(Path(folder, "clip.mp4"), frames, round(self.rate))
            assert index.add(path)[0].ok
            yield index

    def _mirrored(self, box):
        return np.array([self.width - box[2], box[1], self.width - box[0], box[3]])


def rows(path):
    with path.open() as file:
        return list(csv.DictReader(file))


def corners(row):
    x, y, width, height = (float(row[name]) for name in ("x", "y", "width", "height"))
    return np.array([x, y, x + width, y + height])


def again(profile, scale):
    answers = {name: list(judged_hits(Scene(name, "gallery", scale), profile)) for name in SCENES}
    table = [[name, *summary(queries, 1)] for name, queries in answers.items()]
    both = [*chain(*answers.values())]
    table += [["both", *summary(both, 1)], ["both, with returners as themselves", *summary(both, 2)]]
    header = ["scene", "queries", "top-1", "sure hits that are right", "queries with a sure hit"]
    print_table(f"Finding a person again, {profile}, at {scale:g} of the size", header, table)


def summary(queries, verdict):
    sure = [[hit[verdict] for hit in hits if hit[0] >= SURE] for hits in queries]
    first, precise = np.mean([hits[0][verdict] for hits in queries]), sum(map(sum, sure))
    return len(queries), first, f"{precise} of {sum(map(len, sure))}", np.mean([*map(bool, sure)])


def judged_hits(scene, profile):
    with scene.indexed(profile) as index:
        for row in rows(scene.folder / "queries.csv"):
            x, y, width, height = scene.to_index(corners(row))
            rgb = scene.altered(read_rgb(scene.folder / row["path"]))
            drawn = x - width / 6, y - height / 12, x + width * 7 / 6, y + height * 13 / 12
            left, top, right, bottom = np.clip(np.rint(drawn), 0, [rgb.shape[1], len(rgb)] * 2).tolist()
            hits = index.search(rgb, box=(left, top, right - left, bottom - top))
            whose = [hit.box and scene.who(scene.from_index(hit.box), hit.clip_seconds) for hit in hits]
            same = {row["thing"], RETURNERS.get((scene.folder.name, row["thing"]), row["thing"])}
            yield [
                (hit.score, who == row["thing"], who in same) for hit, who in zip(hits, whose, strict=True)
            ]


def following(profile, scale):
    table = []
    for name in SCENES:
        scene = Scene(name, "whole", scale)
        with scene.indexed(profile) as index:
            paths = [boxes_of(track, scene) for track in index.tracks()]
            hits = index.search(text="a person") if profile == "full" else []
        frames = Counter(person for people in scene.people.values() for person in people)
        stayers = [person for person, count in frames.items() if count >= 2 * scene.rate]
        seen = [Counter(filter(None, (scene.who(box, at) for at, box in path.items()))) for path in paths]
        followed = Counter(counts.most_common(1)[0][0] for counts in seen if counts)
        pure = sum(max(counts.values()) >= PURE * counts.total() for counts in seen if counts)
        people = sum(bool(hit.box and scene.who(scene.from_index(hit.box), hit.clip_seconds)) for hit in hits)
        table.append(
            [
                name,
                f"{sum(person in followed for person in stayers)} of {len(stayers)}",
                len(paths),
                pure,
                sum(not counts for counts in seen),
                identity_f1(paths, scene, list(frames)),
                f"{people} of {len(hits)}",
            ]
        )
    header = ["scene", "people with a track", "tracks", "on one person", "on no labelled person", "IDF1"]
    print_table(f"Tracks, at {scale:g} of the size", [*header, '"a person": on a labelled one'], table)


def boxes_of(track, scene):
    """At each labelled time."""
    times = [track.start_seconds + step.seconds for step in track.path]
    sides = np.array([scene.from_index(step.box) for step in track.path]).T
    during = scene.times[(scene.times > times[0] - 0.01) & (scene.times < times[-1] + 0.01)]
    return {at: np.array([np.interp(at, times, side) for side in sides]) for at in during}


def identity_f1(paths, scene, people):
    """Ristani et al. 2016: each person is paired with the one track that suits them best."""
    shared = np.zeros((len(paths), len(people)))
    for number, path in enumerate(paths):
        for at, box in path.items():
            for person, labelled in scene.people[at].items():
                shared[number, people.index(person)] += overlap(box, labelled) >= SAME_BOX
    boxes = sum(map(len, paths)) + sum(map(len, scene.people.values()))
    return 2 * shared[linear_sum_assignment(shared, maximize=True)].sum() / boxes


def speed(profile, _):
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    scene = Scene("campus", "whole", 1)
    with tempfile.TemporaryDirectory() as folder, edgewise.Index(folder, profile, workers=1) as index:
        index.add(DATA / "videos" / "car-detection.mp4")  # loads the networks
        start, used = time.perf_counter(), processor_seconds()
        (result,) = index.add(scene.path)
        elapsed, used = time.perf_counter() - start, processor_seconds() - used
    seconds = len(scene.times) / float(scene.rate)
    header = ["tracks", "seconds", "of the processor", "times real time, by the processor"]
    print_table(f"campus on one core, {profile}", header, [[result.tracks, elapsed, used, seconds / used]])


def processor_seconds():
    """Of this process and its children, living or not."""
    process = psutil.Process()
    return sum(sum(each.cpu_times()[:4]) for each in (process, *process.children(recursive=True)))


if __name__ == "__main__":
    name, profile, scale = [*sys.argv[1:], *["again", "full", "1"][len(sys.argv) - 1 :]]
    {"again": again, "following": following, "speed": speed}[name](profile, float(scale))
