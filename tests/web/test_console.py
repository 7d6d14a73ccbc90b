"""The console in real headless Chromium."""

import re
import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import expect

from edgewise.client.uploads import Upload
from edgewise.samples import PHOTOS, QUERIES
from edgewise_services.web import serve_console
from tests.footage import traffic, write_video
from tests.pictures import mosaic_jpeg
from tests.web.browser import drag
from tests.web.clients import KEYS, READ_KEY, on_free_ports
from tests.web.pages import (
    CIRCLE,
    HOSTILE,
    LINE,
    answer_prompts,
    button,
    hand_over,
    heading,
    id_of,
    open_view,
    sent_strokes,
    shown_ids,
    sign_in,
)


def test_a_sketch_is_searched_after_each_stroke_and_can_be_shared(open_page, samples):
    page = open_page()
    assert shown_ids(page) == [image.id for image in samples.images()]
    pad = page.get_by_label("Sketch pad")
    circle = sent_strokes(page, partial(drag, pad, CIRCLE))
    assert shown_ids(page) == [hit.id for hit in samples.search(circle, limit=24)]
    both = sent_strokes(page, partial(drag, pad, LINE))
    assert [len(stroke) for stroke in both] == [len(CIRCLE), len(LINE)]
    assert shown_ids(page) == [hit.id for hit in samples.search(both, limit=24)]

    shared = open_page(page.url)
    assert sent_strokes(shared, shared.reload) == both
    assert sent_strokes(page, button(page, "Undo").click) == circle
    button(page, "Clear").click()
    expect(heading(page, "Added last")).to_be_visible()
    assert sent_strokes(page, button(page, "Undo").click) == circle


def test_a_box_on_any_picture_finds_that_object(open_page, samples):
    coffee = id_of(samples, "coffee.jpg")
    page = open_page()
    tile = page.locator(f"#results [data-id='{coffee}'] .frame")
    expect(tile).to_be_visible()
    drag(tile, [(0.25, 0.25), (0.5, 0.5), (0.75, 0.75)])
    expect(heading(page, "With this object")).to_be_visible()

    page.goto(f"/#/picture?id={coffee}")
    drag(page.locator("#picture .frame"), [(0.35, 0.2), (0.5, 0.5), (0.7, 0.85)])
    expect(page.locator("#subject .box")).to_be_visible()
    box = [int(number) for number in re.search(r"box=([\d,]+)", page.url)[1].split(",")]
    hits = samples.search(coffee, box=box, limit=24)
    assert shown_ids(page) == [hit.id for hit in hits] and all("coffee" in hit.name for hit in hits[:2])
    first = page.locator("#results .tile").first
    assert [int(first.locator(".box").get_attribute(side)) for side in hits[0].box._fields] == list(
        hits[0].box
    )
    expect(first.locator(".score")).to_have_text(f"{hits[0].score:.2f}")


@pytest.mark.parametrize("way", ["pick", "drop", "paste"])
def test_a_photo_from_the_device_is_searched(open_page, samples, way):
    page = open_page("/#/search?by=photo")
    shown_ids(page)
    if way == "pick":
        with page.expect_file_chooser() as chooser:
            button(page, "Choose a photo").click()
        chooser.value.set_files(QUERIES / "cat.jpg")
    else:
        hand_over(page, way, "cat.jpg", (QUERIES / "cat.jpg").read_bytes())
    expect(page.locator("#subject .frame")).to_be_visible()
    assert shown_ids(page) == [hit.id for hit in samples.search(QUERIES / "cat.jpg", limit=24)]


def test_filters_narrow_the_results_and_outlast_more_like_this(open_page, samples):
    old, new = samples.add([mosaic_jpeg(1), mosaic_jpeg(2)], source="shop")
    samples.add(Upload(mosaic_jpeg(1), id=old.id, source="shop", labels=["sale"], captured="2020-01-01"))
    page = open_page()
    page.get_by_label("Source", exact=True).first.select_option("shop (2)")
    assert set(shown_ids(page)) == {old.id, new.id}
    page.locator(f"#results [data-id='{old.id}']").get_by_label("More like this").click()
    expect(heading(page, "Similar photos")).to_be_visible()
    assert shown_ids(page) == [old.id, new.id]
    page.get_by_label("Time", exact=True).select_option("Last hour")
    assert shown_ids(page) == [new.id]
    page.locator("#filters").get_by_label("Labels").fill("sale")
    page.keyboard.press("Tab")
    expect(page.get_by_text("Nothing passes these filters")).to_be_visible()
    page.get_by_label("Time", exact=True).select_option("Between…")
    page.locator("#range").get_by_label("Until date").fill("2021-01-01")
    assert shown_ids(page) == [old.id]


