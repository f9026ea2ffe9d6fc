import pytest
from playwright.sync_api import expect

from tests import calls
from tests.system.site import Site


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    site = Site(tmp_path_factory.mktemp("site"))
    (site.folder / "call.zip").write_bytes(calls.zipped(calls.FILES | {"chute.wav": calls.wav(120)}))
    site.run("import", "call.zip", "--corpus", "calls", "--language", "fr")
    site.link = site.start()
    yield site
    site.stop()


def test_the_recording_plays_from_a_turn_by_mouse_and_by_keyboard(site, enter):
    page = enter(site.link)
    page.goto(f"{site.address}/dialogues/1/")
    audio, playing = page.locator("#recording"), page.locator("li.playing")
    page.click("#turn-2 span")
    expect(playing).to_have_id("turn-2")
    expect(audio).to_have_js_property("seeking", False)
    assert audio.evaluate("audio => audio.currentTime") >= 65
    page.click("#turn-2 .play")
    expect(audio).to_have_js_property("paused", True)
    expect(playing).to_have_count(0)

    page.keyboard.press("Shift+Tab")
    page.keyboard.press("Enter")
    expect(page.locator("#turn-1 .play")).to_have_attribute("aria-pressed", "true")
    assert 2.39 < audio.evaluate("audio => audio.currentTime") < 65
    audio.evaluate("audio => { audio.currentTime = 70 }")
    expect(playing).to_have_id("turn-2")
