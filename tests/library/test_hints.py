import json
import subprocess
import sys
from dataclasses import asdict
from typing import get_args, get_type_hints

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from secondread.entities.lexicon import lexicon_for
from secondread.formats.turns import parse_turns
from secondread.hints import find_hints
from secondread.hints.records import Case, Flag, Hints, Omission, Question
from secondread.hints.wording import prompt
from secondread.language import speaking
from secondread.review.sections import split
from secondread.review.template import built_in

CALL = """\
médecin: bonjour docteur MARTIN vous appelez pour votre mère qui a quatre-vingt-cinq ans c'est ça?
appelant: oui elle a mal au ventre depuis deux jours
médecin: est ce qu'elle a vomi?
appelant: heu non
médecin: elle a de la fièvre?
appelant: oui trente-huit cinq et elle a douze huit de tension
médecin: elle prend des médicaments?
appelant: du do- du KARDÉGIC \u200bsoixante-quinze milligrammes et elle mange plus
médecin: elle a des allergies?
appelant: oui au doliprane
médecin: elle respire pas bien?
appelant: si si mais elle a mal à la jambe gauche
médecin: on va envoyer les pompiers, vous rappelez le quinze si elle perd connaissance"""

REPORT = """\
**1. Motif principal de l'appel :** Douleur abdominale.
**2. Contexte de l'appel :** Appel pris par le Dr Martin.
**3. Contexte du patient :** Femme de 85 ans.
**4. Traitement habituel :** Aspirine 75 mg.
**5. Antécédents médicaux :** Allergie au paracétamol.
**6. Symptômes du patient :** Fièvre à 38,5°. Pas de vomissements. Tension à 12/8. Douleur de la jambe gauche.
**7. Histoire de la maladie actuelle :** Douleur depuis 48 heures.
**8. Hypothèses diagnostiques :** Diverticulite ou maladie de Crohn.
**9. Plan de traitement :** Non précisé.
**10. Décision de triage :** Envoi des sapeurs-pompiers."""

VISIT = """\
Doctor: How old are you?
Patient: Seventy six.
Doctor: Any fever or chills?
Patient: No.
Doctor: Do you smoke?
Patient: Yes. I've had a cough for two weeks, and I don't drink.
Doctor: Any allergies?
Patient: I'm allergic to penicillin. I take Lipitor, twenty milligrams."""

NOTE = (
    "A 76-year-old smoker. Cough for 14 days. Denies fever, chills or alcohol. Penicillin allergy. Atorvastatin 20 mg."
)


def hints(report=REPORT, call=CALL, language="fr", template="dispatch", questions=()):
    return find_hints(Case(parse_turns(call), language, report, split(report, built_in(template)), questions))


def flags(report, *args):
    return [(flag.kind, report[flag.start : flag.end]) for flag in hints(report, *args).flags]


def omissions(*args, **options):
    return [(omission.kind, omission.words) for omission in hints(*args, **options).omissions]


def test_a_faithful_paraphrase_has_no_hints():
    assert (flags(REPORT), omissions(REPORT)) == ([], [])
    assert (flags(NOTE, VISIT, "en-GB", "free"), omissions(NOTE, VISIT, "en", "free")) == ([], [])


def test_each_sentence_has_its_turns_and_a_question_comes_with_its_answer():
    sentences = [REPORT[a:b] for part in split(REPORT, built_in("dispatch")) for a, b in part.sentences]
    support = dict(zip(sentences, hints().support, strict=True))
    assert support["Pas de vomissements."] == [2, 3]
    assert support["Allergie au paracétamol."] in ([8, 9], [9, 8])
    assert (support["Envoi des sapeurs-pompiers."], support["Non précisé."]) == ([12], [])


