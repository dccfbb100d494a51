"""Help a player with their turn: three suggestions, or a post written for them.

Both go only by what the player knows. Nothing is stored but the count of tokens.
"""

from dataclasses import dataclass, replace

import regex

from adventures.models import Adventure
from adventures.play.model_settings import choose_tuning
from adventures.play.player_knowledge import describe_knowledge
from adventures.state.reply_tags import hide_tags
from inference.budget import PromptTooLong
from inference.calls import collect
from inference.interface import Failure, Finished, LanguageModel, ModelError, Request
from inference.models import load_choice_once
from inference.prompts import Prompt, Section
from personas.cast import list_names
from prose.cleaning import clean_text
from prose.lists import read_list, unwrap
from prose.messages import gettext_noop
from prose.quoting import quote, quote_name
from prose.sentences import trim_to_sentences
from turns import limits, usage
from turns.database import run_in_db_thread
from turns.errors import Invalid, Unavailable
from turns.models import Conversation, Player, Turn
from turns.models.log import NARRATOR
from turns.players import UNSTORED_ID
from turns.replies.generation_settings import Layout
from turns.replies.labels_and_tags import Labels
from turns.replies.refusals import find_refusal

PURPOSE = "suggestion"
SUGGESTIONS = 3
# The player waits for these, and the last few turns matter most.
CONTEXT_TOKENS = 3_000
REPLY_TOKENS = 300
SMALL_REPLY_TOKENS = 120
NOTES_LENGTH = 2_000

INSTRUCTIONS = (
    "You help the player of an interactive story to write their next turn. Write only for the "
    "player's own character, and never what anyone else says or does in answer. Go only by what "
    "is written here. Write in the language of the story, and in the manner of the player's turns."
)
WANTED: dict[str, str] = {
    Turn.Mode.DO: "what {name} does next, in the first person",
    Turn.Mode.SAY: "what {name} says next, in their own words",
    Turn.Mode.WHISPER: "what {name} whispers next, in their own words",
    Turn.Mode.STORY: "what happens next, as narration",
}
SUGGEST = (
    "[Suggest three different ideas for {wanted}. Answer with a numbered list of three lines and "
    "nothing else. Each is one short sentence, in the language of the story.]"
)
WRITE = (
    "[Write {wanted}. Answer with only that: one short paragraph, in the language of the story.]"
)
EXPAND = "[The player has begun it. Keep their meaning, and write it out in full: {notes}]"


@dataclass(frozen=True)
class Seat:
    """A player in a conversation, and the mode in which they are about to write."""

    adventure: Adventure
    conversation: Conversation
    player: Player
    # By default Do in the story, and Say in a chat.
    mode: str | None = None

    def describe_wanted(self) -> str:
        is_story = self.conversation.kind == Conversation.Kind.STORY
        mode = self.mode or (Turn.Mode.DO if is_story else Turn.Mode.SAY)
        return WANTED[mode].format(name=quote_name(self.player))


async def suggest_actions(seat: Seat) -> list[str]:
    """Return three things that the player could send, or fewer if the model gave fewer."""
    call = await _ask(seat, SUGGEST.format(wanted=seat.describe_wanted()))
    entries = read_list(clean_text(hide_tags(call.text)))
    if call.cut_off and len(entries) > 1:
        entries.pop()
    entries = [_drop_own_label(entry, seat.player) for entry in entries]
    if not (entries := [entry for entry in entries if entry and not find_refusal(f"{entry}\n")]):
        raise Unavailable(Failure.EMPTY, gettext_noop("The model suggested nothing. Try again."))
    return entries[:SUGGESTIONS]


async def write_post(seat: Seat, notes: str = "") -> str:
    """Return a post for the player to edit or send, made from their `notes` if they have any."""
    task = [WRITE.format(wanted=seat.describe_wanted())]
    if notes := quote(notes):
        task.append(EXPAND.format(notes=notes))
    call = await _ask(seat, "\n".join(task), subject=notes)
    others = [NARRATOR, *await run_in_db_thread(list_names, seat.adventure.pk)]
    written = _drop_own_label(clean_text(hide_tags(call.text)).strip(), seat.player)
    text = Labels(str(seat.player), others).read_own_part(written).text.strip()
    if call.cut_off:
        text = trim_to_sentences(text) or text
    if not text or find_refusal(f"{text}\n"):
        raise Unavailable(
            Failure.EMPTY, gettext_noop("The model wrote nothing for you. Try again.")
        )
    return unwrap(text)


async def _ask(seat: Seat, task: str, subject: str = "") -> Finished:
    model, request = await run_in_db_thread(_prepare, seat, task, subject)
    try:
        call = await collect(model, request)
    except ModelError as error:
        raise Unavailable(error.failure, str(error)) from error
    player_id = None if seat.player.pk == UNSTORED_ID else seat.player.pk
    await run_in_db_thread(
        usage.record_calls, seat.adventure.pk, [call], purpose=PURPOSE, player_id=player_id
    )
    return call


@load_choice_once()
def _prepare(seat: Seat, task: str, subject: str) -> tuple[LanguageModel, Request]:
    limits.admit_help(seat.player)
    tuning = choose_tuning(seat.adventure)
    tuning = replace(tuning, context_tokens=min(tuning.context_tokens, CONTEXT_TOKENS))
    tuning = tuning.fit(SMALL_REPLY_TOKENS if tuning.model.small else REPLY_TOKENS)
    system = Section.of_text("instructions", "AI instructions", INSTRUCTIONS)
    ending = Section.of_text("action", "Your text", task)
    try:
        known = describe_knowledge(
            seat.adventure,
            seat.conversation,
            seat.player,
            subject=subject,
            beside=[system, ending],
            budget_tokens=tuning.context_tokens,
        )
    except PromptTooLong as error:
        raise Invalid("text", str(error)) from error
    prompt = Prompt([system], [*known, ending], Layout.CLASSIC, tuning.context_tokens)
    return tuning.model, tuning.build_request(prompt)


def _drop_own_label(text: str, player: Player) -> str:
    """A model copies how the player's turns look in its prompt, as in `> Ana (to Bram): Hello`."""
    label = rf"\A(?:> ?)?(?:{regex.escape(quote_name(player))}(?: \([^()]*\))?[:：]\s*)?"
    return unwrap(regex.sub(label, "", text))
