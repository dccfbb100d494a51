from html import escape

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from adventures.models import Adventure
from memory.models import Memory
from personas.executive.thought_sources import PRODUCERS
from tests.game import Caller
from tests.moderation.conftest import SECRET, Desk, by_rule_only

MARKUP = "<img src=x onerror=alert(1)>"


def list_pages(desk, reply):
    marta, source = desk.mind("marta"), desk.find("marta", "stole")
    return [
        *("", "rumors/", "who-knows/?search=ledger", "audit/", "plant/"),
        *(f"turns/{reply['turn_id']}/", f"memories/{source}/"),
        *(f"change/?do={verb}&memory={source}" for verb in ("pin", "correct")),
        *(marta, marta + "notebooks/", marta + "summaries/", marta + "inner-life/"),
        marta + "recall/?text=ledger&player=ana",
    ]


def test_a_reply_leads_to_the_rumor_behind_it_and_on_to_its_source(desk):
    reply = desk.game.chat("ode", "What of the ledger?", reply="They say you stole it.")
    rumor = desk.find("ode", "stole")

    assert f"turns/{reply['turn_id']}/" in desk.read()
    assert f"memories/{rumor}/" in desk.read(f"turns/{reply['turn_id']}/")
    assert SECRET in desk.read(f"memories/{rumor}/")
    [root] = desk.get(f"trace/{rumor}")["rumor"]
    [first] = root["told"]
    [second] = first["told"]
    assert [each["memory"]["npc"] for each in (root, first, second)] == ["marta", "bram", "ode"]
    assert [each["hearers"] for each in desk.get("rumors")] == [2]


def test_a_forks_prompts_lead_to_none_of_the_originals_memories(game):
    game.do("hide the ledger")
    game.do("wait")
    fork = Desk(game.fork())

    prompt = fork.get(f"turns/{fork.game.turns[-1]['id']}")["prompt"]

    lines = [line for section in prompt for line in section["lines"]]
    assert any("ledger" in line["text"] for line in lines)
    assert not any(line["memory"] for line in lines)


def test_who_knows_finds_a_retelling_that_lost_the_words(desk):
    Memory.objects.filter(pk=desk.find("ode", "stole")).update(text="A book went missing.")

    knowers = desk.get("who-knows", search="What about the LEDGERS?")

    assert [each["npc"] for each in knowers if each["count"]] == ["marta", "bram", "ode"]
    assert "Not known to" in desk.read("who-knows/", search="ledger")


def test_what_a_character_was_told_is_what_was_addressed_to_it(desk):
    desk.game.chat("bram", "The key is under the oak.", reply="Hm.")
    desk.game.call("npcs/bram/observe", events=[{"speaker": "Crier", "text": "The mill burned."}])

    at_the_desk = desk.get("timeline", npc="bram", origin="told")
    in_the_game = desk.game.memories("bram", origin="told")

    assert [each["text"] for each in at_the_desk] == ["The key is under the oak."]
    assert [each["id"] for each in in_the_game] == [each["id"] for each in at_the_desk]


def test_the_timeline_is_filtered(desk):
    desk.game.chat("bram", "Ключ под дубом.", player_id="ben", reply="Hm.")
    desk.game.chat("bram", "Never mind the goose.", player_id="ben")
    desk.game.undo(conversation=Memory.objects.latest("pk").turn.conversation_id, player_id="ben")

    def find(**query):
        return " ".join(each["text"] for each in desk.get("timeline", npc="bram", **query))

    assert find(search="ключ") == "Ключ под дубом."
    assert find(player="ben") == "Ключ под дубом. Hm."
    assert find(origin="rumor") == find(player="ana") != ""
    assert "goose" in find(validity="withdrawn")
    assert find(min_importance=1) == find(until="2001-01-01") == find(pinned=True) == ""
    assert find(since="0001-01-01", until="9999-12-31") == find()
    assert "no player with that id" in desk.read(desk.mind("bram"), player="nobody")
    assert "Enter a valid date" in desk.read(desk.mind("bram"), since="soon", page="-1")


def test_the_recall_tester_adds_up_and_keeps_to_the_audience(desk):
    best = desk.get("recall", npc="marta", text="Who stole from the mill?", player="ana")[0]

    assert best["memory"]["text"] == SECRET
    assert sum(best["parts"].values()) == pytest.approx(best["score"])
    assert desk.get("recall", npc="marta", text="Who stole from the mill?") == []


def test_notebook_lines_and_profiles_cite_their_turns(desk):
    desk.game.chat("marta", "Remember that my sister is called Juniper.")
    desk.game.chat("marta", "Remember that I keep bees.", group="guild")
    desk.game.run_upkeep()

    own = desk.get("notebooks", npc="marta", player="ana")
    shared = desk.get("notebooks", npc="marta", group="guild")

    [turn] = desk.get("turns", search="Juniper")
    assert [turn["id"]] in [line["turns"] for line in own if "Juniper" in line["text"]]
    assert "Profile of ana" in [line["kind"] for line in shared if "bees" in line["text"]]
    assert "Juniper" in desk.read(desk.mind("marta") + "notebooks/")
    assert "Juniper" not in desk.read(desk.mind("marta") + "notebooks/", group="guild")


