"""Run one hook of a script on sample text, and say what it did. Nothing is stored."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any
from uuid import uuid4

from asgiref.sync import async_to_sync
from django.conf import settings

from accounts.models import User
from adventures.authoring.dry_run import temporary_adventure
from adventures.models import World
from adventures.scripts.cards import load_originals
from adventures.scripts.runner import run_hook, run_on_script_thread
from adventures.scripts.story_view import read_hearsay
from adventures.scripts.values import Hook, HookCall, HookResult, ScriptCard, Texts
from personas.models.personas import NARRATOR_SLUG
from turns.errors import Conflict

# About what the default context holds.
SAMPLE_MAX_CHARS = 16_000


def try_hook(
    world: World,
    texts: Texts,
    hook: Hook,
    text: str,
    *,
    by: User,
    state: Mapping[str, Any],
    cards: Sequence[ScriptCard] | None = None,
    history: Sequence[Mapping[str, str]] | None = None,
) -> dict[str, Any]:
    """Run the hook as at a new adventure's first turn, unless cards or a history are given."""
    if not settings.SCRIPTS_ALLOWED:
        raise Conflict("The host has switched scripts off for this whole site.")
    with temporary_adventure(world, NARRATOR_SLUG, by) as adventure:
        if cards is None:
            cards = [original.card for original in load_originals(adventure).values()]
        hearsay = read_hearsay(adventure, adventure.players.get(), texts.source)
    if history is None:
        history = [{"text": world.opening[-SAMPLE_MAX_CHARS:], "type": "start"}]
    state = {"memory": {}, "placeholders": []} | dict(state)
    info: dict[str, Any] = {"characters": [""]}
    if hook == "context":
        info |= {"maxChars": SAMPLE_MAX_CHARS, "memoryLength": 0}
    call = HookCall(hook, text, state, cards, history, info, hearsay, seed=uuid4().hex)
    # Not on the world's own threads, where a test that loops would hold up its players.
    return _describe(async_to_sync(run_on_script_thread)(None, run_hook, texts, call), state)


def _describe(result: HookResult, before: Mapping[str, Any]) -> dict[str, Any]:
    after = result.state
    return {
        "text": result.text,
        "stop": result.stop,
        "state": after,
        "cards": [card.model_dump() for card in result.cards],
        "state_changes": {
            "set": {
                key: after[key] for key in after if key not in before or after[key] != before[key]
            },
            "removed": [key for key in before if key not in after],
        },
        "card_changes": {
            change: [card.model_dump() for card in cards]
            for change, cards in vars(result.card_changes).items()
        },
        "proposals": result.proposals,
        "log": result.log,
        "error": result.error and asdict(result.error),
        "milliseconds": result.milliseconds,
    }
