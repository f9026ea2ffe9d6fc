"""A file that a user gave us."""

from dataclasses import dataclass
from pathlib import Path, PurePath

import charset_normalizer

from secondread.errors import UserError, located


@dataclass(frozen=True)
class Source:
    name: str
    data: bytes

    @classmethod
    def read(cls, path: str | Path) -> "Source":
        try:
            return cls(str(path), Path(path).read_bytes())
        except OSError as error:
            raise located(f"cannot be read ({error.strerror}).", str(path)) from error

    @property
    def suffix(self) -> str:
        return PurePath(self.name).suffix.lower()

    def text(self) -> str:
        match = charset_normalizer.from_bytes(
            self.data, cp_isolation=["utf_8", "utf_16", "cp1252"], preemptive_behaviour=False
        ).best()
        if match is None:
            raise self.error("is not text in UTF-8, UTF-16 or Windows-1252. Save it as UTF-8.")
        return str(match).removeprefix("\ufeff")

    def error(self, cause: str, line: int | None = None) -> UserError:
        return located(cause, self.name, line)
