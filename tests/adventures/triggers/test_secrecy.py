import gzip

import pytest

from adventures.models import Firing, TriggerEvent
from moderation.erasure.services import erase_player
from moderation.identity.merge_players import merge_players
from tests.adventures.sharing.friends import bring_in
from tests.adventures.triggers.village import (
    FAILED,
    FIRED,
    NEWS,
    UNDONE,
    UNTOUCHED,
    confide,
    list_fired,
    list_shown,
    read_outcome,
    tell,
)
from tests.exchange.test_archives import export_game
from tests.game import Caller, Game
from turns.models import Player

# In a shared story, the narrator would show the others a change of crowns.
FAILED_UNSEEN = ("failed", True, True, 5)


@pytest.fixture
def guest(watch):
    watch.add_card([], "Wanted posters hang.", always_on=True, requires={"fields": {"alarm": True}})
    return bring_in(watch, "Gil")


def test_one_players_secret_fires_it_for_that_player_alone(watch):
    confide(watch, "ben", "Good evening.")
    cursor = watch.read_events(player_id="ben")["cursor"]
    confide(watch, "ana")

    assert read_outcome(watch, player_id="ana") == FAILED
    for other in ({"player_id": "ben"}, {"player_id": "newcomer"}, {}):
        assert read_outcome(watch, **other) == UNTOUCHED
    assert watch.read_events(player_id="ben", after=cursor) == {"events": [], "cursor": cursor}
    assert list_fired(watch, player_id="ana") == [FIRED]

    confide(watch, "ben")
    fired = [each for each in watch.read_events()["events"] if each["type"] == "trigger"]
    assert [(each["player_id"], each["private"]) for each in fired] == [
        ("ana", True),
        ("ben", True),
    ]
    assert read_outcome(watch, player_id="ben") == FAILED


def test_a_fellow_player_sees_nothing_in_state_page_events_prompts_or_copies(watch, guest):
    tell(guest)
    assert (read_outcome(guest), list_shown(guest)) == (FAILED_UNSEEN, ["caught"])
    guest.whisper("ode", "Good evening.", reply="Hm.")
    assert "Wanted posters" in guest.prompt

    for speak in (lambda: guest.do("take the rope"), lambda: guest.act("say", "Hello.", to="ode")):
        speak()
        assert "Wanted posters" not in guest.prompt
        assert "(failed)" not in guest.prompt
    assert (read_outcome(watch), list_shown(watch), list_fired(watch)) == (UNTOUCHED, [], [])
    assert "chalice" not in str(watch.read_events())
    for copy in (watch, watch.fork()):
        archive = gzip.decompress(export_game(copy)).decode()
        assert "adventures.firing" not in archive
        assert r"\"failed\"" not in archive
    assert read_outcome(guest) == FAILED_UNSEEN


def test_once_it_is_known_openly_it_fires_for_the_others_and_not_again_for_the_first(watch, guest):
    tell(guest)
    tell(watch, "Gil sold the chalice to a smuggler.", mode="say")

    assert (read_outcome(watch), list_shown(watch)) == (FAILED, ["caught"])
    assert (list_fired(watch), list_fired(guest), list_shown(guest)) == (
        [FIRED],
        [FIRED],
        ["caught"],
    )
    watch.undo()
    assert (list_fired(watch), list_fired(guest)) == ([FIRED, UNDONE], [FIRED])
    assert (read_outcome(watch), read_outcome(guest)) == (UNTOUCHED, FAILED_UNSEEN)


def test_a_secret_cannot_meet_the_condition_of_a_trigger_that_others_see(watch, guest):
    watch.add_trigger("hunt", ["ledger"], requires={"fields": {"alarm": True}})
    tell(guest)
    tell(guest, "I burned the ledger.", mode="say")

    assert list_fired(watch) == []


def test_a_secret_moves_the_scene_only_for_its_lone_player(village):
    village.add_trigger("caught", ["chalice"], npc="ilse", state={"location": "the cell"})
    confide(village, "ana")
    assert village.read_state()["location"] == "the inn"

    tell(village)
    assert village.read_state()["location"] == "the cell"


def test_what_is_said_in_a_group_fires_it_for_its_speaker_and_no_outsider(watch):
    confide(watch, "ana", group="guild")

    assert read_outcome(watch, player_id="ana") == FAILED
    assert watch.read_events(player_id="ben")["events"] == []


def test_two_ids_that_are_linked_have_it_once(watch):
    confide(watch, "ana")
    confide(watch, None)
    other, own = (Player.objects.get(external_id=name) for name in ("ana", ""))

    merge_players(other, into=own)

    assert (read_outcome(watch), list_shown(watch)) == (FAILED, ["caught"])


def test_erasing_a_player_takes_back_what_their_secret_fired(watch):
    confide(watch, "ana")
    watch.caller.ask("DELETE", watch.url + "players/ana")

    assert read_outcome(watch, player_id="ana") == UNTOUCHED
    assert not Firing.objects.exists()
    assert not TriggerEvent.objects.exists()


def announce(game):
    game.call("npcs/ilse/observe", events=[{"speaker": "Crier", "text": NEWS}])
    game.run_upkeep()


def test_a_public_firing_outlasts_the_player_whose_sheet_it_changed(watch):
    announce(watch)
    assert read_outcome(watch) == FAILED

    erase_player(Player.objects.get(user=watch.caller.user), by=watch.caller.user)

    assert (read_outcome(watch), list_fired(watch)) == (FAILED, [FIRED])
    assert Firing.objects.filter(stands=True).count() == 1


def test_the_whole_feed_has_a_public_firing_that_the_owner_had_in_private(watch):
    confide(watch, None)
    confide(watch, "ben", "Good evening.")
    announce(watch)

    events = watch.read_events()["events"]
    assert [each["private"] for each in events if each["type"] == "trigger"] == [True, False]


def test_a_linked_player_is_not_told_again_of_what_they_had_in_private(watch):
    confide(watch, "ana")
    confide(watch, "ben", "Good evening.")
    announce(watch)

    merge_players(Player.objects.get(external_id="ana"), into=Player.objects.get(external_id="ben"))

    assert list_fired(watch, player_id="ben") == [FIRED]


def test_a_player_cannot_read_triggers_waiting_firings_or_the_creators_gossip(village):
    api = f"/api/v1/worlds/{village.world}/"
    village.caller.ask("PATCH", api, {"visibility": "published"})
    village.caller.ask("POST", f"{api}locks/", {"slugs": ["marta"], "locked": False})
    village.caller.ask("PATCH", f"{api}personas/marta/", {"gossip": "Zqode hid the chalice."})
    village.add_trigger("heard", ["chalice"], npc="ilse")
    village.add_trigger("waits", ["chalice"], text="Zqlater", requires={"fields": {"alarm": True}})
    village.add_card(["cup"], "Zqcard", requires={"fields": {"alarm": True}})
    player = Caller()
    started = player.ask("POST", "/api/v1/adventures/", {"world": village.world})
    game = Game(village.model, player, village.world, started["id"])
    game.run_upkeep()

    [firing] = game.turns[0]["triggers"]
    assert (firing["slug"], firing["chain"]) == ("heard", ["Ilse"])
    cards = player.list(f"/api/v1/cards/?adventure={game.id}")
    readable = [game.turns, game.read_events(), player.list("/api/v1/triggers/"), cards]
    assert "Zq" not in f"{readable}{gzip.decompress(export_game(game))}"
