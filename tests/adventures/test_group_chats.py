from collections import Counter
from random import Random

import pytest

from adventures.models import Guest
from personas.executive import group_initiative
from personas.models import GroupChat
from tests.exchange.test_archives import export_game, move
from tests.game import Game
from turns.models import LinkCode, ModelCall, Turn


class Table:
    """Ana and Bo in a group chat with Marta and Ode. Bram isn't in it."""

    def __init__(self, game, group):
        self.game, self.id, self.conversation = game, group["id"], group["conversation"]

    def send(self, text, player_id="ana", **more):
        return self.game.post(f"groups/{self.id}/lines", text=text, player_id=player_id, **more)

    def ask(self, text, reply, **more):
        self.game.model.queue(reply)
        response = self.send(text, **more)
        assert response.status_code == 200, response.content
        return response.json()

    @property
    def lines(self):
        path = Turn.objects.filter(conversation=self.conversation, active=True).order_by("depth")
        return [f"{turn.speaker}: {turn.text}" for turn in path]


@pytest.fixture
def table(inn):
    return Table(inn, inn.call("groups", npcs=["marta", "ode"], player_id="ana", player_ids=["bo"]))


@pytest.fixture
def eager(monkeypatch):
    monkeypatch.setitem(group_initiative.EAGERNESS, "calm", group_initiative.Eagerness(1, 1, 1))


def test_the_chance_of_joining_in_grows_only_once_the_players_have_had_their_say():
    def rate(lines, initiative="calm", text="So."):
        return group_initiative.rate_chance(initiative, [None] * lines + [7], text)

    assert [round(rate(lines), 2) for lines in range(1, 9)] == [0, 0, 0, 0.1, 0.2, 0.3, 0.3, 0.3]
    assert rate(9, "off") == 0
    assert rate(5) < rate(5, text="So?") < rate(5, "lively")


def test_one_who_has_only_listened_is_likelier_to_join_in():
    picks = Counter(
        group_initiative.choose_speaker([1, 2], [None, 1], Random(seed)) for seed in range(100)
    )
    assert picks[2] > 3 * picks[1] > 0


def test_all_share_one_transcript_and_only_the_one_addressed_answers(table):
    game = table.game
    assert table.send("I hid the astrolabe.").status_code == 201
    assert table.ask("Did you hear, Marta?", "Every word.", player_id="bo")["npc"] == "marta"
    assert table.ask("And you?", "So did I.", to="ode")["npc"] == "ode"
    assert "astrolabe" in game.prompt
    assert "Every word." in game.prompt
    game.chat("marta", "Well?", group=table.id, reply="Well.")

    assert table.lines == [
        *("ana: I hid the astrolabe.", "bo: Did you hear, Marta?", "Marta: Every word."),
        *("ana: And you?", "Ode: So did I.", "ana: Well?", "Marta: Well."),
    ]
    game.chat("ode", "Again?", group=table.id)
    assert "Marta: Well." in game.prompt
    game.chat("bram", "Any news of the astrolabe?")
    assert "I hid" not in game.prompt


def test_private_talk_never_enters_but_a_players_own_words_follow_them_out(table):
    game = table.game
    game.chat("ode", "I stole the sextant.")
    table.send("I collect astrolabes.")
    table.send("I collect theodolites.", player_id="bo")
    table.ask("Ode, what of the sextant?", "Nothing.")
    assert "I stole" not in game.prompt

    game.chat("ode", "Who would collect astrolabes or theodolites?")
    assert "I collect astrolabes" in game.prompt
    assert "I collect theodolites" not in game.prompt


def test_a_character_joins_in_by_choice_within_the_hours_cap(table, eager):
    table.game.configure(unprompted_calls_per_hour=1)
    assert table.send("Cold night.").status_code == 201
    joiner = table.ask("It is.", "Colder tomorrow.", player_id="bo")["npc"]

    assert joiner in ("marta", "ode")
    assert ModelCall.objects.get().purpose == "initiative"
    assert [table.send("Hm.").status_code for _ in range(3)] == [201] * 3


def test_a_question_to_the_room_is_answered_and_one_to_another_player_is_not(table):
    def is_answered(player_id, text):
        return table.send(text, player_id=player_id).status_code == 200

    assert is_answered("ana", "*sits down* So what's good here?")
    assert not is_answered("ana", "bo, are you hungry?")
    assert not is_answered("bo", "Starving. You?")
    assert is_answered("ana", "Me too. Does anyone have bread?")
    assert is_answered("bo", "多少钱？")
    assert not is_answered("bo", "Cheap. ((is it?))")
    table.game.configure(initiative="off")
    assert not is_answered("bo", "Is anyone there?")


