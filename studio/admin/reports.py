"""The moderators' queue."""

from typing import Any

from django import forms
from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.defaultfilters import truncatechars
from django.urls import reverse
from django.utils.html import format_html
from unfold import widgets
from unfold.decorators import display
from unfold.forms import ActionForm

from adventures.models import Report
from adventures.models.moderation import REASON_LENGTH
from moderation import report_queue
from studio.admin.base import StaffAdmin, get_user

EXCERPT_CHARACTERS = 160
EVERY_STATUS = "all"
Status = Report.Status


def make_reason_field(label: str) -> forms.CharField:
    widget = widgets.UnfoldAdminTextInputWidget(
        {"placeholder": "Why, for the audit log", "aria-label": "Why"}
    )
    return forms.CharField(label=label, required=False, max_length=REASON_LENGTH, widget=widget)


class BulkDecisionForm(ActionForm):
    why = make_reason_field("")


class DecisionForm(forms.ModelForm):
    decision = forms.ChoiceField(
        choices=[
            (Status.APPROVED, "Approve: it may enter prompts and spread"),
            (Status.REJECTED, "Reject: every mind forgets it"),
        ],
        widget=widgets.UnfoldAdminRadioSelectWidget,
    )
    why = make_reason_field("Why")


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
    search_fields = ("text", "edited_text", "speaker", "holder", "reason", "adventure__name")
    empty_text = "No report is here. Reported turns and watched words come to this list."
    ordering = ("pk",)
    readonly_fields = ("held_text", "edit", "cause", "story", "world", "player", "at", "decided")
    fieldsets = ((None, {"fields": readonly_fields}), ("Decision", {"fields": ("decision", "why")}))

    def get_queryset(self, request: HttpRequest) -> QuerySet[Report]:
        return report_queue.get_queue(get_user(request))

    @display(description="What was reported")
    def held_text(self, report: Any) -> str:
        whose = f"{report.holder} remembers" if report.holder else report.speaker
        return ": ".join(filter(None, [whose, report.text or "(erased)"]))

    @display(description="Edited since")
    def edit(self, report: Any) -> str:
        return "No" if report.edited_text is None else report.edited_text or "(erased)"

    @display(description="What was reported")
    def excerpt(self, report: Any) -> str:
        reported = truncatechars(self.held_text(report), EXCERPT_CHARACTERS)
        if report.edited_text is None:
            return reported
        edited = truncatechars(self.edit(report), EXCERPT_CHARACTERS)
        return format_html("{}<br><em>Edited since: {}</em>", reported, edited)

    @display(description="Why it is here")
    def cause(self, report: Report) -> str:
        causes = {"Reported": report.reason, "Watch list": ", ".join(report.words)}
        return " · ".join(f"{cause}: {detail}" for cause, detail in causes.items() if detail)

    @display(description="Adventure")
    def story(self, report: Report) -> str:
        """Link to the turn at the desk, where it can be read in context."""
        if report.turn_id:
            address = reverse("desk:turn", args=[report.adventure_id, report.turn_id])
        else:
            address = reverse("desk:turns", args=[report.adventure_id])
        return format_html(
            '<a class="text-primary-600" href="{}">{}</a>', address, report.adventure
        )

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
        if report_queue.decide(get_user(request), [obj.pk], status, why):
            messages.success(request, f"{obj} is {status}.")
        else:
            messages.info(request, f"{obj} was {status} already.")

    def response_change(self, request: HttpRequest, obj: Report, *args: Any) -> HttpResponse:
        if "_continue" in request.POST:
            return redirect(request.get_full_path())
        return self.response_post_save_change(request, obj)

    @admin.action(description="Approve: let it be remembered", permissions=["change"])
    def approve(self, request: HttpRequest, queryset: QuerySet[Report]) -> None:
        self._decide(request, queryset, Status.APPROVED)

    @admin.action(description="Reject: have it forgotten", permissions=["change"])
    def reject(self, request: HttpRequest, queryset: QuerySet[Report]) -> None:
        self._decide(request, queryset, Status.REJECTED)

    def _decide(self, request: HttpRequest, reports: QuerySet[Report], status: Status) -> None:
        ids = list(reports.values_list("pk", flat=True))
        why = request.POST.get("why", "").strip()
        count = report_queue.decide(get_user(request), ids, status, why)
        self.message_user(request, f"Reports {status}: {count}.", messages.SUCCESS)
