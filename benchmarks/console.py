"""From the end of a stroke to its results on screen, in headless Chromium.

python -m benchmarks.console [DATA_FOLDER]

Without a folder, it searches the index that `benchmarks.scale` built.
"""

import json
import shutil
import sys

import numpy as np

from benchmarks.common import DATA, SCRATCH, print_table
from edgewise.imaging.drawings import read_strokes
from tests.commands import FREE_PORTS, started
from tests.web.browser import chromium, drag
from tests.web.clients import http_client

STROKES = 4
POINTS = 12

# The page times itself, from the pen's lifting to the first frame after each step.
_TIMER = """() => {
    const frame = () => new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
    const results = document.querySelector("#results");
    addEventListener("pointerup", ({timeStamp}) => {
        window.timing = (async () => {
            await new Promise((done) => new MutationObserver(done).observe(results, {childList: true}));
            const pictures = [...results.querySelectorAll("img")]
                .filter((picture) => picture.getBoundingClientRect().top < innerHeight);
            await frame();
            const hits = performance.now() - timeStamp;
            await Promise.all(pictures.map((picture) => picture.decode()));
            await frame();
            return pictures.length ? [hits, performance.now() - timeStamp] : null;
        })();
    }, true);
}"""


def sketches():
    """People's sketches, as their longest strokes in fractions of the pad."""
    for path in sorted((DATA / "svg").rglob("*.svg")):
        strokes = sorted(read_strokes(path.read_bytes()), key=lambda s: -np.ptp(s, axis=0).sum())[:STROKES]
        points = np.concatenate(strokes)
        fitted = [
            0.1 + 0.8 * (stroke - points.min(axis=0)) / np.ptp(points, axis=0).max() for stroke in strokes
        ]
        yield [stroke[np.linspace(0, len(stroke) - 1, POINTS).astype(int)].tolist() for stroke in fitted]


def time_strokes(url):
    timings = []
    with chromium(shutil.which("chromium")) as browser:
        page = browser.new_page(viewport={"width": 1360, "height": 820})
        page.goto(url)
        page.evaluate(_TIMER)
        for strokes in sketches():
            page.goto(f"{url}/#/search?by=drawing")
            page.locator("#results[aria-busy=false]").wait_for()
            for stroke in strokes:
                drag(page.locator("canvas"), stroke)
                timings.append(page.evaluate("timing"))
    assert all(timings), "a search failed, or found nothing"
    return np.array(timings)


def main(folder=SCRATCH / "scale-full"):
    with started("serve", "--data", folder, "--json", *FREE_PORTS) as server:
        url = json.loads(server.stdout.readline())["console"]
        with http_client(url) as http:
            status = http.get("/v1/status").json()
        timings = time_strokes(url)
        server.terminate()
        server.wait()
    steps = ["hits shown, with boxes and scores", "every thumbnail in view shown too"]
    print_table(
        f"After a stroke ends: {status['searchable']:,} images, {status['profile']}, {len(timings)} strokes",
        ["until", "median ms", "p95 ms"],
        [
            [step, *np.percentile(times, [50, 95]).round().astype(int)]
            for step, times in zip(steps, timings.T, strict=True)
        ],
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
