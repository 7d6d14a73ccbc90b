"""The console on phones and low screens, and under fingers and slipping mice."""

from functools import partial

from playwright.sync_api import expect

from edgewise.client.uploads import Upload
from tests.pictures import mosaic_jpeg
from tests.web.browser import drag
from tests.web.pages import LINE, PHONE, button, heading, id_of, sent_strokes, shown_ids, swipe

DIAGONAL = [(0.3, 0.8), (0.4, 0.5), (0.6, 0.2)]


def test_a_phone_draws_by_touch_and_nothing_lies_off_its_edge(open_page, samples):
    [long] = samples.add(Upload(mosaic_jpeg(7), name="n" * 300, source="s" * 200, labels=["l" * 200]))
    page = open_page("/#/search?by=drawing", **PHONE)
    assert len(sent_strokes(page, partial(swipe, page.get_by_label("Sketch pad"), LINE))[0]) == len(LINE)
    loaded = {
        "search": ".tile",
        f"search?within=range&label={'l' * 200}": ".tile",
        f"picture?id={long.id}": "h1",
        "timeline": ".notice",
        "upload": ".notice",
        "live": ".tile",
        "alerts": "#matches > *",
        "duplicates": "#groups > *",
        "api": "details",
    }
    for view, part in loaded.items():
        page.goto(f"/#/{view}")
        expect(page.locator(f"section:visible {part}").first).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["viewport"]["width"], view
        parts = page.locator(":is(input, select, button, a, .facts span):visible")
        edges = parts.evaluate_all("parts => parts.map(part => part.getBoundingClientRect().right)")
        assert max(edges) <= PHONE["viewport"]["width"], view


def test_a_finger_scrolls_over_a_picture_until_a_box_is_asked_for(open_page, samples):
    page = open_page(f"/#/picture?id={id_of(samples, 'astronaut.jpg')}", **PHONE)
    frame = page.locator("#picture .frame")
    button(page, "Draw a box").tap()
    swipe(frame, DIAGONAL)
    expect(heading(page, "With this object")).to_be_visible()
    shown_ids(page)
    address = page.url
    swipe(page.locator("#subject .frame"), DIAGONAL)
    page.wait_for_function("() => scrollY > 0")
    assert page.url == address


def test_a_click_that_slips_is_still_a_click(open_page):
    page = open_page()
    drag(page.locator("#results .frame").first, [(0.5, 0.5), (0.56, 0.53)])
    frame = page.locator("#picture .frame")
    expect(frame).to_be_visible()
    drag(frame, [(0.3, 0.5), (0.6, 0.505)])
    assert "#/picture" in page.url


def test_a_phone_keeps_its_place_at_a_filter_and_its_chips_apart(open_page, samples):
    [narrow] = samples.add(mosaic_jpeg(7, width=60, height=200))
    page = open_page(f"/#/search?image={narrow.id}", **PHONE)
    expect(page.locator("#subject .frame")).to_be_visible()
    shown_ids(page)
    score, like = (page.locator(f"#results {chip}").first.bounding_box() for chip in (".score", ".like"))
    assert score["y"] + score["height"] < like["y"]
    button(page, "Show the filters").tap()
    page.evaluate("scrollTo(0, 200)")
    page.get_by_label("Time", exact=True).select_option("Between…")
    shown_ids(page)
    assert page.evaluate("scrollY") == 200
    expect(page.locator("#range .hint")).to_have_text(["From", "Until"])


def test_tapping_a_drop_area_opens_the_file_chooser(open_page):
    page = open_page(**PHONE)
    for view in ("upload", "search?by=photo"):
        page.goto(f"/#/{view}")
        with page.expect_file_chooser() as chooser:
            page.locator(".dropzone:visible").tap()
        assert chooser.value.is_multiple() == (view == "upload")


def test_a_portrait_query_leaves_its_buttons_on_a_low_screen(open_page, samples):
    [portrait] = samples.add(mosaic_jpeg(7, width=300, height=600))
    page = open_page(f"/#/search?image={portrait.id}", viewport={"width": 1366, "height": 650})
    expect(page.locator("#subject .frame")).to_be_visible()
    expect(button(page, "Choose a photo")).to_be_in_viewport(ratio=1)
