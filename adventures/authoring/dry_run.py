"""Preview a world's prompts and a persona's replies, in a temporary adventure."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from django.db import transaction

from accounts.models import User
from adventures import lifecycle
from adventures.authoring.drafts import ask_model
from adventures.cards.cache import get_deck
from adventures.models import Adventure, World
from adventures.play import narrator_prompt
from adventures.play.model_settings import choose_tuning
from adventures.play.scenes import read_scene
from adventures.play.speaker_context import set_stage
from adventures.play.turn import NO_CUES
from adventures.saves import purge
from adventures.state.selectors import get_shared
from inference.budget import PromptTooLong
from inference.interface import Part
from inference.prompts import Prompt
from memory import bank
from personas import cast
from personas.conversations import get_conversation
from personas.dialogue import prompt as dialogue
from personas.dialogue.lock import Lock
from personas.dialogue.reply_inputs import Occasion, SpeakerContext
from personas.dialogue.reply_parser import Speech, split_speech
from personas.dialogue.reply_writer import get_fallback_line
from personas.models import Persona
from personas.models.personas import NARRATOR_SLUG
from turns.errors import Invalid
from turns.models import Turn
from turns.replies.labels_and_tags import Labels
from turns.replies.tidy import tidy_reply


class Line(NamedTuple):
    by_player: bool
    text: str


class LockViolation(NamedTuple):
    rule: str
    evidence: str
    text: str


@dataclass(frozen=True)
class DryRunReply:
    speech: Speech
    caught: list[LockViolation]
    prompt: Prompt


def try_narration(world: World, text: str, *, by: User) -> Prompt:
    """Return what the narrator would be sent if a new adventure's first action were this text."""
    with temporary_adventure(world, NARRATOR_SLUG, by) as adventure:
        player, shared = adventure.players.get(), get_shared(adventure)
        scene = read_scene(adventure, shared.location)
        action = Turn(mode=Turn.Mode.STORY, text=text, player=player, speaker=str(player))
        bank.record_turns(adventure.story, [action], [adventure.narrator], place=scene.place)
        return narrator_prompt.build_prompt(
            adventure, action, shared, scene, [player], choose_tuning(adventure)
        )[0]


def try_dialogue(
    persona: Persona, lines: Sequence[Line], traits: Mapping[str, Any], *, by: User
) -> tuple[SpeakerContext, Prompt]:
    """Return what a persona with these traits would be sent, in a chat that ran to these lines."""
    assert persona.world is not None
    with temporary_adventure(persona.world, persona.slug, by) as adventure:
        player, character = adventure.players.get(), cast.get_character(adventure.pk, persona.slug)
        vars(character.persona).update(traits)
        chat, name = get_conversation(character, player), character.persona.name
        turns = [
            Turn(
                mode=Turn.Mode.SAY if line.by_player else Turn.Mode.REPLY,
                speaker=str(player) if line.by_player else name,
                addressee=name if line.by_player else "",
                text=line.text,
                player=player,
                character=character,
                audience=player.audience,
            )
            for line in lines
        ]
        bank.record_turns(chat, turns, [character.mind], place=character.place)
        occasion = Occasion(chat, player, player.audience, turns[-1])
        stage = set_stage(adventure, character, occasion)
        return stage, dialogue.build_prompt(stage, occasion, NO_CUES)[0]


def chat_with(
    persona: Persona, lines: Sequence[Line], traits: Mapping[str, Any], *, by: User
) -> DryRunReply:
    """Return a persona's next line under its lock, with the attempts that the lock caught."""
    stage, prompt = try_dialogue(persona, lines, traits, by=by)
    persona, tuning, names = stage.character.persona, stage.tuning, stage.player_names
    lock = Lock(persona, dialogue.describe_instructions(persona), names)
    first = tuning.build_request(prompt)
    second = replace(first, parts=(*first.parts, Part(dialogue.SECOND_CHANCE.text)))
    cast_names = Persona.objects.filter(world=persona.world_id).values_list("name", flat=True)
    labels = Labels(persona.name, list(cast_names), names)
    caught: list[LockViolation] = []
    for request in (first, second):
        call = ask_model(tuning.model, request, by=by)
        speech, next_speaker = split_speech(call.text, labels)
        cut_off = call.cut_off and not next_speaker
        if violation := lock.check(speech.text):
            caught.append(LockViolation(violation.rule.label, violation.evidence, speech.text))
        elif text := tidy_reply(speech.text, player_names=names, cut_off=cut_off):
            return DryRunReply(replace(speech, text=text), caught, prompt)
    return DryRunReply(Speech(get_fallback_line(persona)), caught, prompt)


@contextmanager
def temporary_adventure(world: World, reader: str, owner: User) -> Iterator[Adventure]:
    """Start an adventure, and delete it again in the same transaction.

    A rollback would free its ids, under which a cache might still hold something.
    """
    get_deck(Adventure(world=world), reader=reader)  # Compiled before the database is locked.
    try:
        with transaction.atomic():
            adventure = lifecycle.start_adventure(owner, world=world)
            yield adventure
            Adventure.objects.filter(pk=adventure.pk).update(hidden=True)
            while purge.purge_some(str(adventure.pk)):
                pass
    except PromptTooLong as error:
        raise Invalid("text", str(error)) from error