def test_nobody_fills_a_silence_in_a_group(table):
    table.game.configure(initiative="lively")
    table.ask("Marta, I am going to sail tomorrow.", "Good luck.")
    for _ in range(8):
        assert not table.game.call("npcs/marta/tick", player_id="ana", elapsed_seconds=50)["text"]


def test_a_repeat_stores_nothing_twice_and_wakes_nobody(table):
    first = table.send("Cold night.", request_id="a")
    again = table.send("Cold night.", request_id="a")
    assert (again.status_code, again.json()) == (201, first.json())
    assert table.send("Warm night.", request_id="a").status_code == 409
    reply = table.ask("Marta?", "Yes?", request_id="b")
    assert table.send("Marta?", request_id="b").json()["turn_id"] == reply["turn_id"]
    assert len(table.lines) == 3


def test_undo_takes_a_line_from_every_mind_and_retry_asks_for_an_answer(table):
    game, where = table.game, {"conversation": table.conversation, "player_id": "ana"}
    table.send("I hid the astrolabe.")
    assert game.retry("Where?", **where)["npc"] in ("marta", "ode")
    game.undo(**where)
    assert table.lines == []
    for npc in ("marta", "ode"):
        table.ask("Any news?", "None.", to=npc)
        assert "astrolabe" not in game.prompt


@pytest.mark.parametrize("make_copy", [Game.fork, lambda game: move(game, export_game(game))])
def test_a_fork_or_an_archive_has_a_group_chat_of_its_own(inn, make_copy):
    table = Table(inn, inn.call("groups", npcs=["marta", "ode"], name="Plotters"))
    table.send("I hid the astrolabe.", player_id=None)
    fork = make_copy(inn)
    [copy] = fork.caller.ask("GET", fork.url + "groups")["groups"]
    assert (copy["name"], len(copy["npcs"])) == ("Plotters", 2)

    Table(fork, copy).ask("Where, Ode?", "Upstairs.", player_id=None)
    assert "astrolabe" in fork.prompt
    assert len(table.lines) == 2


def test_only_those_in_a_group_find_it(table):
    game = table.game
    game.call(f"groups/{table.id}/leave?player_id=bo")
    for outsider in ("bo", "cy", None):
        assert table.send("Let me in.", player_id=outsider).status_code == 404
        chat = game.post("npcs/marta/chat", text="Let me in.", player_id=outsider, group=table.id)
        assert chat.status_code == 403
    assert game.caller.ask("GET", game.url + "groups?player_id=bo") == {"groups": []}
    assert table.lines == []


def test_a_guests_group_is_closed_to_the_owner_and_stays_out_of_their_fork(inn, stranger):
    Guest.objects.create(adventure_id=inn.id, user=stranger.user)
    guests = Game(inn.model, stranger, inn.world, inn.id)
    table = Table(guests, guests.call("groups", npcs=["marta"]))
    table.ask("I hid the astrolabe.", "Where?", player_id=None)
    path = f"{inn.resource}turns/?conversation={table.conversation}"

    assert [turn["text"] for turn in stranger.list(path)] == ["I hid the astrolabe.", "Where?"]
    assert inn.caller.send("GET", path).status_code == 404
    assert inn.caller.send("GET", f"{inn.url}groups/{table.id}").status_code == 404
    assert not GroupChat.objects.filter(group__adventure=inn.fork().id).exists()


def test_a_link_code_said_in_a_group_is_spent_and_not_stored(table):
    code = table.game.call("link-codes")["code"]
    assert table.send(f"Here: {code}").status_code == 400
    assert (table.lines, LinkCode.objects.count()) == ([], 0)


def test_bad_input_is_refused_by_name(table):
    game = table.game
    refusals = [
        ("npcs", game.post("groups", npcs=[])),
        ("npcs", game.post("groups", npcs=["nobody"])),
        ("members", game.post("groups", npcs=["ode"], members=[10**30])),
        ("to", table.send("Hello.", to="bram")),
        ("text", table.send("  ")),
    ]
    for field, response in refusals:
        assert list(response.json()["errors"]) == [field]
    assert (
        game.post("npcs/bram/chat", text="Hi", player_id="ana", group=table.id).status_code == 409
    )
    assert table.lines == []


def test_a_typed_name_beats_the_one_left_over_from_the_last_line(table):
    assert table.ask("And you, Marta?", "Yes.", default_to="ode")["npc"] == "marta"
    assert table.ask("And you?", "No.", default_to="ode")["npc"] == "ode"
