import shutil
from datetime import UTC, datetime

import pytest
from playwright.sync_api import expect

import edgewise
from edgewise_services.web import serve_console
from tests.programs import require_program
from tests.waiting import PATIENCE_SECONDS
from tests.web.browser import chromium
from tests.web.clients import http_client, on_free_ports
from tests.web.pages import UnreliableServer

PATIENCE_MS = 1000 * PATIENCE_SECONDS


@pytest.fixture(scope="package")
def held_samples(samples_folder, tmp_path_factory):
    folder = shutil.copytree(samples_folder, tmp_path_factory.mktemp("web") / "index")
    with edgewise.Index(folder, "classic", workers=1) as index:
        yield index


@pytest.fixture
def samples(held_samples):
    """The sample photos' index. What a test adds to it is taken out again."""
    before = {image.id for image in held_samples.images()}
    yield held_samples
    for alert in held_samples.alerts():
        held_samples.remove_alert(alert.name)
    present = {
        image.id for state in ("pending", "searchable", "failed") for image in held_samples.images(state)
    }
    held_samples.delete(present - before)


@pytest.fixture(scope="package")
def url(held_samples):
    with serve_console(held_samples.api, on_free_ports()) as address:
        yield address


@pytest.fixture
def http(samples, url):
    with http_client(url) as client:
        yield client


@pytest.fixture
def server(samples):
    server = UnreliableServer(samples.api)
    server.start()
    yield server
    server.stop()


@pytest.fixture(scope="module")
def browser():
    expect.set_options(timeout=PATIENCE_MS)
    with chromium(require_program("chromium")) as opened:
        yield opened


def _zone_at_noon():
    """The console shows today's times without their date, so no test may run over midnight."""
    return f"Etc/GMT{datetime.now(UTC).hour - 12:+}"


@pytest.fixture
def open_page(browser, samples, url):
    """Opens pages, and fails the test if a script throws or the content security policy is broken."""
    contexts, problems = [], []

    def open_at(path="/", base_url=url, with_clock=False, **options):
        options = {"locale": "en-GB", "timezone_id": _zone_at_noon()} | options
        contexts.append(browser.new_context(base_url=base_url, **options))
        contexts[-1].set_default_timeout(PATIENCE_MS)
        page = contexts[-1].new_page()
        page.on("pageerror", lambda error: problems.append(error.stack))
        page.on("console", lambda line: "Content Security Policy" in line.text and problems.append(line.text))
        if with_clock:
            page.clock.install()
        page.goto(path)
        page.locator("section:visible, .signing-in, body > a").first.wait_for()
        return page

    yield open_at
    for context in contexts:
        context.close()
    assert not problems
