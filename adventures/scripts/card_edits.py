"""List and edit the cards that a script has written, which is how players configure one."""

from collections.abc import Mapping

from django.http import Http404

from adventures.models import Adventure, ScriptRun
from adventures.scripts import cards
from adventures.scripts.saved import Saved, describe_changes, load_saved, store_runs
from adventures.scripts.values import ScriptCard
from turns import events, log
from turns.database import atomic_with_retry
from turns.replies import attempts


def list_written(adventure: Adventure, *, with_secrets: bool) -> list[ScriptCard]:
    """Return the cards that the script has added or changed, in its own order."""
    saved = load_saved(adventure.pk).saved
    if not saved.cards:
        return []
    return _list_shown(cards.load_originals(adventure), saved, with_secrets)


@atomic_with_retry
def edit_card(
    adventure: Adventure, card_id: str, fields: Mapping[str, str] | None, *, with_secrets: bool
) -> None:
    """Change some of a card's fields, or with None remove it.

    The edit belongs to the last action, so it outlasts a retry, and an undo takes it back.
    """
    story = log.lock(adventure.story_id)
    attempts.require_idle(story)
    originals, saved = cards.load_originals(adventure), load_saved(adventure.pk).saved
    turn = log.get_last_action(story)
    if turn is None or card_id not in {c.id for c in _list_shown(originals, saved, with_secrets)}:
        raise Http404
    edited = [
        card.model_copy(update=fields) if card.id == card_id else card
        for card in cards.list_cards(originals, saved)
        if card.id != card_id or fields is not None
    ]
    changes = describe_changes(saved, cards.save_cards(originals, saved, edited))
    store_runs(turn, [ScriptRun(hook=ScriptRun.Hook.EDIT, changes=changes)])
    events.announce_change(story)


def _list_shown(originals: cards.Originals, saved: Saved, with_secrets: bool) -> list[ScriptCard]:
    shown = []
    for card in cards.list_cards(originals, saved):
        if not (written := saved.cards.get(card.id)):
            continue
        if (original := originals.get(card.id)) and original.is_worlds and not with_secrets:
            if original.is_secret:
                continue
            # A world's notes on its cards are its creator's.
            card = card.model_copy(update={"description": written.get("description", "")})
        shown.append(card)
    return shown
