"""The metrics against figures from rouge-score, sacreBLEU and bert-score, and against sums done by hand."""

import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import sacrebleu
from scipy import stats

from secondread.errors import UserError
from secondread.metrics import bertscore
from secondread.metrics.rouge import rouge
from secondread.metrics.scoring import score
from secondread.metrics.tally import Case
from secondread.metrics.words import words
from secondread.records import Dialogue

SMALL_ENCODER = "distilbert/distilbert-base-uncased"
CASES = [
    Case(
        "The patient has had chest pain since Monday and takes aspirin.",
        ("Chest pain began on Monday. She is on aspirin.", "The caller reports a headache."),
        "en",
    ),
    Case("An ambulance is on its way.", ("The dispatcher sends an ambulance to the patient's home.",), "en"),
    Case("La patiente s’est blessée à l’épaule.", ("Elle a une douleur à l’épaule après une chute.",), "fr"),
]
TEXTS = [
    ("The cat sat on the mat today.", "The cat sat on the red mat.", "A cat sat on the mat today.", "The cat sat."),
    ("He takes two pills every night.", "She takes two pills every day.", "Two pills daily.", "He takes two pills."),
    ("The doctor will call back at noon.", "The doctor will call back later.", "A call at noon.", "No one will call."),
    ("Nothing hurts.", "Her left knee hurts when she walks.", "Knee pain on walking.", "Her left knee hurts."),
]


def dialogue(number=0, language="en", **summaries):
    return Dialogue(f"d{number}", [], language=language, summaries=summaries)


CORPUS = [dialogue(n, mine=a, reference=b, reference2=c, other=d) for n, (a, b, c, d) in enumerate(TEXTS)]


def values(dialogues, system="mine", **options):
    return {key: estimate.value for key, estimate in score(dialogues, system, **options).values.items()}


def test_bart_on_dialogsum_gets_its_published_scores(public_data):
    folder = public_data / "dialogsum"
    lines = map(json.loads, (folder / "dialogsum.test.jsonl").read_text().splitlines())
    outputs = (folder / "bart-test-output.txt").read_text().splitlines()
    corpus = [
        dialogue(n, mine=output, reference=line["summary1"], reference2=line["summary2"], reference3=line["summary3"])
        for n, (line, output) in enumerate(zip(lines, outputs, strict=True))
    ]
    assert [*values(corpus, references=["reference"]).values()] == pytest.approx([45.91, 21.32, 38.71, 20.57], abs=5e-3)
    assert [*values(corpus).values()] == pytest.approx([53.6521, 30.0704, 47.0841, 34.1627], abs=1e-4)


@pytest.mark.parametrize(
    ("text", "language", "expected"),
    [
        ("#Person1#'s dying skies, was_running 3.5mg", "en", "person1 s die sky was run 3 5mg"),
        ("L’ÉPAULE qu'il a blessée, à côté du cœur\u202f!", "fr", "l épaule qu il a blessée à côté du coeur"),
        ("e\u0301pau\u00adles", "fr", "épaules"),
        ("病人做了CT，体温３９度。", "zh", "病 人 做 了 ct 体 温 39 度"),
        ("सिर दर्द", "hi", "सिर दर्द"),
    ],
)
def test_words_suit_the_language(text, language, expected):
    assert words(text, language) == expected.split()


def test_each_rouge_takes_its_own_best_reference():
    assert rouge(Case("a b c d", ("d c b a", "a b x y"), "en")) == pytest.approx([1, 1 / 3, 1 / 2])


def test_chinese_is_scored_by_character():
    summary, reference = "病人从周一开始胸痛。", "病人从周二开始头痛。"
    found = values([dialogue(language="zh", mine=summary, reference=reference)])
    assert (found["rouge1"], found["rouge2"]) == pytest.approx((700 / 9, 50))
    assert found["bleu"] == pytest.approx(sacrebleu.corpus_bleu([summary], [[reference]], tokenize="zh").score)


def test_french_typography_does_not_count_but_accents_do():
    typed = dialogue(language="fr", mine="Il dit : « j’ai mal au cœur ».", reference="Il dit: «j'ai mal au coeur».")
    assert set(values([typed]).values()) == {100}
    assert values([dialogue(language="fr", mine="côte", reference="côté")])["rouge1"] == 0


