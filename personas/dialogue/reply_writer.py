"""Write a character's reply: build the prompt, stream, check against the lock, and store."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass, replace
from datetime import timedelta

import regex
from django.utils import timezone

from inference.interface import Failure, Finished, ModelError, Part, Request
from inference.prompts import Prompt
from memory import bank, echoes
from memory.prompt_context import LoadedHistory
from personas import cast, feelings, temperament
from personas.dialogue.lock import Lock, Violation
from personas.dialogue.prompt import SECOND_CHANCE, build_prompt, describe_instructions
from personas.dialogue.reply_inputs import Occasion, ReplyOptions, SpeakerContext
from personas.dialogue.reply_parser import Speech, split_speech
from personas.models import Breach, Persona
from personas.prompt_text import build_macros, expand_persona
from personas.turn_macros import run_line
from turns import usage
from turns.database import run_in_db_thread
from turns.models import Conversation, Turn
from turns.replies.labels_and_tags import Labels
from turns.replies.live import LiveReply
from turns.replies.prompt_records import store_prompt
from turns.replies.refusals import may_be_refusal
from turns.replies.streaming import Draft, StartedOver, Stopped, write_append_only, write_draft
from turns.replies.tidy import join_continuation, show_so_far, tidy_reply

# A reply that comes later, such as to a line that a game dated, takes the time of its action.
LONGEST_WAIT = timedelta(minutes=10)
NO_WORDS = "The model's reply had no words in it."

_UNFINISHED_WORD = regex.compile(r"(?r)[!-~]*[A-Za-z0-9]\Z")

# It may read the database.
LoadSpeaker = Callable[[Occasion], SpeakerContext]


@dataclass(frozen=True)
class PreparedReply:
    """Everything needed to write a reply, loaded first so that no connection is held meanwhile."""

    occasion: Occasion
    stage: SpeakerContext
    cues: ReplyOptions
    prompt: Prompt
    reading: LoadedHistory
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
        begun = self.cues.begun
        if may_be_refusal(text):
            return begun, is_cut  # Only what follows tells whose refusal it is.
        if violation := self._check(text, finished=False):
            # A first line as the player may be only a repeat of their words, with more to come.
            return begun, violation.rule != Breach.Rule.PLAYER or "\n" in text
        shown, over = show_so_far(text, player_names=self.stage.player_names)
        return join_continuation(begun, shown), over or is_cut

    def review(self, draft: Draft, *, raw: bool = False) -> tuple[Speech, Violation | None]:
        """Return the whole line as it would be stored, and how it breaks character, if it does."""
        speech, next_speaker = self.split(draft.call.text)
        violation = self._check(speech.text)
        if next_speaker and not speech.text:
            violation = Violation(Breach.Rule.OTHER_SPEAKER, f"{next_speaker}:")
        text = tidy_reply(
            speech.text,
            player_names=self.stage.player_names,
            raw=raw or bool(next_speaker) or self.stage.tuning.raw_output,
            stopped=draft.stopped,
            cut_off=draft.call.cut_off,
        )
        return replace(speech, text=join_continuation(self.cues.begun, text)), violation

    def _check(self, text: str, *, finished: bool = True) -> Violation | None:
        violation = self.lock.check(text, finished=finished)
        if violation or not self.cues.begun:
            return violation
        return self.lock.check(join_continuation(self.cues.begun, text), finished=finished)


@dataclass(frozen=True)
class Line:
    """What a character will say, once it is stored."""

    brief: PreparedReply
    speech: Speech
    call: Finished
    fell_back: bool = False
    # It went to a reader who can't have words taken back, so no script may change it.
    is_delivered: bool = False

    def find_echoes(self) -> set[int]:
        return echoes.find_echoes(self.speech.text, self.brief.prompt, self.brief.reading)


async def write_line(
    set_stage: LoadSpeaker, occasion: Occasion, cues: ReplyOptions, live: LiveReply
) -> Line:
    """Build the prompt and stream a line, within the time allowed."""
    async with limit_time(cues):
        brief = await run_in_db_thread(lambda: prepare_line(set_stage(occasion), occasion, cues))
        return await stream_line(brief, live)


@asynccontextmanager
async def limit_time(cues: ReplyOptions) -> AsyncIterator[None]:
    """Fail as a model's timeout does, once the time that the game allowed is up."""
    try:
        async with asyncio.timeout(cues.timeout_seconds):
            yield
    except TimeoutError:
        raise ModelError(Failure.TIMEOUT, "The model didn't answer in the time allowed.") from None


