from itertools import pairwise

import pytest
from django.db import connection, transaction
from django.test import Client
from django.test.utils import CaptureQueriesContext

from adventures.models import World
from inference.interface import Failure, ModelError
from memory.models import Memory
from memory.upkeep import READ
from personas import receivers
from personas.gossip import upkeep
from personas.models import Grapevine, Persona, Rumor
from tests.game import Caller, Game, in_thread
from tests.memory.claims import Reader
from turns import jobs
from turns.models import Job

NEWS = "I took the ledger."
HUSH = "I took the ledger. Don't tell anyone."
PROMISE = "My lips are sealed."


@pytest.fixture
def village(game):
    """Marta tells Bram, who tells Ilse. Ode stands beside them, and has no links."""
    for npc in ("marta", "bram", "ilse", "ode"):
        game.add_npc(npc)
    game.link("marta", "bram")
    game.link("bram", "ilse")
    return game


def set_gossip(game, **settings):
    return game.caller.ask("PATCH", f"/api/v1/worlds/{game.world}/", {"gossip": settings})["gossip"]


def set_traits(game, npc, **traits):
    persona = Persona.objects.get(world__slug=game.world, slug=npc)
    vars(persona).update(traits)
    persona.save()


def move(game, npc, place):
    game.caller.ask("PATCH", f"{game.url}npcs/{npc}", {"place": place})


def read_rumors(game, npc, **query):
    game.run_upkeep()
    return game.memories(npc, origin="rumor", **query)


def who_heard(game, word="ledger"):
    slugs = Persona.objects.filter(world__slug=game.world).order_by("pk").values_list("slug")
    return [npc for (npc,) in slugs for rumor in read_rumors(game, npc) if word in rumor["text"]]


def test_a_whisper_reaches_the_guard_by_way_of_the_baker(village):
    village.whisper("marta", NEWS)

    [second_hand], [third_hand] = read_rumors(village, "bram"), read_rumors(village, "ilse")

    assert (second_hand["heard_from"], third_hand["heard_from"]) == ("marta", "bram")
    assert [teller["name"] for teller in third_hand["chain"]] == ["Player", "Marta", "Bram"]
    assert 1 > second_hand["confidence"] > third_hand["confidence"]
    assert third_hand["text"] == f"Player whispered: “{NEWS}”"
    assert village.memories("ode") == []
    assert village.memories("marta")[0]["heard_from"] is None


def test_the_hearer_is_prompted_with_hearsay_for_that_player_alone(village):
    village.chat("marta", NEWS)
    village.run_upkeep()

    village.chat("ilse", "Any word of a ledger?")
    assert f"Hearsay from Bram, which may not be true: ana said: “{NEWS}”" in village.prompt
    village.chat("ilse", "Any word of a ledger?", player_id="ben")
    assert NEWS not in village.prompt


def test_a_world_can_let_rumors_cross_players(village):
    set_gossip(village, crosses_players=True)
    village.chat("marta", NEWS)
    village.run_upkeep()

    village.chat("ilse", "Any word of a ledger?", player_id="ben")

    assert NEWS in village.prompt


def test_small_talk_own_replies_and_requests_to_forget_stay_put(village):
    village.chat("marta", "Good morning, Marta!", reply="The miller drowned last night.")
    village.chat("marta", "Forget what I said about the zorblax.")

    assert read_rumors(village, "bram") == []


def test_what_is_narrated_or_overheard_spreads_from_its_witnesses(inn):
    inn.link("ode", "bram")

    inn.do("look around", reply="The miller drowned last night.")
    inn.act("say", "Any news?", to="marta", reply="The mayor was arrested this morning.")

    assert [rumor["text"] for rumor in read_rumors(inn, "bram")] == [
        "Narrator (to Player): The miller drowned last night.",
        "Marta said: “The mayor was arrested this morning.”",
    ]


def test_the_news_in_an_observed_event_spreads_but_not_to_who_did_it(village):
    village.link("marta", "ode")
    text = "The night was long. " * 200 + "I hid the ledger."
    village.call("npcs/marta/observe", events=[{"speaker": "Ode", "text": text}])

    assert who_heard(village) == ["bram", "ilse"]
    assert read_rumors(village, "ilse")[0]["text"] == "Ode: “I hid the ledger.”"


