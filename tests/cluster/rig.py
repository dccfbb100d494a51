"""A real cluster on loopback, for tests and benchmarks. No two processes share a folder.

with Postgres() as postgres, Redis() as redis, ModelServer() as model:
    with Cluster(tmp_path, postgres.url, redis.url, model.environment()) as cluster:
        cluster.webs[0].request("GET", "/api/v1/worlds/", token=cluster.token)
"""

import secrets
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tests.cluster.services import wait_until
from tests.live_server import LiveServer

# All but one wait for the migration, on what may be a busy machine.
START_SECONDS = 400


class Member(LiveServer):
    def wait_until_running(self):
        wait_until(
            lambda: "is running" in self.output or self.process.poll() is not None, START_SECONDS
        )
        if self.process.poll() is not None:
            raise RuntimeError(f"{self.folder.name} didn't start:\n{self.output}")

    def wait_for_port(self):
        self.wait_until_running()
        return super().wait_for_port()


class Background(Member):
    """`hearsay worker` or `hearsay beat`."""

    def __init__(self, folder, env, *arguments):
        super().__init__(folder, env)
        self.arguments = arguments

    def start(self):
        with (self.folder / "server.log").open("wb") as log:
            self.process = subprocess.Popen(
                [*self.command, *self.arguments],
                env=self.env,
                cwd=self.folder,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=subprocess.STDOUT,
            )
        self.wait_until_running()
        return self


class Cluster:
    """Starts all its processes at once, on a database that may be empty."""

    def __init__(self, folder, database_url, redis_url, env=None, *, webs=2, workers=1):
        folder = Path(folder)
        self.env = {
            "DATABASE_URL": database_url,
            "REDIS_URL": redis_url,
            "HEARSAY_SECRET_KEY": secrets.token_urlsafe(50),
            **(env or {}),
        }
        self.webs = [Member(folder / f"web-{n}", self.env) for n in range(webs)]
        self.workers = [
            Background(folder / f"worker-{n}", self.env, "worker") for n in range(workers)
        ]
        self.beat = Background(folder / "beat", self.env, "beat")
        self.members = [*self.webs, *self.workers, self.beat]

    def __enter__(self):
        try:
            with ThreadPoolExecutor(len(self.members)) as pool:
                list(pool.map(lambda member: member.start(), self.members))
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *exception):
        for member in self.members:
            if member.process:
                member.kill()

    @property
    def token(self):
        return self.webs[0].token

    @property
    def output(self):
        return "\n".join(f"== {each.folder.name}\n{each.output}" for each in self.members)
