"""The manual's examples run, its links lead somewhere, and it names every setting."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

from edgewise.analysis.profiles import default_parameters
from edgewise_services.runtime.settings import Settings
from tests.commands import serving

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


def test_the_python_examples_run(tmp_path):
    with serving(tmp_path / "served") as server:
        for code in blocks(ROOT / "docs" / "api.md", "python"):
            code = code.replace("127.0.0.1:50051", server.addresses["grpc"])
            assert subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path)


@pytest.mark.parametrize("page", ["alerts.md", "cameras.md", "settings.md"])
def test_the_settings_examples_load(page, tmp_path):
    for text in blocks(ROOT / "docs" / page, "toml"):
        (tmp_path / "edgewise.toml").write_text(text)
        assert Settings.load(tmp_path / "edgewise.toml").model_fields_set


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [
                re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings
            ]


def test_every_setting_and_parameter_is_documented():
    text = (ROOT / "docs" / "settings.md").read_text()
    assert [
        name for name in (*Settings.model_fields, *default_parameters("deep")) if f"`{name}`" not in text
    ] == []
