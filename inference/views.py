from asgiref.sync import async_to_sync
from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext
from django.views.decorators.cache import never_cache
from django.views.decorators.debug import sensitive_post_parameters, sensitive_variables

from inference.calls import try_model
from inference.choice import describe_story_model, forget_servers, get_story_model, get_upkeep_model
from inference.embedding.choice import describe_embedder
from inference.forms import ModelChoiceForm
from inference.models import ModelChoice
from inference.signals import model_settings_saved
from prose.messages import translate


@sensitive_post_parameters()
@sensitive_variables()
@never_cache
@login_required
def edit_model_settings(request: HttpRequest) -> HttpResponse:
    if not request.user.is_superuser:
        raise PermissionDenied
    data = request.POST if request.method == "POST" else None
    form = ModelChoiceForm(data, choice=ModelChoice.load())
    if form.is_valid():
        choice = form.build_choice()
        # Saved even if the test fails, since the page can't hand a typed key back for a new try.
        choice.save()
        model_settings_saved.send(ModelChoice, user=request.user)
        forget_servers()
        messages.success(request, gettext("The model settings are saved."))
        if "test" in request.POST:
            _report_trials(request, choice)
        return redirect("model-settings")

    context = {
        "form": form,
        "story": describe_story_model(),
        "upkeep": get_upkeep_model(),
        "recall": describe_embedder(),
    }
    return render(request, "inference/model_settings.html", context)


def _report_trials(request: HttpRequest, choice: ModelChoice) -> None:
    story, upkeep = get_story_model(choice), get_upkeep_model(choice)
    models = {gettext("Story model: %(verdict)s"): story}
    if upkeep and upkeep.name != story.name:
        models[gettext("Upkeep model: %(verdict)s")] = upkeep
    for report, model in models.items():
        verdict = async_to_sync(try_model)(model)
        level = messages.ERROR if verdict.has_failed else messages.SUCCESS
        messages.add_message(
            request, level, report % {"verdict": translate(verdict.message, gettext)}
        )