def test_a_creator_sees_the_stream_the_scratchboard_and_the_weights(desk):
    game = desk.game
    game.chat("marta", "Thank you, dear friend!", reply="I promise to bring you a pie tomorrow.")
    game.chat("marta", "My audition is tomorrow.")
    game.run_upkeep()
    for _ in PRODUCERS:
        game.call("npcs/marta/tick", player_id="ana", elapsed_seconds=1)
    game.call("npcs/marta/tick", player_id="ana", elapsed_seconds=60)

    life = desk.get("inner-life", npc="marta")

    felt = game.caller.ask("GET", f"{game.url}npcs/marta?player_id=ana")
    assert life["regards"] == [{"player": "ana", "mood": felt["mood"], "trust": felt["trust"]}]
    thoughts = [*life["stream"], *life["talks"][0]["lines"]]
    assert any("audition" in line["text"] and line["turns"] for line in thoughts)
    assert any("pie" in line["text"] for line in life["goals"])
    options = [option for decision in life["decisions"] for option in decision["options"]]
    assert max(options, key=lambda option: option["weight"])["move"] == "carry on"
    assert any(option["thought"] and 0 < option["weight"] < 1 for option in options)
    assert "Chose to" in desk.read(desk.mind("marta") + "inner-life/")


@by_rule_only
def test_pages_keep_text_as_text_and_take_no_more_queries_as_the_story_grows(desk):
    def play(rounds):
        for number in range(rounds):
            said = f"Remember that I stole ledger {number}, thank you {MARKUP}"
            reply = desk.game.chat("marta", said, player_id="ana", reply=f"Ledger {number}?")
            desk.game.chat("marta", said, player_id=f"{MARKUP}{number}")
            desk.game.chat("marta", f"My trial is in {number} days, and I am nervous.")
            for mark in ("pin", "unpin"):
                desk.post("mark", memories=[desk.find("marta", "stole")], mark=mark, reason=MARKUP)
        for _ in PRODUCERS:
            desk.game.call("npcs/marta/tick", player_id="ana")
        events = [{"speaker": MARKUP, "text": f"Goose {n} {MARKUP}"} for n in range(14)]
        desk.game.call("npcs/marta/observe", events=events)
        desk.game.run_upkeep()
        return reply

    def count_queries(reply):
        routes = ["turns/", "rumors/", "who-knows/?search=ledger", "timeline/?npc=marta"]
        routes += [f"{each}/?npc=marta&player=ana" for each in ("notebooks", "inner-life")]
        urls = [desk.url + page for page in list_pages(desk, reply)]
        urls += ["/admin/", "/admin/desk/", "/admin/desk/jobs/", "/admin/desk/audit/"]
        urls += [desk.api + route for route in routes] + ["/api/v1/audit/"]
        counts = []
        for url in urls:
            if "recall" in url:
                desk.client.get(url)  # Fills its cache.
            with CaptureQueriesContext(connection) as queries:
                response = desk.client.get(url)
            assert response.status_code == 200, url
            assert url.startswith("/api/") or MARKUP not in response.text, url
            counts.append(len(queries))
        return counts

    desk.mind("wren")  # Otherwise the first page would bring her to life.
    assert count_queries(play(1)) == count_queries(play(2))
    assert escape(MARKUP) in desk.read(desk.mind("marta"))


@by_rule_only
def test_a_stranger_finds_nothing_not_even_through_an_adventure_of_their_own(desk, start_game):
    reply = desk.game.chat("marta", "Well?")
    own = Desk(start_game())
    source = desk.find("marta", "stole")

    for page in list_pages(desk, reply):
        assert own.client.get(desk.url + page).status_code == 404
    for page in (f"turns/{reply['turn_id']}/", f"memories/{source}/", desk.mind("marta")):
        assert own.client.get(own.url + page).status_code == 404
    for api in (desk.api, own.api):
        marking = {"memories": [source], "mark": "forget"}
        assert own.caller.send("POST", api + "mark/", marking).status_code == 404
        assert own.caller.send("GET", f"{api}trace/{source}/").status_code == 404
    assert desk.game.knows("marta", "stole")


def test_a_player_at_the_desk_cannot_read_or_guess_at_a_creators_secret(desk):
    source = desk.find("marta", "stole")
    Memory.objects.filter(text__contains="stole").update(secret=True)
    player = Caller()
    Adventure.objects.filter(pk=desk.game.id).update(owner=player.user)
    theirs = Desk(desk.game, player)

    assert "stole" not in theirs.read(f"memories/{source}/")
    assert "stole" not in theirs.read(desk.mind("bram"))
    assert "stole" not in str(theirs.post("fallout", memories=[source])["rumors"])
    assert not any(each["count"] for each in theirs.get("who-knows", search="stole"))
    assert "stole" not in str(theirs.get("recall", npc="marta", text="stole", player="ana"))
    correction = {"memories": [{"id": source, "text": "Nothing."}]}
    assert player.send("POST", theirs.api + "correct/", correction).status_code == 403
    assert theirs.client.get(f"{desk.url}change/?do=correct&memory={source}").status_code == 302


def test_two_summaries_of_one_scene_are_listed_newest_first(desk):
    events = [{"speaker": "ana", "text": f"Day {number} is fine."} for number in range(14)]
    desk.game.call("npcs/marta/observe", player_id="ana", events=events)
    desk.game.run_upkeep()
    [listed] = desk.get("summaries", npc="marta")
    desk.submit(f"summaries/{listed['id']}/", text="Geese.", reason="Too long.")
    source = desk.find("marta", "Day 0")
    desk.game.caller.ask("PATCH", f"/api/v1/memories/{source}/", {"text": "It rained."})
    desk.game.run_upkeep()

    page = desk.client.get(desk.url + desk.mind("marta") + "summaries/").context["page"]
    rebuilt, corrected = page.rows
    assert rebuilt.block == corrected.block
    assert (rebuilt.pinned, corrected.text) == (False, "Geese.")
