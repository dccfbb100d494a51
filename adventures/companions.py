"""The characters and private chats that a user's library offers, and the way into one."""

from django.db import transaction
from django.db.models import Case, F, QuerySet, When

from accounts.models import User
from adventures import access, lifecycle, profiles
from adventures.models import Adventure, World
from personas.cast import get_character
from personas.dialogue.chat_messages import open_chat
from personas.models import Persona
from turns.audience import for_player
from turns.models import Conversation, Player


def get_listed_personas(user: User) -> QuerySet[Persona]:
    """Return the cast of every listed world, first those whose world is a chat with them."""
    return (
        Persona.objects.filter(world__in=access.get_listed_worlds(user))
        .annotate(version=F("portrait__version"), world_name=F("world__name"))
        .annotate(is_companion=Case(When(world__chat_with=F("pk"), then=True), default=False))
        .only("name")
        .order_by("-is_companion", "name", "pk")
    )


def get_recent_chats(user: User) -> QuerySet[Conversation]:
    """Return the user's own private chats that have begun, the last one spoken in first."""
    players = Player.objects.filter(user=user).values_list("pk", flat=True)
    chats = Conversation.objects.filter(
        kind=Conversation.Kind.PRIVATE,
        adventure__in=access.get_playable_adventures(user),
        audience__in=[for_player(pk) for pk in players],
        head__isnull=False,
    )
    return chats.annotate(
        persona_id=F("character__persona"),
        slug=F("character__persona__slug"),
        name=F("character__persona__name"),
        version=F("character__persona__portrait__version"),
        adventure_name=F("adventure__name"),
        at=F("head__at"),
    ).order_by("-at", "-pk")


@transaction.atomic
def enter_chat(user: User, world: World, persona: Persona) -> Adventure:
    """Return the adventure of the user's latest chat with a persona, beginning one if need be.

    A first chat joins the user's latest adventure in that world, where the character may know them.
    """
    # Two quick taps take turns, so that the second finds what the first began.
    User.objects.select_for_update(no_key=True).get(pk=user.pk)
    if chat := get_recent_chats(user).filter(character__persona=persona).first():
        return chat.adventure
    played = access.get_owned_adventures(user).filter(world=world).order_by("played_at").last()
    adventure = played or _start_unasked(user, world)
    open_chat(get_character(adventure.pk, persona.slug), access.get_acting_player(user, adventure))
    return adventure


def _start_unasked(user: User, world: World) -> Adventure:
    """Begin as the user's first profile, or else under the account's name."""
    if profile := user.profiles.order_by("pk").first():
        return profiles.start_as(profile, world, {})
    asked = filter(profiles.asks_name, [*lifecycle.list_questions(world), lifecycle.NAME_QUESTION])
    answers = dict.fromkeys(asked, user.get_short_name() or user.get_username())
    return lifecycle.start_adventure(user, world=world, answers=answers)
