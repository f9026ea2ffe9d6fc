"""Sections, corrections and comparisons of reports."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from secondread.errors import UserError
from secondread.review.comparing import changes, compare, words_edited
from secondread.review.correcting import corrected
from secondread.review.remaining import uncorrected
from secondread.review.sections import fitting_template, is_placeholder, section_texts, sentences, split
from secondread.review.template import built_in
from secondread.review.work import Work
from tests.reports import AGE, INVENTED, REPORT, span

DISPATCH = built_in("dispatch")
TITLES = [section.title_in("fr") for section in DISPATCH.sections]


def fixed(report=REPORT, template=DISPATCH, **work):
    parts = split(report, template)
    return corrected(report, parts, template, Work(**work).settled(report, parts, template, []), "fr")


@pytest.mark.parametrize(
    "form",
    [
        "{n}-{title}: {text}\n\n",
        "{n}. {title} : {text}\n",
        "{title}\u00a0: {text}\n",
        "**{title}** : {text}\n",
        "**{n}. {title} :** {text}\n",
        "{n}. **{title}**\n{text}\n",
        "### {n}) {title}\n\n{text}\n\n",
        "- {title} – {text}\n",
        "{upper}\n{text}\n",
        "{n}-{title}: {text} ",
        "| {title} | {text}\n",
    ],
)
def test_headings_are_found_however_they_are_written(form):
    report = "".join(
        form.format(n=n, title=title.replace("’", "'"), upper=title.upper(), text=f"Texte {n}.")
        for n, title in enumerate(TITLES, 1)
    )
    assert list(section_texts(report, DISPATCH).values()) == [f"Texte {n}." for n in range(1, 11)]


def test_other_words_typos_and_a_number_between_its_neighbours_name_a_section():
    report = (
        "4. Traitements habituels : A\n5. Passé de la personne : B\n6. Symptomes du patien : C\nDécision de triage: D"
    )
    found = {key: text for key, text in section_texts(report, DISPATCH).items() if text}
    assert found == {"medication": "A", "history": "B", "symptoms": "C", "decision": "D"}


def test_what_only_looks_like_a_heading_stays_in_its_section():
    plan = "1. Repos\n- Orientation : à revoir\n**Symptômes généraux** : aucun. Diagnostic."
    found = section_texts(f"Voici :\n9. Plan de traitement :\n{plan}\n10. Décision de triage : SMUR", DISPATCH)
    assert (found[""], found["plan"], found["decision"], found["symptoms"]) == ("Voici :", plan, "SMUR", None)


def test_a_reworded_heading_is_found_in_mid_line():
    assert section_texts("Traitement habituel : aucun. Décision de triage : SMUR.", DISPATCH)["decision"] == "SMUR."


@pytest.mark.parametrize(
    ("words", "edited", "left"),
    [
        ("Pas de fièvre.", "Pas de fièvre. Toux.", True),
        ("Pas de", "Pas de fièvre ni toux.", True),
        ("Pas de", "Fièvre.", False),
        ("fièvre", "Pas de forte fièvre.", False),
        ("poitrine. Pas de", "Fièvre.", True),  # Its first sentence is untouched.
    ],
)
def test_a_major_fault_remains_until_its_own_words_change(words, edited, left):
    work = Work(edits={7: edited}, marks=[span(words, kind="wrong", severity="major")])
    assert bool(uncorrected(REPORT, split(REPORT, DISPATCH), work)) == left


def test_a_section_written_twice_keeps_both_texts():
    assert section_texts("Motif : A\nDécision : B\nMotif : C", DISPATCH)["reason"] == "A\nC"


PIECES = [*TITLES, "**", ":", " : ", "\n", "\n- ", "1. ", "10-", "#", ". ", " ", "|", "85 ans", "é", "🚑", "(a)", "S"]


@settings(max_examples=150, deadline=None)
@given(
    st.lists(st.sampled_from(PIECES), max_size=25).map("".join).map(str.strip), st.sampled_from(["dispatch", "soap"])
)
def test_no_text_is_ever_dropped(report, name):
    parts = split(report, built_in(name))
    assert "".join(report[part.start : part.end] for part in parts) == report
    assert fixed(report, built_in(name)).text == report
    for part in parts:
        bounds = [part.body, *(offset for pair in part.sentences for offset in pair), part.end]
        assert bounds == sorted(bounds)
        assert not any(c.isalpha() for a, b in zip(bounds[::2], bounds[1::2], strict=True) for c in report[a:b])


def test_sentences_survive_titles_decimals_and_inline_bullets():
    text = (
        "M. Dupont pèse 3.5 kg. Vu par le Dr. J. Roy à 38 °C. EVA à 7.5. -Diabète. - Allergie.\n- 85 ans\n-5 °C dehors"
    )
    assert [text[a:b] for a, b in sentences(text)] == [
        "M. Dupont pèse 3.5 kg.",
        "Vu par le Dr. J. Roy à 38 °C.",
        "EVA à 7.5.",
        "Diabète.",
        "Allergie.",
        "85 ans",
        "-5 °C dehors",
    ]


def test_no_finding_is_taken_for_a_placeholder():
    texts = ["Non précisé.", "Pas d'informations fournies.", "Aucun mentionné", "Aucun.", "Pas de fièvre."]
    assert list(map(is_placeholder, texts)) == [True, True, True, False, False]


def test_the_template_follows_the_reports():
    reports = [[REPORT], ["S: pain\nO: fine\nA: strain\nP: rest"], ["Plan: none. She is well."]]
    assert [fitting_template(each).name for each in reports] == ["dispatch", "soap", "free"]


def test_corrections_leave_the_rest_as_the_model_wrote_it():
    added = {"history": "Allergie au Doliprane.", "illness": "Début brutal.", "call": "Son enfant."}
    result = fixed(edits={AGE: "Homme de 85 ans.", INVENTED: ""}, added=added)
    assert result.text == (
        REPORT.replace("58 ans. Il pratique le parachutisme en compétition.", "85 ans.")
        .replace("- Diabète.", "- Diabète.\n- Allergie au Doliprane.")
        .replace("**8.", "7. Histoire de la maladie actuelle : Début brutal.\n**8.")
        .replace("Non précisé.", "Son enfant.", 1)
    )
    assert result.sections["illness"] == (None, "Début brutal.")
    assert {key: text for key, (_, text) in result.sections.items()} == section_texts(result.text, DISPATCH)


@pytest.mark.parametrize(
    ("gone", "left"), [([0], "\n- B.\n- C."), ([1], "\n- A.\n- C."), ([2], "\n- A. B."), ([0, 1], "\n- C.")]
)
def test_a_deleted_item_takes_its_bullet_with_it(gone, left):
    report = "Antécédents :\n- Aa. Bb.\n- Cc."
    text = fixed(report, edits=dict.fromkeys(gone, "")).text
    assert text == "Antécédents :" + left.replace("A", "Aa").replace("B", "Bb").replace("C", "Cc")


@pytest.mark.parametrize(
    ("work", "cause"),
    [
        ({"edits": {99: "x"}}, "no sentence 99"),
        ({"added": {"nowhere": "x"}}, "no section"),
        ({"marks": [{"kind": "wrong", "start": 5, "end": 9999}]}, "within the report"),
        ({"marks": [{"kind": "omitted", "turn": 0}]}, "turn of the dialogue"),
        ({"marks": [span("58", kind="wrong", quote="85")]}, "the text there is “58”"),
    ],
)
def test_work_that_does_not_fit_its_report_is_refused(work, cause):
    with pytest.raises(UserError, match=cause):
        fixed(**work)


def test_versions_are_compared_by_section_whatever_their_headings():
    before = "5-Antécédents médicaux: Diabète. Allergie au Doliprane.\n10-Décision d'orientation: SMUR."
    after = "**Décision de triage** : SMUR.\n**Antécédents** : Diabète.\nMotif : Chute."
    changed = {section.key: section.pieces for section in compare(before, after, DISPATCH) if section.changed}
    assert changed == {
        "reason": [("added", "Chute.")],
        "history": [("same", "Diabète."), ("removed", " Allergie au Doliprane.")],
    }


def test_a_changed_dose_is_marked_whole_and_counted_once():
    assert changes("Prend 2,5 mg", "Prend 2,75  **mg**")[1:3] == [("removed", " 2,5"), ("added", " 2,75")]
    assert words_edited("Prend 2,5 mg.", "Prend 2,75 mg le soir.") == (3, 5)
