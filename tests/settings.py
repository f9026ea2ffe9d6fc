import atexit
import os
import shutil
import tempfile

os.environ["SECONDREAD_HOME"] = tempfile.mkdtemp(prefix="secondread-tests-")
atexit.register(shutil.rmtree, os.environ["SECONDREAD_HOME"], ignore_errors=True)
for name in ("DATABASE_URL", "BROKER_URL", "SECONDREAD_URL"):
    os.environ.pop(name, None)

from apps.core.settings import *  # noqa: E402, F403
from apps.core.settings import DATA_HOME, DATABASES  # noqa: E402

# On a file, as in use: an in-memory database hides locking faults.
DATABASES["default"]["TEST"] = {"NAME": DATA_HOME / "test.sqlite3"}
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
