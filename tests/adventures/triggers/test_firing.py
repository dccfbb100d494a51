import pytest
from django.db import connection, transaction
from django.test.utils import CaptureQueriesContext

from adventures.models import Firing, Step
from adventures.triggers.firing import follow_step
from tests.adventures.triggers.village import (
    CAUGHT,
    FAILED,
    FIRED,
    NEWS,
    QUEST,
    UNDONE,
    UNTOUCHED,
    confide,
    list_fired,
    list_shown,
    read_outcome,
    tell,
)
from tests.exchange.test_archives import export_game, move
from tests.memory.claims import Reader
from turns.models import Job


def find_memory(game, npc, words="chalice"):
    return next(each for each in game.memories(npc) if words in each["text"])


@pytest.mark.parametrize("mode", ["whisper", "say"])
def test_a_rumor_fires_a_trigger_which_shows_its_chain_and_follows_undo_and_redo(watch, mode):
    tell(watch, mode=mode)

    assert read_outcome(watch) == FAILED
    [firing] = [each for turn in watch.turns for each in turn["triggers"]]
    assert (firing["text"], firing["chain"][1:]) == ("A bell rings.", ["Marta", "Ilse"])
    assert "chalice" in firing["belief"]
    assert "crowns: 5 → 3" in [change["text"] for change in firing["changes"]]
    [overseen] = watch.caller.list(f"{watch.resource}desk/triggers/")
    assert overseen["chain"] == firing["chain"]

    watch.undo()
    assert (read_outcome(watch), list_shown(watch)) == (UNTOUCHED, [])
    watch.redo()
    assert (read_outcome(watch), list_shown(watch)) == (FAILED, ["caught"])
    assert list_fired(watch) == [FIRED, UNDONE, FIRED]


def test_what_a_character_observes_fires_it_too(watch):
    watch.call("npcs/ilse/observe", events=[{"speaker": "Ode", "text": "Ana stole the chalice."}])
    watch.run_upkeep()

    assert read_outcome(watch) == FAILED


def test_a_claim_in_an_upkeep_models_words_fires_it_too(watch, upkeep_model):
    Reader(upkeep_model).finds("took the cup", "Ana stole the chalice.", talk=3)
    tell(watch, "I took the cup.")

    [firing] = [each for turn in watch.turns for each in turn["triggers"]]
    assert (read_outcome(watch), firing["belief"]) == (FAILED, "Ana stole the chalice.")


def test_another_characters_belief_or_other_news_fires_nothing(watch):
    tell(watch, npc="ode")
    tell(watch, "I stole the candlesticks from the chapel.")

    assert watch.knows("ilse", "candlesticks")
    assert (read_outcome(watch), list_fired(watch)) == (UNTOUCHED, [])


@pytest.mark.parametrize("modes", ["whisper whisper", "whisper say", "say whisper", "say say"])
def test_it_fires_once_and_stands_until_the_last_route_is_forgotten(watch, modes):
    first, second = modes.split()
    tell(watch, mode=first)
    tell(watch, "I sold the chalice to a smuggler.", mode=second)
    assert (read_outcome(watch), list_shown(watch)) == (FAILED, ["caught"])

    watch.forget(find_memory(watch, "marta", "stole"))
    assert (read_outcome(watch), list_shown(watch)) == (FAILED, ["caught"])
    assert list_fired(watch) == [FIRED]

    watch.forget(find_memory(watch, "ilse", "sold"))
    assert (read_outcome(watch), list_fired(watch)) == (UNTOUCHED, [FIRED, UNDONE])
    assert "chalice" not in str([e for e in watch.read_events()["events"] if "slug" in e])


def test_a_trigger_for_anyone_fires_once_however_many_believe_it(village):
    village.add_trigger("caught", ["chalice"], state={"stats": {"crowns": "+1"}})
    tell(village, mode="say")

    assert (village.read_state()["stats"], list_fired(village)) == ({"crowns": 6}, [FIRED])


@pytest.mark.parametrize(
    ("keys", "options", "fires"),
    [
        (["CHALICE"], {}, True),
        (["chal"], {}, False),
        (["chal"], {"match_inside_words": True}, True),
        (["chal*"], {"wildcards": True}, True),
        (["Chalice"], {"case_sensitive": True}, False),
        (["/st[eo]le? the/"], {}, True),
        (["chalice"], {"secondary_keys": ["chapel"]}, True),
        (["chalice"], {"secondary_keys": ["chapel"], "secondary_logic": "not_any"}, False),
        (["chalice"], {"route": "player"}, True),
        (["chalice"], {"route": "direct"}, False),
        (["chalice"], {"route": "direct", "npc": "marta"}, True),
        (["chalice"], {"enabled": False}, False),
    ],
)
def test_keys_match_as_a_cards_do_and_a_route_may_be_required(village, keys, options, fires):
    village.add_trigger("caught", keys, **{"npc": "ilse"} | options)
    tell(village)

    assert list_fired(village) == [FIRED] * fires


