"""The values in the documents' examples, all from one small world."""

from typing import Any

ADVENTURE = "7c9e6679-7425-40de-944b-e07fc1f90ae7"
SECRET = "I hid the ledger under the pier."

_WORLD = {"slug": "harbor", "name": "Harbor", "opening": "The tide is out."}
_PERSONA = {"slug": "marta", "name": "Marta", "archetype": "wary innkeeper", "tone": "dry"}
_CARD = {"title": "The pier", "keys": ["pier"], "text": "The pier is rotten at its far end."}
_LINK = {"relationship": "nephew", "leak_chance": 0.7}
_REASON = {"reason": "The player asked for it."}
_ITEM = {"label": "Persona", "tokens": 9, "secret": False, "text": "You are Marta: wary innkeeper"}
_PROMPT = {
    "layout": "classic",
    "budget_tokens": 4000,
    "total_tokens": 9,
    "sections": [{"name": "profile", "title": "Persona profile", "tokens": 9, "items": [_ITEM]}],
    "dropped": [],
}
_IMPORTED = {
    "format": "Character card V2",
    "personas": ["Marta"],
    "cards": 4,
    "turns": 0,
    "warnings": [],
}
_DOT = (
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGNgAAAAAgABSK+kcQAAAABJRU5ErkJggg=="
)

# By the name of the body's schema.
REQUESTS: dict[str, dict[str, Any]] = {
    "TakeBack": {"request": "forget"},
    # The game API
    "ActionIn": {"mode": "whisper", "to": "marta", "text": SECRET, "request_id": "move-17"},
    "ChatIn": {
        "player_id": "ana",
        "text": "A room, please.",
        "situation": "It is midnight, and raining.",
        "allowed_actions": ["give", "refuse"],
        "timeout_ms": 5000,
        "request_id": "line-42",
    },
    "ChoiceIn": {"turn_id": 12},
    "ContinueIn": {"player_id": "ana", "request_id": "line-43"},
    "ConversationIn": {"player_id": "ana"},
    "DirectionIn": {"text": "Let the storm build.", "turns": 3},
    "ForkIn": {"name": "Before the storm"},
    "GroupContinueIn": {"to": "marta", "player_id": "ana"},
    "GroupIn": {"npcs": ["marta"], "name": "The corner table", "player_id": "ana"},
    "GroupLineIn": {"text": "Marta, who has the key?", "player_id": "ana"},
    "LinkIn": _LINK | {"mutual": True},
    "MuteIn": {"muted": True},
    "NpcIn": {"place": "the inn", "mood": "wary"},
    "ObserveIn": {
        "player_id": "ana",
        "events": [{"speaker": "Ana", "text": "Ana pays for the window.", "ref": "event-7"}],
    },
    "PersonaIn": {"archetype": "wary innkeeper", "name": "Marta", "stubbornness": 0.8},
    "PlayerIn": {"player_id": "ana"},
    "PlayerTokenIn": {"player_id": "ana", "seconds": 900},
    "RecallIn": {"player_id": "ana", "query": "Where is the ledger?", "limit": 5},
    "RetryIn": {"instruction": "Darker."},
    "StatePatch": {"location": "the inn", "inventory": {"rope": 1}},
    "SuggestIn": {"player_id": "ana"},
    "TalkIn": {"to": "bram", "lines": 4},
    "TickIn": {"player_id": "ana", "elapsed_seconds": 30},
    "TimeZoneIn": {"player_id": "ana", "time_zone": "Europe/Berlin"},
    "WitnessedIn": {
        "place": "the inn",
        "events": [{"speaker": "Ana", "text": "Ana breaks the window.", "ref": "event-6"}],
    },
    "WriteIn": {"mode": "say", "text": "ask for a room, politely"},
    # The resources
    "Accept": {"world": "harbor", "proposal": {"cards": [_CARD]}},
    "AdventureDetail": {"name": "Low tide", "context_tokens": 8000, "layout": "cached"},
    "Bulk": {"ids": [1], "action": "disable"},
    "Card": {"world": "harbor", **_CARD},
    "Correction": {"text": "I hid the ledger in the well."},
    "Corrections": {"memories": [{"id": 1, "text": "I hid the ledger in the well."}], **_REASON},
    "Dismissal": {"name": "Ode"},
    "Draft": {"kind": "world", "premise": "A harbor town where everyone owes someone."},
    "Edit": {"text": "I hid the ledger in the well."},
    "Filing": {"adventure": ADVENTURE, "turn": 12, "reason": "This reply is cruel."},
    "Import": {"file": ["marta.png"], "world": "harbor", "dry_run": True},
    "Invitation": {"role": "player", "note": "For the playtest", "days": 7},
    "KeptCardChange": {"pinned": True, "text": "He limps.", "lines": [{"id": 1, "struck": True}]},
    "ScriptCardChange": {"entry": "Dice: on"},
    "Link": _LINK,
    "Locks": {"slugs": ["marta"], "locked": True},
    "Marking": {"memories": [1], "mark": "forget", **_REASON},
    "Newcomer": {"name": "Ode", "archetype": "ferryman"},
    "NewLink": {"teller": "marta", "hearer": "bram", **_LINK},
    "Persona": _PERSONA,
    "Pick": {"adventure": ADVENTURE},
    "Planting": {"npcs": ["marta"], "text": "The ferry is late."},
    "Backdrop": {"place": "the inn", "image": _DOT},
    "Portrait": {"image": _DOT},
    "Profile": {"name": "Ana", "pronouns": "she/her", "appearance": "A salt-stained coat."},
    "Reason": _REASON,
    "Revert": {"version": 1},
    "Script": {"output": "const modifier = (text) => ({ text: text.trim() });\nmodifier(text);"},
    "ScriptTrial": {"hook": "output", "text": " The door opens. "},
    "Selection": {"memories": [1]},
    "Sprite": {"emote": "joy", "image": _DOT},
    "Start": {"world": "harbor"},
    "TestChat": {"text": "A room, please."},
    "Texts": {"texts": {"opening": "The tide is out."}},
    "Trial": {"text": "I walk to the pier."},
    "NewBridge": {"service": "onebot", "adventure": ADVENTURE, "npcs": ["marta"]},
    "BridgeChange": {"open": True},
    "BridgeChat": {"status": "let_in"},
    "Trigger": {
        "world": "harbor",
        "slug": "ledger-found",
        "npc": "marta",
        "keys": ["ledger"],
        "state": {"quests": {"Hide the ledger": "failed"}},
    },
    "User": {"role": "creator", "is_active": True},
    "Verdict": {"ids": [1], "reason": "Within the rules."},
    "WatchList": {"watch_list": "poison\nforgery"},
    "WhatIf": {"npc": "marta", "promised": False},
    "WorldDetail": _WORLD,
}

