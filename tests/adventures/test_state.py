import json
import tomllib
from pathlib import Path
from random import Random

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from adventures.models import Adventure, Step, World
from adventures.samples import install
from adventures.state import selectors, services
from adventures.state.definition import validate_definition
from adventures.state.replay import replay_from
from inference.interface import Failure, ModelError
from memory.models import Memory
from tests.scripted import CutOff
from turns.models import Turn

WORLD = {
    "class": "Thief",
    "location": "the gate",
    "stats": {"hp": {"value": 8, "max": 10}},
    "skills": {"Stealth": {"value": 2, "triggers": ["sneak"]}},
    "inventory": {"coin": 3},
    "quests": {"Find the bell": "active"},
    "fields": {"sky": {"value": "rain", "choices": ["rain", "sun"], "shared": True}, "wet": True},
    "dice": {"difficulty": 12},
}


@pytest.fixture
def game(start_game):
    return start_game(state=WORLD)


@pytest.fixture
def dice(monkeypatch):
    """The numbers that the next throws show."""
    throws = []
    monkeypatch.setattr(services, "throw_die", lambda sides: throws.pop(0))
    return throws


def read(game, query=""):
    return game.caller.ask("GET", f"{game.url}state{query}")


def correct(game, **patch):
    return game.caller.ask("PATCH", f"{game.url}state", patch)


def propose(story="So it goes.", **changes):
    return f"{story}\n<state>{json.dumps(changes)}</state>"


def list_notes(turn):
    return [(note["kind"], note["text"]) for note in turn["changes"]]


def test_an_adventure_starts_as_its_world_says(game):
    state = read(game)

    assert state.pop("definition")["stats"]["hp"]["max"] == 10
    assert state == {
        "name": "",
        "class": "Thief",
        "location": "the gate",
        "stats": {"hp": 8},
        "skills": {"Stealth": 2},
        "inventory": {"coin": 3},
        "quests": {"Find the bell": "active"},
        "fields": {"sky": "rain", "wet": True},
    }


def test_answers_fill_in_the_starting_state(start_game):
    answers = {"Who goes?": "Ada", "Your tool?": "saw " * 100}
    game = start_game(
        state={"name": "${Who goes?}", "inventory": {"${Your tool?}": 1}}, answers=answers
    )

    assert game.caller.ask("GET", f"/api/v1/worlds/{game.world}/")["questions"] == list(answers)
    assert read(game)["name"] == "Ada"
    assert read(game)["inventory"] == {("saw " * 20).strip(): 1}


def test_editing_a_world_leaves_its_running_adventures_alone(game):
    before = read(game)

    game.caller.ask("PATCH", f"/api/v1/worlds/{game.world}/", {"state": {"stats": {"mana": 1}}})

    assert read(game) == before


@pytest.mark.parametrize(
    "state",
    [
        [],
        "",
        {"stat": {}},
        {"stats": {"hp": {"value": 11, "max": 10}}},
        {"stats": {"hp": "ten"}},
        {"fields": {"sky": {"value": "fog", "choices": ["sun"]}}},
        {"inventory": {f"thing {number}": 1 for number in range(200)}},
    ],
)
def test_a_bad_starting_state_is_refused(game, state):
    response = game.caller.send("PATCH", f"/api/v1/worlds/{game.world}/", {"state": state})

    assert response.status_code == 400
    assert "state" in response.json()["errors"]


@pytest.mark.parametrize(
    ("state", "saved"),
    [("", {}), ('{"class": "Cook"}', {"class": "Cook"}), ("[]", {}), ('{"stats": 3}', WORLD)],
)
def test_the_admin_saves_only_a_valid_starting_state(game, admin_client, state, saved):
    world = World.objects.get(slug=game.world)

    form = {"name": "Test", "slug": world.slug, "state": state}
    admin_client.post(f"/admin/adventures/world/{world.pk}/change/", form)

    world.refresh_from_db()
    assert world.state == saved


def test_the_sample_world_has_a_valid_state():
    sample = tomllib.loads(
        Path(install.__file__).with_name("the-late-mr-pell.toml").read_text("utf-8")
    )

    validate_definition(sample["state"])

    assert sample["state"]["location"] == "the inn"


