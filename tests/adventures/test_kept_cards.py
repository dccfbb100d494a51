"""The cards that a story keeps by itself, and the strangers that it offers as characters."""

import gzip
import json

import pytest

from adventures.models import NameChoice
from memory.models import Mention
from tests.adventures.kept_cards import claim_deeds, list_cards, locate, read_cards
from tests.adventures.sharing.friends import bring_in
from tests.api.test_token_scopes import holding
from tests.exchange.test_archives import export_game, move

DEEDS = ["Tobin hides zircons.", "Tobin hides zithers."]
SCENERY = "The mist drifts over the moor and the wind moves in the grass. " * 12


@pytest.fixture
def reader(upkeep_model, settings):
    settings.NOTEBOOK_SORT_MESSAGES = 1
    upkeep_model.default = claim_deeds
    return upkeep_model


def narrate(game, *replies):
    for reply in replies:
        game.do("wait", reply=reply)
    game.run_upkeep()


def leave_behind(game):
    """Play on until what came before has left the recent story."""
    game.configure(context_tokens=1500)
    narrate(game, *[SCENERY] * 7)


def read_lore(game, text="ask after Tobin", mode="do", **more):
    return game.read_section(game.act(mode, text, **more), "lore")


def change(game, title, **changes):
    path = locate(game, key=list_cards(game)[title]["key"])
    return game.caller.ask("PATCH", path, changes)


def claim(reader, *claims):
    """Have the next readings give these, each from the turn that has its words."""

    def answer(prompt):
        turns = prompt.rpartition("Turns:")[2].splitlines()
        found = [
            {"turn": int(line.partition(".")[0]), "quote": text, "text": text, "kind": "event"}
            | more
            for text, more in claims
            for line in turns
            if text in line and line[0].isdigit()
        ]
        return json.dumps({"claims": found})

    reader.default = answer


def test_with_no_model_a_name_that_recurs_gets_a_card(game):
    narrate(game, "A ferryman named Tobin stole the chalice from the chapel on Wednesday.")
    assert read_cards(game) == {}

    narrate(game, "Tobin was arrested by the watch on Wednesday.")

    assert list(read_cards(game)) == ["Tobin"]
    leave_behind(game)
    assert "chalice" not in read_lore(game, "look at the sky")
    assert "chalice" in read_lore(game)
    assert len(game.model.requests) == 11


def test_a_card_repeats_nothing_that_is_in_the_recent_story(game, reader):
    narrate(game, *DEEDS)

    assert read_lore(game) == ""
    assert game.prompt.count("zircons") == 1


def test_a_model_finds_names_that_have_no_capitals(game, reader):
    told = {"托宾偷了圣杯。": "托宾", "托宾被捕了。": "托宾"}
    told |= {"It is silver.": "the chalice", "It is cursed.": "chalice"}
    claim(reader, *((text, {"about": about}) for text, about in told.items()))

    narrate(game, *told)

    assert set(read_cards(game)) == {"托宾", "chalice"}
    leave_behind(game)
    assert "圣杯" in read_lore(game, "我去找托宾了")


def test_a_longer_name_joins_its_short_form_and_an_outdated_fact_leaves(game, reader):
    home = {"kind": "fact", "about": "Reyes", "topic": "home"}
    told = {"You meet Captain Reyes.": {}, "Reyes lives inland.": home, "Reyes moved away.": home}
    claim(reader, *told.items())

    narrate(game, *told)

    assert read_cards(game) == {"Reyes": ["You meet Captain Reyes.", "Reyes moved away."]}
    game.undo()
    assert read_cards(game) == {"Reyes": ["You meet Captain Reyes.", "Reyes lives inland."]}


