"""Showing a reply to a reader who can't have text taken back, as in OpenAI's protocol."""

from collections.abc import Callable

from inference.interface import LanguageModel, Request
from prose.sentences import find_sentence_ends
from turns.replies.attempts import ReplyFailed
from turns.replies.drafting import Draft, Preview, write_draft
from turns.replies.live import LiveReply

STARTED_OVER = "started_over"

# The models whose last reply started over. One that reasons without an opening tag does so
# every time, so nothing of theirs is shown early until a reply comes straight through.
_starting_over: set[str] = set()


class StartedOver(ReplyFailed):
    def __init__(self) -> None:
        super().__init__(
            STARTED_OVER,
            "The model started its reply over after part of it had been sent. That part is void, "
            "and no reply was stored. Send the message again.",
        )


async def write_settled_draft(
    model: LanguageModel,
    request: Request,
    live: LiveReply,
    preview: Preview,
    measure_settled: Callable[[str], int],
) -> Draft:
    """Like `write_draft`, but what is shown only grows, by the sentences that are settled."""
    shows_early = model.name not in _starting_over

    def preview_settled(written: str) -> tuple[str, bool]:
        text, over = preview(written)
        if not text.startswith(live.text):
            return live.text, over or not live.text.startswith(text)
        if not shows_early or max(find_sentence_ends(text), default=0) <= len(live.text):
            return live.text, over
        return text[: max(len(live.text), measure_settled(text))], over

    draft = await write_draft(model, request, live, preview_settled)
    if draft.started_over:
        _starting_over.add(model.name)
    else:
        _starting_over.discard(model.name)
    return draft
