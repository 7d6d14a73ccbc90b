"""What the tests of the console do and look for on a page."""

import math
import socket
from base64 import b64encode
from contextlib import ExitStack

from playwright.sync_api import expect

from deploy.processes import free_port
from edgewise.samples import PHOTOS
from edgewise_services.web import serve_console
from tests.web.browser import on_screen
from tests.web.clients import on_free_ports

CIRCLE = [
    (0.5 + 0.4 * math.cos(step * math.pi / 10), 0.5 + 0.4 * math.sin(step * math.pi / 10))
    for step in range(21)
]
LINE = [(0.3, 0.3), (0.5, 0.5), (0.7, 0.6)]
HOSTILE = '<img src=x onerror="document.title=1">&amp;"\''
SVG = '<svg xmlns="http://www.w3.org/2000/svg"><path d="M1 1H80V80z" fill="none" stroke="black"/></svg>'
PHONE = {"viewport": {"width": 360, "height": 740}, "has_touch": True, "is_mobile": True}


def id_of(samples, name):
    return next(image.id for image in samples.images() if image.name == str(PHOTOS / name))


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def heading(page, name):
    return page.get_by_role("heading", name=name, exact=True)


def open_view(page, name):
    page.locator("nav").get_by_role("link", name=name).click()


def shown_ids(page):
    expect(page.locator("#search #results[aria-busy=false]")).to_be_visible()
    return page.locator("#results .tile").evaluate_all("tiles => tiles.map(tile => tile.dataset.id)")


def sent_strokes(page, action):
    with page.expect_request("**/v1/search*") as sent:
        action()
    return sent.value.post_data_json


def sign_in(page, key):
    page.wait_for_load_state()  # a new tab shows the form before its script runs
    page.get_by_label("API key").fill(key)
    button(page, "Sign in").click()


def answer_prompts(page, accept=True):
    """Gives the list in which the page's prompts are collected."""
    prompts = []

    def reply(prompt):
        prompts.append(prompt.message)
        prompt.accept() if accept else prompt.dismiss()

    page.on("dialog", reply)
    return prompts


def hand_over(page, way, name, data):
    """Drops or pastes a file."""
    page.evaluate(
        """([way, name, base64]) => {
            const data = new DataTransfer();
            data.items.add(new File([Uint8Array.from(atob(base64), (byte) => byte.charCodeAt(0))], name));
            dispatchEvent(way === "drop" ? new DragEvent(way, {dataTransfer: data})
                                         : new ClipboardEvent(way, {clipboardData: data}));
        }""",
        [way, name, b64encode(data).decode()],
    )


def drop_from_disk(page, path):
    device = page.context.new_cdp_session(page)
    dragged = {"items": [], "files": [str(path)], "dragOperationsMask": 1}
    for kind in ("dragEnter", "dragOver", "drop"):
        device.send("Input.dispatchDragEvent", {"type": kind, "x": 200, "y": 200, "data": dragged})


def swipe(element, points):
    device = element.page.context.new_cdp_session(element.page)
    for place, (x, y) in enumerate(on_screen(element, points)):
        kind = "touchMove" if place else "touchStart"
        device.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [{"x": x, "y": y}]})
    device.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})


def hurry(page, condition):
    """Runs the page's clock ahead, past its pauses and time limits, until `condition` is visible."""
    for _ in range(2_000):
        if condition.first.is_visible():
            return
        page.clock.fast_forward(3_000)
        page.wait_for_timeout(30)
    expect(condition.first).to_be_visible(timeout=1)


class UnreliableServer:
    """A console's server that can stop, hang and come back at the same address."""

    def __init__(self, api, **settings):
        self._api, self._settings, self._port, self._running = api, settings, free_port(), ExitStack()

    def start(self):
        self.stop()
        settings = on_free_ports(http_port=self._port, **self._settings)
        self.url = self._running.enter_context(serve_console(self._api, settings))

    def stop(self):
        self._running.close()

    def hang(self):
        """As a suspended process does: connections are made, and nothing is answered."""
        self.stop()
        self._running.enter_context(socket.create_server(("127.0.0.1", self._port)))
