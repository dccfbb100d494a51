"""The pages of a whole adventure: its turns, its rumors and who knows what."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404

from moderation import fired_triggers, memory_sources, reply_explanation, search
from moderation.inspection import Inspection
from studio.desk.base import read_page, show, with_inspection
from studio.desk.forms import SearchForm, TurnsForm

# Of the same conversation, before the turn that is looked at.
CONTEXT_TURNS = 2


@with_inspection
def list_turns(request: HttpRequest, inspection: Inspection) -> HttpResponse:
    form, page = TurnsForm(inspection, request.GET), None
    if form.is_valid():
        page = read_page(request, search.filter_turns(inspection, **form.cleaned_data))
    return show(request, "turns", "Turns", form=form, page=page)


@with_inspection
def explain_turn(request: HttpRequest, inspection: Inspection, turn_id: int) -> HttpResponse:
    turn = get_object_or_404(inspection.get_turns(), pk=turn_id)
    before = inspection.get_turns().filter(
        conversation=turn.conversation_id,
        active=True,
        depth__range=(turn.depth - CONTEXT_TURNS, turn.depth - 1),
    )
    prompt = reply_explanation.explain_reply(inspection, turn)
    return show(
        request,
        "turn",
        f"Why did {turn.speaker} say that?" if prompt else "A turn",
        turn=turn,
        before=before.order_by("depth"),
        # What was merely the latest talk, or what a creator wrote, explains the least.
        recalled=[section for section in prompt if section.is_recalled],
        others=[section for section in prompt if not section.is_recalled],
        holders=memory_sources.get_turn_memories(inspection, turn),
    )


@with_inspection
def ask_who_knows(request: HttpRequest, inspection: Inspection) -> HttpResponse:
    form = SearchForm(request.GET)
    asked = form.cleaned_data["search"] if form.is_valid() else ""
    knowers = search.find_knowers(inspection, asked) if asked else []
    return show(
        request,
        "who_knows",
        "Who knows this?",
        form=form,
        asked=asked,
        knowers=[knower for knower in knowers if knower.count],
        unaware=[knower.mind for knower in knowers if not knower.count],
    )


@with_inspection
def list_rumors(request: HttpRequest, inspection: Inspection) -> HttpResponse:
    page = read_page(request, memory_sources.get_rumor_sources(inspection))
    return show(request, "rumors", "Rumors", page=page)


@with_inspection
def list_triggers(request: HttpRequest, inspection: Inspection) -> HttpResponse:
    page = read_page(request, fired_triggers.get_firings(inspection))
    firings = [fired_triggers.describe_firing(inspection, firing) for firing in page.rows]
    return show(request, "triggers", "Triggers", page=page, firings=firings)


@with_inspection
def trace_memory(request: HttpRequest, inspection: Inspection, memory_id: int) -> HttpResponse:
    memory = get_object_or_404(inspection.get_memories(), pk=memory_id)
    roots = memory_sources.trace_rumor(inspection, memory)
    return show(
        request,
        "memory",
        "A rumor's path" if roots else "A memory",
        current=memory,
        roots=roots,
        has_source=any(not root.memory.provenance.forgotten for root in roots),
        sources=[] if roots else memory_sources.get_sources(inspection, memory),
    )