def test_each_proposed_change_is_judged_and_the_next_prompt_has_the_result(game):
    reply = propose(
        inventory={"coins": 10**9, "rope": 2}, stats={"hp": 3, "luck": 1}, sky="Sun", mana=1
    )

    assert game.do("haggle", reply=reply)["text"] == "So it goes."
    game.do("wait")

    assert list_notes(game.turns[2]) == [
        ("rejected", "hp can't go above 10"),
        ("rejected", "There is no stat called luck"),
        ("rejected", "coin can't go above 1000000000"),
        ("change", "Gained 2 rope"),
        ("change", "sky: rain → sun"),
        ("rejected", "There is no field called mana"),
    ]
    assert "Inventory: coin x3, rope x2" in game.prompt
    assert "hp 8/10" in game.prompt


@pytest.mark.parametrize(
    ("inventory", "stats", "held"),
    [
        ({"coins": -3}, {}, {"rope": 1}),
        ({"coins": -5}, {}, {"coin": 3}),
        ({"pearl": -1}, {}, {"coin": 3}),
        ({}, {"crowns": -2}, {"coin": 3, "rope": 1}),
        ({}, {"crowns": -3}, {"coin": 3}),
        ({}, {"hp": -9}, {"coin": 3, "rope": 1}),
        ({}, {"luck": -1}, {"coin": 3, "rope": 1}),
    ],
)
def test_a_trade_that_cannot_be_paid_for_gives_nothing(start_game, inventory, stats, held):
    game = start_game(state={**WORLD, "stats": {**WORLD["stats"], "crowns": 2}})

    game.do("haggle", reply=propose(inventory={"rope": 1, **inventory}, stats=stats))
    first = read(game)["inventory"]
    game.call("undo")
    game.call("redo")

    assert first == read(game)["inventory"] == held
    refused = ("rejected", "Can't pay for rope") in list_notes(game.turns[2])
    assert refused == ("rope" not in held)


def test_a_tag_that_is_cut_off_changes_nothing(game):
    reply = game.do("haggle", reply=CutOff('He nods.\n<state>{"inventory": {"coin": -1'))

    assert reply["text"] == "He nods."
    assert read(game)["inventory"] == {"coin": 3}


def test_a_tag_about_the_players_invented_lines_changes_nothing(game):
    game.do("wait", reply='He nods.\n> You pay.<state>{"inventory":{"coin":-1}}</state>')

    assert read(game)["inventory"] == {"coin": 3}


@pytest.mark.parametrize(
    ("proposed", "gained"),
    [
        ({}, {"sword": 1}),
        ({"Sword": 1}, {"sword": 1}),
        ({"swords": 2}, {"sword": 2}),
        ({"rusty sword": 1}, {"rusty sword": 1}),
        ({"sword": -1}, {}),
        ({"sword": 0}, {}),
    ],
)
def test_the_model_has_the_last_word_on_what_was_taken(game, proposed, gained):
    game.do("take the sword", reply=propose(inventory=proposed))

    assert read(game)["inventory"] == {"coin": 3} | gained


def test_turns_are_remembered_where_they_leave_the_scene(game):
    game.do("go to the mill", reply=propose(location="the cellar"))

    places = Memory.objects.order_by("turn").values_list("place", flat=True)
    assert list(places) == ["the gate", "the mill", "the cellar"]


def test_a_move_by_the_game_counts_while_its_turn_does(game):
    adventure = Adventure.objects.get(pk=game.id)
    turn = Turn.objects.get(pk=game.do("wait")["turn_id"])

    services.move_to(adventure, turn, "the pier")
    assert selectors.get_place(adventure) == "the pier"

    game.undo()
    assert selectors.get_place(adventure) == "the gate"


def test_retry_and_paging_swap_a_replys_changes(game):
    first = game.do("fight", reply=propose(stats={"hp": -2}))
    game.retry(propose(stats={"hp": -5}))
    assert read(game)["stats"] == {"hp": 3}

    game.call("choose", turn_id=first["turn_id"])
    assert read(game)["stats"] == {"hp": 6}

    game.model.queue(ModelError(Failure.UNAVAILABLE, "Down."))
    assert game.post("retry").status_code == 503
    assert read(game)["stats"] == {"hp": 6}


def test_a_spare_candidates_changes_wait_for_retry(game):
    game.configure(candidates=2)
    game.model.queue(propose("It bites.", stats={"hp": -1}), propose("It kicks.", stats={"hp": -4}))

    game.do("fight")
    assert read(game)["stats"] == {"hp": 7}

    game.retry()
    assert read(game)["stats"] == {"hp": 4}


