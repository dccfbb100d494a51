"""What a player knows, as sections of a prompt that is written for their eyes alone.

It has the turns that they can read, their own view of the game state, and common lore. It has
nothing of a character's mind, of a secret card or of another player's whisper.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile

from django.db.models import Exists, OuterRef, QuerySet

from adventures.cards.cache import get_deck
from adventures.cards.triggers import find_lore
from adventures.models import Adventure, Report
from adventures.play.scenes import read_scene
from adventures.state.prompt_text import describe_sheets_and_shared
from adventures.state.selectors import get_shared
from inference.budget import find_room, take_newest, take_what_fits
from inference.prompts import Item, Section
from memory.models import Memory
from memory.prompt_context import SHARES, LoadedHistory, Lore, fill_context
from memory.recall.search import Cue
from memory.recent_history import PAGE_TOKENS_PER_ROW, MemoryRow
from memory.scope import Scope
from memory.story_language import ask_for_language
from memory.witnessing import drop_unheard
from personas.conversations import list_chat_characters
from personas.models import Character
from personas.prompt_text import build_scene_macros, describe_characters, describe_players
from turns import log
from turns.models import Conversation, Player, Turn

# No card is known to this reader by name, so it gets only those that are common knowledge.
ANYONE = ""


def describe_knowledge(
    adventure: Adventure,
    conversation: Conversation,
    player: Player,
    *,
    subject: str,
    beside: Sequence[Section],
    budget_tokens: int,
) -> list[Section]:
    """Return as much as fits `beside` the rest of a prompt. `subject` says what to look up."""
    is_story = conversation.kind == Conversation.Kind.STORY
    if is_story:
        shared = get_shared(adventure)
        present = read_scene(adventure, shared.location).present
        state = describe_sheets_and_shared(adventure, Turn(), shared, [player], budget_tokens)
    else:
        present, state = _list_company(conversation), ("", "")
    company = present and f"With them: {describe_characters(present)}"
    about = [f"The player's character: {describe_players([player])}", *state, company]
    scene = Section.of_text("scene", "Scene", "\n".join(map(str, filter(None, about))))
    rows = _read_rows(conversation, player, limit=budget_tokens // PAGE_TOKENS_PER_ROW)
    language = ask_for_language(rows)
    room = find_room([*beside, scene, language], budget_tokens)

    # The subject fires cards as one more line would.
    asked = [
        last._replace(mode=Turn.Mode.STORY, text=subject, position=last.position + 1)
        for last in rows[-1:]
        if subject
    ]
    macros = build_scene_macros(present, str(player), adventure.seed, turn_id=conversation.head_id)
    deck = get_deck(adventure, reader=ANYONE)
    lore = find_lore(deck, [*rows, *asked], macros, answers=adventure.quoted_answers)
    if not is_story:
        return [scene, *_fill_from_chat(rows, lore, room), language]
    cue = Cue(subject, rows[-1].text if rows else "")
    return [scene, *_fill_from_story(adventure, rows, lore, cue, room, budget_tokens), language]


def get_readable_turns(conversation: Conversation, player: Player) -> QuerySet[Turn]:
    """Return, newest first, the turns that are on the player's page, less those that are held."""
    reports = Report.objects.filter(turn=OuterRef("pk")).exclude(status=Report.Status.APPROVED)
    turns = log.get_path(conversation).filter(audience__in=[conversation.audience, player.audience])
    return turns.filter(Turn.SHOWN).exclude(Exists(reports)).reverse()


def _list_company(chat: Conversation) -> list[Character]:
    return [chat.character] if chat.character else list_chat_characters(chat.pk)


def _read_rows(conversation: Conversation, player: Player, *, limit: int) -> list[MemoryRow]:
    """Return the latest turns of this scene in the form of memories, which prompts are made of."""
    turns = get_readable_turns(conversation, player).exclude(mode__in=Turn.OOC_MODES)
    in_scene = list(takewhile(lambda turn: turn.mode != Turn.Mode.SCENE, turns[:limit]))
    return [
        MemoryRow(
            id=0,
            thread_id=0,
            turn_id=turn.pk,
            provenance_id=0,
            position=turn.depth,
            mode=turn.mode,
            speaker=turn.speaker,
            addressee=turn.addressee,
            text=text,
            gist="",
            origin=Memory.Origin.WITNESSED,
            secret=False,
            at=turn.at,
        )
        for turn in reversed(in_scene)
        if (text := drop_unheard(turn.text, is_narrator=turn.author_id == player.pk))
    ]


def _fill_from_chat(rows: Sequence[MemoryRow], lore: Lore, room: int) -> list[Section]:
    """Only the characters have summaries of a chat, and those are their own."""
    cards = Section("lore", "World lore", heading="World Lore:")
    recent = Section("recent", "Recent story", heading="Recent Story:")
    room -= cards.heading_tokens + recent.heading_tokens
    fitting, _ = take_what_fits(lore.always + lore.fired, int(room * SHARES["lore"]))
    cards.items = lore.arrange(fitting)
    recent.items = take_newest([Item(row.quoted) for row in rows], room - cards.tokens)
    return [cards, recent]


def _fill_from_story(
    adventure: Adventure, rows: Sequence[MemoryRow], lore: Lore, cue: Cue, room: int, budget: int
) -> list[Section]:
    """The distant past comes from the narrator, who has witnessed what every player has read."""
    scope = Scope.in_public(adventure.narrator)
    reading = LoadedHistory.load(scope, adventure.story_id, tokens=budget)
    memory_ids = {memory.turn_id: memory.id for memory in reading.recent}
    lines = [Item(row.quoted, memory_id=memory_ids.get(row.turn_id)) for row in rows]
    context = fill_context(reading, lines, lore, cue, room=room, budget=budget, stepped=False)
    # A moderator may have given the narrator memories of what no player saw.
    recalled = Memory.objects.filter(pk__in=[item.memory_id for item in context.memories.items])
    seen = set(recalled.exclude(turn=None).values_list("pk", flat=True))
    items = [item for item in context.memories.items if item.memory_id in seen]
    memories = replace(context.memories, items=items, dropped=[])
    return [context.lore, context.summary, memories, context.recent]
