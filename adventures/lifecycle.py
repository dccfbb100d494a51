"""Starting, finding, renaming and deleting adventures."""

from collections.abc import Mapping
from textwrap import shorten
from typing import Any

from django.db import transaction

from accounts.models import User
from adventures.models import Adventure, World
from adventures.play.model_settings import choose_context
from adventures.play.scenes import read_scene
from adventures.saves import purge, slots
from adventures.state.definition import Definition
from adventures.state.selectors import get_shared
from adventures.state.services import begin_state
from adventures.world_questions import fill_answers, find_player_name, find_questions, quote_answers
from memory import bank
from memory.models import Mind
from personas.cast import get_character
from personas.dialogue import chat_messages
from personas.dialogue.reply_inputs import Occasion
from personas.prompt_text import build_scene_macros
from personas.turn_macros import bind_macros
from prose.macros import names_player
from prose.messages import gettext_noop
from prose.sentences import split_pages
from turns import events
from turns.audience import EVERYONE
from turns.models import Conversation, Player, Turn
from turns.models.log import NARRATOR, TURN_TEXT_LIMIT
from turns.models.players import NAME_LENGTH
from turns.player_text import require_text

ANSWER_LIMIT = 1_000
TITLE_LENGTH = 60
# An opening that is too long for one turn becomes turns of this size.
OPENING_PAGE_LENGTH = 3_000
NAME_QUESTION = gettext_noop("What is your name?")


def list_questions(world: World) -> list[str]:
    cards = world.cards.filter(enabled=True, text__contains="${").order_by("pk")
    texts = [getattr(world, field) for field in ("opening", *World.OVERRIDABLE)]
    texts += Definition.model_validate(world.state).list_texts()
    questions = find_questions([*texts, *cards.values_list("text", flat=True)])
    needs_name = world.chat_with_id or any(map(names_player, texts))
    if needs_name and not find_player_name({question: question for question in questions}):
        questions.append(NAME_QUESTION)
    return questions


@transaction.atomic
def start_adventure(
    owner: User,
    *,
    world: World | None = None,
    premise: str = "",
    answers: Mapping[str, str] | None = None,
    name: str = "",
    layout: str = "",
) -> Adventure:
    """Begin in a world, or with no world from a line of premise."""
    answers = {
        question: require_text("answers", answer, limit=ANSWER_LIMIT)
        for question, answer in (answers or {}).items()
        if answer.strip()
    }
    if world:
        opening = fill_answers(world.opening, quote_answers(answers)).strip()
        title, overrides = world.name, {}
    else:
        opening = require_text("premise", premise)
        title, overrides = _make_title(opening), {"plot_essentials": opening}
    adventure = Adventure.objects.create(
        owner=owner,
        world=world,
        name=_check_name(name or title),
        answers=answers,
        overrides=overrides,
        layout=layout or (world.layout if world else Adventure.Layout.CACHED),
        opens_with=world.chat_with.slug if world and world.chat_with else "",
        context_tokens=choose_context(world.chat_with) if world and world.chat_with else None,
    )
    player = initialize_adventure(adventure, find_player_name(answers))
    if opening:
        _record_opening(adventure, player, opening)
    if adventure.opens_with:
        chat_messages.open_chat(get_character(adventure.pk, adventure.opens_with), player)
    return adventure


def initialize_adventure(adventure: Adventure, player_name: str) -> Player:
    """Give a new adventure its story, narrator and game state, and return its owner's player."""
    Conversation.objects.create(adventure=adventure)
    Mind.objects.create(adventure=adventure, is_narrator=True)
    state = adventure.world.state if adventure.world else {}
    definition = Definition.model_validate(state).fill(adventure.answers)
    begin_state(adventure, definition)
    name = player_name[:NAME_LENGTH] or definition.name
    return Player.objects.create(adventure=adventure, user=adventure.owner, name=name)


def _record_opening(adventure: Adventure, player: Player, opening: str) -> None:
    shared = get_shared(adventure)
    scene = read_scene(adventure, shared.location)
    macros = build_scene_macros(scene.present, str(player), adventure.seed, turn_id=None)
    occasion = Occasion(adventure.story, player, EVERYONE)
    macros = bind_macros(macros, occasion, story_fields=shared.fields)
    text = macros.expand(opening)
    pages = split_pages(text, OPENING_PAGE_LENGTH) if len(text) > TURN_TEXT_LIMIT else [text]
    turns = [Turn(mode=Turn.Mode.OPENING, speaker=NARRATOR, text=page) for page in pages]
    turns[0].variable_changes = macros.changes
    bank.record_turns(adventure.story, turns, scene.witnesses, place=scene.place)


def follow_premise(adventure: Adventure, opening: Turn, text: str) -> None:
    """Give a premise's new words to the plot essentials and the name, unless those were changed."""
    if adventure.world_id:
        return
    premise = adventure.get_text("plot_essentials")
    owner = adventure.players.filter(user=adventure.owner_id).first()
    macros = build_scene_macros([], str(owner), adventure.seed, turn_id=None)
    changes = {}
    if opening.text in (premise, macros.expand(premise)):
        changes["plot_essentials"] = text
    if text and adventure.name == _make_title(opening.text):
        changes["name"] = _make_title(text)
    change_settings(adventure, changes)


def _make_title(premise: str) -> str:
    title = shorten(premise, TITLE_LENGTH, placeholder="…").removeprefix("…")
    return title or premise[:TITLE_LENGTH]


def rename_adventure(adventure: Adventure, name: str) -> None:
    adventure.name = _check_name(name)
    adventure.save(update_fields=["name"])


@transaction.atomic
def change_settings(adventure: Adventure, changes: Mapping[str, Any]) -> Adventure:
    """Set fields, and override the world's texts. None gives a text back to the world."""
    adventure = Adventure.objects.select_for_update(no_key=True).get(pk=adventure.pk)
    for field, value in changes.items():
        if field == "name":
            adventure.name = _check_name(value)
        elif field not in World.OVERRIDABLE:
            setattr(adventure, field, value)
        elif value is None:
            adventure.overrides.pop(field, None)
        else:
            adventure.overrides[field] = value
    adventure.save()
    return adventure


@transaction.atomic
def delete_adventure(adventure: Adventure) -> None:
    """Hide the adventure at once. Its rows go in the background, however many there are."""
    Adventure.objects.filter(pk=adventure.pk).update(hidden=True, world=None)
    purge.purge_soon(adventure.pk)
    slots.discard_slots(adventure.slots.all())
    events.recheck_adventure(adventure.pk)


def _check_name(name: str) -> str:
    return require_text("name", " ".join(name.split()), limit=NAME_LENGTH)


def start_playtest(world: World, creator: User) -> Adventure:
    """Begin an ordinary adventure at once, with neutral words for the world's questions."""
    return start_adventure(creator, world=world, name=f"Playtest: {world.name}"[:NAME_LENGTH])
