"""Hold adventures that were imported before the site had an owner, then hand them over."""

from django.contrib.auth.hashers import make_password
from django.db import transaction

from accounts.models import User
from adventures.models import Adventure, World
from turns.models import Player

# No form accepts this name, so nobody can take it.
KEEPER_NAME = "(unclaimed imports)"


def choose_owner(importer: User | None, world: World) -> User:
    """Return the importer, or at the command line the world's owner, the site's, or a stand-in."""
    superusers = User.objects.filter(is_superuser=True, is_active=True).order_by("pk")
    owner = importer or world.owner or superusers.first()
    locked_out = {"is_active": False, "password": make_password(None)}
    return owner or User.objects.get_or_create(username=KEEPER_NAME, defaults=locked_out)[0]


@transaction.atomic
def claim_adventures(owner: User) -> None:
    if keeper := User.objects.filter(username=KEEPER_NAME, is_active=False).first():
        Adventure.objects.filter(owner=keeper).update(owner=owner)
        Player.objects.filter(user=keeper).update(user=owner)
        keeper.delete()
