"""Child processes that never outlive their launcher."""

import random
import socket
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

#: Below the range of outgoing connections, so that none takes a port while its server restarts.
#: SeaweedFS also listens 10,000 above its own ports.
_PORTS = range(10_000, 20_000)
_reservations: list[socket.socket] = []


class LaunchError(Exception):
    """Says what did not start, and why."""


class Process:
    """A program that can be stopped and started again. Its output is appended to `log`."""

    def __init__(
        self, command: Sequence[str], log: Path, environment: Mapping[str, str] | None = None
    ) -> None:
        self.log = log
        self._command = command
        self._environment = environment
        self._children: list[subprocess.Popen[bytes]] = []

    @property
    def pid(self) -> int:
        return self._children[-1].pid

    @property
    def is_running(self) -> bool:
        return bool(self._children) and self._children[-1].poll() is None

    def start(self) -> None:
        self.kill()
        # The guard's input closes however the launcher ends, and it then kills its own process group.
        guard = subprocess.Popen(["sh", "-c", "read _; kill -9 -$$"], stdin=subprocess.PIPE, process_group=0)
        self._children = [guard]
        with self.log.open("ab") as log:
            child = subprocess.Popen(
                self._command,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                env=self._environment,
                process_group=guard.pid,
            )
        self._children.append(child)

    def wait_until(self, is_ready: Callable[[], object], seconds: float = 600) -> None:
        deadline = time.monotonic() + seconds
        while not is_ready():
            if not self.is_running or time.monotonic() > deadline:
                ending = "\n".join(self.log.read_text(errors="replace").splitlines()[-15:])
                raise LaunchError(f"{self.log.stem} did not get ready. {self.log} ends with:\n{ending}")
            time.sleep(0.1)

    def stop(self, seconds: float = 40) -> int | None:
        """Ask it to end, insist after `seconds`, and return its exit status."""
        for child in self._children[1:]:
            child.terminate()
            with suppress(subprocess.TimeoutExpired):
                child.wait(seconds)
        return self.kill()

    def kill(self) -> int | None:
        children, self._children = self._children, []
        for child in children:
            child.communicate()  # the guard comes first
        return children[-1].returncode if children else None


def free_port(preferred: int | None = None) -> int:
    """A TCP port that no other caller is given, in this process or another, for as long as this one runs."""
    candidates = [preferred] if preferred else []
    for port in candidates + random.SystemRandom().sample(_PORTS, 500):
        # The UDP port of the same number serves as the lock, since it is in no TCP server's way.
        reservation = socket.socket(type=socket.SOCK_DGRAM)
        try:
            reservation.bind(("127.0.0.1", port))
            socket.create_server(("127.0.0.1", port)).close()
        except OSError:
            reservation.close()
        else:
            _reservations.append(reservation)
            return port
    raise LaunchError("no port is free")


def listens(port: int, host: str = "127.0.0.1") -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((host, port)) == 0