def test_a_clips_frames_show_their_time_and_fold_into_a_run(open_page, samples, tmp_path):
    write_video(tmp_path / "street.mp4", traffic(), rate=10)
    [clip] = samples.add(tmp_path / "street.mp4", source="clips")
    page = open_page(f"/#/search?image={clip.id}&source=clips")
    assert len(shown_ids(page)) == clip.frames + clip.tracks > 2
    expect(page.locator("#results .tile").first).to_contain_text("at 0:00")
    page.get_by_label("Fold runs of frames").check()
    expect(page.locator("#results .tile")).to_contain_text([f"{clip.frames} frames"])


def save_alert(page, name):
    button(page, "Save as alert").click()
    page.get_by_label("Name").fill(name)
    page.get_by_label("Seconds between matches").fill("0")
    page.keyboard.press("Enter")
    expect(page.get_by_role("dialog")).to_be_hidden()


def test_a_search_is_saved_as_an_alert_whose_matches_arrive(open_page, samples):
    page = open_page(f"/#/search?image={id_of(samples, 'cat.jpg')}")
    save_alert(page, "The cat")
    [first] = samples.add((QUERIES / "cat.jpg").read_bytes(), source="door")
    expect(page.locator("#unseen")).to_have_text("1")
    open_view(page, "Alerts")
    expect(page.locator("#matches .tile").first).to_have_attribute("data-id", first.id)
    expect(page.locator("#matches .name").first).to_have_text("The cat")
    [second] = samples.add((PHOTOS / "cat-tilted.jpg").read_bytes(), source="yard")
    expect(page.locator("#matches .tile").first).to_have_attribute("data-id", second.id)

    answer_prompts(page)
    page.get_by_label("Remove The cat").click()
    expect(page.locator("#saved")).to_contain_text("None yet")
    assert samples.alerts() == []


def test_the_live_view_shows_arrivals_and_stages(open_page, samples):
    page = open_page("/#/live")
    expect(page.locator("#arriving .tile")).to_have_count(len(samples))
    [added] = samples.add(mosaic_jpeg(5))
    expect(page.locator("#arriving .tile").first).to_have_attribute("data-id", added.id)
    expect(page.locator("#stages")).to_contain_text(re.compile(r"Segmentation[\d.]+ ms"))


def test_a_picture_is_downloaded_and_deleted_from_its_page(open_page, samples):
    [added] = samples.add(Upload(mosaic_jpeg(8), name="mine.jpg"))
    page = open_page(f"/#/picture?id={added.id}")
    with page.expect_download() as download:
        page.get_by_role("link", name="Original").click()
    assert (download.value.suggested_filename, download.value.path().read_bytes()) == (
        "mine.jpg",
        mosaic_jpeg(8),
    )
    answer_prompts(page)
    button(page, "Delete").click()
    assert added.id not in shown_ids(page)


def test_a_pictures_page_overlays_what_each_stage_saw(open_page, samples):
    page = open_page(f"/#/picture?id={id_of(samples, 'rocket.jpg')}")
    for view in ("edges", "groups", "boxes", "sketch", "regions", "objects"):
        button(page, view.title()).click()
        expect(page).to_have_url(re.compile(f"view={view}$"))
        layer = page.locator(f".layer[src$='view={view}']")
        assert layer.evaluate("layer => layer.decode().then(() => layer.naturalWidth)") > 100