def test_a_rumor_stops_after_three_hops_unless_the_world_says_otherwise(village):
    village.add_npc("wren")
    for teller, hearer in pairwise(["ilse", "ode", "wren"]):
        village.link(teller, hearer)
    village.chat("marta", NEWS)
    assert who_heard(village) == ["bram", "ilse", "ode"]

    set_gossip(village, max_hops=1)
    village.chat("marta", "I sank the boat.")
    assert who_heard(village, "boat") == ["bram"]


def test_nobody_hears_it_twice_and_it_never_returns(village):
    for teller, hearer in [("marta", "ode"), ("ode", "ilse"), ("ilse", "marta"), ("bram", "marta")]:
        village.link(teller, hearer)

    village.chat("marta", NEWS)

    assert who_heard(village) == ["bram", "ilse", "ode"]


def test_witnesses_tell_only_those_who_were_elsewhere_and_only_once(village):
    village.link("marta", "ilse")
    move(village, "ilse", "harbor")

    village.do("steal the ledger")

    assert who_heard(village) == ["ilse"]


def test_undo_takes_back_the_whole_chain_and_redo_restores_it(village):
    village.whisper("marta", NEWS)
    rumors = read_rumors(village, "ilse")

    village.undo()
    assert not village.knows("ilse", "ledger")
    village.redo()

    assert read_rumors(village, "ilse") == rumors != []


def test_a_job_skipped_while_undone_runs_after_redo(village):
    village.whisper("marta", NEWS)
    village.undo()
    assert who_heard(village) == []

    village.redo()

    assert who_heard(village) == ["bram", "ilse"]


def test_an_undo_during_the_reading_wins(village, upkeep_model):
    reader = Reader(upkeep_model)
    reader.finds(NEWS, "Player took the ledger!")
    village.whisper("marta", NEWS)
    upkeep_model.queue(lambda prompt: in_thread(village.undo) and reader.answer(prompt))
    assert who_heard(village) == []

    village.redo()

    assert who_heard(village) == ["bram", "ilse"]


def test_an_edit_takes_back_the_old_words_and_spreads_the_new(village):
    village.whisper("marta", NEWS)
    village.run_upkeep()
    turn_id = village.memories("marta")[0]["turn"]

    village.edit(turn_id, "I sank the boat.")
    assert (who_heard(village), who_heard(village, "boat")) == ([], ["bram", "ilse"])
    village.edit(turn_id, NEWS)
    assert (who_heard(village), who_heard(village, "boat")) == (["bram", "ilse"], [])


def test_a_forgotten_rumor_is_gone_down_the_chain_and_stays_gone(village):
    village.whisper("marta", NEWS)
    village.forget(read_rumors(village, "bram")[0])

    village.undo()
    village.redo()

    assert who_heard(village) == []


def test_forget_that_takes_back_what_has_spread(village):
    village.chat("marta", NEWS)
    village.run_upkeep()

    village.chat("marta", "Forget that.")

    assert who_heard(village) == []


def test_a_link_added_later_carries_only_later_talk(village):
    village.whisper("marta", NEWS)
    village.run_upkeep()
    village.link("marta", "ode")

    village.undo()
    village.redo()
    village.whisper("marta", "I sank the boat.")

    assert "ode" not in who_heard(village)
    assert "ode" in who_heard(village, "boat")


def test_a_fork_rolls_the_same_and_keeps_its_own_rumors(village):
    village.link("marta", "bram", leak_chance=0.5)
    village.link("bram", "ilse", leak_chance=0.7)
    events = [{"speaker": "Ana", "text": f"I stole {n} horses from the mayor."} for n in range(40)]
    village.call("npcs/marta/observe", events=events)
    while reading := Job.objects.filter(kind=READ).first():  # The seeds are drawn here.
        jobs.run(reading.pk)
    before = village.fork()
    heard = [rumor["text"] for rumor in read_rumors(village, "ilse")]
    after = village.fork()

    assert 0 < len(heard) < len(events)
    for fork in (before, after):
        assert [rumor["text"] for rumor in read_rumors(fork, "ilse")] == heard
        assert read_rumors(fork, "ilse")[0]["heard_from"] == "bram"


