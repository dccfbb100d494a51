"""The processes under test: one on SQLite, or a cluster with its own PostgreSQL and Redis."""

import sqlite3
import subprocess
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import httpx2
import psutil
import psycopg

from tests.cluster.rig import Cluster
from tests.cluster.services import Postgres, Redis
from tests.cluster.village import create_owner, open_client, submit_form
from tests.live_server import LiveServer


@dataclass
class Site:
    webs: list[LiveServer]
    # The process that runs jobs. Outside a cluster it is the web process.
    worker: LiveServer
    members: list[LiveServer]
    owner: httpx2.Client
    postgres: Postgres | None = None
    redis: Redis | None = None
    _earlier_logs: list[str] = field(default_factory=list)

    @property
    def token(self) -> str:
        return self.webs[0].token

    @property
    def logs(self) -> str:
        return "\n".join([*self._earlier_logs, *(member.output for member in self.members)])

    def revive(self, member: LiveServer) -> None:
        self._earlier_logs.append(member.output)
        member.start()

    def choose_embedder(self, name: str) -> None:
        submit_form(self.owner, "/settings/model/", embedder=name)

    def query(self, sql: str) -> list[Any]:
        """Read the database itself, which works while Hearsay's processes are frozen or dead."""
        if self.postgres:
            with psycopg.connect(self.postgres.url) as database:
                return database.execute(sql).fetchall()
        path = self.webs[0].data_dir / "hearsay.sqlite3"
        with closing(sqlite3.connect(f"file:{path}?mode=ro", uri=True)) as database:
            return database.execute(sql).fetchall()

    def limit_file_size(self, limit: str) -> None:
        """Set the size past which the site's own processes can write no file."""
        processes = [(member.process.pid, None) for member in self.members]
        if self.postgres and self.postgres.process.poll() is None:
            server = psutil.Process(self.postgres.process.pid)
            processes += [(each.pid, self.postgres.user) for each in (server, *server.children())]
        for pid, user in processes:
            command = ["prlimit", f"--pid={pid}", f"--fsize={limit}:"]
            done = subprocess.run(command, user=user, capture_output=True, text=True)
            # PostgreSQL's processes come and go.
            if done.returncode and psutil.pid_exists(pid):
                raise RuntimeError(done.stderr)


@contextmanager
def open_site(folder: Path, env: dict[str, str], *, is_cluster: bool) -> Iterator[Site]:
    # The embedder is left to the settings page, and nothing may be downloaded.
    env = env | {"HEARSAY_EMBEDDER": "", "HF_HUB_OFFLINE": "1", "HF_HOME": str(folder / "hub")}
    with ExitStack() as stack:
        if is_cluster:
            postgres, redis = stack.enter_context(Postgres()), stack.enter_context(Redis())
            cluster = stack.enter_context(Cluster(folder, postgres.url, redis.url, env))
            owner = stack.enter_context(open_client(cluster.webs[0]))
            site = Site(cluster.webs, cluster.workers[0], cluster.members, owner, postgres, redis)
        else:
            server = LiveServer(folder / "web", env).start()
            stack.callback(server.kill)
            site = Site([server], server, [server], stack.enter_context(open_client(server)))
        create_owner(site.owner, site.webs[0].owner_link)
        site.choose_embedder("none")
        yield site
