"""Audits on the study engine. The abstracts here are model-written."""

import csv
import io
import json
import re

import pytest

from apps.annotation import adjudication, exclusion, studies
from apps.annotation.checklist import audits, finder, labels, verdicts
from apps.annotation.checklist.models import Exposure
from apps.annotation.definition import read_definition
from apps.annotation.models import Assignment, Study
from apps.core.accounts import ensure_account
from apps.corpus import abstracts
from apps.corpus.models import Corpus
from secondread.consort import marking
from secondread.consort.checklists import Checklist
from secondread.consort.records import Abstract, Quote, Verdict
from secondread.errors import UserError

# `comment` is also a field of the rating form.
CODES = ("1", "4.b", "comment")
CHECKLIST = Checklist(
    name="short",
    criteria=[
        {"code": code, "title": f"Title {code}", "question": f"Is {code} there?", "rule": "title"} for code in CODES
    ],
)
SECRET = "the checker’s own words"


def abstract(number):
    return Abstract(f"t{number}", f"Trial {number}: a randomised trial", f"Methods: 🙂 <b>Café</b> number {number}.")


@pytest.fixture
def make_audit():
    def make_audit(size=2, **options):
        abstracts.store([*map(abstract, range(size)), Abstract("bare", "A title alone", "")], corpus="trials")
        owner = ensure_account("owner")
        return audits.create_audit(name="audit", corpus="trials", checklist=CHECKLIST, owner=owner, **options)

    return make_audit


def documents(study):
    return list(abstracts.scorable(study.corpus))


def said(document, confidence=0.9):
    own = abstracts.abstract_of(document)
    start = own.whole.index("<b>")
    return [
        Verdict("1", "yes", 0.99, (Quote.of(own, start, start + 11),), SECRET, ("made up",)),
        Verdict("4.b", "no", confidence),
        Verdict("comment", "undecided", 0, explanation="It gave no answer."),
    ]


def check(study, name="model", confidences=(0.9, 0.9, 0.9)):
    checker = verdicts.checker_for(study, name, f"{name} v1")
    verdicts.store(checker, {d.id: said(d, c) for d, c in zip(documents(study), confidences, strict=False)})
    return checker


def fields(answers):
    return {f"criterion-{code}": answer for code, answer in zip(CODES, answers.split(), strict=False)}


def review(reviewer, *sheets):
    """Each abstract's answers, by its number. Returns the assignments' ids in that order."""
    done = {}
    while found := re.search(r"Trial (\d)", reviewer.page.source):
        done[int(found[1])] = reviewer.page.fields["assignment"]
        assert reviewer.post(**fields(sheets[int(found[1])])).status == 200
    return [done[number] for number in sorted(done)]


def order(html):
    return re.findall(r'data-code="([^"]+)"', html)


def rows(text):
    return list(csv.DictReader(io.StringIO(text.removeprefix("\ufeff"))))


def test_overlapping_quotes_are_cut_into_pieces_and_a_false_one_is_not_marked():
    own = Abstract("a", "", "é🙂 ab\ncd")
    given = [
        Verdict("x", "yes", 1, (Quote.of(own, 2, 8),)),
        Verdict("y", "no", 1, (Quote.of(own, 4, 5), Quote(8, 9, "z"))),
    ]
    assert marking.pieces(own, given) == [
        [],
        [("é", ()), ("🙂 ", ("x",)), ("a", ("x", "y")), ("b", ("x",))],
        [("c", ("x",)), ("d", ())],
    ]


def test_the_command_makes_an_audit_that_keeps_its_checklist(command, tmp_path, monkeypatch, load):
    abstracts.store([abstract(0), Abstract("bare", "A title alone", "")], corpus="trials")
    create = ("--corpus", "trials", "--protocol", "checklist", "--json")
    made = json.loads(command("study", "create", "plain", *create))
    assert (made["items"], made["raters_per_item"], len(made["phases"][0]["questions"])) == (1, 2, 26)

    (path := tmp_path / "own.json").write_text(CHECKLIST.model_dump_json())
    command("study", "create", "filed", *create, "--checklist", path, "--assisted")
    path.write_text(command("study", "definition", "filed"))
    command("study", "create", "again", "--definition", path)
    assert Study.objects.get(name="again").definition == Study.objects.get(name="filed").definition
    with pytest.raises(Exception, match='no checklist "short"'):
        command("study", "create", "named", *create, "--checklist", "short")
    monkeypatch.setattr(finder, "find", {"short": CHECKLIST}.get)
    command("study", "create", "named", *create, "--checklist", "short")
    monkeypatch.undo()
    assert {audits.checklist_of(Study.objects.get(name=name)).name for name in ("again", "named")} == {"short"}

    load([{"dialogue": "A: Hello"}])
    for settings, cause in (
        ({"corpus": "calls"}, "needs a corpus of trial abstracts"),
        ({"sample": 2}, "trials has 1 abstract"),
        ({"instructed_checks": 1}, "no practice or attention checks"),
        ({"protocol": "likert", "systems": ["a"], "assisted": True}, "Only an audit has"),
    ):
        with pytest.raises(UserError, match=cause):
            studies.create_study(name="bad", **{"corpus": "trials", "protocol": "checklist"} | settings)


