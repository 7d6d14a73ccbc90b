import json

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import edgewise
from benchmarks.crops import make_copy, overlap, recompress
from edgewise.analysis.feature import Analysis
from edgewise.analysis.profiles import make_recipe, views
from edgewise.analysis.stages import STAGES, run_stages
from edgewise.client.arguments import read_query
from edgewise.engine.query.gallery import StoredGallery
from edgewise.errors import InvalidInputError, RecipeError
from edgewise.imaging.decode import decode
from edgewise.models import load_model, shipped_model
from edgewise.retrieval.deep import METHODS
from edgewise.retrieval.deep.neighbours import shared_scores
from edgewise.retrieval.deep.photo import SURE
from edgewise.retrieval.modes import method_for
from edgewise.samples import PHOTOS, QUERIES
from edgewise.training.network import train_network
from edgewise.v1.pipeline_pb2 import Picture
from edgewise.vision.vectors import unit
from tests.network import require_weights
from tests.pictures import CAT, ODD_PICTURES
from tests.stores import stored_images

every_method = pytest.mark.parametrize(
    ("mode", "method"), [(mode, name) for mode in METHODS for name in METHODS[mode]]
)


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    require_weights()
    folder = tmp_path_factory.mktemp("deep")
    for name, rgb in ODD_PICTURES.items():
        cv2.imwrite(str(folder / f"{name}.png"), rgb)
    with edgewise.Index(folder / "data", "deep", workers=1) as index:
        assert all(result.ok for result in index.add([PHOTOS, *folder.glob("*.png")]))
        yield index


def sample(name):
    return min(PHOTOS.glob(f"{name}*.jpg"))


def test_text_is_refused_with_the_way_to_get_it(index):
    assert index.status().modes == ["photo", "object", "sketch"]
    with pytest.raises(RecipeError, match=r"deep profile.*edgewise reindex --profile full"):
        index.search(text="a cat")


@pytest.mark.parametrize("parameters", [{"network.patches": 10**6}, {"network.kept_share": 0}])
def test_an_effort_that_cannot_work_is_refused(index, parameters):
    with pytest.raises(InvalidInputError, match=r"network\.\w+ must be from"):
        index.reindex(parameters=parameters)


def test_a_photo_finds_its_kind_well_ahead_of_the_rest(index):
    hits = index.search(QUERIES / "cat.jpg")
    assert ["/cat" in hit.name for hit in hits[:5]] == [True] * 4 + [False]
    assert hits[3].score > 0.6 > 0.3 > hits[4].score


@pytest.mark.parametrize(
    ("mode", "method"), [(mode, name) for mode in ("photo", "object") for name in METHODS[mode]]
)
def test_an_exact_copy_comes_first(index, mode, method):
    best, second = index.search(sample("coffee"), mode, 2, method=method)
    assert best.name == str(sample("coffee"))
    assert best.score == 1 > second.score


@pytest.mark.parametrize("method", METHODS["photo"])
def test_each_photo_method_knows_a_thing_that_no_digest_or_colour_gives_away(index, method):
    for name in ("cat", "coffee", "rocket"):
        grey_and_mirrored = np.dstack([decode(PHOTOS / f"{name}.jpg").pixels[:, ::-1, 1]] * 3)
        hits = index.search(grey_and_mirrored, limit=99, method=method)
        own, other = (
            [hit.score for hit in hits if (f"/{name}" in hit.name) == kind] for kind in (True, False)
        )
        assert 1 > max(own) > max(other) + 0.1, name


@pytest.mark.parametrize(("mode", "query"), [("photo", QUERIES / "cat.jpg"), ("sketch", CAT)])
def test_an_alerts_score_does_not_depend_on_the_rest_of_its_batch(index, mode, query):
    generation, keys = index.engine.backend.generations.active(), [each.key for each in stored_images(index)]
    analysis = Analysis.from_rgb(read_query(query, mode == "sketch", None), generation.recipe)

    def scores(among):
        gallery = StoredGallery(generation, among=among, pairwise=True)
        return {
            each.id: each.score for each in method_for(generation.recipe, mode)(analysis, gallery, len(among))
        }

    assert scores(keys) == pytest.approx({key: scores([key])[key] for key in keys})


