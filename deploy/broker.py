"""A real Apache Kafka broker on loopback. It needs Java 17 and, the first time, Maven to fetch its jars."""

import base64
import hashlib
import os
import shutil
import subprocess
import tempfile
import uuid
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, Self

from filelock import FileLock

from deploy.processes import LaunchError, Process, free_port

_PINS = Path(__file__).parent / "kafka"
_CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "edgewise"
_COPY_JARS = "org.apache.maven.plugins:maven-dependency-plugin:3.6.1:copy-dependencies"
# The quick compiler and the serial collector leave the cores to the services.
_JAVA_OPTIONS = ("-Xmx512m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData")
_STARTED = "Kafka Server started"


class Seat(NamedTuple):
    """A node's place in a cluster whose nodes are all both broker and controller."""

    cluster_id: str
    node_id: int
    controller_ports: Mapping[int, int]

    @classmethod
    def in_new_cluster(cls, size: int) -> list[Self]:
        cluster_id = base64.urlsafe_b64encode(uuid.uuid4().bytes).decode().rstrip("=")
        ports = {node_id: free_port() for node_id in range(1, size + 1)}
        return [cls(cluster_id, node_id, ports) for node_id in ports]


class Broker(Process):
    """`listeners` maps more listeners' protocols to their ports, and `users` SCRAM users to passwords."""

    def __init__(
        self,
        folder: Path,
        port: int | None = None,
        properties: Mapping[str, object] | None = None,
        listeners: Mapping[str, int] | None = None,
        users: Mapping[str, str] | None = None,
        seat: Seat | None = None,
    ) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        port, settings = free_port(port), folder / "kafka.properties"
        self.address = f"127.0.0.1:{port}"
        seat = seat or Seat.in_new_cluster(1)[0]
        ports = {"PLAINTEXT": port, **(listeners or {})}
        chosen = _properties(folder / "kafka", ports, seat) | dict(properties or {})
        settings.write_text("".join(f"{name}={value}\n" for name, value in chosen.items()))
        java = [_program("java"), *_JAVA_OPTIONS, "-cp", str(fetched_jars() / "*")]
        if not (folder / "kafka" / "meta.properties").exists():
            options = [f"--cluster-id={seat.cluster_id}", f"--config={settings}"]
            for name, password in (users or {}).items():
                options.append(f"--add-scram=SCRAM-SHA-512=[name={name},password={password}]")
            _run([*java, "kafka.tools.StorageTool", "format", *options])
        super().__init__([*java, "kafka.Kafka", str(settings)], folder / "kafka.log")

    def start(self) -> None:
        self.log.write_text("")
        super().start()

    def wait_until_ready(self) -> None:
        self.wait_until(lambda: _STARTED in self.log.read_text(errors="replace"))


def fetched_jars() -> Path:
    """The cached folder of jars. Maven's own settings say which repository they come from."""
    pins = (_PINS / "jars.sha256").read_text()
    folder = _CACHE / f"kafka-{hashlib.sha256(pins.encode()).hexdigest()[:12]}"
    _CACHE.mkdir(parents=True, exist_ok=True)
    with FileLock(_CACHE / "kafka.lock"):
        if not folder.exists():
            with tempfile.TemporaryDirectory(dir=_CACHE) as scratch:
                jars, pom = Path(scratch) / "jars", str(_PINS / "pom.xml")
                _run([_program("mvn"), "-B", "-q", "-f", pom, _COPY_JARS, f"-DoutputDirectory={jars}"])
                found = {
                    f"{hashlib.sha256(jar.read_bytes()).hexdigest()}  {jar.name}" for jar in jars.iterdir()
                }
                if differing := sorted({line.split()[1] for line in found ^ set(pins.splitlines())}):
                    raise LaunchError(f"these do not match {_PINS / 'jars.sha256'}: {', '.join(differing)}")
                jars.rename(folder)
    return folder


def _properties(folder: Path, ports: Mapping[str, int], seat: Seat) -> dict[str, object]:
    voters = seat.controller_ports
    listeners = ",".join(f"{protocol}://127.0.0.1:{port}" for protocol, port in ports.items())
    return {
        "process.roles": "broker,controller",
        "node.id": seat.node_id,
        "controller.quorum.voters": ",".join(f"{node}@127.0.0.1:{port}" for node, port in voters.items()),
        "controller.listener.names": "CONTROLLER",
        "listeners": f"{listeners},CONTROLLER://127.0.0.1:{voters[seat.node_id]}",
        "advertised.listeners": listeners,
        "listener.security.protocol.map": ",".join(
            [*(f"{name}:{name}" for name in ports), "CONTROLLER:PLAINTEXT"]
        ),
        "log.dirs": folder,
        "log.retention.check.interval.ms": 30_000,
        "log.cleaner.dedupe.buffer.size": 8 << 20,
        "auto.create.topics.enable": "false",
        "offsets.topic.num.partitions": len(voters),
        "offsets.topic.replication.factor": len(voters),
        "default.replication.factor": len(voters),
        "min.insync.replicas": len(voters) // 2 + 1,
        "group.initial.rebalance.delay.ms": 0,
        "group.min.session.timeout.ms": 1_000,
        "num.network.threads": 1,
        "num.io.threads": 2,
    }


def _program(name: str) -> str:
    if path := shutil.which(name):
        return path
    raise LaunchError(f"{name} is not on PATH: the local Kafka broker needs Java 17 or later, and Maven")


def _run(command: Sequence[str]) -> None:
    result = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    if result.returncode:
        raise LaunchError(f"{Path(command[0]).name} failed:\n{result.stdout[-2_000:]}")
