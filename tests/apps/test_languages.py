"""Every page speaks French and English, and no string escapes the catalogue."""

import gettext
import html
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from django.core.management import call_command
from django.template.loader import render_to_string
from django.test import Client
from django.utils import translation

from apps.annotation import people
from secondread.language import LOCALE
from tests.apps import unmarked
from tests.pages import Page

ROOT = Path(__file__).resolve().parents[2]
CATALOGUE = LOCALE / "fr" / "LC_MESSAGES" / "django.po"
FRENCH = {"Accept-Language": "fr-CA,fr;q=0.9,en;q=0.5"}
# What only a command prints, and what a worker logs or stores about a model.
NEVER_IN_A_REQUEST = re.compile(
    r"/management/|^apps/consort/terminal/|^apps/site/backup/"
    r"|^apps/(annotation/arguments|core/(commands|environment|home)|pipeline/following|site/server)\.py"
)


def sources(pattern, *folders):
    paths = sorted(path for folder in folders for path in (ROOT / folder).rglob(pattern))
    return {path.relative_to(ROOT).as_posix(): path.read_text("utf-8") for path in paths}


def read(response):
    return Page(response.content.decode(), response.status_code)


def switch_on(page):
    [address] = re.findall(r'<a class="language" href="([^"]+)"', page.source)
    return html.unescape(address)


def in_french(visitor):
    visitor.client.get("/language/fr/")
    return visitor.get()


def messages_in(compiled):
    with compiled.open("rb") as file:
        return {key: text for key, text in gettext.GNUTranslations(file)._catalog.items() if key}


def run(*command):
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0, f"{result.stderr}\nRun `make messages`, translate, and run it again."


@pytest.fixture
def _gettext_tools():
    if not shutil.which("xgettext"):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("checking the catalogue needs GNU gettext")


@pytest.mark.usefixtures("_gettext_tools")
def test_every_marked_string_has_its_french(tmp_path, monkeypatch, settings):
    # On a copy, as makemessages writes beside the files that it reads.
    copied = sources("*.py", "apps", "secondread", "celery_worker") | sources("*.html", "templates")
    for name, source in copied.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(source, "utf-8")
    monkeypatch.chdir(tmp_path)
    settings.LOCALE_PATHS = [tmp_path / "found"]
    call_command("makemessages", locale=["fr"], keep_pot=True, verbosity=0)
    found = tmp_path / "found" / "django.pot"
    assert 'msgid "Score a summary"' in found.read_text("utf-8")
    run("msgcmp", "--no-fuzzy-matching", CATALOGUE, found)  # It refuses missing, empty and fuzzy translations.


@pytest.mark.usefixtures("_gettext_tools")
def test_the_compiled_catalogue_is_up_to_date(tmp_path):
    run("msgfmt", "--check-format", "-o", tmp_path / "fresh.mo", CATALOGUE)
    assert messages_in(CATALOGUE.with_suffix(".mo")) == messages_in(tmp_path / "fresh.mo")


def test_a_translation_keeps_the_fields_and_the_markup():
    def parts(text):
        return sorted(set(re.findall(r"\{\w+[^{}]*\}|%\(\w+\)s|</?(?:a|b|code|kbd)\b[^>]*>", text)))

    # A plural may leave out the number that its singular spells out, so msgfmt alone checks those.
    plain = {key: text for key, text in messages_in(CATALOGUE.with_suffix(".mo")).items() if isinstance(key, str)}
    assert {key: text for key, text in plain.items() if parts(key) != parts(text)} == {}
    # Templates put translations into attributes unescaped.
    assert {key: text for key, text in plain.items() if '"' in text and '"' not in key} == {}


def test_no_template_has_unmarked_text():
    found = {name: unmarked.in_template(source) for name, source in sources("*.html", "templates").items()}
    assert {name: texts for name, texts in found.items() if texts} == {}


def test_no_script_has_words_of_its_own():
    found = {name: unmarked.in_script(source) for name, source in sources("*.js", "static").items()}
    assert {name: texts for name, texts in found.items() if texts and "/vendor/" not in name} == {}


def test_no_error_message_or_label_is_unmarked():
    code = sources("*.py", "apps", "secondread")
    errors = unmarked.error_classes(list(code.values()))
    found = {name: unmarked.in_python(code[name], errors) for name in code if not NEVER_IN_A_REQUEST.search(name)}
    assert {name: texts for name, texts in found.items() if texts} == {}


def test_the_checks_notice_unmarked_text():
    template = (
        """<a title="Go on" class="row">Next {{ n|default:"None" }} {% translate "Save" %} <code>ls -la</code></a>"""
    )
    assert unmarked.in_template(template) == ["Next", "Go on", "None"]
    assert len(unmarked.in_script('a.textContent = "Copied"; fail("Try again."); find("a, button"); // Not this')) == 2
    code = """
class Late(UserError): ...
raise Late(f"{name} is late" if late else _("Fine"))
messages.success(request, "Saved {name}".format(name=name))
size = forms.IntegerField(help_text=gettext_lazy("In turns"))
"""
    assert len(unmarked.in_python(code, unmarked.error_classes([code]))) == 3


