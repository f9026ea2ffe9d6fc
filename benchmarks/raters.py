"""Raters over HTTP and in Chromium, for timing the rating loop."""

import http.client
import json
import re
import statistics
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from typing import NamedTuple
from urllib.parse import urlencode, urlsplit

from playwright.sync_api import Page

SUBMITS = 40
_PRESSES = 20
# From the key's own time stamp to the end of the first frame that shows another item. It survives a page load.
_STOPWATCH = """
const log = console.info;
const shown = () => ITEM?.checkVisibility() ? document.querySelector(FIELD).value : null;
addEventListener("keydown", (event) => {
  sessionStorage.pressed = performance.timeOrigin + event.timeStamp;
  sessionStorage.before = shown();
}, true);
requestAnimationFrame(function look() {
  requestAnimationFrame(look);
  if (!sessionStorage.pressed || !shown() || shown() === sessionStorage.before) return;
  const pressed = sessionStorage.pressed;
  delete sessionStorage.pressed;
  setTimeout(() => log(`took ${performance.timeOrigin + performance.now() - pressed}`));
});
"""


class Refused(Exception):
    pass


class Client:
    """The same light client for both, as it shares the processor with the server."""

    def __init__(self, port: int) -> None:
        self._connection = http.client.HTTPConnection("127.0.0.1", port, timeout=60)
        self._cookies: dict[str, str] = {}

    def send(self, path: str, *, form: dict | None = None, data: dict | None = None, **headers: str) -> str:
        body = urlencode(form) if form else json.dumps(data) if data else None
        if body:
            headers["Content-Type"] = "application/x-www-form-urlencoded" if form else "application/json"
        headers["Cookie"] = "; ".join(self._cookies.values())
        self._connection.request("POST" if body else "GET", path, body, headers)
        response = self._connection.getresponse()
        text = response.read().decode()
        if response.status >= 400:
            raise Refused(f"{path} gave {response.status}")
        for cookie in response.headers.get_all("Set-Cookie", []):
            self._cookies[cookie.split("=")[0]] = cookie.split(";")[0]
        return text

    def rest(self) -> None:
        self._connection.close()


class Rater(NamedTuple):
    client: Client
    step: Callable[[], None]

    def rate(self, count: int = SUBMITS) -> list[float]:
        """The milliseconds of each submit-and-next."""
        self.client.rest()  # The server may have dropped an idle connection.
        times = [time.perf_counter()]
        for _ in range(count):
            self.step()
            times.append(time.perf_counter())
        return [1000 * (end - start) for start, end in pairwise(times)]


def by_link(link: str) -> Rater:
    def fields(page: str) -> dict[str, str]:
        return dict(re.findall(r'type="hidden" name="(\w+)" value="([^"]*)"', page))

    client, path = Client(urlsplit(link).port), urlsplit(link).path
    client.send(path, form=fields(client.send(path)))
    shown = fields(client.send("/studies/1/rate/"))

    def step() -> None:
        nonlocal shown
        before, shown = shown, fields(client.send("/studies/1/rate/", form=shown | {"preference": "A"}))
        assert shown["assignment"] != before["assignment"]

    return Rater(client, step)


def over_http(raters: list[Rater]) -> dict[str, float]:
    alone = statistics.median(each for rater in raters[:3] for each in rater.rate())
    start = time.perf_counter()
    with ThreadPoolExecutor(len(raters)) as threads:
        list(threads.map(Rater.rate, raters))
    together = len(raters) * SUBMITS / (time.perf_counter() - start)
    return {"One rater, median, ms": alone, f"{len(raters)} raters with no pause, per second": together}


def in_chromium(page: Page, url: str, *, item: str, field: str, key: str, first: str = "") -> dict[str, float]:
    """`page` is signed in. `item` shows an item, whose id is in `field`. `first` is clicked before the clock starts."""
    script = _STOPWATCH.replace("ITEM", f"document.querySelector({item!r})").replace("FIELD", repr(field))
    page.add_init_script(script)
    network, sizes, times = page.context.new_cdp_session(page), [], []
    network.on("Network.loadingFinished", lambda event: sizes.append(event["encodedDataLength"]))
    for command in ("Network.enable", "Network.clearBrowserCache"):
        network.send(command)
    page.goto(url, wait_until="networkidle")
    network.detach()
    for _ in range(_PRESSES):
        if first:
            page.locator(first).first.click()
        page.wait_for_timeout(1000)
        with page.expect_console_message(lambda message: message.text.startswith("took ")) as told:
            page.keyboard.press(key)
        times.append(float(told.value.text.split()[1]))
    return {"Key press to next item, median, ms": statistics.median(times), "First page, kB": sum(sizes) / 1000}
