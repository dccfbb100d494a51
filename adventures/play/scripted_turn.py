"""A turn of the story in a world that has a script.

The action is already stored, as it was typed. Replies are written one at a time, so each turn's
hooks run together, and start from what the last turn's left.

1. The input hook may reword the action, or stop the turn. At first it also sees the opening.
2. For the narrator, the context hook may rewrite the prompt. A character's is never shown to it.
3. If the output hook needs no reply to work on, it answers, and no model is called.
4. Otherwise the model writes unseen, and the output hook rewrites the narration.
"""

from collections.abc import Awaitable, Callable
from dataclasses import replace

from adventures.authoring.scripts import has_script_to_run
from adventures.models import Adventure, ScriptRun
from adventures.play import narrator
from adventures.play.narrator_prompt import ScriptParts
from adventures.play.scenes import StoryState, read_scene
from adventures.scripts import story_text
from adventures.scripts.cards import CardOverlay
from adventures.scripts.context import replace_context, write_context
from adventures.scripts.reports import Report
from adventures.scripts.session import Session
from adventures.scripts.story_view import describe_turn, read_hearsay
from adventures.state.services import add_changes, plan_reply
from inference.interface import Finished, Usage
from inference.prompts import Prompt
from memory import bank
from memory.models import Memory
from personas.models import Character
from prose.cleaning import clean_text
from turns import players
from turns.audience import EVERYONE
from turns.database import atomic_with_retry, run_in_db_thread
from turns.models import Attempt, Conversation, Turn
from turns.models.log import NARRATOR
from turns.replies import attempts
from turns.replies.generation_settings import Layout
from turns.replies.live import Answer, LiveReply
from turns.replies.prompt_records import store_prompt
from turns.replies.streaming import Stopped

# Returns the narration, and the character that it hands over to, if any.
Narrate = Callable[[], Awaitable[tuple[Answer, Character | None]]]

# A turn with no text at all would count as erased.
BLANK = " "


async def is_scripted(adventure: Adventure, attempt: Attempt) -> bool:
    """Say whether a script runs for this action: one that is in the story, for all to see."""
    action = attempt.action
    is_public = attempt.conversation.kind == Conversation.Kind.STORY and action.audience == EVERYONE
    if not is_public or (action.mode == Turn.Mode.CONTINUE and action.character_id):
        return False
    # A new action was accepted with its world at hand.
    world = await run_in_db_thread(lambda: adventure.world) if attempt.is_retry else adventure.world
    return world is not None and has_script_to_run(world)


async def answer(
    adventure: Adventure,
    attempt: Attempt,
    live: LiveReply,
    choose_speakers: Callable[[Narrate], Awaitable[Answer]],
    story: StoryState | None,
) -> Answer:
    """Answer with the script's hooks. `choose_speakers` is the rest of an ordinary turn."""
    if live.stopped.is_set():
        raise Stopped  # It didn't wait for the turn before, whose hooks may still be running.
    turn = await run_in_db_thread(_ScriptedTurn, adventure, attempt, live, story)
    text = await turn.run_input()
    if text is None and attempt.action.character_id:
        # A command is for the script, whoever would have heard it.
        text = await turn.session.answer_alone()
    answered = await (choose_speakers(turn.narrate) if text is None else turn.answer_with(text))
    warnings = dict.fromkeys((*turn.session.notices, *answered.warnings))
    shown = [each for each in warnings if each != answered.turns[-1].text]
    return Answer(answered.turns, tuple(shown))


