"""A real `hearsay serve` in a process of its own, for browser tests and benchmarks.

with LiveServer(tmp_path, env={"HEARSAY_MODEL": "openai:mock", ...}) as server:
    page.goto(server.owner_link)
    server.request("GET", "/api/v1/worlds/", token=server.token).json()
"""

import json
import re
import subprocess
import sys
import time
from dataclasses import dataclass
from functools import cached_property
from http.client import HTTPConnection, HTTPMessage
from pathlib import Path

from tests.data_template import DATABASE, ROOT, copy_database, get_clean_environment

HEARSAY = (sys.executable, str(ROOT / "manage.py"))
TIMEOUT_SECONDS = 120
POLL_SECONDS = 0.02


@dataclass
class Answer:
    status: int
    headers: HTTPMessage
    text: str

    def json(self):
        return json.loads(self.text)


class LiveServer:
    """Keeps its data and its log in `folder`. It uses SQLite unless `env` has a DATABASE_URL."""

    def __init__(self, folder, env=None, command=HEARSAY):
        self.folder = Path(folder)
        self.folder.mkdir(parents=True, exist_ok=True)
        self.data_dir = self.folder / "data"
        self.command = command
        own = {"HEARSAY_DATA_DIR": str(self.data_dir), "HEARSAY_EMBEDDER": "none"}
        # Nothing can listen on port 0, so no test reaches a real service.
        own |= dict.fromkeys(["HEARSAY_TELEGRAM_API", "HEARSAY_DISCORD_API"], "http://127.0.0.1:0")
        self.env = {**get_clean_environment(), **own, **(env or {})}
        self.port = 0
        self.process = None

    def __enter__(self):
        return self.start()

    def __exit__(self, *exception):
        self.stop()

    @property
    def url(self):
        """The address, without a trailing slash. It stays the same across restarts."""
        return f"http://127.0.0.1:{self.port}"

    @property
    def output(self):
        """All that the server has printed since it last started."""
        return (self.folder / "server.log").read_text(encoding="utf-8", errors="replace")

    @property
    def owner_link(self):
        """The one-time link, or None if the server started with an owner."""
        found = re.search(r"one-time link: (\S+)", self.output)
        return found and found[1]

    @cached_property
    def token(self):
        """An API token of the creator `tester`."""
        return self.issue_token("tester", "--create")

    def issue_token(self, username, *flags):
        done = self.run("token", username, *flags)
        assert done.returncode == 0, done.stderr
        return done.stdout.splitlines()[-1]

    def run(self, *arguments):
        """Run another `hearsay` command on the same data, and return the finished process."""
        return subprocess.run(
            [*self.command, *arguments],
            env=self.env,
            cwd=self.folder,
            capture_output=True,
            text=True,
            timeout=TIMEOUT_SECONDS,
        )

    def request(self, method, path, body=None, *, token=None, headers=None):
        """Send one request, with `body` as JSON. Redirects are not followed."""
        defaults = {"Content-Type": "application/json"}
        if token:
            defaults["Authorization"] = f"Bearer {token}"
        content = None if body is None else json.dumps(body)
        connection = HTTPConnection("127.0.0.1", self.port, timeout=TIMEOUT_SECONDS)
        try:
            connection.request(method, path, content, defaults | (headers or {}))
            response = connection.getresponse()
            return Answer(response.status, response.headers, response.read().decode())
        finally:
            connection.close()

    def skip_migrations(self):
        """Begin with a database that is migrated already."""
        copy_database(self.data_dir / DATABASE)
        return self

    def start(self):
        """Start the server, and return once it answers."""
        is_new = not (self.env.get("DATABASE_URL") or self.data_dir.exists())
        if is_new and self.command is HEARSAY:
            self.skip_migrations()
        with (self.folder / "server.log").open("wb") as log:
            self.process = subprocess.Popen(
                [*self.command, "serve", "--port", str(self.port)],
                env=self.env,
                cwd=self.folder,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=subprocess.STDOUT,
            )
        try:
            self.port = self.wait_for_port()
            assert self.request("GET", "/healthz").status == 200, self.output
        except BaseException:
            self.kill()
            raise
        return self

    def wait_for_port(self):
        deadline = time.monotonic() + TIMEOUT_SECONDS
        while not (found := re.search(r"running at http://[^/]+:(\d+)/", self.output)):
            if self.process.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"The server didn't start:\n{self.output}")
            time.sleep(POLL_SECONDS)
        return int(found[1])

    def stop(self):
        """Ask the server to stop, and return its exit code."""
        self.process.terminate()
        try:
            return self.process.wait(TIMEOUT_SECONDS)
        finally:
            self.kill()

    def kill(self):
        """End the server at once, as a crash would."""
        self.process.kill()
        self.process.wait()

    def restart(self):
        self.stop()
        return self.start()
