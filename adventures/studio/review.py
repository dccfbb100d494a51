"""Running the check over a stored world, against the model that is playing."""

from collections.abc import Iterator

from accounts.models import User
from adventures.cards.decks import convert_card
from adventures.models import World
from adventures.studio.budget import get_budget_tokens
from adventures.studio.check import Finding, Kind, check_cards
from adventures.studio.rehearsal import try_narration
from inference.tokens import count_tokens
from personas.dialogue.prompt import describe_instructions
from personas.models.personas import NARRATOR_SLUG
from turns.errors import Invalid

# What the story takes of a prompt isn't lost to the cards: it gives way.
YIELDING_SECTIONS = ("lore", "recent")


def review_world(world: World, *, by: User) -> list[Finding]:
    budget_tokens = room_tokens = get_budget_tokens()
    findings = list(_check_cast(world, budget_tokens))
    try:
        sections = try_narration(world, "…", by=by).sections
        room_tokens -= sum(each.tokens for each in sections if each.name not in YIELDING_SECTIONS)
    except Invalid as error:
        findings.append(Finding(Kind.TOO_LONG, world.name, str(error)))

    cards = list(world.cards.filter(enabled=True).order_by("pk"))
    readers = {NARRATOR_SLUG, *world.personas.values_list("slug", flat=True)}
    for card in cards:
        if card.known_to and readers.isdisjoint(card.known_to):
            message = f"Only {', '.join(card.known_to)} may know it, and the world has no such one."
            findings.append(Finding(Kind.NEVER_FIRES, str(card), message, card.pk))
    return [*findings, *check_cards(list(map(convert_card, cards)), room_tokens=room_tokens)]


def _check_cast(world: World, budget_tokens: int) -> Iterator[Finding]:
    for persona in world.personas.all():
        hidden = (persona.goals, persona.private_knowledge, persona.gossip, persona.never_say)
        tokens = sum(map(count_tokens, (describe_instructions(persona), *hidden)))
        if tokens > budget_tokens:
            message = f"The profile takes {tokens:,} tokens, and a prompt has {budget_tokens:,}."
            yield Finding(Kind.TOO_LONG, persona.name, message, persona=persona.pk)
