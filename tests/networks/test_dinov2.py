from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import onnx
import pytest
from safetensors.numpy import load_file

from edgewise.analysis.features.network import STORED_EFFORT
from edgewise.networks import fetch_network, load_network
from edgewise.networks.dinov2 import FULL_EFFORT, Dinov2, Effort
from edgewise.networks.dinov2_graph import build_graph
from edgewise.vision.shapes.cutouts import cut_out
from edgewise.vision.vectors import unit
from tests.network import require_weights

HALVES = np.array([[0, 0, 0.5, 1], [0.5, 0, 0.5, 1]])


@pytest.fixture(scope="module")
def network():
    require_weights()
    return load_network()


@pytest.fixture(scope="module")
def unquantized(tmp_path_factory):
    path = tmp_path_factory.mktemp("graph") / "float.onnx"
    path.write_bytes(build_graph(load_file(require_weights()), {}))
    return Dinov2(path)


@pytest.fixture(scope="module")
def pictures(photos):
    """At sizes that the network takes as they are, each with the cosine that int8 must keep on it."""
    drawing = cv2.circle(np.full((224, 224, 3), 255, np.uint8), (100, 120), 70, (0, 0, 0), 2, cv2.LINE_AA)
    sizes = {"astronaut": (224, 224), "chelsea": (280, 182)}
    usual = [
        cv2.resize(cut_out(drawing), (224, 224)),
        *(cv2.resize(photos[name], sizes[name]) for name in sizes),
    ]
    return [(drawing, 0.9), *((rgb, 0.98) for rgb in usual)]


def cosines(first, second):
    return np.vecdot(unit(first), unit(second))


@pytest.mark.slow
def test_it_agrees_with_the_reference_implementation(network, unquantized, pictures):
    torch, transformers = pytest.importorskip("torch"), pytest.importorskip("transformers")
    reference = transformers.AutoModel.from_pretrained("facebook/dinov2-small")
    for rgb, int8_least in pictures:
        pixels = (rgb / 255 - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]
        with torch.inference_mode():
            batch = torch.tensor(pixels, dtype=torch.float32).permute(2, 0, 1)[None]
            expected = reference(batch).last_hidden_state[0].numpy()
        for ours, least in ((unquantized, 0.9999), (network, int8_least)):
            whole, _, patches = ours(rgb, HALVES)
            assert cosines(whole, expected[0]) > least
            assert cosines(patches.reshape(-1, 384), expected[1:]).mean() > least


def test_int8_stays_close_to_float(network, unquantized, pictures):
    for rgb, least in pictures:
        for ours, exact in zip(network(rgb, HALVES), unquantized(rgb, HALVES), strict=True):
            assert cosines(ours, exact).mean() > least


def test_no_two_weights_overflow_a_cpu_without_vnni(network):
    constants = map(onnx.numpy_helper.to_array, onnx.load(fetch_network()).graph.initializer)
    matrices = [array.astype(np.int16) for array in constants if array.dtype == np.int8]
    assert 255 * max(int(np.abs(rows[::2] + rows[1::2]).max()) for rows in matrices) < 2**15


def test_a_stored_pictures_quicker_pass_stays_close_to_a_querys(network, photos):
    stored = [network(rgb, HALVES, STORED_EFFORT) for rgb in photos.values()]
    asked = [network(rgb, HALVES) for rgb in photos.values()]
    alike = unit([each.whole for each in asked]) @ unit([each.whole for each in stored]).T
    assert alike.diagonal().min() > 0.8 and alike[~np.eye(len(photos), dtype=bool)].max() < 0.3
    for quick, exact in zip(stored, asked, strict=True):
        assert cosines(quick.boxes, exact.boxes).mean() > 0.75


def test_each_patch_gets_the_token_that_it_merged_into(unquantized, photos):
    exact, merged = (unquantized(photos["coffee"], effort=Effort(256, share)).patches for share in (1, 0.5))
    assert len(np.unique(merged.reshape(-1, 384), axis=0)) == round(exact[..., 0].size / 2)
    assert cosines(merged, exact).mean() > 0.85


def test_boxes_leave_the_rest_of_the_pass_as_it_was(unquantized, photos):
    plain, boxed = unquantized(photos["coffee"]), unquantized(photos["coffee"], HALVES)
    np.testing.assert_allclose(boxed.whole, plain.whole, atol=1e-2)
    np.testing.assert_allclose(boxed.patches, plain.patches, atol=1e-2)


def test_a_box_is_embedded_like_a_picture_of_its_content(network, photos):
    halves = [cv2.resize(photos[name], (300, 300)) for name in ("chelsea", "coffee")]
    both = network(np.hstack(halves), HALVES)
    alike = unit(both.boxes) @ unit([network(half).whole for half in halves]).T
    assert alike.diagonal().min() > 0.6
    assert max(alike[0, 1], alike[1, 0]) < 0.3


def test_threads_get_the_same_answers(network, photos):
    pictures = list(photos.values())
    with ThreadPoolExecutor(3) as pool:
        together = [tokens.whole for tokens in pool.map(network, pictures)]
    np.testing.assert_array_equal(together, [network(rgb).whole for rgb in pictures])


@pytest.mark.parametrize("shape", [(1, 1), (6, 640), (640, 6)])
@pytest.mark.parametrize("effort", [FULL_EFFORT, STORED_EFFORT])
def test_any_shape_costs_about_the_same_and_gives_finite_values(network, shape, effort):
    tokens = network(np.zeros((*shape, 3), np.uint8), np.array([[0.3, 0.3, 0, 0]]), effort)
    assert tokens.patches[..., 0].size == pytest.approx(effort.patches, rel=0.06)
    assert all(np.isfinite(part).all() for part in tokens)