# By operation, for the replies whose schema is a bare object.
REPLIES: dict[str, dict[str, Any]] = {
    "worlds_scripts_test_create": {
        "text": "The door opens.",
        "stop": False,
        "state": {"doors": 1},
        "cards": [],
        "state_changes": {"set": {"doors": 1}, "removed": []},
        "card_changes": {"added": [], "updated": [], "removed": []},
        "proposals": [],
        "log": ["Counted a door."],
        "error": None,
        "milliseconds": 3,
    },
    "adventures_conversation_retrieve": {
        "id": 1,
        "head_id": 12,
        "alternatives": {"ids": [12], "index": 0},
        "writing": None,
        "awaiting": False,
        "direction": {"text": "Let the storm build.", "turns_left": 2},
        "failure": None,
        "can_undo": True,
        "can_redo": False,
        "can_retry": True,
    },
    "adventures_turns_context_retrieve": _PROMPT,
    "cards_bulk_create": {"count": 1},
    "imports_create": _IMPORTED | {"files": [_IMPORTED]},
    "studio_accept_create": {"id": 1, "slug": "harbor"},
    "studio_draft_create": {"world": _WORLD, "cards": [_CARD], "personas": [], "links": []},
    "studio_tokens_create": {"tokens": {"opening": 6}, "budget_tokens": 4000},
    "worlds_locks_create": {"changed": ["marta"]},
    "worlds_personas_test_chat_create": {
        "text": "Top of the stairs.",
        "emote": "wary",
        "action": "none",
        "target": "",
        "caught": [],
    },
    "worlds_playtest_create": {"id": ADVENTURE},
    "worlds_test_triggers_create": {"cards": [], "prompt": _PROMPT},
    "worlds_what_if_create": {"hearers": [{"npc": "bram", "chance": 0.7, "hops": 1}]},
}

# By field, or by `Schema.field`. A value is used wherever its type fits.
FIELDS: dict[str, Any] = {
    **_PERSONA,
    **_LINK,
    **_REASON,
    **{
        f"{schema}.{field}": value
        for schema in ("World", "WorldDetail", "WatchList")
        for field, value in _WORLD.items()
    },
    **{f"Card.{field}": value for field, value in _CARD.items()},
    **{
        f"{schema}.name": "Low tide"
        for schema in ("Adventure", "AdventureDetail", "Moderated", "TouchedAdventure")
    },
    **{f"{schema}.name": "Ana" for schema in ("Profile", "OwnPlayer", "StateOut", "Spending")},
    "ReplyOut.before": [],
    **{
        f"{schema}.text": "Marta will remember: “I hate eels.”"
        for schema in ("RequestNoteOut", "Receipt")
    },
    "ReplyOut.speaker": "Marta",
    "ReplyOut.text": "*She slides a key across.* Top of the stairs.",
    "ReplyOut.action": "give",
    "TickOut.text": "Still here, are you?",
    "action": "none",
    "adventure": ADVENTURE,
    "attachment_style": "avoidant",
    "audience": "everyone",
    "context_tokens": 8000,
    "emote": "wary",
    "enabled": True,
    "gist": SECRET,
    "hearer": "bram",
    "inventory": {"rope": 1},
    "line": f'Ana: "{SECRET}"',
    "location": "the inn",
    "locked": True,
    "mood": "wary",
    "npc": "marta",
    "origin": "witnessed",
    "place": "the inn",
    "player": "Ana",
    "player_id": "ana",
    "ref": "event-7",
    "response_tokens": 200,
    "short_line": f'Ana: "{SECRET}"',
    "speaker": "Ana",
    "target": "Ana",
    "teller": "marta",
    "text": SECRET,
    "time_zone": "Europe/Berlin",
    "turn": 12,
    "turn_id": 12,
    "username": "ana",
    "world": "harbor",
}

FORMATS = {
    "date": "2026-05-04",
    "date-time": "2026-05-04T18:30:00Z",
    "uri": "http://127.0.0.1:8000/api/v1/worlds/?cursor=cD0xMDA%3D",
    "uuid": ADVENTURE,
}