def test_each_mind_has_only_what_it_knows_and_its_readers_may(inn, reader):
    narrate(inn, *DEEDS)
    inn.whisper("marta", "Tobin hides zeppelins.")
    inn.run_upkeep()

    assert read_cards(inn, "marta") == {"Tobin": [*DEEDS, "Tobin hides zeppelins."]}
    for npc, query in [(None, {}), ("ode", {}), ("marta", {"player_id": "bo"})]:
        assert read_cards(inn, npc, **query) == {"Tobin": DEEDS}
    assert read_cards(inn, "bram") == {}
    inn.chat("marta", "What of Tobin?", player_id="bo")
    assert "zithers" in inn.prompt
    assert "zeppelins" not in inn.prompt


def test_a_line_that_is_only_somebodys_word_says_so_and_is_doubted(inn, reader):
    inn.caller.ask("PATCH", f"{inn.url}npcs/marta", {"trust": -1})
    for deed in DEEDS:
        inn.act("say", deed, to="marta")
    leave_behind(inn)

    assert "- Tobin hides zircons. (according to " in read_lore(inn)
    narrate(inn, "Quenby hides eels.")  # A newer claim moves them out of Marta's Recent.
    assert ") (you do" in read_lore(inn, "Well?", "say", to="marta")


def test_a_reply_that_repeats_a_card_is_forgotten_with_its_source(game, reader):
    narrate(game, *DEEDS)
    leave_behind(game)
    game.do("ask after Tobin", reply="They whisper of zithers.")

    game.forget(next(each for each in game.memories() if each["text"] == DEEDS[1]))

    assert not game.knows(None, "zithers")


def test_the_player_edits_pins_and_switches_off(inn, reader):
    narrate(inn, *DEEDS)
    first, second = list_cards(inn)["Tobin"]["lines"]
    lines = [
        {"id": first["id"], "text": "Tobin hides opals."},
        {"id": second["id"], "struck": True},
    ]
    change(inn, "Tobin", pinned=True, text="He limps.", lines=lines)
    leave_behind(inn)

    assert read_lore(inn, "sit") == "- Of Tobin: He limps.\n- Tobin hides opals."
    assert "opals" in read_lore(inn, "Well?", "say", to="ode")
    for copy in (inn.fork(), move(inn, export_game(inn))):
        assert read_lore(copy, "sit") == "- Of Tobin: He limps.\n- Tobin hides opals."
    inn.configure(keeps_cards=False)
    assert read_lore(inn) == ""
    inn.configure(keeps_cards=True)
    card = change(inn, "Tobin", enabled=False, lines=[{"id": first["id"], "text": ""}])
    assert card["lines"][0]["text"] == DEEDS[0]
    assert read_lore(inn) == ""


def test_erasing_a_player_takes_their_names_off_the_cards(inn, reader):
    for deed in DEEDS:
        inn.chat("marta", deed)
    inn.run_upkeep()
    assert list(read_cards(inn, "marta", player_id="ana")) == ["Tobin"]

    inn.caller.ask("DELETE", f"{inn.url}players/ana")

    assert not Mention.objects.exists()


def test_a_guests_copies_hold_the_owners_words_only_on_names_that_they_have(inn, reader):
    guest = bring_in(inn, "Gil")
    narrate(inn, "Quenby hides eels.", "Quenby hides oars.")
    change(inn, "Quenby", text="She limps.")
    for deed in DEEDS:
        inn.whisper("marta", deed)
    inn.run_upkeep()
    path = locate(inn, "marta", list_cards(inn, "marta")["Tobin"]["key"])
    inn.caller.ask("PATCH", path, {"text": "My accomplice."})

    for player, is_told in ((guest, False), (inn, True)):
        for copy in (player, player.fork()):
            archive = gzip.decompress(export_game(copy)).decode()
            assert ("She limps." in archive, "My accomplice." in archive) == (True, is_told)


def test_erasing_a_player_strikes_the_owners_words_that_quote_them(inn, reader):
    for deed in DEEDS:
        inn.chat("marta", deed)
    inn.run_upkeep()
    key = list_cards(inn, "marta", player_id="ana")["Tobin"]["key"]
    inn.caller.ask("PATCH", locate(inn, "marta", key, player_id="ana"), {"text": "Has zithers."})

    inn.caller.ask("DELETE", f"{inn.url}players/ana")

    assert NameChoice.objects.get().text == "(erased)"


