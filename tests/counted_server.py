"""A real server on SQLite whose SQL statements can be counted, whichever thread runs them."""

import json
import sqlite3
import sys
import time
from contextlib import closing

from tests.data_template import DATABASE, ROOT
from tests.live_server import POLL_SECONDS, TIMEOUT_SECONDS, LiveServer

# A worker looks for more work after its last job.
SETTLING_SECONDS = 0.15


class CountedServer(LiveServer):
    """Runs the code in `tree`, which may be another release's."""

    def __init__(self, folder, env=None, tree=ROOT):
        super().__init__(folder, env)
        self.tree = tree
        self.log = self.folder / "statements.jsonl"
        self.command = (
            sys.executable,
            ROOT / "tests/statement_log.py",
            self.log,
            tree / "manage.py",
        )
        if tree == ROOT:
            self.skip_migrations()

    def call(self, method, path, body=None):
        """Send a request that must work, and return what it answers."""
        answer = self.request(method, path, body, token=self.token)
        assert answer.status < 300, f"{answer.text}\n{self.output}"
        return answer.json() if answer.text else None

    def query(self, sql):
        """Read the database from outside, at no cost to the server."""
        with closing(sqlite3.connect(self.data_dir / DATABASE)) as database:
            return database.execute(sql).fetchall()

    def count_backlog(self):
        return self.query("SELECT count(*) FROM turns_job WHERE NOT periodic")[0][0]

    def drain_upkeep(self, patience_seconds=TIMEOUT_SECONDS):
        deadline = time.monotonic() + patience_seconds
        while self.count_backlog():
            assert time.monotonic() < deadline, f"Upkeep didn't finish:\n{self.output}"
            time.sleep(POLL_SECONDS)

    def list_statements(self, work):
        """Do `work`, wait for its upkeep, and return the statements that were run, by cause.

        "jobs" are those of Celery's tasks, "clock" those that run on a schedule whether or not
        anyone plays, and "request" all others. BEGIN and savepoints count, and COMMIT doesn't.
        """
        self.drain_upkeep()
        time.sleep(SETTLING_SECONDS)
        self.log.write_text("")
        work()
        self.drain_upkeep()
        time.sleep(SETTLING_SECONDS)
        lines = self.log.read_text(encoding="utf-8").splitlines()
        self.log.unlink()
        statements = {"request": [], "jobs": [], "clock": []}
        for cause, sql in map(json.loads, lines):
            statements[cause].append(sql)
        return statements
