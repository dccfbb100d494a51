"""A Redis and a PostgreSQL of one's own, on loopback."""

import os
import secrets
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import psycopg
import redis

TIMEOUT_SECONDS = 120
POLL_SECONDS = 0.02


def find_program(name):
    """Return the program's path, from `$POSTGRES_PROGRAMS` or the PATH, or None."""
    return shutil.which(name, path=os.environ.get("POSTGRES_PROGRAMS", "")) or shutil.which(name)


def wait_until(condition, seconds=TIMEOUT_SECONDS):
    """Return the condition's first true value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"Waited {seconds} s for {condition.__qualname__}")
        time.sleep(POLL_SECONDS)
    return value


@contextmanager
def create_database(server_url):
    """Yield the URL of an empty database on that server, and then drop it."""
    name = f"hearsay_{secrets.token_hex(6)}"
    with psycopg.connect(server_url, autocommit=True) as admin:
        admin.execute(f"CREATE DATABASE {name}")
    try:
        yield urlsplit(server_url)._replace(path=f"/{name}").geturl()
    finally:
        with psycopg.connect(server_url, autocommit=True) as admin:
            admin.execute(f"DROP DATABASE {name} WITH (FORCE)")


class Service:
    """Keeps its port and its folder across restarts."""

    user = None
    crash_signal = signal.SIGKILL

    def __enter__(self):
        self.folder = Path(tempfile.mkdtemp(prefix="hearsay-service-"))
        self.password = secrets.token_hex(16)
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self.process = None
        try:
            self.prepare()
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *exception):
        if self.process:
            self.kill()
        shutil.rmtree(self.folder)

    def prepare(self):
        pass

    def start(self):
        with (self.folder / "log").open("ab") as log:
            self.process = subprocess.Popen(
                self.command, cwd=self.folder, user=self.user, stdout=log, stderr=log
            )
        wait_until(self.is_ready)

    def is_ready(self):
        if self.process.poll() is not None:
            raise RuntimeError(f"{self.command[0]} stopped:\n{(self.folder / 'log').read_text()}")
        return self.answers()

    def kill(self):
        """End it as a crash would."""
        self.process.send_signal(self.crash_signal)
        self.process.wait()


class Redis(Service):
    """Saves nothing, so a restart loses its queue."""

    @property
    def url(self):
        return f"redis://:{self.password}@127.0.0.1:{self.port}/0"

    @property
    def command(self):
        address = ["--bind", "127.0.0.1", "--port", str(self.port)]
        program = find_program("redis-server") or "redis-server"
        return [program, *address, "--requirepass", self.password, "--save", ""]

    def answers(self):
        try:
            with redis.Redis.from_url(self.url, socket_timeout=1) as client:
                return client.ping()
        except redis.RedisError:
            return False

    def count_queued(self):
        with redis.Redis.from_url(self.url) as client:
            return client.llen("hearsay.celery")

    def count_channels(self, pattern):
        with redis.Redis.from_url(self.url) as client:
            return len(client.pubsub_channels(pattern))


class Postgres(Service):
    # It refuses to run as root.
    user = "nobody" if os.name == "posix" and os.geteuid() == 0 else None
    # Ends every one of its processes with no checkpoint, so that the next start must recover.
    crash_signal = getattr(signal, "SIGQUIT", signal.SIGTERM)

    @property
    def url(self):
        return f"postgres://hearsay:{self.password}@127.0.0.1:{self.port}/postgres"

    @property
    def command(self):
        address = ["-h", "127.0.0.1", "-p", str(self.port), "-k", ""]
        return [find_program("postgres") or "postgres", "-D", "data", *address, "-N", "200"]

    def prepare(self):
        (self.folder / "password").write_text(self.password)
        if self.user:
            shutil.chown(self.folder, self.user)
        account = ["--username", "hearsay", "--auth", "scram-sha-256", "--pwfile", "password"]
        text = ["--encoding", "UTF8", "--locale", "C.UTF-8"]
        subprocess.run(
            [find_program("initdb") or "initdb", "data", *account, *text, "--no-sync"],
            cwd=self.folder,
            user=self.user,
            check=True,
            stdout=subprocess.DEVNULL,
        )

    def answers(self):
        try:
            psycopg.connect(self.url, connect_timeout=2).close()
        except psycopg.OperationalError:
            return False
        return True
