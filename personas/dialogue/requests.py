"""Read a player's post before its transaction opens, and carry out its request inside it."""

from collections.abc import Callable, Sequence

from memory import bank
from memory.models import Memory
from memory.recent_history import is_prose
from memory.requests import targets
from memory.requests.forgetting import forget
from memory.requests.parsing import Request, read_request
from memory.requests.remembering import remember, remember_awaited
from memory.scope import Scope
from memory.witnessing import find_witnessed
from personas import temperament
from personas.models import Character
from prose.addressee import list_addressees
from turns.models import Player, Turn

_SPEAKING_MODES = (Turn.Mode.SAY, Turn.Mode.WHISPER, Turn.Mode.DO)


def read_post(mode: str, text: str, player: Player) -> Request | None:
    """Return a post's request, and classify all that storing it will ask about.

    The classifier keeps its answers, so that SQLite's one writer never waits for the embedder.
    """
    if mode not in _SPEAKING_MODES:
        return None
    heard = find_witnessed(Turn(mode=mode, text=text, speaker=str(player)), is_narrator=False)
    prose = is_prose(mode, str(player))
    temperament.rate_warmth(heard, is_prose=prose)
    if request := read_request(heard, is_prose=prose):
        _read_history(request, player)
    return request


def carry_out(
    request: Request | None,
    turn: Turn,
    memories: Sequence[Memory],
    present: Sequence[Character],
    find_scope: Callable[[Character], Scope],
    *,
    to: Character | None = None,
) -> None:
    """Have those who are named obey, or else all who heard. `memories` are those of the turn."""
    turn.may_have_commands = False
    # A post that is held for a moderator asks nothing.
    heard = {memory.mind_id: memory for memory in memories if memory.valid}
    hearers = [character for character in present if character.mind_id in heard]
    if request is None:
        if turn.mode in _SPEAKING_MODES:
            awaited = [remember_awaited(turn, heard[each.mind_id]) for each in hearers]
            turn.may_have_commands = any(awaited)
        return

    names = {each.persona.slug: each.persona.name for each in hearers}
    named = [] if request.is_command else list_addressees(turn.text, names)
    asked = [each for each in hearers if each.persona.slug in named or each == to] or hearers
    scopes = [find_scope(each) for each in asked]
    if request.is_command and not hearers:
        scopes = [Scope(mind_id) for mind_id in heard]  # Only the narrator is there.
    if not scopes:
        return
    turn.may_have_commands = True
    own, theirs = targets.get_own_words(turn, scopes), [heard[each.mind_id] for each in scopes]
    forget(turn, request, theirs, own, [*names.values(), turn.speaker])
    if wish := request.remembering:
        if request.is_command and wish.told:
            witnessed = Memory.objects.filter(pk__in=[memory.pk for memory in heard.values()])
            bank.reword_memories(turn.conversation.adventure_id, witnessed, request.words)
        remember(turn, wish, theirs, own)


def _read_history(request: Request, player: Player) -> None:
    """Look among all of the player's words for what the request means, only to fill the caches."""
    own = targets.keep_words_of(player.pk, Memory.objects.filter(player=player, valid=True))
    if any(wish and wish.points_back for wish in (request.forgetting, request.remembering)):
        targets.find_last_told(targets.list_latest(own))
    for subject in request.forgetting.subjects if request.forgetting else ():
        targets.find_mentions(subject, own, [str(player)], by_meaning=not request.is_command)