def test_an_edited_copy_scores_enough_for_an_alert(index):
    copy = make_copy(decode(sample("coffee")).pixels, np.random.default_rng(1))
    hits = index.search(copy, limit=30, min_score=SURE)
    assert hits[0].name == str(sample("coffee"))
    assert all("/coffee" in hit.name for hit in hits)


def test_a_crop_finds_its_photo_and_its_place(index):
    rgb = decode(sample("cat")).pixels
    x, y, width, height = box = [side // part for part in (5, 2) for side in rgb.shape[1::-1]]
    hits = index.search(recompress(rgb[y : y + height, x : x + width], 70), "object")
    found = next(hit for hit in hits[:4] if hit.name == str(sample("cat")))
    assert overlap(found.box, box) > 0.8
    assert found.score > 0.6 > hits[4].score


def test_the_network_finds_and_places_what_keypoints_cannot(tmp_path, photos):
    require_weights()
    scene, box = photos["rocket"].copy(), (380, 30, 240, 160)
    scene[30:190, 380:620] = cv2.resize(photos["chelsea"], box[2:], interpolation=cv2.INTER_AREA)
    mirrored_and_grey = np.dstack([photos["chelsea"][:, ::-1, 1]] * 3)
    with edgewise.Index(tmp_path, "deep", workers=1) as index:
        assert index.search(mirrored_and_grey) == index.search(CAT, "sketch") == []
        wanted, *_ = index.add([scene, photos["rocket"], photos["coffee"]])
        best, second, _ = index.search(mirrored_and_grey, "object")
    assert best.id == wanted.id
    assert best.parts["network"] > 2 * second.score
    assert overlap(best.box, box) > 0.4


def test_a_drawing_of_a_cat_finds_the_cats(index):
    assert all("/cat" in hit.name for hit in index.search(CAT, "sketch", 4))


@every_method
def test_scores_are_in_range_and_their_parts_add_up(index, mode, method):
    for query in (
        [CAT, [[(0, 0), (600, 2)]]] if mode == "sketch" else [ODD_PICTURES["white"], ODD_PICTURES["strip"]]
    ):
        hits = index.search(query, mode, 30, method=method)
        assert len(hits) == len(index)
        for hit in hits:
            assert 0 <= hit.score <= 1
            assert sum(hit.parts.values()) == pytest.approx(hit.score, abs=1e-5)
            assert hit.box is None or (mode != "photo" and hit.box.x + hit.box.width <= hit.width)


def test_services_make_what_the_embedded_engine_makes_and_it_fits_the_budget(photos):
    require_weights()
    recipe = make_recipe("deep")
    frame = Analysis.from_rgb(photos["coffee"], recipe)
    passed = picture = Picture(jpeg=frame.jpeg, recipe=recipe.to_json())
    for stage in STAGES:
        passed = run_stages(passed, [stage])
    assert passed.features == run_stages(picture).features
    assert passed.features.ByteSize() < 64_000
    assert views(recipe)["network"](frame).shape == frame.rgb.shape


def test_training_makes_a_model_like_the_shipped_one(tmp_path):
    require_weights()
    (tmp_path / "cat.json").write_text(json.dumps([np.array(stroke).tolist() for stroke in CAT]))
    train_network([sample("cat"), sample("coffee")], [tmp_path / "cat.json"], tmp_path / "network.npz")
    trained, shipped = load_model(tmp_path / "network.npz"), shipped_model("network")
    assert {name: a.shape for name, a in trained.items()} == {name: a.shape for name, a in shipped.items()}
    assert unit(trained["drawing_mean"]) @ unit(shipped["drawing_mean"]) > 0.3


@given(st.integers(1, 40), st.integers(0, 1000))
def test_sharing_never_makes_a_score_that_no_pair_earned(count, seed):
    random = np.random.default_rng(seed)
    scores, vectors = random.random(count), unit(random.normal(size=(count, 4)))
    shared = shared_scores(scores, vectors @ vectors.T)
    assert scores.min() - 1e-9 <= shared.min() <= shared.max() <= scores.max() + 1e-9


def test_neighbours_lift_their_like_and_strangers_keep_their_scores():
    vectors = np.eye(3)[[0, 0, 0, 1, 2]]
    shared = shared_scores(np.array([0.6, 0.6, 0.2, 0.3, 0.7]), vectors @ vectors.T)
    assert shared[2] > 0.5
    assert shared[3:] == pytest.approx([0.3, 0.7])
