from django.contrib import admin
from django.urls import URLPattern, path

from moderation.edits import Mark
from studio.desk import adventure_pages, dashboard, edit_pages, mind_pages
from studio.desk.base import View

app_name = "desk"

ADVENTURE = "<uuid:adventure_id>/"
MIND = ADVENTURE + "minds/<int:mind_id>/"
NOTE = ADVENTURE + "notes/<int:note_id>/"
SUMMARY = ADVENTURE + "summaries/<int:summary_id>/"


def page(route: str, view: View, name: str, **fixed: object) -> URLPattern:
    return path(route, admin.site.admin_view(view), fixed, name)


urlpatterns = [
    page("", dashboard.list_adventures, "adventures"),
    page("jobs/", dashboard.list_jobs, "jobs"),
    page("jobs/retry/", dashboard.retry_jobs, "retry"),
    page("audit/", dashboard.show_audit_log, "audit"),
    page(ADVENTURE, adventure_pages.list_turns, "turns"),
    page(ADVENTURE + "turns/<int:turn_id>/", adventure_pages.explain_turn, "turn"),
    page(ADVENTURE + "who-knows/", adventure_pages.ask_who_knows, "who_knows"),
    page(ADVENTURE + "rumors/", adventure_pages.list_rumors, "rumors"),
    page(ADVENTURE + "triggers/", adventure_pages.list_triggers, "triggers"),
    page(ADVENTURE + "memories/<int:memory_id>/", adventure_pages.trace_memory, "memory"),
    page(ADVENTURE + "audit/", dashboard.show_adventure_log, "adventure_audit"),
    page(ADVENTURE + "change/", edit_pages.change_memories, "change"),
    page(ADVENTURE + "plant/", edit_pages.plant_memory, "plant"),
    page(ADVENTURE + "erase-player/", edit_pages.erase_player, "erase_player"),
    page(MIND, mind_pages.show_timeline, "timeline"),
    page(MIND + "notebooks/", mind_pages.show_notebooks, "notebooks"),
    page(MIND + "summaries/", mind_pages.show_summaries, "summaries"),
    page(MIND + "beliefs/", mind_pages.show_beliefs, "beliefs"),
    page(MIND + "inner-life/", mind_pages.show_inner_life, "inner_life"),
    page(MIND + "recall/", mind_pages.try_recall, "recall"),
    page(NOTE + "forget/", edit_pages.mark_note, "forget_note", mark=Mark.FORGET),
    page(NOTE + "restore/", edit_pages.mark_note, "restore_note", mark=Mark.RESTORE),
    page(SUMMARY, edit_pages.change_summary, "change_summary"),
    page(SUMMARY + "discard/", edit_pages.discard_summary, "discard_summary"),
]
