"""What the narrator is sent."""

from dataclasses import replace

from adventures.cards.decks import get_deck
from adventures.models import Adventure
from adventures.narration.tuning import Tuning
from adventures.worlds.questions import fill_answers
from inference.budget import find_room, share_out, take_newest, take_what_fits
from inference.prompts import Item, Prompt, Section, sum_tokens
from memory.models import Thread
from memory.recent import read_recent
from turns.audience import EVERYONE
from turns.models import Turn

DEFAULT_INSTRUCTIONS = (
    "You are the narrator of an interactive story. Continue it from where it stops, in the second "
    "person and the present tense, in one or two short paragraphs. Lines that start with > are the "
    "player's actions: describe what comes of the last one. Never act or speak for the player."
)
CONTINUE_CUE = "[Continue the story from where it stops.]"
SHARES = {"lore": 0.3, "recent": 0.7}


def build_prompt(adventure: Adventure, action: Turn, tuning: Tuning) -> Prompt:
    thread = Thread.objects.get(
        mind=adventure.narrator, conversation=action.conversation_id, audience=EVERYONE
    )
    deck = get_deck(adventure)
    story = read_recent(thread, tokens=tuning.context_tokens, at_least=deck.max_scan_depth)
    last = next((memory.line for memory in story if memory.turn_id == action.pk), CONTINUE_CUE)
    note = adventure.get_text("authors_note").strip()

    instructions = adventure.get_text("instructions").strip() or DEFAULT_INSTRUCTIONS
    system = Section.of_text("instructions", "AI instructions", instructions)
    essentials = Section.of_text(
        "plot_essentials", "Plot essentials", adventure.get_text("plot_essentials")
    )
    ending = [
        Section.of_text("authors_note", "Author's note", note and f"[Author's note: {note}]"),
        Section.of_text("action", "Last action", last),
        Section.of_text("front_memory", "Front memory", adventure.get_text("front_memory")),
    ]
    lore = Section("lore", "World lore", heading="World Lore:")
    recent = Section("recent", "Recent story", heading="Recent Story:")
    room = find_room([system, essentials, *ending], tuning.context_tokens)
    room = max(0, room - lore.heading_tokens - recent.heading_tokens)

    fired = deck.fire([memory.line for memory in story])
    cards = [Item(fill_answers(f.card.text, adventure.answers), f.card.title, f.why) for f in fired]
    lines = [
        Item(memory.line, memory_id=memory.id) for memory in story if memory.turn_id != action.pk
    ]
    always = sum_tokens(cards[: sum(f.card.always_on for f in fired)])
    allotted = share_out(room, SHARES, {"lore": sum_tokens(cards), "recent": sum_tokens(lines)})
    lore.items, left = take_what_fits(cards, min(room, max(allotted["lore"], always)))
    lore.dropped = [replace(card, why=f"no room ({card.why})") for card in left]
    recent.items = take_newest(lines, room - sum_tokens(lore.items))
    return Prompt(
        [system], [essentials, lore, recent, *ending], tuning.layout, tuning.context_tokens
    )
