"""Ask the model to draft cards, personas or a world. Only `save_proposal` stores anything."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import TypeVar

import regex
from django.db import transaction
from pydantic import BaseModel, ValidationError

from accounts.models import User
from adventures.authoring.draft_schemas import (
    CardDraft,
    CardsDraft,
    LinkDraft,
    PersonaDraft,
    Proposal,
    StarterDraft,
)
from adventures.authoring.duplication import choose_slug, choose_world_slug
from adventures.cards.cache import get_cards
from adventures.models import Adventure, Card, World
from inference.calls import complete
from inference.choice import get_story_model
from inference.interface import Finished, LanguageModel, ModelError, Part, Request
from inference.tokens import clip_to_tokens, count_tokens
from personas import cast
from personas.models import Link, Persona
from personas.models.personas import NARRATOR_SLUG, split_lines
from prose.matching import mentions
from prose.sentences import split_sentences
from prose.words import split_words
from turns import limits, log
from turns.audience import EVERYONE
from turns.database import release_connection
from turns.errors import Invalid, Unavailable
from turns.replies.generation_settings import measure_room

INSTRUCTIONS = (
    "You help a writer build the world of an interactive story. Be concrete and brief, agree with "
    "what is already written, and write in the language of the request. Answer with JSON alone."
)
PART_TOKENS = 1_000
WHOLE_TOKENS = 4_000
SETTING_TOKENS = 500
SEARCHED_TURNS = 500
MOST_NAMES = 6
MENTIONS_TOKENS = 200

D = TypeVar("D", bound=BaseModel)

FEWEST_MENTIONS = 3

_NAME = regex.compile(r"\b\p{Lu}\p{Ll}+(?:(?: of(?: the)?)?[ -]\p{Lu}\p{Ll}+)*\b")
_ARTICLE = regex.compile(r"^(?:The|An?) ")
# Any word may have a capital at the start of a sentence or a quotation, but not here.
_MID_SENTENCE = regex.compile(r"(?<=[\p{Ll},;] )")


def draft_card(world: World, premise: str, *, by: User) -> Proposal:
    task = f"{_describe(world)}\n\nWrite one story card about: {premise}"
    return Proposal(cards=[_ask(CardDraft, task, PART_TOKENS, by)])


def draft_persona(world: World, premise: str, *, by: User) -> Proposal:
    task = f"{_describe(world)}\n\nWrite one new character: {premise}"
    return Proposal(personas=[_ask(PersonaDraft, task, PART_TOKENS, by)])


def draft_world(premise: str, *, by: User) -> Proposal:
    task = (
        "Write a small starter world with four places, six story cards, three characters who are "
        f"each at one of those places, and links for who gossips to whom. The premise: {premise}"
    )
    return Proposal(**dict(_ask(StarterDraft, task, WHOLE_TOKENS, by)))


def draft_recurring_name_cards(adventure: Adventure, *, by: User) -> Proposal:
    """Propose cards for the names that keep coming up in an adventure's public story."""
    path = log.get_path(adventure.story).filter(audience=EVERYONE).order_by("-depth")
    texts = list(path.values_list("text", flat=True)[:SEARCHED_TURNS])[::-1]
    names = find_recurring_names(texts, _list_known_names(adventure))[:MOST_NAMES]
    if not names:
        raise Invalid("adventure", "No name without a card keeps coming up in that adventure yet.")
    sentences = [sentence.strip() for text in texts for sentence in split_sentences(text)]
    task = "Write one story card for each of these names, from what the story says of it."
    for name in names:
        said = " ".join(dict.fromkeys(each for each in sentences if mentions(each, name)))
        task += f"\n\n{name}: {clip_to_tokens(said, MENTIONS_TOKENS)}"
    return Proposal(cards=_ask(CardsDraft, task, WHOLE_TOKENS, by).cards)


