"""Building the narrator's prompt."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial

from adventures.cards.cache import get_deck
from adventures.cards.kept import find_kept_lore
from adventures.cards.triggers import Deck, find_lore
from adventures.models import Adventure
from adventures.play.scenes import Scene, list_places
from adventures.state.prompt_text import (
    describe_outcome,
    describe_sheets_and_shared,
    describe_state,
    describe_state_tag,
)
from adventures.state.selectors import get_readers_view
from adventures.state.values import Shared
from inference.budget import find_room
from inference.prompts import Item, Prompt, Section
from inference.tokens import clip_to_tokens
from memory.placement import arrange_prompt
from memory.prompt_context import LoadedHistory, fill_context
from memory.recall.search import Cue
from memory.requests.directions import direct_narrator
from memory.scope import Scope
from memory.story_language import ask_for_language
from memory.witnessing import describe_asides
from personas.models.personas import NARRATOR_SLUG
from personas.muting import is_muted
from personas.prompt_text import build_scene_macros, describe_characters, describe_players
from personas.turn_macros import bind_macros
from prose.macros import Macros
from prose.messages import gettext_noop
from prose.posts import Kind, drop_unspoken
from prose.quoting import quote
from turns.models import Conversation, Player, Turn
from turns.replies.generation_settings import GenerationSettings, Layout, Length
from turns.steering import write_steering

DEFAULT_INSTRUCTIONS = (
    "You are the narrator of an interactive story. Continue it from where it stops, in the second "
    "person and the present tense. Lines that start with > are the player's actions: describe "
    "what comes of the last one. Never act or speak for the player."
)
SEVERAL_PLAYERS = (
    'Several people play. Call each by name, never "you", and act or speak for none of them.'
)
LENGTHS = {
    Length.SHORT: "Write one short paragraph.",
    Length.MEDIUM: "",
    Length.LONG: "Take your time: write four to six full paragraphs.",
}
SMALL_MODEL_LENGTHS = {
    Length.SHORT: "Write two sentences.",
    Length.MEDIUM: "Write one short paragraph.",
    Length.LONG: "Write two paragraphs.",
}
# The narrator never writes a character's words. It hands over with this tag, and they speak.
HANDOVER_TAG = "speak"
HANDOVER = (
    'Those listed under "People here" speak for themselves, so never write their words. If one '
    f"should speak now, end with a tag such as [{HANDOVER_TAG}: Name]"
)
CONTINUE_CUE = "[Continue the story from where it stops.]"
STATE_HEADING = "Game State:"
PLACES_TOKENS = 60
# The most of the context that each text in a script's `state.memory` may take.
SCRIPT_MEMORY_PART = 0.2


@dataclass(frozen=True)
class ScriptParts:
    """What a world's script has to say about the prompt, before its context hook runs."""

    # Its `state.memory`.
    memory: Mapping[str, str]
    change_deck: Callable[[Deck], Deck]
    layout: Layout | None