class _ScriptedTurn:
    def __init__(
        self, adventure: Adventure, attempt: Attempt, live: LiveReply, story: StoryState | None
    ) -> None:
        self.adventure, self.attempt, self.live = adventure, attempt, live
        self.action = action = attempt.action
        # As the action left it, until the input hook changes that.
        self.story = story
        readers = story.readers if story else players.get_story_players(adventure.pk)
        self.session = Session.load(adventure, attempt, readers)
        self.name = action.speaker if self.session.view.names else None
        self.typed = story_text.write_action(action.mode, action.text, self.name)
        # The input hook runs once for an action, however often that is answered.
        self.earlier_input: Report | None = None
        self.was_answered = attempt.is_retry and action.replies.exists()
        if attempt.is_retry:
            run = ScriptRun.objects.filter(turn=action, hook=ScriptRun.Hook.INPUT).last()
            if run or self.was_answered:
                self.earlier_input = Report.read(run.report) if run else Report()

    async def run_input(self) -> str | None:
        """Run the input hook, and return its answer if it stops the turn."""
        action, session, report = self.action, self.session, self.earlier_input
        reworded = None
        if report is None:
            await session.run_opening()
        if report is None and action.text and session.has("input"):
            result = await session.run("input", self.typed)
            report = Report.read(session.runs[-1].report)
            if result.text.strip() != self.typed.strip() and not result.stop:
                reworded = result.text
        if session.runs:
            await run_in_db_thread(self._store_input, reworded)
            session.runs, session.proposed = [], []
        if not action.text:
            return None
        session.view.history.append(describe_turn(action.mode, action.text, self.name))
        session.action_count += 1
        return report.answer if report else None

    async def narrate(self) -> tuple[Answer, Character | None]:
        session, live = self.session, self.live
        parts = ScriptParts(
            session.memory,
            CardOverlay(self.adventure.pk, session.originals, session.saved).lay_over,
            # Scripts count on AI Dungeon's order, which ends with the story.
            Layout.CLASSIC if session.has("context") else None,
        )
        brief = await run_in_db_thread(
            narrator.prepare_narration, self.adventure, self.attempt, self.story, parts
        )
        if session.has("context"):
            given, info = write_context(brief.prompt)
            result = await session.run("context", given, info)
            if result.stop:
                return await self.answer_with(session.message), None
            if result.text.strip() != given.strip():
                sent = await run_in_db_thread(replace_context, brief.prompt, result.text)
                request = replace(brief.request, parts=sent.parts)
                brief = replace(brief, rewritten=sent, request=request)
        if (text := await session.answer_alone()) is not None:
            return await self.answer_with(text), None

        drafts = await narrator.stream_drafts(brief, live, shown=not session.has("output"))
        ranked = await run_in_db_thread(narrator.rank_drafts, brief, drafts)
        branches = [session.branch(number) for number in range(len(ranked))]
        replies = [
            await _run_output(branch, reply, was_redirected=brief.rewritten is not None)
            for branch, reply in zip(branches, ranked, strict=True)
        ]
        stored = await run_in_db_thread(
            narrator.store_narration, brief, self.attempt, drafts, replies
        )
        if replies:
            self.session = branches[0]
            live.show(replies[0].text)
        return stored

    async def answer_with(self, text: str) -> Answer:
        self.live.speaker = NARRATOR
        return Answer([await run_in_db_thread(self._store_answer, _tidy(text))])

    @atomic_with_retry
    def _store_input(self, written: str | None) -> None:
        story = attempts.finish(self.attempt, more_to_come=True)
        action, session = self.action, self.session
        if written is not None and not clean_text(written).strip():
            self._reword(story, action.text, off_story=True)
        elif written is not None:
            mode, text = story_text.read_action(action.mode, clean_text(written), self.name)
            lines = _join(story_text.find_printed_lines(text, self.typed))
            # Nobody is spoken to by words that are no longer there.
            is_addressed = mode == action.mode or action.text in text
            unaddressed = {} if is_addressed else {"character_id": None, "addressee": ""}
            self._reword(story, text, mode=mode, printed_lines=lines, **unaddressed)
        if session.proposed:
            add_changes(self.adventure, action, session.proposed)
        if written is not None or session.proposed:
            self.story = None
            hearsay = read_hearsay(self.adventure, self.attempt.player, session.texts.source)
            session.view.hearsay.update(hearsay)
        session.store(action, is_newest=story.head_id == action.pk)

    @atomic_with_retry
    def _store_answer(self, text: str) -> Turn:
        """Store what the script said by itself. Its action was a command, and no deed."""
        story, action = attempts.finish(self.attempt), self.action
        if action.text and not action.off_story and not self.was_answered:
            if story_text.adds_words(action.text, self.typed):
                # The narrator is still told of what the script made of it, such as a roll.
                every_line = _join(list(range(action.text.count("\n") + 1)))
                self._reword(story, action.text, printed_lines=every_line)
            else:
                self._reword(story, action.text, off_story=True)
        turn = Turn(
            mode=Turn.Mode.REPLY,
            speaker=NARRATOR,
            text=text,
            answers=action,
            player=self.attempt.player,
            off_story=True,
        )
        effect = plan_reply(self.adventure, action, self.session.proposed)
        scene = read_scene(self.adventure, effect.place)
        bank.record_turns(story, [turn], scene.witnesses, place=scene.place)
        effect.attach(turn)
        store_prompt(turn, Prompt([], [], Layout.CLASSIC, 0), Finished(text, "", Usage()))
        self.session.store(turn)
        return turn

    def _reword(self, story: Conversation, text: str, **fields: object) -> None:
        """Reword the action in the log and in every mind, and take back what came of it."""
        turn = Turn.objects.get(pk=self.action.pk)
        vars(turn).update(fields, text=text)
        turn.save()
        heard = Memory.objects.filter(turn=turn)
        bank.change_memories(heard, mode=turn.mode, addressee=turn.addressee)
        bank.reword_turn(story, turn, text)
        vars(self.action).update(fields, text=text, revision=turn.revision)
        if turn.character_id is None:
            self.action.character = None


async def _run_output(
    session: Session, reply: narrator.Reply, *, was_redirected: bool
) -> narrator.Reply:
    text = _tidy((await session.run("output", reply.text)).text)
    printed = story_text.find_printed_lines(text, reply.text)
    # The script had the model write something for its own use.
    off_story = was_redirected and story_text.is_all_printed(text, printed)
    return reply._replace(
        text=text,
        proposed=[*([] if off_story else reply.proposed), *session.proposed],
        speaker=None if off_story else reply.speaker,
        off_story=off_story,
        printed_lines=_join(printed),
        after_storing=session.store,
    )


def _join(numbers: list[int]) -> str:
    return " ".join(map(str, numbers))


def _tidy(text: str) -> str:
    return clean_text(text).strip() or BLANK
