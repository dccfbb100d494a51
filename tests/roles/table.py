"""Every route, and who may use it on the rows of `site.py`. Everyone else must be refused.

A line names the routes, who may read them, and who may write if that differs. Any other keyword
goes into the query of a read and the body of a write, and a `RowId` stands for the id of that row.
"""

from collections import namedtuple

from tests.roles.site import VISITORS

Rule = namedtuple("Rule", "readers writers data")
AdminRule = namedtuple("AdminRule", "listers readers writers")
RowId = namedtuple("RowId", "kind")
ADVENTURE, MEMORY, REPORT, TURN = map(RowId, ("adventure", "memory", "report", "turn"))

NOBODY = set()
ANYONE = set(VISITORS)
SIGNED_IN = ANYONE - {"anonymous"}
STAFF = SIGNED_IN - {"player"}
CREATORS = STAFF - {"moderator"}
OWNER = {"owner"}
PLAYER = {"player"}
AUTHORS = {"owner", "creator"}
WORLD_READERS = AUTHORS | {"moderator"}
OVERSEERS = {"owner", "moderator"}
TENDERS = OVERSEERS | PLAYER

ROUTES = {}


def allow(names, readers, writers=None, /, **data):
    namespace, _, names = names.rpartition(":")
    for name in names.split():
        rule = Rule(readers, readers if writers is None else writers, data)
        ROUTES[f"{namespace}:{name}".lstrip(":")] = rule


# Pages
allow("health favicon login logout set-language javascript-catalog", ANYONE)
allow("sign-up create-owner accept-invitation", NOBODY)  # Closed, or given the wrong secret.
allow("library tokens password_change start-world start-premise profiles portrait", SIGNED_IN)
allow("sprite backdrop start-chat", SIGNED_IN)
allow("group-chat", PLAYER)
allow("play chat rename-adventure delete-adventure edit-profile delete-profile", PLAYER)
allow("export-world", SIGNED_IN)
allow("export-adventure", TENDERS)
allow("join-adventure", NOBODY)  # Given the wrong secret.
allow("revoke-token", PLAYER)
allow("model-settings", OWNER)
allow("metrics", NOBODY)  # It takes a token, never a session.

# The admin. Its models: who may open the list, who may read the row, and who may change it.
allow("admin: login", ANYONE)
allow("admin: index search jsi18n password_change password_change_done app_list", STAFF)
allow("admin: logout", STAFF)
allow("admin: autocomplete view_on_site", NOBODY)  # Autocomplete is also tried with each field.
allow("admin: auth_user_password_change", OWNER)
allow("admin: adventures_batch_changelist adventures_world_draft_new", CREATORS)
allow("admin: adventures_world_playtest adventures_world_duplicate adventures_world_draft", AUTHORS)
allow("admin: adventures_world_script adventures_world_script_history", AUTHORS)
allow("admin: adventures_world_tester adventures_world_check", AUTHORS)
allow("admin: adventures_watchlist_read", WORLD_READERS)
MODELS = {
    "user": AdminRule(OWNER, OWNER, OWNER),
    "invitation": AdminRule(OWNER, OWNER, OWNER),
    "apitoken": AdminRule(OWNER, OWNER, OWNER),
    "bridge": AdminRule(OWNER, OWNER, OWNER),
    "world": AdminRule(CREATORS, AUTHORS, AUTHORS),
    "card": AdminRule(CREATORS, AUTHORS, AUTHORS),
    "trigger": AdminRule(CREATORS, AUTHORS, AUTHORS),
    "persona": AdminRule(CREATORS, AUTHORS, AUTHORS),
    "watchlist": AdminRule(STAFF, WORLD_READERS, WORLD_READERS),
    "report": AdminRule(STAFF, OVERSEERS, OVERSEERS),
    "breach": AdminRule(STAFF, OVERSEERS, OVERSEERS),
    "growth": AdminRule(STAFF, OVERSEERS, OVERSEERS),
}

# The desk
allow("desk: adventures jobs retry audit", STAFF)
allow("desk: turns turn who_knows rumors memory adventure_audit change plant", OVERSEERS)
allow("desk: erase_player timeline notebooks summaries beliefs inner_life recall", OVERSEERS)
allow("desk: triggers", OVERSEERS)
allow("desk: forget_note restore_note change_summary discard_summary", OVERSEERS)