def build_prompt(
    adventure: Adventure,
    action: Turn,
    shared: Shared,
    scene: Scene,
    players: list[Player],
    tuning: GenerationSettings,
    script: ScriptParts | None = None,
) -> tuple[Prompt, LoadedHistory]:
    small = tuning.model.small
    acting = next((player for player in players if player.pk == action.player_id), None)
    read_state = partial(get_readers_view, adventure, acting, alone=len(players) == 1)
    deck = get_deck(adventure, reader=NARRATOR_SLUG, read_state=read_state)
    deck = script.change_deck(deck) if script else deck
    reading = LoadedHistory.load(
        Scope.in_public(adventure.narrator),
        action.conversation_id,
        tokens=tuning.context_tokens,
        turns=deck.max_scan_depth,
    )
    acted = next((memory.quoted for memory in reading.recent if memory.turn_id == action.pk), "")
    story = [memory for memory in reading.recent if memory.turn_id != action.pk]

    macros = build_scene_macros(scene.present, action.speaker, adventure.seed, turn_id=action.pk)
    macros = bind_macros(
        macros, action, action, room=tuning.context_tokens, story_fields=shared.fields
    )
    most = int(tuning.context_tokens * SCRIPT_MEMORY_PART)
    by_script = script.memory if script else {}
    instructions, essentials, note, front_memory = _write_world_texts(
        adventure, macros, lambda name: clip_to_tokens(by_script.get(name, "").strip(), most)
    )
    length = (SMALL_MODEL_LENGTHS if small else LENGTHS)[tuning.length]
    system = [instructions, Section.of_text("length", gettext_noop("Reply length"), length)]
    rules = "" if small else _write_scene_rules(adventure)
    company = _describe_company(scene, players, action.conversation)
    if tuning.cached:
        # What seldom changes goes ahead of the story, and what the action changes goes last.
        system.append(_write_scene(rules))
        system.append(_write_state("" if small else describe_state_tag(adventure)))
        player, standing = describe_sheets_and_shared(
            adventure, action, shared, players, tuning.context_tokens
        )
        system.append(_write_state(player, heading="The player's character:"))
        now = [_write_state(standing, heading=STATE_HEADING), _write_scene(company)]
        outcome = _write_state(describe_outcome(action, ask_for_changes=not small))
    else:
        state = describe_state(
            adventure,
            action,
            shared,
            players,
            ask_for_changes=not small,
            context_tokens=tuning.context_tokens,
        )
        now = [_write_state(state, heading=STATE_HEADING), _write_scene(company, rules)]
        outcome = _write_state("")
    direction = direct_narrator(action)
    last = Section.of_text(
        "action", gettext_noop("Last action"), acted or ("" if direction else CONTINUE_CUE)
    )
    last.items += [*direction, *describe_asides(action)]
    ending = [
        note,
        last,
        outcome,
        ask_for_language(reading.recent),
        front_memory,
        write_steering(action),
    ]
    if tuning.sparing:
        now.append(ending.pop(0))  # Ahead of the cards, the note can be read before the action.

    # A model keeps to the story best when it sees the narration as its own earlier replies.
    as_chat = small or tuning.cached
    lines = [
        Item(m.text, memory_id=m.id, role="assistant")
        if as_chat and m.is_narration
        else Item(m.quoted, memory_id=m.id)
        for m in story
    ]
    # Someone who is in every scene says nothing of this one.
    people = tuple(str(character) for character in scene.present if character.place)
    lore = find_lore(deck, reading.recent, macros, answers=adventure.quoted_answers)
    lore.fired += find_kept_lore(adventure, reading, but=map(str, players))
    context = fill_context(
        reading,
        lines,
        lore.keep_best() if tuning.sparing else lore,
        Cue(
            acted and drop_unspoken(action.text, [Kind.ASIDE]),
            story[-1].text if story else "",
            scene.place,
            people,
        ),
        room=find_room([*system, essentials, *now, *ending], tuning.context_tokens),
        budget=tuning.context_tokens,
        stepped=tuning.cached,
        headroom=tuning.headroom_tokens,
        sparing=tuning.sparing,
    )
    if tuning.cached:
        body = [
            replace(essentials, cache=not context.always),
            *context.stable,
            *now,
            *context.changing,
        ]
    else:
        body = [essentials, context.lore, context.summary, context.memories, *now, context.recent]
    prompt = Prompt(system, body + ending, tuning.layout, tuning.context_tokens, macros)
    prompt = arrange_prompt(
        prompt, always=lore.always, cached=tuning.cached, sparing=tuning.sparing
    )
    return prompt, reading


def ask_for_handover(scene: Scene) -> str:
    """Return the request for a handover, with someone who is present as its example."""
    return HANDOVER.replace("Name]", f"{quote(str(scene.present[0]))}]")


def _write_world_texts(
    adventure: Adventure, macros: Macros, read_script: Callable[[str], str]
) -> list[Section]:
    def read(field: str, original: str = "") -> str:
        return macros._replace(original=original).expand(adventure.get_prompt_text(field)).strip()

    instructions = read("instructions", DEFAULT_INSTRUCTIONS) or DEFAULT_INSTRUCTIONS
    essentials = read_script("context") or read("plot_essentials")
    note = read_script("authorsNote") or read("authors_note")
    front_memory = read_script("frontMemory") or read("front_memory")
    return [
        Section.of_text("instructions", "AI instructions", instructions),
        Section.of_text("plot_essentials", gettext_noop("Plot essentials"), essentials),
        Section.of_text(
            "authors_note", gettext_noop("Author's note"), note and f"[Author's note: {note}]"
        ),
        Section.of_text("front_memory", gettext_noop("Front memory"), front_memory),
    ]


def _write_state(text: str, *, heading: str = "") -> Section:
    return Section.of_text("state", gettext_noop("Game state"), text, heading=heading)


def _write_scene(*texts: str) -> Section:
    return Section.of_text("scene", gettext_noop("Scene"), "\n".join(texts))


def _describe_company(scene: Scene, players: list[Player], story: Conversation) -> str:
    lines = []
    if players[1:] or any(player.pronouns or player.appearance for player in players):
        lines.append(f"Playing: {describe_players(players)}")
    if players[1:]:
        lines.append(SEVERAL_PLAYERS)
    if scene.present:
        lines.append(f"People here: {describe_characters(scene.present)}")
    if silent := [quote(str(each)) for each in scene.present if is_muted(story, each)]:
        lines.append(f"Only listening, and not to speak: {', '.join(silent)}")
    return "\n".join(lines)


def _write_scene_rules(adventure: Adventure) -> str:
    """Return words that stay the same wherever the scene moves."""
    lines = [HANDOVER] if adventure.cast else []
    if places := list_places(adventure):
        lines.append(f"Places: {clip_to_tokens(quote(', '.join(places)), PLACES_TOKENS)}")
    return "\n".join(lines)