@transaction.atomic
def save_proposal(proposal: Proposal, world: World | None, *, by: User) -> World:
    """Store a proposal in that world, or in the new one that it proposes."""
    if proposal.world and not world:
        slug = choose_world_slug(proposal.world.name)
        world = World.objects.create(owner=by, slug=slug, **proposal.world.model_dump())
    elif proposal.world or not world:
        raise Invalid("world", "Give either a world to add to, or a proposal for a new one.")
    for card in proposal.cards:
        Card.objects.create(world=world, **card.model_dump())
    taken = {NARRATOR_SLUG, *world.personas.values_list("slug", flat=True)}
    named = {}
    for persona in proposal.personas:
        taken.add(slug := choose_slug(persona.name, taken.__contains__))
        named[persona.name] = Persona.objects.create(world=world, slug=slug, **persona.model_dump())
    loose = find_loose_links(proposal)
    for link in proposal.links:
        if link not in loose:
            terms = link.model_dump(exclude={"teller", "hearer"})
            teller, hearer = named[link.teller], named[link.hearer]
            Link.objects.update_or_create(teller=teller, hearer=hearer, defaults=terms)
    return world


def find_loose_links(proposal: Proposal) -> list[LinkDraft]:
    """Return the links that don't join two of its personas, and so aren't saved."""
    names = {persona.name for persona in proposal.personas}
    return [link for link in proposal.links if len({link.teller, link.hearer} & names) <= 1]


def _describe(world: World) -> str:
    people = ", ".join(world.personas.values_list("name", flat=True))
    lines = [
        f"The world: {world.name}",
        f"Its places: {', '.join(split_lines(world.places))}",
        f"Its characters: {people}",
        world.plot_essentials or world.opening,
    ]
    return "\n".join(clip_to_tokens(line, SETTING_TOKENS) for line in lines)


def _list_known_names(adventure: Adventure) -> list[str]:
    cards = get_cards(adventure.world_id, adventure.pk).values_list("title", "keys")
    return [
        *(name for title, keys in cards for name in (title, *keys)),
        *cast.get_personas(adventure.pk).values_list("name", flat=True),
        *adventure.players.values_list("name", flat=True),
    ]


def _ask(shape: type[D], task: str, max_tokens: int, by: User) -> D:
    model, schema = get_story_model(), shape.model_json_schema()
    if room := measure_room(model):
        # The schema is sent as part of the prompt too.
        max_tokens = max(1, min(max_tokens, room - count_tokens(f"{INSTRUCTIONS} {task} {schema}")))
    request = Request(INSTRUCTIONS, (Part(task),), max_tokens, schema=schema)
    written = ask_model(model, request, by=by).text
    try:
        # Some models wrap their JSON in a fence or a remark.
        return shape.model_validate_json(written[written.find("{") : written.rfind("}") + 1])
    except ValidationError as error:
        raise Unavailable(
            "unusable_draft",
            "The model's answer wasn't a draft that could be used, and nothing was saved. "
            "Try again, or choose a larger model.",
        ) from error


def find_recurring_names(texts: Sequence[str], known: Iterable[str]) -> list[str]:
    """Return the names that several texts use and `known` lacks, the commonest first."""
    mentions: Counter[str] = Counter()
    proper = set()
    for text in texts:
        found = [(_ARTICLE.sub("", each[0]), each.start()) for each in _NAME.finditer(text)]
        mentions.update(dict.fromkeys((name for name, _ in found), 1))
        proper |= {name for name, start in found if _MID_SENTENCE.match(text, start)}
    covered = {word for name in known for word in split_words(name)}
    return [
        name
        for name, times in mentions.most_common()
        if times >= FEWEST_MENTIONS and name in proper and not set(split_words(name)) <= covered
    ]


def ask_model(model: LanguageModel, request: Request, *, by: User) -> Finished:
    """Wait for a whole reply with no connection held. A model error raises `Unavailable`."""
    limits.require_tokens(by)
    release_connection()
    try:
        call = complete(model, request)
    except ModelError as error:
        raise Unavailable(error.failure, str(error)) from error
    limits.spend_tokens(by, [call])
    return call