def test_pages_follow_the_browser(study, owner, visitor):
    for person in (visitor(study), visitor(study)):
        person.finish()
    tabs = ("", "dashboard/", "people/", "design/", "disputes/", "print/", "preview/", "preview/1/")
    pages = ["/", "/account/", "/links/", "/nowhere/", "/studies/", "/studies/new/", "/studies/import/"]
    models = ["/models/", "/models/new/hub/", "/models/pools/new/", "/models/named/google/flan-t5-base/"]
    for url in (*pages, *models, "/studies/plan/", *(f"/studies/{study.id}/{tab}" for tab in tabs)):
        english, french = read(owner.get(url)), read(owner.get(url, headers=FRENCH))
        assert '<html lang="en">' in english.source and '<html lang="fr">' in french.source, url
        assert switch_on(english).startswith("/language/fr/") and switch_on(french).startswith("/language/en/"), url
        outside_dialogue = re.sub(r'<ol class="turns".*?</ol>', "", french.source, flags=re.DOTALL)
        assert re.findall(r"\b(?:the|and|of|with|you|your|is|are)\b", Page(outside_dialogue, 200).text) == [], url
        assert not re.search(r'="-?\d+,\d+%?"', french.source), f"{url} has a decimal comma in an attribute"


def test_another_language_gets_english(client):
    assert "Here to rate?" in read(client.get("/sign-in/", headers={"Accept-Language": "de"})).text


def test_the_switch_outranks_the_browser_and_returns_to_the_page():
    client = Client(headers=FRENCH)
    response = client.get(switch_on(read(client.get("/sign-in/?next=/studies/"))), follow=True)
    assert response.redirect_chain == [("/sign-in/?next=/studies/", 302)]
    assert "Here to rate?" in read(response).text
    assert "Vous venez évaluer" in read(client.get(switch_on(read(response)), follow=True)).text


def test_the_switch_repeats_no_secret(study, client):
    [link] = people.invite(study, address="http://testserver", count=1)
    assert switch_on(read(client.get(link.url + "cut"))) == "/language/fr/"
    assert (address := switch_on(read(client.get(link.url)))) == "/language/fr/"
    assert "Bienvenue, Rater 1" in read(client.get(address, headers={"Referer": link.url}, follow=True)).text


@pytest.mark.parametrize("back", ["https://elsewhere.invalid/", "//elsewhere.invalid/", "javascript:alert(1)", ""])
def test_the_switch_never_leaves_the_site(client, back):
    assert client.get("/language/fr/", {"next": back})["Location"] == "/"
    assert client.get("/language/fr/", headers={"Referer": back})["Location"] == "/"
    assert client.get("/language/de/").status_code == 404


def test_the_switch_returns_from_a_page_that_only_a_post_shows(owner):
    assert switch_on(read(owner.post("/account/tokens/"))) == "/language/fr/?next=/account/"


def test_the_page_for_a_crash_has_the_switch_without_a_request():
    with translation.override("fr"):
        page = Page(render_to_string("500.html"), 500)
    assert "Une erreur s’est produite" in page.text and switch_on(page) == "/language/en/"


def test_two_raters_see_one_study_each_in_their_language(study, visitor, command):
    anne, bob = visitor(study), visitor(study)
    english, french = anne.page, in_french(anne)
    assert "Lequel résume le mieux" in french.text and "Tous deux se valent" in french.text
    assert french.source.count("<form") == 1 and french.fields.keys() == english.fields.keys()
    assert "About the same" in bob.get().text
    assert "Il reste à répondre à : préférence." in anne.post().text
    assert "1 évalué" in anne.post(preference="tie").text
    assert ",preference,tie," in command("study", "export", study.name)


def test_only_built_in_words_are_translated(make_study, visitor):
    own = {"name": "relevance", "prompt": "Save", "scale": "Poor,Good"}
    page = in_french(visitor(make_study("likert", criteria=["fluency"], questions=[own])))
    assert "Fluidité. La langue est-elle correcte" in page.text and "5 Impeccable" in page.text
    assert "Relevance. Save 1 Poor 2 Good" in page.text


def test_a_study_made_in_french_is_stored_in_english(make_study):
    with translation.override("fr"):
        study = make_study()
    [question] = study.questions.all()
    assert (question.name, question.prompt) == ("preference", "Which is the better summary of this dialogue?")
    assert question.options == [["A", "Summary A"], ["B", "Summary B"], ["tie", "About the same"]]


def test_an_attention_check_names_the_question_as_the_screen_does(make_study, owner):
    study = make_study("likert", criteria=["consistency"], instructed_checks=1)
    check = f"/studies/{study.id}/preview/3/"
    assert read(owner.get(check)).summaries[0].endswith(" for consistency.")
    assert read(owner.get(check, headers=FRENCH)).summaries[0].endswith(" for factualité.")


def test_a_french_report_keeps_the_stored_names_in_its_data(study, visitor, owner):
    visitor(study).finish()
    report = b"".join(owner.get(f"/studies/{study.id}/export/report.json", headers=FRENCH).streaming_content).decode()
    assert '"preference": {' in report and "Le critère était\xa0: préférence" in report


def test_commands_stay_english(study, command, client, monkeypatch):
    client.get("/sign-in/", headers=FRENCH)
    for name in ("LANG", "LANGUAGE", "LC_ALL"):
        monkeypatch.setenv(name, "fr_FR.UTF-8")
    assert "No person has rated them." in " ".join(command("study", "report", study.name).split())
