"""Checks that the pinned dependencies have wheels wherever docs/limits.md says that Edgewise installs."""

import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]
PLATFORMS = ("x86_64-manylinux_2_28", "aarch64-manylinux_2_28", "aarch64-apple-darwin")
OLDEST_MACOS = "15.0"
PYTHONS = ("3.11", "3.12", "3.13", "3.14")


def needs_compiler(platform: str, python: str) -> bool:
    """For PyMaxflow, and for nothing else."""
    return platform.startswith("aarch64-manylinux") or python == "3.14"


def resolves(platform: str, python: str) -> bool:
    command = [sys.executable, "-m", "uv", "pip", "compile", "pyproject.toml", "--quiet"]
    command += ["--constraint=constraints.txt", "--only-binary=:all:", "--excludes=-"]
    command += [f"--python-platform={platform}", f"--python-version={python}"]
    compiled = "pymaxflow" if needs_compiler(platform, python) else ""
    environment = os.environ | {"MACOSX_DEPLOYMENT_TARGET": OLDEST_MACOS}
    done = subprocess.run(
        command, input=compiled.encode(), cwd=ROOT, env=environment, stdout=subprocess.DEVNULL
    )
    return done.returncode == 0


if __name__ == "__main__":
    if failed := [(each, python) for each in PLATFORMS for python in PYTHONS if not resolves(each, python)]:
        sys.exit(f"wheels are missing for {failed}")
