"""Answering a chat message that holds a link code, in the shape of a reply and with no model."""

from uuid import UUID

from django.http import HttpResponseBase

from adventures import access
from adventures.api.game.meeting import find_player
from adventures.api.game.replies import ReplyOut, deliver_ready
from adventures.api.game.schemas import GameRequest
from adventures.identity import codes, linking
from personas.cast import get_character
from personas.conversations import get_conversation
from turns.database import run_long_work


async def confirm_link(
    request: GameRequest,
    adventure_id: UUID,
    npc: str,
    *,
    text: str,
    player_id: str | None,
    group: str | None,
    situation: str | None,
) -> HttpResponseBase | None:
    """Return None, at no cost, for a message that has no code."""
    if not (codes.find_codes(text) or codes.find_codes(situation)):
        return None

    def link() -> ReplyOut:
        adventure = access.get_playable_adventure(request.auth, adventure_id)
        codes.refuse_codes(text=text if group else None, situation=situation)
        character = get_character(adventure.pk, npc)
        player = linking.redeem_code(find_player(request, adventure, player_id), text)
        return ReplyOut(
            turn_id=None,
            speaker=character.persona.name,
            npc=character.persona.slug,
            text=linking.LINKED,
            conversation=get_conversation(character, player).pk,
        )

    return deliver_ready(request, await run_long_work(link))
