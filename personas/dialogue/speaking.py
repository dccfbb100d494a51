"""A character's reply: recall, write, hold it to the lock, store it."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, replace

from django.db import transaction

from inference.interface import Failure, ModelError, Part, Request
from inference.prompts import Prompt
from memory import bank, echoes
from memory.context import Reading
from personas import feelings, temperament
from personas.dialogue.lock import Lock, Violation
from personas.dialogue.prompt import SECOND_CHANCE, build_prompt, describe_instructions
from personas.dialogue.speech import Speech, read_speech
from personas.dialogue.stage import Cues, Stage
from personas.models import Breach, Persona
from turns import usage
from turns.database import run_unit
from turns.models import Attempt, PromptRecord, Turn
from turns.replies import attempts
from turns.replies.drafting import Draft, Stopped, write_draft
from turns.replies.live import Answer, LiveReply
from turns.replies.records import pack_prompt
from turns.replies.tidy import show_so_far, tidy_reply

PURPOSE = "dialogue"


@dataclass(frozen=True)
class Brief:
    """All that is needed to write a reply, so that no connection is held meanwhile."""

    attempt: Attempt
    stage: Stage
    cues: Cues
    prompt: Prompt
    reading: Reading
    lock: Lock

    @property
    def persona(self) -> Persona:
        return self.stage.character.persona

    @property
    def player_names(self) -> list[str]:
        return list(map(str, self.stage.players))

    def read(self, written: str) -> Speech:
        allowed = self.cues.allowed_actions
        return read_speech(written, name=self.persona.name, allowed_actions=allowed)

    def preview(self, written: str) -> tuple[str, bool]:
        """Show only finished words that the lock lets through, and stop at any that it doesn't."""
        text = self.read(written).text
        if text[-1:].isascii() and text[-1:].isalnum():
            text = text.rpartition(" ")[0]
        if violation := self.lock.check(text):
            # A first line as the player may be only a repeat of their words, with more to come.
            return "", violation.rule != Breach.Rule.PLAYER or "\n" in text
        return show_so_far(text, player_names=self.player_names)


async def speak(
    set_stage: Callable[[], Stage], cues: Cues, attempt: Attempt, live: LiveReply
) -> Answer:
    """Write and store a character's answer. `set_stage` may read the database."""
    deadline = asyncio.timeout(cues.timeout_seconds)
    try:
        async with deadline:
            brief = await run_unit(lambda: _prepare(set_stage(), cues, attempt))
            live.speaker = brief.persona.name
            speech, draft = await _write_in_character(brief, live)
    except TimeoutError:
        raise ModelError(Failure.TIMEOUT, "The model didn't answer in the time allowed.") from None
    return await run_unit(_store, brief, speech, draft)


def get_fallback_line(persona: Persona) -> str:
    return persona.fallback_line or f"*{persona.name} pauses, and seems to weigh what to say.*"


def _prepare(stage: Stage, cues: Cues, attempt: Attempt) -> Brief:
    prompt, reading = build_prompt(stage, cues, attempt.action, attempt.player)
    persona = stage.character.persona
    lock = Lock(persona, describe_instructions(persona), list(map(str, stage.players)))
    return Brief(attempt, stage, cues, prompt, reading, lock)


async def _write_in_character(brief: Brief, live: LiveReply) -> tuple[Speech, Draft]:
    """A reply that breaks character is written once more, and then replaced."""
    tuning = brief.stage.tuning
    max_tokens = brief.cues.max_tokens or tuning.response_tokens
    first = Request(brief.prompt.system_text, brief.prompt.parts, max_tokens, tuning.temperature)
    second = replace(first, parts=(*first.parts, Part(SECOND_CHANCE.text)))
    for request in (first, second):
        draft = await write_draft(tuning.model, request, live, brief.preview)
        await run_unit(_count_usage, brief, draft)
        speech = brief.read(draft.call.text)
        if (violation := brief.lock.check(speech.text)) is None:
            return _tidy(brief, speech, draft), draft
        live.show("")
        await run_unit(_log_breach, brief, violation, speech.text, fell_back=request is second)
    return Speech(get_fallback_line(brief.persona)), draft


def _tidy(brief: Brief, speech: Speech, draft: Draft) -> Speech:
    # Speech often ends with no full stop, so it is trimmed only when it was cut short.
    raw = brief.stage.tuning.raw_output or not (draft.call.cut_off or draft.stopped)
    if text := tidy_reply(
        speech.text, player_names=brief.player_names, raw=raw, stopped=draft.stopped
    ):
        return replace(speech, text=text)
    if draft.stopped:
        raise Stopped
    raise ModelError(Failure.EMPTY, "The model's reply had no words in it.")


def _count_usage(brief: Brief, draft: Draft) -> None:
    adventure_id, player_id = brief.stage.character.adventure_id, brief.attempt.player_id
    usage.record_calls(adventure_id, [draft.call], purpose=PURPOSE, player_id=player_id)


def _log_breach(brief: Brief, violation: Violation, text: str, *, fell_back: bool) -> None:
    Breach.objects.create(
        character=brief.stage.character,
        player=brief.attempt.player,
        text=text,
        fell_back=fell_back,
        **violation._asdict(),
    )


def _store(brief: Brief, speech: Speech, draft: Draft) -> Answer:
    attempt, stage, character = brief.attempt, brief.stage, brief.stage.character
    echoed = echoes.find_echoes(speech.text, brief.prompt, brief.reading)
    packed = pack_prompt(brief.prompt, draft.call)
    reply = Turn(
        mode=Turn.Mode.REPLY,
        speaker=brief.persona.name,
        character=character,
        answers=attempt.action,
        player=attempt.player,
        audience=attempt.action.audience,
        **vars(speech),
    )
    with transaction.atomic():
        conversation = attempts.finish(attempt)
        memories = bank.record_turns(conversation, [reply], stage.witnesses, place=stage.place)
        echoes.cite_echoes(memories, attempt.action, echoed)
        PromptRecord.objects.create(turn=reply, packed=packed)
        own = next(memory for memory in memories if memory.mind_id == character.mind_id)
        warmth = temperament.rate_emote(speech.emote)
        feelings.react(
            character, own, warmth, audiences=stage.scope.audiences, player=attempt.player
        )
    return Answer([reply], draft.call.warnings)
