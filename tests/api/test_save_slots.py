"""Save slots, which load in place, and the name by which a game finds its adventure."""

from concurrent.futures import ThreadPoolExecutor, wait

import pytest
from django.db import connection

from adventures.event_feed import Feed
from adventures.models import Adventure, SaveSlot
from adventures.saves import replacement, slots
from memory.models import Memory
from tests.game import Caller, in_thread
from turns.models import Turn

THEFT = "I stole the ledger from the harbor master."


def save(game, name="one"):
    return game.caller.ask("PUT", f"{game.url}saves/{name}")


def load(game, name="one"):
    return game.call(f"saves/{name}/load")


def read_all(game):
    """What a game can see of the adventure, less the ids of turns and memories."""
    npcs = ("marta", "ode", "bram")
    return (
        game.story,
        game.read_state(player_id="ana"),
        [game.caller.ask("GET", f"{game.url}npcs/{npc}?player_id=ana") for npc in npcs],
        [[(m["text"], m["origin"]) for m in game.memories(npc)] for npc in (None, *npcs)],
        game.caller.ask("GET", f"{game.url}groups?player_id=ana"),
    )


def test_a_load_brings_everything_back_under_the_same_ids(inn):
    inn.link("marta", "bram")
    inn.add_trigger("gate", ["ledger"], npc="bram", state={"quests": {"Leave": "failed"}})
    inn.add_trigger("bell", ["bell"], npc="bram", state={"inventory": {"fine": 1}})
    token = inn.call("player-tokens", player_id="ana")["token"]
    as_ana = {"Authorization": f"Bearer {token}"}
    first = inn.chat("marta", THEFT, reply="Hush.", request_id="1")
    inn.do("look around", player_id="ana")
    inn.call("groups", npcs=["marta", "ode"], player_id="ana")
    inn.caller.ask("PATCH", inn.url + "npcs/ode", {"place": "the pier"})
    inn.run_upkeep()
    saved = read_all(inn)
    assert saved[1]["quests"] == {"Leave": "failed"}
    save(inn)

    for _ in range(2):
        inn.chat("marta", "I stole the bell from the chapel.", request_id="2")
        inn.chat("bram", "Hello.", player_id="bo")
        inn.do("take the rope", player_id="ana")
        inn.call("groups", npcs=["bram"], player_id="ana")
        inn.caller.ask("PATCH", inn.url + "npcs/ode", {"place": "the mill", "trust": -1})
        inn.caller.ask("POST", inn.resource + "characters/", {"name": "Tobin"})
        inn.run_upkeep()
        cursor = inn.read_events()["cursor"]

        load(inn)

        assert read_all(inn) == saved
        assert inn.post("npcs/tobin/greet").status_code == 404
        inn.run_upkeep()
        assert read_all(inn) == saved
        told = [(e["type"], e.get("slug")) for e in inn.read_events(after=cursor)["events"]]
        assert told == [("loaded", None), ("trigger_undone", "bell")]

    again = inn.chat("marta", THEFT, request_id="1")
    assert (again["text"], again["conversation"]) == ("Hush.", first["conversation"])
    line = {"player_id": "ana", "text": "What did I take?", "request_id": "2"}
    assert inn.caller.send("POST", inn.url + "npcs/marta/chat", line, **as_ana).status_code == 200
    assert "ledger" in inn.prompt
    assert "bell" not in inn.prompt
    assert inn.read_events(after=cursor)["events"][-1]["type"] == "spoke"
    assert [each["id"] for each in inn.caller.list("/api/v1/adventures/")] == [inn.id]
    assert Adventure.objects.count() == 2


def test_a_slot_brings_back_a_newcomer_and_variables_that_another_load_took_away(inn):
    save(inn, "before")
    inn.caller.ask("POST", inn.resource + "characters/", {"name": "Tobin"})
    inn.add_card(["tally"], "The tally is {{getglobalvar::tally}}.")
    inn.chat("tobin", "I sell eels.", reply="Good.{{setglobalvar::tally::seven}}")
    save(inn, "after")
    inn.chat("tobin", "Again.", reply="Fine.{{setglobalvar::tally::eight}}")

    for name in ("after", "before", "after"):
        load(inn, name)

    inn.chat("tobin", "What is the tally?")
    assert "I sell eels." in inn.prompt
    assert "The tally is seven." in inn.prompt


def test_a_script_goes_on_from_its_saved_state(game):
    source = "state.n = (state.n ?? 0) + 1; ({text: `${text} Count ${state.n}.`})"
    game.caller.ask("PUT", f"/api/v1/worlds/{game.world}/scripts/", {"output": source})
    game.do("wait")
    save(game)
    game.do("wait")

    load(game)

    assert game.do("wait")["text"].endswith("Count 2.")


