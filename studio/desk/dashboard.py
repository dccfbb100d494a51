"""The pages that span adventures: the dashboard, the list of them, jobs and the audit log."""

from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from moderation import overview
from moderation.inspection import Inspection
from studio.desk.base import get_return_url, get_user, read_page, show, with_inspection
from studio.desk.forms import PeriodForm, RetryForm, SearchForm

PERIODS_IN_DAYS = (1, overview.USUAL_DAYS, overview.MOST_DAYS)
DASHBOARD_ROWS = 6


def fill_dashboard(request: HttpRequest, context: dict[str, Any]) -> dict[str, Any]:
    user, period = get_user(request), PeriodForm(request.GET)
    days = period.cleaned_data["days"] if period.is_valid() else overview.USUAL_DAYS
    summed = overview.read_overview(user, days)
    return context | {
        "title": "Overview",
        "overview": summed,
        "periods": PERIODS_IN_DAYS,
        "days": days,
        "busiest": max(day.turns for day in summed.days),
        "adventures": overview.find_adventures(user)[:DASHBOARD_ROWS],
        "jobs": overview.get_jobs(user)[:DASHBOARD_ROWS],
        "entries": overview.find_audit_entries(user)[:DASHBOARD_ROWS],
    }


def list_adventures(request: HttpRequest) -> HttpResponse:
    form, page = SearchForm(request.GET), None
    if form.is_valid():
        page = read_page(request, overview.find_adventures(get_user(request), **form.cleaned_data))
    return show(request, "adventures", "Adventures", form=form, page=page)


def list_jobs(request: HttpRequest) -> HttpResponse:
    page = read_page(request, overview.get_jobs(get_user(request)))
    return show(request, "jobs", "Jobs", page=page)


@require_POST
def retry_jobs(request: HttpRequest) -> HttpResponse:
    """Retry the jobs that are named, or with none named all that have failed."""
    user, form = get_user(request), RetryForm(request.POST)
    jobs = overview.get_jobs(user)
    if not form.is_valid():
        jobs = jobs.none()
    elif ids := form.cleaned_data["job"]:
        jobs = jobs.filter(pk__in=ids)
    messages.success(request, f"Jobs queued again: {overview.retry_jobs(user, jobs)}.")
    return redirect(get_return_url(request, "desk:jobs"))


def show_audit_log(request: HttpRequest, inspection: Inspection | None = None) -> HttpResponse:
    form, page = SearchForm(request.GET), None
    if form.is_valid():
        adventure = inspection.adventure if inspection else None
        found = overview.find_audit_entries(
            get_user(request), adventure=adventure, **form.cleaned_data
        )
        page = read_page(request, found)
    return show(request, "audit", "Audit log", form=form, page=page)


show_adventure_log = with_inspection(show_audit_log)
