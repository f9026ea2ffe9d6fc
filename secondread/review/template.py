"""What a report is expected to hold. Templates are data: three ship as TOML, and a study may bring its own."""

import tomllib
from functools import cache
from importlib.resources import files
from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from secondread.language import gettext as _
from secondread.language import spoken_language

BUILT_IN = ("dispatch", "soap", "free")
LOOSE = ""
"""The key of text that stands under no heading. In free text, that is all of it."""

Topic = Literal["age", "allergy", "medication", "duration", "decision"]
Words = Annotated[str, Field(min_length=1, max_length=100)]
Title = Words | Annotated[dict[str, Words], Field(min_length=1)]
"""One text, or one for each language."""


class Titled(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, str_strip_whitespace=True)

    title: Title

    def title_in(self, language: str = "") -> str:
        """By default, in the reader's."""
        if isinstance(self.title, str):
            return self.title
        return self.title.get(language or spoken_language()) or next(iter(self.title.values()))


class Section(Titled):
    key: str = Field(pattern=r"^[\w-]{1,40}$", description="Its name in exports.")
    aliases: tuple[Words, ...] = Field((), max_length=50, description="Other headings that mean this section.")
    holds: tuple[Topic, ...] = Field((), description="The kinds of omission that belong here.")

    @property
    def headings(self) -> list[str]:
        return [*([self.title] if isinstance(self.title, str) else self.title.values()), *self.aliases]


class Template(Titled):
    name: Words
    sections: tuple[Section, ...] = Field(max_length=50)

    @model_validator(mode="after")
    def _distinct(self) -> Self:
        if len({section.key for section in self.sections}) < len(self.sections):
            raise ValueError(_("two sections have the same key"))
        return self

    def titles(self) -> dict[str, str]:
        """By key, for the reader. Loose text comes first."""
        loose = _("Outside the sections") if self.sections else _("Text")
        return {LOOSE: loose} | {section.key: section.title_in() for section in self.sections}

    def home_of(self, topic: str) -> str | None:
        return next((s.key for s in self.sections if topic in s.holds), None if self.sections else LOOSE)


@cache
def built_in(name: str) -> Template:
    return Template(**tomllib.loads(files(__package__).joinpath(f"templates/{name}.toml").read_text("utf-8")))
