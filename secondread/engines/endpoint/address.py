"""Where a served model is, and whether that is on this machine."""

import re
from dataclasses import dataclass, field
from ipaddress import ip_address
from typing import ClassVar
from urllib.parse import unquote, urlsplit

from secondread.engines.base import ModelError
from secondread.language import gettext as _
from secondread.text import digest

# Narrower than the standard, so that no two parsers can disagree about the host.
_URL = re.compile(r"https?://(?:[\w-]+(?:\.[\w-]+)*\.?|\[[0-9a-f:.]+\])(?::\d+)?(?:/[\w.~%:+/-]*)?", re.I | re.ASCII)
_SHORTEST_SECRET = 8
"""Servers that need no key are given words such as "none", which may well be in a text by right."""


@dataclass(frozen=True)
class Endpoint:
    """Raises `ModelError` if a value cannot work. No message repeats the URL given, as it may hold a key."""

    name: str
    url: str
    """Up to and including `/v1`."""
    model: str
    """The name that the server knows it by."""
    key: str = field(default="", repr=False)
    concurrency: int = 4
    timeout: float = 300
    """Seconds for one request, from its first byte to its reply's last."""
    engine: ClassVar[str] = "endpoint"

    def __post_init__(self) -> None:
        url = self.url.strip().rstrip("/").removesuffix("/chat/completions").removesuffix("/models")
        key = self.key.strip().removeprefix("Bearer ").strip()
        for name, value in {"url": url, "key": key, "model": self.model.strip()}.items():
            object.__setattr__(self, name, value)
        if problem := self._problem():
            raise ModelError(problem)

    @property
    def revision(self) -> str:
        """A server does not say when its weights change, so this cannot tell."""
        return digest(self.url, self.model)[:40]

    @property
    def host(self) -> str:
        return urlsplit(self.url).hostname or ""

    @property
    def is_remote(self) -> bool:
        """Anything but loopback. No name is looked up, as the answer could change before a dialogue is sent."""
        try:
            return not ip_address(self.host).is_loopback
        except ValueError:
            return self.host != "localhost"

    def without_key(self, text: str) -> str:
        return text.replace(self.key, "…") if len(self.key) >= _SHORTEST_SECRET else text

    def _problem(self) -> str:
        if re.search("[@?#]", self.url) or self.without_key(url := unquote(self.url)) != url:
            return _("The address must hold no key, password or “?” part. A key has a setting of its own.")
        if not _is_url(self.url):
            return _("The address must look like http://127.0.0.1:8080/v1 or https://example.org/v1.")
        if not re.fullmatch("[!-~]*", self.key):
            return _("The API key has a space, an accent or a line break in it. Copy it again.")
        if not self.model or self.without_key(self.model) != self.model:
            return _("Give the name that the server knows the model by.")
        if self.without_key(self.name) != self.name:
            return _("The key is in the model’s name, which everyone sees. Add the model under another name.")
        if not (self.concurrency >= 1 and self.timeout > 0):
            return _("The time-out and the number of requests at once must be above zero.")
        return ""


def _is_url(text: str) -> bool:
    try:
        return bool(_URL.fullmatch(text)) and urlsplit(text).port != 0
    except ValueError:
        return False
