"""A search in the console keeps what the user gave it, and shows what it really did."""

import os
import re
from functools import partial

import pytest
from PIL import Image
from PIL.ExifTags import Base
from playwright.sync_api import expect

from edgewise.client.uploads import Upload
from edgewise.imaging.decode import decode
from edgewise.samples import PHOTOS, QUERIES
from edgewise_services.web import serve_console
from tests.footage import traffic, write_video
from tests.pictures import encoded, mosaic, mosaic_jpeg
from tests.web.browser import drag
from tests.web.clients import on_free_ports
from tests.web.pages import (
    CIRCLE,
    SVG,
    answer_prompts,
    button,
    hand_over,
    heading,
    hurry,
    id_of,
    open_view,
    sent_strokes,
    shown_ids,
)


def test_photos_of_one_name_stay_apart_and_each_way_keeps_its_query(open_page, samples):
    cat, rocket = (PHOTOS / "cat.jpg").read_bytes(), (PHOTOS / "rocket.jpg").read_bytes()
    page = open_page()
    circle = sent_strokes(page, partial(drag, page.get_by_label("Sketch pad"), CIRCLE))
    for photo in (cat, rocket):
        hand_over(page, "paste", "image.png", photo)
    page.go_back()
    expect(page.locator("#results .name").first).to_have_text("cat.jpg")
    assert sent_strokes(page, button(page, "Draw").click) == circle
    button(page, "Photo").click()
    assert shown_ids(page)[0] == id_of(samples, "cat.jpg")


def test_dates_alone_stand_for_whole_days_and_half_a_date_is_pointed_out(open_page, samples):
    times = ["2020-01-01T23:59", "2020-01-02T00:00", "2020-01-03T23:59", "2020-01-04T00:00"]
    added = samples.add([Upload(mosaic_jpeg(n), captured=f"{time}+09:00") for n, time in enumerate(times)])
    page = open_page(timezone_id="Asia/Tokyo")
    page.get_by_label("Time", exact=True).select_option("Between…")
    page.locator("#range").get_by_label("From date").press("1")
    expect(page.locator("#range")).to_contain_text("“From” needs a whole date")
    page.locator("#range").get_by_label("From date").fill("2020-01-02")
    page.locator("#range").get_by_label("Until date").fill("2020-01-03")
    assert set(shown_ids(page)) == {added[1].id, added[2].id}
    page.reload()
    expect(page.locator("#range").get_by_label("Until date")).to_have_value("2020-01-03")
    page.locator("#range").get_by_label("Until time").fill("12:00")
    assert shown_ids(page) == [added[1].id]
    page.locator("#range").get_by_label("Until date").fill("2019-01-01")
    expect(page.locator("#range")).to_contain_text("ends before it starts")


def test_filters_show_all_that_is_in_force_and_follow_onto_a_pictures_page(open_page, samples):
    upload = partial(Upload, labels=["Smith, John"])
    wanted = samples.add([upload(mosaic_jpeg(1), source="a"), upload(mosaic_jpeg(2), source="b")])
    page = open_page("/#/search?source=a&source=b&label=Smith, John", with_clock=True)
    expect(page.locator("#filters option:checked").first).to_have_text("2 sources: a, b")
    samples.add(upload(mosaic_jpeg(3), source="new"))
    hurry(page, page.locator("#filters:has(option:text('new (1)'))"))
    page.get_by_label("Time", exact=True).select_option("Last hour")
    shown_ids(page)
    page.locator("#results .frame").first.click()
    page.locator("#picture").get_by_role("link", name="More like this").click()
    expect(heading(page, "Similar photos")).to_be_visible()
    assert set(shown_ids(page)) == {result.id for result in wanted}
    button(page, "Remove Smith, John").click()
    expect(page).not_to_have_url(re.compile("label"))
    assert "source=a&source=b" in page.url


def test_back_finds_the_pages_the_place_and_the_focus_as_they_were_left(open_page, samples):
    query, *_ = samples.add([mosaic_jpeg(seed) for seed in range(5)])
    page = open_page(f"/#/search?image={query.id}", viewport={"width": 900, "height": 400})
    button(page, "Show more").click()
    both_pages = shown_ids(page)
    assert both_pages == [hit.id for hit in samples.search(query.id, limit=48)]
    last = page.locator("#results .tile").last
    for opener, arrival in [
        (".like", page.locator("#results[aria-busy=false]")),
        (".frame", page.locator("#picture h1")),
    ]:
        last.locator(opener).press("Enter")
        expect(arrival).to_be_visible()
        page.go_back()
        expect(last.locator(opener)).to_be_focused()
        expect(last).to_be_in_viewport()
        assert shown_ids(page) == both_pages and len(both_pages) == 25


