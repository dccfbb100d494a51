"""One turn, from top to bottom.

1. Accept: one transaction stores the action and who witnessed it. It is now acknowledged.
2. Choose the speaker: each character who was addressed, in turn, or else the narrator.
3. Build the prompt, from only what that speaker knows.
4. Stream the model's reply. No transaction or connection is held meanwhile.
5. Store: one transaction checks that the reply is still wanted, stores it and queues its upkeep.

A chat has its own step 1 (`submit_line`, `call_on`), and so have Retry and a talk between two
characters (`submit_talk`). From step 2 on, all are the same. In a world that has a script,
`scripted_turn.py` puts its hooks round steps 2 to 5.
"""

import asyncio
import math
import time
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial

from django.db import transaction
from django.utils import timezone

from adventures.group_chats.message_send import choose_responder
from adventures.models import Adventure
from adventures.play import narrator, out_of_character, scripted_turn
from adventures.play.addressees import (
    Addressed,
    choose_addressed,
    is_to_several,
    list_further_speakers,
)
from adventures.play.character_talks import list_talkers
from adventures.play.read_ahead import read_ahead_after
from adventures.play.scenes import Scene, StoryState, load_story, read_scene
from adventures.play.speaker_context import find_scope, set_stage
from adventures.report_holds import require_released
from adventures.state.services import move_to, plan_action
from inference.budget import PromptTooLong
from inference.interface import ModelError
from inference.models import load_choice_once
from memory import bank
from memory.models import Memory
from memory.requests.parsing import Request, is_command
from personas.cast import get_character
from personas.conversations import is_group_chat
from personas.dialogue import chat_messages, reply_writer, requests
from personas.dialogue.reply_inputs import DIALOGUE, Occasion, ReplyOptions
from personas.executive import banter, speech_limits
from personas.models import Character
from personas.turn_macros import run_action
from prose.messages import gettext_noop
from turns import limits, log, players
from turns.database import atomic_with_retry, run_in_db_thread
from turns.errors import Conflict, Invalid, TooMany
from turns.models import Attempt, Conversation, Player, Turn
from turns.player_text import require_text
from turns.replies import attempts, request_ids
from turns.replies.live import Answer, LiveReply
from turns.replies.request_ids import Accepted
from turns.replies.runner import start_reply
from turns.replies.streaming import Stopped

# With a longer queue for the database, the replies under way could no longer renew their leases.
LONGEST_QUEUE_SECONDS = 5
NO_CUES = ReplyOptions()

_ADDRESSING_MODES = (Turn.Mode.SAY, Turn.Mode.WHISPER, Turn.Mode.DO, Turn.Mode.CONTINUE)
_PROSE_MODES = (Turn.Mode.DO, Turn.Mode.STORY)


@dataclass(frozen=True)
class Action:
    mode: str
    text: str = ""
    request_id: str | None = None
    # The slug of the character who is to answer.
    to: str | None = None
    # Where the action takes the scene.
    place: str | None = None
    # Who answers a Say that speaks to nobody by name.
    default_to: str | None = None


@dataclass(frozen=True)
class AcceptedAction(Accepted):
    # The story as the action left it. None if a reply that comes first may still change it.
    story: StoryState | None = None


async def start_turn(
    accept: Callable[[], tuple[Adventure, Accepted]],
    write: Callable[[Adventure, Attempt, LiveReply], Awaitable[Answer]] | None = None,
) -> tuple[Turn, LiveReply]:
    """Run `accept` (step 1), then start `answer` (2 to 5) as a task that outlives the request.

    `accept` checks access, and in the story calls `submit_action`. `write` replaces `answer`.
    """
    queued_at = time.monotonic()

    def accept_unless_busy() -> tuple[Adventure, Accepted]:
        if (waited := time.monotonic() - queued_at) > LONGEST_QUEUE_SECONDS:
            message = gettext_noop(
                "The server is too busy, and has stored nothing. Try again shortly."
            )
            raise TooMany(message, retry_after=math.ceil(waited), code="busy")
        return accept()

    async def accept_and_start() -> tuple[Turn, LiveReply]:
        adventure, accepted = await run_in_db_thread(accept_unless_busy)
        story = accepted.story if isinstance(accepted, AcceptedAction) else None

        async def write_and_read_ahead(attempt: Attempt, live: LiveReply) -> Answer:
            if not attempt.is_first:
                adventure.card_stamps = None  # A card may have changed while the reply waited.
            written = await (write or partial(answer, story=story))(adventure, attempt, live)
            await read_ahead_after(adventure, attempt)
            return written

        return accepted.action, start_reply(accepted, write_and_read_ahead)

    # Django cancels a view whose client has gone, but a stored action must get its reply.
    return await asyncio.shield(accept_and_start())


def submit_action(adventure: Adventure, player: Player, action: Action) -> Accepted:
    """Step 1: store an action in the story. The same request again gives the same turn."""
    text = _check_text(action)
    if action.mode == Turn.Mode.OOC:
        if action.to or action.place:
            field = "to" if action.to else "place"
            raise Invalid(
                field,
                gettext_noop("Out of character, you speak only to the narrator, and stay put."),
            )
        return _store_action(adventure, player, action, action.mode, None)
    # `/remember` and `/forget` are no deeds, whatever mode they are typed in.
    mode = Turn.Mode.SAY if action.mode in _PROSE_MODES and is_command(text) else action.mode
    return _store_action(adventure, player, action, mode, requests.read_post(mode, text, player))


