"""A character's line: recall, write, hold it to the lock, store it."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, replace

import regex

from inference.interface import Failure, Finished, ModelError, Part
from inference.prompts import Prompt
from memory import bank, echoes
from memory.context import Reading
from personas import cast, feelings, temperament
from personas.dialogue.lock import Lock, Violation
from personas.dialogue.prompt import SECOND_CHANCE, build_prompt, describe_instructions
from personas.dialogue.speech import Speech, split_speech
from personas.dialogue.stage import DIALOGUE, Cues, Occasion, Stage
from personas.executive import scratchboard
from personas.models import Breach, Persona
from personas.voicing import name_macros, voice_persona
from turns import usage
from turns.database import run_unit
from turns.models import Attempt, Conversation, PromptRecord, Turn
from turns.replies import attempts
from turns.replies.drafting import Draft, Stopped, write_draft
from turns.replies.labels import Labels
from turns.replies.live import Answer, LiveReply
from turns.replies.records import pack_prompt
from turns.replies.refusals import may_be_refusal
from turns.replies.tidy import show_so_far, tidy_reply
from turns.transactions import atomic_with_retry

NO_WORDS = "The model's reply had no words in it."

_UNFINISHED_WORD = regex.compile(r"(?r)[!-~]*[A-Za-z0-9]\Z")

# It may read the database.
SetStage = Callable[[Occasion], Stage]


@dataclass(frozen=True)
class Brief:
    """All that is needed to write a line, so that no connection is held meanwhile."""

    occasion: Occasion
    stage: Stage
    cues: Cues
    prompt: Prompt
    reading: Reading
    lock: Lock
    labels: Labels | None = None

    @property
    def persona(self) -> Persona:
        return self.stage.character.persona

    def read(self, written: str) -> Speech:
        return self.split(written)[0]

    def split(self, written: str, *, finished: bool = True) -> tuple[Speech, str]:
        """Return the character's own part, and whose line ended it, if anyone's did."""
        labels = self.labels or Labels(self.persona.name)
        return split_speech(written, labels, self.cues.allowed_actions, finished=finished)

    def preview(self, written: str) -> tuple[str, bool]:
        """Show only finished words that the lock lets through, and stop at any that it doesn't."""
        speech, next_speaker = self.split(written, finished=False)
        text, is_cut = _UNFINISHED_WORD.sub("", speech.text), bool(next_speaker)
        if may_be_refusal(text):
            return "", is_cut  # Only what follows tells whose refusal it is.
        if violation := self.lock.check(text, finished=False):
            # A first line as the player may be only a repeat of their words, with more to come.
            return "", violation.rule != Breach.Rule.PLAYER or "\n" in text
        shown, over = show_so_far(text, player_names=self.stage.player_names)
        return shown, over or is_cut


@dataclass(frozen=True)
class Line:
    """What a character will say, once it is stored."""

    brief: Brief
    speech: Speech
    call: Finished
    fell_back: bool = False

    def find_echoes(self) -> set[int]:
        return echoes.find_echoes(self.speech.text, self.brief.prompt, self.brief.reading)


async def speak(
    set_stage: SetStage, cues: Cues, attempt: Attempt, live: LiveReply, purpose: str = DIALOGUE
) -> Answer:
    """Write and store a character's answer to an attempt's action."""
    action = attempt.action
    occasion = Occasion(
        attempt.conversation, attempt.player, action.audience, action, purpose=purpose
    )
    line = await write_line(set_stage, occasion, cues, live)

    @atomic_with_retry
    def store(echoed: set[int]) -> Turn:
        return record_line(attempts.finish(attempt), line, echoed, answers=action)

    return Answer([await run_unit(lambda: store(line.find_echoes()))], line.call.warnings)


async def write_line(set_stage: SetStage, occasion: Occasion, cues: Cues, live: LiveReply) -> Line:
    try:
        async with asyncio.timeout(cues.timeout_seconds):
            brief = await run_unit(lambda: _prepare(set_stage(occasion), occasion, cues))
            live.speaker = brief.persona.name
            return await _write_in_character(brief, live)
    except TimeoutError:
        raise ModelError(Failure.TIMEOUT, "The model didn't answer in the time allowed.") from None


