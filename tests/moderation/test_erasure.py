from datetime import timedelta
from urllib.parse import quote

import pytest
from django.test import Client
from django.urls import reverse
from django.utils import timezone

from accounts.models import User
from adventures.models import Adventure, AuditEntry, Guest
from memory.models import Embedding, Summary
from memory.recall import candidates
from moderation.erasure import services
from moderation.erasure.redaction import QuotationDetector
from personas.models import Grapevine
from tests.exchange.test_archives import export_game, move
from tests.game import Caller, in_thread
from tests.moderation.paraphrasing import paraphrase
from tests.moderation.word_search import find_in_files, find_in_tables
from tests.turns.test_records import bundle_all
from turns.models import Job, Player, Turn

MARK = "zorblax"


def erase(game, player_id="ana", caller=None):
    return (caller or game.caller).send("DELETE", f"{game.url}players/{quote(player_id, safe='')}")


def cross_players(game):
    world = Adventure.objects.get(pk=game.id).world
    Grapevine.objects.update_or_create(world=world, defaults={"crosses_players": True})


def file_notebooks(game):
    game.run_upkeep()
    Job.objects.filter(kind="file_notes").update(due_at=timezone.now() - timedelta(seconds=1))
    game.run_upkeep()


@pytest.mark.parametrize(
    ("bundled", "any_upkeep"), [(False, "paraphrased"), (True, "by rule")], indirect=["any_upkeep"]
)
def test_an_erased_players_words_are_nowhere(inn, embedder, settings, bundled, any_upkeep):
    settings.NOTEBOOK_MIRROR = True
    game, mark, ana = inn, "quillvane", "discord/Ånä-yxtrel"
    game.link("marta", "bram")
    cross_players(game)
    game.chat("marta", "My sister keeps bees on the hill.", player_id="bob")
    game.do("open the gate", player_id="bob", reply="The gate swings wide.")

    def tell(text, **more):
        return game.chat("marta", text, player_id=ana, **more)

    tell(f"Remember this: I stole the {mark} ledger.", reply=f"I promise to find the {mark}.")
    game.retry(f"A {mark}, you say?", conversation=tell("Thank you, friend!")["conversation"])
    game.model.queue(f"{mark}? As an AI language model, I can't say.")
    tell(f"My name is {mark}.", group="guild", request_id=mark)
    quoted = game.chat(
        "marta", "What was that?", player_id="bob", group="guild", reply=f"Hush. She is {mark}."
    )
    events = [
        {"speaker": ana, "text": f"I hid {mark} {n}.", "ref": f"{mark}{n}"} for n in range(14)
    ]
    game.call("npcs/marta/observe", events=events[:1], player_id=ana)
    game.call("npcs/ode/observe", events=events)
    game.whisper("marta", f"I poisoned the {mark} well.", player_id=ana)
    game.do(f"burn the {mark} map", player_id=ana, reply=f"The {mark} map burns.")
    game.undo()
    game.do(f"pick up the {mark} sword", player_id=ana, reply=f"The {mark} sword gleams.")
    report = {"adventure": game.id, "turn": game.turns[-1]["id"], "reason": f"It says {mark}."}
    sword = game.turns[-2]["id"]
    game.do(f"take the {mark} lamp", player_id=ana)
    game.do("look around", player_id="bob", reply=f"Rain falls. You see a {mark} blade.")
    for _ in range(2):
        game.do("wait by the fire", player_id="bob")
    game.caller.ask("POST", "/api/v1/reports/", report)
    game.run_upkeep()
    game.edit(sword, "pick up a stick")
    game.chat("bram", "Any news of a ledger?", player_id="bob", reply=f"Only of the {mark}. Bread?")
    game.call("npcs/bram/recall", player_id="bob", query="ledger")
    for npc in ("marta", "bram"):
        game.call(f"npcs/{npc}/tick", player_id=ana, elapsed_seconds=60)
    file_notebooks(game)
    Job.objects.create(adventure_id=game.id, kind="x", failed=True, error=f"ValueError: {mark}")
    AuditEntry.objects.create(adventure_id=game.id, action="forget memory", reason=f"Said {mark}")
    if bundled:
        bundle_all()
    prompts = "turns_promptbundle.compressed" if bundled else "turns_promptrecord.packed"
    assert find_in_tables(mark) >= {
        *("turns_turn.text", "turns_turn.ref", prompts, "memory_memory.text"),
        *("memory_note.text", "memory_summary.text", "personas_breach.text"),
        *("adventures_report.reason", "adventures_report.text", "adventures_step.changes"),
    }
    assert find_in_files(mark, "*.md")
    assert game.knows("bram", mark)

    assert erase(game, ana).status_code == 204

    for word in (mark, "yxtrel"):
        assert find_in_tables(word) == set()
        assert find_in_files(word) == []
    game.run_upkeep()
    assert find_in_tables(mark) == set()
    assert not Job.objects.filter(failures__gt=0).exists()

    assert Turn.objects.get(pk=quoted["turn_id"]).text == "Hush."
    assert game.read_section(quoted, "instructions")
    assert [text for text in game.story if text][1:5] == [
        *("open the gate", "The gate swings wide.", "look around", "Rain falls."),
    ]
    assert game.knows("marta", "bees")
    assert Summary.objects.exists()
    assert Embedding.objects.filter(memory__text__contains="bees").exists()
    tell("Do you know me?")
    assert "stole" not in game.prompt
    assert game.caller.ask("GET", f"{game.url}npcs/marta?player_id={quote(ana)}")["trust"] == 0
    game.do("walk on", player_id="bob")
    assert game.fork().story == move(game, export_game(game)).story == game.story