@atomic_with_retry
def _store_action(
    adventure: Adventure, player: Player, action: Action, mode: str, request: Request | None
) -> Accepted:
    turn = Turn(mode=mode, text=_check_text(action), player=player, speaker=str(player))
    # Left out, so that a request that was stored before this field existed still matches.
    body = {name: value for name, value in asdict(action).items() if name != "default_to"}
    request_ids.mark_request(turn, action.request_id, body)
    conversation = log.lock(adventure.story_id)
    if repeat := request_ids.accept_repeat(conversation, player, turn):
        return repeat
    attempts.require_idle(conversation, player)
    if mode == Turn.Mode.OOC:
        return out_of_character.store_question(conversation, player, turn)

    players.join_story(player)
    story = load_story(adventure, player)
    effect = plan_action(adventure, turn, story.shared)
    scene = read_scene(adventure, action.place or effect.place)
    addressed = _find_addressed(adventure, conversation, scene, action)
    turn.character, turn.addressee = next(iter(addressed.characters), None), addressed.label
    memories = _store_with_witnesses(
        conversation, turn, player, scene, solo=len(story.readers) == 1
    )
    effect.attach(turn)
    shared = effect.shared
    if action.place and scene.place != effect.place:
        move_to(adventure, turn, scene.place)
        shared = None  # The reply will read it again.
    occasion = Occasion(conversation, player, turn.audience, turn)
    scope_of = partial(find_scope, occasion=occasion, readers=story.readers)
    # One who is only called on has heard nothing to react to.
    for character in addressed.characters if turn.text else ():
        heard = next(memory for memory in memories if memory.mind_id == character.mind_id)
        chat_messages.react_to_message(character, heard, scope_of(character), player)
    to = turn.character if action.to else None
    requests.carry_out(request, turn, memories, scene.present, scope_of, to=to)
    Adventure.objects.filter(pk=adventure.pk).update(played_at=timezone.now())
    attempt = attempts.begin(conversation, player, turn)
    after = StoryState(shared, story.readers) if shared and attempt.is_first else None
    return AcceptedAction(turn, attempt, story=after)


async def answer(
    adventure: Adventure,
    attempt: Attempt,
    live: LiveReply,
    *,
    cues: ReplyOptions = NO_CUES,
    story: StoryState | None = None,
) -> Answer:
    """Step 2: whoever was addressed answers, or else the narrator, who may hand over.

    A group chat has no narrator, so there one of its characters joins in.
    """
    # Only a watch list can hold a new action, and only a retry can be of a reported one.
    if attempt.is_retry or (adventure.world and adventure.world.watch_list):
        await run_in_db_thread(require_released, attempt.action)
    if attempt.action.mode == Turn.Mode.OOC:
        return await out_of_character.answer_question(adventure, attempt, live)
    if attempt.action.lines and attempt.action.character:
        talkers = await run_in_db_thread(list_talkers, adventure, attempt.action)
        return await _speak_in_turn(adventure, talkers, cues, attempt, live)
    choose_speakers = partial(_choose_speakers, adventure, attempt, live, cues)
    if await scripted_turn.is_scripted(adventure, attempt):
        return await scripted_turn.answer(adventure, attempt, live, choose_speakers, story)
    return await choose_speakers(partial(narrate, adventure, attempt, live, story), story)


async def _choose_speakers(
    adventure: Adventure,
    attempt: Attempt,
    live: LiveReply,
    cues: ReplyOptions,
    narrate: scripted_turn.Narrate,
    story: StoryState | None = None,
) -> Answer:
    if character := attempt.action.character:
        if is_to_several(attempt.action):
            further = await run_in_db_thread(
                list_further_speakers, adventure, attempt.conversation, attempt.action
            )
            speakers = [(each, None) for each in (character, *further)]
            return await _speak_in_turn(adventure, speakers, cues, attempt, live)
        return await speak(
            partial(set_stage, adventure, character, story=story), cues, attempt, live
        )
    if is_group_chat(attempt.conversation):
        stage = partial(
            set_stage, adventure, await run_in_db_thread(choose_responder, attempt.action)
        )
        return await speak(stage, cues, attempt, live, speech_limits.PURPOSE)

    narration, speaker = await narrate()
    if speaker is None:
        return narration
    return await _speak_in_turn(adventure, [(speaker, None)], cues, attempt, live, narration)


