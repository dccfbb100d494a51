"""The product's settings, cut off from the developer's own data, database and keys."""

import atexit
import os
import shutil
import tempfile

for name in list(os.environ):
    if name.startswith(("ANTHROPIC_", "OPENAI_", "HEARSAY_", "DATABASE_URL", "REDIS_URL")):
        del os.environ[name]
os.environ["HEARSAY_DATA_DIR"] = tempfile.mkdtemp(prefix="hearsay-tests-")
os.environ["HEARSAY_EMBEDDER"] = "none"
atexit.register(shutil.rmtree, os.environ["HEARSAY_DATA_DIR"], ignore_errors=True)

from config.environment import describe_database  # noqa: E402
from config.settings import *  # noqa: E402, F403
from config.settings import DATA_DIR  # noqa: E402

database = describe_database(os.environ.get("TEST_DATABASE_URL", ""), DATA_DIR)
if database["ENGINE"].endswith("sqlite3"):
    # A file, because replies are stored from other threads. It needn't outlive a power cut.
    database["TEST"] = {"NAME": str(DATA_DIR / "test.sqlite3")}
    database["OPTIONS"]["init_command"] += "; PRAGMA synchronous=OFF"
DATABASES = {"default": database}

# Nothing can listen on port 0, so no test reaches a real service.
TELEGRAM_API = DISCORD_API = "http://127.0.0.1:0"
RATE_LIMITS = False
METRICS_SAVE_SECONDS = None
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "testserver"]
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
