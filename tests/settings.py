"""The product's settings, cut off from the developer's own data and keys."""

import os
import tempfile

for name in list(os.environ):
    if name.startswith(("ANTHROPIC_", "OPENAI_", "HEARSAY_")):
        del os.environ[name]
os.environ["HEARSAY_DATA_DIR"] = tempfile.mkdtemp(prefix="hearsay-tests-")

from config.settings import *  # noqa: E402, F403
from config.settings import DATA_DIR, DATABASES  # noqa: E402

# A file, because replies are stored from other threads.
DATABASES["default"]["TEST"] = {"NAME": str(DATA_DIR / "test.sqlite3")}
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