async def _speak_in_turn(
    adventure: Adventure,
    speakers: Sequence[tuple[Character, Character | None]],
    cues: ReplyOptions,
    attempt: Attempt,
    live: LiveReply,
    so_far: Answer | None = None,
) -> Answer:
    """Add each one's line to the answer. If one fails or is stopped, the earlier lines stand.

    With each speaker comes the character whom it speaks to, or None for the player.
    """
    turns, warnings = (so_far.turns, so_far.warnings) if so_far else ([], ())
    for number, (speaker, partner) in enumerate(speakers, 1):
        live.show("")
        stage, is_last = partial(set_stage, adventure, speaker), number == len(speakers)
        try:
            if turns and live.stopped.is_set():
                raise Stopped
            if turns and partner:
                await run_in_db_thread(limits.require_tokens, adventure.pk)
            occasion = _find_occasion(attempt, partner, turns)
            speech = await speak(
                stage, cues, attempt, live, occasion=occasion, more_to_come=not is_last
            )
        except (ModelError, PromptTooLong, Stopped, TooMany) as error:
            if not turns:
                raise
            await run_in_db_thread(transaction.atomic(attempts.finish), attempt)
            return Answer(
                turns,
                (
                    *warnings,
                    gettext_noop("%(speaker)s didn't answer. %(message)s")
                    % {"speaker": speaker, "message": error},
                ),
            )
        turns, warnings = turns + speech.turns, warnings + speech.warnings
    return Answer(turns, warnings)


def _find_occasion(
    attempt: Attempt, partner: Character | None = None, said: Sequence[Turn] = ()
) -> Occasion:
    action = attempt.action
    occasion = Occasion(attempt.conversation, attempt.player, action.audience, action)
    if partner is None:
        return occasion
    direction = banter.direct_line(partner, is_answer=bool(said))
    subject = said[-1].text if said else str(partner)
    return replace(occasion, direction=direction, subject=subject, partner=partner)


async def narrate(
    adventure: Adventure, attempt: Attempt, live: LiveReply, story: StoryState | None = None
) -> tuple[Answer, Character | None]:
    """Steps 3 to 5 for the narrator. Also return the character that it hands over to, if any."""
    brief = await run_in_db_thread(narrator.prepare_narration, adventure, attempt, story)
    drafts = await narrator.stream_drafts(brief, live)
    return await run_in_db_thread(narrator.store_narration, brief, attempt, drafts)


async def speak(
    set_stage: reply_writer.LoadSpeaker,
    cues: ReplyOptions,
    attempt: Attempt,
    live: LiveReply,
    purpose: str = DIALOGUE,
    *,
    occasion: Occasion | None = None,
    more_to_come: bool = False,
) -> Answer:
    """Steps 3 to 5 for a character."""
    action = attempt.action
    occasion = replace(occasion or _find_occasion(attempt), purpose=purpose)

    @load_choice_once()
    def prepare() -> reply_writer.PreparedReply:
        return reply_writer.prepare_line(set_stage(occasion), occasion, cues)

    @atomic_with_retry
    def store(line: reply_writer.Line, echoed: set[int]) -> Turn:
        conversation = attempts.finish(attempt, more_to_come=more_to_come)
        continues = attempt.replaces if cues.begun else None
        return reply_writer.record_line(
            conversation, line, echoed, answers=action, continues=continues
        )

    async with reply_writer.limit_time(cues):
        brief = await run_in_db_thread(prepare)
        line = await reply_writer.stream_line(brief, live)
    turn = await run_in_db_thread(lambda: store(line, line.find_echoes()))
    return Answer([turn], line.call.warnings + turn.macro_warnings + turn.action_warnings)


def _store_with_witnesses(
    story: Conversation, turn: Turn, player: Player, scene: Scene, *, solo: bool
) -> list[Memory]:
    """Those present witness an action. Of a whisper they learn only that it happened."""
    if turn.mode != Turn.Mode.WHISPER or turn.character is None:
        run_action(turn, story)
        return bank.record_turns(story, [turn], scene.witnesses, place=scene.place, solo=solo)
    turn.audience = player.audience
    run_action(turn, story)
    hearer = turn.character.mind
    memories = bank.record_turns(story, [turn], [hearer], place=scene.place)
    bank.record_glimpses(story, turn, [mind for mind in scene.witnesses if mind != hearer])
    return memories


def _find_addressed(
    adventure: Adventure, story: Conversation, scene: Scene, action: Action
) -> Addressed:
    if action.to is None:
        if action.mode == Turn.Mode.WHISPER:
            raise Invalid("to", gettext_noop("Say who the whisper is to."))
        if action.mode != Turn.Mode.SAY:
            return Addressed([], is_spoken_to=False)
        return choose_addressed(story, action.text, scene.present, action.default_to)
    if action.mode not in _ADDRESSING_MODES:
        raise Invalid(
            "to", gettext_noop("Only Say, Whisper, Do and Continue can be addressed to someone.")
        )
    by_slug = {each.persona.slug: each for each in adventure.cast}
    character = by_slug.get(action.to) or get_character(adventure.pk, action.to)
    if character not in scene.present:
        raise Conflict(
            gettext_noop("%(character)s isn't here, but at %(place)s.")
            % {"character": character, "place": character.place}
        )
    return Addressed([character], is_spoken_to=True)


def _check_text(action: Action) -> str:
    if action.mode != Turn.Mode.CONTINUE:
        return require_text("text", action.text)
    if action.text.strip():
        raise Invalid(
            "text", gettext_noop("Continue takes no text. Use Story to add words of your own.")
        )
    return ""
