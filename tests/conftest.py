import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings
from hypothesis.internal.conjecture import providers
from xdist.scheduler import LoadFileScheduling

import edgewise
from edgewise.samples import PHOTOS
from edgewise_services.runtime.settings import Settings

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=30,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")
# Hypothesis also draws the constants of whatever source is imported by then, so a test's examples would
# change with the order of the files and with every edit. No public setting turns that off.
providers._get_local_constants = providers.Constants

#: These start first, so that parallel workers end together, on short tests.
LONGEST_FIRST = ("tests/cluster/", "tests/web/", "tests/deploy/", "tests/cli/", "tests/engine/")
#: One worker runs each of these whole, since its files share servers.
KEPT_TOGETHER = LONGEST_FIRST[:2]


def pytest_collection_modifyitems(items):
    items.sort(key=lambda item: [not item.nodeid.startswith(folder) for folder in LONGEST_FIRST])


class Scheduling(LoadFileScheduling):
    def _split_scope(self, nodeid):
        return next(filter(nodeid.startswith, KEPT_TOGETHER), super()._split_scope(nodeid))


def pytest_xdist_make_scheduler(config, log):
    return Scheduling(config, log)


@pytest.fixture(scope="session")
def data():
    """The research data sets, which the project may not ship."""
    folder = Path(os.environ.get("BENCHMARK_DATA", Path(__file__).parents[2] / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("the research data sets are not here: see docs/figures.md")
    return folder


@pytest.fixture(scope="session")
def photos():
    """Real photos that every machine has, by name."""
    from skimage import data

    return {name: getattr(data, name)() for name in ("astronaut", "chelsea", "coffee", "rocket")}


@pytest.fixture(scope="session", autouse=True)
def _no_user_settings():
    """A developer's own settings must never point a test at a real index."""
    with pytest.MonkeyPatch.context() as patch:
        for name in Settings.model_fields.keys() | {"config"}:
            patch.delenv(f"EDGEWISE_{name.upper()}", raising=False)
        yield


@pytest.fixture(scope="session", autouse=True)
def _no_full_profile_by_accident():
    """It is the default, and downloads 1.5 GB. A test names its profile, and its children fetch nothing."""
    import huggingface_hub.constants  # noqa: F401 (this process reads the variable before it is set)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("edgewise.engine.backend.DEFAULT_PROFILE", "(a test must name its new index's profile)")
        patch.setenv("HF_HUB_OFFLINE", "1")
        yield


@pytest.fixture(scope="session")
def samples_folder(tmp_path_factory):
    """A closed index of the sample photos, to copy."""
    folder = tmp_path_factory.mktemp("samples")
    with edgewise.Index(folder, "classic") as index:
        assert all(result.ok for result in index.add(PHOTOS))
    return folder


@pytest.fixture
def index(tmp_path):
    with edgewise.Index(tmp_path / "index", "classic", workers=1) as opened:
        yield opened
