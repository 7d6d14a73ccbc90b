"""Searching by words in the console."""

from playwright.sync_api import expect

import edgewise
from edgewise.samples import PHOTOS
from edgewise_services.web import serve_console
from tests.network import require_towers, require_weights
from tests.web.clients import on_free_ports
from tests.web.pages import button, open_view, shown_ids


def test_words_come_first_where_the_index_reads_them(open_page, tmp_path):
    require_weights()
    require_towers()
    with (
        edgewise.Index(tmp_path, "full", workers=1) as index,
        serve_console(index.api, on_free_ports()) as url,
    ):
        cat, rocket = index.add([PHOTOS / "cat.jpg", PHOTOS / "rocket.jpg"])
        page = open_page("/", url)
        field = page.get_by_label("Words to search for")
        expect(field).to_be_focused()
        for words, first in [("a rocket & its tower", rocket), ("eine Katze", cat)]:
            field.fill(words)
            field.press("Enter")
            assert shown_ids(page)[0] == first.id
        page.go_back()
        expect(field).to_have_value("a rocket & its tower")
        button(page, "Save as alert").click()
        page.get_by_label("Name").press_sequentially("launch\n")
        expect(page.locator("#toasts")).to_contain_text("is saved")
        open_view(page, "Alerts")
        expect(page.locator("#saved")).to_contain_text("“a rocket & its tower”")


def test_another_index_starts_with_drawing_and_says_how_to_get_words(open_page):
    page = open_page()
    expect(page.get_by_label("Sketch pad")).to_be_visible()
    button(page, "Words").click()
    expect(page.get_by_text("edgewise reindex --profile full")).to_be_visible()
