import random
import re
from xml.etree.ElementTree import fromstring

import pytest

from secondread.agreement.planning import Plan, plan
from secondread.agreement.ratings import TIE, Kind, Rating
from secondread.agreement.report import Asked, report
from secondread.errors import UserError, validated
from secondread.formats.ratings import read_ratings
from secondread.formats.source import Source
from secondread.language import speaking
from secondread.reporting import latex, layout, sheets, svg, text
from secondread.reporting.methods import statistical_methods
from secondread.text import listed
from tests.library.made_up_ratings import SCALE, played, scored, sheet, uneven

ENGLISH = re.compile(
    r"\b(the|and|of|is|are|to|with|by|in|it|has|not|tie|all|first|over|people|judge|another|(rater|rating|item|line)s?"
    r"|undefined|interval|value|mean|paired|sign|won|lost|never|group|methods)\b|\d\.\d|\d%",
    re.IGNORECASE,
)
PROSE = {"reading", "undefined", "findings", "notes"}


def judged(ratings):
    """A judge answers every item as its first rater did, and nobody else has rated the last few."""
    verdicts = {r.item: r._replace(rater="J", model=True, flipped=0.5) for r in reversed(ratings)}
    return [r for r in ratings if r.item not in [*verdicts][:6]] + [*verdicts.values()]


def preferences(*pairs):
    chance = random.Random(1)
    return [
        Rating(f"i{i}{pair}", rater, chance.choice([*pair, pair[0], TIE]), pair=tuple(pair), dialogue=f"d{i}")
        for i in range(25)
        for pair in pairs
        for rater in ("r1", "r2")
    ]


QUESTIONS = {
    "two systems": (judged(preferences("XY")), Asked(random_sample=True)),
    "three systems": (preferences("XY", "YZ", "XZ"), Asked()),
    "few contests": (played(VW=(3, 2, 1), XY=(2, 2, 0), YZ=(4, 0, 0)), Asked()),
    "scores": (judged(uneven(1)), Asked(scale=SCALE, level="ordinal", random_sample=True)),
    "bunched scores": (scored(X=["445", "545", "454"] * 4, Y=["344", "434"] * 6), Asked(scale=SCALE, level="interval")),
    "labels": (sheet(["uuu"] * 18 + ["uuv", "vuu"]), Asked()),
    "ranks": (scored(X=["11", "12", "11"] * 4, Y=["22", "21", "22"] * 4), Asked(Kind.RANK, level="ordinal")),
    "best": (scored(X=["11"] * 8, Y=["00"] * 8), Asked(Kind.BEST)),
    "one ranked system": (scored(X=["11", "12", "22"]), Asked(Kind.RANK)),
    "one rater": (sheet("123"), Asked()),
    "nothing": ([], Asked()),
}


def without_prose(value):
    if isinstance(value, dict):
        return {key: without_prose(entry) for key, entry in value.items() if key not in PROSE}
    return [without_prose(entry) for entry in value] if isinstance(value, list) else value


@pytest.mark.parametrize("name", QUESTIONS)
def test_a_french_report_has_french_words_and_the_same_figures(name):
    ratings, asked = QUESTIONS[name]
    english = report({"q": ratings}, asked)
    with speaking("fr"):
        french = report({"q": ratings}, asked)
        sections, methods = layout.sections(french), statistical_methods(french["questions"])
        folded = [text.table_text(detail.table) for section in sections for detail in section.details]
        drawn = fromstring(svg.report_svg(sections)).itertext()
        shown = "\n".join([text.report_text(sections, methods), *folded, *drawn])
        tex, rows = latex.report_latex(sections, methods), [row[:6] for row in sheets.estimate_rows(french)]
    assert not ENGLISH.search(re.sub(r"Second\sRead\s\S+", "", shown))
    assert without_prose(french) == without_prose(english)
    assert rows == [row[:6] for row in sheets.estimate_rows(english)]
    # Of what lies beyond ASCII, pdfLaTeX takes accented letters as they are.
    assert not re.search("[^\n -~À-ÖØ-öø-ÿ]", tex)


def test_french_figures():
    with speaking("fr"):
        found = report({"q": played(XY=(720, 360, 120))})
        shown = text.report_text(layout.sections(found))
        planned = plan(Plan(preference=0.525))["reading"]
    shown, planned = (" ".join(said.split()) for said in (shown, planned))
    assert "1 200 évaluations portant sur 1 200 éléments, par 1 évaluateur" in shown
    assert "X dans 60 % des évaluations (IC à 95 % : de 57 % à 63 %)" in shown
    assert "(test t apparié, p < 0,001)" in shown
    assert "égalité 10 % [8 % ; 12 %]" in shown
    assert "une préférence de 52,5 % avec une puissance de 80 %" in planned


def test_a_system_keeps_a_name_that_is_french_for_a_tie():
    ratings = [Rating(f"i{i}", "r", value, pair=("X", "égalité")) for i, value in enumerate(["X", "égalité", TIE])]
    with speaking("fr"):
        chart = layout.sections(report({"q": ratings}))[0].blocks[1]
    assert [*chart.estimates] == ["X", "égalité", TIE]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("n.csv", "", "n.csv : le fichier est vide."),
        ("n.csv", "item,rater,value\n1,u,2\n1,u,3", "n.csv, ligne 3 : u a déjà évalué l’élément 1 (ligne 2 : « 2 »"),
        ("n.csv", "item,rater,value\n" + "1,,2\n" * 15, "Même problème : ligne 3, ligne 4"),
        ("n.csv", "item,rater,value\n" + "1,,2\n" * 15, "ligne 12 et 4 autres."),
        ("n.csv", "item,rater,value\n1,u,2\n2,u,2\n3,u,2\n4,u,{x}", "ligne 5 : « {x} » n’est pas un nombre"),
        ("n.json", '[{"item": }]', "n’est pas du JSON valide (valeur attendue, colonne 11)"),
        ("n.xlsx", "item", "n’est pas un classeur .xlsx lisible (il est dans un autre format"),
    ],
)
def test_a_faulty_file_is_explained_in_french(name, content, message):
    with speaking("fr"), pytest.raises(UserError) as raised:
        read_ratings(Source(name, content.encode()))
    assert message in " ".join(str(raised.value).split())
    assert not ENGLISH.search(str(raised.value))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({}, "Indiquez soit un taux de préférence, soit une différence moyenne à détecter."),
        ({"power": 0.1}, "power : la valeur doit être supérieure ou égale à 0,5."),
        ({"systems": "deux"}, "systems : la valeur doit être un nombre entier."),
        ({"puissance": 1}, "puissance : ce paramètre n’existe pas."),
    ],
)
def test_a_wrong_setting_is_explained_in_french(settings, message):
    with speaking("fr"), pytest.raises(UserError) as raised:
        validated(Plan, settings)
    assert " ".join(str(raised.value).split()) == message


def test_lists():
    with speaking("fr"):
        assert [listed("abc", most) for most in (None, 2, 1)] == ["a, b et c", "a, b et 1 autre", "a et 2 autres"]
    assert [listed("abc", most) for most in (None, 2, 1)] == ["a, b and c", "a, b and 1 more", "a and 2 more"]
