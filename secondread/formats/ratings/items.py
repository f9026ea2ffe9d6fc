"""What was rated: one summary or one pair, and the dialogue that it belongs to."""

from collections.abc import Iterable, Sequence

from secondread.formats.ratings.entries import Entries
from secondread.formats.ratings.spellings import Spellings, is_text, plain_id
from secondread.formats.tables import each
from secondread.language import gettext as _
from secondread.text import digest, fold


def identify(entries: Entries) -> None:
    """Gives each summary or pair an item id of its own, as files often use the dialogue's id for all of them."""
    items = each(_key, entries["item"])
    if _varies(map(str.casefold, items), items):
        items = _one_case(entries, items)
    dialogues = each(_key, entries["dialogue"]) if entries.has("dialogue") else []

    if entries.has("split"):
        # Ids are unique only within a split.
        splits = Spellings().of(entries["split"])
        dialogues = each(_within, splits, dialogues) if dialogues else []
        if _varies(items, splits):
            items = each(_within, splits, items)
    if dialogues:
        dialogues = _one_each(entries, items, dialogues)

    shared = items
    if entries.has("system"):
        if _varies(items, entries["system"]):
            items = each(lambda item, system: f"{item}:{system}" if system else item, items, entries["system"])
        else:
            entries["system"] = _filled(items, entries["system"])
    if entries.has("shown_a"):
        pairs = each(lambda *pair: "|".join(sorted(pair)) if pair[0] else "", entries["shown_a"], entries["shown_b"])
        if _varies(items, pairs):
            items = each(lambda item, pair: f"{item}:{pair}" if pair else item, items, pairs)
    if items is not shared:
        dialogues = [own or item for own, item in zip(dialogues, shared, strict=True)] if dialogues else shared
    entries["item"], entries["dialogue"] = items, dialogues


def _key(cell: str) -> str:
    """An id as it is, or a short key for a whole text."""
    return digest(fold(cell))[:12] if is_text(cell) else plain_id(cell)


def _within(split: str, name: str) -> str:
    return f"{split}/{name}" if split and name else name


def _one_case(entries: Entries, items: list[str]) -> list[str]:
    """U1 is u1, unless someone rated both, which shows that case matters in these ids."""
    merged = Spellings().of(items)
    rest = [entries[name] for name in ("rater", "question", "system", "shown_a", "shown_b", "split")]
    return merged if len({*zip(merged, *rest, strict=True)}) == len({*zip(items, *rest, strict=True)}) else items


def _varies(items: Iterable[str], column: Sequence[str]) -> bool:
    first: dict[str, str] = {}
    return any(first.setdefault(item, cell) != cell for item, cell in zip(items, column, strict=True) if cell)


def _filled(items: Sequence[str], column: list[str]) -> list[str]:
    """People often write what an item's rows share on only one of them."""
    if all(column):
        return column
    known = {item: cell for item, cell in zip(items, column, strict=True) if cell}
    return [known.get(item, "") for item in items]


def _one_each(entries: Entries, items: list[str], dialogues: list[str]) -> list[str]:
    if not _varies(items, dialogues):
        return _filled(items, dialogues)
    first: dict[str, int] = {}
    rows = [row for row, own in enumerate(dialogues) if own and dialogues[first.setdefault(items[row], row)] != own]
    row, cells = rows[0], entries["dialogue"]
    earlier = first[items[row]]
    cause = _(
        'item {item} has the dialogue "{here}" here, but "{there}" on {place}. Correct one, or give each item an id of '
        "its own."
    ).format(item=items[row], here=cells[row][:40], there=cells[earlier][:40], place=entries.where(earlier, row))
    raise entries.error(rows, cause, lambda other: _("item {item}").format(item=items[other]))
