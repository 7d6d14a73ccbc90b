"""Programs that follow the manual of the release at 7d6cc68 still run."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.commands import run, serving

RELEASE = "7d6cc68"


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    folder = tmp_path_factory.mktemp("release")
    command = [
        "git",
        "archive",
        RELEASE,
        "docs",
        "README.md",
        "shared/edgewise/v1",
        "shared/edgewise/samples",
    ]
    archive = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True)
    if archive.returncode:
        pytest.skip("this copy has no git history")
    subprocess.run(["tar", "-x", "-C", folder], input=archive.stdout, check=True)
    (folder / "shared" / "edgewise" / "__init__.py").touch()
    return folder


def test_its_python_examples_run_and_so_does_a_client_of_its_generated_code(release, tmp_path):
    *library, grpc_client = re.findall(
        r"^```python\n(.*?)^```", (release / "docs/api.md").read_text(), re.S | re.M
    )
    for code in library:
        assert subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path)
    with serving(tmp_path / "served") as server:
        code = grpc_client.replace("127.0.0.1:50051", server.addresses["grpc"])
        only_old_code = os.environ | {"PYTHONPATH": str(release / "shared")}
        printed = subprocess.check_output([sys.executable, "-c", code], env=only_old_code, text=True)
    assert "CHANGE_ADDED" in printed and "('cat" in printed.splitlines()[-1]


def test_every_command_and_option_in_its_manual_exists(release):
    manual = "".join(page.read_text() for page in release.rglob("*.md"))
    used, usage = {}, r"(?<!from )(?<!namespace )\bedgewise ((?:alert |train )?[a-z]+)((?: [^\n`#|]*)?)"
    for command, rest in re.findall(usage, manual):
        used.setdefault(command, set()).update(re.findall(r"(?<= )--[a-z-]+", rest))
    assert len(used) > 10
    for command, options in used.items():
        assert options <= set(re.findall(r"--[a-z-]+", run(*command.split(), "--help").stdout)), command
