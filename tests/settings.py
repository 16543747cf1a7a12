"""The production settings, with a temporary COURTVIEW_HOME and a file-backed SQLite database."""

import atexit
import os
import shutil
import tempfile

os.environ["COURTVIEW_HOME"] = tempfile.mkdtemp(prefix="courtview-tests-")
atexit.register(shutil.rmtree, os.environ["COURTVIEW_HOME"], ignore_errors=True)
# Override variables that may point to the services of a real installation.
os.environ["DATABASE_URL"] = os.environ.get("COURTVIEW_TEST_DATABASE_URL", "")
# Each xdist worker uses a separate Redis database.
redis_url, worker_id = os.environ.get("COURTVIEW_TEST_BROKER_URL", ""), os.environ.get("PYTEST_XDIST_WORKER", "gw0")
os.environ["CELERY_BROKER_URL"] = redis_url and f"{redis_url}/{worker_id.removeprefix('gw')}"
for name in ("COURTVIEW_FILES", "COURTVIEW_URL"):
    os.environ.pop(name, None)
os.environ["DJANGO_ALLOW_ASYNC_UNSAFE"] = "1"  # Playwright runs an event loop in the tests' thread

from cvplatform.settings import *  # noqa: E402, F403
from cvplatform.settings import DATABASES, HOME  # noqa: E402

if "sqlite" in DATABASES["default"]["ENGINE"]:
    DATABASES["default"]["TEST"] = {"NAME": str(HOME / "test.sqlite3")}
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