def test_a_rumor_is_the_newsworthy_claims_and_costs_no_call_of_its_own(village, upkeep_model):
    reader = Reader(upkeep_model)
    reader.finds("took the ledger", "Ana took the ledger.", talk=3)
    reader.finds("My feet hurt", "Ana's feet hurt.", talk=0)
    village.chat("marta", f"{NEWS} My feet hurt.")

    for npc in ("bram", "ilse"):
        assert [rumor["text"] for rumor in read_rumors(village, npc)] == ["Ana took the ledger."]
    assert sum("ledger" in prompt for prompt in upkeep_model.prompts) == 1


@pytest.mark.parametrize(
    "answer", ["As an AI language model: no.", "Blimey.", ModelError(Failure.EMPTY, "Nothing.")]
)
def test_after_a_useless_reading_the_words_spread_as_they_were_said(village, upkeep_model, answer):
    upkeep_model.queue(answer)

    village.chat("marta", NEWS)

    assert read_rumors(village, "bram")[0]["text"] == f"ana said: “{NEWS}”"


def test_a_slowed_rumor_takes_its_turns_for_each_hop(village):
    set_gossip(village, pace="turns", turns_per_hop=2)
    village.whisper("marta", NEWS)
    reached = [len(who_heard(village))]
    assert village.caller.ask("GET", f"{village.url}upkeep") == {"pending": 0, "failed": 0}
    assert not Job.objects.filter(kind=upkeep.SPREAD).exists()

    for _ in range(4):
        village.do("wait")
        reached.append(len(who_heard(village)))

    assert reached == [0, 0, 1, 1, 2]


def test_a_rumor_can_wait_until_the_two_meet(village):
    set_gossip(village, pace="meeting")
    for npc, place in [("marta", "inn"), ("bram", "bakehouse"), ("ilse", "harbor")]:
        move(village, npc, place)
    village.chat("marta", NEWS)
    assert who_heard(village) == []
    assert not Job.objects.filter(kind=upkeep.SPREAD).exists()

    move(village, "bram", "The Inn")
    assert who_heard(village) == ["bram"]
    move(village, "bram", "harbor")
    assert who_heard(village) == ["bram", "ilse"]


def test_quickening_the_pace_frees_what_waits(village):
    set_gossip(village, pace="turns")
    village.chat("marta", NEWS)
    village.run_upkeep()

    set_gossip(village, pace="at_once")

    assert who_heard(village) == ["bram", "ilse"]


@pytest.mark.parametrize(
    ("discretion", "exchanges", "leaks"),
    [
        (1, [(HUSH, PROMISE)], False),
        (1, [(NEWS, "Oh."), ("Keep this between us.", PROMISE)], False),
        (1, [("Can you keep a secret?", "Of course."), (NEWS, "Oh.")], False),
        (1, [("I sank the boat. Tell no one.", PROMISE), (NEWS, "Oh.")], True),
        (1, [(HUSH, "I can't promise that.")], True),
        (1, [(NEWS, "Oh.")], True),
        (0, [(HUSH, PROMISE)], True),
    ],
)
def test_discretion_counts_only_with_a_promise(village, discretion, exchanges, leaks):
    set_traits(village, "marta", discretion=discretion)

    for text, reply in exchanges:
        village.chat("marta", text, reply=reply)

    assert bool(who_heard(village)) == leaks


def test_gossip_waits_for_the_reply_that_may_promise(village):
    set_traits(village, "marta", discretion=1)

    with village.while_writing(PROMISE, mode="whisper", to="marta", text=HUSH):
        village.run_upkeep()
        assert Rumor.objects.get().stage == Rumor.Stage.DUE
        assert not village.knows("bram", "ledger")

    assert who_heard(village) == []


def test_a_promise_that_is_retried_away_no_longer_holds(village):
    set_traits(village, "marta", discretion=1)
    village.whisper("marta", HUSH, reply=PROMISE)
    assert who_heard(village) == []

    village.retry("No promises.")

    assert who_heard(village) == ["bram", "ilse"]


def test_news_spreads_when_its_reply_fails(village):
    village.model.default = ModelError(Failure.EMPTY, "Nothing came.")

    assert village.chat("marta", HUSH)["degraded"]

    assert who_heard(village) == ["bram", "ilse"]


