import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.ndimage import map_coordinates

from edgewise.vision.thumbnails.candidate_boxes import choose_boxes, region_boxes
from edgewise.vision.thumbnails.templates import (
    best_poses,
    box_poses,
    layouts,
    make_template,
    make_thumbnail,
    pose_box,
    templates_at,
)

BOX = np.array([[0.25, 0.125, 0.5, 0.5]])


@given(st.integers(0, 2**32 - 1))
def test_sampling_is_bilinear_and_keeps_to_the_picture(photos, seed):
    thumbnail = make_thumbnail(photos["coffee"])
    pose = np.random.default_rng(seed).uniform(-1, 1.5, (2, 3))
    v, u = (np.mgrid[:12, :12].reshape(2, -1) + 0.5) / 12 - 0.5
    x, y = pose @ [u, v, np.ones(144)] * 40 - 0.5
    expected = map_coordinates(thumbnail.luma.astype(float), [y, x], order=1, mode="nearest")
    assert templates_at(thumbnail, pose[None])[0, 0] == pytest.approx(expected, abs=0.5)


def test_a_rough_box_moves_onto_a_darkened_crop(photos):
    rgb = photos["astronaut"]
    template = make_template((rgb[64:320, 128:384] * 0.8).astype(np.uint8))
    starts = box_poses(np.array([[0, 0, 1, 1], [0.2, 0.15, 0.5, 0.55]]))
    thumbnails = [make_thumbnail(each) for each in (photos["coffee"], rgb)]
    (unrelated, _), (likeness, pose) = best_poses(template, thumbnails, [starts, starts])
    assert likeness > 0.9
    assert pose_box(pose) == pytest.approx(BOX[0], abs=0.03)
    assert unrelated < 0.6
    assert layouts(template[None])[0] @ layouts(templates_at(make_thumbnail(rgb), box_poses(BOX)))[0] > 0.97


def test_a_flat_query_is_like_nothing():
    flat = np.full((50, 50, 3), 90, np.uint8)
    assert best_poses(make_template(flat), [make_thumbnail(flat)], [box_poses(BOX)])[0][0] < 0.01


def test_a_turned_square_keeps_its_box_and_boxes_stay_inside():
    turned = np.array([[0.3, -0.4, 0.5], [0.4, 0.3, 0.9]])
    assert pose_box(turned) == pytest.approx((0.25, 0.65, 0.5, 0.35))


def test_spots_take_turns_and_skip_repeats_and_specks():
    labels = np.zeros((10, 10), np.uint8)
    labels[6:9, 1:3] = 1
    others = np.array(
        [[0.5, 0.1, 0.4, 0.4], [0.51, 0.1, 0.4, 0.4], [0.2, 0.2, 0.01, 0.3], [0.1, 0.1, 0.2, 0.2]]
    )
    chosen = choose_boxes([others, region_boxes(labels)], limit=9)
    assert chosen == pytest.approx(np.array([[0, 0, 1, 1], others[0], [0.1, 0.6, 0.2, 0.3], others[3]]))
