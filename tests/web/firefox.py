"""Driving Firefox through geckodriver, with the few WebDriver commands that the tests need."""

import subprocess
from contextlib import contextmanager

from deploy.processes import free_port, listens
from tests.programs import require_program
from tests.waiting import PATIENCE_SECONDS, wait_until
from tests.web.clients import http_client

ENTER = "\ue007"
_ELEMENT = "element-6066-11e4-a52e-4f735466cecf"
_FIRST_SHOWN = """return [...document.querySelectorAll(arguments[0])].find(
    (each) => (each.type === "file" || each.checkVisibility()) && each.textContent.includes(arguments[1]))"""


@contextmanager
def firefox():
    port = free_port()
    options = {
        "binary": require_program("firefox-esr"),
        "args": ["-headless", "--width=1280", "--height=900"],
    }
    wanted = {"acceptInsecureCerts": True, "unhandledPromptBehavior": "accept", "moz:firefoxOptions": options}
    command = [require_program("geckodriver"), "--port", str(port), "--websocket-port", "0"]
    with (
        subprocess.Popen(command, stdout=subprocess.DEVNULL) as driver,
        http_client(f"http://127.0.0.1:{port}") as http,
    ):
        try:
            http.timeout = PATIENCE_SECONDS
            wait_until(lambda: listens(port))
            session = http.post("/session", json={"capabilities": {"alwaysMatch": wanted}}).json()["value"]
            path = f"/session/{session['sessionId']}"
            try:
                yield Window(http, path)
            finally:
                http.delete(path)
        finally:
            driver.terminate()


class Window:
    """An element is named by a selector and a part of its text. Each method waits until it is on show."""

    def __init__(self, http, path):
        self._http, self._path = http, path

    def send(self, command, **parameters):
        response = self._http.post(f"{self._path}/{command}", json=parameters)
        assert response.is_success, response.text
        return response.json()["value"]

    def run(self, script, *arguments):
        return self.send("execute/sync", script=script, args=arguments)

    def find(self, selector, text=""):
        return wait_until(lambda: self.run(_FIRST_SHOWN, selector, text))

    def click(self, selector, text=""):
        self.send(f"element/{self.find(selector, text)[_ELEMENT]}/click")

    def type(self, selector, text):
        self.send(f"element/{self.find(selector)[_ELEMENT]}/value", text=text)

    def drag(self, selector, points):
        """Through `points`, which are fractions of the element's sides."""
        box = self.run("return arguments[0].getBoundingClientRect()", self.find(selector))
        first, *rest = (
            {"type": "pointerMove", "x": box["x"] + x * box["width"], "y": box["y"] + y * box["height"]}
            for x, y in points
        )
        actions = [first, {"type": "pointerDown", "button": 0}, *rest, {"type": "pointerUp", "button": 0}]
        self.send("actions", actions=[{"type": "pointer", "id": "mouse", "actions": actions}])

    def wait_for_picture(self, selector):
        wait_until(lambda: self.run("return arguments[0].naturalWidth", self.find(selector)))
