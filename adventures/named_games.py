"""Find or make the world and the adventure that a game knows by one name."""

from django.db import IntegrityError, transaction
from django.shortcuts import get_object_or_404

from accounts.models import User
from adventures import access
from adventures.authoring.duplication import choose_world_slug
from adventures.lifecycle import start_adventure
from adventures.models import Adventure, NamedGame, World


def open_game(user: User, name: str) -> tuple[World, Adventure]:
    """Return the same two at every call, from any process. One that was deleted is made anew."""
    try:
        return _open(user, name)
    except IntegrityError:
        return _open(user, name)  # Another account took the world's slug meanwhile.


@transaction.atomic
def _open(user: User, name: str) -> tuple[World, Adventure]:
    User.objects.select_for_update(no_key=True).get(pk=user.pk)
    game = NamedGame.objects.filter(owner=user, name=name, world__deleted=False).first()
    world = game.world if game else World.objects.filter(owner=user, slug=name).first()
    if world is None:
        access.require_world_maker(user)
        is_taken = World.with_hidden.filter(slug=name).exists()
        slug = choose_world_slug(name) if is_taken else name
        world = World.objects.create(owner=user, slug=slug, name=name)
    world = get_object_or_404(access.get_playable_worlds(user), pk=world.pk)
    if game and game.adventure and not game.adventure.hidden:
        return world, game.adventure
    adventure = start_adventure(user, world=world)
    NamedGame.objects.update_or_create(
        owner=user, name=name, defaults={"world": world, "adventure": adventure}
    )
    return world, adventure