@pytest.mark.parametrize(
    ("old", "new", "flag"),
    [
        ("85 ans", "58 ans", ("number", "58 ans")),
        ("85 ans", "75 ans", ("number", "75 ans")),
        ("48 heures", "2 heures", ("number", "2 heures")),
        ("48 heures", "15 jours", ("number", "15 jours")),
        ("38,5°", "39,5°", ("number", "39,5°")),
        ("12/8", "16/8", ("number", "16")),
        ("75 mg", "75 g", ("dose", "75 g")),
        ("Aspirine", "Plavix", ("drug", "Plavix")),
        ("Aspirine", "Nitrazépam", ("drug", "Nitrazépam")),
        ("Aspirine", "Aspirine et Zorblax", ("drug", "Zorblax")),
        ("Aspirine 75 mg", "Aspirine 75 mg, zorblax 75 mg", ("drug", "zorblax")),
        ("Dr Martin", "Dr Petitjean", ("name", "Petitjean")),
        ("Pas de vomissements", "Vomissements", ("negation", "Vomissements")),
        ("Fièvre à 38,5°", "Apyrétique", ("negation", "Apyrétique")),
        ("Fièvre à 38,5°", "Fièvre : non", ("negation", "Fièvre : non")),
        ("Pas de vomissements", "Ni vomissements ni fièvre", ("negation", "Ni vomissements ni fièvre")),
        ("Pas de vomissements", "Elle mange", ("negation", "Elle mange")),
        ("Pas de vomissements", "Dyspnée", ("negation", "Dyspnée")),
        ("Aspirine 75 mg", "Aucun traitement", ("negation", "Aucun traitement")),
        ("Allergie au paracétamol", "Pas d'allergie connue", ("negation", "Pas d'allergie connue")),
        ("Pas de vomissements.", "Pas de céphalées.", ("unsupported", "Pas de céphalées.")),
        ("Pas de vomissements.", "Perte de connaissance.", ("unsupported", "Perte de connaissance")),
        ("Non précisé.", "Suivie pour un asthme.", ("unsupported", "Suivie pour un asthme.")),
        ("jambe gauche", "jambe droite", ("unsupported", "droite")),
        ("Diverticulite ou maladie de Crohn.", "Fracture du poignet.", ("unsupported", "poignet")),
    ],
)
def test_a_fault_gets_one_flag_on_its_words(old, new, flag):
    assert flags(REPORT.replace(old, new)) == [flag]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("12/8", "120/80"),
        ("Non précisé", "Aucun geste de réanimation n'est mentionné dans l'appel"),
        ("Pas de vomissements", "Vomissements : non"),
        ("Pas de vomissements", "Anorexie"),
        ("Non précisé", "Rappeler le 15 en cas de perte de connaissance"),
        ("Allergie au paracétamol.", "Allergies :\n- Doliprane"),
    ],
)
def test_other_true_wordings_have_no_hints(old, new):
    assert (flags(REPORT.replace(old, new)), omissions(REPORT.replace(old, new))) == ([], [])


@pytest.mark.parametrize(
    ("old", "new", "flag"),
    [
        ("76", "67", ("number", "67-year")),
        ("smoker", "nonsmoker", ("negation", "A 76-year-old nonsmoker")),
        ("Denies fever, chills or alcohol", "Reports fever", ("negation", "Reports fever")),
        ("Atorvastatin", "Simvastatin", ("drug", "Simvastatin")),
        ("Cough for", "She had a hip replacement. Cough for", ("unsupported", "She had a hip replacement.")),
    ],
)
def test_faults_in_english(old, new, flag):
    assert flags(NOTE.replace(old, new), VISIT, "en", "free") == [flag]


@pytest.mark.parametrize(
    ("call", "true", "flipped"),
    [
        ("A: des allergies?\nB: pas que je sache", "Pas d'allergie.", "Allergie."),
        ("A: il tousse?\nB: heu\nB: non", "Pas de toux.", "Toux."),
        ("A: et alors?\nB: il a de la fièvre pas de toux", "Fièvre.", "Pas de fièvre."),
        ("A: il saigne?\nB: oui", "Il saigne actuellement.", "Il ne saigne pas actuellement."),
        ("A: il est calme?\nB: oui", "Il est actuellement calme.", "Il n'est pas actuellement calme."),
        ("A: il vomit?\nB: non\nA: il tousse?\nB: non", "Il nie toute toux et tout vomissement.", "Vomissements."),
        ("A: il a mangé?\nB: oui\nA: bon plus rien à manger d'accord?\nB: oui", "Il a mangé.", "Il n'a pas mangé."),
    ],
)
def test_only_the_flipped_wording_is_flagged(call, true, flipped):
    assert flags(true, call, "fr", "free") == []
    assert flags(flipped, call, "fr", "free") == [("negation", flipped[:-1])]


