"""What the narrator is sent."""

from dataclasses import replace

from adventures.cards.decks import get_deck
from adventures.cards.lore import find_lore
from adventures.models import Adventure
from adventures.narration.handover import ask_for_handover
from adventures.scenes import Scene, list_places
from adventures.state.prompting import describe_state
from adventures.state.values import Shared
from inference.budget import find_room
from inference.prompts import Item, Prompt, Section
from inference.tokens import clip_to_tokens
from memory.context import Reading, fill_context
from memory.recall.search import Cue
from memory.scope import Scope
from personas.models.personas import NARRATOR_SLUG
from personas.presence import describe_characters, describe_players
from personas.voicing import name_scene
from prose.macros import Macros
from turns.models import Player, Turn
from turns.replies.tuning import Tuning

DEFAULT_INSTRUCTIONS = (
    "You are the narrator of an interactive story. Continue it from where it stops, in the second "
    "person and the present tense, in one or two short paragraphs. Lines that start with > are the "
    "player's actions: describe what comes of the last one. Never act or speak for the player."
)
SEVERAL_PLAYERS = (
    'Several people play. Call each by name, never "you", and act or speak for none of them.'
)
CONTINUE_CUE = "[Continue the story from where it stops.]"
PLACES_TOKENS = 60


def build_prompt(
    adventure: Adventure,
    action: Turn,
    shared: Shared,
    scene: Scene,
    players: list[Player],
    tuning: Tuning,
) -> tuple[Prompt, Reading]:
    small = tuning.model.small
    deck = get_deck(adventure, reader=NARRATOR_SLUG)
    reading = Reading.load(
        Scope.in_public(adventure.narrator),
        action.conversation_id,
        tokens=tuning.context_tokens,
        turns=deck.max_scan_depth,
    )
    acted = next((memory.line for memory in reading.recent if memory.turn_id == action.pk), "")
    story = [memory for memory in reading.recent if memory.turn_id != action.pk]

    macros = name_scene(scene.present, action.speaker, adventure.pk, turn_id=action.pk)
    instructions, essentials, note, front_memory = _write_world_texts(adventure, macros)
    state = describe_state(adventure, action, shared, players, ask_for_changes=not small)
    now = [
        Section.of_text("state", "Game state", state, heading="Game State:"),
        _write_scene(adventure, scene, players, small=small),
    ]
    ending = [note, Section.of_text("action", "Last action", acted or CONTINUE_CUE), front_memory]

    # A small model keeps to the story best when it sees the narration as its own earlier replies.
    lines = [
        Item(m.line, memory_id=m.id, role="assistant" if small and m.is_narration else "user")
        for m in story
    ]
    # Someone who is in every scene says nothing of this one.
    people = tuple(str(character) for character in scene.present if character.place)
    context = fill_context(
        reading,
        lines,
        find_lore(deck, reading.recent, macros, answers=adventure.answers),
        Cue(acted and action.text, story[-1].text if story else "", scene.place, people),
        room=find_room([instructions, essentials, *now, *ending], tuning.context_tokens),
        budget=tuning.context_tokens,
        stepped=tuning.cached,
    )
    if tuning.cached:
        body = [
            replace(essentials, cache=not context.always),
            *context.stable,
            *context.changing,
            *now,
        ]
    else:
        body = [essentials, context.lore, context.summary, context.memories, *now, context.recent]
    return Prompt([instructions], body + ending, tuning.layout, tuning.context_tokens), reading


def _write_world_texts(adventure: Adventure, macros: Macros) -> list[Section]:
    def read(field: str, original: str = "") -> str:
        return macros._replace(original=original).expand(adventure.get_text(field)).strip()

    instructions = read("instructions", DEFAULT_INSTRUCTIONS) or DEFAULT_INSTRUCTIONS
    note = read("authors_note")
    return [
        Section.of_text("instructions", "AI instructions", instructions),
        Section.of_text("plot_essentials", "Plot essentials", read("plot_essentials")),
        Section.of_text("authors_note", "Author's note", note and f"[Author's note: {note}]"),
        Section.of_text("front_memory", "Front memory", read("front_memory")),
    ]


def _write_scene(
    adventure: Adventure, scene: Scene, players: list[Player], *, small: bool
) -> Section:
    lines = []
    if players[1:] or any(player.pronouns or player.appearance for player in players):
        lines.append(f"Playing: {describe_players(players)}")
    if players[1:]:
        lines.append(SEVERAL_PLAYERS)
    if not small and (places := list_places(adventure)):
        lines.append(f"Places: {clip_to_tokens(', '.join(places), PLACES_TOKENS)}")
    if scene.present:
        lines.append(f"People here: {describe_characters(scene.present)}")
        lines += [] if small else [ask_for_handover(scene)]
    return Section.of_text("scene", "Scene", "\n".join(lines))