def test_verdicts_come_back_whole_count_once_and_outlive_a_change_of_design(make_audit, owner, visitor):
    study = make_audit()
    checker = check(study)
    check(study, confidences=(0.6, 0.6))
    stored = {document.id: said(document) for document in documents(study)}
    assert verdicts.of(checker) == stored

    changed = owner.post(f"/studies/{study.id}/design/phases/1/", {"raters_per_item": 3, "assisted": "on"})
    study = Study.objects.get()
    assert (changed.status_code, study.seats) == (302, 6)
    checker = verdicts.checkers(study).get()
    assert verdicts.of(checker) == stored
    assert "Is 4.b there?" in owner.get(f"/studies/{study.id}/design/").text
    assert SECRET in owner.get(f"/studies/{study.id}/preview/1/").text and not Exposure.objects.exists()

    studies.redefine(study, read_definition(study.definition | {"checklist": CHECKLIST, "sample": 1}))
    assert len(verdicts.of(checker)) == 1
    studies.redefine(Study.objects.get(), read_definition(study.definition | {"checklist": CHECKLIST.only(CODES[:2])}))
    verdicts.store(checker, stored)  # A run that was under way.
    assert not verdicts.checkers(study)
    visitor(study).post(**fields("yes no"))
    assert "its design is fixed" in studies.why_fixed(study)


def test_verdicts_are_hidden_until_opened_and_a_later_change_is_recorded(make_audit, visitor, api, owner, command):
    study = make_audit()
    check(study)
    first, second = visitor(study), visitor(study)
    own, linked = first.page.fields["assignment"], api.acting_as(first.secret)
    assert "&lt;b&gt;Café" in first.page.source and order(first.page.source) == list(CODES)
    assert first.post(**fields("yes no")).status == 422
    assert "Still to answer: comment." in first.page.source and first.page.source.count(" checked") == 2
    fetched = [
        first.page.source,
        linked.get(f"studies/{study.id}/rate/").text,
        first.client.post(f"{first.url}{own}/verdicts/").text,
        owner.get(f"/studies/{study.id}/preview/1/").text,
        api.get(f"studies/{study.id}/preview/").text,
    ]
    mine, theirs = review(first, "no no na", "yes no yes"), review(second, "yes yes yes", "yes yes yes")
    fetched += [first.get(f"{first.url}{mine[0]}/").source, first.get(f"/studies/{study.id}/history/").source]
    assert "0 yes, 2 no, 1 N/A" in fetched[-1]
    assert linked.post(f"studies/{study.id}/rate/{theirs[0]}/verdicts/").status_code == 409
    assert not re.search(
        r"own words|<mark|data-criteria|suggested|confidence|\b0\.99|\b99%",
        re.sub('value="[^"]*"|data-draft.*', "", "".join(fetched)),
    )
    assert not Exposure.objects.exists()

    assert linked.post(f"studies/{study.id}/rate/{mine[1]}/verdicts/").json()["checker"]["name"] == "model"
    page = first.read(first.client.post(f"{first.url}{mine[0]}/verdicts/"))
    assert '<mark data-criteria="1">&lt;b&gt;Café&lt;/b&gt;</mark>' in page.source and "made up" not in page.source
    assert "differs from you on 1 criterion" in page.source
    assert labels.exposed(study) == set()
    first.post(**fields("yes no na"))
    assert labels.exposed(study) == {documents(study)[0].id}

    exported = {(r["item"], r["rater"], r["question"]): r for r in rows(command("study", "export", "audit"))}
    seen = [exported[key]["exposure"] for key in (("t0", "R1", "1"), ("t0", "R1", "4.b"), ("t0", "R2", "1"))]
    assert seen == ["changed_after_opening", "opened_afterwards", "none"]
    assert (len(exported), exported["t0", "R1", "1"]["checker"]) == (12, "model")
    report = json.loads(command("study", "report", "audit", "--json"))
    assert [own["exact_agreement"]["value"] for own in report["questions"].values()] == [1, 0, 1]
    assert [own["ratings"] for own in report["questions"].values()] == [4, 4, 3]
    assert "opened in 2 of 4 reviews. Answers changed with them in view: 1." in report["methods"]
    pages = [owner.get(f"/studies/{study.id}/{page}/").text for page in ("agreement", "dashboard", "print", "disputes")]
    assert not re.search("(?i)dialogue|summar(?!y>)", "".join([report["methods"], *pages]))
    assert owner.get(f"/studies/{study.id}/export/report.zip").getvalue().startswith(b"PK")