def test_slots_are_replaced_listed_and_deleted_by_the_owner_alone(inn, stranger):
    save(inn)
    save(inn, "Before the storm")
    inn.do("wait")
    story = inn.story
    save(inn)
    inn.do("wait more")
    load(inn)
    assert inn.story == story
    saves = inn.caller.ask("GET", inn.url + "saves")["saves"]
    assert [each["name"] for each in saves] == ["one", "Before the storm"]

    player = {"Authorization": f"Bearer {inn.call('player-tokens', player_id='ana')['token']}"}
    for method, route in (("POST", "saves/one/load"), ("DELETE", "saves/one")):
        assert stranger.send(method, inn.url + route).status_code == 404
        assert inn.caller.send(method, inn.url + route, **player).status_code == 403
    inn.caller.ask("DELETE", inn.url + "saves/one")
    assert inn.post("saves/one/load").status_code == 404
    inn.caller.ask("DELETE", inn.resource)
    inn.run_upkeep()
    assert not Adventure.objects.exists()


def test_erasure_reaches_slots_and_what_a_load_replaced(inn):
    inn.chat("marta", "My cousin is Zebulon.")
    inn.chat("marta", "I sell eels.", player_id="bo")
    save(inn)
    save(inn)
    load(inn)

    inn.caller.ask("DELETE", inn.url + "players/ana")

    for model in (Turn, Memory):
        assert not model.objects.filter(text__contains="Zebulon").exists()
    load(inn)
    assert inn.knows("marta", "eels")
    assert inn.caller.send("DELETE", inn.url + "players/ana").status_code == 404


def test_two_players_who_were_linked_since_load_as_one(inn):
    inn.chat("marta", "My cousin is Zebulon.")
    inn.chat("marta", "I sell eels.", player_id=None)
    save(inn)
    inn.chat("marta", inn.call("link-codes")["code"])

    load(inn)

    inn.chat("marta", "Who am I?")
    assert "Zebulon" in inn.prompt
    assert "eels" in inn.prompt


def test_a_reply_or_a_job_under_way_stores_nothing_after_a_load(inn, upkeep_model):
    save(inn)
    line = {"text": THEFT, "player_id": "ana"}
    with inn.while_writing("Too late.", "npcs/marta/chat", **line) as pending:
        load(inn)
    assert pending.result().json()["degraded"]

    def load_meanwhile(request):
        in_thread(lambda: load(inn))
        return '{"claims": []}'

    inn.chat("marta", THEFT)
    upkeep_model.queue(load_meanwhile)
    inn.run_upkeep()

    assert not inn.knows("marta", "ledger")
    assert not Turn.objects.filter(text__in=[THEFT, "Too late."]).exists()
    assert inn.caller.ask("GET", inn.url + "upkeep") == {"pending": 0, "failed": 0}


def test_a_line_that_a_load_takes_away_is_never_told_after_it(inn, monkeypatch):
    save(inn)
    inn.chat("marta", THEFT)
    read_loads = Feed._read_loads

    def load_first(feed, among):
        if not feed.viewer.adventure.loads.exists():
            slots.load_slot(feed.viewer.adventure, "one")
        return read_loads(feed, among)

    monkeypatch.setattr(Feed, "_read_loads", load_first)

    assert [each["type"] for each in inn.read_events()["events"]] == ["loaded"]


@pytest.mark.skipif(connection.vendor != "postgresql", reason="SQLite has one writer at a time.")
def test_a_first_chat_waits_for_a_load_that_is_under_way(inn, monkeypatch):
    inn.chat("marta", "Hello.")
    save(inn)
    restore, chats = replacement._restore_kept_rows, []

    def chat_meanwhile(*rows):
        chats.append(pool.submit(inn.chat, "bram", "I sell eels."))
        wait(chats, timeout=2)
        restore(*rows)

    monkeypatch.setattr(replacement, "_restore_kept_rows", chat_meanwhile)
    with ThreadPoolExecutor(1) as pool:
        load(inn)

    assert not chats[0].result()["degraded"]
    inn.chat("bram", "What do I sell?")
    assert "eels" in inn.prompt


def test_a_load_that_is_cut_off_changes_nothing(inn, monkeypatch):
    save(inn)
    inn.chat("marta", THEFT)
    before = read_all(inn)
    monkeypatch.setattr(slots, "_announce", lambda adventure: 1 / 0)

    with pytest.raises(ZeroDivisionError):
        load(inn)

    assert read_all(inn) == before
    inn.run_upkeep()
    assert Adventure.objects.count() == 1 + SaveSlot.objects.count()


def test_a_name_gives_each_account_one_world_and_adventure(transactional_db, model):
    first, second = Caller(), Caller()

    def open_village(caller):
        try:
            return caller.ask("PUT", "/api/game/v1/games/village")
        finally:
            connection.close()

    with ThreadPoolExecutor(3) as pool:
        mine, *others = pool.map(open_village, [first] * 3)
    theirs = open_village(second)

    assert others == [mine, mine]
    assert (mine["world"], theirs["world"]) == ("village", "village-2")
    assert open_village(second) == theirs
    second.ask("DELETE", f"/api/v1/adventures/{theirs['adventure']}/")
    fresh = open_village(second)
    assert fresh["world"] == "village-2"
    assert fresh["adventure"] != theirs["adventure"]
    assert first.send("PUT", "/api/game/v1/games/my village").status_code == 400
