"""Search the library by name, world, or words of the story as they read on the page."""

from django.db.models import CharField, Exists, OuterRef, Q, QuerySet, Value
from django.db.models.functions import Cast, Concat

from accounts.models import User
from adventures.models import Adventure
from turns.audience import EVERYONE, GROUP_PREFIX, PLAYER_PREFIX
from turns.models import Group, Player, Turn
from turns.player_text import list_typed_words


def search_adventures(
    adventures: QuerySet[Adventure], text: str, user: User | None = None
) -> QuerySet[Adventure]:
    """Search what everyone may read, and the `user`'s own whispers and chats."""
    readable = Q(audience=EVERYONE)
    if user:
        readable |= _match_audience(PLAYER_PREFIX, Player.objects.filter(user=user))
        readable |= _match_audience(GROUP_PREFIX, Group.objects.filter(members__user=user))
    turns = Turn.objects.filter(
        readable, _match_words(text), conversation__adventure=OuterRef("pk"), active=True
    )
    return adventures.filter(
        Q(name__icontains=text) | Q(world__name__icontains=text) | Exists(turns)
    )


def _match_audience(prefix: str, rows: QuerySet[Player] | QuerySet[Group]) -> Q:
    named = rows.annotate(key=Concat(Value(prefix), Cast("pk", CharField())))
    return Q(audience__in=named.values("key"))


def _match_words(text: str) -> Q:
    """An action is stored as it was typed, so "You open your bag" has to find "open my bag"."""
    typed = [Q(text__icontains=w) | Q(addressee__icontains=w) for w in list_typed_words(text)]
    phrased = Q(*typed, mode__in=(Turn.Mode.DO, Turn.Mode.SAY, Turn.Mode.WHISPER))
    return Q(text__icontains=text) | (phrased if typed else Q())