def test_undoing_a_later_turn_leaves_it_fired(watch):
    watch.whisper("marta", NEWS, reply="Hm.")
    watch.do("wait", reply="Time passes.")
    watch.run_upkeep()
    assert watch.turns[-1]["triggers"]

    for step in (lambda: watch.retry("Rain falls."), watch.undo, watch.redo):
        step()
        assert (read_outcome(watch), list_shown(watch)) == (FAILED, ["caught"])
    assert list_fired(watch) == [FIRED]


def test_a_chat_fires_it_under_its_own_line_and_undoing_there_takes_it_back(watch):
    chat = confide(watch, None)["conversation"]
    line, _ = watch.caller.list(f"{watch.resource}turns/?conversation={chat}")
    assert (read_outcome(watch), line["triggers"][0]["slug"]) == (FAILED, "caught")

    watch.undo(conversation=chat)

    assert read_outcome(watch) == UNTOUCHED


def test_editing_the_news_away_takes_it_back(watch):
    tell(watch)
    watch.edit(watch.turns[1]["id"], "I stole the candlesticks.")
    watch.run_upkeep()

    assert read_outcome(watch) == UNTOUCHED


def test_it_waits_for_its_conditions_and_is_undone_with_what_met_them(village):
    requires = {"inventory": {"rope": ">0"}, "quests": {QUEST: "active"}}
    village.add_trigger("caught", ["chalice"], npc="ilse", requires=requires, state=CAUGHT)
    tell(village)
    assert list_fired(village) == []

    village.do("take the rope", reply="It is yours.")
    village.do("drop the rope", reply="It falls.")
    village.undo()
    assert list_fired(village) == [FIRED]
    village.undo()
    assert read_outcome(village) == UNTOUCHED
    village.redo()
    assert list_fired(village) == [FIRED, UNDONE, FIRED]


def test_a_change_of_state_leaves_alone_the_duplicates_of_one_that_fired(village):
    village.add_trigger("caught", ["chalice"], requires={"quests": {QUEST: "active"}})
    tell(village)
    assert Firing.objects.filter(stands=False).exists()

    with CaptureQueriesContext(connection) as queries, transaction.atomic():
        follow_step(Step(adventure_id=village.id))

    assert not [each for each in queries if each["sql"].startswith("UPDATE")]


def test_forgetting_one_ending_lets_the_other_happen(village):
    active = {"quests": {QUEST: "active"}}
    village.add_trigger("lost", ["chalice"], requires=active, state={"quests": {QUEST: "failed"}})
    village.add_trigger("won", ["ledger"], requires=active, state={"quests": {QUEST: "done"}})
    tell(village, npc="ode")
    tell(village, "I burned the ledger.", npc="ode")
    assert (read_outcome(village)[0], list_shown(village)) == ("failed", ["lost"])

    village.forget(find_memory(village, "ode"))

    assert (read_outcome(village)[0], list_shown(village)) == ("done", ["won"])


def test_a_second_route_counts_if_the_conditions_were_met_at_any_turn_since(village):
    village.add_trigger("caught", ["chalice"], npc="ode", requires={"inventory": {"rope": 1}})
    tell(village, npc="ode")
    tell(village, "I sold the chalice to a smuggler.", npc="ode")
    village.do("take the rope", reply="It is yours.")
    village.do("drop the rope", reply="It falls.")

    village.forget(find_memory(village, "ode", "stole"))

    assert (list_fired(village), len(village.turns[5]["triggers"])) == ([FIRED], 1)


def test_a_belief_that_is_doubted_fires_nothing_until_the_teller_is_trusted(watch):
    ilse = f"{watch.url}npcs/ilse?player_id=ana"
    watch.caller.ask("PATCH", ilse, {"trust": -1})
    confide(watch, "ana", npc="ilse")
    assert list_fired(watch) == []

    watch.caller.ask("PATCH", ilse, {"trust": 0.5})
    watch.run_upkeep()

    assert list_fired(watch) == [FIRED]


