"""The console's uploads: every file ends in the count that is true of it."""

import re
import threading
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect

from edgewise.client.uploads import Upload
from edgewise.sources.folders import Scan
from tests.pictures import mosaic_jpeg, write_mosaics
from tests.waiting import wait_until
from tests.web.clients import KEYS, WRITE_KEY
from tests.web.pages import (
    UnreliableServer,
    answer_prompts,
    button,
    drop_from_disk,
    hurry,
    open_view,
    sign_in,
)


@pytest.fixture
def holding(samples):
    """A server with keys that takes uploads in, and answers none of them until it is `released`."""
    arrived, released = [], threading.Event()

    def upload(messages):
        arrived.append(messages)
        released.wait()
        return samples.api.ingest.upload(messages)

    server = UnreliableServer(samples.api._replace(ingest=SimpleNamespace(upload=upload)), **KEYS)
    server.start()
    yield SimpleNamespace(url=server.url, arrived=arrived, released=released)
    released.set()
    server.stop()


def start_held_upload(open_page, holding, files):
    page = open_page("/#/upload", holding.url)
    sign_in(page, WRITE_KEY)
    expect(button(page, "Sign out")).to_be_visible()
    page.locator("#files").set_input_files(files)
    wait_until(lambda: len(holding.arrived) == 3)
    return page


def test_a_batch_with_one_bad_file_adds_the_others_and_gives_the_reason(open_page, samples, tmp_path):
    files = [*write_mosaics(tmp_path / "batch", 3), tmp_path / "batch" / "broken.jpg"]
    files[-1].write_text("not a picture")
    page = open_page("/#/upload")
    page.locator("#upload-labels").press_sequentially("Smith, John\nround")
    page.locator("#files").set_input_files(files)
    expect(page.locator("#upload-note")).to_have_text("3 added, 1 failed")
    expect(page.locator("#upload-failures li")).to_have_text([re.compile("broken.jpg.*Not a JPEG")])
    expect(page.locator("#uploaded .tile")).to_have_count(3)
    labelled = list(samples.images(labels=["Smith, John", "round"]))
    assert sorted(image.name for image in labelled) == [file.name for file in files[:3]]

    open_view(page, "Live")
    page.get_by_label("Dismiss broken.jpg").click()
    expect(page.locator("#failed")).to_be_hidden()
    samples.delete(labelled[0].id)
    open_view(page, "Upload")
    expect(page.locator("#uploaded .tile")).to_have_count(2)
    samples.delete(labelled[1].id)
    expect(page.locator("#uploaded .tile")).to_have_count(1)


@pytest.mark.parametrize("way", ["pick", "drop"])
def test_a_folder_gives_the_files_that_a_scan_finds_and_names_the_rest(open_page, samples, tmp_path, way):
    names = (
        "day/1.jpg day/1.nef photo.bin download.php Thumbs.db 1.xmp a.jpg.part .cache/2.jpg @eaDir/3.jpg"
        " data/edgewise-index.json data/blobs/4.jpg"
    )
    for seed, name in enumerate(names.split()):
        (tmp_path / "trip" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "trip" / name).write_bytes(mosaic_jpeg(seed))
    (tmp_path / "trip" / "notes").write_text("sunny")
    page = open_page("/#/upload")
    if way == "pick":
        page.locator("#folder").set_input_files(tmp_path / "trip")
    else:
        drop_from_disk(page, tmp_path / "trip")
    expect(page.locator("#upload-note")).to_have_text(re.compile(r"^3 added, \d passed over$"))
    scanned = {file.path for file in Scan([tmp_path / "trip"])}
    assert {str(tmp_path / image.name) for image in samples.images(source="uploads")} == scanned
    page.get_by_text("Other files: 1 passed over").click()
    expect(page.get_by_text("trip/notes")).to_be_visible()


def test_the_queue_waits_out_an_outage_and_can_be_stopped_during_one(open_page, samples, server, tmp_path):
    unwanted, vanishing, *files = write_mosaics(tmp_path / "batch", 7)
    page = open_page("/#/upload", server.url, with_clock=True)
    server.stop()
    page.locator("#files").set_input_files(unwanted)
    expect(page.locator("#upload-outage")).to_contain_text("The upload waits")
    button(page, "Stop").click()
    page.locator("#files").set_input_files([*files, vanishing])
    vanishing.unlink()
    for _ in range(8):
        with page.expect_event("requestfailed", lambda request: request.method == "POST"):
            page.clock.fast_forward(3_000)
    server.start()
    expect(page.locator("#upload-note")).to_have_text(re.compile("^5 added, 1 failed(, 1 not sent)?$"))
    expect(page.locator("#upload-failures")).to_contain_text("The file cannot be read")
    assert sorted(image.name for image in samples.images(source="uploads")) == [file.name for file in files]


def test_stopping_counts_the_files_that_were_on_their_way(open_page, samples, holding, tmp_path):
    page = start_held_upload(open_page, holding, write_mosaics(tmp_path / "batch", 8))
    button(page, "Stop").click()
    expect(page.locator("#upload-note")).to_have_text("5 not sent, 3 finishing")
    expect(button(page, "Stop now")).to_be_visible()
    holding.released.set()
    expect(page.locator("#upload-note")).to_have_text("3 added, 5 not sent")
    assert len(list(samples.images(source="uploads"))) == 3


def test_staying_signed_in_takes_one_prompt_and_loses_no_upload(open_page, holding, tmp_path):
    page = start_held_upload(open_page, holding, write_mosaics(tmp_path / "batch", 5))
    prompts = answer_prompts(page, accept=False)
    button(page, "Sign out").click()
    page.context.clear_cookies()  # as a sign-out in another tab does
    holding.released.set()
    expect(page.locator("#upload-outage")).to_contain_text("You are signed out")
    with page.expect_popup() as other:
        page.get_by_role("link", name="Sign in").click()
    sign_in(other.value, WRITE_KEY)
    expect(page.locator("#upload-note")).to_have_text("5 added")
    assert len(prompts) == 1


def test_every_failure_can_be_reached_with_its_folder(open_page, samples):
    names = [f"trip/day {day}/1.jpg" for day in range(15)]
    samples.add([Upload(b"broken", name=name) for name in names])
    page = open_page("/#/live", with_clock=True)
    listed = page.locator("#failed strong")
    expect(page.locator("#failed-pages")).to_contain_text("1–10 of 15")
    first = listed.all_inner_texts()
    button(page, "Older").click()
    hurry(page, page.get_by_text("11–15 of 15"))
    assert sorted(first + listed.all_inner_texts()) == sorted(names)
    samples.add(Upload(mosaic_jpeg(1), name=names[0]))  # mended
    hurry(page, page.get_by_text("11–14 of 14"))
