from pathlib import Path

import pytest

from apps.core.home import create_home
from tests.system.site import Site


@pytest.fixture(scope="session", autouse=True)
def _home():
    create_home()


@pytest.fixture(scope="session")
def public_data():
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the public data sets are not in ../shared/data")
    return folder


@pytest.fixture
def site(tmp_path):
    """A separate installation, driven through its command."""
    site = Site(tmp_path)
    yield site
    site.stop()
