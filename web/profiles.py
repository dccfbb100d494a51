"""The pages on which a player keeps their profiles."""

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext
from django.views.decorators.http import require_POST

from accounts.submissions import submit_once
from personas.models import Profile
from web.forms import ProfileForm
from web.views import get_user


@login_required
@submit_once
def edit_profiles(request: HttpRequest, profile_id: int | None = None) -> HttpResponse:
    """List the profiles, above a form for one of them or for a new one."""
    user = get_user(request)
    profile = Profile(owner=user)
    if profile_id is not None:
        profile = get_object_or_404(user.profiles, pk=profile_id)
    form = ProfileForm(
        request.POST if request.method == "POST" else None, instance=profile, label_suffix=""
    )
    if form.is_valid():
        messages.success(request, gettext("Saved “%(name)s”.") % {"name": form.save().name})
        return redirect("profiles")
    context = {"profiles": user.profiles.all(), "form": form}
    return render(request, "adventures/profiles.html", context)


@login_required
@require_POST
def delete_profile(request: HttpRequest, profile_id: int) -> HttpResponse:
    profile = get_object_or_404(get_user(request).profiles, pk=profile_id)
    profile.delete()
    messages.success(request, gettext("Deleted “%(name)s”.") % {"name": profile.name})
    return redirect("profiles")
