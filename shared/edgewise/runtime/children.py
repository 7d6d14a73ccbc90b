"""Child processes that take orders on standard input, and reply on standard output."""

import os
import subprocess
import sys
from typing import BinaryIO

_ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"], "1")


def start_child(module: str, *arguments: str, stderr: int | None = None) -> "subprocess.Popen[bytes]":
    """As `python -m`, which neither forks nor imports the caller's script: that needs no main guard."""
    return subprocess.Popen(
        [sys.executable, "-P", "-m", module, *arguments],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=stderr,
        env=os.environ | _ONE_THREAD | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
        process_group=0,  # Ctrl-C is for the parent to handle
    )


def reply_pipe() -> BinaryIO:
    """A child's standard output, for its replies alone: whatever a library prints goes to standard error."""
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    return replies
