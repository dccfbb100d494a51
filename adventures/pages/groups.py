from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.csrf import ensure_csrf_cookie

from adventures import access
from adventures.groups.membership import get_chat
from adventures.pages.views import get_user


@login_required
@ensure_csrf_cookie
def show_group(request: HttpRequest, adventure_id: str, group: str) -> HttpResponse:
    """The play page, turned to a group chat."""
    user = get_user(request)
    adventure = access.get_playable_adventure(user, adventure_id)
    chat = get_chat(access.get_acting_player(user, adventure), group)
    return render(request, "adventures/play.html", {"adventure": adventure, "group_chat": chat})