# /api/v1/
allow("resources: schema docs", ANYONE)
allow("resources: world-list", SIGNED_IN, CREATORS, slug="new", name="New")
allow("resources: world-detail", SIGNED_IN, AUTHORS)
allow("resources: world-duplicate world-playtest world-reach world-history world-revert", AUTHORS)
allow("resources: card-history persona-history persona-reach world-tool-check", WORLD_READERS)
allow("resources: card-list", WORLD_READERS, AUTHORS, world="mill", text="New")
allow("resources: card-detail persona-list persona-detail", WORLD_READERS, AUTHORS)
allow("resources: trigger-list", WORLD_READERS, AUTHORS, world="mill", slug="new", keys=["new"])
allow("resources: trigger-detail trigger-history", WORLD_READERS, AUTHORS)
allow("resources: trigger-revert", AUTHORS)
allow("resources: bridge-list", PLAYER, adventure=ADVENTURE, service="onebot", npcs=["marta"])
allow("resources: bridge-detail bridge-renew-token chat-list chat-detail", PLAYER)
allow("resources: desk-triggers", TENDERS)
allow("resources: link-detail", WORLD_READERS, AUTHORS)
allow("resources: link-list", WORLD_READERS, AUTHORS, teller="bram", hearer="marta", leak_chance=1)
allow("resources: card-revert persona-revert persona-portrait lock-list", AUTHORS)
allow("resources: card-bulk", AUTHORS, ids=[RowId("card")], action="delete")
allow("resources: sprite-paths backdrop-paths", WORLD_READERS, AUTHORS)
allow("resources: script-texts script-history", WORLD_READERS, AUTHORS)
allow("resources: script-revert script-test", AUTHORS)
allow("resources: script-error-list", WORLD_READERS)
allow("resources: persona-test-chat", AUTHORS)
allow("resources: world-tool-test-triggers world-tool-what-if", AUTHORS)
allow("resources: breach-list watch-list-detail", WORLD_READERS)
allow("resources: studio-draft studio-accept studio-tokens import-list", CREATORS)
allow("resources: adventure-list profile-list watch-list-list", SIGNED_IN)
allow("resources: adventure-detail adventure-conversation scene-scene rumor-rumors", PLAYER)
allow("resources: turn-list turn-detail turn-context profile-detail", PLAYER)
# The turn is a reply, which is nobody's own. See test_requests_page.py.
allow("resources: turn-remember turn-forget turn-take-back", NOBODY, request="forget")
allow("resources: character-list character-suggestion character-growth", PLAYER, name="Ode")
allow("resources: kept-card-list stranger-list script-card-list", PLAYER)
# No such name. tests/adventures/test_kept_cards.py turns strangers and guests away.
allow("resources: kept-card-detail", NOBODY, pinned=True)
# No such card. tests/adventures/test_scripted_turns.py turns strangers away.
allow("resources: script-card-detail", NOBODY, entry="On")
allow("resources: stranger-accept stranger-dismiss", NOBODY, name="Tobin")
allow("resources: profile-pick", PLAYER, adventure=ADVENTURE)
allow("resources: memory-list belief-list summary-tree", TENDERS, adventure=ADVENTURE, npc="marta")
allow("resources: note-list note-download", PLAYER, adventure=ADVENTURE, npc="marta")
allow("resources: memory-detail memory-forget memory-restore summary-detail", TENDERS)
allow("resources: note-detail note-forget note-restore job-retry", TENDERS)
allow("resources: desk-turns desk-turn desk-timeline desk-trace desk-rumors", TENDERS)
allow("resources: desk-summaries desk-notebooks desk-inner-life", TENDERS, npc="marta")
allow("resources: desk-who-knows desk-recall", TENDERS, search="flour", text="flour", npc="marta")
allow("resources: desk-fallout desk-mark desk-correct desk-plant", TENDERS, memories=[MEMORY])
allow("resources: dashboard-overview dashboard-adventures job-list auditentry-list", SIGNED_IN)
allow("resources: report-list", SIGNED_IN, PLAYER, adventure=ADVENTURE, turn=TURN, reason="Rude")
allow("resources: report-detail", OVERSEERS)
allow("resources: report-approve report-reject", SIGNED_IN, ids=[REPORT])
allow("resources: world-export-detail", SIGNED_IN)
allow("resources: adventure-export-detail", TENDERS)
allow("resources: user-list user-detail invitation-list invitation-detail", OWNER)

# /api/game/v1/
allow("game: openapi-json openapi-view", ANYONE)
allow("game: api-root", NOBODY)
allow("game: put_persona", AUTHORS, archetype="miller")
allow("game: put_link", AUTHORS, relationship="friend", leak_chance=1)
allow("game: read_state correct_state get_npc patch_npc count_upkeep greet tick", PLAYER)
allow("game: read_events list_saves save load_save delete_save", PLAYER)
allow("game: open_game", CREATORS)
allow("game: retry undo redo stop fork prepare", PLAYER)
allow("game: suggest write_for_player", PLAYER)
allow("game: read_direction give_direction clear_direction", PLAYER, text="Darker.")
allow("game: list_members invite_guests revoke_invitations remove_member", PLAYER)
allow("game: mint_player_token", NOBODY)  # It takes a token, never a session.
allow("game: act", PLAYER, mode="continue")
allow("game: put_time_zone", PLAYER, time_zone="Europe/Berlin")
allow("game: choose", PLAYER, turn_id=TURN)
allow("game: chat", PLAYER, text="Hello.", player_id="ana")
allow("game: issue_link_code list_linked_ids", PLAYER)
allow("game: unlink_id erase_player", NOBODY)  # No such id. See test_erasing.py, test_linking.py.
allow("game: list_groups make_group", PLAYER, npcs=["marta"])
allow("game: get_group leave_group", PLAYER)
allow("game: continue_chat continue_group start_scene mute", PLAYER)
allow("game: say_in_group", PLAYER, text="Hello.")
allow("game: observe_events", PLAYER, events=[])
allow("game: observe_together", PLAYER, events=[], npcs=["marta"])
allow("game: talk", PLAYER, to="bram", lines=1)
allow("game: recall_memories", PLAYER, player_id="ana", query="flour")

# /v1/ takes tokens and never a session. tests/api/test_openai.py turns a stranger's token away.
allow("openai: models model completions unknown", NOBODY)