def test_names_labels_and_sources_stay_text(open_page, samples):
    samples.add_alert(HOSTILE, mosaic_jpeg(6))
    upload = partial(Upload, name=HOSTILE, source=HOSTILE, labels=[HOSTILE])
    samples.add([upload(mosaic_jpeg(6), id=HOSTILE), upload(b"broken", source="other")])
    page = open_page()
    page.locator("#results .frame").first.click()
    expect(page.locator("#picture h1")).to_have_text(HOSTILE)
    page.locator("#picture .tag").click()
    expect(page.locator("#results .name")).to_have_text([HOSTILE])
    for view, places in {
        "live": ["#arriving .name", "#failed strong"],
        "alerts": ["#saved strong", "#matches .name"],
    }.items():
        page.goto(f"/#/{view}")
        for place in places:
            expect(page.locator(place).first).to_have_text(HOSTILE)
    assert page.locator("[onerror]").count() == 0 and page.title() == "Alerts · Edgewise"


def test_drawing_and_cropping_work_by_keyboard(open_page, samples):
    page = open_page()
    page.get_by_label("Sketch pad").press("Space")
    for key in ["ArrowRight"] * 3 + ["ArrowDown"] * 3:
        page.keyboard.press(key)
    [stroke] = sent_strokes(page, partial(page.keyboard.press, "Space"))
    assert (stroke[0], stroke[-1]) == ([256, 256], [304, 304])
    shown_ids(page)
    page.locator("#results .frame").first.press("Enter")
    for key in ("ArrowLeft", "Shift+ArrowRight", "Enter"):
        page.locator("#picture .frame").press(key)
    expect(heading(page, "With this object")).to_be_visible()


def test_errors_say_what_to_do(open_page):
    page = open_page("/#/picture?id=gone")
    expect(page.get_by_text("This picture is not in the index")).to_be_visible()
    page.goto("/#/search?photo=mine.jpg")
    expect(page.get_by_text("Choose mine.jpg again")).to_be_visible()
    page.context.set_offline(True)
    page.get_by_label("Time", exact=True).select_option("Last hour")
    expect(page.locator("#results")).to_contain_text("The server does not answer")
    page.context.set_offline(False)
    page.locator("#results").get_by_role("button", name="Try again").click()
    expect(page.locator("#results")).not_to_contain_text("The server does not answer")


def test_signing_in_leads_on_to_a_shared_link(open_page, samples):
    with serve_console(samples.api, on_free_ports(**KEYS)) as keyed:
        page = open_page(f"/#/search?image={id_of(samples, 'cat.jpg')}", keyed)
        sign_in(page, "not-one-of-the-keys")
        expect(page.get_by_role("alert")).to_contain_text("not known")
        sign_in(page, READ_KEY)
        thumbnail = page.locator("#results img").first
        assert thumbnail.evaluate("picture => picture.decode().then(() => picture.naturalWidth)")
        expect(heading(page, "Similar photos")).to_be_visible()
        expect(button(page, "Save as alert")).to_be_hidden()
        assert page.evaluate("document.cookie") == ""
        button(page, "Sign out").click()
        expect(page.get_by_label("API key")).to_be_visible()


def test_a_page_of_another_site_can_neither_read_nor_write_but_may_link(open_page, samples, url, tmp_path):
    shutil.copy(QUERIES / "cat.jpg", tmp_path)
    (tmp_path / "index.html").write_text(f'<a href="{url}/#/live">console</a>')
    before = len(samples)
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as site:
        threading.Thread(target=site.serve_forever, daemon=True).start()
        page = open_page(f"http://localhost:{site.server_port}/")
        outcomes = page.evaluate(
            """async ([url, id]) => {
                const body = await (await fetch("cat.jpg")).blob();
                await fetch(`${url}/v1/images`, {method: "POST", mode: "no-cors", body}).catch(() => {});
                const picture = Object.assign(new Image(), {src: `${url}/v1/pictures/${id}`});
                const reads = await Promise.allSettled([fetch(`${url}/v1/images`), picture.decode()]);
                return reads.map(({status}) => status);
            }""",
            [url, id_of(samples, "cat.jpg")],
        )
        site.shutdown()
    assert outcomes == ["rejected", "rejected"] and len(samples) == before
    page.get_by_role("link").click()
    expect(heading(page, "Arriving")).to_be_visible()
