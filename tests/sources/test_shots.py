import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edgewise.errors import InvalidInputError
from edgewise.protocol.details import check_details
from edgewise.protocol.tracks import enters
from edgewise.sources.shots import Shot, ShotQueue
from edgewise.v1.image_pb2 import KIND_CROP, KIND_PICTURE, KIND_TRACK, Box, Image, Sighting, Step
from edgewise.vision.tracking.paths import MOST_STEPS, simplified


def shot(kind, time, track=0, view=0, jpeg=b"jpeg"):
    return Shot(jpeg, 64, 48, time, None, Image(kind=kind), track, view)


def emptied(queue):
    return [queue.take().time for _ in iter(queue.__bool__, False)]


def test_a_queue_keeps_every_crop_but_only_the_newest_frame_and_path():
    queue = ShotQueue()
    shots = [
        shot(KIND_PICTURE, 0),
        shot(KIND_TRACK, 1, track=1),
        shot(KIND_CROP, 2, track=1, view=1),
        shot(KIND_TRACK, 3, track=1, jpeg=b""),
        shot(KIND_CROP, 4, track=1, view=2),
        shot(KIND_TRACK, 5, track=1, jpeg=b""),
        shot(KIND_PICTURE, 6),
    ]
    assert sum(map(queue.put, shots)) == 1
    assert emptied(queue) == [6, 1, 2, 4, 5]


def test_a_full_queue_gives_up_the_oldest_and_counts_them():
    queue, large = ShotQueue(), bytes(10 << 20)
    assert sum(queue.put(shot(KIND_TRACK, number, number, jpeg=large)) for number in range(1, 6)) == 2
    assert emptied(queue) == [3, 4, 5]


@given(st.integers(0, 999), st.integers(1, 150))
def test_a_simplified_path_stays_close_to_every_box(seed, count):
    corners = np.random.default_rng(seed).normal(2, 3, (count, 2)).cumsum(axis=0)
    boxes, times = np.hstack([corners, corners + np.array([20, 50])]), np.arange(count) / 10
    kept_times, kept = zip(*simplified(list(zip(times, boxes, strict=True))), strict=True)
    drawn = np.column_stack([np.interp(times, kept_times, side) for side in np.array(kept).T])
    assert np.abs(drawn - boxes).max() <= 3.001 and len(kept) <= MOST_STEPS


@given(st.lists(st.tuples(st.integers(0, 100), st.integers(0, 100)), min_size=1, max_size=4))
def test_a_path_enters_a_zone_if_any_point_between_its_steps_does(centres):
    path = [Step(box=Box(x=x - 1, y=y - 1, width=2, height=2)) for x, y in centres]
    frame = Image(width=100, height=100, sighting=Sighting(path=path))
    along = np.linspace(0, len(centres) - 1, 3000)
    points = np.column_stack([np.interp(along, range(len(centres)), axis) for axis in np.array(centres).T])
    nearest = np.abs(points - 50).max(axis=1).min()
    if abs(nearest - 20) > 0.2:
        assert enters(frame, Box(x=0.3, y=0.3, width=0.4, height=0.4)) == (nearest < 20)


@pytest.mark.parametrize("box", [Box(), Box(x=float("nan"), width=5, height=5)])
def test_an_uploaded_sighting_needs_a_real_box(box):
    with pytest.raises(InvalidInputError, match="sighting"):
        check_details(Image(sighting=Sighting(box=box)))
