"""A migrated SQLite file, made once and copied for each use. Migrating takes several seconds."""

import hashlib
import os
import shutil
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from functools import cache
from pathlib import Path

from filelock import FileLock

ROOT = Path(__file__).resolve().parent.parent
PRIVATE_VARIABLES = ("ANTHROPIC_", "OPENAI_", "HEARSAY_", "DATABASE_URL", "REDIS_URL", "DJANGO_")
DATABASE = "hearsay.sqlite3"


def get_clean_environment():
    return {k: v for k, v in os.environ.items() if not k.startswith(PRIVATE_VARIABLES)}


def copy_database(target):
    target.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    shutil.copy(get_template(), target)


@cache
def get_template():
    sources = [ROOT / "uv.lock", *sorted(ROOT.glob("*/migrations/*.py"))]
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()
    folder = ROOT / ".cache"
    folder.mkdir(exist_ok=True)
    template = folder / f"{digest[:16]}.sqlite3"
    with FileLock(folder / "lock"):
        if not template.exists():
            _migrate(template)
    return template


def _migrate(template):
    with tempfile.TemporaryDirectory() as data:
        own = {"HEARSAY_DATA_DIR": data, "DJANGO_SETTINGS_MODULE": "config.settings"}
        subprocess.run(
            [sys.executable, "-m", "django", "migrate", "--verbosity", "0", "--skip-checks"],
            env=get_clean_environment() | own,
            cwd=ROOT,
            check=True,
        )
        partial = template.with_suffix(".partial")
        with closing(sqlite3.connect(Path(data) / DATABASE)) as database:
            database.execute("PRAGMA wal_checkpoint(TRUNCATE)")
            shutil.copy(Path(data) / DATABASE, partial)
        partial.chmod(0o600)
        partial.replace(template)
