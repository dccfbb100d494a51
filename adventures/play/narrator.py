"""The narrator's steps of a turn: prepare the prompt, stream drafts, store the best one."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from adventures.models import Adventure
from adventures.play.candidate_ranking import Candidate, rank_candidates
from adventures.play.model_settings import choose_tuning
from adventures.play.narrator_prompt import HANDOVER_TAG, ScriptParts, build_prompt
from adventures.play.scenes import Scene, StoryState, read_scene
from adventures.state import reply_tags
from adventures.state.selectors import get_shared
from adventures.state.services import plan_reply
from adventures.state.values import Change
from inference.backends.failures import REFUSAL
from inference.interface import Failure, LanguageModel, ModelError, Request
from inference.models import load_choice_once
from inference.prompts import Prompt
from memory import bank, echoes
from memory.prompt_context import LoadedHistory
from personas.models import Character
from personas.turn_macros import run_line
from turns import log, players, usage
from turns.database import atomic_with_retry
from turns.models import Attempt, Conversation, Turn
from turns.models.log import NARRATOR
from turns.replies import attempts
from turns.replies.labels_and_tags import Labels, split_tags
from turns.replies.live import Answer, LiveReply
from turns.replies.prompt_records import store_prompt
from turns.replies.refusals import is_refusal, may_be_refusal
from turns.replies.streaming import Draft, Stopped, write_draft
from turns.replies.tidy import show_so_far, tidy_reply

# How many of the latest turns a candidate is checked against for repetition.
COMPARED_TURNS = 6


@dataclass(frozen=True)
class Brief:
    """All that is needed to write a reply, so that no connection is held meanwhile."""

    adventure: Adventure
    scene: Scene
    model: LanguageModel
    prompt: Prompt
    reading: LoadedHistory
    request: Request
    player_names: list[str]
    # The slugs of those whom the narrator can't hand over to.
    muted: Sequence[str] = ()
    # What is sent in place of `prompt`, if a script has rewritten that.
    rewritten: Prompt | None = None

    @property
    def labels(self) -> Labels:
        cast_names = [character.persona.name for character in self.adventure.cast]
        return Labels(NARRATOR, cast_names, self.player_names)


class Reply(NamedTuple):
    """A draft, split into its story, the changes that it proposes, and who should speak next."""

    text: str
    proposed: list[Change]
    speaker: Character | None
    draft: Draft
    # The rest is for a reply that a script has worked on.
    off_story: bool = False
    printed_lines: str = ""
    after_storing: Callable[[Turn], None] | None = None


@load_choice_once()
def prepare_narration(
    adventure: Adventure,
    attempt: Attempt,
    story: StoryState | None,
    script: ScriptParts | None = None,
) -> Brief:
    """Build the narrator's prompt. `story` is given if it has just been loaded."""
    tuning = choose_tuning(adventure)
    if script and script.layout:
        tuning = replace(tuning, layout=script.layout)
    story = story or StoryState(get_shared(adventure), players.get_story_players(adventure.pk))
    shared, readers = story.shared, story.readers
    scene = read_scene(adventure, shared.location)
    prompt, reading = build_prompt(
        adventure, attempt.action, shared, scene, readers, tuning, script
    )
    request = tuning.build_request(prompt, max_tokens=tuning.response_tokens + tuning.tag_tokens)
    names, muted = list(map(str, readers)), attempt.conversation.muted_slugs
    return Brief(adventure, scene, tuning.model, prompt, reading, request, names, muted)


async def stream_drafts(brief: Brief, live: LiveReply, *, shown: bool = True) -> list[Draft]:
    """Generate the candidates concurrently, showing the first. Fail only if all of them do."""
    live.speaker, labels = NARRATOR, brief.labels

    def preview(text: str) -> tuple[str, bool]:
        narration, _ = split_handover(reply_tags.hide_tags(text), brief.scene)
        own = labels.read_own_part(narration, finished=False)
        story, over = show_so_far(own.text, player_names=brief.player_names)
        return "" if may_be_refusal(story) else story, over or bool(own.next_speaker)

    results = await asyncio.gather(
        *(
            write_draft(brief.model, brief.request, live, preview, shown=shown and number == 0)
            for number in range(brief.adventure.candidates)
        ),
        return_exceptions=True,
    )
    drafts = [result for result in results if isinstance(result, Draft)]
    if isinstance(results[0], BaseException) and not drafts:
        raise results[0]
    # Stop keeps the words that the player was reading.
    return drafts[:1] if drafts[0].stopped else drafts


def split_handover(text: str, scene: Scene) -> tuple[str, Character | None]:
    """Return the narration without its handover tag, and the character that the tag names."""
    narration, found = split_tags(text, (HANDOVER_TAG,))
    return narration, scene.find_character(found[HANDOVER_TAG]) if HANDOVER_TAG in found else None


