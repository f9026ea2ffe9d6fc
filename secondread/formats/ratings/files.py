"""Finds the files in a folder or a zip, and gives each to its reader."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from pathlib import Path, PurePosixPath

from secondread import limits
from secondread.errors import UserError, located
from secondread.formats.archives import Member, in_folder, in_zip
from secondread.formats.ratings import label_studio, potato, sheets
from secondread.formats.ratings.entries import Entries
from secondread.formats.ratings.potato.saved import STATE
from secondread.formats.ratings.potato.task import CHECKS, CONFIG_SUFFIXES, Config
from secondread.formats.source import Source, check_together
from secondread.formats.tables import JSON_SUFFIXES, SUFFIXES, Sheet, Table, column_key, read_sheet, read_table
from secondread.language import gettext as _

_EXPORTS = ("annotated_instances", "annotations")
_NATIVE = ("id", "user", "user_id", "instance_id", "displayed_text", "annotator", "annotation_id", "lead_time")
_IGNORED = "archived_users"


def sources_at(paths: Sequence[str]) -> list[Source]:
    """The files named, and those that matter in the folders named."""
    return [
        source for path in paths for source in (_folder(Path(path)) if Path(path).is_dir() else [Source.read(path)])
    ]


def read_entries(sources: Sequence[Source]) -> list[Entries]:
    sources = [inner for source in sources for inner in (_unpacked(source) if source.suffix == ".zip" else [source])]
    check_together(sources, limits.HELD)
    tasks = potato.Tasks(sources)
    parts: list[Entries] = []
    from_potato: list[tuple[Source, Table]] = []
    from_label_studio: list[tuple[Source, Table]] = []
    for source in (source for source in sources if source not in tasks.sources):
        found = (read_table if source.suffix in JSON_SUFFIXES else read_sheet)(source, sheets.is_known)
        columns = [*found.columns] if isinstance(found, Table) else [*_native(found).columns]
        if tool := next((tool for tool in (potato, label_studio) if tool.wrote(columns)), None):
            table = found if isinstance(found, Table) else _native(found).table()
            (from_potato if tool is potato else from_label_studio).append((source, table))
        else:
            parts.append(sheets.read(source, Sheet.of(found) if isinstance(found, Table) else found))
    if from_potato:
        parts.append(potato.read(from_potato, tasks))
    elif tasks.sources:
        raise tasks.sources[0].error(_("belongs to a Potato task, but no answers came with it. Give its output too."))
    if from_label_studio:
        parts.append(label_studio.read(from_label_studio))
    return parts


def _native(sheet: Sheet) -> Sheet:
    """Restores the other tools' column names, where a spreadsheet's user has tidied them."""
    names = {column_key(name): name for name in _NATIVE if name not in sheet.columns}
    return Sheet(sheet.lines, {names.get(column_key(name), name): cells for name, cells in sheet.columns.items()})


def _folder(folder: Path) -> list[Source]:
    # Potato 1 names a rater only by their folder, so "." will not do.
    folder = folder.resolve() if folder.name in ("", "..") else folder
    return _chosen(str(folder), in_folder(folder))


def _unpacked(source: Source) -> list[Source]:
    return _chosen(source.name, in_zip(source))


def _chosen(folder: str, members: Sequence[Member]) -> list[Source]:
    """A Potato task's answers, settings and data; or our own report's ratings; or else the tables nearest the top."""
    files = (member for member in members if member.suffix in (*SUFFIXES, *CONFIG_SUFFIXES))
    names = {member.name.removeprefix(folder).lstrip("/"): file for member in files if (file := member.read()).size}
    read = names.__getitem__
    paths = {name: PurePosixPath(name.replace("\\", "/")) for name in sorted(names)}
    paths = {name: path for name, path in paths.items() if not any(part.startswith(_IGNORED) for part in path.parts)}
    tables = {name: path for name, path in paths.items() if path.suffix.lower() in SUFFIXES}
    states = [name for name, path in tables.items() if path.name == STATE]
    # A folder may hold one export in several forms.
    exports = {path.parent: name for name, path in tables.items() if path.stem in _EXPORTS}
    configs: list[Config] = []
    for name in (name for name, path in paths.items() if path.suffix in CONFIG_SUFFIXES):
        source = read(name)
        with suppress(UserError):  # The answers can do without it, and it may not be Potato's at all.
            configs += filter(None, [Config.read(source)])
    if states or configs or any(paths[name].stem == _EXPORTS[0] for name in exports.values()):
        wanted = {CHECKS, *(name for config in configs for name in config.data_files)}
        beside = [name for name, path in tables.items() if path.name in wanted]
        return [*map(read, dict.fromkeys([*(states or exports.values()), *beside])), *(c.source for c in configs)]
    if reports := [path.parent for path in tables.values() if _is_report(path, tables.values())]:
        return [read(_exported(folder, {p.name: n for n, p in tables.items() if p.parent == own})) for own in reports]
    if not tables:
        raise located(_("holds no ratings: no sheets, and no files from Potato or Label Studio."), folder)
    top = min(len(path.parts) for path in tables.values())
    return [read(name) for name, path in tables.items() if len(path.parts) == top]


def _is_report(path: PurePosixPath, tables: Collection[PurePosixPath]) -> bool:
    return path.name == "report.json" and all(path.with_suffix(suffix) in tables for suffix in (".csv", ".xlsx"))


def _exported(folder: str, names: Mapping[str, str]) -> str:
    """A report's other tables are figures. The fuller file of ratings has the judges' too."""
    if name := names.get("ratings-all.csv") or names.get("ratings.csv"):
        return name
    raise located(_("holds a report's figures, but no ratings. Give the file that the report was made from."), folder)
