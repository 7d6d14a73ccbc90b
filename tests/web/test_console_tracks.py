"""The timeline, on the demo's clip."""

import pytest
from playwright.sync_api import expect

from edgewise_services.cli.demo_clip import WIDTH, write_street
from tests.web.browser import drag
from tests.web.pages import heading, open_view, shown_ids


@pytest.fixture(scope="module")
def street(held_samples, tmp_path_factory):
    write_street(clip := tmp_path_factory.mktemp("street") / "street.mp4")
    [added] = held_samples.add(clip, source="street")
    yield list(held_samples.tracks(source="street"))
    held_samples.delete(added.id)


def test_a_track_is_listed_replayed_found_again_and_saved_as_an_alert(street, open_page, samples):
    page = open_page("/#/timeline?source=street")
    cards = page.locator(".track")
    expect(cards).to_have_count(6)
    assert cards.evaluate_all("cards => cards.map(card => card.dataset.id)") == [track.id for track in street]
    expect(page.locator("#scene .trail")).to_have_count(6)

    red_car = street[0]
    cards.first.get_by_label("Replay").click()
    slider, stage = page.get_by_label("Time in the replay"), page.locator("#stage").bounding_box()
    for key, step in [("End", red_car.path[-1]), ("Home", red_car.path[0])]:
        slider.press(key)
        thing = page.locator("#stage .thing").bounding_box()
        centre = (thing["x"] + thing["width"] / 2 - stage["x"]) / stage["width"] * WIDTH
        assert centre == pytest.approx(step.box.x + step.box.width / 2, abs=15)
    page.keyboard.press("Escape")

    cards.first.get_by_label("Save as alert").click()
    page.get_by_label("Name").press_sequentially("red car\n")
    expect(page.locator("#toasts")).to_contain_text("is saved")
    assert [(alert.name, alert.mode) for alert in samples.alerts()] == [("red car", "object")]

    cards.first.get_by_label("Find it again").click()
    expect(heading(page, "With this object")).to_be_visible()
    assert shown_ids(page) == [hit.id for hit in samples.search(red_car.crop_id, "object", limit=24)]
    page.locator("#results").get_by_label("Replay").first.click()
    expect(page.locator("#replay-title")).to_contain_text("street.mp4, at 0:1")


def test_a_zone_drawn_on_the_scene_becomes_an_alert_for_anything(street, open_page, samples):
    page = open_page("/#/timeline?source=street")
    drag(page.locator("#scene .large"), [(0.25, 0.5), (0.75, 0.9)])
    page.get_by_label("Name").press_sequentially("road\n")
    expect(page.locator("#scene .zone")).to_be_visible()
    [alert] = samples.alerts()
    assert (alert.mode, alert.sources) == ("any", ("street",))
    assert alert.zone == pytest.approx((0.25, 0.5, 0.5, 0.4), abs=0.02)
    open_view(page, "Alerts")
    expect(page.locator("#saved")).to_contain_text("Anything that moves")
