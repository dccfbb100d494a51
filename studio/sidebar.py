"""The admin's sidebar. Everyone sees the entries that they may open, and no empty section."""

from collections.abc import Callable
from typing import Any, NamedTuple

from django.apps import apps
from django.contrib import admin
from django.http import HttpRequest
from django.urls import reverse

from accounts.models import User
from moderation import report_queue
from studio.admin.base import get_user


class Entry(NamedTuple):
    title: str
    icon: str
    """The name of a Material Symbol."""
    model: str
    """The label of the model whose admin says who may see the entry. With none, anyone may."""
    url_name: str = ""
    """Where it leads, if not to the list of that model."""
    count_waiting: Callable[[User], int] | None = None
    """Gives the number that is shown beside it."""


SECTIONS = {
    "Write": [
        Entry("Worlds", "public", "adventures.World"),
        Entry("Story cards", "style", "adventures.Card"),
        Entry("Personas", "theater_comedy", "personas.Persona"),
        Entry("Triggers", "bolt", "adventures.Trigger"),
        Entry("Import", "upload_file", "adventures.Batch"),
    ],
    "Moderate": [
        Entry("Adventures", "travel_explore", "", "desk:adventures"),
        Entry("Reports", "flag", "adventures.Report", count_waiting=report_queue.count_waiting),
        Entry("Watch lists", "visibility", "adventures.WatchList"),
        Entry("Caught replies", "lock", "personas.Breach"),
        Entry("Character growth", "psychiatry", "personas.Growth"),
        Entry("Jobs", "manufacturing", "", "desk:jobs"),
        Entry("Audit log", "history", "", "desk:audit"),
    ],
    "Server": [
        Entry("People", "group", "accounts.User"),
        Entry("Invitations", "mail", "accounts.Invitation"),
        Entry("API tokens", "key", "accounts.ApiToken"),
        Entry("Bridges", "forum", "bridges.Bridge"),
    ],
}


def list_sections(request: HttpRequest) -> list[dict[str, Any]]:
    overview = {"title": "Overview", "icon": "dashboard", "link": reverse("admin:index")}
    play = {"title": "Play", "icon": "auto_stories", "link": reverse("library"), "active": False}
    sections: list[dict[str, Any]] = [{"items": [overview, play]}]
    for title, entries in SECTIONS.items():
        if items := [
            _describe_with_count(request, entry) for entry in entries if may_open(request, entry)
        ]:
            sections.append({"title": title, "separator": True, "items": items})
    _mark_active_item(request, [item for section in sections[1:] for item in section["items"]])
    return sections


def _describe_with_count(request: HttpRequest, entry: Entry) -> dict[str, Any]:
    waiting = entry.count_waiting(get_user(request)) if entry.count_waiting else 0
    return {**describe_entry(entry), "badge": waiting}


def _mark_active_item(request: HttpRequest, items: list[dict[str, Any]]) -> None:
    """Highlight only the longest match: the URL of Jobs starts with that of Adventures."""
    links = (item["link"] for item in items if request.path.startswith(item["link"]))
    nearest = max(links, key=len, default=None)
    for item in items:
        item["active"] = item["link"] == nearest


def may_open(request: HttpRequest, entry: Entry) -> bool:
    if not entry.model:
        return True
    return admin.site.get_model_admin(apps.get_model(entry.model)).has_view_permission(request)


def describe_entry(entry: Entry) -> dict[str, str]:
    url_name = entry.url_name or f"admin:{entry.model.lower().replace('.', '_')}_changelist"
    return {"title": entry.title, "icon": entry.icon, "link": reverse(url_name)}
