"""The overlays pass a real API server, and their parts fit together."""

import secrets
import subprocess
from contextlib import ExitStack
from functools import partial

import pytest
import yaml

from deploy.cluster import SERVICES
from deploy.processes import Process, free_port
from edgewise_services.runtime.cluster_settings import KafkaSettings
from edgewise_services.runtime.topics import LANES, Topics
from tests.deploy.rendered import COMPONENT, OVERLAYS, manifests, of_kind, output, pods
from tests.programs import require_program

CUSTOM_GROUPS = ("keda.sh/", "monitoring.coreos.com/")


@pytest.fixture(scope="module")
def apply(tmp_path_factory):
    """`kubectl apply` on a real API server, which has the namespace and so its pod security labels."""
    folder, token, port = tmp_path_factory.mktemp("kubernetes"), secrets.token_hex(16), free_port()
    store, peer = (f"http://127.0.0.1:{free_port()}" for _ in range(2))
    (folder / "tokens").write_text(f"{token},tests,1,system:masters\n")
    output("openssl", "genrsa", "-out", key := folder / "accounts.key", "2048")
    programs = {
        "etcd": {
            "data-dir": folder / "etcd",
            "listen-client-urls": store,
            "advertise-client-urls": store,
            "listen-peer-urls": peer,
            "unsafe-no-fsync": "true",
        },
        "kube-apiserver": {
            "etcd-servers": store,
            "bind-address": "127.0.0.1",
            "advertise-address": "127.0.0.1",
            "secure-port": port,
            "cert-dir": folder,
            "endpoint-reconciler-type": "none",
            "token-auth-file": folder / "tokens",
            "service-cluster-ip-range": "10.0.0.0/24",
            "service-account-issuer": "tests",
            "service-account-key-file": key,
            "service-account-signing-key-file": key,
        },
    }
    options = {
        "kubeconfig": "/dev/null",
        "cache-dir": folder / "cache",
        "server": f"https://127.0.0.1:{port}",
        "certificate-authority": folder / "apiserver.crt",
        "token": token,
    }

    def kubectl(*arguments, objects=()):
        command = [require_program("kubectl"), *flags(options), *arguments]
        return subprocess.run(command, input=yaml.safe_dump_all(objects), capture_output=True, text=True)

    with ExitStack() as stack:
        for name, chosen in programs.items():
            process = Process([require_program(name), *flags(chosen)], folder / f"{name}.log")
            stack.callback(process.kill)
            process.start()
        process.wait_until(lambda: kubectl("get", "--raw=/readyz").returncode == 0, 240)
        apply = partial(kubectl, "apply", "--filename=-", "--validate=strict", "--warnings-as-errors")
        assert apply(objects=of_kind(manifests("managed"), "Namespace").values()).returncode == 0
        yield partial(apply, "--dry-run=server")


def flags(options):
    return [f"--{name}={value}" for name, value in options.items()]


@pytest.mark.parametrize("with_components", [False, True])
@pytest.mark.parametrize("overlay", OVERLAYS)
def test_a_strict_dry_run_passes(apply, overlay, with_components):
    objects = manifests(overlay, OVERLAYS[overlay] if with_components else ())
    built_in = [each for each in objects if not each["apiVersion"].startswith(CUSTOM_GROUPS)]
    done = apply(objects=built_in)
    assert done.returncode == 0, done.stderr
    assert done.stdout.count("(server dry run)") == len(built_in)
    assert (len(built_in) < len(objects)) == with_components
    assert {each["metadata"].get("namespace") for each in objects if each["kind"] != "Namespace"} == {
        "edgewise"
    }


@pytest.mark.parametrize(
    ("right", "wrong", "complaint"),
    [("readinessProbe", "readynessProbe", "unknown field"), ("Root: true", "Root: false", "restricted")],
)
def test_the_dry_run_would_notice_a_mistake(apply, right, wrong, complaint):
    text = yaml.safe_dump(of_kind(manifests("managed"), "Deployment")["edge"])
    done = apply(objects=[yaml.safe_load(text.replace(right, wrong))])
    assert done.returncode != 0 and complaint in done.stderr


@pytest.mark.parametrize("overlay", OVERLAYS)
def test_each_service_has_its_objects_and_no_secret_is_shipped(overlay):
    objects = manifests(overlay, OVERLAYS[overlay])
    assert not of_kind(objects, "Secret")
    for name, pod in pods(objects).items():
        (container,), service = pod["spec"]["containers"], of_kind(objects, "Service")[name]["spec"]
        ports = {port["name"]: port["containerPort"] for port in container["ports"]}
        assert service["selector"] == {COMPONENT: pod["metadata"]["labels"][COMPONENT]}
        assert all(ports[port["targetPort"]] == port["port"] for port in service["ports"])
        assert container["resources"]["requests"].keys() == {"cpu", "memory"}
        assert "memory" in container["resources"]["limits"]
    budgets = of_kind(objects, "PodDisruptionBudget").values()
    assert {budget["spec"]["selector"]["matchLabels"][COMPONENT] for budget in budgets} == set(SERVICES)


@pytest.mark.parametrize("overlay", OVERLAYS)
def test_keda_watches_the_real_topics_and_can_reach_its_most_replicas(overlay):
    objects, kafka = manifests(overlay, OVERLAYS[overlay]), KafkaSettings()
    (settings,) = (each["data"] for name, each in of_kind(objects, "ConfigMap").items() if "settings" in name)
    scaled = [each["spec"] for each in of_kind(objects, "ScaledObject").values()]
    assert len(scaled) == 4
    for spec in scaled:
        stage = spec["scaleTargetRef"]["name"]
        assert "replicas" not in of_kind(objects, "Deployment")[stage]["spec"], "every apply would reset it"
        assert spec["maxReplicaCount"] <= int(settings["EDGEWISE_KAFKA__PARTITIONS"])
        for trigger, lane, most in zip(
            spec["triggers"], LANES, (kafka.max_live_lag, kafka.max_lag), strict=True
        ):
            watch = trigger["metadata"]
            assert watch["topic"] == watch["consumerGroup"] == Topics(kafka).read_by(stage, lane)
            assert watch["bootstrapServersFromEnv"] in settings
            assert int(watch["lagThreshold"]) * spec["maxReplicaCount"] < most
            assert all(isinstance(value, str) for value in watch.values())
            assert ("authenticationRef" in trigger) == ("EDGEWISE_KAFKA__SASL_MECHANISM" in settings)
