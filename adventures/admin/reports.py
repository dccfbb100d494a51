"""The moderators' queue, and the watch lists that feed it."""

from typing import Any, cast

from django import forms
from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest
from django.template.defaultfilters import truncatechars
from unfold import widgets
from unfold.admin import ModelAdmin
from unfold.decorators import display
from unfold.forms import ActionForm

from accounts.models import User
from adventures import access
from adventures.models import Report, WatchList
from adventures.moderation.models import REASON_LENGTH
from adventures.moderation.reports import queue, watching
from personas.models.personas import split_lines

EXCERPT_CHARACTERS = 160
EVERY_STATUS = "all"
Status = Report.Status


class StaffAdmin(ModelAdmin):
    """Rows to read and change, but not to add or delete. `get_queryset` says whose they are."""

    def has_module_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return request.user.is_staff

    has_view_permission = has_change_permission = has_module_permission

    def has_add_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    has_delete_permission = has_add_permission


def ask_why(label: str) -> forms.CharField:
    widget = widgets.UnfoldAdminTextInputWidget(
        {"placeholder": "Why, for the audit log", "aria-label": "Why"}
    )
    return forms.CharField(label=label, required=False, max_length=REASON_LENGTH, widget=widget)


class BulkDecisionForm(ActionForm):
    why = ask_why("")


class DecisionForm(forms.ModelForm):
    decision = forms.ChoiceField(
        choices=[
            (Status.APPROVED, "Approve: it may enter prompts and spread"),
            (Status.REJECTED, "Reject: every mind forgets it"),
        ],
        widget=widgets.UnfoldAdminRadioSelectWidget,
    )
    why = ask_why("Why")


class StatusFilter(admin.SimpleListFilter):
    """Shows what is waiting, unless asked otherwise."""

    title = parameter_name = "status"

    def lookups(self, request: HttpRequest, model_admin: Any) -> Any:
        return [*Status.choices, (EVERY_STATUS, "All")]

    def value(self) -> str:
        return super().value() or Status.WAITING

    def choices(self, changelist: Any) -> Any:
        _no_choice, *choices = super().choices(changelist)
        return choices

    def queryset(self, request: HttpRequest, queryset: QuerySet[Report]) -> QuerySet[Report]:
        return queryset if self.value() == EVERY_STATUS else queryset.filter(status=self.value())


@admin.register(Report)
class ReportAdmin(StaffAdmin):
    form = DecisionForm
    action_form = BulkDecisionForm
    actions = ("approve", "reject")
    list_display = ("excerpt", "cause", "world", "player", "at", "standing")
    list_filter = (StatusFilter, "kind", ("adventure__world", admin.RelatedOnlyFieldListFilter))
    search_fields = ("reason", "turn__text", "adventure__name")
    ordering = ("pk",)
    readonly_fields = ("held_text", "cause", "story", "world", "player", "at", "decided")
    fieldsets = ((None, {"fields": readonly_fields}), ("Decision", {"fields": ("decision", "why")}))

    def get_queryset(self, request: HttpRequest) -> QuerySet[Report]:
        return queue.get_queue(cast(User, request.user))

    @display(description="What is held")
    def held_text(self, report: Any) -> str:
        return ": ".join(filter(None, [report.speaker, report.text or "(erased)"]))

    @display(description="What is held")
    def excerpt(self, report: Report) -> str:
        return truncatechars(self.held_text(report), EXCERPT_CHARACTERS)

    @display(description="Why it is here")
    def cause(self, report: Report) -> str:
        if report.kind == Report.Kind.PLAYER:
            return f"Reported: {report.reason}"
        return f"Watch list: {', '.join(report.words)}"

    @display(description="Adventure")
    def story(self, report: Report) -> str:
        return report.adventure.name

    def world(self, report: Report) -> str:
        return str(report.adventure.world or "None")

    @display(description="Played by")
    def player(self, report: Report) -> str:
        return str(report.adventure.owner)

    @display(
        description="Status",
        label={"Waiting": "warning", "Approved": "success", "Rejected": "danger"},
    )
    def standing(self, report: Report) -> str:
        return report.get_status_display()

    @display(description="Status")
    def decided(self, report: Report) -> str:
        by_whom = f" by {report.decided_by}" if report.decided_by else ""
        return report.get_status_display() + by_whom

    def save_model(self, request: HttpRequest, obj: Report, form: Any, change: bool) -> None:
        status, why = Status(form.cleaned_data["decision"]), form.cleaned_data["why"]
        queue.decide(cast(User, request.user), [obj.pk], status, why)

    @admin.action(description="Approve: let it be remembered", permissions=["change"])
    def approve(self, request: HttpRequest, queryset: QuerySet[Report]) -> None:
        self._decide(request, queryset, Status.APPROVED)

    @admin.action(description="Reject: have it forgotten", permissions=["change"])
    def reject(self, request: HttpRequest, queryset: QuerySet[Report]) -> None:
        self._decide(request, queryset, Status.REJECTED)

    def _decide(self, request: HttpRequest, reports: QuerySet[Report], status: Status) -> None:
        ids = list(reports.values_list("pk", flat=True))
        why = request.POST.get("why", "").strip()
        count = queue.decide(cast(User, request.user), ids, status, why)
        self.message_user(request, f"Reports {status}: {count}.", messages.SUCCESS)


@admin.register(WatchList)
class WatchListAdmin(StaffAdmin):
    fields = ("watch_list",)
    list_display = ("name", "entries")
    search_fields = ("name",)

    def get_queryset(self, request: HttpRequest) -> QuerySet[WatchList]:
        return WatchList.objects.filter(pk__in=access.get_readable_worlds(cast(User, request.user)))

    def entries(self, world: WatchList) -> str:
        return truncatechars(", ".join(split_lines(world.watch_list)), EXCERPT_CHARACTERS)

    def save_model(self, request: HttpRequest, obj: WatchList, form: Any, change: bool) -> None:
        watching.set_watch_list(cast(User, request.user), obj, obj.watch_list)