def record_line(
    conversation: Conversation,
    line: Line,
    echoed: set[int],
    *,
    answers: Turn | None,
    continues: Turn | None = None,
) -> Turn:
    """Store a line in a locked conversation, with all that follows from it at once."""
    occasion, stage = line.brief.occasion, line.brief.stage
    character, speech = stage.character, line.speech
    turn = Turn(
        mode=Turn.Mode.REPLY,
        speaker=character.persona.name,
        character=character,
        answers=answers,
        unprompted=occasion.action is None,
        addressee=occasion.partner.persona.name if occasion.partner else "",
        player=None if occasion.is_offstage else occasion.player,
        audience=occasion.audience,
        text=speech.text,
        emote=speech.emote,
        action=speech.action,
        target=speech.target,
        actions=speech.actions,
        at=occasion.at or timezone.now(),
    )
    if occasion.action and abs(turn.at - occasion.action.at) > LONGEST_WAIT:
        turn.at = occasion.action.at
    run_line(turn, line.brief.prompt.macros, may_reword=not line.is_delivered, continues=continues)
    turn.action_warnings = speech.warnings
    memories = bank.record_turns(conversation, [turn], stage.witnesses, place=stage.place)
    echoes.cite_echoes(memories, occasion.action, echoed)
    store_prompt(turn, line.brief.prompt, line.call)
    own = next(memory for memory in memories if memory.mind_id == character.mind_id)
    warmth = temperament.rate_emote(line.speech.emote)
    feelings.react(character, own, warmth, audiences=stage.scope.audiences, player=occasion.player)
    if not line.fell_back:
        count_usage(occasion, line.call, may_have_cap=conversation.may_have_token_cap)
    return turn


def get_fallback_line(persona: Persona) -> str:
    line = build_macros(persona)._replace(user="you").expand(persona.fallback_line)
    return line or f"*{persona.name} pauses, and seems to weigh what to say.*"


def prepare_line(stage: SpeakerContext, occasion: Occasion, cues: ReplyOptions) -> PreparedReply:
    """Build the prompt, and the rules that the line will be checked against."""
    story_time = cues.game_time or stage.story_time
    stage = replace(stage, tuning=stage.tuning.fit(cues.max_tokens), story_time=story_time)
    prompt, reading = build_prompt(stage, occasion, cues)
    # Expanded without the player's name, so that no chosen name can change the lock's rules.
    persona = expand_persona(stage.character.persona)
    lock = Lock(persona, describe_instructions(persona), stage.player_names)
    cast_names = stage.cast_names or cast.list_names(stage.character.adventure_id)
    labels = Labels(stage.character.persona.name, cast_names, stage.player_names)
    return PreparedReply(occasion, stage, cues, prompt, reading, lock, labels)


async def stream_line(brief: PreparedReply, live: LiveReply) -> Line:
    """Have the model write a line. One that breaks character is written again, and then replaced.

    Words that can't be taken back stay, and the second try or the fallback goes on from them.
    """
    kept = begun = brief.cues.begun
    live.speaker = brief.persona.name
    live.show(kept)
    for is_second in (False, True):
        if kept != brief.cues.begun:
            cues = replace(brief.cues, begun=kept)
            brief = await run_in_db_thread(prepare_line, brief.stage, brief.occasion, cues)
        draft = await _write_once(brief, live, is_second=is_second)
        speech, violation = brief.review(draft)
        kept = live.text if live.append_only else begun
        # A reader who stopped the reply has read no further than what was kept.
        is_over = draft.stopped and kept != begun
        if is_over or (violation is None and len(speech.text) < len(kept)):
            return Line(
                brief, Speech(kept, speech.emote), draft.call, is_delivered=live.append_only
            )
        if violation is None and speech.text != begun:
            return Line(brief, speech, draft.call, is_delivered=live.append_only)
        live.show(kept)
        await run_in_db_thread(count_usage, brief.occasion, draft.call)
        if violation is None:
            raise Stopped() if draft.stopped else ModelError(Failure.EMPTY, NO_WORDS)
        rejected = brief.read(draft.call.text).text or draft.call.text
        await run_in_db_thread(_log_breach, brief, violation, rejected, fell_back=is_second)
    fallback = join_continuation(kept, get_fallback_line(brief.persona))
    return Line(brief, Speech(fallback), draft.call, fell_back=True, is_delivered=live.append_only)


async def _write_once(brief: PreparedReply, live: LiveReply, *, is_second: bool) -> Draft:
    model, request = brief.stage.tuning.model, _build_request(brief, is_second=is_second)
    if not live.append_only:
        return await write_draft(model, request, live, brief.preview)
    draft = await write_append_only(model, request, live, brief.preview, brief.lock.measure_settled)
    if not brief.review(draft, raw=True)[0].text.startswith(live.text):
        await run_in_db_thread(count_usage, brief.occasion, draft.call)
        raise StartedOver
    return draft


def _build_request(brief: PreparedReply, *, is_second: bool) -> Request:
    request = brief.stage.tuning.build_request(
        brief.prompt, max_tokens=brief.cues.max_tokens, background=brief.occasion.action is None
    )
    if is_second:
        return replace(request, parts=(*request.parts, Part(SECOND_CHANCE.text)))
    return request


def count_usage(occasion: Occasion, call: Finished, *, may_have_cap: bool = True) -> None:
    """Count a call whose words aren't stored. `record_line` counts the one whose words are."""
    player = occasion.player
    usage.record_calls(
        player.adventure_id,
        [call],
        purpose=occasion.purpose,
        player_id=player.pk,
        may_have_cap=may_have_cap,
    )


def _log_breach(brief: PreparedReply, violation: Violation, text: str, *, fell_back: bool) -> None:
    Breach.objects.create(
        character=brief.stage.character,
        player=brief.occasion.player,
        text=text,
        fell_back=fell_back,
        **violation._asdict(),
    )
