from django.contrib.auth.decorators import login_required
from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.utils.cache import patch_cache_control

from adventures import access
from adventures.pages.views import get_user
from personas.models import Portrait
from personas.portraits import CONTENT_TYPE

CACHE_SECONDS = 365 * 24 * 60 * 60


@login_required
def show_portrait(request: HttpRequest, persona_id: int, version: str) -> HttpResponse:
    """Serve a portrait to those who may play with it. A new picture has a new address."""
    user = get_user(request)
    adventures = access.get_playable_adventures(user)
    reachable = Portrait.objects.filter(
        Q(persona__world__in=access.get_playable_worlds(user))
        # A world that has gone back to draft can still be played by those who began in it.
        | Q(persona__world__in=adventures.values("world"))
        | Q(persona__adventure__in=adventures)
    )
    portrait = get_object_or_404(reachable, persona=persona_id, version=version)
    response = HttpResponse(bytes(portrait.image), content_type=CONTENT_TYPE)
    patch_cache_control(response, private=True, max_age=CACHE_SECONDS, immutable=True)
    return response
