"""`/api/v1/`: worlds, adventures and what they hold."""

from django.urls import path
from drf_spectacular.views import SpectacularJSONAPIView, SpectacularSwaggerSplitView
from rest_framework.routers import SimpleRouter

from api.resources import (
    adventures,
    authoring_tools,
    beliefs,
    bridges,
    cards,
    dashboard,
    desk,
    exports,
    gossip_links,
    imports,
    kept_cards,
    memories,
    notebooks,
    personas,
    pictures,
    profiles,
    reports,
    rumors,
    scenes,
    script_cards,
    script_errors,
    scripts,
    summaries,
    triggers,
    turns,
    users,
    worlds,
)
from api.resources.base import UUID_PATTERN

app_name = "resources"

router = SimpleRouter()
router.register("worlds", worlds.Worlds)
router.register("cards", cards.Cards)
router.register("triggers", triggers.Triggers)
router.register("adventures", adventures.Adventures)
router.register("beliefs", beliefs.Beliefs, basename="belief")
router.register("bridges", bridges.Bridges)
router.register(f"bridges/(?P<bridge_id>{UUID_PATTERN})/chats", bridges.BridgeChats, "chat")
router.register("memories", memories.Memories)
router.register("notebooks", notebooks.Notebooks)
router.register("summaries", summaries.Summaries)
router.register(f"adventures/(?P<adventure_id>{UUID_PATTERN})/turns", turns.Turns)
router.register(f"adventures/(?P<adventure_id>{UUID_PATTERN})", scenes.Scenes, "scene")
router.register(
    f"adventures/(?P<adventure_id>{UUID_PATTERN})/characters", scenes.Characters, "character"
)
router.register(f"adventures/(?P<adventure_id>{UUID_PATTERN})", rumors.Rumors, "rumor")
router.register(
    f"adventures/(?P<adventure_id>{UUID_PATTERN})/kept-cards", kept_cards.KeptCards, "kept-card"
)
router.register(
    f"adventures/(?P<adventure_id>{UUID_PATTERN})/strangers", kept_cards.Strangers, "stranger"
)
router.register(
    f"adventures/(?P<adventure_id>{UUID_PATTERN})/script-cards",
    script_cards.ScriptCards,
    "script-card",
)
router.register("reports", reports.Reports)
router.register("watch-lists", reports.WatchLists, "watch-list")
router.register("users", users.Users)
router.register("invitations", users.Invitations)
router.register("imports", imports.Imports, "import")
router.register(f"adventures/(?P<adventure_id>{UUID_PATTERN})/desk", desk.Desk, "desk")
router.register("dashboard", dashboard.Dashboard, "dashboard")
router.register("jobs", dashboard.Jobs)
router.register("audit", dashboard.AuditLog)
router.register(
    f"adventures/(?P<adventure_id>{UUID_PATTERN})/exports",
    exports.AdventureExports,
    "adventure-export",
)
router.register(r"worlds/(?P<world>[-\w]+)/exports", exports.WorldExports, "world-export")
router.register("profiles", profiles.Profiles)
router.register(r"worlds/(?P<world>[-\w]+)/personas", personas.Personas)
router.register(r"worlds/(?P<world>[-\w]+)/personas/(?P<npc>[-\w]+)", pictures.Sprites, "sprite")
router.register(r"worlds/(?P<world>[-\w]+)", pictures.Backdrops, "backdrop")
router.register(r"worlds/(?P<world>[-\w]+)", scripts.Scripts, "script")
router.register(
    r"worlds/(?P<world>[-\w]+)/script-errors", script_errors.ScriptErrors, "script-error"
)
router.register(r"worlds/(?P<world>[-\w]+)/links", gossip_links.Links)
router.register(r"worlds/(?P<world>[-\w]+)/locks", personas.Locks, "lock")
router.register(r"worlds/(?P<world>[-\w]+)", authoring_tools.WorldTools, "world-tool")
router.register("studio", authoring_tools.Studio, "studio")
router.register(r"worlds/(?P<world>[-\w]+)/breaches", personas.Breaches)

urlpatterns = [
    path("openapi.json", SpectacularJSONAPIView.as_view(), name="schema"),
    path("docs", SpectacularSwaggerSplitView.as_view(url_name="resources:schema"), name="docs"),
    *router.urls,
]
