import pytest
from scipy import stats

from secondread.meetings import layout
from secondread.meetings.chunks import cut
from secondread.meetings.figures import figures
from secondread.meetings.records import Figures, Read
from secondread.meetings.settings import Settings
from secondread.meetings.timeline import coverage, timeline
from secondread.records import Dialogue

COSINE, LEAD = [0.5, 0.42, 0.61, 0.3], [0.45, 0.41, 0.5, 0.28]


def report(meetings, **settings):
    variants = Settings(**{"extractors": "cosine", "training": "both", "keep": 0} | settings).variants(trained=True)
    return figures(meetings, variants) | {"systems": {}}


def scored(**systems):
    """Each system's ROUGE serves as its overlap too."""
    rows = [dict(zip(systems, own, strict=True)) for own in zip(*systems.values(), strict=True)]
    return [Figures(rouge={k: [v] * 3 for k, v in row.items()}, overlap=row | {"random": 0.2}) for row in rows]


def test_differences_are_those_of_a_paired_t_test_on_the_meetings_that_every_system_has():
    lacking = Figures(rouge={"lead": [0.9] * 3}, overlap={"cosine": 1, "lead": 0, "random": 0})
    found = report([*scored(cosine=COSINE, lead=LEAD), lacking, Figures()])
    assert (found["dialogues"], found["with_reference"], found["scores"]["left_out"]) == (6, 5, 1)
    own = found["scores"]["rows"]["cosine"]["differences"]["rouge2"]
    assert [own["low"] / 100, own["high"] / 100] == pytest.approx(stats.ttest_rel(COSINE, LEAD).confidence_interval())
    own = found["overlap"]["rows"]["cosine"]["differences"]["lead"]
    assert [own["low"], own["high"]] == pytest.approx(stats.ttest_rel([*COSINE, 1], [*LEAD, 0]).confidence_interval())


@pytest.mark.parametrize(
    ("cosine", "said"),
    [(COSINE, "could be chance"), ([0.6, 0.55, 0.66, 0.44], "beats truncation"), ([0.3, 0.25, 0.33, 0.1], "is worse")],
)
def test_the_finding_claims_what_the_interval_shows_and_never_credits_the_oracle(cosine, said):
    found = report(scored(cosine=cosine, lead=LEAD, oracle=[0.9] * 4), extractors="cosine,oracle")
    sentence, chart = layout.sections(found)["finding"].blocks
    assert "“Cosine”" in sentence and said in sentence and list(chart.estimates) == ["Oracle", "Cosine"]


def test_a_lone_system_gets_a_sentence_and_no_chart():
    [sentence] = layout.sections(report(scored(cosine=COSINE), extractors="cosine"))["finding"].blocks
    assert "has a ROUGE-1 of" in sentence


def test_a_system_that_wrote_nothing_keeps_its_row_and_costs_the_others_no_meeting():
    sections = layout.sections(report(scored(cosine=COSINE, lead=LEAD), extractors="cosine,all"))
    [table] = sections["trained-both"].blocks
    assert "4 meetings" in table.title and table.rows[-1][:3] == ["Whole meeting", "all", "–"]


def test_with_no_truncation_the_scores_stand_alone():
    found = report(scored(**{"cosine-by-extracts": COSINE}), training="extracts")
    assert "no truncation" in layout.sections(found)["finding"].blocks[0]


@pytest.mark.parametrize(
    ("starts", "edges"),
    [
        ([0, 10, 50, 60], [0, 10, 50, 60, 80]),
        ([0, None, 40, 60], [0, 20, 40, 60, 80]),
        ([0, 30, 28, 60], [0, 30, 30, 60, 80]),
        ([500, 600, 0, 100], None),
        ([5, 5, 5, 5], None),
        ([0, None, None, None], None),
    ],
)
def test_the_timeline_goes_by_the_clock_where_the_times_allow(starts, edges):
    turns = [{"speaker": "A", "text": "a" * 50, "extra": {"start": start}} for start in starts]
    line = timeline(turns, cut(Dialogue("1", turns), length=50).passages)
    assert (line.edges, line.timed) == (pytest.approx(edges or [0, 50, 100, 150, 200]), bool(edges))


@pytest.mark.parametrize(("read", "said"), [(1, "1%"), (75, "25% of what"), (299, "99%"), (300, "whole meeting.")])
def test_the_share_read_is_never_rounded_to_all_or_none(read, said):
    passages = cut(Dialogue("1", [{"speaker": "A", "text": "a" * 50}] * 300), length=50).passages
    assert said in coverage(passages, Read(chunks=[], parts=[list(range(read))]))
