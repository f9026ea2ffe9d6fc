"""Ratings in, and reports out."""

import io
import json
import re
import zipfile
from pathlib import Path
from xml.etree import ElementTree

import openpyxl
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from apps.annotation import exclusion, exports, monitoring, results
from apps.annotation.importing import import_ratings
from apps.annotation.models import Study
from apps.pipeline import runs
from secondread.errors import UserError
from secondread.formats.source import Source
from tests import samples

DATA = Path(__file__).parents[1] / "data"
ODD = r"=1+1 & <b>50%_\x"


def sheet(text, **options):
    return import_ratings([samples.source("r.csv", text)], **{"name": "imported"} | options).study


def fetched(client, study, name):
    return b"".join(client.get(f"/studies/{study.id}/export/{name}").streaming_content)


@pytest.fixture
def rated(graded_study, visitor):
    study = graded_study("pairwise", systems=["a", ODD], raters_per_item=3, sample=3, seed=5, consent="Yes?", name="s")
    for name in ("Maya", "Noor", "Omar"):
        rater = visitor(study, names=[name])
        rater.post(preference="tie", comment=ODD)
        rater.prefer_the_best()
    exclusion.exclude(rater.rater, ODD)
    return study


def test_one_download_holds_all_that_a_paper_needs_and_no_name(rated, owner):
    archive = zipfile.ZipFile(io.BytesIO(fetched(owner, rated, "report.zip")))
    files = {name: archive.read(name) for name in archive.namelist()}
    charts = [name for name in files if name.startswith("charts/")]
    assert set(files) - set(charts) == {
        *(f"report.{suffix}" for suffix in ("html", "tex", "xlsx", "csv", "json")),
        *("methods.txt", "ratings.csv", "ratings-all.csv", "definition.json"),
    }
    assert not re.search(b"Maya|Noor|Omar", b"".join(files.values()) + owner.get(rated.get_absolute_url()).content)
    assert len(charts) >= 5
    assert ODD in [text.text for text in ElementTree.fromstring(files[charts[0]]).iter()]
    assert rb"=1+1 \& $<$b$>$50\%\_\textbackslash{}x" in files["report.tex"]
    assert ODD.encode() not in files["report.tex"] + files["report.html"]
    assert not re.search(rb"<script|<link|src=", files["report.html"])


def test_the_methods_paragraph_follows_the_studys_real_settings(rated):
    methods = results.report(rated)["methods"]
    for fact in [
        "We drew 3 of 4 eligible dialogues at random from calls (seed 5).",
        "rated by 2 people, after giving consent",
        "with ties allowed. The criterion was preference (“Which is the better summary of this dialogue?”).",
        "It had 2 raters and 3 items, each rated by 2.",
        "still open",
        "Bradley–Terry",
    ]:
        assert fact in methods
    assert not re.search("Holm|intraclass|judge|practice|adjudicated", methods)


def test_only_an_owner_who_asks_gets_names(rated, owner, visitor, command):
    assert b"Maya" in fetched(owner, rated, "ratings.csv?names=1")
    assert "Maya" in command("study", "report", "s", "--json", "--names")
    assert (
        visitor(rated, role="analyst").client.get(f"/studies/{rated.id}/export/ratings.csv?names=1").status_code == 403
    )


@pytest.mark.parametrize("name", ["report.xlsx", "ratings.xlsx"])
def test_a_workbook_holds_no_formula(rated, owner, name):
    cells = [
        c for sheet in openpyxl.load_workbook(io.BytesIO(fetched(owner, rated, name))) for row in sheet for c in row
    ]
    assert {cell.data_type for cell in cells} == {"s", "n"}
    assert ODD in [cell.value for cell in cells]


def test_the_command_writes_the_format_that_the_name_ends_in(rated, command, tmp_path):
    command("study", "report", "s", "--output", tmp_path / "r.SVG")
    assert ElementTree.parse(tmp_path / "r.SVG").getroot().tag.endswith("svg")
    assert r"\toprule" in command("study", "report", "s", "--format", "tex")
    for arguments, message in [(["--format", "zip"], "not text"), (["-o", tmp_path / "r.doc"], "not a format")]:
        with pytest.raises(UserError, match=message):
            command("study", "report", "s", *arguments)


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "json"])
@pytest.mark.parametrize("protocol", ["pairwise", "likert", "ranking", "best"])
def test_an_export_imports_as_the_same_figures(graded_study, visitor, api, do, protocol, suffix):
    study = graded_study(protocol, criteria=["fluency"], instructed_checks=1)
    choices = {"pairwise": ["A", "tie", "B"], "likert": "12345", "ranking": ["1 2 3", "2 1 1"], "best": ["A", "B C"]}
    for offset in range(2):
        rater, url = api.acting_as(visitor(study).secret), f"studies/{study.id}/rate/"
        while item := rater.get(url).json()["item"]:
            answer = choices[protocol][(item["assignment"] + offset) % len(choices[protocol])]
            rater.post(url, assignment=item["assignment"], answers={"fluency": answer})
    do(runs.create_run(method="judge", corpus=study.corpus, models=["keeps-1"], options={"study": study.name}))
    content = exports.study_file(study, f"ratings.{suffix}", everything=True)
    source = samples.source(f"r.{suffix}", content if suffix == "xlsx" else "".join(content))
    again = import_ratings([source], name="again", corpus="calls").study
    before, after = (results.report(each)["questions"]["fluency"] for each in (study, again))
    for key in ("kind", "dialogues", "fleiss_kappa", "krippendorff_alpha", "comparisons", "bradley_terry"):
        assert rounded(after.get(key)) == rounded(before.get(key)), key
    assert rounded(after["judges"]["keeps-1"]["with_people"]) == rounded(before["judges"]["keeps-1"]["with_people"])
    assert not again.items.filter(document=None).exists()


