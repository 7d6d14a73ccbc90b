import cv2
import numpy as np
import pytest
from scipy.io import savemat

from edgewise.errors import InvalidInputError
from edgewise.models import load_model
from edgewise.training.edges import train_edges
from edgewise.training.proposals import read_objects, train_proposals
from edgewise.vision.boxes import overlaps
from edgewise.vision.edges.forest import detect_edges
from edgewise.vision.grouping.proposals import lay_out_edges, propose_boxes
from tests.commands import run


def disc(seed):
    """A noisy picture of a disc, its outline and its box."""
    rng = np.random.default_rng(seed)
    x, y, radius = rng.integers((30, 30, 14), (66, 50, 26)).tolist()
    rgb = np.full((80, 96, 3), rng.integers(150, 230, 3), np.uint8)
    cv2.circle(rgb, (x, y), radius, rng.integers(0, 100, 3).tolist(), cv2.FILLED)
    outline = cv2.circle(np.zeros((80, 96), np.uint8), (x, y), radius, 1)
    return (
        rgb + rng.integers(0, 20, rgb.shape, np.uint8),
        outline,
        (x - radius, y - radius, 2 * radius, 2 * radius),
    )


@pytest.fixture
def folder(tmp_path):
    """Discs, labelled both as BSDS500 is and in a boxes.csv."""
    rows = ["path,x,y,width,height"]
    for kind in ("images", "groundTruth"):
        (tmp_path / kind / "train").mkdir(parents=True)
    for seed in range(10):
        rgb, outline, box = disc(seed)
        cv2.imwrite(str(tmp_path / f"images/train/{seed}.jpg"), rgb)
        people = np.array([[{"Boundaries": outline}]], object)
        savemat(tmp_path / f"groundTruth/train/{seed}.mat", {"groundTruth": people})
        rows.append(",".join(map(str, (f"images/train/{seed}.jpg", *box))))
    (tmp_path / "boxes.csv").write_text("\n".join(rows))
    return tmp_path


def test_a_forest_learns_outlines_and_its_seed_repeats_it(folder):
    for name in ("first.npz", "second.npz"):
        train_edges(folder, folder / name, trees=5, samples=5000, min_leaf=50)
    assert (folder / "first.npz").read_bytes() == (folder / "second.npz").read_bytes()

    rgb, outline, _ = disc(99)
    edges = detect_edges(rgb, load_model(folder / "first.npz"))
    near = cv2.dilate(outline, np.ones((5, 5), np.uint8)) > 0
    assert np.count_nonzero(edges[near] > 0.3) > 0.8 * outline.sum()
    assert edges[~near].max() < 0.3


def test_trees_that_never_split_still_make_a_forest(folder):
    train_edges(folder, folder / "edges.npz", trees=2, samples=100, min_leaf=1000)
    assert detect_edges(disc(0)[0], load_model(folder / "edges.npz")).max() < 0.5


def test_faulty_boundary_data_is_named(folder):
    with pytest.raises(InvalidInputError, match=r"no \.jpg"):
        train_edges(folder / "images", folder / "edges.npz")
    cv2.imwrite(str(folder / "images/train/3.jpg"), np.zeros((30, 30, 3), np.uint8))
    with pytest.raises(InvalidInputError, match=r"3\.jpg must be"):
        train_edges(folder, folder / "edges.npz")
    (folder / "groundTruth/train/2.mat").write_text("not MATLAB")
    with pytest.raises(InvalidInputError, match=r"2\.mat"):
        train_edges(folder, folder / "edges.npz")


def test_a_learned_score_puts_the_object_first(folder):
    run("train", "proposals", folder, "--out", folder / "models")
    rgb, _, box = disc(99)
    model = load_model(folder / "models" / "proposals.npz")
    best = propose_boxes(lay_out_edges(detect_edges(rgb)), rgb.shape, 3, model=model)
    assert overlaps(np.array([box]), best).max() > 0.6


def test_boxes_may_be_saved_by_a_spreadsheet(folder):
    table = folder / "boxes.csv"
    table.write_text(
        "Discs\r\nPath; X; Y; Width; Height\r\n\r\nimages\\train\\0.jpg;1;2;30;4.5\r\n", "utf-8-sig"
    )
    assert read_objects(folder)[folder / "images/train/0.jpg"].tolist() == [[1, 2, 30, 4.5]]
    for cell in ("4,5", "nan"):
        table.write_text(f"path;x;y;width;height\nimages/train/0.jpg;1;2;30;{cell}")
        with pytest.raises(InvalidInputError, match=f"line 2.*{cell}"):
            read_objects(folder)


def test_faulty_box_data_is_named(folder):
    with pytest.raises(InvalidInputError, match="no candidate"):
        train_proposals(folder, folder / "proposals.npz", skip=10)
    (folder / "images/train/0.jpg").unlink()
    with pytest.raises(InvalidInputError, match=r"0\.jpg"):
        train_proposals(folder, folder / "proposals.npz")
    (folder / "boxes.csv").write_text("path,x\na.jpg,1")
    with pytest.raises(InvalidInputError, match=r"boxes\.csv"):
        train_proposals(folder, folder / "proposals.npz")
