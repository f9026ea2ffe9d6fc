import re

from benchmarks.faults import KINDS, plant

FALL = """1. Motif principal de l'appel : Chute.
3. Contexte du patient : Femme de 72 ans.
4. Traitement habituel : Kardégic, Tahor.
5. Antécédents médicaux : Asthme, allergie à la pénicilline.
6. Symptômes du patient : Elle saigne. Pas de céphalées.
7. Histoire de la maladie actuelle : Glissade sur le verglas, sous Kardégic.
8. Hypothèses diagnostiques : Fracture de 2 côtes, sans signe de gravité.
9. Plan de traitement : Rappeler le 15."""
RASH = """**Motif principal de l'appel**
- Éruption.
**Traitement habituel**
- Non précisé.
**Symptômes du patient**
- Plaques rouges depuis une semaine."""
REPORTS = {"fall": FALL, "rash": RASH}
CALLS = {"fall": "j'ai glissé, je prends du KARDEGIC et du TAHOR, j'ai pris un DOLIPRANE", "rash": "j'ai des plaques"}
FAULTS = [fault for seed in range(30) for fault in plant(REPORTS, CALLS, seed)]


def planted(key, kind):
    return {fault for fault in FAULTS if (fault.id, fault.kind) == (key, kind)}


def changed(key, kind):
    return {fault.text[fault.start : fault.end] for fault in planted(key, kind)}


def test_a_seed_gives_the_same_faults_in_any_order_and_one_of_each_kind_that_applies():
    faults = plant(REPORTS, CALLS, 3)
    assert faults == plant(dict(reversed(REPORTS.items())), CALLS, 3) != plant(REPORTS, CALLS, 4)
    assert [fault.kind for fault in faults] == [*KINDS, "number", "invented"]


def test_nothing_changes_outside_the_span():
    for fault in FAULTS:
        if fault.kind in ("number", "drug", "negation"):
            clean = REPORTS[fault.id]
            assert fault.text != clean
            assert clean.startswith(fault.text[: fault.start]) and clean.endswith(fault.text[fault.end :])


def test_a_number_keeps_its_written_form_and_is_no_list_number_phone_number_or_hypothesis():
    assert {fault.start for fault in planted("fall", "number")} == {FALL.index("72")}
    assert all(50 < int(age) < 100 for age in changed("fall", "number"))
    assert all(re.fullmatch("[a-z]+ semaines", words) for words in changed("rash", "number"))


def test_a_drug_becomes_a_substance_that_the_call_does_not_name():
    names = {name.lower() for name in changed("fall", "drug")}
    assert len(names) > 15
    assert not names & {"aspirine", "aspégic", "atorvastatine", "doliprane", "paracétamol", "dafalgan", "efferalgan"}
    for fault in planted("fall", "drug"):
        assert fault.text[fault.start].isupper() == FALL[fault.start].isupper()


def test_a_drop_takes_every_mention_and_leaves_tidy_text():
    assert {fault.text for fault in planted("fall", "dropped")} == {
        FALL.replace(", Tahor", ""),
        FALL.replace(", allergie à la pénicilline", ""),
        FALL.replace("Kardégic, ", "").replace("Glissade sur le verglas, sous Kardégic", "Non précisé"),
    }
    assert all(fault.start == fault.end and fault.dropped for fault in planted("fall", "dropped"))


def test_negations_are_added_and_removed():
    assert changed("fall", "negation") == {"Céphalées", "ne saigne pas", "Pas d'asthme"}


def test_an_invented_sentence_comes_from_the_same_section_of_another_report():
    texts = {fault.text for fault in planted("rash", "invented")}
    assert texts == {RASH.replace("Non précisé.", "Kardégic, Tahor."), RASH + "\n- Elle saigne."}
    assert changed("rash", "invented") == {"Kardégic, Tahor.", "Elle saigne."}


def test_a_sentence_that_the_call_bears_out_in_other_words_is_not_borrowed():
    calls = CALLS | {"rash": "il y a du sang, je prends de l'aspirine et de l'atorvastatine"}
    assert [fault.kind for fault in plant(REPORTS, calls, 0) if fault.id == "rash"] == ["number"]


def test_one_becomes_a_plural_with_its_grammar_mended():
    (fault,) = plant({"a": "Décision : Visite dans moins d'une heure."}, {"a": ""}, 0)
    assert re.fullmatch("[a-z]+ heures", words := fault.text[fault.start : fault.end])
    assert fault.text == f"Décision : Visite dans moins de {words}."


def test_drugs_that_the_patient_does_not_take_are_not_dropped():
    reports = {"a": "Traitement habituel : Tahor. Pas de Previscan, Eliquis ou Xarelto."}
    faults = [fault for seed in range(10) for fault in plant(reports, {"a": ""}, seed)]
    assert {fault.dropped for fault in faults if fault.kind == "dropped"} == {"Tahor"}
