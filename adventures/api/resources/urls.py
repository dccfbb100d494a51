"""`/api/v1/`: worlds, adventures and what they hold."""

from django.urls import path
from drf_spectacular.views import SpectacularJSONAPIView, SpectacularSwaggerSplitView
from rest_framework.routers import SimpleRouter

from adventures.api.resources import (
    adventures,
    cards,
    desk,
    exports,
    imports,
    links,
    memories,
    notebooks,
    oversight,
    people,
    personas,
    profiles,
    reports,
    scenes,
    studio,
    summaries,
    turns,
    worlds,
)
from adventures.api.resources.base import UUID_PATTERN

app_name = "resources"

router = SimpleRouter()
router.register("worlds", worlds.Worlds)
router.register("cards", cards.Cards)
router.register("adventures", adventures.Adventures)
router.register("memories", memories.Memories)
router.register("notebooks", notebooks.Notebooks)
router.register("summaries", summaries.Summaries)
router.register(f"adventures/(?P<adventure_id>{UUID_PATTERN})/turns", turns.Turns)
router.register(f"adventures/(?P<adventure_id>{UUID_PATTERN})", scenes.Scenes, "scene")
router.register(
    f"adventures/(?P<adventure_id>{UUID_PATTERN})/characters", scenes.Characters, "character"
)
router.register("reports", reports.Reports)
router.register("watch-lists", reports.WatchLists, "watch-list")
router.register("users", people.Users)
router.register("invitations", people.Invitations)
router.register("imports", imports.Imports, "import")
router.register(f"adventures/(?P<adventure_id>{UUID_PATTERN})/desk", desk.Desk, "desk")
router.register("dashboard", oversight.Dashboard, "dashboard")
router.register("jobs", oversight.Jobs)
router.register("audit", oversight.AuditLog)
router.register(
    f"adventures/(?P<adventure_id>{UUID_PATTERN})/exports",
    exports.AdventureExports,
    "adventure-export",
)
router.register(r"worlds/(?P<world>[-\w]+)/exports", exports.WorldExports, "world-export")
router.register("profiles", profiles.Profiles)
router.register(r"worlds/(?P<world>[-\w]+)/personas", personas.Personas)
router.register(r"worlds/(?P<world>[-\w]+)/links", links.Links)
router.register(r"worlds/(?P<world>[-\w]+)/locks", personas.Locks, "lock")
router.register(r"worlds/(?P<world>[-\w]+)", studio.WorldTools, "world-tool")
router.register("studio", studio.Studio, "studio")
router.register(r"worlds/(?P<world>[-\w]+)/breaches", personas.Breaches)

urlpatterns = [
    path("openapi.json", SpectacularJSONAPIView.as_view(), name="schema"),
    path("docs", SpectacularSwaggerSplitView.as_view(url_name="resources:schema"), name="docs"),
    *router.urls,
]
