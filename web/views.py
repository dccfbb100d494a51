"""The library and the play page. Once open, the play page talks to the APIs."""

from typing import cast
from uuid import UUID

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext
from django.views.decorators.csrf import ensure_csrf_cookie
from django.views.decorators.http import require_POST

from accounts.models import User
from accounts.submissions import submit_once
from adventures import access, companions, lifecycle, profiles
from adventures.group_chats.membership import get_chat
from adventures.search import search_adventures
from inference.choice import describe_story_model
from personas.cast import get_personas
from personas.models import Persona
from turns.errors import Refused
from web.forms import PremiseForm, QuestionsForm, RenameForm, SearchForm

ADVENTURES_PER_PAGE = 12
CHATS_SHOWN = 6
CHARACTERS_PER_PAGE = 12


@login_required
def show_library(request: HttpRequest) -> HttpResponse:
    user = get_user(request)
    adventures = access.get_playable_adventures(user).select_related("world")
    search = SearchForm(request.GET)
    if search.is_valid() and search.cleaned_data["q"]:
        adventures = search_adventures(adventures, search.cleaned_data["q"], user)
    pages = Paginator(adventures.order_by("-played_at", "pk"), ADVENTURES_PER_PAGE)
    characters = Paginator(companions.get_listed_personas(user), CHARACTERS_PER_PAGE)
    context = {
        "chats": companions.get_recent_chats(user)[:CHATS_SHOWN],
        "characters": characters.get_page(request.GET.get("characters")),
        "page": pages.get_page(request.GET.get("page")),
        "search": search,
        "worlds": access.get_listed_worlds(user).order_by("name"),
        "import_worlds": access.get_editable_worlds(user).only("slug", "name"),
        "premise_form": PremiseForm(),
        "model": describe_story_model(),
    }
    return render(request, "adventures/library.html", context)


@login_required
@submit_once
def start_world(request: HttpRequest, slug: str) -> HttpResponse:
    user = get_user(request)
    world = get_object_or_404(access.get_playable_worlds(user), slug=slug)
    form = QuestionsForm(
        request.POST if request.method == "POST" else None,
        questions=lifecycle.list_questions(world),
        profiles=user.profiles.all(),
    )
    if form.is_valid():
        try:
            if profile := form.cleaned_data.get("profile"):
                adventure = profiles.start_as(profile, world, form.get_answers())
            else:
                adventure = lifecycle.start_adventure(user, world=world, answers=form.get_answers())
        except Refused as refusal:
            form.add_error(None, gettext(str(refusal)))
        else:
            return redirect("play", adventure.pk)
    return render(request, "adventures/start_world.html", {"world": world, "form": form})


@login_required
@require_POST
def start_chat(request: HttpRequest, persona_id: int) -> HttpResponse:
    """Go into the private chat with a character, whether or not it has begun."""
    user = get_user(request)
    persona = get_object_or_404(Persona, pk=persona_id)
    world = get_object_or_404(access.get_playable_worlds(user), pk=persona.world_id)
    try:
        adventure = companions.enter_chat(user, world, persona)
    except Refused as refusal:
        messages.error(request, gettext(str(refusal)))
        return redirect("library")
    return redirect("chat", adventure.pk, persona.slug)


@login_required
@submit_once
def start_premise(request: HttpRequest) -> HttpResponse:
    form = PremiseForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        try:
            adventure = lifecycle.start_adventure(
                get_user(request), premise=form.cleaned_data["premise"]
            )
        except Refused as refusal:
            form.add_error(None, gettext(str(refusal)))
        else:
            return redirect("play", adventure.pk)
    return render(request, "adventures/start_premise.html", {"form": form})


@login_required
@ensure_csrf_cookie
def play(request: HttpRequest, adventure_id: UUID) -> HttpResponse:
    adventure = access.get_playable_adventure(get_user(request), adventure_id)
    npc = "" if "story" in request.GET else adventure.opens_with
    if npc and get_personas(adventure.pk).filter(slug=npc).exists():
        return redirect("chat", adventure.pk, npc)
    return render(request, "adventures/play.html", {"adventure": adventure})


@login_required
@ensure_csrf_cookie
def chat(request: HttpRequest, adventure_id: str, npc: str) -> HttpResponse:
    """Show the play page for a private chat with one character."""
    adventure = access.get_playable_adventure(get_user(request), adventure_id)
    persona = get_object_or_404(get_personas(adventure.pk).filter(slug=npc)[:1])
    return render(request, "adventures/play.html", {"adventure": adventure, "persona": persona})


@login_required
def rename(request: HttpRequest, adventure_id: UUID) -> HttpResponse:
    adventure = get_object_or_404(access.get_owned_adventures(get_user(request)), pk=adventure_id)
    form = RenameForm(
        request.POST if request.method == "POST" else None, initial={"name": adventure.name}
    )
    if form.is_valid():
        try:
            lifecycle.rename_adventure(adventure, form.cleaned_data["name"])
        except Refused as refusal:
            form.add_error(None, gettext(str(refusal)))
        else:
            return redirect("library")
    return render(request, "adventures/rename.html", {"adventure": adventure, "form": form})


@login_required
def delete(request: HttpRequest, adventure_id: UUID) -> HttpResponse:
    adventure = get_object_or_404(access.get_owned_adventures(get_user(request)), pk=adventure_id)
    if request.method != "POST":
        return render(request, "adventures/delete.html", {"adventure": adventure})
    try:
        lifecycle.delete_adventure(adventure)
    except Refused as refusal:
        messages.error(request, gettext(str(refusal)))
    else:
        messages.success(request, gettext("Deleted “%(name)s”.") % {"name": adventure.name})
    return redirect("library")


def get_user(request: HttpRequest) -> User:
    """Return the account that `login_required` let in."""
    return cast(User, request.user)


@login_required
@ensure_csrf_cookie
def show_group(request: HttpRequest, adventure_id: str, group: str) -> HttpResponse:
    """Show the play page for a group chat."""
    user = get_user(request)
    adventure = access.get_playable_adventure(user, adventure_id)
    chat = get_chat(access.get_reading_player(user, adventure), group)
    return render(request, "adventures/play.html", {"adventure": adventure, "group_chat": chat})
