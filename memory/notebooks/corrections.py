"""Match a denial, or an "I meant…", to the earlier notebook line that it corrects."""

from dataclasses import replace

import regex
from django.db.models import Q

from memory.models import Note, Notebook
from memory.notebooks.selectors import FACTS, keep_current
from memory.notebooks.storage import Draft
from memory.recall.terms import find_terms
from prose.sentences import split_sentences

_WORDS = r"[\w'’-]+(?: [\w'’-]+){0,2}"
_OOPS = r"(?:(?:no|wait|sorry|oops|actually|oh|er|um)\b[\s,.…—-]*+)"
_SWAP = regex.compile(
    rf"(?i)(?:{_OOPS}*+(?:I mean[t]?|make that) |{_OOPS}++(?:it['’]s |it is )?(?!not\b))"
    rf"(?P<right>{_WORDS}),? not (?P<wrong>{_WORDS})[.!]*"
    rf"|{_OOPS}++not (?P<wrong>{_WORDS})(?:, | but |, but )(?:I mean[t]? )?(?P<right>{_WORDS})[.!]*"
)


def find_swaps(text: str) -> list[tuple[str, str]]:
    """Return the wrong and the right words of each "Sorry, I meant Anna, not Ana"."""
    matches = map(_SWAP.fullmatch, split_sentences(text))
    return [(match["wrong"], match["right"]) for match in matches if match]


def resolve_correction(thread_id: int, draft: Draft) -> Draft | None:
    """Give a correction the topic of the line that it denies, so that it supersedes that line.

    A draft with no topic only swaps words in that line, so without such a line return None.
    """
    if not draft.denies:
        return draft
    denied = _find_denied(thread_id, draft)
    if draft.topic:
        return replace(draft, topic=denied.topic) if denied else draft
    if denied is None:
        return None
    wrong = regex.compile(rf"(?i)(?<!\w){regex.escape(draft.denies)}(?!\w)")
    if (text := wrong.sub(lambda _: draft.text, denied.text)) == denied.text:
        return None
    return replace(
        draft,
        notebook=Notebook(denied.notebook),
        text=text,
        topic=denied.topic,
        importance=denied.importance,
        asked=denied.asked,
        rests_on=[denied],
    )


def _find_denied(thread_id: int, draft: Draft) -> Note | None:
    if not (terms := find_terms(draft.denies)):
        return None
    notebooks = FACTS if draft.player_id else Q(notebook=Notebook.SELF)
    earlier = Note.objects.filter(
        notebooks, thread=thread_id, player=draft.player_id, memory__lt=draft.sources[-1].id
    )
    return (
        keep_current(earlier)
        .filter(*(Q(terms__contains=f" {term} ") for term in terms))
        .filter(topic__startswith=draft.topic.partition(" ")[0])
        .select_related("provenance")
        .order_by("memory", "pk")
        .last()
    )
