"""Every container's variables are real settings, and the network policies allow what those need."""

import os
import re
import subprocess
from unittest.mock import patch

import pytest

from deploy.cluster import SERVICES
from edgewise_services.runtime.settings import Settings
from tests.deploy import rendered
from tests.programs import require_program

KEYS = rendered.new_keys() | {"KAFKA_USERNAME": "edgewise", "KAFKA_PASSWORD": "a-password"}


def settings_of(container):
    with patch.dict(os.environ, container.environment, clear=True):
        return Settings()


@pytest.mark.parametrize("platform", [*rendered.OVERLAYS, "compose"])
def test_every_variable_is_a_setting(platform):
    is_compose = platform == "compose"
    containers = (
        rendered.compose_containers(KEYS) if is_compose else rendered.kubernetes_containers(platform, KEYS)
    )
    for name in SERVICES:
        assert containers[name].command == ["service", name]
        for variable in containers[name].environment.keys() - KEYS.keys():
            assert variable.removeprefix("EDGEWISE_").split("__")[0].lower() in Settings.model_fields
        settings = settings_of(containers[name])
        assert KEYS["METRICS_KEY"] in [key.get_secret_value() for key in settings.read_keys]
        assert settings.workers
        assert bool(settings.qdrant.key) == bool(settings.postgres.password) == (name == "search")


@pytest.mark.parametrize("overlay", rendered.OVERLAYS)
def test_a_service_reaches_what_it_needs_and_no_other_store(overlay):
    objects, containers = rendered.manifests(overlay), rendered.kubernetes_containers(overlay, KEYS)
    for name in SERVICES:
        settings = settings_of(containers[name])
        needs = {
            settings.kafka.servers: True,
            settings.search_server: True,
            settings.postgres.url: name == "search",
            settings.qdrant.url: name == "search",
            settings.s3.endpoint: name in ("gateway", "search"),
        }
        for address, needed in needs.items():
            host, port = re.search(r"([\w.]+?)(?:\.edgewise\.svc)?:(\d+)", address).groups()
            assert passes(objects, name, host, int(port)) == needed, (name, address)
    for name in rendered.pods(objects):
        assert not any(
            passes(objects, "elsewhere", name, port) for port in (50051, 8080, 9464, 9092, 5432, 6334, 8333)
        )


def passes(objects, source, target, port):
    """By the rules of network policies. A name that is no pod's lies outside the cluster."""
    labels = {name: pod["metadata"]["labels"] for name, pod in rendered.pods(objects).items()}
    policies = [each["spec"] for each in rendered.of_kind(objects, "NetworkPolicy").values()]

    def selects(selector, name):
        wanted = {key: [value] for key, value in selector.get("matchLabels", {}).items()}
        wanted |= {each["key"]: each["values"] for each in selector.get("matchExpressions", ())}
        return name in labels and all(labels[name].get(key) in values for key, values in wanted.items())

    def lets(name, direction, side, other):
        own = [
            each
            for each in policies
            if selects(each["podSelector"], name) and direction in each["policyTypes"]
        ]
        return not own or any(
            port in [each["port"] for each in rule["ports"]]
            and (
                side not in rule
                or any(selects(peer["podSelector"], other) for peer in rule[side] if "podSelector" in peer)
            )
            for policy in own
            for rule in policy.get(direction.lower(), ())
        )

    return lets(source, "Egress", "to", target) and lets(target, "Ingress", "from", source)


def test_compose_publishes_on_loopback_only_and_mounts_files_that_exist():
    services = rendered.compose(KEYS)["services"]
    assert services.keys() == {*SERVICES, "kafka", "postgres", "qdrant", "prometheus", "grafana"}
    assert {port["host_ip"] for each in services.values() for port in each.get("ports", ())} == {"127.0.0.1"}
    for volume in (volume for each in services.values() for volume in each.get("volumes", ())):
        assert volume["type"] == "volume" or (rendered.DEPLOY / volume["source"]).exists()


@pytest.mark.parametrize(
    "missing",
    ["WRITE_KEYS", "READ_KEYS", "METRICS_KEY", "POSTGRES_PASSWORD", "QDRANT_KEY", "GRAFANA_PASSWORD"],
)
def test_compose_has_no_default_for_a_secret(missing):
    require_program("docker-compose")
    with pytest.raises(AssertionError, match=f"{missing}.*new-keys.sh"):
        rendered.compose(KEYS | {missing: ""})


def test_new_keys_are_private_and_never_replace_old_ones(tmp_path):
    command = [rendered.DEPLOY / "new-keys.sh", path := tmp_path / "keys"]
    subprocess.run(command, check=True)
    first = path.read_text()
    assert path.stat().st_mode & 0o077 == 0
    assert len(set(re.findall(r"=(\w{40})\n", first))) == len(first.splitlines())
    path.write_text(older := re.sub(r"POSTGRES_PASSWORD=.*\n", "", first).rstrip())
    subprocess.run(command, check=True)
    assert re.fullmatch(rf"{older}\nPOSTGRES_PASSWORD=\w{{40}}\n", path.read_text())


def test_the_image_has_the_version_of_the_package():
    version = re.search(r'^version = "(.+)"', (rendered.ROOT / "pyproject.toml").read_text(), re.M)[1]
    for path in (
        "deploy/Dockerfile",
        "deploy/compose.yaml",
        "k8s/base/every-service.yaml",
        "docs/operations.md",
    ):
        assert set(re.findall(r"edgewise:(\d[\w.]*)", (rendered.ROOT / path).read_text())) == {version}, path
