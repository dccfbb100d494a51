"""The desk's pages for one mind: timeline, notebooks, summaries, beliefs, inner life and recall."""

from dataclasses import replace

from django.http import Http404, HttpRequest, HttpResponse

from memory.models import Mind, Notebook
from moderation import character_state, notes_and_summaries, reply_explanation, search
from moderation.inspection import Inspection, get_handle, name_mind
from personas.beliefs.selectors import keep_believing, list_beliefs_in
from studio.desk.base import read_page, show, with_inspection
from studio.desk.forms import NotebookForm, PlayerForm, RecallForm, TimelineForm
from turns.players import get_audiences

NOTEBOOK_ROWS = 200


@with_inspection
def show_timeline(request: HttpRequest, inspection: Inspection, mind: Mind) -> HttpResponse:
    form, page = TimelineForm(inspection, request.GET), None
    if form.is_valid():
        page = read_page(request, search.filter_timeline(inspection, mind, **form.cleaned_data))
    return show(request, "timeline", f"{name_mind(mind)}: timeline", form=form, page=page)


@with_inspection
def show_notebooks(request: HttpRequest, inspection: Inspection, mind: Mind) -> HttpResponse:
    players, groups = notes_and_summaries.list_noted_players_and_groups(inspection, mind)
    asked = request.GET.copy()
    if players and not (asked.get("player") or asked.get("group")):
        asked["player"] = get_handle(players[0])
    form, page = NotebookForm(inspection, asked), None
    books: dict[str, list[notes_and_summaries.Line]] = {}
    if form.is_valid():
        in_group = bool(form.cleaned_data["group"])
        page = read_page(
            request, notes_and_summaries.get_notes(mind, **form.cleaned_data), NOTEBOOK_ROWS
        )
        books = {
            name: []
            for name in ([notes_and_summaries.GROUP_NOTES] if in_group else Notebook.labels)
        }
        for line in notes_and_summaries.describe_notes(inspection, page.rows, by_player=in_group):
            books.setdefault(line.kind, []).append(line)
    return show(
        request,
        "notebooks",
        f"{name_mind(mind)}: notebooks",
        form=form,
        page=page,
        books=books.items(),
        players=[(get_handle(player), player.name) for player in players],
        groups=groups,
    )


@with_inspection
def show_summaries(request: HttpRequest, inspection: Inspection, mind: Mind) -> HttpResponse:
    form, page = PlayerForm(inspection, request.GET), None
    if form.is_valid():
        page = read_page(
            request, notes_and_summaries.get_summaries(inspection, mind, **form.cleaned_data)
        )
    summaries = notes_and_summaries.describe_summaries(inspection, page.rows if page else [])
    title = f"{name_mind(mind)}: summaries"
    return show(request, "summaries", title, form=form, page=page, summaries=summaries)


@with_inspection
def show_beliefs(request: HttpRequest, inspection: Inspection, mind: Mind) -> HttpResponse:
    if mind.is_narrator:
        raise Http404
    form, page, beliefs = PlayerForm(inspection, request.GET), None, []
    if form.is_valid():
        player = form.cleaned_data["player"]
        audiences = get_audiences(player) if player else None
        memories = inspection.get_memories().filter(mind=mind)
        memories = memories.filter(thread__audience__in=audiences) if audiences else memories
        page = read_page(request, keep_believing(memories).order_by("-pk"))
        beliefs = [
            replace(belief, text=inspection.reveal(belief.text, secret=belief.secret))
            for belief in list_beliefs_in([memory.pk for memory in page.rows], audiences)
        ]
    title = f"{name_mind(mind)}: beliefs"
    return show(request, "beliefs", title, form=form, page=page, beliefs=beliefs)


@with_inspection
def show_inner_life(request: HttpRequest, inspection: Inspection, mind: Mind) -> HttpResponse:
    if mind.is_narrator:
        raise Http404
    form, life = PlayerForm(inspection, request.GET), None
    if form.is_valid():
        life = character_state.read_character_state(inspection, mind.character, **form.cleaned_data)
    return show(request, "inner_life", f"{name_mind(mind)}: inner life", form=form, life=life)


@with_inspection
def try_recall(request: HttpRequest, inspection: Inspection, mind: Mind) -> HttpResponse:
    form = RecallForm(inspection, request.GET or None)
    hits = (
        reply_explanation.try_recall(inspection, mind, **form.cleaned_data)
        if form.is_valid()
        else []
    )
    return show(request, "recall", f"{name_mind(mind)}: recall tester", form=form, hits=hits)
