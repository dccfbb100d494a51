"""The pages of a whole adventure: its turns, its rumors and who knows what."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404

from adventures.admin.desk.forms import SearchForm, TurnsForm
from adventures.admin.desk.frame import inspects, read_page, show
from adventures.moderation import reasons, search, tracing
from adventures.moderation.inspection import Inspection

# Of the same conversation, before the turn that is looked at.
CONTEXT_TURNS = 2


@inspects
def list_turns(request: HttpRequest, inspection: Inspection) -> HttpResponse:
    form, page = TurnsForm(inspection, request.GET), None
    if form.is_valid():
        page = read_page(request, search.filter_turns(inspection, **form.cleaned_data))
    return show(request, "turns", "Turns", form=form, page=page)


@inspects
def explain_turn(request: HttpRequest, inspection: Inspection, turn_id: int) -> HttpResponse:
    turn = get_object_or_404(inspection.get_turns(), pk=turn_id)
    before = inspection.get_turns().filter(
        conversation=turn.conversation_id,
        active=True,
        depth__range=(turn.depth - CONTEXT_TURNS, turn.depth - 1),
    )
    prompt = reasons.explain_reply(inspection, turn)
    return show(
        request,
        "turn",
        f"Why did {turn.speaker} say that?" if prompt else "A turn",
        turn=turn,
        before=before.order_by("depth"),
        # What was merely the latest talk, or what a creator wrote, explains the least.
        recalled=[section for section in prompt if section.is_recalled],
        others=[section for section in prompt if not section.is_recalled],
        holders=tracing.get_holders(inspection, turn),
    )


@inspects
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


@inspects
def list_rumors(request: HttpRequest, inspection: Inspection) -> HttpResponse:
    page = read_page(request, tracing.get_rumor_sources(inspection))
    return show(request, "rumors", "Rumors", page=page)


@inspects
def trace_memory(request: HttpRequest, inspection: Inspection, memory_id: int) -> HttpResponse:
    memory = get_object_or_404(inspection.get_memories(), pk=memory_id)
    roots = tracing.trace_rumor(inspection, memory)
    return show(
        request,
        "memory",
        "A rumor's path" if roots else "A memory",
        current=memory,
        roots=roots,
        has_source=any(not root.memory.provenance.forgotten for root in roots),
        sources=[] if roots else tracing.get_sources(inspection, memory),
    )