def test_redo_is_judged_again_after_a_correction(game):
    game.do("pay", reply=propose(inventory={"coin": -3, "pie": 1}))
    game.undo()
    correct(game, inventory={"coin": 1})

    game.redo()

    assert read(game)["inventory"] == {"coin": 1}


def test_editing_an_old_turn_derives_it_again_and_keeps_corrections(game):
    reply = game.do("take the rope", reply=propose(stats={"hp": -1}))
    correct(game, inventory={"map": 1})
    game.do("go to the mill")

    game.edit(game.turns[1]["id"], "take two lamps")
    game.erase(reply["turn_id"])

    state = read(game)
    assert state["inventory"] == {"coin": 3, "lamps": 2, "map": 1}
    assert (state["stats"], state["location"]) == ({"hp": 8}, "the mill")


GIFT = "The smith hands you a brass lantern and leads you to teh mill, but his dog bites."


@pytest.fixture
def gift(game):
    changes = {"inventory": {"brass lantern": 1}, "stats": {"hp": -1}, "location": "the mill"}
    return game.do("ask", reply=propose(GIFT, **changes))["turn_id"]


def test_fixing_a_typo_in_a_reply_keeps_its_changes(game, gift):
    game.do("trade", reply=propose(inventory={"brass lantern": -1, "pie": 1}))
    before = read(game)

    game.edit(gift, GIFT.replace("teh", "the"))

    assert read(game) == before
    assert before["inventory"] == {"coin": 3, "pie": 1}


def test_an_edit_takes_back_only_what_it_no_longer_names_and_says_so(game, gift):
    before = read(game)

    game.edit(gift, GIFT.replace("lantern", "button"))
    edited = game.edit(gift, GIFT.replace("lantern", "coin"))
    assert read(game) == before | {"inventory": {"coin": 3}}
    assert ("taken_back", "brass lantern") in list_notes(edited)

    game.edit(gift, GIFT)
    assert read(game) == before


def test_replacing_a_reply_also_takes_back_what_it_never_named(game, gift):
    game.edit(gift, "Nobody is home.")

    assert (read(game)["stats"], read(game)["location"]) == ({"hp": 8}, "the gate")


def test_a_correction_outlasts_retry_and_paging_and_the_new_reply_builds_on_it(game):
    first = game.do("fight", reply=propose(stats={"hp": -2}))
    correct(game, stats={"hp": 7}, inventory={"map": 1})
    corrected = read(game)

    game.model.queue(ModelError(Failure.UNAVAILABLE, "Down."))
    game.post("retry")
    assert read(game) == corrected

    game.retry("Nothing happens.")
    assert read(game) == corrected
    assert "map" in game.prompt
    game.retry(propose(stats={"hp": -1}))
    assert read(game.fork()) == read(game) == corrected | {"stats": {"hp": 6}}

    game.call("choose", turn_id=first["turn_id"])
    assert read(game) == corrected
    assert list_notes(game.turns[1]) == []
    game.undo()
    assert read(game)["inventory"] == {"coin": 3}
    game.redo()
    assert read(game) == corrected


def test_picking_up_ones_own_thing_is_judged_again_after_an_edit(game):
    game.do("drop all my coins")
    game.do("pick up my coin")
    assert read(game)["inventory"] == {"coin": 1}

    game.edit(game.turns[1]["id"], "wait")

    assert read(game)["inventory"] == {"coin": 3}


def test_a_fork_has_the_state_of_its_turn_and_goes_its_own_way(game):
    reply = game.do("take the rope")
    then = read(game)
    game.do("drop the rope")

    fork = game.fork(turn_id=reply["turn_id"])
    assert read(fork) == then

    correct(fork, stats={"hp": 1})
    assert read(game)["stats"] == {"hp": 8}
    fork.undo()
    assert read(fork)["inventory"] == {"coin": 3}


@pytest.mark.parametrize("seed", range(3))
def test_every_snapshot_equals_a_replay(game, seed):
    rng = Random(seed)
    deeds = ["take a coin", "drop two coins", "go to the mill", "wait", "sneak and take the key"]
    game.model.default = lambda _: propose(inventory={"coin": rng.randint(-2, 2)})
    moves = [
        *[lambda: game.do(rng.choice(deeds), player_id=rng.choice([None, "bo"]))] * 3,
        lambda: game.post(rng.choice(["undo", "redo", "retry"])),
        lambda: game.post(rng.choice(["undo", "redo"])),
        lambda: game.edit(rng.choice(game.turns)["id"], rng.choice(deeds)),
        lambda: correct(game, inventory={"coin": rng.randint(0, 4)}),
    ]
    adventure = Adventure.objects.get(pk=game.id)
    counting = Step.objects.filter(turn__active=True).order_by("pk")

    for _ in range(30):
        rng.choice(moves)()
        kept = list(counting.values())
        assert Step.objects.filter(active=True).count() == len(kept)
        replay_from(adventure, 0)
        assert list(counting.values()) == kept