def test_each_dialogue_has_its_own_language_which_references_tell_if_need_be():
    french = "Le médecin envoie une ambulance chez la patiente, qui a très mal à la poitrine."
    chinese = "患者周一起出现胸痛，正在服用阿司匹林。"
    scores = score([CORPUS[0], *(dialogue(1, "", mine=t, reference=t) for t in (french, chinese))], "mine")
    assert "lang:en,fr,zh|nrefs:1-2|multi:clip" in scores.signatures["bleu"]
    assert "tok:en=13a,fr=intl,zh=zh" in scores.signatures["bleu"]
    assert "stem:en=porter,fr=no,zh=no" in scores.signatures["rougeL"]


def test_bleu_is_that_of_the_corpus():
    summaries, first, second, _others = zip(*TEXTS, strict=True)
    assert values(CORPUS)["bleu"] == pytest.approx(sacrebleu.corpus_bleu(summaries, [first, second]).score)


@pytest.mark.parametrize("key", ["rougeL", "bleu"])
def test_intervals_are_those_of_leaving_each_dialogue_out(key):
    def reach(replicates):
        return stats.t.ppf(0.975, 11) * np.sqrt(11 * np.var(replicates))

    corpus = CORPUS * 3
    rests = [corpus[:n] + corpus[n + 1 :] for n in range(12)]
    mine, other = (np.array([values(rest, system)[key] for rest in rests]) for system in ("mine", "other"))
    scores = score(corpus, "mine", against="other")
    own, gap = scores.values[key], scores.differences[key]
    assert (own.low, own.high) == pytest.approx((own.value - reach(mine), own.value + reach(mine)))
    assert gap.value == pytest.approx(own.value - values(corpus, "other")[key])
    assert (gap.low, gap.high) == pytest.approx((gap.value - reach(mine - other), gap.value + reach(mine - other)))


def test_a_difference_rests_on_the_dialogues_that_both_summarised():
    corpus = [dialogue(9, mine="Quite wrong.", reference="Knee pain."), *CORPUS]
    scores = score(corpus, "mine", against="other")
    assert scores.differences == score(CORPUS, "mine", against="other").differences
    assert (scores.dialogues, scores.ids["unpaired"]) == (5, ["d9"])


def test_a_reference_is_scored_against_the_others():
    assert score(CORPUS, "reference2").references == ["reference"]


@pytest.mark.parametrize(
    ("model", "expected"),
    [(SMALL_ENCODER, [0.839882, 0.796880, 0.893283]), ("FacebookAI/roberta-base", [0.914057, 0.893317, 0.915879])],
)
def test_bertscore_equals_the_original_package(model, expected):
    """The figures are bert-score 0.3.13's, under transformers 4.57."""
    empty = [replace(CASES[0], summary=""), replace(CASES[0], summary=" \n")]
    found = bertscore.tallies([*CASES, *empty], model, None, pytest.fail)["bertscore"]
    assert found.parts[:, 0] == pytest.approx([*expected, 0, 0], abs=1e-5)


def test_bertscore_reads_a_long_text_to_its_end():
    start = "the patient is well . " * 104
    corpus = [dialogue(mine=start + "she takes aspirin daily", reference=start + "his knee was broken")]
    scores = score(corpus, "mine", metrics=["bertscore"], bertscore_model=SMALL_ENCODER, bertscore_layer=1)
    assert 90 < scores.values["bertscore"].value < 99.9
    assert scores.notes == [f"2 texts are too long for {SMALL_ENCODER}, and were read in parts."]


def test_bertscore_says_what_to_do_without_a_model_or_a_layer(tmp_path):
    def attempt(**options):
        score(CORPUS, "mine", metrics=["bertscore"], **options)

    with pytest.raises(UserError, match=r"no usual layer .* --bertscore-layer"):
        attempt(bertscore_model=str(tmp_path))
    with pytest.raises(UserError, match=r"lacks config.json .* --bertscore-model"):
        attempt(bertscore_model=str(tmp_path), bertscore_layer=1)
    with pytest.raises(UserError, match=r"no layer 7. Choose one from 1 to 6"):
        attempt(bertscore_model=SMALL_ENCODER, bertscore_layer=7)


def test_torch_is_not_imported_until_bertscore_is_asked_for():
    check = "import sys, secondread.metrics.scoring; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check], check=False).returncode == 0
