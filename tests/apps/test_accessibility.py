"""axe-core on every page, light and dark. The test client fetches the pages, and Chromium then shows them."""

import json
import re
import sys
from html import unescape
from pathlib import Path
from unittest import mock
from urllib.parse import urlsplit

from django.conf import settings
from django.core.files.uploadedfile import SimpleUploadedFile
from django.template.loader import render_to_string
from django.test import Client
from django.urls import resolve

from apps.annotation import exclusion, studies
from apps.catalogue import adding, pools
from apps.catalogue.models import ModelPool, Trial
from apps.core.accounts import ensure_account, sign_in_link
from apps.pipeline import runs
from apps.pipeline.models import Run
from tests import (
    abstract_pages,
    audited,
    auditing,
    checking,
    extractors,
    faithful_pages,
    meeting_pages,
    overlong,
    reports,
    samples,
)
from tests.chromium import chromium, lacking

AXE = Path(sys.prefix) / "node_modules" / "axe-core" / "axe.min.js"
CHECK = """async (options) => {
  for (const folded of document.querySelectorAll("details")) folded.open = true;
  const { violations } = await axe.run({ ...options, resultTypes: ["violations"], preload: false });
  return violations.filter(({ impact }) => ["serious", "critical"].includes(impact))
    .map(({ id, nodes }) => `${id}: ${nodes[0].target} ${nodes[0].failureSummary}`);
}"""
COLOURS = {"runOnly": ["color-contrast", "link-in-text-block"]}
FRENCH = {"Accept-Language": "fr"}


class Pages(dict):
    """One page for each set of templates and `variant`."""

    def __init__(self):
        super().__init__()
        self.templates = set()

    def keep(self, response, variant=""):
        names = [template.name for template in response.templates if not template.name.startswith("django/")]
        self.templates.update(names)
        self.setdefault(f"{names[0]} {variant}", response.text)

    def crawl(self, client, start, variant=""):
        waiting, seen = [start], set()
        while waiting:
            route = resolve(urlsplit(url := waiting.pop(0)).path).route
            if route in seen or re.search("language|/rate/$", route):
                continue
            seen.add(route)
            if not (response := client.get(url, headers=FRENCH)).streaming and response.templates:
                self.keep(response, variant if route.endswith("<int:study_id>/") else "")
                waiting += map(unescape, re.findall(r'<a [^>]*href="(/[^"#]*)"', response.text))