def test_a_check_is_rolled_once_told_and_shown(game, dice):
    dice.append(10)
    roll = "Stealth check: rolled 10 on a d20, +2 makes 12 against 12: success"

    game.do("sneak past the dog")
    game.edit(game.turns[1]["id"], "sneak past the cat")
    game.retry()

    assert roll in game.prompt
    assert list_notes(game.turns[1]) == [("roll", roll)]


def test_a_failed_check_takes_nothing(game, dice):
    dice.append(9)

    game.do("use stealth and take the key")

    assert "failure" in game.prompt
    assert read(game)["inventory"] == {"coin": 3}


def test_players_share_the_place_but_not_their_pockets(game):
    game.do("take the rope")
    game.do("go to the mill and drop a coin", player_id="bo")

    mine, theirs = read(game), read(game, "?player_id=bo")

    assert mine["location"] == theirs["location"] == "the mill"
    assert (mine["inventory"], theirs["inventory"]) == ({"coin": 3, "rope": 1}, {"coin": 2})
    assert "bo (acting)" in game.prompt


def test_what_was_read_can_be_sent_back_and_changes_nothing(game):
    state = read(game, "?player_id=bo")

    assert correct(game, **state, player_id="bo") == state
    assert not Step.objects.exists()


def test_a_patch_merges_and_removes(game):
    state = correct(
        game, name="Ada", inventory={"coin": 0, "rope": 2}, quests={"Find the bell": None}
    )

    assert (state["name"], state["inventory"], state["quests"]) == ("Ada", {"rope": 2}, {})
    assert ("manual", "Gained 2 rope") in list_notes(game.turns[0])


@pytest.mark.parametrize(
    ("patch", "field"),
    [
        ({"stats": {"hp": 11}}, "stats.hp"),
        ({"stats": {"hp": None}}, "stats.hp"),
        ({"stats": {"hp": True}}, "stats.hp"),
        ({"stats": {"luck": 1}}, "stats.luck"),
        ({"inventory": {"coin": -1}}, "inventory.coin"),
        ({"quests": {"Eat": "maybe"}}, "quests.Eat"),
        ({"fields": {"sky": "fog"}}, "fields.sky"),
        ({"fields": {"wet": 1}}, "fields.wet"),
        ({"mana": 1}, "mana"),
    ],
)
def test_one_bad_field_refuses_the_whole_patch(game, patch, field):
    response = game.caller.send("PATCH", f"{game.url}state", {"location": "the sea"} | patch)

    assert (response.status_code, list(response.json()["errors"])) == (400, [field])
    assert read(game)["location"] == "the gate"


def test_a_bare_world_with_no_turn_takes_stats_by_hand(start_game):
    game = start_game(opening="")

    correct(game, stats={"grit": 4})
    game.do("climb", reply=propose(stats={"grit": -1}))
    assert read(game)["stats"] == {"grit": 3}

    game.undo()
    assert read(game)["stats"] == {"grit": 4}


def test_the_fullest_state_fits_the_smallest_context(game):
    game.configure(context_tokens=1_000)
    for first in range(0, 100, 10):
        numbers = range(first, first + 10)
        items, quests = {f"jar {n}": 2 for n in numbers}, {f"Job {n}": "active" for n in numbers}
        game.do("loot", reply=propose(inventory=items, quests=quests))
    game.do("wait")

    assert "no room" in game.turns[-3]["changes"][-1]["text"]
    assert all(name in game.prompt for name in read(game)["inventory"] | read(game)["quests"])


def test_reading_takes_as_many_queries_in_a_longer_story(game):
    def count_queries():
        game.do("take a pebble")
        with CaptureQueriesContext(connection) as queries:
            assert game.turns
            selectors.get_place(Adventure(pk=game.id))
        return len(queries)

    assert len({count_queries() for _ in range(4)}) == 1


@pytest.mark.parametrize("method", ["GET", "PATCH"])
def test_a_stranger_finds_no_state(game, stranger, method):
    assert stranger.send(method, f"{game.url}state", {"name": "Mallory"}).status_code == 404
