"""Playing an adventure as one of an account's profiles."""

from collections.abc import Iterable, Mapping

from django.db import transaction

from adventures import lifecycle
from adventures.models import Adventure, World
from adventures.sharing import membership
from adventures.world_questions import find_player_name
from personas.models import Profile
from turns import events, players


def asks_name(question: str) -> bool:
    return bool(find_player_name({question: question}))


@transaction.atomic
def start_as(profile: Profile, world: World, answers: Mapping[str, str]) -> Adventure:
    """Begin in a world, with the profile as the answer to who the player is."""
    answers = {**answers, **_answer_name_questions(lifecycle.list_questions(world), profile)}
    adventure = lifecycle.start_adventure(profile.owner, world=world, answers=answers)
    play_as(profile, adventure)
    return adventure


@transaction.atomic
def play_as(profile: Profile, adventure: Adventure) -> None:
    """Copy a profile to its owner's player. Earlier turns keep the old name."""
    player = players.get_player(adventure.pk, user_id=profile.owner_id)
    if adventure.guests.exists():
        membership.require_free_name(adventure, player, profile.name)
        membership.announce_members(adventure)
    if adventure.world and adventure.owner_id == profile.owner_id:
        named = _answer_name_questions(lifecycle.list_questions(adventure.world), profile)
        lifecycle.change_settings(adventure, {"answers": adventure.answers | named})
    for field in Profile.FIELDS:
        setattr(player, field, getattr(profile, field))
    player.save(update_fields=Profile.FIELDS)
    events.announce_cast_change(adventure.pk)


def _answer_name_questions(questions: Iterable[str], profile: Profile) -> dict[str, str]:
    return dict.fromkeys(filter(asks_name, questions), profile.name)
