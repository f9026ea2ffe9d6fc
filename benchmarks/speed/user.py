"""One installation, used through its pages, its API and its command."""

import os
import re
import subprocess
import time
from collections.abc import Callable, Mapping
from functools import cached_property
from html.parser import HTMLParser
from pathlib import Path
from typing import Any

import httpx2

from tests.system.site import Site

Action = Callable[[], object]
"""A page's returns another action if its figures come later."""
_REFUSAL = 'class="(notice error|wrong)[^>]*>[^<]'


class User:
    def __init__(self, site: Site, link: str, token: str) -> None:
        self.site, self.visited = site, set[str]()
        self._browser = httpx2.Client(base_url=site.address, trust_env=False, timeout=300, follow_redirects=True)
        self._script = httpx2.Client(
            base_url=f"{site.address}/api/", headers={"Authorization": f"Token {token}"}, trust_env=False, timeout=300
        )
        self.send(self.get(link))

    @classmethod
    def administrator(cls, site: Site) -> "User":
        token = site.run("account", "--token")["token"]
        return cls(site, site.start("serve", "--no-worker"), token)  # A worker would do an audit's queued check.

    def rater(self, study: int) -> "User":
        """Another person, as whoever rates a study cannot see its systems."""
        [link] = self.ask(f"studies/{study}/raters/", names=[self.new_name()]).json()["links"]
        other = User(self.site, link, link.split("/")[-2])
        other.visited = self.visited
        return other

    def cpu_seconds(self) -> float:
        """Of this process, its finished commands and the server."""
        return sum(os.times()[2:4]) + time.process_time() + sum(sum(each.cpu_times()[:2]) for each in self._server)

    @cached_property
    def _server(self) -> list:
        time.sleep(1)  # gunicorn starts its workers one by one.
        return self.site.processes()

    def new_name(self) -> str:
        return f"timed-{time.time_ns()}"

    def status(self, path: str) -> int:
        return self._browser.get(path).status_code

    def get(self, path: str, **headers: str) -> httpx2.Response:
        response = self._browser.get(path, headers=headers).raise_for_status()
        self.visited.update(each.url.path for each in (*response.history, response))
        return response

    def page(self, path: str) -> Action:
        def visit() -> Action | None:
            response = self.get(path)
            later = b'id="later"' in response.content[:100_000]
            return (lambda: self.get(str(response.url), **{"HX-Request": "true"})) if later else None

        return visit

    def send(self, page: httpx2.Response, files: Mapping[str, str] = {}, **fields: Any) -> httpx2.Response:
        """Posts what the page's fields hold, but for these."""
        data = _Fields(page.text).found | fields
        response = self._browser.post(page.url, data=data, files=self._files(files)).raise_for_status()
        assert not re.search(_REFUSAL, response.text), f"{page.url} refused {fields}"
        self.visited.add(response.url.path)
        return response

    def ask(self, route: str, files: Mapping[str, str] = {}, **body: Any) -> httpx2.Response:
        content: dict[str, Any] = {"data": body, "files": self._files(files)} if files else {"json": body or None}
        response = self._script.request("POST" if files or body else "GET", route, **content)
        assert response.is_success, f"{route}: {response.text}"
        return response

    def api(self, route: str, files: Mapping[str, str] = {}, **body: Any) -> Action:
        return lambda: self.ask(route, files, **body)

    def command(self, line: str) -> Action:
        """NEW stands for a name that is not taken."""

        def run() -> None:
            arguments = [*self.site.program, *line.replace("NEW", self.new_name()).split()]
            options = {"env": self.site.environment, "cwd": self.site.folder, "stdout": subprocess.DEVNULL}
            done = subprocess.run(arguments, stderr=subprocess.PIPE, text=True, **options)
            assert not done.returncode, f"{line}: {done.stderr}"

        return run

    def _files(self, files: Mapping[str, str]) -> dict[str, tuple[str, bytes]]:
        return {field: (name, Path(self.site.folder, name).read_bytes()) for field, name in files.items()}


class _Fields(HTMLParser):
    def __init__(self, source: str) -> None:
        super().__init__()
        self.found: dict[str, str] = {}
        self._select = ""
        self.feed(source)

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        own = {key: value or "" for key, value in attrs}
        if tag == "select":
            self._select = own.get("name", "")
        elif tag == "option" and self._select and ("selected" in own or self._select not in self.found):
            self.found[self._select] = own.get("value", "")
        elif tag == "input" and "name" in own and (own.get("type") not in ("checkbox", "radio") or "checked" in own):
            self.found[own["name"]] = own.get("value", "on" * ("checked" in own))
