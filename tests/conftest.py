import random
import secrets
from pathlib import Path

import dj_database_url
import hypothesis
import pytest
from django.conf import settings

from apps.core.home import create_home
from tests import services
from tests.services import postgres, redis  # noqa: F401
from tests.system.site import Site

hypothesis.settings.register_profile("thorough", max_examples=2500)


@pytest.fixture(scope="session", autouse=True)
def _home():
    create_home()


@pytest.fixture(autouse=True)
def _same_dice(monkeypatch):
    """Seats, sides and Django's tokens are the same at every run, so none spells a searched-for word by chance."""
    random.seed(0)
    monkeypatch.setattr(secrets, "choice", random.Random(0).choice)


@pytest.fixture(scope="session")
def django_db_modify_db_settings(request):
    if services.IN_USE:
        server = dj_database_url.parse(request.getfixturevalue("postgres").new_database())
        settings.DATABASES["default"] |= {key: server[key] for key in ("NAME", "USER", "PASSWORD", "HOST", "PORT")}


@pytest.fixture(scope="session")
def public_data():
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the public data sets are not in ../shared/data")
    return folder


@pytest.fixture
def site(tmp_path, request):
    """A separate installation, driven through its command."""
    site = Site(tmp_path)
    if services.IN_USE:
        site.use(request.getfixturevalue("postgres"), request.getfixturevalue("redis"))
    yield site
    site.stop()
