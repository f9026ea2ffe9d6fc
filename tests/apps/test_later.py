"""Pages whose figures come after them."""

import re
from html import unescape

import pytest

from apps.core import later
from tests import audited, faithful_pages
from tests.apps.conftest import signed_in


@pytest.fixture
def large(monkeypatch):
    """Anything at all is too much to wait for."""
    is_due = later.is_due
    monkeypatch.setattr(later, "is_due", lambda request, size, most: is_due(request, size, 0))


def main(response):
    assert response.status_code == 200
    return re.sub('name="csrfmiddlewaretoken" value="[^"]+"', "", re.search("<main.*</main>", response.text, re.S)[0])


def test_the_figures_that_follow_are_those_of_the_whole_page(study, visitor, owner, do, request):
    visitor(study).finish()
    own, audit, corpus = study.get_absolute_url(), audited.audit().get_absolute_url(), study.corpus.get_absolute_url()
    urls = [f"{own}{ending}" for ending in ("", "dashboard/", "disputes/", "print/")]
    urls += [f"{audit}{ending}" for ending in ("results/", "results/abstracts/", "results/checkers/", "learning/")]
    urls += [
        f"{corpus}?q=e&split=",
        f"{corpus}comparison/",
        do(faithful_pages.started(ways="plain")).get_absolute_url(),
    ]
    whole = [main(owner.get(url)) for url in urls]

    request.getfixturevalue("large")
    for url, expected in zip(urls, whole, strict=True):
        first = main(owner.get(url))
        assert "<h1" in first and "<table" not in first and 'id="later"' not in expected, url
        script = unescape(re.search('id="later"[^>]* hx-get="([^"]+)"', first)[1])
        assert main(owner.get(script, headers={"HX-Request": "true"})) == expected, url
        link = unescape(re.search(r'href="(\?[^"]*whole[^"]*)"', first)[1])
        assert 'id="later"' not in main(owner.get(url.partition("?")[0] + link)), url


def test_a_message_waits_for_the_whole_page_and_an_outsider_gets_neither(study, visitor, owner, outsider, large):
    (rater := visitor(study)).finish()
    url = f"/studies/{study.id}/dashboard/"
    first = owner.post(f"/studies/{study.id}/people/{rater.rater.id}/exclude/", {"reason": "Quick"}, follow=True)
    assert 'id="later"' in first.text and "is excluded" not in first.text
    assert "is excluded" in owner.get(url, headers={"HX-Request": "true"}).text
    asked = signed_in("admin").get(f"/corpora/{study.corpus_id}/delete/").text
    assert 'id="later"' in asked and "Delete it" not in asked
    assert [outsider.get(url + query).status_code for query in ("", "?whole=1")] == [403, 403]
