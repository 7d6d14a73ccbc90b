import cv2
import numpy as np
import pytest

from edgewise.analysis.feature import Analysis
from edgewise.analysis.features import regions
from edgewise.analysis.profiles import make_recipe
from edgewise.errors import InvalidInputError
from edgewise.training.regions import LEAST_PICTURES, train_appearance, train_region_codebook


@pytest.fixture(scope="module")
def crops(photos, tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("crops"), np.random.default_rng(0)
    for number in range(LEAST_PICTURES):
        top, left = rng.integers(0, 200, 2)
        rgb = list(photos.values())[number % len(photos)]
        cv2.imwrite(str(folder / f"{number}.png"), rgb[top : top + 96, left : left + 96, ::-1])
    return sorted(folder.iterdir())


def test_trained_models_take_the_place_of_the_shipped_ones(crops, photos, tmp_path):
    train_region_codebook(crops[:20], tmp_path / "region_codebook.npz")
    train_appearance(crops, tmp_path / "appearance.npz")
    own, shipped = (
        Analysis.from_rgb(photos["coffee"], make_recipe("classic", model_folders=folders))
        for folders in ((tmp_path,), ())
    )
    for feature, squared_length in ((regions.bag_of_regions, 1), (regions.appearance_vector, 4)):
        assert own[feature] @ own[feature] == pytest.approx(squared_length, abs=0.01)
        assert not np.allclose(own[feature], shipped[feature], atol=0.01)


@pytest.mark.parametrize("train", [train_region_codebook, train_appearance])
def test_too_few_pictures_are_refused(train, crops, tmp_path):
    with pytest.raises(InvalidInputError, match="pictures"):
        train(crops[:2], tmp_path / "model.npz")
