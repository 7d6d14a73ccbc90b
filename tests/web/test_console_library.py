"""Telling matches apart and tidying a library, in the console."""

import cv2
from playwright.sync_api import expect

from edgewise.client.uploads import Upload
from edgewise.samples import PHOTOS, QUERIES
from tests.pictures import mosaic_jpeg
from tests.web.pages import HOSTILE, answer_prompts, button, hand_over, open_view, shown_ids


def test_sure_matches_stand_apart_from_look_alikes(open_page, samples):
    page = open_page()
    hand_over(page, "paste", "cat.jpg", (QUERIES / "cat.jpg").read_bytes())
    sure = [hit.id for hit in samples.search(QUERIES / "cat.jpg", limit=24) if hit.sure]
    expect(page.locator("#results .divider")).to_have_text("These only look alike.")
    above = page.locator("#results .tile:has(~ .divider)")
    assert sure and above.evaluate_all("tiles => tiles.map(tile => tile.dataset.id)") == sure
    hand_over(page, "paste", "other.jpg", mosaic_jpeg(1))
    expect(page.locator("#results > :first-child")).to_contain_text("No sure match")


def test_duplicates_are_reviewed_side_by_side(open_page, samples):
    pixels = cv2.imread(str(PHOTOS / "coins.jpg"))
    sizes = {"small.jpg": 0.5, "large.jpg": 1, "medium.jpg": 0.75}
    copies = {
        name: cv2.imencode(".jpg", cv2.resize(pixels, None, fx=f, fy=f))[1] for name, f in sizes.items()
    }
    samples.add([Upload(copy.tobytes(), name=name) for name, copy in copies.items()], source="copies")
    page = open_page("/#/duplicates?source=copies")
    cards = page.locator(".copies .copy")
    expect(cards).to_have_count(3)
    expect(cards.first).to_contain_text("Best copylarge.jpg")
    answer_prompts(page)
    button(page, "Delete small.jpg").click()
    expect(cards).to_have_count(2)
    button(page, "Keep only this").last.click()
    expect(page.locator("#groups")).to_contain_text("No duplicates")
    assert [image.name for image in samples.images(source="copies")] == ["medium.jpg"]


def test_several_pictures_are_selected_labelled_and_deleted(open_page, samples):
    labels = [["old", "one"], ["old"], ["old"], ["old"]]
    samples.add([Upload(mosaic_jpeg(seed), labels=own) for seed, own in enumerate(labels)], source="shop")
    page = open_page("/#/search?source=shop")
    ids = shown_ids(page)
    before = {id: set(samples.get(id).labels) for id in ids}
    button(page, "Select").click()
    boxes = page.locator("#results").get_by_role("checkbox")
    boxes.first.press("Space")
    boxes.nth(2).click(modifiers=["Shift"])
    expect(page.locator("#selection")).to_contain_text("3 selected")
    button(page, "Edit").click()
    button(page, "Remove old").click()
    page.locator("#labels-on-all").press_sequentially(f"{HOSTILE}, new\n\n")
    expect(page.get_by_role("dialog")).to_be_hidden()
    edited = {id: before[id] - {"old"} | {f"{HOSTILE}, new"} for id in ids[:3]}
    assert {id: set(samples.get(id).labels) for id in ids} == before | edited

    boxes.first.click()
    answer_prompts(page)
    button(page, "Delete").click()
    expect(page.locator("#selection")).to_contain_text("0 selected")
    assert shown_ids(page) == [image.id for image in samples.images(source="shop")] == [ids[0], ids[3]]


def test_metadata_keeps_its_types_through_editing_and_filters_the_results(open_page, samples):
    [chair] = samples.add(mosaic_jpeg(1), metadata={"sku": "70", "price": 120, "old": True})
    samples.add(mosaic_jpeg(2), metadata={"price": 300})
    page = open_page(f"/#/picture?id={chair.id}")
    button(page, "Edit").click()
    button(page, "Remove old").click()
    for key, value in [("code", "007"), ("legs", "4"), (HOSTILE, HOSTILE)]:
        button(page, "Add a key").click()
        page.keyboard.type(key)
        page.get_by_label("Value").last.fill(value)
    price = page.locator(".entry:has([value=price])").get_by_label("Value")
    price.fill("cheap")
    button(page, "Save").click()
    expect(page.get_by_role("dialog")).to_contain_text("“cheap” is not a number")
    price.fill("60.5")
    button(page, "Save").click()
    expect(page.locator("#picture .metadata")).to_contain_text("60.5")
    assert samples.get(chair.id).metadata == {
        "sku": "70",
        "price": 60.5,
        "code": "007",
        "legs": 4,
        HOSTILE: HOSTILE,
    }

    page.get_by_role("link", name="007").click()
    assert shown_ids(page) == [chair.id]
    open_view(page, "Search")
    page.get_by_label("Metadata").press_sequentially("price<100\n")
    assert shown_ids(page) == [chair.id]
