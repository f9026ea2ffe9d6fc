import atexit
import os
import shutil
import tempfile
from urllib.parse import quote

from tests import services

os.environ["SECONDREAD_HOME"] = tempfile.mkdtemp(prefix="secondread-tests-")
atexit.register(shutil.rmtree, os.environ["SECONDREAD_HOME"], ignore_errors=True)
for name in ("DATABASE_URL", "BROKER_URL", "SECONDREAD_URL", "SECONDREAD_PROXIES"):
    os.environ.pop(name, None)
os.environ["SECONDREAD_TIME_ZONE"] = "UTC"
if services.IN_USE:  # Nothing listens in that folder. conftest.py starts a server, and fills in its address.
    os.environ["DATABASE_URL"] = f"postgres://{quote(os.environ['SECONDREAD_HOME'], safe='')}/none"

from apps.core.settings import *  # noqa: E402, F403
from apps.core.settings import DATA_HOME, DATABASES  # noqa: E402

if not os.environ.pop("DATABASE_URL", None):
    # On a file, as in use: an in-memory database hides locking faults.
    DATABASES["default"]["TEST"] = {"NAME": DATA_HOME / "test.sqlite3"}
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
