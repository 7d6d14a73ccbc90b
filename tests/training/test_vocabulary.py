import numpy as np
import pytest

from edgewise.analysis.feature import Analysis
from edgewise.analysis.features import objects
from edgewise.analysis.features.keypoints import visual_words
from edgewise.analysis.profiles import make_recipe
from edgewise.errors import InvalidInputError, RecipeError
from edgewise.models import load_model, shipped_model
from edgewise.retrieval.verification import verify
from edgewise.training import vocabulary
from edgewise.training.vocabulary import train_vocabulary


@pytest.fixture
def small(monkeypatch):
    monkeypatch.setattr(vocabulary, "HALF_CENTROIDS", 32)
    monkeypatch.setattr(vocabulary, "_FEWEST_DESCRIPTORS", 300)
    monkeypatch.setattr(vocabulary, "_MOST_DESCRIPTORS", 600)


@pytest.mark.parametrize("kind", ["sift", "surf"])
def test_a_trained_vocabulary_takes_the_shipped_ones_place(small, photos, tmp_path, kind):
    path = train_vocabulary(iter(photos.values()), tmp_path / "models", kind)
    assert load_model(path).keys() == shipped_model("vocabulary").keys()
    recipe = make_recipe("classic", {"objects.keypoints": kind}, (path.parent,))
    objects.FAMILY.prepare(recipe)
    crop = Analysis.from_rgb(photos["astronaut"][30:450, 20:420], recipe)
    assert 0 < crop[visual_words].indices.max() < 32 * 32
    checks = verify(crop, [Analysis.from_rgb(photos[name], recipe) for name in ("astronaut", "coffee")])
    assert [check.verified for check in checks] == [True, False]


def test_training_is_repeatable(small, photos, tmp_path):
    first, second = (load_model(train_vocabulary(photos.values(), tmp_path / name)) for name in "ab")
    assert all(np.array_equal(first[name], second[name]) for name in first)


@pytest.mark.parametrize("copies", [0, 15])
def test_too_few_distinct_pictures_are_refused(photos, tmp_path, copies):
    with pytest.raises(InvalidInputError, match="add more photos"):
        train_vocabulary([photos["coffee"]] * copies, tmp_path)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("parameters", "error", "message"),
    [
        ({"objects.keypoints": "surf"}, RecipeError, "vocabulary is for 'sift'.*train vocabulary"),
        ({"objects.keypoints": "orb"}, InvalidInputError, "sift or surf"),
        ({"objects.keypoint_limit": 0}, InvalidInputError, "from 1 to 4000"),
    ],
)
def test_a_recipe_that_cannot_work_fails_before_any_picture(parameters, error, message):
    with pytest.raises(error, match=message):
        objects.FAMILY.prepare(make_recipe("classic", parameters))
