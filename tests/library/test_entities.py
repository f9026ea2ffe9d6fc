import unicodedata

import pytest

from secondread.entities.drugs import find_drugs
from secondread.entities.names import find_names
from secondread.entities.quantities import find_quantities
from secondread.entities.words import find_words


def quantities(text, language="fr"):
    return find_quantities(find_words(text, language), language)


def drugs(text):
    return find_drugs(find_words(text, "fr"))


def test_words_keep_their_places_and_lose_stammers_and_invisible_marks():
    text = "du para- **Para\u200bcétamol** \u200bà l'œil <NA>"
    words = find_words(text, "fr")
    assert [word.plain for word in words] == ["du", "paracetamol", "a", "l", "oeil"]
    assert text[words[1].start : words[1].end] == "Para\u200bcétamol"


@pytest.mark.parametrize("typed", ["tombee", "TOMBÉE", "tomber", unicodedata.normalize("NFD", "tombée")])
def test_a_word_has_one_stem_however_it_is_typed(typed):
    assert [word.stem for word in find_words(typed, "fr")] == [find_words("tombée", "fr")[0].stem]


@pytest.mark.parametrize(
    ("language", "written", "spoken"),
    [
        ("fr", "85 ans", "quatre-vingt-cinq ans"),
        ("fr", "85 ans", "quatre quatre vingt cinq heu ans"),
        ("fr", "72 ans", "septante-deux ans"),
        ("fr", "48 heures", "deux jours"),
        ("fr", "48h", "depuis avant-hier"),
        ("fr", "2 semaines", "une quinzaine de jours"),
        ("fr", "18 mois", "un an et demi"),
        ("fr", "30 min", "une demi heure"),
        ("fr", "1h30", "une heure et demie"),
        ("fr", "14 h 30", "quatorze heures trente"),
        ("fr", "1 g", "mille milligrammes"),
        ("fr", "1 000 mg", "un gramme"),
        ("fr", "2,5 g", "deux grammes cinq"),
        ("fr", "38,5", "trente-huit cinq"),
        ("fr", "38.5 °C", "trente huit et demi de fièvre"),
        ("fr", "3 jours", "trois ou quatre jours"),
        ("fr", "2e étage", "au deuxième étage"),
        ("fr", "2 cp", "deux cachets"),
        ("en", "76-year-old", "seventy six years"),
        ("en", "1,000 mg", "one gram"),
        ("en", "0.5 mg", "point five M G"),
        ("en", "120", "one twenty"),
        ("en", "2 times", "twice"),
        ("es", "85", "ochenta y cinco"),
    ],
)
def test_amounts_are_matched_by_value(language, written, spoken):
    assert any(map(quantities(written, language)[0].equals, quantities(spoken, language)))


@pytest.mark.parametrize(
    ("written", "spoken"),
    [("3 jours", "trois comprimés"), ("3 heures", "trois jours"), ("80 ans", "quatre vingt cinq ans"), ("1 g", "1 mg")],
)
def test_another_unit_or_value_is_another_amount(written, spoken):
    assert not any(map(quantities(written)[0].equals, quantities(spoken)))


def test_articles_and_codes_are_not_numbers_to_check():
    assert [
        q.value for q in quantities("Un homme, une première fois, SpO2, COVID-19, il y a un an") if not q.implied
    ] == [1]


@pytest.mark.parametrize("text", ["9" * 400 + " " + "9" * 400, "1,2,3 1.000.000,5", "٣ ans ² ½", "1 000 000,5", ""])
def test_odd_figures_are_read_in_the_order_of_the_text(text):
    firm = [quantity for quantity in quantities(text) if not quantity.implied]
    assert [quantity.first for quantity in firm] == sorted({quantity.first for quantity in firm})


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("DOLIPRANE", "paracétamol", True),
        ("Tylenol", "acetaminophen", True),
        ("amoxiciline", "Clamoxyl", True),
        ("kardégique", "aspirine", True),
        ("nitrazépam", "nitrazepam", True),
        ("nitrazépam", "diazépam", False),
        ("prednisone", "prednisolone", False),
        ("Doliprane", "Advil", False),
    ],
)
def test_drugs_are_matched_by_substance(one, other, same):
    [first], [second] = drugs(one), drugs(other)
    assert first.is_same(second) == same


def test_ordinary_words_are_not_drugs():
    assert drugs("magazine marocain, cholestérol, compassion, immigrants, nous augmentons en avril") == []


@pytest.mark.parametrize(
    ("language", "text", "names"),
    [
        ("fr", "Appel de M. Durand, à Bobigny : Douleur. Envoi du SMUR par le Dr LEE.", ["Durand", "Bobigny", "LEE"]),
        ("de", "Der Patient hat Fieber.", []),
    ],
)
def test_names_are_capitals_that_position_does_not_explain(language, text, names):
    words = find_words(text, language)
    assert [words[place].written for place in find_names(words, language)] == names
