"""Runs containers as plain processes. Each has a loopback address of its own, so ports stay as written."""

import random
import re
import subprocess
from contextlib import ExitStack
from pathlib import Path
from urllib.parse import urlsplit

import grpc
import httpx
import yaml
from grpc_health.v1 import health_pb2, health_pb2_grpc

from deploy.broker import Broker
from deploy.processes import Process, free_port, listens
from tests import postgres
from tests.deploy import image
from tests.deploy.rendered import DEPLOY
from tests.programs import require_program

# What numba finds when it asks about the machine, so that this node is not the one that built the image.
_ANOTHER_CPU = """
import llvmlite.binding as llvm
llvm.get_host_cpu_name = lambda: "another-cpu"
llvm.get_host_cpu_features = lambda: llvm.targets.FeatureMap({"sse2": True})
"""


class Node(ExitStack):
    """`root` holds the image. `addresses` maps "host:port" to where that server really is."""

    def __init__(self, folder, root, containers):
        super().__init__()
        self.folder, self.containers, self.addresses, self.processes = folder, containers, {}, {}
        self._root = root
        network = "127.{}.{}".format(*random.SystemRandom().sample(range(1, 255), 2))
        self.hosts = {name: f"{network}.{number}" for number, name in enumerate(containers, 1)}
        (folder / "sitecustomize.py").write_text(_ANOTHER_CPU)

    def path(self, container, path):
        for mount, volume in (container.writable | container.read_only).items():
            if Path(path).is_relative_to(mount):
                (place := self.folder / volume).mkdir(exist_ok=True)
                place.chmod(0o777 if mount in container.writable else 0o755)
                return place / Path(path).relative_to(mount)
        return self._root / path[1:]

    def local(self, container, text):
        """`text` with its hosts and paths mapped."""
        text = re.sub(r"0\.0\.0\.0|127\.0\.0\.1", self.hosts[container.name], text)
        text = re.sub(r"\b([a-z]+)(?:\.edgewise\.svc)?:(\d+)", self._address, text)
        return re.sub(r"(?:^|(?<==))/[^:]*", lambda found: str(self.path(container, found[0])), text)

    def start_service(self, name):
        self._start(name, *self._in_image(self.containers[name], self.containers[name].command))

    def execute(self, name, *arguments):
        """As `kubectl exec NAME -- edgewise ...` would."""
        command, environment = self._in_image(self.containers[name], arguments)
        done = subprocess.run(command, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def start_kafka(self):
        """Kafka's image turns its variables into properties in this way."""
        container = self.containers["kafka"]
        properties = {
            name.removeprefix("KAFKA_").lower().replace("_", "."): self.local(container, value)
            for name, value in container.environment.items()
            if not name.endswith("_OPTS")
        }
        broker = self.processes["kafka"] = Broker(self.folder / "kafka", properties=properties)
        self.callback(broker.kill)
        broker.start()

    def start_seaweedfs(self):
        """On other ports, since it names sockets in /tmp after them."""
        container, host = self.containers["seaweedfs"], self.hosts["seaweedfs"]
        ports = {port: free_port() for port in re.findall(r"port=(\d+)", " ".join(container.command))}
        self.addresses |= {f"seaweedfs:{port}": f"{host}:{other}" for port, other in ports.items()}

        def command(words):
            moved = (
                re.sub(r"\d{4}", lambda found: str(ports.get(found[0], found[0])), word) for word in words
            )
            return [self.local(container, word) for word in moved]

        environment = container.environment | {
            "PATH": f"{Path(require_program('weed')).parent}:/usr/bin:/bin"
        }
        server = self._start(
            "seaweedfs", [*command(container.command), "-volume.minFreeSpace=100MiB"], environment
        )
        server.wait_until(lambda: listens(ports[str(container.spec["ports"][0]["containerPort"])], host))
        hook = command(container.spec["lifecycle"]["postStart"]["exec"]["command"])
        self._start("bucket", hook, environment)

    def start_postgres(self):
        """PostgreSQL's image makes a user, and a database of the same name, from its variables."""
        environment = self.containers["postgres"].environment
        assert (environment["POSTGRES_USER"], environment["POSTGRES_PASSWORD"]) == (
            postgres.USER,
            postgres.PASSWORD,
        )
        address = urlsplit(self.enter_context(postgres.Postgres()).new_database(postgres.USER))
        self.addresses["postgres:5432"] = f"{address.hostname}:{address.port}"

    def start_prometheus(self, key):
        """With the shipped configuration. Its DNS look-ups become the answers that they would get."""
        settings = yaml.safe_load((DEPLOY / "prometheus" / "prometheus.yaml").read_text())
        (job,) = settings["scrape_configs"]
        (look_up,) = job.pop("dns_sd_configs")
        job["static_configs"] = [
            {"targets": [f"{self.hosts[name]}:{look_up['port']}"], "labels": {"__meta_dns_name": name}}
            for name in look_up["names"]
        ]
        job["authorization"] = {"credentials": key}
        settings["global"] = {"scrape_interval": "2s", "evaluation_interval": "2s"}
        settings["rule_files"] = [str(DEPLOY / "prometheus" / name) for name in settings["rule_files"]]
        (path := self.folder / "prometheus.yaml").write_text(yaml.safe_dump(settings))
        self.addresses["prometheus"] = address = f"127.0.0.1:{free_port()}"
        options = [
            f"--config.file={path}",
            f"--web.listen-address={address}",
            f"--storage.tsdb.path={path}.data",
        ]
        self._start("prometheus", [require_program("prometheus"), *options], {})

    def ask_prometheus(self, path, **parameters):
        url = f"http://{self.addresses['prometheus']}/api/v1/{path}"
        return (
            httpx.get(url, params=parameters, timeout=60, trust_env=False).raise_for_status().json()["data"]
        )

    def passes(self, name, probe):
        """As the kubelet asks: no key, and no TLS."""
        with grpc.insecure_channel(
            f"{self.hosts[name]}:{probe['port']}", [("grpc.enable_http_proxy", 0)]
        ) as line:
            request = health_pb2.HealthCheckRequest(service=probe.get("service", ""))
            try:
                answer = health_pb2_grpc.HealthStub(line).Check(request, 10)
            except grpc.RpcError:
                return False
        return answer.status == answer.SERVING

    def _in_image(self, container, arguments):
        chosen = image.ENVIRONMENT | {"HOME": "/", "TMPDIR": "/tmp"} | container.environment
        environment = {name: self.local(container, value) for name, value in chosen.items()}
        environment["PATH"] = environment["PATH"].replace("$PATH", "/usr/bin:/bin")
        environment["PYTHONPATH"] = str(self.folder)
        inside = ["env", "--chdir", self.path(container, container.working_dir), *image.ENTRYPOINT]
        return [*image.as_user(container.user or image.USER), *inside, *arguments], environment

    def _start(self, name, command, environment):
        process = self.processes[name] = Process(command, self.folder / f"{name}.log", environment)
        self.callback(process.kill)
        process.start()
        return process

    def _address(self, found):
        name, port = found.groups()
        return self.addresses.get(f"{name}:{port}") or f"{self.hosts[name]}:{port}"
