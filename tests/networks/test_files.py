import os
import shutil
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from edgewise.errors import RecipeError
from edgewise.networks import fetch_network
from edgewise.networks.dinov2 import DINOV2_SMALL, GRAPH
from edgewise.networks.files import built_file, source_file
from edgewise.samples import PHOTOS
from tests.network import require_weights


@pytest.fixture(scope="module")
def weights():
    return require_weights()


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("EDGEWISE_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def models(tmp_path, weights):
    (tmp_path / "models").mkdir()
    (tmp_path / "models" / "model.safetensors").symlink_to(weights)
    return tmp_path / "models"


@pytest.fixture
def offline(tmp_path, cache):
    """Runs Python with empty caches, and with a hub that refuses connections."""

    def run(*arguments):
        hub = {"HF_ENDPOINT": f"http://127.0.0.1:{closed.getsockname()[1]}", "NO_PROXY": "127.0.0.1"}
        environment = os.environ | hub | {"HF_HUB_CACHE": str(tmp_path / "hub")}
        return subprocess.run([sys.executable, *arguments], env=environment, capture_output=True, text=True)

    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        yield run


def test_offline_a_new_index_says_what_to_do_and_stays_free_to_be_classic(offline, tmp_path):
    command = "-m", "edgewise_services.cli", "index", min(PHOTOS.glob("*.jpg")), "--data", tmp_path / "data"
    failed = offline(*command)
    assert failed.returncode != 0
    assert all(remedy in failed.stderr for remedy in ("--profile classic", "--models", "EDGEWISE_MODELS"))
    assert "Traceback" not in failed.stderr
    assert offline(*command, "--profile", "classic").returncode == 0


def test_a_folder_stands_in_for_the_hub_and_then_the_cache_is_enough(offline, models, cache):
    graph = Path(offline("-m", "edgewise.networks", "--profile=deep", models).stdout.strip())
    assert graph.parent == cache
    graph.with_suffix(".lock").unlink(missing_ok=True)
    shutil.rmtree(cache / "downloads")
    assert offline("-m", "edgewise.networks", "--profile=deep").stdout.strip() == str(graph)
    assert list(cache.iterdir()) == [graph]


def test_other_weights_are_refused(tmp_path, cache):
    (tmp_path / "dinov2-small").mkdir()
    (tmp_path / "dinov2-small" / "model.safetensors").write_bytes(b"cut off")
    with pytest.raises(RecipeError, match=r"dinov2-small/model\.safetensors is not .* SHA-256"):
        fetch_network(folders=(tmp_path,))
    assert not list(cache.glob("*.onnx"))


def test_the_right_weights_are_found_beside_others(tmp_path, models):
    (tmp_path / "model.safetensors").write_bytes(b"another network")
    assert source_file(DINOV2_SMALL, folders=(tmp_path, models)).parent == models


def test_callers_that_start_together_build_once(models, cache):
    builds = []

    def write(weights, path):
        builds.append(weights)
        time.sleep(0.2)
        path.write_bytes(b"graph")

    graph = GRAPH._replace(write=write)
    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(lambda _: built_file(graph, [models]).read_bytes(), range(4))) == {b"graph"}
    assert len(builds) == 1


def test_a_cache_that_cannot_be_written_names_its_variable(cache):
    cache.write_text("a file is in the way")
    with pytest.raises(RecipeError, match="EDGEWISE_CACHE"):
        fetch_network()


def test_an_unknown_network_is_named():
    with pytest.raises(RecipeError, match="'resnet'"):
        fetch_network("resnet")
