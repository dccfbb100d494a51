"""Portraits, sprites and backdrops, for those who may play with them."""

from typing import Any, cast

from django.contrib.auth.decorators import login_required
from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.utils.cache import patch_cache_control

from accounts.models import User
from adventures import access
from adventures.models import Backdrop
from personas.models import Portrait, Sprite
from personas.portraits import CONTENT_TYPE

CACHE_SECONDS = 365 * 24 * 60 * 60


@login_required
def show_portrait(request: HttpRequest, persona_id: int, version: str) -> HttpResponse:
    return _serve(Portrait.objects.filter(_reach_persona(request), persona=persona_id), version)


@login_required
def show_sprite(request: HttpRequest, pk: int, version: str) -> HttpResponse:
    return _serve(Sprite.objects.filter(_reach_persona(request), pk=pk), version)


@login_required
def show_backdrop(request: HttpRequest, pk: int, version: str) -> HttpResponse:
    return _serve(Backdrop.objects.filter(_reach_world(request, "world"), pk=pk), version)


def _reach_world(request: HttpRequest, path: str) -> Q:
    user = cast(User, request.user)
    # A world that has gone back to draft can still be played by those who began in it.
    begun = access.get_playable_adventures(user).values("world")
    return Q((f"{path}__in", access.get_playable_worlds(user))) | Q((f"{path}__in", begun))


def _reach_persona(request: HttpRequest) -> Q:
    adventures = access.get_playable_adventures(cast(User, request.user))
    return _reach_world(request, "persona__world") | Q(persona__adventure__in=adventures)


def _serve(pictures: QuerySet[Any], version: str) -> HttpResponse:
    """A new picture has a new address, so the browser may keep this one."""
    picture = get_object_or_404(pictures, version=version)
    response = HttpResponse(bytes(picture.image), content_type=CONTENT_TYPE)
    patch_cache_control(response, private=True, max_age=CACHE_SECONDS, immutable=True)
    return response
