"""Carry out a request to forget, in the transaction that stores its turn."""

from collections.abc import Collection, Sequence

from django.db.models import Max, QuerySet

from memory import bank
from memory.classifier.labels import Sentence
from memory.models import Command, Memory
from memory.recent_history import is_prose
from memory.requests.parsing import Forgetting, Request, keep_telling
from memory.requests.standing import hold_forgotten
from memory.requests.subjects import Subject
from memory.requests.targets import find_last_told, find_mentions, list_copies, list_latest
from turns.models import Turn

# What else a post says is compared with no more forgotten texts than this.
COMPARED_TEXTS = 20


def forget(
    turn: Turn,
    request: Request,
    asked: Sequence[Memory],
    own: QuerySet[Memory],
    names: Collection[str],
) -> bool:
    """Have those who were `asked` forget, and say whether it was a request after all."""
    if (wish := request.forgetting) is None:
        return False
    texts, is_in_post = _find_texts(turn, wish, own, names, is_command=request.is_command)
    if not (wish.is_sure or texts or is_in_post):
        return False
    everything = own.values_list("mind", "provenance")
    targets = list(everything) if wish.everything else list_copies(texts, own)

    # The request names what it wants gone, so nobody who heard it keeps that part.
    heard = Memory.objects.filter(turn=turn, origin=Memory.Origin.WITNESSED)
    gone = [*sorted(texts)[:COMPARED_TEXTS], *(each.text for each in wish.told if is_in_post)]
    subjects = [Subject.of_request(each.text, names) for each in wish.subjects]
    subjects += [Subject.of_statement(text, names) for text in gone]
    kept = [each for each in request.rest if not (is_in_post and each in wish.told)]
    if rest := _write_rest(kept, subjects, prose=is_prose(turn.mode, turn.speaker)):
        bank.reword_memories(turn.conversation.adventure_id, heard, rest)
    request_ids = [] if rest else list(heard.values_list("provenance", flat=True))

    for memory in asked:
        provenance_ids = [pk for mind_id, pk in targets if mind_id == memory.mind_id]
        found = is_in_post or bool(provenance_ids)
        command = Command.objects.create(memory=memory, kind=Command.Kind.FORGET, found=found)
        hold_forgotten(command, [*provenance_ids, *(request_ids if memory == asked[0] else ())])
    return True


def _find_texts(
    turn: Turn, wish: Forgetting, own: QuerySet[Memory], names: Collection[str], *, is_command: bool
) -> tuple[set[str], bool]:
    """Return the texts that are to go, and whether it is what the post itself told instead."""
    texts = {
        text
        for subject in wish.subjects
        for text in find_mentions(subject, own, names, by_meaning=not is_command)
    }
    if texts or not wish.points_back:
        return texts, False
    if wish.told:
        return set(), True
    here = own.filter(thread__conversation=turn.conversation_id)
    latest = list_latest(here if is_command else here.filter(turn__gt=_find_last_request(turn)))
    if not wish.is_sure:
        last = find_last_told(latest[:1])
    else:
        # An insult or a blunder tells nothing, and may be taken back all the same.
        last = find_last_told(latest) or next(iter(latest), None)
    return {last.text} if last else set(), False


def _find_last_request(turn: Turn) -> int:
    """Return its turn's id. A plea that is repeated must not reach further back each time."""
    earlier = Command.objects.filter(
        kind=Command.Kind.FORGET,
        origin=Command.Origin.POST,
        found=True,
        holds=True,
        memory__turn__conversation=turn.conversation_id,
        memory__player=turn.player_id,
    )
    return earlier.aggregate(last=Max("memory__turn"))["last"] or 0


def _write_rest(sentences: Sequence[Sentence], subjects: Sequence[Subject], *, prose: bool) -> str:
    """Return the sentences on other matters, unless they are only excuses and gestures."""
    kept = [
        each
        for each in sentences
        if not any(subject.is_touched_by(each.text) for subject in subjects)
    ]
    matters = (prose if each.is_action else each.text.endswith(("?", "？")) for each in kept)
    if not (keep_telling(kept) or any(matters)):
        return ""
    action, speech = ("{}", "“{}”") if prose else ("*{}*", "{}")
    return " ".join((action if each.is_action else speech).format(each.text) for each in kept)
