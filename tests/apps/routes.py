"""Every route, by who may use it. A new route fails the walk in `test_access.py` until it is here.

`*` stands for an argument. A route that starts with `+` is both a page and, under `api/`, a route of the API.
"""

import re

from django.urls import URLResolver, get_resolver


def _listed(text, prefix=""):
    found = set()
    for name in text.split():
        path = prefix + re.sub(r"^(\+|api/)", "", name).removeprefix(".")
        found |= {path, f"api/{path}"} if name[0] == "+" else {f"api/{path}" if name.startswith("api/") else path}
    return found


def _of_a_study(text):
    return _listed(text, "studies/*/")


PUBLIC = {"^api/"} | _listed("""
    . api/ api/docs/ api/schema/ api/openapi.json health/ language/*/
    sign-in/ sign-out/ enter/*/ join/*/ +crowd/*/ links/ studies/*/leave/
""")
RESEARCHERS = _listed("""
    account/ account/tokens/ account/tokens/*/revoke/
    +corpora/ +corpora/*/unblind/ import/ import/*/ import/abstracts/ api/imports/ api/imports/abstracts/
    +studies/ studies/new/ studies/reuse/ +studies/import/ studies/plan/ api/plan/ api/agreement/
    +models/ models/new/*/ models/destinations/ models/*/edit/ models/*/remove/ models/named/*/ api/models/*/
    api/models/*/test/ models/pools/new/ models/pools/*/ models/pools/*/remove/ api/pools/ api/pools/*/
    +runs/ runs/new/ runs/new/faithful/ runs/new/meeting/ +runs/estimate/ runs/extractors/ api/extractors/
    runs/workers/ api/workers/ prompts/ prompts/*/
    consort/ consort/audits/ consort/audits/new/ consort/checklists/ consort/checklists/*/ consort/checklists/*/edit/
    consort/checklists/*/remove/ consort/checklists/*/checklist.json api/quick-check/ api/checklists/ api/checklists/*/
""")
CORPUS = _listed("""
    corpora/*/ api/corpora/*/dialogues/ +corpora/*/export.jsonl +corpora/*/look-up/ api/corpora/*/abstracts/
    corpora/abstracts/*/ corpora/*/tune/ +corpora/*/comparison/ +corpora/*/comparison/* +corpora/*/questions/
    api/corpora/*/standing-questions/ dialogues/*/ dialogues/*/audio dialogues/*/compare/ dialogues/*/questions/
    +runs/*/ +runs/*/cancel/ +runs/*/resume/ runs/*/progress/ +runs/*/adapter.zip +runs/*/adapters/*.zip +runs/*/study/
    +runs/*/tables/* api/runs/*/tables/ api/runs/*/picks/ api/runs/*/candidates/ api/runs/*/meetings/
    api/runs/*/extractor/ runs/*/extracts/ runs/extracts/*/ picks/*/
""")
"""For researchers, unless they are rating that corpus or it is another's error analysis."""
ADMINISTRATORS = _listed("accounts/ accounts/*/*/ audit-log/ audit-log/export.csv corpora/*/delete/")
"""The corpus of the walk has ratings."""

RATING = _of_a_study("""
    +rate/ api/consent/ api/rate/draft/ history/ rate/*/ rate/*/questions/ rate/*/amend/ rate/*/draft/ rate/*/audio
    rate/*/report.txt rate/*/report.json +rate/*/verdicts/
""")
ADJUDICATING = _of_a_study("+disputes/ +adjudicate/ +adjudicate/*/")
READING = _of_a_study("""
    +. +export/* api/report/ print/ agreement/ learning/ api/learnt/
    +results/ +results/abstracts/ +results/abstracts/*/ +results/checkers/ +results/export/* results/reveal/
""")
SIGNED_REPORTS = _of_a_study("""
    +reviews/ +reviews/export/* reviews/*/ reviews/*/report.txt reviews/*/report.json api/training-set/
""")
MANAGING = _of_a_study("""
    design/ design/definition.json api/definition/ design/general/ design/phases/*/ design/phases/*/add/
    design/phases/*/remove/ design/phases/*/*/*/remove/ +preview/ preview/*/ +dashboard/ +close/ +reopen/ judges/
    people/ people/close-link/ people/*/renew/ people/*/revoke/ people/*/exclude/ people/*/restore/
    api/raters/ api/raters/*/revoke/ api/raters/*/exclude/ api/raters/*/restore/ api/open-link/
    +add-checker/ add-checker/destinations/ api/learn/ +results/checkers/*/error-analysis/
""")
OWNERS = RATING | ADJUDICATING | READING | SIGNED_REPORTS | MANAGING
EVERY = PUBLIC | RESEARCHERS | CORPUS | ADMINISTRATORS | OWNERS

UNLOGGED = (
    _of_a_study("+rate/ rate/*/draft/ api/rate/draft/")  # Assignments and reviews are their record.
    | _listed("sign-in/ accounts/ accounts/*/*/ corpora/*/delete/ +corpora/*/unblind/")  # They write their own lines.
    | _listed("sign-out/ +runs/estimate/ models/destinations/ api/agreement/ api/quick-check/")  # No stored text.
    | _of_a_study("leave/ add-checker/destinations/")
)


def served(patterns=None, prefix=""):
    """Each route's name here, its pattern and its view."""
    for entry in get_resolver().url_patterns if patterns is None else patterns:
        pattern = prefix + str(entry.pattern)
        if isinstance(entry, URLResolver):
            yield from served(entry.url_patterns, pattern)
        else:
            yield re.sub("<[^>]+>", "*", pattern), pattern, entry.callback