def test_a_flag_points_to_the_turns_that_say_otherwise():
    assert [flag.turns for flag in hints(REPORT.replace("85", "58").replace("Pas de v", "V")).flags] == [[0], [2, 3]]


@pytest.mark.parametrize(
    ("old", "new", "omission"),
    [
        ("Allergie au paracétamol.", "Non précisé.", Omission("allergy", "doliprane", [9, 8])),
        ("Allergie au paracétamol.", "A pris du Doliprane.", Omission("allergy", "doliprane", [9, 8])),
        (" depuis 48 heures", "", Omission("duration", "depuis deux jours", [1])),
        ("Aspirine 75 mg.", "Non précisé.", Omission("medication", "KARDÉGIC", [7, 6])),
        (" de 85 ans", "", Omission("age", "quatre-vingt-cinq ans", [0])),
        ("Envoi des sapeurs-pompiers.", "Non précisé.", Omission("decision", "pompiers", [12])),
    ],
)
def test_what_matters_for_safety_is_listed_when_dropped(old, new, omission):
    assert hints(REPORT.replace(old, new)).omissions == [omission]


@pytest.mark.parametrize(("old", "new"), [("85 ans", "58 ans"), ("48 heures", "5 jours")])
def test_a_wrong_age_or_duration_is_not_also_listed_as_missing(old, new):
    assert (flags(REPORT.replace(old, new)), omissions(REPORT.replace(old, new))) == ([("number", new)], [])


def test_a_failed_question_points_first_to_the_turn_that_answers_it():
    call = "A: quel est le code de la porte de l'immeuble?\nB: hirondelle"
    asked = [Question("Quel est le code de la porte de l'immeuble ?", "Hirondelle", failed=True)]
    assert [omission.turns for omission in hints("", call, questions=asked).omissions] == [[1, 0]]


def test_an_empty_report_lacks_it_all_and_the_gravest_comes_first():
    found = omissions("", questions=[Question("Où a-t-elle mal ?", "À la jambe")])
    assert [kind for kind, _ in found] == ["allergy", "medication", "decision", "age", "duration", "question"]


@pytest.mark.parametrize(
    ("call", "expected"),
    [
        ("A: des allergies?\nB: non\nA: il prend du XARELTO?\nB: non", []),
        ("A: il tousse?\nB: oui et il est allergique aux arachides", [("allergy", "allergique aux arachides")]),
        ("A: des allergies?\nB: la pénicilline je crois", [("allergy", "pénicilline")]),
        ("A: des allergies?\nB: oui il supporte pas l'aspirine", [("allergy", "aspirine")]),
        ("A: des allergies?\nB: acariens et pollens", [("allergy", "acariens")]),
        ("A: des allergies aux antibiotiques?\nB: oui le bactrim", [("allergy", "bactrim")]),
        ("A: il a un traitement?\nB: une crème pour l'eczéma", [("medication", "une crème pour l'eczéma")]),
        ("A: il prend quoi?\nB: un anticoagulant, l'éliquis", [("medication", "éliquis")]),
        ("A: il prend quoi?\nB: il prend du ZORBLAX", [("medication", "ZORBLAX")]),
        ("A: il tousse?\nB: oui il prend des cachets", [("medication", "il prend des cachets")]),
        ("A: il tousse?\nB: oui depuis hier", [("duration", "depuis hier")]),
        ("A: le budget est prêt?\nB: oui depuis trois semaines, et la maquette aussi", []),
    ],
)
def test_only_what_the_call_affirms_can_be_omitted(call, expected):
    assert omissions("Il tousse.", call, template="free") == expected


