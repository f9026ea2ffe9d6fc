"""The files beside Potato's answers, which say what the answers mean. Each is optional."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import Any

from secondread import limits
from secondread.formats.ratings.answers import details, laid_out
from secondread.formats.source import Source
from secondread.formats.tables import SUFFIXES, as_text, read_table
from secondread.language import gettext as _

CONFIG_SUFFIXES = (".yaml", ".yml")
CHECKS = "quality_control_results.json"


@dataclass(frozen=True)
class Config:
    source: Source
    schemes: dict[str, dict[str, Any]]
    data_files: list[str]
    id_key: str
    shuffles_texts: bool
    """Version 1 can deal an item's texts out to A and B at random."""

    @classmethod
    def read(cls, source: Source) -> "Config | None":
        import yaml

        try:
            text = source.within(limits.SETTINGS).text()
            _check_expansion(source, yaml.parse(text, yaml.SafeLoader))
            found = yaml.safe_load(text)
        except (yaml.YAMLError, ValueError, RecursionError) as error:
            raise source.error(_("is not valid YAML.")) from error
        if not isinstance(found, dict) or "annotation_task_name" not in found:
            return None
        with laid_out(source, "Potato"):
            paths = [entry["path"] if isinstance(entry, dict) else entry for entry in found.get("data_files") or ()]
            lists = found.get("list_as_text")
            return cls(
                source,
                {scheme["name"]: scheme for scheme in found.get("annotation_schemes") or () if "name" in scheme},
                [PurePosixPath(path).name for path in paths],
                (found.get("item_properties") or {}).get("id_key", "id"),
                isinstance(lists, dict) and lists.get("randomization") == "value",
            )

    @property
    def pairwise(self) -> dict[str, dict[str, Any]]:
        return {name: scheme for name, scheme in self.schemes.items() if scheme.get("annotation_type") == "pairwise"}

    @property
    def shuffles_sides(self) -> bool:
        return any(own.get("randomize_order") or own.get("option_randomization") for own in self.pairwise.values())

    def shows(self, scheme: str) -> bool:
        """Whether a scheme's summaries are on the page, which has only those of the first pairwise scheme."""
        lists = {name: own.get("items_key", "text") for name, own in self.pairwise.items()}
        return scheme not in lists or lists[scheme] == next(iter(lists.values()))


@dataclass(frozen=True)
class Task:
    config: Config | None = None
    items: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    checks: frozenset[str] = frozenset()
    """The ids of attention checks and gold items."""


class Tasks:
    """Picks the settings and data out of the files given, and matches them to answers by folder."""

    def __init__(self, sources: Sequence[Source]) -> None:
        self._configs: dict[str, Config] = {}
        for source in (source for source in sources if source.suffix in CONFIG_SUFFIXES):
            if not (config := Config.read(source)):
                raise source.error(_("is not the configuration of a Potato task."))
            self._configs[source.name] = config
        wanted = {CHECKS, *(name for config in self._configs.values() for name in config.data_files)}
        self._beside = [source for source in sources if path_of(source).name in wanted]
        self.sources = [source for source in sources if source.name in self._configs] + self._beside
        self._read: dict[tuple[str, ...], Task] = {}

    def of(self, answers: Source) -> Task:
        nearest = _nearest(answers, [config.source for config in self._configs.values()])
        config = self._configs[nearest.name] if nearest else None
        found = {
            name: source
            for name in (CHECKS, *(config.data_files if config else ()))
            if (source := _nearest(answers, [other for other in self._beside if path_of(other).name == name]))
        }
        key = (nearest.name if nearest else "", *(source.name for source in found.values()))
        if key not in self._read:
            checks = _checks(found.pop(CHECKS)) if CHECKS in found else frozenset()
            self._read[key] = Task(config, _items([*found.values()], config.id_key) if config else {}, checks)
        return self._read[key]


def path_of(source: Source) -> PurePosixPath:
    return PurePosixPath(source.name.replace("\\", "/"))


def _nearest(source: Source, others: list[Source]) -> Source | None:
    """None if two are as near, as the wrong settings would be worse than none."""
    shared = [len({*path_of(source).parents} & {*path_of(other).parents}) for other in others]
    return others[shared.index(max(shared))] if shared and shared.count(max(shared)) == 1 else None


def _items(files: list[Source], id_key: str) -> dict[str, dict[str, str]]:
    items: dict[str, dict[str, str]] = {}
    for source in (source for source in files if source.suffix in SUFFIXES):
        with laid_out(source, "Potato"):
            rows = read_table(source, lambda name: name == id_key).rows
            items |= {as_text(row.cells.get(id_key)): details(row.cells) for row in rows}
    return items


def _checks(source: Source) -> frozenset[str]:
    with laid_out(source, "Potato"):
        found = read_table(source, bool).rows[0].cells
        results = [own for kind in ("attention_results", "gold_results") for own in found.get(kind, {}).values()]
        # An item that was made gold because raters agreed on it is still one of the study's.
        promoted = map(as_text, found.get("promoted_gold_labels", ()))
        return frozenset(as_text(result["item_id"]) for own in results for result in own).difference(promoted)


def _check_expansion(source: Source, events: Iterable[Any]) -> None:
    """Aliases let a few lines of YAML stand for billions of values."""
    import yaml

    total, sizes, opened = 0, dict[str, int](), list[tuple[str, int]]()
    for event in events:
        if isinstance(event, yaml.AliasEvent):
            total += sizes.get(event.anchor or "", limits.SETTINGS)  # One inside its own anchor never ends.
        elif isinstance(event, yaml.ScalarEvent):
            sizes[event.anchor or ""] = len(event.value) + 1
            total += len(event.value) + 1
        elif isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor or "", total))
            total += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, before = opened.pop()
            sizes[anchor] = total - before
        if len(opened) > limits.DEPTH:
            raise source.too_large(limits.too_deep())
        if total > limits.SETTINGS:
            cause = _("is larger than {size} MB once its aliases are spelt out.")
            raise source.too_large(cause.format(size=limits.SETTINGS // limits.MB))