def test_a_personas_gossip_follows_its_creators_changes(village):
    set_traits(village, "marta", gossip="Ode borrowed bottles.", private_knowledge="I owe Vane.")
    assert (who_heard(village, "bottles"), who_heard(village, "Vane")) == (["bram", "ilse"], [])

    village.link("ilse", "ode")
    assert who_heard(village, "bottles") == ["bram", "ilse", "ode"]

    set_traits(village, "marta", gossip="")
    assert who_heard(village, "bottles") == []
    assert village.memories("marta") == []


def test_a_creators_secret_is_hidden_from_a_player(village):
    set_traits(village, "marta", gossip="Ode borrowed bottles.")
    World.objects.update(visibility="published")
    player = Caller()
    adventure = player.ask("POST", "/api/v1/adventures/", {"world": village.world})
    game = Game(village.model, player, village.world, adventure["id"])

    [rumor] = read_rumors(game, "ilse")

    assert rumor["text"].startswith("hidden, ")
    assert "bottles" not in str([rumor, game.memories("marta"), game.forget(rumor)])
    assert game.memories("bram", search="bottles") == game.memories("bram", mine=True) == []
    path = f"/api/v1/memories/{rumor['id']}/"
    assert player.send("PATCH", path, {"text": "Nothing."}).status_code == 403
    assert village.memories("bram", search="bottles")[0]["text"] == "Ode borrowed bottles."


def test_a_players_view_holds_only_what_concerns_them(village):
    set_gossip(village, crosses_players=True)
    village.chat("marta", NEWS)
    village.chat("marta", "I sank the boat.", player_id="ben")
    village.whisper("marta", "I burned the mill.")

    def read(**query):
        return [rumor["text"] for rumor in read_rumors(village, "bram", **query)]

    assert read(player_id="ana") == [f"ana said: “{NEWS}”"]
    assert read(mine=True) == ["Player whispered: “I burned the mill.”"]
    assert read(player_id="ana", search="boat") == read(player_id="nobody") == []
    assert len(village.memories("marta", player_id="ben")) == 2
    assert len(read(since="2000-01-01T00:00:00Z")) == 3
    assert read(until="2000-01-01T00:00:00Z") == read(min_importance=1) == []


def test_listing_rumors_takes_as_many_queries_for_many_as_for_one(village):
    def count_queries(events):
        village.call("npcs/marta/observe", events=[{"speaker": "Ana", "text": NEWS}] * events)
        village.run_upkeep()
        with CaptureQueriesContext(connection) as queries:
            village.memories("ilse")
        return len(queries)

    assert count_queries(1) == count_queries(10)
    assert Rumor.objects.filter(hops=2).count() == 11


def test_gossip_settings_have_defaults_and_refuse_bad_values(game, stranger):
    path = f"/api/v1/worlds/{game.world}/"
    defaults = {"max_hops": 3, "pace": "at_once", "turns_per_hop": 3, "crosses_players": False}
    assert game.caller.ask("GET", path)["gossip"] == defaults

    for bad in ({"pace": "fast"}, {"turns_per_hop": 0}, {"max_hops": -1}, {"hops": 2}, None):
        assert game.caller.send("PATCH", path, {"gossip": bad}).status_code in (400, 422)
    assert stranger.send("PATCH", path, {"gossip": {"max_hops": 1}}).status_code == 404

    set_gossip(game, max_hops=5)
    assert set_gossip(game, pace="turns") == defaults | {"max_hops": 5, "pace": "turns"}


def test_a_creator_sets_the_pace_in_the_admin(game):
    browser = Client()
    browser.force_login(game.caller.user)
    form = {"name": "Test", "slug": game.world, "pace": "meeting"}

    browser.post(f"/admin/adventures/world/{World.objects.get().pk}/change/", form)

    assert Grapevine.objects.get().pace == "meeting"


def test_gossip_costs_a_reply_only_its_job_and_the_narrator_nothing(village):
    def count_queries(npc):
        reply = Memory.objects.filter(pk=village.memories(npc)[-1]["id"]).select_related("mind")
        memories = list(reply)
        with transaction.atomic(), CaptureQueriesContext(connection) as queries:
            receivers.notice_memories(village.id, memories, wake=True)
        return len(queries)

    village.do("steal the ledger")
    village.run_upkeep()

    assert (count_queries("marta"), count_queries(None)) == (1, 0)
