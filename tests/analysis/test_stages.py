import cv2
import numpy as np
import pytest

from edgewise import RecipeError
from edgewise.analysis.feature import Analysis
from edgewise.analysis.profiles import make_recipe
from edgewise.analysis.stages import STAGES, families_of, outputs, run_stages
from edgewise.imaging.working import encode_working
from edgewise.v1.pipeline_pb2 import Picture

RECIPE = make_recipe("classic")


def awkward_pictures():
    random = np.random.default_rng(0)
    text = np.full((640, 640, 3), 255, np.uint8)
    for y in range(10, 640, 11):
        cv2.putText(text, "the quick brown fox jumps " * 5, (0, y), cv2.FONT_HERSHEY_SIMPLEX, 0.4, (0, 0, 0))
    noise = random.integers(0, 2, (640, 640, 3), dtype=np.uint8) * 255
    return {
        "noise": noise,
        "text": text,
        "strip": noise[:3],
        "dot": noise[:1, :1],
        "blank": np.zeros_like(noise),
    }


@pytest.mark.parametrize("name", ["astronaut", *awkward_pictures()])
def test_stage_by_stage_equals_all_at_once_in_messages_that_kafka_takes(name, photos):
    picture = first = Picture(
        jpeg=encode_working((photos | awkward_pictures())[name]), recipe=RECIPE.to_json()
    )
    for stage in STAGES:
        picture = Picture.FromString(run_stages(picture, [stage]).SerializeToString())
        assert picture.ByteSize() < 800_000
    assert picture.features == run_stages(first).features and not picture.jpeg


def test_no_stage_computes_again_what_an_earlier_one_sent_on(photos, monkeypatch):
    computed, compute = [], Analysis._missing
    monkeypatch.setattr(
        Analysis, "_missing", lambda frame, feature: computed.append(feature.name) or compute(frame, feature)
    )
    picture = Picture(jpeg=encode_working(photos["coffee"]), recipe=RECIPE.to_json())
    for stage in STAGES:
        picture = run_stages(picture, [stage])
    carried = {feature.name for stage in STAGES for feature in outputs(families_of(picture, RECIPE), stage)}
    assert sorted(name for name in computed if name in carried) == sorted(carried)


def test_a_recipe_with_an_unknown_model_or_parameter_is_refused():
    for old, new in ((RECIPE.models["edges"], "0" * 16), ("regions.cells", "regions.future")):
        with pytest.raises(RecipeError, match="edgewise reindex"):
            run_stages(Picture(recipe=RECIPE.to_json().replace(old, new)))
