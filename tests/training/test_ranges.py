import shutil

import numpy as np
import pytest

from edgewise.models import load_model, shipped_model
from edgewise.samples import PHOTOS
from tests.commands import run
from tests.network import require_towers


@pytest.mark.slow
@pytest.mark.timeout(900)
def test_calibrating_gives_ranges_like_the_shipped_ones(tmp_path):
    require_towers()
    (few := tmp_path / "photos").mkdir()
    for path in sorted(PHOTOS.iterdir())[::3]:
        shutil.copy(path, few)
    run("train", "ranges", few, "--out", tmp_path)
    for name in ("network_ranges", "image_ranges", "text_ranges"):
        trained, shipped = load_model(tmp_path / f"{name}.npz"), shipped_model(name)
        assert {key: rows.shape for key, rows in trained.items()} == {
            key: rows.shape for key, rows in shipped.items()
        }
        peaks = (np.hstack([model[key][1] for key in shipped]).astype(float) for model in (trained, shipped))
        assert np.corrcoef(*map(np.log, peaks))[0, 1] > 0.8