def test_an_assisted_audit_puts_the_least_certain_first_and_stores_no_suggestion(make_audit, visitor, command):
    study = make_audit(3, assisted=True)
    check(study, confidences=(0.9, 0.55, 0.7))
    reviewer, met = visitor(study), []
    check(study, "later", confidences=(0.51, 0.99, 0.99))
    assert order(reviewer.page.source) == ["comment", "4.b", "1"] and " checked" not in reviewer.page.source
    assert SECRET in reviewer.page.source and labels.by_reviewer(study) == {}
    for _ in range(3):
        met += re.findall(r"Trial (\d)", reviewer.page.source)
        reviewer.post(**fields("yes no no"))
    assert met == ["1", "2", "0"] and len(labels.exposed(study)) == 3
    assert {(r["exposure"], r["checker"]) for r in rows(command("study", "export", "audit"))} == {("assisted", "model")}
    assert "The audit was assisted" in command("study", "report", "audit")

    Assignment.objects.filter(rater=reviewer.rater).delete()
    study.raters.filter(id=reviewer.rater.id).update(rated=0)
    studies.redefine(study, read_definition(study.definition | {"assistant": "later"}))
    assert re.search("Trial 0.*checker “later”", visitor(study).page.source, re.S)


def test_an_abstract_that_no_run_has_reached_is_checked_on_the_spot(make_audit, visitor):
    study = make_audit(assisted=True)
    assert "Checker: yes" in visitor(study).page.source
    assert len(verdicts.of(Exposure.objects.get(checker=verdicts.local_checker(study)).checker)) == 1


def test_a_label_is_final_once_agreed_or_adjudicated(make_audit, visitor):
    study = make_audit(3)
    check(study)
    a, b, c = (document.id for document in documents(study))
    first, second = visitor(study), visitor(study)
    mine = review(first, "yes no na", "yes yes yes", "no no no")
    assert labels.final(study) == {} and adjudication.disputes(study) == []
    review(second, "yes no na", "yes na no", "no no yes")
    assert labels.final(study) == {a: {"1": True, "4.b": False}, b: {"1": True}, c: {"1": False, "4.b": False}}
    assert [dispute.questions for dispute in adjudication.disputes(study)] == [["4.b", "comment"], ["comment"]]

    judge = visitor(study, role="adjudicator")
    judge.url = f"/studies/{study.id}/adjudicate/"
    page = judge.get().source
    assert order(page) == ["4.b", "comment", "1"] and page.count(" checked") == 1
    assert "N/A <b>×1</b>" in page and not re.search(r"Reviewer 1|\bR1\b|own words", page)
    assert "Trial 2" in judge.post(**fields("yes na no")).source
    assert labels.final(study)[b] == {"1": True, "comment": False}
    assert labels.by_reviewer(study)["R1"][b] == dict.fromkeys(CODES, True)
    assert [each.abstract for each in labels.labelled(study)] == [*map(abstract, range(3))]

    first.post(first.get(f"{first.url}{mine[2]}/"), **fields("no no yes"))
    assert labels.final(study)[c]["comment"] and [d.settled for d in adjudication.disputes(study)] == [True]
    # A dispute that the adjudicator never saw is not settled by their answer.
    first.post(first.get(f"{first.url}{mine[1]}/"), **fields("na yes yes"))
    assert b not in labels.final(study) and " checked" not in judge.get().source
    judge.post(**fields("yes na no"))
    assert labels.final(study)[b] == {"1": True, "comment": False}
    exclusion.exclude(second.rater, "Too quick")
    assert labels.final(study) == {} and list(labels.by_reviewer(study)) == ["R1"]


def test_a_checkers_explanations_are_graded_under_their_own_headings(make_study, load, visitor):
    study = make_study("likert")
    Corpus.objects.update(kind=Corpus.Kind.EXPLANATIONS)
    studies.redefine(study, read_definition(study.definition))
    assert re.findall('class="eyebrow"[^>]*>([^<]+)', visitor(study).page.source) == ["Abstract", "The model’s reply"]