def fetch_pages(owner, load, graded_study, visitor, do):
    pages, stranger = Pages(), Client()
    checking.visit(pages, owner, FRENCH)  # First, so that its lists are not kept empty.
    facts = {"dialogue": "A: day is 1.\nB: size is big.", "summaries": {"a": "day is 1.", "b": "size is big."}}
    facts["summaries"]["reference"] = "day is 1."
    corpus = load([line | facts for line in samples.lines(2)], "facts").corpus
    served = {"source": "https://models.invalid/v1", "served_model": "big", "key": "a-long-secret"}
    endpoint = adding.add(served, user=None)
    pool = pools.save(ModelPool(), name="mixed", models=["big", "google/flan-t5-base"])
    result = {"reply": "Paris", "seconds": 1, "tokens_per_second": 9, "engine": "endpoint"}
    Trial.objects.create(model="big", state="passed", result=result | {"probabilities": False, "constrained": True})
    (admin := Client()).force_login(ensure_account())
    for url in (
        endpoint.get_absolute_url(),
        f"/models/{endpoint.id}/edit/",
        pool.get_absolute_url(),
        "/runs/new/?pool=mixed",
        "/accounts/",
    ):
        pages.keep(admin.get(url, headers=FRENCH))
    pages.crawl(
        owner, do(runs.create_run(method="select", corpus=corpus, models=["keeps-1", "keeps-2"])).get_absolute_url()
    )
    owner.post(f"/corpora/{corpus.id}/comparison/", {"work": "subpools"})
    pages.keep(owner.get(Run.objects.get(method="subpools").get_absolute_url()))
    for method in ("summarise", "finetune"):
        pages.keep(owner.get(do(runs.create_run(method=method, corpus=corpus, models=["keeps-1"])).get_absolute_url()))
    comparison = f"/corpora/{corpus.id}/comparison/"
    for work in ("subpools", "overlap", "bertscore"):
        owner.post(comparison, {"work": work})
    pages.keep(owner.get(do(Run.objects.get(method="subpools")).get_absolute_url()))
    pages.keep(owner.get(comparison, headers=FRENCH), "complete")

    study = graded_study("pairwise", systems="abc", consent="Agreed?", raters_per_item=3)
    first, second = (visitor(study).prefer_the_best("preference") for _ in range(2))
    contrary = visitor(study)
    while contrary.page.has_item:
        contrary.post(preference="tie", comment="Hard to say")
    options = {"study": study.name}
    judged = do(runs.create_run(method="judge", corpus=study.corpus, models=["keeps-1"], options=options))
    pages.keep(owner.get(judged.get_absolute_url()))
    pages.crawl(owner, study.get_absolute_url(), "pairwise")
    pages.keep(owner.get(f"/studies/{study.id}/adjudicate/", headers=FRENCH), "adjudicate")
    exclusion.exclude(second.rater, "Too quick")
    pages.keep(owner.get(f"/studies/{study.id}/dashboard/"), "excluded")
    for url in (first.url, first.link, f"/studies/{study.id}/history/", "/links/"):
        pages.keep(first.client.get(url, headers=FRENCH))
    pages.keep(stranger.post(first.link, {"decline": "1"}))
    for protocol in ("pairwise", "likert", "ranking", "best"):
        fresh = graded_study(protocol, name=protocol)
        pages.crawl(owner, f"/studies/{fresh.id}/design/")
        pages.keep(owner.get(f"/studies/{fresh.id}/preview/1/", headers=FRENCH), protocol)

    load(reports.lines(2), "appels")
    review = studies.create_study(
        name="review", corpus="appels", protocol="review", systems=["kestrel"], owner=ensure_account("owner")
    )
    pages.keep(owner.get(Run.objects.get(method="hints").get_absolute_url()))
    doctor = visitor(review)
    url = f"{doctor.url}{doctor.page.fields['assignment']}/"
    doctor.post(decision="corrected", work=json.dumps(reports.CORRECTION))
    pages.keep(doctor.client.get(doctor.url, headers=FRENCH), "fresh")
    for ending in ("amend/", "questions/"):
        pages.keep(doctor.client.get(url + ending, headers=FRENCH))
    pages.keep(doctor.client.get(f"/studies/{review.id}/history/", headers=FRENCH))
    pages.crawl(owner, review.get_absolute_url(), "review")
    pages.keep(owner.get(f"/dialogues/{review.corpus.documents.first().id}/compare/"), "changes")

    upload = samples.source("calls.jsonl", samples.jsonl(samples.lines(2)))
    pages.keep(owner.post("/import/", {"files": SimpleUploadedFile(upload.name, upload.data)}, follow=True))
    for url in ("/sign-in/", sign_in_link(ensure_account("owner")), doctor.url, "/nowhere/"):
        pages.keep(stranger.get(url, headers=FRENCH))
    for name in ("400.html", "403.html", "403_csrf.html", "500.html", "507.html"):
        pages.templates.add(name)
        pages[name] = render_to_string(name)

    pages.keep(admin.get("/audit-log/", headers=FRENCH))
    pages.keep(admin.get(f"/corpora/{corpus.id}/delete/", headers=FRENCH), "adapters")
    admin.post(first.link)
    pages.keep(admin.get(study.get_absolute_url(), headers=FRENCH))

    pages.keep(auditing.screen(owner, FRENCH), "audit")
    with mock.patch("apps.core.later.is_due", return_value=True):
        pages.keep(owner.get(study.get_absolute_url(), headers=FRENCH))
    for response in audited.result_pages(owner, FRENCH):
        pages.keep(response)
    abstract_pages.visit(pages, owner, FRENCH)
    faithful_pages.visit(pages, owner, FRENCH, do)
    extractors.visit(pages, owner, FRENCH, do)
    meeting_pages.visit(pages, owner, FRENCH, do)
    overlong.visit(pages, owner, FRENCH, load, do)
    return pages


def test_no_page_has_a_serious_finding(owner, load, graded_study, visitor, do):
    if not AXE.exists():
        lacking("axe-core is missing; `make test-system` fetches it where there is npm")
    pages = fetch_pages(owner, load, graded_study, visitor, do)
    folder = settings.ROOT / "templates"
    whole = {str(p.relative_to(folder)) for p in folder.rglob("*.html") if re.match(r"{% extends|<!doc", p.read_text())}
    assert whole - pages.templates == set()

    def serve(route):
        path = urlsplit(route.request.url).path
        if path.startswith("/static/"):
            return route.fulfill(path=settings.ROOT / path[1:])
        return route.fulfill(content_type="text/html", body=shown) if path == "/" else route.abort()

    findings = []
    with chromium() as browser:
        page = browser.new_page(viewport={"width": 1366, "height": 768})
        page.add_init_script(path=AXE)
        page.route("**", serve)
        for name, shown in pages.items():  # noqa: B007  # `serve` reads it.
            page.goto("http://localhost/")
            for scheme, options in (("light", {}), ("dark", COLOURS)):
                page.emulate_media(color_scheme=scheme)
                findings += [f"{name}, {scheme}: {finding}" for finding in page.evaluate(CHECK, options)]
    assert not findings, "\n".join(findings)
