"""Append, undo, redo and edit the turns of a conversation.

Every function that writes needs a transaction and a conversation that came from `lock`.
"""

from collections.abc import Sequence

from django.db import connection
from django.db.models import Exists, F, OuterRef, Q, QuerySet

from accounts.models import Allowance
from prose.messages import gettext_noop
from turns import events, provenance, variables
from turns.errors import Conflict
from turns.models import Attempt, Conversation, StandingDirection, Turn, Variable
from turns.prepared import prepared
from turns.signals import path_changed


def lock(conversation_id: int) -> Conversation:
    """Return the conversation as it is now, and keep other writers out until the commit."""
    # SQLite's write transaction is itself the lock. PostgreSQL needs a statement of its own,
    # because one that waits for a lock still sees other tables as they were before the wait.
    if connection.features.has_select_for_update:
        # With no_key, upkeep can still insert rows that point at the conversation.
        rows = Conversation.objects.select_for_update(no_key=True).filter(pk=conversation_id)
        list(rows.values_list("pk"))
    for conversation in _read_locked(conversation_id):
        return conversation
    raise Conversation.DoesNotExist


@prepared
def _read_locked(conversation_id: int) -> QuerySet[Conversation]:
    writing = Attempt.objects.filter(conversation=conversation_id, status=Attempt.Status.WRITING)
    found = Conversation.objects.filter(pk=conversation_id).select_related("head")
    return found.annotate(  # type: ignore[no-redef]
        may_have_redo=Exists(Turn.objects.filter(conversation=conversation_id, redoable=True)),
        may_be_answering=Exists(writing),
        may_have_token_cap=Exists(Allowance.objects.filter(user__adventures=OuterRef("adventure"))),
        may_have_directions=Exists(StandingDirection.objects.filter(conversation=conversation_id)),
    )


def get_path(conversation: Conversation) -> QuerySet[Turn]:
    return Turn.objects.filter(conversation=conversation, active=True).order_by("depth")


def get_last_action(conversation: Conversation) -> Turn | None:
    return get_path(conversation).filter(mode__in=Turn.ACTION_MODES).last()


def get_last_reply(conversation: Conversation) -> Turn | None:
    """Return the first turn of the answer that ends the path, if an answer does end it."""
    head = conversation.head
    if head is None or head.is_action:
        return None
    while head.answers_id and head.parent and head.parent.answers_id == head.answers_id:
        head = head.parent
    return head


def get_retryable_action(conversation: Conversation) -> Turn | None:
    """Return the action that ends the path, or that the end of the path answers."""
    head = conversation.head
    if head is None:
        return None
    # The character comes along because its reply is written where no query can be made.
    turns = Turn.objects.select_related("character__persona", "character__mind", "player")
    turns = turns.exclude(mode=Turn.Mode.OBSERVED)
    return turns.filter(pk__in=[head.pk if head.is_action else head.answers_id]).first()


def get_alternatives(reply: Turn) -> QuerySet[Turn]:
    """Return the reply and its retries, oldest first, less those with every word erased."""
    rest = Turn.objects.filter(parent=OuterRef("pk"), answers=OuterRef("answers"), erased=False)
    siblings = Turn.objects.filter(
        Q(erased=False) | Exists(rest), parent=reply.parent_id, answers=reply.answers_id
    )
    return siblings.filter(conversation=reply.conversation_id, mode=reply.mode).order_by("pk")


def find_redoable(conversation_id: int) -> list[int]:
    """Return the id of a turn that Redo would bring back, if there is one."""
    undone = Turn.objects.filter(conversation=conversation_id, redoable=True)
    return list(undone.values_list("pk", flat=True)[:1])


def append(conversation: Conversation, turns: Sequence[Turn]) -> None:
    """Store unsaved turns at the end of the path. What was undone can no longer be redone."""
    parent = conversation.head
    for turn in turns:
        turn.conversation = conversation
        turn.depth = parent.depth + 1 if parent else 0
        turn.parent = parent
        turn.save(force_insert=True)
        parent = turn
    variables.store_changes(conversation, turns)
    _close_redo(conversation)
    _move_head(conversation, parent)


