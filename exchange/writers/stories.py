"""Write an adventure's story, or the chat that it opens in, as Markdown or a SillyTavern chat."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from django.db.models import QuerySet

from accounts.models import User
from adventures.models import Adventure
from adventures.sharing.viewers import Viewer, find_main_player, mask_secret_turn
from exchange.extension import EXTENSION
from exchange.writers.base import Export, name_file
from memory.models import Memory
from turns import log, variables
from turns.audience import EVERYONE
from turns.models import Conversation, Player, Turn
from turns.models.log import NARRATOR
from turns.player_text import phrase_action

_CHAT_MODES = (Turn.Mode.SAY, Turn.Mode.REPLY)
_PHRASED_MODES = (Turn.Mode.DO, Turn.Mode.SAY, Turn.Mode.WHISPER)
# As SillyTavern's /comment writes one: the reader sees it, and the model doesn't.
_SCENE_BREAK = {
    "name": "Note",
    "is_user": False,
    "is_system": True,
    "mes": "New scene",
    "extra": {"type": "comment"},
}
# Emphasis is how role-play is written, so it stays. Tags, links and pictures become plain text.
_ACTIVE_MARKUP = re.compile(r"[\\<\[]")
_ANY_MARKUP = re.compile(r"[\\<\[*_`#]")


def write_markdown(adventure: Adventure, maker: User | None) -> Export:
    lead = find_main_player(adventure, maker)
    conversation = _find_conversation(adventure, lead)
    is_story = conversation.kind == Conversation.Kind.STORY
    turns = _read_turns(log.get_path(conversation), adventure, maker)
    blocks = [f"# {_escape_name(adventure.name)}"]
    blocks += (_write_block(turn, lead, is_story=is_story) for turn in turns)
    content = "\n\n".join(blocks) + "\n"
    return Export(name_file(adventure, ".md"), "text/markdown; charset=utf-8", content.encode())


def write_chat(adventure: Adventure, maker: User | None) -> Export:
    lead = find_main_player(adventure, maker)
    conversation = _find_conversation(adventure, lead)
    remainders: dict[int | None, Any] = dict(conversation.remainders.values_list("turn", "fields"))
    witnesses = _find_witnesses(conversation)
    lines = [_write_header(adventure, conversation, lead, remainders.get(None))]
    seen = conversation.turns.filter(spare=False).order_by("pk")
    for turn, swipes in _list_swipes(list(_read_turns(seen, adventure, maker))):
        imported = next((each for each in swipes if each.pk in remainders), None)
        # Extensions keep copies of the words there, which an edit must not leave behind.
        is_intact = imported and all(each.revision == 1 for each in swipes)
        fields = remainders[imported.pk] if imported and is_intact else {}
        hearing = _write_hearing(turn, conversation, witnesses[turn.pk, turn.audience])
        message = _write_message(turn, swipes, fields) | hearing
        lines.append(message | _SCENE_BREAK if turn.mode == Turn.Mode.SCENE else message)
    content = "".join(json.dumps(line, ensure_ascii=False) + "\n" for line in lines)
    return Export(name_file(adventure, ".jsonl"), "application/jsonl", content.encode())


def _read_turns(turns: QuerySet[Turn], adventure: Adventure, maker: User | None) -> Iterator[Turn]:
    """Yield the turns that tell the story. Of another player's whisper, only that it happened."""
    viewer = maker and Viewer.taking_copy(maker, adventure)
    for turn in turns.filter(Turn.SHOWN).exclude(mode__in=Turn.OOC_MODES).iterator():
        if viewer and not viewer.may_read(turn.audience):
            vars(turn).update(
                mask_secret_turn(turn.mode, turn.speaker, turn.addressee),
                mode=Turn.Mode.STORY,
                audience=EVERYONE,
            )
        if turn.text or turn.mode == Turn.Mode.SCENE:
            yield turn


def _find_conversation(adventure: Adventure, lead: Player | None) -> Conversation:
    if adventure.opens_with and lead:
        chats = adventure.conversations.filter(character__persona__slug=adventure.opens_with)
        return chats.filter(audience=lead.audience).first() or adventure.story
    return adventure.story


