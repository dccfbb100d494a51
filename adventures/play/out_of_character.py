"""Ask the narrator something out of character.

The question and its answer are turns, so they can be undone, retried and forked. They are private
to the player, and no mind witnesses them, so nothing is ever derived from them.
"""

from adventures.models import Adventure
from adventures.play.model_settings import choose_tuning
from adventures.play.player_knowledge import describe_knowledge, get_readable_turns
from adventures.state.reply_tags import hide_tags
from inference.budget import take_newest
from inference.interface import Failure, Finished, ModelError
from inference.models import load_choice_once
from inference.prompts import Item, Prompt, Section
from personas.prompt_text import build_scene_macros
from prose.cleaning import clean_text
from prose.quoting import quote
from prose.sentences import trim_to_sentences
from turns import log, usage
from turns.database import atomic_with_retry, run_in_db_thread
from turns.models import Attempt, Conversation, Player, Turn
from turns.models.log import NARRATOR
from turns.replies import attempts
from turns.replies.generation_settings import GenerationSettings, Layout
from turns.replies.live import Answer, LiveReply
from turns.replies.prompt_records import store_prompt
from turns.replies.request_ids import Accepted
from turns.replies.streaming import Stopped, write_draft
from turns.steering import write_steering

PURPOSE = "out_of_character"
INSTRUCTIONS = (
    "You are the narrator of an interactive story. The story is paused, and the player is talking "
    "to you out of character. Answer them plainly and briefly, in the language that they write "
    "in, as a game master would across the table. Don't continue the story, and don't speak as "
    "anyone in it. Go by what is written here. Give away nothing that the story hasn't shown yet, "
    "and invent no answer to a mystery: say that they will have to find out."
)
QUESTION = "[Out of character, the player says: {}]"
ANSWER_CUE = Item("[Answer the player out of character. Don't continue the story.]")
EARLIER_TURNS = 8
# How far back in the story those are looked for.
EARLIER_REACH = 200
EARLIER_SHARE = 0.25


def store_question(story: Conversation, player: Player, question: Turn) -> Accepted:
    """Store a question in the locked story, and begin its answer."""
    question.audience = player.audience
    log.append(story, [question])
    return Accepted(question, attempts.begin(story, player, question))


async def answer_question(adventure: Adventure, attempt: Attempt, live: LiveReply) -> Answer:
    tuning, prompt = await run_in_db_thread(_prepare, adventure, attempt)
    live.speaker = NARRATOR
    request = tuning.build_request(prompt)
    draft = await write_draft(tuning.model, request, live, lambda text: (hide_tags(text), False))
    text = clean_text(hide_tags(draft.call.text)).strip()
    if draft.stopped or draft.call.cut_off:
        text = trim_to_sentences(text) or ("" if draft.stopped else text)
    await run_in_db_thread(
        usage.record_calls, adventure.pk, [draft.call], purpose=PURPOSE, player_id=attempt.player_id
    )
    if not text:
        raise Stopped() if draft.stopped else ModelError(Failure.EMPTY, "The model gave no answer.")
    turn = await run_in_db_thread(_store_answer, attempt, text, prompt, draft.call)
    return Answer([turn], draft.call.warnings)


@load_choice_once()
def _prepare(adventure: Adventure, attempt: Attempt) -> tuple[GenerationSettings, Prompt]:
    question, player, story = attempt.action, attempt.player, attempt.conversation
    tuning = choose_tuning(adventure)
    budget = tuning.context_tokens
    system = Section.of_text("instructions", "AI instructions", INSTRUCTIONS)
    macros = build_scene_macros([], str(player), adventure.seed, turn_id=question.pk)
    premise = macros.expand(adventure.get_prompt_text("plot_essentials"))
    essentials = Section.of_text("plot_essentials", "Plot essentials", premise)
    exchange = get_readable_turns(story, player).filter(
        mode__in=Turn.OOC_MODES, depth__range=(question.depth - EARLIER_REACH, question.depth - 1)
    )
    lines = [_write_line(turn) for turn in reversed(list(exchange[:EARLIER_TURNS]))]
    ending = [
        Section("earlier", "Earlier questions", take_newest(lines, int(budget * EARLIER_SHARE))),
        Section("action", "Question", [_write_line(question), ANSWER_CUE]),
        write_steering(question),
    ]
    known = describe_knowledge(
        adventure,
        story,
        player,
        subject=question.text,
        beside=[system, essentials, *ending],
        budget_tokens=budget,
    )
    return tuning, Prompt([system], [essentials, *known, *ending], Layout.CLASSIC, budget)


def _write_line(turn: Turn) -> Item:
    if turn.is_action:
        return Item(QUESTION.format(quote(turn.text)))
    return Item(quote(turn.text, paragraphs=True), role="assistant")


@atomic_with_retry
def _store_answer(attempt: Attempt, text: str, prompt: Prompt, call: Finished) -> Turn:
    turn = Turn(
        mode=Turn.Mode.OOC_REPLY,
        speaker=NARRATOR,
        text=text,
        answers=attempt.action,
        player=attempt.player,
        audience=attempt.action.audience,
    )
    log.append(attempts.finish(attempt), [turn])
    store_prompt(turn, prompt, call)
    return turn
