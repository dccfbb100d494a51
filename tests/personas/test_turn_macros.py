"""Variables, time macros and regex scripts, as a player and a creator meet them."""

import json

from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client

from tests.api.test_openai import FrontEnd
from tests.game import Game
from turns.models import Variable


def script(find, replacement, placement=2, **more):
    return {"findRegex": find, "replaceString": replacement, "placement": [placement]} | more


def set_scripts(game, *scripts):
    path = f"/api/v1/worlds/{game.world}/personas/mei/"
    return game.caller.send("PATCH", path, {"regex_scripts": scripts})


def upload(game, name, content):
    body = {"file": SimpleUploadedFile(name, content)}
    response = Client().post("/api/v1/imports/", body, headers=game.caller.headers)
    assert response.status_code < 300, response.content
    return response.json()


def export(game, form):
    response = game.caller.send("GET", f"{game.resource}exports/{form}/")
    assert response.status_code == 200
    return response.getvalue()


def test_a_fork_keeps_what_was_picked(start_game):
    game = start_game(authors_note="{{pick:" + ",".join(map(str, range(500))) + "}}")
    picked = game.read_section(game.do("wait"), "authors_note")

    fork = game.fork()

    assert any(map(str.isdigit, picked))
    assert fork.read_section(fork.do("wait"), "authors_note") == picked


def test_variables_follow_undo_redo_retry_forks_and_archives(start_game):
    game = start_game(
        opening="{{setvar::n::10}}{{setvar::sky::red}}Dawn.",
        authors_note="{{setvar::sky::red}}n={{incvar::n}}.",
    )
    first = game.do("wait")
    game.do("wait")
    assert "n=12." in game.prompt
    game.retry()
    assert "n=12." in game.prompt
    game.undo()
    game.undo()
    game.redo()
    game.do("wait")
    assert "n=12." in game.prompt
    assert Variable.objects.filter(name="sky").count() == 1

    game.do("wait")
    game.fork(turn_id=first["turn_id"]).do("wait")
    assert "n=12." in game.prompt
    made = upload(game, "save.hearsay", export(game, "archive"))
    Game(game.model, game.caller, made["world"], made["adventure"]).do("wait")
    assert "n=14." in game.prompt


def test_what_is_set_in_private_stays_there(start_game):
    seen = "<{{getvar::word}}|{{getglobalvar::word}}>"
    game = start_game(authors_note=seen)
    game.add_npc("mei", description=seen)
    game.add_card(["password"], "{{setvar::word::heron}}{{setglobalvar::word::crane}}")

    game.whisper("mei", "I know the password.")
    game.act("say", "Good evening.", to="mei")
    assert "<|>" in game.prompt
    game.do("wait")
    assert "<|>" in game.prompt
    game.whisper("mei", "Well?")
    assert "<heron|crane>" in game.prompt

    game.chat("mei", "Hello. {{setglobalvar::word::[stork]}}")
    assert "<|(stork)>" in game.prompt
    game.chat("mei", "Hello.", player_id="bo")
    assert "<|>" in game.prompt
    game.caller.ask("DELETE", f"{game.url}players/ana")
    assert not Variable.objects.filter(value__contains="stork").exists()


def test_erasing_a_turn_takes_what_it_set(start_game):
    game = start_game(authors_note="<{{getvar::door}}>")
    reply = game.do("knock", reply="It opens. {{setvar::door::open}} A draught.")
    game.do("wait")
    assert "<open>" in game.prompt
    game.erase(reply["turn_id"])
    game.do("wait")
    assert "<>" in game.prompt


def test_time_is_the_players_own(start_game):
    game = start_game(clock="real")
    game.add_npc("mei", description="It is {{isotime}}, after {{idle_duration}}.")
    game.caller.ask("PUT", f"{game.url}time-zone", {"player_id": "ana", "time_zone": "Asia/Tokyo"})
    game.chat("mei", "Hello.", at="2026-03-11T09:00:00Z")
    assert "It is 18:00, after just now." in game.prompt
    game.chat("mei", "Back.", at="2026-03-14T09:30:00Z")
    assert "It is 18:30, after 3 days." in game.prompt