@pytest.mark.parametrize("reported", ["their action", "a reply to another"])
def test_the_words_that_a_report_keeps_go_with_their_player(game, reported):
    game.do(f"dig up the {MARK}", player_id="ana")
    action = game.turns[-2]["id"]
    game.do("look", player_id="bob", reply=f"You see the {MARK}.")
    turn = action if reported == "their action" else game.turns[-1]["id"]
    game.caller.ask(
        "POST", "/api/v1/reports/", {"adventure": game.id, "turn": turn, "reason": "No"}
    )
    game.edit(turn, "Nothing happens.")
    assert "adventures_report.text" in find_in_tables(MARK)

    erase(game)

    assert find_in_tables(MARK) == set()


def test_another_process_drops_what_it_has_cached(game, monkeypatch):
    game.add_npc("marta")
    game.chat("marta", f"I buried the {MARK}.", group="guild")
    game.chat("marta", "I buried a bone.", group="guild", player_id="bob")
    asking = {"player_id": "bob", "group": "guild", "query": "buried"}
    game.call("npcs/marta/recall", **asking)

    def read_cache():
        entries = candidates._catalogs._entries.items()
        return str([each.value.wordings for key, each in entries if str(key[0]) == game.id])

    monkeypatch.setattr(services, "drop_cached", lambda adventure_id: None)
    erase(game)
    assert MARK in read_cache()

    recalled = game.call("npcs/marta/recall", **asking)["memories"]

    assert recalled[0]["text"] == "I buried a bone."
    assert MARK not in read_cache()


@pytest.mark.parametrize("writing_to", ["ana", "bob"])
def test_a_reply_that_finishes_late_is_not_stored(game, writing_to):
    game.add_npc("marta")
    game.chat("marta", f"I buried the {MARK}.", group="guild")
    asking = {"text": "What is buried?", "player_id": writing_to, "group": "guild"}

    with game.while_writing(f"The {MARK}.", "npcs/marta/chat", **asking) as pending:
        assert erase(game).status_code == 204

    assert pending.result().json()["degraded"]
    assert find_in_tables(MARK) == set()


def test_a_reply_that_fails_late_is_covered_like_any_other(game):
    game.add_npc("marta")

    def erase_meanwhile(prompt):
        in_thread(lambda: erase(game))
        return f"{MARK}? As an AI language model, I can't say."

    assert game.chat("marta", f"I buried the {MARK}.", reply=erase_meanwhile)["degraded"]
    assert find_in_tables(MARK) == set()


