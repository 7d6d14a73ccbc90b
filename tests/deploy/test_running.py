"""The services run from the built image, as the rendered manifests and the Compose file start them."""

import json
import math
import re
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import httpx
import pytest

import edgewise
from deploy.cluster import SERVICES
from edgewise.samples import PHOTOS, QUERIES
from tests import postgres, qdrant
from tests.deploy import image, rendered
from tests.deploy.node import Node
from tests.footage import backdrop
from tests.network import require_weights
from tests.rtsp import RtspServer
from tests.waiting import PATIENCE_SECONDS, wait_until

pytestmark = pytest.mark.timeout(1_800)
KEYS = rendered.new_keys() | {"QDRANT_KEY": qdrant.KEY, "POSTGRES_PASSWORD": postgres.PASSWORD}


@contextmanager
def open_folder():
    """One that another user can enter, unlike pytest's."""
    with tempfile.TemporaryDirectory(prefix="edgewise-") as name:
        Path(name).chmod(0o755)
        try:
            yield Path(name)
        finally:
            image.set_writable(name, True)


@pytest.fixture(scope="module", params=["kubernetes", pytest.param("compose", marks=pytest.mark.slow)])
def platform(request):
    return request.param


@pytest.fixture(scope="module")
def root(platform):
    """The slow run also installs every dependency afresh, which shows that none is missing."""
    require_weights()
    with open_folder() as folder:
        image.build(folder, reuse_dependencies=platform == "kubernetes")
        yield folder


@pytest.fixture(scope="module")
def containers(platform):
    if platform == "kubernetes":
        return rendered.kubernetes_containers("self-contained", KEYS)
    containers = rendered.compose_containers(KEYS)
    for container in containers.values():  # Compose has no probes, so borrow them
        container.environment["EDGEWISE_HEALTH_PORT"] = "50050"
        container.spec = {"readinessProbe": {"grpc": {"port": 50050}}}
    containers["kafka"].environment.pop("EDGEWISE_HEALTH_PORT")
    return containers


@pytest.fixture(scope="module")
def node(containers, root):
    containers["search"].environment["EDGEWISE_PROFILE"] = "deep"  # as the image was built
    with open_folder() as folder, Node(folder, root, containers) as node:
        node.start_kafka()
        if "seaweedfs" in containers:
            node.start_seaweedfs()
        node.start_postgres()
        node.addresses["qdrant:6334"] = node.enter_context(qdrant.StandIn()).url.removeprefix("http://")
        camera = node.enter_context(RtspServer(folder)).publish("door", [backdrop(320, 180)], rate=2)
        example = (rendered.DEPLOY / "settings" / "example.toml").read_text()
        settings = node.path(containers["gateway"], "/etc/edgewise/edgewise.toml")
        settings.write_text(re.sub(r'rtsp://[^"]+', camera, example))
        for name in SERVICES:
            node.start_service(name)
        node.start_prometheus(KEYS["METRICS_KEY"])
        for name in SERVICES:
            probe = containers[name].spec["readinessProbe"]["grpc"]
            node.processes[name].wait_until(lambda name=name, probe=probe: node.passes(name, probe))
        yield node


@pytest.fixture(scope="module")
def client(node):
    with edgewise.Client(f"{node.hosts['gateway']}:50051", key=KEYS["WRITE_KEYS"]) as client:
        assert all(
            result.ok
            for result in client.add([PHOTOS / f"{name}.jpg" for name in ("cat", "coffee", "horse")])
        )
        wait_until(lambda: list(client.images(source="door")))
        yield client


def test_searches_are_answered(node, client):
    with edgewise.Client(f"{node.hosts['gateway']}:50051", key=KEYS["READ_KEYS"]) as reader:
        assert reader.search(QUERIES / "cat.jpg")[0].name.endswith("cat.jpg")
        assert reader.search(QUERIES / "spoon.jpg", "object")[0].name.endswith("coffee.jpg")
        assert reader.search([[(0, 0), (90, 0), (90, 60), (0, 60), (0, 0)]], "sketch")
    assert httpx.get(f"http://{node.hosts['gateway']}:8080/healthz", trust_env=False, timeout=60).is_success


def test_every_probe_passes(node):
    for name in SERVICES:
        for probe in (
            value["grpc"] for key, value in node.containers[name].spec.items() if key.endswith("Probe")
        ):
            assert node.passes(name, probe), (name, probe)


def test_the_services_are_not_root_and_cannot_change_the_image(node, root):
    for name in SERVICES:
        assert Path(f"/proc/{node.processes[name].pid}").stat().st_uid != 0
    writable = [*image.as_user(image.USER), "find", root, "-type", "d", "-writable"]
    assert subprocess.check_output(writable, cwd="/") == b""


def test_the_command_line_works_inside_a_container(node, client):
    node.containers["gateway"].environment["EDGEWISE_KEY"] = KEYS["READ_KEYS"]
    status = node.execute("gateway", "status", "--json", "--server", f"{node.hosts['gateway']}:50051")
    assert json.loads(status)["searchable"] >= 4


def test_the_dashboard_has_data(node, client):
    def work():
        """A rate needs some between two scrapes."""
        client.add(edgewise.Upload((PHOTOS / "coins.jpg").read_bytes(), f"coins {len(client)}"))
        client.search(QUERIES / "cat.jpg")

    assert without_data(node, rendered.dashboard_queries(), work) == []


def test_every_query_selects_series_that_the_services_export(node, client):
    client.search(QUERIES / "cat.jpg")
    queries = " ".join([*rendered.dashboard_queries(), *(rule["expr"] for rule in rendered.rules())])
    selectors = set(re.findall(r"(?:[\w:]*edgewise_[\w:]+|\bup\b)(?:{[^}]*})?", queries))
    selectors.remove("edgewise_output_up")  # there is no output here; tests/outputs reads that series
    if "seaweedfs" in node.containers:  # a bucket has no free space to report
        selectors.remove("edgewise_disk_free_bytes")
        wait_until(lambda: "edgewise_disk_free_bytes" in node.ask_prometheus("metadata"))
    assert without_data(node, sorted(selectors)) == []


def test_on_another_cpu_nothing_is_compiled(node, client, root):
    def kernels(folder):
        return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*.nb[ic]")}

    for mode in ("photo", "object", "sketch"):
        client.search(PHOTOS / "horse.jpg", mode)
    assert (built := kernels(root / image.PREFIX[1:] / "kernels"))
    for name in SERVICES:
        used = kernels(node.path(node.containers[name], "/tmp/kernels"))
        assert (
            sorted(path.name for path in built.keys() | used.keys() if built.get(path) != used.get(path))
            == []
        )
        assert "Compiling" not in node.processes[name].log.read_text()


def without_data(node, queries, work=lambda: None):
    """The queries that Prometheus still has no number for, after a long wait."""

    def has_data(query):
        found = node.ask_prometheus("query", query=query)["result"]
        return any(math.isfinite(float(series["value"][1])) for series in found)

    deadline = time.monotonic() + PATIENCE_SECONDS
    while (queries := [query for query in queries if not has_data(query)]) and time.monotonic() < deadline:
        work()
        time.sleep(0.5)
    return queries
