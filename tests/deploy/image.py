"""The image without a container engine: the Dockerfile's build steps and settings, in a folder."""

import json
import os
import re
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

from deploy.processes import Process
from tests.deploy.rendered import DEPLOY, ROOT
from tests.programs import require_program
from tests.waiting import wait_until

_DOCKERFILE = (DEPLOY / "Dockerfile").read_text()
USER = int(re.search(r"^USER (\d+)", _DOCKERFILE, re.M)[1])
ENTRYPOINT = json.loads(re.search(r"^ENTRYPOINT (.+)", _DOCKERFILE, re.M)[1])
ENVIRONMENT = dict(re.findall(r"^ENV (\w+)=(.+)", _DOCKERFILE, re.M))
#: Each is a script and its arguments, which are all paths.
_STEPS = [line.split() for line in re.findall(r"^ +sh (/.+)", _DOCKERFILE, re.M)]
_SOURCE, PREFIX = _STEPS[-1][1], _STEPS[-1][-1]


def as_user(user):
    """What to put before a command. Only root can change its user, and only root has to."""
    if os.geteuid():
        return []
    return [
        require_program("setpriv"),
        f"--reuid={user}",
        f"--regid={user}",
        "--clear-groups",
        "--no-new-privs",
    ]


def build(root, reuse_dependencies):
    """Fill `root`, which stands for the root file system, and make it read-only."""
    source, prefix, tools = root / _SOURCE[1:], root / PREFIX[1:], root / "tools"
    _copy_context(source)
    tools.mkdir()
    (tools / "python3").symlink_to(_python())
    if reuse_dependencies:
        packages = prefix / "venv" / "lib" / f"python{sysconfig.get_python_version()}" / "site-packages"
        # Our own files, and the drafts of bytecode that another process is just writing.
        left_out = shutil.ignore_patterns("*edgewise*", "*.nbi", "*.nbc", "*.pyc.*")
        shutil.copytree(sysconfig.get_path("purelib"), packages, ignore=left_out, copy_function=_link)
    environment = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith(("PYTHON", "NUMBA", "EDGEWISE"))
    }
    environment["PATH"] = os.pathsep.join([str(tools), sysconfig.get_path("scripts"), os.environ["PATH"]])
    wheels, install = ([root / path[1:] for path in step] for step in _STEPS)
    _run([*wheels, "--no-deps"] if reuse_dependencies else wheels, root / "build.log", environment)
    _run(install, root / "build.log", environment | {"PROFILE": "deep"})
    for folder in wheels[1:]:
        shutil.rmtree(folder)
    set_writable(root, False)


def _run(step, log, environment):
    script = Process(["sh", *step], log, environment)
    script.start()
    try:
        wait_until(lambda: not script.is_running, 1_500)
    finally:
        status = script.kill()
    assert status == 0, log.read_text()


def set_writable(folder, writable):
    """Folders only: a linked file's mode is also that of the file in the tests' own environment."""
    mode = "u+w" if writable else "a-w"
    subprocess.run(["find", folder, "-type", "d", "-exec", "chmod", mode, "{}", "+"], check=True)


def _copy_context(source):
    """What .dockerignore lets through."""
    source.mkdir()
    wanted = re.findall(r"^!(.+)", (ROOT / ".dockerignore").read_text(), re.M)
    for name in wanted:
        (source / name).parent.mkdir(parents=True, exist_ok=True)
        if (ROOT / name).is_dir():
            shutil.copytree(ROOT / name, source / name, ignore=shutil.ignore_patterns("__pycache__"))
        else:
            shutil.copy(ROOT / name, source / name)


def _python():
    """This interpreter, or the system's of the same version where this one lies in root's home."""
    for path in (Path(sys.executable).resolve(), f"/usr/bin/python{sysconfig.get_python_version()}"):
        if subprocess.run([*as_user(USER), "test", "-x", path]).returncode == 0:
            return path
    raise AssertionError(f"the user {USER} can run no Python {sysconfig.get_python_version()}")


def _link(source, target):
    try:
        os.link(source, target)
    except OSError:  # another file system
        shutil.copy2(source, target)