def _read_draft(brief: Brief, draft: Draft) -> Reply:
    names = brief.player_names
    narration, tags = split_tags(draft.call.text, (HANDOVER_TAG,))
    story, found = reply_tags.split_tags(narration)
    labels = brief.labels
    own = labels.read_own_part(story)

    def is_cut(text: str) -> bool:
        return show_so_far(text, player_names=names)[1]

    # A line that the narrator starts as a character is left for that character to say.
    name = own.next_speaker if own.next_speaker and not is_cut(own.text) else tags.get(HANDOVER_TAG)
    text = tidy_reply(
        own.text,
        player_names=names,
        raw=brief.adventure.raw_output or bool(own.next_speaker),
        stopped=draft.stopped,
        cut_off=draft.call.cut_off,
    )
    # A tag tells of story that isn't kept if it follows a cut, or the reply was stopped.
    kept = [
        tag
        for at, tag in found
        if not (is_cut(story[:at]) or labels.read_own_part(story[:at]).next_speaker)
    ]
    proposals = [] if draft.stopped else [reply_tags.read_proposal(tag) for tag in kept]
    proposed: list[Change] = next(filter(None, reversed(proposals)), [])
    if not name or draft.stopped:
        return Reply(text, proposed, None, draft)
    # A draft with no story stores no changes.
    return Reply(text, proposed, _find_speaker(brief, name, proposed if text else []), draft)


def _find_speaker(brief: Brief, name: str, proposed: list[Change]) -> Character | None:
    """Look for the character where the narration ends, and then where it began."""
    moves = [str(change.value) for change in proposed if change.section == "location"]
    scenes = [*(read_scene(brief.adventure, place) for place in moves), brief.scene]
    found = filter(None, (scene.find_character(name) for scene in scenes))
    return next((each for each in found if each.persona.slug not in brief.muted), None)


def _is_refused(brief: Brief, draft: Draft) -> bool:
    story, _ = reply_tags.split_tags(draft.call.text)
    own = brief.labels.read_own_part(story)
    return is_refusal(tidy_reply(own.text, player_names=brief.player_names, raw=True))


def rank_drafts(brief: Brief, drafts: list[Draft]) -> list[Reply]:
    """Return the drafts that have a story, best first."""
    replies = (_read_draft(brief, draft) for draft in drafts if not _is_refused(brief, draft))
    tidied = {Candidate(each.text, each.draft.call.cut_off): each for each in replies if each.text}
    ranked = list(tidied)
    if len(ranked) > 1:
        recent = [item.text for item in brief.prompt.get_items("recent")[-COMPARED_TURNS:]]
        ranked = rank_candidates(ranked, recent=recent)
    return [tidied[candidate] for candidate in ranked]


def store_narration(
    brief: Brief, attempt: Attempt, drafts: list[Draft], ranked: list[Reply] | None = None
) -> tuple[Answer, Character | None]:
    """Store the best draft, and return it with the character that it hands over to, if any.

    After a handover the attempt stays open. A draft that only hands over stores nothing.
    `ranked` is what a script made of `rank_drafts`.
    """
    if ranked := ranked or rank_drafts(brief, drafts):
        echoed = [echoes.find_echoes(reply.text, brief.prompt, brief.reading) for reply in ranked]
        return _record_all(brief, attempt, drafts, ranked, echoed), ranked[0].speaker
    _count_usage(attempt, drafts)
    if drafts[0].stopped:
        raise Stopped
    if speaker := _read_draft(brief, drafts[0]).speaker:
        return Answer([]), speaker
    if _is_refused(brief, drafts[0]):
        raise ModelError(Failure.REFUSAL, REFUSAL)
    raise ModelError(Failure.EMPTY, "The model wrote nothing but other people's lines.")


@atomic_with_retry
def _record_all(
    brief: Brief, attempt: Attempt, drafts: list[Draft], ranked: list[Reply], echoed: list[set[int]]
) -> Answer:
    """Put the best candidate on the path, and keep the others beside it as spares."""
    story = attempts.finish(attempt, more_to_come=ranked[0].speaker is not None)
    turns: list[Turn] = []
    for reply, sources in zip(ranked, echoed, strict=True):
        if turns:
            log.deactivate_reply(story, turns[-1])
        # A plain Retry mustn't get a candidate that followed an instruction.
        spare = bool(turns) and not attempt.action.instruction
        turns.append(_record(brief, story, attempt, reply, sources, spare=spare))
    if len(turns) > 1:
        log.deactivate_reply(story, turns[-1])
        log.reactivate_reply(story, turns[0])
    _count_usage(attempt, drafts, may_have_cap=story.may_have_token_cap)
    return Answer(turns[:1], ranked[0].draft.call.warnings + turns[0].macro_warnings)


def _record(
    brief: Brief,
    story: Conversation,
    attempt: Attempt,
    reply: Reply,
    echoed: set[int],
    *,
    spare: bool,
) -> Turn:
    turn = Turn(
        mode=Turn.Mode.REPLY,
        speaker=NARRATOR,
        text=reply.text,
        answers=attempt.action,
        player=attempt.player,
        spare=spare,
        off_story=reply.off_story,
        printed_lines=reply.printed_lines,
    )
    run_line(turn, brief.prompt.macros)
    effect = plan_reply(brief.adventure, attempt.action, reply.proposed)
    # Narration that moves the scene is witnessed where it ends.
    scene = read_scene(brief.adventure, effect.place)
    memories = bank.record_turns(story, [turn], scene.witnesses, place=scene.place)
    effect.attach(turn)
    echoes.cite_echoes(memories, attempt.action, echoed)
    store_prompt(turn, brief.rewritten or brief.prompt, reply.draft.call)
    if reply.after_storing:
        reply.after_storing(turn)
    return turn


def _count_usage(attempt: Attempt, drafts: list[Draft], *, may_have_cap: bool = True) -> None:
    calls = [draft.call for draft in drafts]
    usage.record_calls(
        attempt.conversation.adventure_id,
        calls,
        purpose="story",
        player_id=attempt.player_id,
        may_have_cap=may_have_cap,
    )