def _write_block(turn: Turn, lead: Player | None, *, is_story: bool) -> str:
    if turn.mode == Turn.Mode.SCENE:
        return "---"
    if is_story and turn.mode in _PHRASED_MODES:
        speaker = None if turn.player_id in (None, lead and lead.pk) else turn.speaker
        line = phrase_action(turn.mode, turn.text, speaker=speaker, to=turn.addressee)
        return f"> {_escape(line)}"
    if turn.speaker == NARRATOR or turn.mode == Turn.Mode.STORY:
        return _escape(turn.text)
    return f"**{_escape_name(turn.speaker)}:** {_escape(turn.text)}"


def _escape(text: str) -> str:
    return _ACTIVE_MARKUP.sub(r"\\\g<0>", text)


def _escape_name(name: str) -> str:
    return _ANY_MARKUP.sub(r"\\\g<0>", " ".join(name.split()))


def _write_header(
    adventure: Adventure, conversation: Conversation, lead: Player | None, imported: Any
) -> dict[str, Any]:
    header = {"create_date": f"{adventure.created_at:%Y-%m-%d@%Hh%Mm%Ss}", **_as_dict(imported)}
    metadata = _as_dict(header.get("chat_metadata"))
    if (note := adventure.get_text("authors_note")) or "note_prompt" in metadata:
        metadata["note_prompt"] = note
    if values := variables.read_all(conversation):
        metadata["variables"] = _as_dict(metadata.get("variables")) | values
    return header | {
        "user_name": str(lead or Player()),
        "character_name": str(conversation.character or NARRATOR),
        "chat_metadata": metadata,
    }


def _find_witnesses(conversation: Conversation) -> dict[tuple[int, str], dict[str, bool]]:
    """Map a turn and an audience to each witness's name, and whether they have forgotten it."""
    rows = Memory.objects.filter(thread__conversation=conversation, turn__isnull=False).values_list(
        "turn", "thread__audience", "mind__character__persona__name", "provenance__forgotten"
    )
    witnesses: dict[tuple[int, str], dict[str, bool]] = defaultdict(dict)
    for turn_id, audience, name, forgotten in rows.iterator():
        witnesses[turn_id, audience][name or NARRATOR] = forgotten
    return witnesses


def _write_hearing(
    turn: Turn, conversation: Conversation, witnesses: dict[str, bool]
) -> dict[str, Any]:
    """Say how a turn was spoken and who heard it. SillyTavern can only hide it from everyone."""
    is_secret = turn.audience != conversation.audience
    own: dict[str, Any] = {} if turn.mode in _CHAT_MODES else {"mode": turn.mode}
    if turn.mode == Turn.Mode.DO:
        own["text"] = turn.text
    if conversation.kind == Conversation.Kind.STORY:
        own |= {
            "addressee": turn.addressee,
            "secret": is_secret,
            "witnesses": sorted(witnesses),
            "forgotten_by": sorted(name for name, forgotten in witnesses.items() if forgotten),
        }
    is_forgotten = bool(witnesses) and all(witnesses.values())
    return {"is_system": is_secret or is_forgotten} | ({EXTENSION: own} if own else {})


def _list_swipes(turns: Sequence[Turn]) -> Iterator[tuple[Turn, list[Turn]]]:
    """Yield each turn of the path, with itself and the alternatives that a player has seen."""
    siblings = defaultdict(list)
    for turn in turns:
        siblings[turn.parent_id, turn.answers_id, turn.mode].append(turn)
    for turn in sorted((each for each in turns if each.active), key=lambda each: each.depth):
        # An action's siblings were undone, and are no part of the story.
        others = siblings[turn.parent_id, turn.answers_id, turn.mode]
        yield turn, [turn] if turn.is_action else others


def _write_message(turn: Turn, swipes: Sequence[Turn], imported: Any) -> dict[str, Any]:
    message = {
        "extra": {},
        **_as_dict(imported),
        "name": turn.speaker,
        "is_user": turn.author_id is not None,
        "send_date": turn.at.isoformat(timespec="milliseconds").replace("+00:00", "Z"),
        "mes": f"*{turn.text.strip('* ')}*" if turn.mode == Turn.Mode.DO else turn.text,
    }
    if len(swipes) > 1 or "swipe_info" in message:
        given = message.get("swipe_info")
        infos = given if isinstance(given, list) else []
        message |= {
            "swipes": [message["mes"] if each == turn else each.text for each in swipes],
            "swipe_id": swipes.index(turn),
            "swipe_info": (infos + [{"extra": {}}] * len(swipes))[: len(swipes)],
        }
    return message


def _as_dict(value: Any) -> dict[str, Any]:
    return dict(value) if isinstance(value, dict) else {}