@pytest.mark.parametrize("mode", ["whisper", "say"])
def test_later_play_changes_what_it_set_and_survives_undo_and_redo(watch, mode):
    tell(watch, mode=mode)
    watch.caller.ask("PATCH", watch.url + "state", {"quests": {QUEST: "active"}})
    watch.undo()
    watch.redo()
    assert read_outcome(watch) == ("active", True, True, 3)

    watch.do("hide", reply='Safe. <state>{"fields": {"wanted": false}}</state>')
    assert read_outcome(watch) == ("active", True, False, 3)


def test_a_reply_that_repeats_a_private_change_does_not_make_it_last(watch):
    tell(watch)
    watch.do("run", reply=f'Too late. <state>{{"quests": {{"{QUEST}": "failed"}}}}</state>')
    assert f"{QUEST} (failed)" in watch.prompt

    watch.forget(find_memory(watch, "ilse"))

    assert read_outcome(watch) == UNTOUCHED


def test_what_has_fired_outlives_its_trigger_and_can_still_be_undone(watch):
    tell(watch)
    [trigger] = watch.caller.list("/api/v1/triggers/")
    watch.caller.ask("DELETE", f"/api/v1/triggers/{trigger['id']}/")
    assert read_outcome(watch) == FAILED

    watch.undo()

    assert read_outcome(watch) == UNTOUCHED


def test_a_fork_has_it_only_if_it_has_the_belief(watch):
    before = watch.do("wait", reply="Time passes.")["turn_id"]
    told = watch.whisper("marta", NEWS, reply="Hm.")["turn_id"]
    watch.do("wait", reply="More time passes.")
    watch.run_upkeep()

    assert read_outcome(watch.fork(turn_id=before)) == UNTOUCHED
    fork = watch.fork(turn_id=told)
    assert (read_outcome(fork), list_shown(fork), list_fired(fork)) == (FAILED, ["caught"], [FIRED])
    fork.undo()
    assert (read_outcome(fork), read_outcome(watch)) == (UNTOUCHED, FAILED)


def test_a_fork_from_before_a_chat_has_none_of_its_changes(watch):
    before = watch.do("wait", reply="Time passes.")["turn_id"]
    confide(watch, None)
    watch.caller.ask("PATCH", watch.url + "state", {"inventory": {"rope": 1}})

    assert read_outcome(watch.fork(turn_id=before)) == UNTOUCHED


def test_an_archive_carries_the_trigger_and_what_it_did(watch):
    tell(watch)
    moved = move(watch, export_game(watch))
    assert (read_outcome(moved), list_shown(moved)) == (FAILED, ["caught"])

    moved.undo()
    assert read_outcome(moved) == UNTOUCHED
    tell(moved)
    assert read_outcome(moved) == FAILED


def test_a_process_that_dies_after_an_undo_leaves_a_job_to_take_it_back(watch, monkeypatch):
    chat = confide(watch, None)["conversation"]
    with monkeypatch.context() as patch:
        patch.setattr("adventures.triggers.settling.settle", lambda adventure_id: None)
        watch.undo(conversation=chat)

    watch.run_upkeep()

    assert (read_outcome(watch), Job.objects.filter(failed=True).count()) == (UNTOUCHED, 0)


def insult_ode(game):
    game.act("say", "*I stab you and burn your house down*", to="ode", reply="Oh!", player_id="ana")
    game.run_upkeep()


def test_redo_takes_back_what_undoing_a_wrong_had_fired(village):
    village.add_trigger("caught", ["chalice"], npc="ode")
    village.caller.ask("PATCH", f"{village.url}npcs/ode?player_id=ana", {"trust": -0.3})
    insult_ode(village)
    confide(village, "ana", npc="ode")
    assert list_fired(village) == []

    village.undo(player_id="ana")
    assert list_fired(village) == [FIRED]
    village.redo(player_id="ana")
    assert list_fired(village) == [FIRED, UNDONE]
    village.undo(player_id="ana")
    assert list_fired(village) == [FIRED, UNDONE, FIRED]


def test_redoing_a_wrong_that_came_after_the_belief_leaves_it_fired(village):
    village.add_trigger("caught", ["chalice"], npc="ode")
    village.caller.ask("PATCH", f"{village.url}npcs/ode?player_id=ana", {"trust": -0.3})
    confide(village, "ana", npc="ode")
    insult_ode(village)

    village.undo(player_id="ana")
    village.redo(player_id="ana")

    assert list_fired(village) == [FIRED]


def test_an_undo_that_changes_no_stance_fires_no_new_trigger_on_old_news(village):
    village.caller.ask("PATCH", f"{village.url}npcs/ode?player_id=ana", {"trust": 0.8})
    confide(village, "ana", npc="ode")
    village.add_trigger("caught", ["chalice"], npc="ode")
    insult_ode(village)

    village.undo(player_id="ana")

    assert list_fired(village) == []
