"""A Kafka broker and all six services on loopback, without Docker: `python -m deploy.cluster`."""

import argparse
import os
import signal
import sys
import time
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from typing import Self

import grpc
from grpc_health.v1 import health_pb2, health_pb2_grpc

from deploy.broker import Broker
from deploy.processes import LaunchError, Process, free_port
from edgewise.analysis.profiles import make_recipe
from edgewise.analysis.stages import warm_up
from edgewise.runtime.workers import available_cores

SERVICES = ("gateway", "edge", "grouping", "segmentation", "descriptor", "search")
_FIRST_GRPC_PORT, _FIRST_METRICS_PORT, _CONSOLE_PORT, _KAFKA_PORT = 50051, 9464, 8080, 9092


class Service(Process):
    def __init__(self, name: str, log: Path, environment: Mapping[str, str]) -> None:
        super().__init__([sys.executable, "-m", "edgewise_services.cli", "service", name], log, environment)
        self.address, self.health, metrics, console = (
            f"127.0.0.1:{environment[f'EDGEWISE_{port}']}"
            for port in ("PORT", "HEALTH_PORT", "METRICS_PORT", "HTTP_PORT")
        )
        self.metrics, self.console = f"http://{metrics}/metrics", f"http://{console}"

    def is_serving(self, name: str = "") -> bool:
        options = [("grpc.enable_http_proxy", 0), ("grpc.use_local_subchannel_pool", 1)]
        with grpc.insecure_channel(self.health, options) as channel:
            try:
                answer = health_pb2_grpc.HealthStub(channel).Check(
                    health_pb2.HealthCheckRequest(service=name), 5
                )
            except grpc.RpcError:
                return False
        return bool(answer.status == answer.SERVING)

    def wait_until_ready(self) -> None:
        self.wait_until(self.is_serving)


class Cluster:
    """The services, on the broker at `kafka`. `variables` are their environment, such as EDGEWISE_PROFILE."""

    def __init__(
        self, folder: Path, kafka: str, variables: Mapping[str, str], usual_ports: bool = False
    ) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.folder = folder
        self.services: dict[str, Service] = {}
        self._usual_ports = usual_ports
        self._search_port = self._port(_FIRST_GRPC_PORT + SERVICES.index("search"))
        self._variables = {
            "EDGEWISE_DATA": str(folder / "data"),
            "EDGEWISE_SEARCH_SERVER": f"127.0.0.1:{self._search_port}",
            **variables,
            "EDGEWISE_KAFKA__SERVERS": kafka,
        }

    def add(self, name: str, variables: Mapping[str, str] | None = None) -> Service:
        """Start a service, or one more replica of it."""
        number, label = (
            SERVICES.index(name),
            f"{name}-{len(self.services)}" if name in self.services else name,
        )
        ports = {
            "EDGEWISE_PORT": self._search_port
            if label == "search"
            else self._port(_FIRST_GRPC_PORT + number),
            "EDGEWISE_METRICS_PORT": self._port(_FIRST_METRICS_PORT + number),
            "EDGEWISE_HTTP_PORT": self._port(_CONSOLE_PORT + number),
            "EDGEWISE_HEALTH_PORT": free_port(),
        }
        # Six services share this machine, and the deep descriptor has more work than all the others.
        workers = available_cores() if name == "descriptor" else max(1, available_cores() // 2)
        environment = {"EDGEWISE_WORKERS": str(workers)} | self._variables
        environment |= {key: str(port) for key, port in ports.items()} | dict(variables or {})
        service = self.services[label] = Service(name, self.folder / f"{label}.log", environment)
        service.start()
        return service

    def start(self) -> None:
        for service in [self.add(name) for name in SERVICES]:
            service.wait_until_ready()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with ThreadPoolExecutor(len(SERVICES)) as threads:
            list(threads.map(Service.stop, self.services.values()))

    def _port(self, usual: int) -> int:
        return free_port(usual if self._usual_ports else None)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="EDGEWISE_* variables reach every service.")
    parser.add_argument(
        "--folder", type=Path, default=Path(".cache/cluster"), help="for the index and the logs"
    )
    parser.add_argument("--any-ports", action="store_true", help="take free ports, not the usual ones")
    arguments = parser.parse_args()
    folder, usual_ports = arguments.folder.absolute(), not arguments.any_ports
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.default_int_handler)
    print(f"Starting Kafka and the services. Their logs are in {folder}.", file=sys.stderr)
    try:
        with ExitStack() as stack:
            broker = Broker(folder, _KAFKA_PORT if usual_ports else None)
            stack.callback(broker.stop)
            broker.start()
            warm_up(make_recipe("classic").to_json())  # or every service would compile the same kernels
            broker.wait_until_ready()
            cluster = stack.enter_context(Cluster(folder, broker.address, os.environ, usual_ports))
            cluster.start()
            _print_addresses(broker, cluster)
            while all(process.is_running for process in (broker, *cluster.services.values())):
                time.sleep(1)
            ended = next(each for each in (broker, *cluster.services.values()) if not each.is_running)
            raise LaunchError(f"{ended.log.stem} has ended: see {ended.log}")
    except KeyboardInterrupt:
        print("Stopped.", file=sys.stderr)
    except LaunchError as error:
        sys.exit(f"error: {error}")


def _print_addresses(broker: Broker, cluster: Cluster) -> None:
    gateway = cluster.services["gateway"]
    print(f"  {'kafka':14}{broker.address}")
    for name, service in cluster.services.items():
        print(f"  {name:14}{service.address:18}{service.metrics}")
    print(f"  {'console':14}{gateway.console}")
    print(f"Ready. Try `edgewise index PHOTOS --server {gateway.address}`. Ctrl-C stops it.", flush=True)


if __name__ == "__main__":
    main()
