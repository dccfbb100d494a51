"""What must hold after every fault."""

import json
import time
from collections import Counter
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from benchmarks.faults.model import KEY, MARK, UNFINISHED, StandIn
from benchmarks.faults.site import Site
from benchmarks.faults.table import Action, Table

STUCK_SECONDS = 20
# For what has no deadline of its own. Eight failures of a job take two minutes.
PATIENCE_SECONDS = 180
POLL_SECONDS = 0.25


class Violation(Exception):
    """A promise was broken."""


class Recovery(NamedTuple):
    """Seconds from the fault's end until no reply was stuck, and until upkeep had caught up."""

    unstuck: float
    caught_up: float


def require(holds: object, complaint: str) -> None:
    if not holds:
        raise Violation(complaint)


def insist(attempt: Callable[[], object], deadline: float, complaint: Callable[[], str]) -> None:
    """Try until it works. Only a try that began after the deadline is the last."""
    while True:
        is_last = time.monotonic() > deadline
        if attempt():
            return
        require(not is_last, complaint())
        time.sleep(POLL_SECONDS)


def check_table(table: Table, ended_at: float) -> Recovery:
    soon, eventually = ended_at + STUCK_SECONDS, ended_at + PATIENCE_SECONDS
    insist(lambda: _is_idle(table), soon, lambda: "A conversation is stuck")
    unstuck = time.monotonic() - ended_at
    # Before anything is sent again, which would hide a loss.
    _check_turns(table)
    for action in [each for each in table.actions if each.reply_id is None]:
        _get_reply(table, action, soon)
    insist(lambda: _is_heard(table, soon), eventually, lambda: "The socket hears nothing")
    _check_turns(table)
    insist(lambda: not table.village.count_jobs(), eventually, lambda: "Jobs are still pending")
    caught_up = time.monotonic() - ended_at
    _check_minds(table)
    told = "\n".join([*table.page.frames, *table.errors])
    require(KEY not in told, "The model's key was sent to a player")
    require('"status": 500' not in told, "A player was answered 500")
    for mark in MARK.finditer("\n".join(table.page.frames)):
        require(mark[2] == "ben" or mark[3] == "public", f"Ben's socket heard {mark[0]}")
    return Recovery(unstuck, caught_up)


def check_site(site: Site, model: StandIn) -> None:
    waiting = "SELECT kind, error FROM turns_job WHERE NOT failed AND NOT periodic"
    deadline = time.monotonic() + PATIENCE_SECONDS
    insist(lambda: not site.query(waiting), deadline, lambda: f"Jobs wait: {site.query(waiting)}")
    require(all(each.process.poll() is None for each in site.members), "A process has died")
    if not site.postgres:
        require(site.query("PRAGMA quick_check") == [("ok",)], "The database is damaged")

    while model.requests:
        call = model.requests.pop()
        marks = set(MARK.findall(call.system + call.prompt))
        confiders = {player for _, player, kind, _ in marks if kind != "public"}
        kinds = {kind for _, _, kind, _ in marks}
        require(len({table for table, *_ in marks}) < 2, f"A prompt mixes adventures: {marks}")
        require(len(confiders) < 2, f"A prompt has both players' secrets: {marks}")
        require(not kinds >= {"secret", "aside"}, f"A secret is in Ode's prompt: {marks}")

    logs = site.logs
    passwords = [each.password for each in (site.postgres, site.redis) if each]
    require(not any(each in logs for each in (KEY, site.token, *passwords)), "A key is in a log")
    require(not MARK.search(logs), "Story text is in a log")


def read_all(table: Table, path: str) -> list[dict[str, Any]]:
    rows, next_url = [], f"{path}&limit=1000"
    while next_url:
        page = table.village.ask("GET", next_url.removeprefix(table.village.server.url))
        rows, next_url = rows + page["results"], page["next"]
    return rows


def _is_idle(table: Table) -> bool:
    """Read from the database, where no request of ours can have cleared a stuck reply away."""
    writing = f"SELECT id FROM turns_attempt WHERE {_match(table)} AND status = 'writing'"
    return not table.site.query(writing)


def _match(table: Table) -> str:
    return f"conversation_id IN {tuple(set(table.conversations.values()))}"


def _get_reply(table: Table, action: Action, deadline: float) -> None:
    def complain() -> str:
        return f"No reply can be had: {action}"

    # On a busy machine the short timeout can pass with no fault, and that isn't being stuck.
    insist(lambda: table.send(action) or '"timeout"' in action.error, deadline, complain)
    insist(lambda: action.reply_id or table.send(action), deadline + PATIENCE_SECONDS, complain)


def _is_heard(table: Table, deadline: float) -> bool:
    action = table.compose("ben", "ask")
    _get_reply(table, action, deadline)
    time.sleep(POLL_SECONDS)
    events = map(json.loads, table.page.frames[-100:])
    return any(each["type"] == "done" and each["turn_id"] == action.reply_id for each in events)


def _check_turns(table: Table) -> None:
    turns = table.site.query(
        f"SELECT id, answers_id, text FROM turns_turn WHERE {_match(table)} AND active"
    )
    actions = {pk: text for pk, answers, text in turns if answers is None}
    stored = _count_marks(actions.values())
    replies = {pk: MARK.search(actions[answers])[0] for pk, answers, _ in turns if answers}
    answered = Counter(replies.values())
    for action in table.actions:
        times = stored[action.mark]
        require(action.acknowledged <= times <= 1, f"Stored {times} times: {action}")
        require(answered[action.mark] <= 1, f"Answered twice: {action}")
        if action.reply_id:
            require(replies.get(action.reply_id) == action.mark, f"The reply is lost: {action}")
    for _, _, text in turns:
        is_sound = text.strip() and not any(each in text for each in (UNFINISHED, KEY, "\x00"))
        require(is_sound, f"A failed reply was stored: {text!r}")


def _check_minds(table: Table) -> None:
    def read(npc: str, origin: str = "") -> list[dict[str, Any]]:
        query = f"adventure={table.village.id}&npc={npc}{origin and '&origin='}{origin}"
        return read_all(table, f"/api/v1/memories/?{query}")

    secrets = Counter(each.mark for each in table.actions if "secret" in each.mark)
    for npc in ("bram", "ilse"):
        heard = _count_marks(rumor["text"] for rumor in read(npc, "rumor"))
        require(heard == secrets, f"{npc}: extra rumors {heard - secrets}, lost {secrets - heard}")
    witnessed = Counter(each.mark for each in table.actions if "aside" not in each.mark)
    kept = _count_marks(each["text"] for each in read("marta") if "I buried" in each["text"])
    require(kept == witnessed, f"marta: extra memories {kept - witnessed}, lost {witnessed - kept}")
    leaked = secrets & _count_marks(memory["text"] for memory in read("ode"))
    require(not leaked, f"Ode knows {leaked}")


def _count_marks(texts: Iterable[str]) -> Counter[str]:
    return Counter(mark[0] for text in texts for mark in MARK.finditer(text))
