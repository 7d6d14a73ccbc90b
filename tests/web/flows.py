"""The console's main flows in Firefox, one after the other, on a server with keys and an empty index."""

import shutil

from edgewise.samples import PHOTOS, QUERIES
from edgewise_services.cli.demo_clip import write_street
from tests.web.firefox import ENTER, firefox
from tests.web.pages import CIRCLE

BOX = [(0.2, 0.2), (0.5, 0.5), (0.8, 0.8)]


def run_main_flows(url, key, folder):
    with firefox() as window:
        window.send("url", url=url)
        window.type("[name=key]", key + ENTER)
        window.find("#results", "No pictures yet")
        for flow in (upload, search, alert, follow_tracks, tidy):
            flow(window, folder)
        window.click(".top a", "API")
        window.find("#api summary", "/v1/search")
        window.click("#sign-out")
        window.find("[name=key]")


def upload(window, folder):
    trip = shutil.copytree(PHOTOS, folder / "trip", ignore=shutil.ignore_patterns("[!c]*", "*-*"))
    shutil.copy(trip / "coins.jpg", trip / "download.php")
    (trip / "broken.jpg").write_text("no picture")
    write_street(trip / "street.mp4")
    window.click("nav a", "Upload")
    window.type("#upload-labels", "Smith, John" + ENTER)
    window.type("#files", "\n".join(map(str, trip.iterdir())))  # WebDriver cannot choose a folder
    window.find("#upload-note", "6 added, 1 failed")
    window.wait_for_picture("#uploaded img")
    window.click("nav a", "Live")
    window.find("#failed", "broken.jpg")


def search(window, _):
    window.click("nav a", "Search")
    window.click("#ways button", "Draw")
    window.drag("#drawing canvas", CIRCLE)
    window.find("#results-title", "Shaped like this")
    window.find("#results .score")
    window.click("#ways button", "Photo")
    window.type("#photo-file", str(QUERIES / "cat.jpg"))
    window.wait_for_picture("#subject img")
    window.type("#filters [name=labels]", "Smith, John" + ENTER)
    window.find("#results[aria-busy=false] .tile:first-child", "cat.jpg")
    window.drag("#subject .frame", BOX)
    window.find("#results-title", "With this object")
    window.click("#results[aria-busy=false] .frame")
    window.find("#picture h1", "cat.jpg")
    window.send("back")
    window.find("#results .tile:first-child", "cat.jpg")


def alert(window, _):
    window.click("#modes button", "Whole photo")
    window.click("#save-alert")
    window.type("#alert-dialog [name=name]", "The cat" + ENTER)
    window.find("#toasts", "is saved")
    window.click("nav a", "Upload")
    window.type("#files", str(PHOTOS / "cat-tilted.jpg"))
    window.find("#unseen", "1")
    window.click("nav a", "Alerts")
    window.find("#matches .tile", "The cat")


def follow_tracks(window, _):
    window.click("nav a", "Timeline")
    window.click(".track .views")
    window.wait_for_picture("#stage .thing img")
    window.click("#find-track")
    window.find("#results .tile:first-child", "street.mp4")


def tidy(window, _):
    window.click("nav a", "Duplicates")
    window.find(".copies", "download.php")
    window.click(".copy .frame")
    window.click("#picture button", "Edit")
    window.click("#add-key")
    window.type(".entry [aria-label=Key]", "price")
    window.type(".entry [aria-label=Value]", "70" + ENTER)
    window.find("#picture .metadata", "price70")
    window.click("#picture button", "Delete")
    window.find("#toasts", "is deleted")
