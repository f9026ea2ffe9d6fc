import pytest

from tests import samples
from tests.chromium import chromium
from tests.system.site import Site


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    site = Site(tmp_path_factory.mktemp("site"))
    records = samples.lines(4)
    for record in records:
        record["dialogue"] += "\nDoctor: Go on.\nPatient: It is a long story." * 40
    site.load(records)
    site.link = site.start()
    yield site
    site.stop()


@pytest.fixture
def enter(browser):
    """Opens a link in a new browser profile. A script error, or a breach of the page's policy, fails the test."""
    contexts, errors = [], []

    def enter(link, **options):
        contexts.append(browser.new_context(**{"viewport": {"width": 1366, "height": 768}} | options))
        page = contexts[-1].new_page()
        page.on("pageerror", lambda error: errors.append(error))
        page.on("console", lambda message: "Content Security" in message.text and errors.append(message.text))
        page.goto(link)
        page.click("#enter button")
        page.wait_for_load_state()
        return page

    yield enter
    for context in contexts:
        context.close()
    assert errors == []