def test_a_deleted_hit_leaves_every_view_and_the_query_stays(open_page, samples):
    samples.add_alert("cat", QUERIES / "cat.jpg")
    [match] = samples.add(Upload((QUERIES / "cat.jpg").read_bytes(), captured="2001-02-03"))
    page = open_page("/#/alerts")
    expect(page.locator("#matches .facts").first).to_have_text(re.compile(r"matched \d\d:\d\d:\d\d$"))
    page.goto(f"/#/search?image={id_of(samples, 'cat.jpg')}")
    before = shown_ids(page)
    page.locator(f"#results [data-id='{match.id}'] .frame").click()
    prompts = answer_prompts(page)
    button(page, "Delete").click()
    expect(heading(page, "Similar photos")).to_be_visible()
    assert shown_ids(page) == [id for id in before if id != match.id]
    assert "keeps a copy" in prompts[0]
    open_view(page, "Alerts")
    expect(page.locator("#matches")).to_contain_text("No matches yet")


def test_a_clip_is_listed_by_its_arrival_and_deleted_whole(open_page, samples, tmp_path):
    clip = write_video(tmp_path / "street.mp4", traffic())
    os.utime(clip, (10**9, 10**9))
    samples.add(clip, source="s" * 200)
    page = open_page()
    first = page.locator("#results .tile").first
    expect(first.locator(".facts span").last).to_have_text(re.compile(r"added \d\d:\d\d:\d\d$"))
    expect(first.get_by_text("at 0:0")).to_be_in_viewport(ratio=1)
    first.locator(".frame").click()
    prompts = answer_prompts(page)
    button(page, "Delete").click()
    assert shown_ids(page) == [image.id for image in samples.images()][: len(shown_ids(page))]
    assert "all its frames" in prompts[0] and "street.mp4" not in page.locator("#results").inner_text()


@pytest.mark.parametrize("kind", ["WEBP", "HEIF", "TIFF"])
def test_a_box_on_a_query_lies_in_its_upright_pixels(open_page, kind):
    exif = Image.Exif()
    exif[Base.Orientation] = 6
    file = encoded(mosaic(1, 800, 400), kind, exif=exif.tobytes())
    upright = decode(file)
    page = open_page()
    hand_over(page, "drop", "photo", file)
    frame = page.locator("#subject .frame")
    expect(frame.locator("> svg")).to_have_attribute("viewBox", f"0 0 {upright.width} {upright.height}")
    size = "picture => picture.decode().then(() => [picture.naturalHeight, picture.naturalWidth])"
    assert frame.locator("img").evaluate(size) == list(upright.pixels.shape[:2]) == [640, 320]
    drag(frame, [(0.5, 0.5), (1.05, 1.05)])
    expect(page).to_have_url(re.compile("box="))
    assert "box=200,400,200,400" in re.sub(r"\d{3}", lambda number: str(round(int(number[0]), -1)), page.url)


def test_an_svg_is_shown_as_ink_on_white(open_page, tmp_path):
    (tmp_path / "cup.svg").write_text(SVG)
    page = open_page("/#/search?by=photo", color_scheme="dark")
    page.locator("#photo-file").set_input_files(tmp_path / "cup.svg")
    expect(heading(page, "Shaped like this")).to_be_visible()
    shown = decode(page.locator("#subject img").screenshot()).pixels
    assert (shown > 240).mean() > 0.3


def test_times_in_a_clip_read_as_a_player_shows_them(open_page):
    times = open_page().evaluate(
        "import('./format.js').then(({clipTime}) => [0, 59.96, 600.5, 3599.99, 4500].map(clipTime))"
    )
    assert times == ["0:00.0", "1:00.0", "10:00.5", "1:00:00", "1:15:00"]


def test_drawing_on_an_empty_index_says_that_it_is_empty(open_page, index):
    with serve_console(index.api, on_free_ports()) as url:
        page = open_page("/#/search?by=drawing", url)
        sent_strokes(page, partial(drag, page.get_by_label("Sketch pad"), CIRCLE))
        assert shown_ids(page) == []
        expect(heading(page, "No pictures yet")).to_be_visible()
