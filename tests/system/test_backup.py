"""A live server's backup, restored elsewhere. With `make test-services`, that is in the other kind of database."""

import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests import samples, services
from tests.system.site import Site, Visitor, eventually

KINDS = [("sqlite", "postgres"), ("postgres", "sqlite")] if services.IN_USE else [("sqlite", "sqlite")]


@pytest.fixture
def pair(request, tmp_path):
    sites = []
    for name, kind in zip(("old", "new"), request.param, strict=True):
        (tmp_path / name).mkdir()
        sites.append(Site(tmp_path / name).use(request.getfixturevalue(kind) if kind == "postgres" else None))
    yield sites
    for site in sites:
        site.stop()


@pytest.mark.parametrize("pair", KINDS, indirect=True, ids="-to-".join)
def test_raters_go_on_from_a_backup_made_while_they_rated(pair):
    old, new = pair
    old.load(samples.lines(3000))
    old.start("serve", "--no-worker")
    visitors = [Visitor(link) for link in old.study("s", "--raters-per-item", 2, links=2)]
    acknowledged, backed_up, backup = [], threading.Event(), old.folder / "backup.zip"

    def rate(visitor):
        while not backed_up.wait(0.005):
            acknowledged.append(visitor.post(preference=visitor.page.good_side).status)

    with ThreadPoolExecutor(2) as threads:
        rating = threads.map(rate, visitors)
        try:
            before = eventually(lambda: len(acknowledged))
            old.run("backup", backup)
        finally:
            backed_up.set()
        list(rating)
    assert "is in use" in old.attempt("restore", backup, "--replace").stderr
    old.stop()

    assert new.run("restore", backup)["documents"] == 3000
    # These three tables change together, and are read at different moments.
    [(answers, rated, seated, free)] = new.query(
        "SELECT (SELECT COUNT(*) FROM annotation_answer), (SELECT SUM(rated) FROM annotation_rater),"
        " (SELECT COUNT(*) FROM annotation_assignment), (SELECT SUM(free_seats) FROM annotation_item)"
    )
    assert before <= answers == rated == seated - 2 == 6000 - free - 2
    assert answers <= len(acknowledged)

    new.port = old.port
    new.start("serve", "--no-worker")
    for visitor in visitors:  # They are still signed in.
        visitor.get()
        visitor.post(preference=visitor.page.good_side)
    rows = new.run("study", "export", "s")
    assert Counter(Counter((row["item"], row["rater"]) for row in rows).values()) == {1: answers + 2}