def record_line(
    conversation: Conversation, line: Line, echoed: set[int], *, answers: Turn | None
) -> Turn:
    """Store a line in a locked conversation, with all that follows from it at once."""
    occasion, stage = line.brief.occasion, line.brief.stage
    character = stage.character
    turn = Turn(
        mode=Turn.Mode.REPLY,
        speaker=character.persona.name,
        character=character,
        answers=answers,
        unprompted=occasion.action is None,
        player=occasion.player,
        audience=occasion.audience,
        **vars(line.speech),
    )
    memories = bank.record_turns(conversation, [turn], stage.witnesses, place=stage.place)
    echoes.cite_echoes(memories, occasion.action, echoed)
    PromptRecord.objects.create(turn=turn, packed=pack_prompt(line.brief.prompt, line.call))
    own = next(memory for memory in memories if memory.mind_id == character.mind_id)
    warmth = temperament.rate_emote(line.speech.emote)
    feelings.react(character, own, warmth, audiences=stage.scope.audiences, player=occasion.player)
    if not line.fell_back:
        count_usage(occasion, line.call)
    if occasion.action:
        scratchboard.note_promise(character, own)
    return turn


def get_fallback_line(persona: Persona) -> str:
    line = name_macros(persona)._replace(user="you").expand(persona.fallback_line)
    return line or f"*{persona.name} pauses, and seems to weigh what to say.*"


def _prepare(stage: Stage, occasion: Occasion, cues: Cues) -> Brief:
    stage = replace(stage, tuning=stage.tuning.fit(cues.max_tokens))
    prompt, reading = build_prompt(stage, occasion, cues)
    # Voiced for nobody, so that a player can't choose a name that bends the rules.
    persona = voice_persona(stage.character.persona)
    lock = Lock(persona, describe_instructions(persona), stage.player_names)
    cast_names = cast.list_names(stage.character.adventure_id)
    labels = Labels(stage.character.persona.name, cast_names, stage.player_names)
    return Brief(occasion, stage, cues, prompt, reading, lock, labels)


async def _write_in_character(brief: Brief, live: LiveReply) -> Line:
    """A line that breaks character is written once more, and then replaced."""
    tuning, prompt = brief.stage.tuning, brief.prompt
    first = tuning.build_request(
        prompt, max_tokens=brief.cues.max_tokens, background=brief.occasion.action is None
    )
    second = replace(first, parts=(*first.parts, Part(SECOND_CHANCE.text)))
    for request in (first, second):
        draft = await write_draft(tuning.model, request, live, brief.preview)
        speech, next_speaker = brief.split(draft.call.text)
        violation = brief.lock.check(speech.text)
        if next_speaker and not speech.text:
            violation = Violation(Breach.Rule.OTHER_SPEAKER, f"{next_speaker}:")
        text = _tidy(brief.stage, speech.text, draft, is_whole=bool(next_speaker))
        if violation is None and text:
            return Line(brief, replace(speech, text=text), draft.call)
        live.show("")
        await run_unit(count_usage, brief.occasion, draft.call)
        if violation is None:
            raise Stopped() if draft.stopped else ModelError(Failure.EMPTY, NO_WORDS)
        await run_unit(
            _log_breach,
            brief,
            violation,
            speech.text or draft.call.text,
            fell_back=request is second,
        )
    return Line(brief, Speech(get_fallback_line(brief.persona)), draft.call, fell_back=True)


def _tidy(stage: Stage, text: str, draft: Draft, *, is_whole: bool) -> str:
    return tidy_reply(
        text,
        player_names=stage.player_names,
        raw=is_whole or stage.tuning.raw_output,
        stopped=draft.stopped,
        cut_off=draft.call.cut_off,
    )


def count_usage(occasion: Occasion, call: Finished) -> None:
    """Count a call whose words aren't stored. `record_line` counts the one whose words are."""
    player = occasion.player
    usage.record_calls(player.adventure_id, [call], purpose=occasion.purpose, player_id=player.pk)


def _log_breach(brief: Brief, violation: Violation, text: str, *, fell_back: bool) -> None:
    Breach.objects.create(
        character=brief.stage.character,
        player=brief.occasion.player,
        text=text,
        fell_back=fell_back,
        **violation._asdict(),
    )