@pytest.mark.parametrize("player_id", ["ana", "bob"])
def test_an_unprompted_line_that_finishes_late_is_not_stored(game, player_id):
    game.add_npc("marta")
    game.chat("marta", f"I buried the {MARK}.", group="guild")
    game.chat("marta", "Hello.", player_id=player_id, group="guild")
    statuses = []

    def erase_meanwhile(prompt):
        statuses.append(in_thread(lambda: erase(game)).status_code)
        return f"About that {MARK}."

    game.model.queue(erase_meanwhile)
    for _ in range(60):
        if not statuses:
            game.call("npcs/marta/tick", player_id=player_id, elapsed_seconds=20)

    assert statuses == [204]
    assert find_in_tables(MARK) == set()


def test_a_word_that_others_came_by_on_their_own_stays(inn):
    inn.link("marta", "bram")
    cross_players(inn)
    inn.chat("marta", "I stole the tankard.")
    inn.run_upkeep()
    replies = [inn.chat("ode", "Ale?", player_id="bob", reply="Bring a tankard.") for _ in range(2)]
    prompt = inn.inspect(replies[1])

    erase(inn)

    assert Turn.objects.filter(text="Bring a tankard.").count() == 2
    assert inn.inspect(replies[1]) == prompt


def test_a_reading_that_finishes_late_is_not_stored(inn, upkeep_model):
    inn.link("marta", "bram")
    cross_players(inn)
    inn.chat("marta", f"I stole the {MARK} ledger.")
    statuses = []

    def erase_meanwhile(prompt):
        statuses.append(in_thread(lambda: erase(inn)).status_code)
        return paraphrase(prompt)

    upkeep_model.queue(erase_meanwhile)
    inn.run_upkeep()

    assert statuses == [204]
    assert find_in_tables(MARK) == set()


def test_an_erasure_that_was_cut_off_is_finished_by_asking_again(inn, monkeypatch):
    inn.chat("marta", f"I buried the {MARK}.", group="guild")
    inn.chat("marta", "What?", player_id="bob", group="guild", reply=f"The {MARK}.")
    with monkeypatch.context() as patch:
        patch.setattr(services, "_erase_turns", lambda footprint: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            erase(inn)

    assert erase(inn).status_code == 204
    assert find_in_tables(MARK) == set()


def test_only_the_owner_or_a_moderator_erases(game, stranger):
    game.add_npc("marta")
    for player_id in ("ana", "a/b?\n%2F/"):
        game.chat("marta", "Hello.", player_id=player_id)
    guest = Caller()
    Guest.objects.create(adventure_id=game.id, user=guest.user)
    token = game.call("player-tokens", player_id="ana")["token"]
    as_ana = game.caller.send("DELETE", f"{game.url}players/ana", Authorization=f"Bearer {token}")

    assert as_ana.status_code == erase(game, caller=guest).status_code == 403
    assert erase(game, caller=stranger).status_code == erase(game, "nobody").status_code == 404
    assert erase(game, "x" * 201).status_code in (400, 422)
    assert erase(game, "a/b?\n%2F/").status_code == 204
    assert erase(game, caller=Caller(is_superuser=True)).status_code == 204
    assert not Player.objects.exclude(external_id="").exists()


def test_a_moderator_erases_an_account_at_the_desk(game):
    game.do(f"dig up the {MARK}")
    desk = Client()
    desk.force_login(User.objects.create_superuser("keeper"))
    path = reverse("desk:erase_player", args=[game.id])

    assert b"no player with that id" in desk.post(path, {"player": "x", "reason": "Asked"}).content
    done = desk.post(path, {"player": game.caller.user.username, "reason": "Asked"})

    assert done.status_code == 302
    assert find_in_tables(MARK) == set()
    assert AuditEntry.objects.get(action="erase player").reason == "Asked"
    assert game.do("start again")["text"]


def test_only_the_sentences_that_quote_are_struck():
    traces = QuotationDetector(common={"thornwal"})
    traces.learn(["I took the money from him at Thornwall, with Zorblax."])

    text = "Thornwall is far.\nYou took the money from him! Sit down. Zorblax's here."

    assert traces.strike(text) == "Thornwall is far.\nSit down."
