"""What each hook did, for the inspector, and how it failed, for the studio."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

from django.db.models import QuerySet
from pydantic import BaseModel, ValidationError

from adventures.models import Adventure, ScriptRun, World
from adventures.scripts.changes import list_changes
from adventures.scripts.values import HookCall, HookResult, ScriptError
from prose.messages import gettext_noop
from turns.models import Turn

SHOWN_CHARACTERS = 1_000
SHOWN_CHANGES = 20
SHOWN_FAILURES = 10


class Report(BaseModel):
    milliseconds: int = 0
    # Lines of the text.
    removed: str = ""
    added: str = ""
    state: list[str] = []
    cards: list[str] = []
    proposals: list[str] = []
    log: list[str] = []
    error: ScriptError | None = None
    # What an input hook that stopped the turn said, for a retry to say again.
    answer: str | None = None

    @classmethod
    def read(cls, stored: str) -> "Report":
        try:
            return cls.model_validate_json(stored)
        except ValidationError:  # It was erased.
            return cls()


def write_report(call: HookCall, result: HookResult) -> Report:
    before, after = (call.text or "").splitlines(), result.text.splitlines()
    cards = result.card_changes
    state = list_changes({"memory": {}, **call.state}, {"memory": {}, **result.state})
    return Report(
        milliseconds=result.milliseconds,
        removed=_subtract(before, after),
        added=_subtract(after, before),
        state=_shorten(
            ".".join(map(str, path)) + (f" = {_show(value[0])}" if value else " removed")
            for path, *value in state
        ),
        cards=_shorten(
            f"{verb}: {card.title or card.keys}"
            for verb, changed in vars(cards).items()
            for card in changed
        ),
        proposals=_shorten(map(_show, result.proposals)),
        log=list(result.log),
        error=result.error,
    )


def list_runs(reply: Turn, *, with_secrets: bool) -> list[dict[str, Any]]:
    """Return what the hooks touched for a reply, and `with_secrets` also how."""
    runs = ScriptRun.objects.filter(turn__in=[reply.pk, reply.answers_id]).exclude(report="")
    described = []
    for hook, stored in runs.order_by("pk").values_list("hook", "report"):
        report = Report.read(stored)
        touched = {
            "text": report.removed or report.added,
            "state": report.state,
            "cards": report.cards,
            "game state": report.proposals,
        }
        described.append(
            {
                "hook": hook,
                "milliseconds": report.milliseconds,
                "changed": [name for name, changes in touched.items() if changes],
                "failed": report.error is not None,
                "details": list(_list_details(report)) if with_secrets else [],
            }
        )
    return described


def list_failures(world: World, readable: QuerySet[Adventure]) -> list[dict[str, Any]]:
    """Return the latest errors of the world's script as it now is, each once.

    A message can quote a story, so outside the `readable` adventures only its kind is given.
    """
    runs = ScriptRun.objects.filter(
        failed_digest=world.script_digest, failed_digest__gt="", adventure__world=world
    )
    rows = list(runs.order_by("-pk").values_list("adventure", "turn__at", "report")[:100])
    open_ids = set(readable.filter(pk__in={row[0] for row in rows}).values_list("pk", flat=True))
    failures: dict[ScriptError, dict[str, Any]] = {}
    for adventure_id, at, stored in rows:
        if error := Report.read(stored).error:
            if adventure_id not in open_ids and not error.is_limit:
                error = ScriptError(_name_kind(error), error.text_name, error.line)
            failures.setdefault(error, vars(error) | {"at": at, "description": str(error)})
    return list(failures.values())[:SHOWN_FAILURES]


def _name_kind(error: ScriptError) -> str:
    kinds = ("TypeError", "ReferenceError", "SyntaxError", "RangeError")
    kind = next((each for each in kinds if error.message.startswith(each)), "An error")
    return f"{kind}, in an adventure that isn't shared with you."


def _list_details(report: Report) -> Iterator[dict[str, str]]:
    parts = {
        gettext_noop("Error"): str(report.error or ""),
        gettext_noop("Took out"): report.removed,
        gettext_noop("Put in"): report.added,
        gettext_noop("State"): "\n".join(report.state),
        gettext_noop("Cards"): "\n".join(report.cards),
        gettext_noop("Proposed"): "\n".join(report.proposals),
        gettext_noop("Log"): "\n".join(report.log),
    }
    return ({"label": label, "text": text} for label, text in parts.items() if text)


def _subtract(lines: list[str], others: list[str]) -> str:
    known = set(map(str.strip, others)) | {""}
    return _clip("\n".join(line for line in lines if line.strip() not in known), SHOWN_CHARACTERS)


def _shorten(lines: Iterable[str]) -> list[str]:
    listed = [_clip(line, SHOWN_CHARACTERS // 5) for line in lines]
    more = len(listed) - SHOWN_CHANGES
    return [*listed[:SHOWN_CHANGES], f"and {more} more"] if more > 0 else listed


def _show(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


def _clip(text: str, limit: int) -> str:
    return text if len(text) <= limit else f"{text[:limit]}…"
