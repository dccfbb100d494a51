"""Faults that strike the whole site, while every table plays."""

import signal
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from random import Random

import httpx2

from benchmarks.faults.checks import require
from benchmarks.faults.site import Site
from benchmarks.faults.table import Table
from tests.cluster.services import wait_until
from tests.cluster.village import open_client, write_chat
from tests.live_server import LiveServer

OUTAGE_SECONDS = (1, 4)
# Longer than sockets wait for a silent Redis.
FREEZE_SECONDS = 9
# Long enough to be caught while it is stored, and short enough for upkeep to finish soon.
LONG_CHAT = {"speakers": 6, "messages": 900}
SHORT_CHAT = {"speakers": 2, "messages": 120}

_RUNNING_JOBS = "SELECT id FROM turns_job WHERE worker IS NOT NULL"
_CATCHING_UP = "SELECT adventure_id FROM turns_job WHERE kind LIKE 'catch up%'"
_TURNS = (
    "SELECT a.id, count(*) FROM adventures_adventure a "
    "JOIN turns_conversation c ON c.adventure_id = a.id "
    "JOIN turns_turn t ON t.conversation_id = c.id AND t.text LIKE '%bygone%' "
    "WHERE {} a.hidden GROUP BY a.id"
)

# Breaks something, yields while players are still at it, and then mends it.
SitewideFault = Callable[[Site, list[Table], Random], Iterator[None]]


def kill_web_in_mid_reply(site: Site, tables: list[Table], dice: Random) -> Iterator[None]:
    with _killed_while_streaming(site, dice.choice(site.webs), dice.choice(tables)):
        yield


def kill_worker_in_mid_reply(site: Site, tables: list[Table], dice: Random) -> Iterator[None]:
    with _killed_while_streaming(site, site.worker, dice.choice(tables)):
        yield


def kill_in_mid_job(site: Site, tables: list[Table], dice: Random) -> Iterator[None]:
    _kill_when(site.worker, lambda: site.query(_RUNNING_JOBS))
    yield
    site.revive(site.worker)


def kill_web_in_mid_import(site: Site, tables: list[Table], dice: Random) -> Iterator[None]:
    web, unfinished = dice.choice(site.webs), _TURNS.format("")
    earlier, whole = set(site.query(unfinished)), set(site.query(_TURNS.format("NOT")))
    with ThreadPoolExecutor() as pool:
        pool.submit(_import, site, web, LONG_CHAT)
        _kill_when(web, lambda: set(site.query(unfinished)) - earlier)
    yield
    site.revive(web)
    for _, turns in set(site.query(_TURNS.format("NOT"))) - whole:
        require(turns == LONG_CHAT["messages"], f"Part of an import is in sight: {turns} turns")


def kill_worker_in_mid_import(site: Site, tables: list[Table], dice: Random) -> Iterator[None]:
    whole = set(site.query(_TURNS.format("NOT")))
    with ThreadPoolExecutor() as pool:
        importing = pool.submit(_import, site, dice.choice(site.webs), SHORT_CHAT)
        catching_up = f"{_RUNNING_JOBS} AND adventure_id IN ({_CATCHING_UP})"
        _kill_when(site.worker, lambda: site.query(catching_up))
    yield
    site.revive(site.worker)
    found = [turns for _, turns in set(site.query(_TURNS.format("NOT"))) - whole]
    require(found == [SHORT_CHAT["messages"]], f"{importing.result()} left {found} turns")


def restart_postgres(site: Site, tables: list[Table], dice: Random) -> Iterator[None]:
    _await_stream(dice.choice(tables))
    site.postgres.kill()
    time.sleep(dice.uniform(*OUTAGE_SECONDS))
    site.postgres.start()
    yield


def restart_redis(site: Site, tables: list[Table], dice: Random) -> Iterator[None]:
    # With the worker held still, the queue that Redis loses has something in it.
    with _frozen(site.worker.process.send_signal):
        wait_until(site.redis.count_queued)
        site.redis.kill()
    _require_play(dice.choice(tables))
    time.sleep(dice.uniform(*OUTAGE_SECONDS))
    yield
    site.redis.start()


def freeze_redis(site: Site, tables: list[Table], dice: Random) -> Iterator[None]:
    with _frozen(site.redis.process.send_signal):
        thaw_at = time.monotonic() + FREEZE_SECONDS
        _require_play(dice.choice(tables))
        yield
        time.sleep(max(0, thaw_at - time.monotonic()))


def fill_disk(site: Site, tables: list[Table], dice: Random) -> Iterator[None]:
    _await_stream(dice.choice(tables))
    site.limit_file_size("0")
    time.sleep(dice.uniform(*OUTAGE_SECONDS))
    site.limit_file_size("unlimited")
    if site.postgres:
        # It shuts down when it can't write its log, and is started again as a supervisor would.
        site.postgres.kill()
        site.postgres.start()
    yield


ONE_PROCESS_FAULTS: dict[str, SitewideFault] = {
    "web process killed in mid-reply": kill_web_in_mid_reply,
    "worker killed in mid-job": kill_in_mid_job,
    "web process killed in mid-import": kill_web_in_mid_import,
    "worker killed in mid-import": kill_worker_in_mid_import,
    "disk is full": fill_disk,
}
CLUSTER_FAULTS = ONE_PROCESS_FAULTS | {
    "worker killed in mid-reply": kill_worker_in_mid_reply,
    "PostgreSQL restarts": restart_postgres,
    "Redis restarts and loses its queue": restart_redis,
    "Redis stops answering": freeze_redis,
}


def _kill_when(member: LiveServer, is_busy: Callable[[], object]) -> None:
    """Kill a process at a moment when it is known to be busy: it is held still for the look."""

    def is_caught() -> bool:
        with _frozen(member.process.send_signal):
            if is_busy():
                member.kill()
        return member.process.poll() is not None

    wait_until(lambda: is_busy() and is_caught())


@contextmanager
def _frozen(send_signal: Callable[[int], None]) -> Iterator[None]:
    send_signal(signal.SIGSTOP)
    try:
        yield
    finally:
        send_signal(signal.SIGCONT)


@contextmanager
def _killed_while_streaming(site: Site, member: LiveServer, table: Table) -> Iterator[None]:
    _await_stream(table, member if member in site.webs else None)
    member.kill()
    yield
    site.revive(member)


def _await_stream(table: Table, web: LiveServer | None = None) -> None:
    """Return as a reply's first words arrive, from that web process if one is named."""
    table.streaming.clear()
    wait_until(lambda: web in table.streaming if web else table.streaming)


def _require_play(table: Table) -> None:
    """Wait for an action that is sent after this moment to be answered."""
    sent = len(table.actions)
    wait_until(lambda: any(action.reply_id for action in table.actions[sent:]))


def _import(site: Site, web: LiveServer, size: dict[str, int]) -> str:
    with suppress(httpx2.TransportError), open_client(web, site.token) as client:
        upload = {"file": ("chat.jsonl", write_chat(**size))}
        answer = client.post("/api/v1/imports/", files=upload)
        return f"An import that answered {answer.status_code}"
    return "An import that was cut off"
