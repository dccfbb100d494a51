from django.contrib import admin
from django.urls import URLPattern, path

from adventures.admin.desk import changes, minds, oversight, stories
from adventures.admin.desk.frame import View
from adventures.moderation.tending import Mark

app_name = "desk"

ADVENTURE = "<uuid:adventure_id>/"
MIND = ADVENTURE + "minds/<int:mind_id>/"
NOTE = ADVENTURE + "notes/<int:note_id>/"
SUMMARY = ADVENTURE + "summaries/<int:summary_id>/"


def page(route: str, view: View, name: str, **fixed: object) -> URLPattern:
    return path(route, admin.site.admin_view(view), fixed, name)


urlpatterns = [
    page("", oversight.list_adventures, "adventures"),
    page("jobs/", oversight.list_jobs, "jobs"),
    page("jobs/retry/", oversight.retry_jobs, "retry"),
    page("audit/", oversight.show_audit_log, "audit"),
    page(ADVENTURE, stories.list_turns, "turns"),
    page(ADVENTURE + "turns/<int:turn_id>/", stories.explain_turn, "turn"),
    page(ADVENTURE + "who-knows/", stories.ask_who_knows, "who_knows"),
    page(ADVENTURE + "rumors/", stories.list_rumors, "rumors"),
    page(ADVENTURE + "memories/<int:memory_id>/", stories.trace_memory, "memory"),
    page(ADVENTURE + "audit/", oversight.show_adventure_log, "adventure_audit"),
    page(ADVENTURE + "change/", changes.change_memories, "change"),
    page(ADVENTURE + "plant/", changes.plant_memory, "plant"),
    page(ADVENTURE + "erase-player/", changes.erase_player, "erase_player"),
    page(MIND, minds.show_timeline, "timeline"),
    page(MIND + "notebooks/", minds.show_notebooks, "notebooks"),
    page(MIND + "summaries/", minds.show_summaries, "summaries"),
    page(MIND + "inner-life/", minds.show_inner_life, "inner_life"),
    page(MIND + "recall/", minds.try_recall, "recall"),
    page(NOTE + "forget/", changes.mark_note, "forget_note", mark=Mark.FORGET),
    page(NOTE + "restore/", changes.mark_note, "restore_note", mark=Mark.RESTORE),
    page(SUMMARY, changes.change_summary, "change_summary"),
    page(SUMMARY + "discard/", changes.discard_summary, "discard_summary"),
]