def rounded(figures):
    return json.loads(json.dumps(figures), parse_float=lambda text: round(float(text), 8))


def test_words_are_ordered_by_a_scale_and_otherwise_labels():
    text = "item;Zoé;Bo\n1;Good;good \n2;poor;Fair\n3;NA;poor\n"
    ordered, labels = (
        results.report(sheet(text, name=f"s{len(s)}", scale=s))["questions"]["value"]
        for s in (["poor", "fair", "good"], [])
    )
    assert (ordered["level"], ordered["means"]["all"]["value"], labels["kind"]) == ("ordinal", 2, "category")
    assert "gwet_ac2" not in labels
    assert "r.csv" not in json.dumps(results.report(Study.objects.first()))


def test_an_ambiguous_sheet_stores_nothing_through_any_door(owner, api):
    def file():
        return SimpleUploadedFile("r.csv", b"item,rater,value\n1,a,1\n1,A,2\n")

    assert "line 3" in owner.post("/studies/import/", {"name": "s", "file": file()}).text
    for route in ("studies/import/", "agreement/"):
        assert "line 3" in api.client.post(f"/api/{route}", {"name": "s", "file": file()}).json()["detail"]
    assert not Study.objects.exists()


def test_an_imported_study_has_every_page_and_takes_no_ratings(owner, api):
    file = SimpleUploadedFile("r.csv", b"item,owner,b\n1,x,y\n2,tie,x\n3,y,y\n")
    assert "Bradley–Terry" in owner.post("/studies/import/", {"name": "s", "file": file}, follow=True).text
    study = Study.objects.get()
    for page in ("dashboard/", "design/", "people/", "judges/", "disputes/", "print/", "preview/", "rate/"):
        assert owner.get(f"/studies/{study.id}/{page}", follow=True).status_code == 200
    assert "were not imported" in owner.get(f"/studies/{study.id}/adjudicate/").text
    assert api.post(f"studies/{study.id}/reopen/").status_code == 400
    exclusion.exclude(study.raters.get(name="b"), "late")
    assert results.report(study)["questions"]["value"]["ratings"] == 3


def test_potatos_shuffle_is_undone_on_import(command):
    command("study", "import", "potato", DATA / "potato-2")
    study = Study.objects.get()
    [preference] = [own for own in results.report(study)["questions"].values() if own["kind"] == "preference"]
    assert preference["fleiss_kappa"]["value"] == 1
    assert any(0 < row["first_shown"]["value"] < 1 for row in monitoring.dashboard(study)["raters"])


def test_ratings_that_match_no_text_are_refused(load):
    load(samples.graded())
    with pytest.raises(UserError, match="No item matches calls"):
        sheet("item,a,b\ncall-1,1,2\n", corpus="calls")
    study = sheet("item,a,b\ncall-1,1,2\nlost,2,2\n", corpus="calls", systems=["b"])
    assert sorted(study.items.values_list("key", "slots__system", "slots__summary__text")) == [
        ("call-1", "b", "Grade 2 on day 1."),
        ("lost", "b", None),
    ]


def test_both_news_studies_import_and_give_the_published_figures(public_data, command, owner):
    folder = public_data / "ratings"
    expected = json.loads((folder / "expected.json").read_text())
    command("import", folder / "news-likert-texts.jsonl", "--corpus", "news")
    for name, corpus in (("news-pairwise.csv", ""), ("news-likert.csv", "news")):
        study = import_ratings([Source.read(folder / name)], name=name, corpus=corpus).study
        report = results.report(study)["questions"]
        for question, figures in expected[name].items():
            found = {key: own["value"] if isinstance(own := report[question][key], dict) else own for key in figures}
            assert found == pytest.approx(figures, abs=1e-6)
        assert zipfile.is_zipfile(io.BytesIO(exports.study_file(study, "report.zip")))
    assert (report["Overall"]["items"], report["Overall"]["dialogues"]) == (300, 100)
