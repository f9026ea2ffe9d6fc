"""The effect of pool size, in tables and in a small plot for each metric."""

from dataclasses import dataclass
from math import comb

from secondread.agreement.readings import sentences, written
from secondread.language import gettext as _
from secondread.language import numeral, pgettext
from secondread.metrics.scoring import TITLES
from secondread.reporting.parts import Axis, Block, Cell, Number, Report, Table, count, figure
from secondread.text import listed


@dataclass(frozen=True)
class Plot:
    """Places run from 0 to 100, rightwards and downwards."""

    title: str
    sizes: list[tuple[float, int]]
    ticks: list[tuple[float, str]]
    dots: list[tuple[float, float]]
    """One for each sub-pool."""
    line: str
    """The means, as SVG points."""
    band: str


def favoured(trained: int) -> str:
    said = _("Of these dialogues, a tuned writer was trained on {n}, which may favour it.")
    return said.format(n=numeral(trained)) if trained else ""


def blocks(pools: Report | None) -> tuple[list[Block], list[Table]]:
    """What to show, and what to fold away."""
    if not pools:
        return [], []
    sizes, subpools = pools["sizes"], pools["subpools"]
    titles = _titles(pools)
    main = "rougeL" if "rougeL" in titles else "same_pick"
    said = (
        _("ROUGE-L goes from {alone}, on average, with one member, to {whole} with all {n}.")
        if main in TITLES
        else _("With no references to score against, this shows how often a smaller pool picks as the whole one does.")
    )
    alone, whole = (written(each["metrics"][main]["mean"]) for each in (sizes[0], sizes[-1]))
    sampled = any(each["subpools"] < comb(len(sizes), each["size"]) for each in sizes)
    helpers = _("These only ask, answer or judge, and do so in every sub-pool: {models}.")
    note = sentences(
        _("Mean ± standard deviation over the sub-pools of each size. Dialogues: {n}.").format(
            n=numeral(pools["dialogues"])
        ),
        _("Where a size has too many sub-pools, they are a random sample.") * sampled,
        helpers.format(models=listed(pools["helpers"])) * bool(pools["helpers"]),
        favoured(pools["trained"]),
        reuse(pools["calls"]),
    )
    by_size = Table(
        _("By size"),
        [_("Members"), _("Sub-pools"), *titles.values()],
        [[count(e["size"]), count(e["subpools"]), *(_spread(e["metrics"][key]) for key in titles)] for e in sizes],
        note,
    )
    empty, borrowed = (any(each[key] for each in subpools) for key in ("empty", "borrowed"))
    each_one = Table(
        _("Each sub-pool"),
        [_("Members"), *titles.values(), *[_("No pick")] * empty, *[pgettext("model", "Borrowed")] * borrowed],
        [
            [
                " + ".join(each["members"]),
                *(figure(each["metrics"][key]) for key in titles),
                *[count(each["empty"])] * empty,
                *[", ".join(each["borrowed"])] * borrowed,
            ]
            for each in subpools
        ],
        sentences(
            _("A dialogue with no pick scores 0, and counts.") * empty,
            _("A sub-pool borrows a model for a part that none of its own members had in the run.") * borrowed,
        ),
        words=(0, 1 + len(titles) + empty),
    )
    return [said.format(alone=alone, whole=whole, n=numeral(len(sizes))), by_size], [each_one]


def reuse(calls: dict[str, int]) -> str:
    said = _(
        "New model calls: {made}. Replies from the cache: {cached}. "
        "Reused from the run: summaries, {summaries}; answers, {answers}; rankings, {rankings}."
    )
    return said.format_map({key: numeral(value) for key, value in calls.items()})


def plots(pools: Report) -> list[Plot]:
    titles = _titles(pools)
    return [_plot(pools, key, title) for key, title in titles.items() if key in TITLES or len(titles) == 1]


def _titles(pools: Report) -> dict[str, str]:
    return {key: TITLES.get(key) or _("Same pick as the whole pool (%)") for key in pools["sizes"][0]["metrics"]}


def _spread(figures: Report) -> Cell:
    mean, sd = figures["mean"], figures["sd"]
    return figure(mean) if sd is None else Number(mean, f"{written(mean)} ± {written(sd)}")


def _plot(pools: Report, key: str, title: str) -> Plot:
    spreads = {each["size"]: each["metrics"][key] for each in pools["sizes"]}
    dots = [(len(each["members"]), each["metrics"][key]) for each in pools["subpools"]]
    means, lows, highs = ([(n, s["mean"] + way * (s["sd"] or 0)) for n, s in spreads.items()] for way in (0, -1, 1))
    across, up = Axis([1, len(spreads)]), Axis.spanning(value for _size, value in [*dots, *lows, *highs])

    def placed(points: list[tuple[int, float]]) -> list[tuple[float, float]]:
        return [(across.place(size), round(100 - up.place(value), 2)) for size, value in points]

    line, band = (" ".join(f"{x},{y}" for x, y in placed(points)) for points in (means, highs + lows[::-1]))
    sizes = [(across.place(size), size) for size in list(spreads)[:: len(spreads) // 10 + 1]]
    return Plot(title, sizes, [(round(100 - at, 2), text) for at, text in up.labels], placed(dots), line, band)