def test_scripts_change_lines_replies_cards_and_prompts(game):
    game.add_npc("mei", description="Fondness {{getvar::fond}}.")
    game.add_card(["tea"], "Tea is dear.")
    set_scripts(
        game,
        script(r"/\bu\b/g", "you", placement=1),
        script(r"/ ?Fond\+(\d)\./g", "{{addvar::fond::$1}}", runOnEdit=True),
        script("/Sigh\\. /", "", promptOnly=True, minDepth=2),
        script("dear", "cheap", placement=5, promptOnly=True),
        script("/(a|aa)+$/", "", placement=1, scriptName="Slow"),
    )
    first = game.act("say", "I like u", to="mei", reply="Sigh. Thanks. Fond+3.")
    assert game.story[-2:] == ["I like you", "Sigh. Thanks."]
    game.act("say", "Some tea?", to="mei", reply="Yes.")
    assert all(each in game.prompt for each in ("Fondness 3.", "Sigh. Thanks.", "Tea is cheap."))

    reply = game.act("say", "a" * 60 + "!", to="mei")
    assert "Sigh." not in game.prompt
    warning = "The regex script “Slow” is too slow, so it was skipped."
    assert game.inspect(reply)["warnings"] == [warning]
    assert game.edit(first["turn_id"], "Oh. Fond+1.")["text"] == "Oh."

    refusal = set_scripts(game, script("/(/", ""))
    assert refusal.status_code == 400
    assert "can't be used" in refusal.text


def test_an_imported_card_and_chat_bring_their_scripts_and_variables(game):
    scripts = [script("/colour/g", "color", id="kept")]
    data = {
        "name": "Mei",
        "description": "Gold: {{getvar::gold}}. {{time}} {{lastMessage}}",
        "first_mes": "{{setvar::gold::5}}What colour?",
        "alternate_greetings": ["{{setvar::gold::9}}Rich!"],
        "extensions": {"regex_scripts": scripts},
    }
    report = upload(game, "mei.json", json.dumps({"spec": "chara_card_v2", "data": data}).encode())
    assert report["kept"] == ["{{lastMessage}}"]
    persona = f"/api/v1/worlds/{report['world']}/personas/mei/"
    assert game.caller.ask("GET", persona)["regex_scripts"] == scripts

    started = game.caller.ask("POST", "/api/v1/adventures/", {"world": report["world"]})
    header, greeting = map(
        json.loads, export(Game(game.model, game.caller, "", started["id"]), "chat").splitlines()
    )
    assert (header["chat_metadata"]["variables"], greeting["mes"]) == ({"gold": "5"}, "What color?")

    header = {"user_name": "ana", "chat_metadata": {"variables": {"gold": 70}}}
    made = upload(game, "chat.jsonl", "\n".join(map(json.dumps, [header, greeting])).encode())
    assert made["kept"] == []
    Game(game.model, game.caller, made["world"], made["adventure"]).chat("mei", "Well?")
    assert "Gold: 70." in game.prompt


def test_a_front_end_can_regenerate_and_continue_under_scripts(game):
    front = FrontEnd(game)
    scripts = [script("u", "you", placement=1), script(r"/ Fond\+(\d)\./g", "{{addvar::f::$1}}")]
    changes = {"regex_scripts": scripts, "description": "<{{incvar::n}} {{getvar::f}}>"}
    changes["locked"] = False
    game.caller.ask("PATCH", f"/api/v1/worlds/{game.world}/personas/marta/", changes)

    front.create("I like u", reply="Hm.")
    front.create("I like u", reply="Oh. Fond+2.")
    said = [{"role": "user", "content": "I like u"}, {"role": "assistant", "content": "Oh."}]
    front.create(*said, reply="Thanks. Fond+1.")
    front.create("I like u", "Oh. Thanks.", "Well?")

    assert "<2 3>" in game.prompt


def test_a_list_with_half_an_emoji_can_grow(start_game):
    game = start_game(authors_note=r'{{setvar::a::["\ud83d"]}}{{addvar::a::é}}{{getvar::a}}')
    game.do("wait")
    assert r'["\ud83d","é"]' in game.prompt
