from collections import defaultdict

import cv2
import numpy as np
import pytest

from edgewise.vision.tracking.blobs import blob_in, things_in
from edgewise.vision.tracking.boxes import overlap, window_of
from edgewise.vision.tracking.figures import figure_in, widened
from edgewise.vision.tracking.signatures import signature
from edgewise.vision.tracking.views import MOST_VIEWS
from edgewise.vision.tracking.watcher import Watcher
from tests.footage import with_clock
from tests.scenes import BLUE, GREEN, RED, crossing, noisy, with_walker, yard

YARD = yard()


class Watched:
    def __init__(self, frames, **options):
        watcher = Watcher(frames[:1], **options)
        news = [watcher.see(rgb, n / 10) for n, rgb in enumerate(noisy(frames)) if watcher.due(n / 10)]
        self.views = defaultdict(list)
        for update in [each for step in news for each in step.updates] + watcher.finish():
            if update.view:
                self.views[update.track].append(update.view)
        self.tracks = list(self.views)
        self.scenes = sum(step.new_scene for step in news)
        self.moving = np.mean([step.moving for step in news])


def box(x, y, height=60):
    return np.array([x, y, x + 0.4 * height, y + height])


@pytest.mark.parametrize("height", [25, 60, 150])
def test_a_walker_of_any_size_gets_one_track_with_a_tight_box(height):
    frames = [with_walker(YARD, height / 10 * (n - 8), 40, RED, height) for n in range(30)]
    (track,) = Watched(frames).tracks
    time, found = track.path[-3]
    assert overlap(found, box(height / 10 * (10 * time - 8), 40, height)) > 0.7


@pytest.mark.parametrize("seed", range(4))
def test_two_who_cross_keep_their_tracks(seed):
    (one, other), rise = np.random.default_rng(seed).uniform(5, 8, 2), 3 * seed
    frames = [
        with_walker(with_walker(YARD, 400 - other * n, 100 - rise, BLUE), one * n - 40, 104)
        for n in range(50)
    ]
    tracks = Watched(frames).tracks
    ways = sorted(track.path[-1][1][0] - track.path[0][1][0] for track in tracks)
    assert len(ways) == 2 and ways[0] < -180 and ways[1] > 180


def test_two_who_walk_shoulder_to_shoulder_are_told_apart():
    frames = [with_walker(with_walker(YARD, 6 * n - 70, 100, BLUE), 6 * n - 46, 100) for n in range(60)]
    widths = [track.path[-1][1][2] - track.path[-1][1][0] for track in Watched(frames).tracks]
    assert len(widths) == 2 and max(widths) < 32


def test_one_who_stops_for_a_minute_stays_one_track_with_few_views():
    places = [*range(-60, 150, 10), *[150] * 600, *range(150, 420, 10), *[420] * 20]
    watched = Watched([with_walker(YARD, x, 100) for x in places])
    (track,) = watched.tracks
    assert track.path[-1][0] - track.path[0][0] > 62
    assert len(watched.views[track]) <= MOST_VIEWS and watched.scenes == 1


def test_one_who_was_there_from_the_start_leaves_no_ghost():
    frames = [with_walker(YARD, 150 + 10 * max(n - 20, 0), 100) for n in range(100)]
    (track,) = Watched(frames).tracks
    assert track.path[-1][0] < 5 and track.path[-1][1][0] > 340


def test_a_cut_does_not_hand_a_track_to_somebody_else():
    def pair(n, first, second):
        return with_walker(with_walker(YARD, 20 + 5 * n, 30, first), 300 - 5 * n, 130, second)

    frames = [YARD] * 4 + [pair(n, RED, BLUE) if n < 20 else pair(n, GREEN, RED) for n in range(40)]
    spans = [(track.path[0][0], track.path[-1][0]) for track in Watched(frames).tracks]
    assert len(spans) == 4 and all(end < 2.45 or start > 2.35 for start, end in spans)


def lit(factor, window=np.s_[:, :]):
    rgb = YARD.astype(float)
    rgb[window] *= factor
    return rgb.clip(0, 255).astype(np.uint8)


def swaying(n):
    rgb, leaves = YARD.copy(), cv2.resize(yard(96, 96, 1), (120, 120)) // np.uint8([3, 1, 4])
    x = 10 + round(4 * np.sin(n * 0.9))
    rgb[:100, :100] = leaves[10:110, x : x + 100]
    return rgb


INFRARED = cv2.cvtColor(cv2.transform(YARD, np.array([[1.3, 0.2, -0.3]])), cv2.COLOR_GRAY2RGB)
NOTHING = {
    "shadow": lambda n: lit(0.7, np.s_[80:140, 5 * n : 5 * n + 50]),
    "deep shadow": lambda n: lit(0.4, np.s_[80:140, 5 * n : 5 * n + 50]),
    "dusk": lambda n: lit(1 - n / 100),
    "light switch": lambda n: lit(1 if n < 30 else 0.4),
    "lamp": lambda n: lit(1 if n < 30 else 1.5, np.s_[60:160, 100:220]),
    "infrared": lambda n: YARD if n < 30 else INFRARED,
    "clock": lambda n: with_clock(YARD, 57 + n / 10),
    "tree": swaying,
    "tremble": lambda n: np.roll(YARD, n % 2, axis=1),
}


@pytest.mark.parametrize("name", NOTHING)
def test_what_is_no_thing_starts_no_track(name):
    watched = Watched([NOTHING[name](n) for n in range(70)])
    assert not watched.tracks and not watched.moving


def test_only_a_changed_scene_is_new():
    scenes = {
        name: Watched([NOTHING[name](n) for n in range(70)]).scenes for name in ("clock", "light switch")
    }
    assert scenes == {"clock": 1, "light switch": 2}


def test_a_camera_that_pans_is_noticed_and_tracks_again_once_it_rests():
    wide = yard(800)
    panning = [wide[:, 6 * n : 6 * n + 384] for n in range(40)]
    watched = Watched(panning)
    assert watched.moving > 0.8 and not watched.tracks
    assert len(Watched(panning + panning[-1:] * 20 + crossing(scene=panning[-1])).tracks) == 1


def test_nothing_is_seen_in_an_ignored_box():
    assert not Watched(crossing(), ignore=[(0, 90, 384, 80)]).tracks


def test_an_eager_watcher_has_a_whole_view_within_half_a_second():
    frames = crossing(step=6)
    first = next(view for view in next(iter(Watched(frames, eager=True).views.values())) if view.whole)
    assert first.time - 0.8 <= 0.5  # it is wholly in view from the eighth frame


def test_cars_in_a_column_are_several_things_but_a_person_in_pieces_is_one():
    cars, person = np.zeros((2, 100, 40), np.uint8)
    cars[:28] = cars[35:63] = cars[70:] = 1
    person[:45, 5:35] = person[52:, 8:32] = 1
    assert [len(things_in(blob_in(mask))) for mask in (cars, person)] == [3, 1]


def test_a_drawn_box_means_the_thing_and_not_what_is_behind_it():
    def look(scene, clothes, height):
        rgb = with_walker(scene, 100, 50, clothes, height)
        return signature(figure_in(rgb[window_of(widened(box(100, 50, height)), rgb.shape)]))

    elsewhere = yard(seed=5) // np.uint8([2, 1, 2])
    query = look(YARD, RED, 60)
    assert query @ look(elsewhere, RED, 100) > 0.8 > 0.6 > query @ look(YARD, BLUE, 60)