def test_a_player_token_reads_neither_cards_nor_strangers(inn):
    ana = holding(inn, inn.call("player-tokens", player_id="ana")["token"])

    for route in ("kept-cards/", "strangers/"):
        assert ana.caller.send("GET", inn.resource + route).status_code in (403, 404)


def test_bad_changes_and_those_of_others_are_refused(inn, reader, stranger):
    narrate(inn, *DEEDS)
    path = locate(inn, key=list_cards(inn)["Tobin"]["key"])
    guest = bring_in(inn, "Gil")

    for body in ({"lines": [{"id": 0}]}, {"lines": [{}]}, {"title": "Bo"}, {"text": "x" * 2001}):
        assert inn.caller.send("PATCH", path, body).status_code == 400
    assert inn.caller.send("PATCH", locate(inn, key="0" * 16), {}).status_code == 404
    assert inn.caller.send("GET", locate(inn, "nobody")).status_code == 404
    assert stranger.send("PATCH", path, {"pinned": True}).status_code == 404
    assert guest.caller.send("PATCH", path, {"pinned": True}).status_code == 403
    assert guest.caller.send("GET", locate(inn, "marta", player_id="ana")).status_code == 403
    for verb in ("accept", "dismiss"):
        assert answer_offer(guest, verb).status_code == 403
        assert answer_offer(inn, verb, "Nobody").status_code == 404


def list_offers(game):
    return [each["name"] for each in game.caller.list(f"{game.resource}strangers/")]


def answer_offer(game, verb, name="Tobin"):
    return game.caller.send("POST", f"{game.resource}strangers/{verb}/", {"name": name})


def meet_tobin(game):
    game.do("bury the zeppelin", reply='Gulls cry. "Ask Quenby," says Marta.')
    game.do("wait", reply="A ferryman named Tobin comes from Saltmere. Gulls cry.")
    game.do("show my zebra [[and plan a zigzag]]", reply='Marta laughs. "Quenby owes me."')
    game.whisper("marta", "I forged the zloty.")
    game.do("wait", reply='"To Saltmere, and Quenby," says Tobin. Gulls cry.')
    game.do("pay", reply="Tobin hides zircons. Marta points to Saltmere.")


def test_only_a_stranger_who_keeps_acting_is_offered(inn):
    meet_tobin(inn)

    assert list_offers(inn) == ["Tobin"]
    inn.undo()
    assert list_offers(inn) == []
    inn.redo()
    inn.configure(keeps_cards=False)
    assert list_offers(inn) == []
    inn.configure(keeps_cards=True)
    assert answer_offer(inn, "dismiss").status_code == 204
    assert list_offers(inn) == list_offers(inn.fork()) == []


def test_an_accepted_stranger_remembers_their_scenes_and_no_more(inn, reader):
    meet_tobin(inn)
    inn.run_upkeep()
    readings = len(reader.requests)

    assert answer_offer(inn, "accept").json()["slug"] == "tobin"

    inn.run_upkeep()
    assert len(reader.requests) == readings
    assert list_offers(inn) == []
    assert "zircons" in json.dumps(
        inn.caller.list(f"/api/v1/notebooks/?adventure={inn.id}&npc=tobin")
    )
    inn.act("say", "What did I show you?", to="tobin")
    assert "zebra" in inn.prompt
    assert not any(word in inn.prompt for word in ("zeppelin", "zigzag", "zloty"))
    assert inn.fork().knows("tobin", "zircons")
    inn.undo()
    inn.undo()
    assert not inn.knows("tobin", "zircons")
    inn.redo()
    assert inn.knows("tobin", "zircons")


def test_a_model_finds_a_stranger_whose_name_has_no_capitals(game, reader):
    told = ["托宾划着船。", "托宾偷了圣杯。", "你看见托宾。"]
    claim(reader, *((text, {"about": "托宾"}) for text in told[:2]))
    narrate(game, *told)

    slug = answer_offer(game, "accept", "托宾").json()["slug"]

    assert game.knows(slug, "圣杯")
