"""The console while its server is away: it says so, blames the right party, and recovers."""

from playwright.sync_api import expect

from edgewise.v1.ledger_pb2 import HeartbeatRequest
from edgewise.v1.status_pb2 import CameraStatus
from tests.pictures import mosaic_jpeg, write_mosaics
from tests.waiting import wait_until
from tests.web.pages import HOSTILE, button, drop_from_disk, hurry, shown_ids


def caption_of(frame):
    return frame.evaluate("frame => getComputedStyle(frame, '::before').content")


def test_an_idle_view_tells_of_an_outage_and_its_hits_outlast_it(open_page, samples, server):
    samples.add([mosaic_jpeg(seed) for seed in range(5)])
    page = open_page("/", server.url, with_clock=True)
    first_page = shown_ids(page)
    server.stop()
    hurry(page, page.locator("#outage", has_text="The server does not answer"))
    button(page, "Show more").click()
    expect(page.locator("#more-problem")).to_contain_text("The server does not answer")
    assert shown_ids(page) == first_page
    server.start()
    button(page, "Show more").click()
    assert shown_ids(page) == [image.id for image in samples.images()]
    expect(page.locator("#outage")).to_be_hidden()


def test_only_a_picture_that_is_gone_is_called_so(open_page, samples):
    gone, kept = samples.add([mosaic_jpeg(1), mosaic_jpeg(2)], source="shop")
    page = open_page("/#/upload")
    page.route("**/v1/pictures/*", lambda route: route.abort())
    page.goto("/#/search?source=shop")
    frames = {image.id: page.locator(f"#results [data-id='{image.id}'] .frame") for image in (gone, kept)}
    wait_until(lambda: {caption_of(frame) for frame in frames.values()} == {'"Did not load"'})
    samples.delete(gone.id)
    page.unroute_all()
    wait_until(lambda: caption_of(frames[gone.id]) == '"No longer stored"')
    wait_until(lambda: frames[kept.id].locator("img").evaluate("picture => picture.naturalWidth"))
    assert caption_of(frames[kept.id]) == "none"


def test_cameras_stay_current_in_a_pause_and_are_unknown_once_the_server_hangs(open_page, samples, server):
    page = open_page("/#/live", server.url, with_clock=True, timezone_id="UTC")

    def report(*expected, **state):
        camera = CameraStatus(name="door", accepted=1234, last_frame_time={"seconds": 10**9}, **state)
        message = HeartbeatRequest(gateway="one", wanted=["door"], cameras=[camera], lags={"edge": 77})

        def is_shown():
            samples.engine.backend.ledger.heartbeat(message)  # a report soon expires
            return all(part in page.locator("#live").inner_text() for part in expected)

        wait_until(is_shown)

    report(
        "Reconnecting", "1,234", HOSTILE, "Last frame 9 Sept 2001", "77", state="reconnecting", error=HOSTILE
    )
    button(page, "Pause").click()
    report("Live", state="live")
    server.hang()
    hurry(page, page.locator("#cameras .state", has_text="Unknown"))
    page.goto("/#/search")
    hurry(page, page.locator("#results", has_text="The server does not answer"))
    server.start()
    button(page, "Try again").click()
    assert len(shown_ids(page)) == len(samples)


def test_a_folder_or_a_vanished_file_is_not_blamed_on_the_server(open_page, tmp_path):
    [photo] = write_mosaics(tmp_path / "trip", 1)
    page = open_page("/#/search?by=photo")
    drop_from_disk(page, photo.parent)
    expect(page.locator("#toasts")).to_contain_text("That is a folder")
    drop_from_disk(page, photo)
    expect(page.locator("#subject .frame")).to_be_visible()
    shown_ids(page)
    photo.unlink()
    button(page, "Object").click()
    expect(page.locator("#results")).to_contain_text("The file cannot be read")
