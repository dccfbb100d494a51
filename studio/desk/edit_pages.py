"""The desk's pages that change something. Each shows the change first, and asks for a reason."""

from collections.abc import Callable, Sequence
from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse

from accounts.submissions import submit_once
from memory.models import Memory
from moderation import edits
from moderation.edits import Mark
from moderation.erasure import services
from moderation.forget_preview import preview_forgetting
from moderation.inspection import Inspection
from studio.desk.base import get_return_url, show, with_inspection
from studio.desk.forms import (
    CORRECT,
    CorrectionForm,
    ErasureForm,
    PlantingForm,
    ReasonForm,
    SelectionForm,
    SummaryForm,
)
from turns.errors import Refused

DONE = {
    Mark.FORGET: "Forgot",
    Mark.RESTORE: "Restored",
    Mark.PIN: "Pinned",
    Mark.UNPIN: "Unpinned",
}


@with_inspection
def change_memories(request: HttpRequest, inspection: Inspection) -> HttpResponse:
    selection = SelectionForm(request.GET)
    if not selection.is_valid():
        return _redirect_with_error(
            request, inspection, str(next(iter(selection.errors.values()))[0])
        )
    verb = selection.cleaned_data["do"]
    try:
        memories = edits.find_memories(inspection, selection.cleaned_data["memory"])
        if verb == CORRECT:
            edits.require_readable(inspection, memories)
    except Refused as refusal:
        return _redirect_with_error(request, inspection, str(refusal))
    if verb == CORRECT:
        return _correct(request, inspection, memories)

    def mark(reason: str) -> str:
        changed = edits.mark_memories(inspection, memories, verb, reason=reason)
        rest = f" {_count(len(memories) - changed)} needed no change." * (changed < len(memories))
        return f"{DONE[verb]} {_count(changed)}.{rest}"

    return _confirm(
        request,
        inspection,
        f"{verb.capitalize()} {_count(len(memories))}",
        ReasonForm(request.POST or None),
        mark,
        memories=memories,
        fallout=preview_forgetting(inspection, memories) if verb == Mark.FORGET else None,
    )


def _correct(
    request: HttpRequest, inspection: Inspection, memories: Sequence[Memory]
) -> HttpResponse:
    form = CorrectionForm(memories, request.POST or None)

    def correct(reason: str, **texts: str) -> str:
        changed = edits.correct_memories(inspection, form.read_texts(), reason=reason)
        return f"Corrected {_count(changed)}.{_describe_holds(memories)}"

    note = "The story on the page stays as it is. What was built on the old words is withdrawn."
    title = f"Correct {_count(len(memories))}"
    return _confirm(request, inspection, title, form, correct, note=note)


@submit_once
@with_inspection
def plant_memory(request: HttpRequest, inspection: Inspection) -> HttpResponse:
    form = PlantingForm(inspection, request.POST or None)
    form.initial["minds"] = request.GET.getlist("mind")

    def plant(**planting: Any) -> str:
        planted = edits.plant_memories(inspection, **planting)
        return f"Planted {_count(len(planted))}.{_describe_holds(planted)}"

    return _confirm(request, inspection, "Plant a memory", form, plant)


@with_inspection
def mark_note(
    request: HttpRequest, inspection: Inspection, note_id: int, mark: Mark
) -> HttpResponse:
    note = get_object_or_404(inspection.get_notes(), pk=note_id)

    def change(reason: str) -> str:
        changed = edits.mark_note(inspection, note, mark, reason=reason)
        return f"{DONE[mark]} the line." if changed else "The line needed no change."

    return _confirm(
        request,
        inspection,
        f"{mark.label} a notebook line",
        ReasonForm(request.POST or None),
        change,
        quoted=inspection.reveal(note.text, secret=note.secret),
        note="The character's memory of its turn, and of any that repeats it, goes with the line.",
    )


@with_inspection
def change_summary(request: HttpRequest, inspection: Inspection, summary_id: int) -> HttpResponse:
    summary = get_object_or_404(inspection.get_summaries(), pk=summary_id)
    initial = {"text": summary.text, "pinned": summary.pinned}

    def change(**changes: Any) -> str:
        edits.change_summary(inspection, summary, **changes)
        return "Saved the summary."

    form = SummaryForm(request.POST or None, initial=initial)
    return _confirm(request, inspection, "Correct the summary", form, change)


@with_inspection
def discard_summary(request: HttpRequest, inspection: Inspection, summary_id: int) -> HttpResponse:
    summary = get_object_or_404(inspection.get_summaries(), pk=summary_id)

    def discard(reason: str) -> str:
        edits.discard_summary(inspection, summary, reason=reason)
        return "Discarded the summary."

    form, note = ReasonForm(request.POST or None), "Another is written from the same turns."
    title = "Discard the summary"
    return _confirm(request, inspection, title, form, discard, quoted=summary.text, note=note)


@with_inspection
def erase_player(request: HttpRequest, inspection: Inspection) -> HttpResponse:
    def erase(player: str, reason: str) -> str:
        services.erase_player(inspection.find_player(player), by=inspection.user, reason=reason)
        return "Erased the player."

    note = (
        "Their turns and chats go, under every linked id, with each memory, notebook line and "
        "rumor that came of them. This can't be undone. Forks, exports and backups keep their copy."
    )
    form = ErasureForm(request.POST or None)
    return _confirm(request, inspection, "Erase a player", form, erase, note=note)


def _confirm(
    request: HttpRequest,
    inspection: Inspection,
    title: str,
    form: forms.Form,
    change: Callable[..., str],
    **context: Any,
) -> HttpResponse:
    """Show the form, or once it is valid call `change` and show the message it returns."""
    back = _get_return_url(request, inspection)
    if form.is_valid():
        try:
            messages.success(request, change(**form.cleaned_data))
        except Refused as refusal:
            form.add_error(None, str(refusal))
        else:
            return redirect(back)
    return show(request, "change", title, form=form, back=back, **context)


def _redirect_with_error(request: HttpRequest, inspection: Inspection, why: str) -> HttpResponse:
    messages.error(request, why)
    return redirect(_get_return_url(request, inspection))


def _get_return_url(request: HttpRequest, inspection: Inspection) -> str:
    return get_return_url(request, reverse("desk:turns", args=[inspection.adventure.pk]))


def _describe_holds(memories: Sequence[Memory]) -> str:
    if held := edits.count_held(memories):
        return f" {_count(held)} will wait in Reports, unused, until a moderator approves."
    return ""


def _count(memories: int) -> str:
    return "1 memory" if memories == 1 else f"{memories} memories"
