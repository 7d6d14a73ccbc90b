"""Supervised child processes, which take pickled orders on standard input and reply on standard output."""

import math
import os
import pickle
import subprocess
import sys
import threading
from contextlib import suppress
from typing import Any, BinaryIO

from edgewise.errors import UnavailableError

_ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"], "1")
#: glibc would hand each picture's arrays back to the system, and faulting them in again takes a tenth of the
#: classic stages' time. With these it keeps up to 64 MB. Other allocators ignore them.
_REUSED_MEMORY = {"MALLOC_MMAP_THRESHOLD_": str(16 << 20), "MALLOC_TRIM_THRESHOLD_": str(64 << 20)}
_TICK_SECONDS = 0.2  # how far a child may overrun its deadline


class ChildLostError(Exception):
    """A child ended without replying, or was ended because it `hung`."""

    def __init__(self, hung: bool, exit_status: int) -> None:
        super().__init__(hung, exit_status)
        self.hung, self.exit_status = hung, exit_status


class Child:
    """A process that runs `module`. It starts when it is first asked, and afresh after it was lost.

    One thread talks to it, and calls `stop` at the end. Any thread may call `retire`.
    """

    def __init__(self, module: str, *arguments: str, stderr: int | None = None) -> None:
        # This neither forks nor imports the script of the caller, which therefore needs no main guard.
        self._command, self._stderr = [sys.executable, "-P", "-m", module, *arguments], stderr
        self._process: subprocess.Popen[bytes] | None = None
        self._seconds_left = math.inf
        self._lock = threading.Lock()
        self.retired = threading.Event()
        threading.Thread(target=self._enforce_deadlines, daemon=True).start()

    def ask(self, order: object, deadline: float) -> Any:
        """Send `order`, and return the first reply. OSError means that no process could be started."""
        return self._exchange(pickle.dumps(order, protocol=5), deadline)

    def next_reply(self, deadline: float) -> Any:
        """A further reply to the last order."""
        return self._exchange(b"", deadline)

    def retire(self) -> None:
        """Kill the process for good: whoever waits for it, now or later, gets UnavailableError."""
        with self._lock:
            self.retired.set()
            if self._process:
                self._process.kill()

    def stop(self) -> None:
        with self._lock:
            process, self._process = self._process, None
        if process:
            process.kill()
            with suppress(BrokenPipeError):  # part of an order may be left to flush
                process.communicate()

    def _exchange(self, order: bytes, deadline: float) -> Any:
        with self._lock:
            self._refuse_if_retired()
            process = self._process = self._process or self._start()
            self._seconds_left = deadline
        assert process.stdin and process.stdout
        try:
            process.stdin.write(order)
            process.stdin.flush()
            return pickle.load(process.stdout)
        except (EOFError, OSError, pickle.UnpicklingError):
            hung = self._seconds_left <= 0
            self.stop()
            self._refuse_if_retired()
            raise ChildLostError(hung, process.returncode) from None
        finally:
            with self._lock:
                self._seconds_left = math.inf

    def _refuse_if_retired(self) -> None:
        if self.retired.is_set():
            raise UnavailableError("Edgewise is shutting down") from None

    def _enforce_deadlines(self) -> None:
        # Ticks are counted, not read off a clock: a pause of this process is not the child's fault.
        while not self.retired.wait(_TICK_SECONDS):
            with self._lock:
                self._seconds_left -= _TICK_SECONDS
                if self._seconds_left <= 0 and self._process:
                    self._process.kill()

    def _start(self) -> "subprocess.Popen[bytes]":
        import_path = os.pathsep.join(filter(None, sys.path))
        return subprocess.Popen(
            self._command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._stderr,
            env=_REUSED_MEMORY | os.environ | _ONE_THREAD | {"PYTHONPATH": import_path},
            process_group=0,  # Ctrl-C is for the parent to handle
        )


def reply_pipe() -> BinaryIO:
    """A child's standard output, for its replies alone: whatever a library prints goes to standard error."""
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    return replies