def test_questions_are_listed_by_weight_unless_passed_weightless_or_listed_already():
    questions = [
        Question("Où a-t-elle mal ?", "À la jambe gauche"),
        Question("Qui a répondu ?", "Le docteur Martin", failed=True),
        Question("Quelle est sa tension ?", "12/8", weight=3),
        Question("Quelle tension a-t-elle ?", "Douze huit", failed=False),
        Question("A-t-elle vomi ?", "Non", weight=0, failed=True),
        Question("Quel âge a-t-elle ?", "85 ans", weight=5, failed=True),
    ]
    found = hints(REPORT.replace(" de 85 ans", "").replace("Tension à 12/8.", ""), questions=questions).omissions
    assert [(omission.kind, omission.words, omission.turns[0]) for omission in found] == [
        ("age", "quatre-vingt-cinq ans", 0),
        ("question", "12/8", 5),
        ("question", "Le docteur Martin", 0),
    ]


def test_questions_are_capped():
    assert len(omissions(questions=[Question("Combien ?", f"{n} kg", failed=True) for n in range(40, 60)])) == 5


def test_another_language_gets_support_numbers_and_drugs_and_no_other_flags():
    call = "Arzt: Wie alt ist sie?\nSohn: Fünfundachtzig. Sie nimmt Aspirin und hat Bauchweh."
    report = "Die Patientin ist 85 und klagt über Schmerzen im Abdomen. Sie nimmt 3 Xarelto."
    assert flags(report, call, "de", "free") == [("number", "3"), ("drug", "Xarelto")]
    assert 1 in hints(report, call, "de", "free").support[1]
    assert flags("Pacjentka ma 85 lat.", "A: Ma osiemdziesiąt pięć lat.", "pl", "free") == []


PIECES = st.lists(
    st.sampled_from([*f"{CALL} {REPORT} {VISIT} {NOTE}".split(), *"\n?.,:()/-", "ne", "pas"]), max_size=25
)


@settings(max_examples=60, deadline=None)
@given(st.lists(PIECES.map(" ".join) | st.text(), max_size=4), PIECES.map(" ".join), st.sampled_from(["fr", "en", ""]))
def test_any_text_gives_hints_that_point_inside_it(texts, report, language):
    turns = [{"speaker": "AB"[place % 2], "text": text} for place, text in enumerate(texts)]
    parts = split(report, built_in("dispatch"))
    found = find_hints(Case(turns, language, report, parts, [Question(text, text) for text in texts]))
    assert len(found.support) == sum(len(part.sentences) for part in parts)
    edges = [0, *(edge for flag in found.flags for edge in (flag.start, flag.end)), len(report)]
    assert edges == sorted(edges)
    cited = [*found.support, *(hint.turns for hint in (*found.flags, *found.omissions))]
    assert {turn for own in cited for turn in own} <= set(range(len(turns)))
    assert Hints.from_json(json.loads(json.dumps(asdict(found)))).support == found.support


@pytest.mark.parametrize("language", ["fr", "en"])
def test_a_lexicon_is_well_formed(language):
    lexicon = lexicon_for(language)
    assert frozenset().union(*lexicon.topics.values()) <= lexicon.clinical
    assert () not in {**lexicon.means, **lexicon.implies}


def test_every_kind_of_hint_is_worded_as_a_question():
    every = [Flag(kind, 0, 500) for kind in get_args(get_type_hints(Flag)["kind"])]
    every += [Omission(kind, "{x}", question="Âge ?") for kind in get_args(get_type_hints(Omission)["kind"])]
    lines = [prompt(hint, REPORT) for hint in every]
    assert len(set(lines)) == len(every)
    assert all(line.endswith("?") and len(line) < 110 and "\n" not in line and "**" not in line for line in lines)
    with speaking("fr"):
        asked = prompt(Flag("number", 3, 9), "de 58 ans")
        assert " ".join(asked.split()) == "« 58 ans » figure-t-il dans le dialogue ?"


def test_hints_need_no_model_library():
    code = "import sys, secondread.hints; sys.exit(bool({'torch', 'transformers', 'scipy'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
