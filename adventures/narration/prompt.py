"""What the narrator is sent."""

from dataclasses import replace

from adventures.cards.decks import get_deck
from adventures.cards.lore import find_lore
from adventures.models import Adventure
from adventures.narration.tuning import Tuning
from adventures.state.prompting import describe_state
from adventures.state.selectors import get_place
from inference.budget import find_room
from inference.prompts import Item, Prompt, Section
from memory.context import Context, Lore, Reading, fill_context
from memory.recall.search import Cue
from memory.scope import Scope
from turns.models import Turn

DEFAULT_INSTRUCTIONS = (
    "You are the narrator of an interactive story. Continue it from where it stops, in the second "
    "person and the present tense, in one or two short paragraphs. Lines that start with > are the "
    "player's actions: describe what comes of the last one. Never act or speak for the player."
)
CONTINUE_CUE = "[Continue the story from where it stops.]"


def build_prompt(adventure: Adventure, action: Turn, tuning: Tuning) -> Prompt:
    deck = get_deck(adventure)
    reading = Reading.load(
        Scope.in_public(adventure.narrator),
        action.conversation_id,
        tokens=tuning.context_tokens,
        turns=deck.max_scan_depth,
    )
    acted = next((memory.line for memory in reading.recent if memory.turn_id == action.pk), "")
    story = [memory for memory in reading.recent if memory.turn_id != action.pk]
    fixed = _write_fixed_sections(adventure, action, acted, small=tuning.small)
    lore = find_lore(deck, [memory.line for memory in reading.recent], adventure.answers)

    # A small model keeps to the story best when it sees the narration as its own earlier replies.
    lines = [
        Item(
            m.line, memory_id=m.id, role="assistant" if tuning.small and m.is_narration else "user"
        )
        for m in story
    ]
    cached = tuning.layout == Adventure.Layout.CACHED
    context = fill_context(
        reading,
        lines,
        lore,
        Cue(acted and action.text, story[-1].text if story else "", get_place(adventure)),
        room=find_room(list(fixed.values()), tuning.context_tokens),
        budget=tuning.context_tokens,
        stepped=cached,
    )
    ending = [fixed[name] for name in ("authors_note", "action", "front_memory")]
    body = _order_cached(fixed, context, lore) if cached else _order_classic(fixed, context)
    return Prompt([fixed["instructions"]], body + ending, tuning.layout, tuning.context_tokens)


def _write_fixed_sections(
    adventure: Adventure, action: Turn, acted: str, *, small: bool
) -> dict[str, Section]:
    """Return the parts that are never dropped, by name."""
    instructions = adventure.get_text("instructions").strip() or DEFAULT_INSTRUCTIONS
    note = adventure.get_text("authors_note").strip()
    state = describe_state(adventure, action, ask_for_changes=not small)
    sections = [
        Section.of_text("instructions", "AI instructions", instructions),
        Section.of_text(
            "plot_essentials", "Plot essentials", adventure.get_text("plot_essentials")
        ),
        Section.of_text("state", "Game state", state, heading="Game State:"),
        Section.of_text("authors_note", "Author's note", note and f"[Author's note: {note}]"),
        Section.of_text("action", "Last action", acted or CONTINUE_CUE),
        Section.of_text("front_memory", "Front memory", adventure.get_text("front_memory")),
    ]
    return {section.name: section for section in sections}


def _order_classic(fixed: dict[str, Section], context: Context) -> list[Section]:
    past = [context.lore, context.summary, context.memories]
    return [fixed["plot_essentials"], *past, fixed["state"], context.recent]


def _order_cached(fixed: dict[str, Section], context: Context, lore: Lore) -> list[Section]:
    """Order the same content from what changes least to what changes most."""
    always = [card for card in context.lore.items if card in lore.always]
    fired = [card for card in context.lore.items if card not in always]
    return [
        replace(fixed["plot_essentials"], cache=not always),
        replace(context.lore, items=always, dropped=[], cache=True),
        replace(context.summary, cache=True),
        replace(context.recent, cache=True),
        replace(context.lore, items=fired),
        context.memories,
        fixed["state"],
    ]