def add_alternatives(reply: Turn, others: Sequence[Turn]) -> None:
    """Store unsaved turns beside a reply, off the path, for a player to page to."""
    for turn in others:
        turn.conversation_id, turn.depth, turn.active = reply.conversation_id, reply.depth, False
        turn.parent_id, turn.answers_id = reply.parent_id, reply.answers_id
    Turn.objects.bulk_create(others)
    variables.store_changes(reply.conversation, others)


def undo(conversation: Conversation) -> None:
    """Take back the last action with its replies."""
    action = get_last_action(conversation)
    if action is None:
        raise Conflict(gettext_noop("There is nothing to undo."))
    _deactivate(conversation, action, redoable=True)


def redo(conversation: Conversation) -> None:
    """Bring back the action that was undone last, with the replies that it had."""
    undone = conversation.turns.filter(redoable=True).order_by("depth")
    actions = undone.filter(mode__in=Turn.ACTION_MODES).values_list("depth", flat=True)[:2]
    match list(actions):
        case []:
            raise Conflict(gettext_noop("There is nothing to redo."))
        case [_, next_action_depth]:
            undone = undone.filter(depth__lt=next_action_depth)
    _activate(conversation, list(undone))


def deactivate_reply(conversation: Conversation, reply: Turn) -> None:
    """Take the last answer off the path, to make room for an alternative."""
    _close_redo(conversation)
    _deactivate(conversation, reply, redoable=False)


def reactivate_reply(conversation: Conversation, reply: Turn) -> None:
    """Put a deactivated answer back at the end of the path."""
    answer = [reply]
    while reply.answers_id and (
        rest := answer[-1].children.filter(answers=reply.answers_id).last()
    ):
        answer.append(rest)
    _activate(conversation, answer)


def rewrite(conversation: Conversation, turn: Turn, text: str) -> None:
    """Give a turn new words, or with none leave a tombstone. Later turns stay."""
    printed = set(turn.list_lines(printed=True))
    still_printed = " ".join(str(n) for n, line in enumerate(text.split("\n")) if line in printed)
    Turn.objects.filter(pk=turn.pk).update(
        text=text, printed_lines=still_printed, erased=not text, revision=F("revision") + 1
    )
    turn.refresh_from_db()
    if not text:
        Variable.objects.filter(turn=turn).delete()
    drop_spares(conversation)
    _propagate(conversation, [turn])
    events.announce_change(conversation, turn_id=turn.pk)


def drop_spares(conversation: Conversation) -> None:
    """Have Retry write a new reply, since the unseen candidates came of an outdated prompt."""
    if reply := get_last_reply(conversation):
        get_alternatives(reply).update(spare=False)


def _deactivate(conversation: Conversation, first: Turn, *, redoable: bool) -> None:
    leaving = get_path(conversation).filter(depth__gte=first.depth)
    turns = list(leaving)
    leaving.update(active=False, redoable=redoable)
    conversation.may_have_redo |= redoable
    _move_head(conversation, first.parent)
    _propagate(conversation, turns)


def _activate(conversation: Conversation, turns: Sequence[Turn]) -> None:
    joining = Turn.objects.filter(pk__in=[turn.pk for turn in turns])
    joining.update(active=True, redoable=False, spare=False)
    _move_head(conversation, turns[-1])
    _propagate(conversation, turns)


def _propagate(conversation: Conversation, turns: Sequence[Turn]) -> None:
    provenance.follow_turns(turns)
    path_changed.send(Turn, conversation=conversation, turns=turns)


def _close_redo(conversation: Conversation) -> None:
    if conversation.may_have_redo:
        Turn.objects.filter(conversation=conversation, redoable=True).update(redoable=False)


def _move_head(conversation: Conversation, head: Turn | None) -> None:
    conversation.head = head
    conversation.save(update_fields=["head"])
    events.announce_change(conversation)
