import json

from django.apps import apps

from adventures.models import Adventure, Card, World
from inference.interface import Failure, ModelError
from personas.models import Link, Persona, Portrait
from tests.studio.conftest import find_page

DRAFT, ACCEPT = "/api/v1/studio/draft/", "/api/v1/studio/accept/"
CARD = {"title": "Salt Gate", "keys": ["Salt Gate"], "text": "The Salt Gate never opens."}


def count_rows():
    return {model: model._base_manager.count() for model in apps.get_models()}


def test_the_tester_shows_the_prompt_that_play_then_sends(game, api):
    game.add_card(["lamp"], "It burns green.", title="Lamp")
    game.add_card(["moon"], "There are two.")
    before = count_rows()

    trial = game.caller.ask("POST", f"{api}test-triggers/", {"text": "The lamp gutters."})

    assert count_rows() == before
    assert [(card["title"], card["why"]) for card in trial["cards"]] == [("Lamp", 'key "lamp"')]
    game.act("story", "The lamp gutters.")
    sent = [item["text"] for section in trial["prompt"]["sections"] for item in section["items"]]
    assert all(text in game.model.last_prompt for text in sent)


def test_the_check_knows_the_cast_and_the_budget(game, api):
    game.add_card(["lamp"], "A secret.", known_to=["nobody"])
    game.caller.ask("PATCH", api, {"plot_essentials": "1 " * 4_000})

    findings = game.caller.ask("GET", f"{api}check/")["findings"]

    assert {each["kind"] for each in findings} == {"never_fires", "too_long"}


def test_a_test_chat_holds_the_lock_tries_unsaved_traits_and_leaves_no_trace(game, api):
    game.add_npc("marta", never_say="turnip")
    game.model.queue("A turnip, dear.", "Soup, dear.")
    earlier = [{"by_player": True, "text": "I am Ned."}, {"by_player": False, "text": "Hello."}]
    body = {"text": "Supper?", "earlier": earlier, "traits": {"tone": "In rhyme."}}
    before = count_rows()

    reply = game.caller.ask("POST", f"{api}personas/marta/test-chat/", body)

    assert (reply["text"], reply["caught"][0]["evidence"]) == ("Soup, dear.", "turnip")
    assert all(words in game.model.last_prompt for words in ("I am Ned.", "In rhyme.", "Supper?"))
    assert count_rows() == before
    assert Persona.objects.get().tone != "In rhyme."


def test_links_are_added_changed_and_removed_and_the_forecast_follows(inn, api):
    def forecast():
        hearers = inn.caller.ask("POST", f"{api}what-if/", {"npc": "marta"})["hearers"]
        return {each["npc"]: each["chance"] for each in hearers}

    def link(teller, hearer):
        body = {"teller": teller, "hearer": hearer, "leak_chance": 1}
        return inn.caller.send("POST", f"{api}links/", body)

    first, second = link("marta", "ode").json(), link("ode", "bram").json()
    assert (link("ode", "ode").status_code, link("ode", "nobody").status_code) == (400, 404)
    assert forecast() == {"ode": 1, "bram": 1}
    inn.caller.ask("PATCH", f"{api}links/{second['id']}/", {"leak_chance": 0})
    assert forecast() == {"ode": 1}
    inn.caller.ask("DELETE", f"{api}links/{first['id']}/")
    assert forecast() == {}


def test_a_drafted_world_is_saved_only_once_it_is_accepted(game):
    people = [{"name": name, "archetype": "keeper", "locked": True} for name in ("Ada", "Narrator")]
    links = [{"teller": "Ada", "hearer": to, "leak_chance": 0.5} for to in ("Narrator", "Ada", "X")]
    head = {"name": "Salt", "opening": "Fog.", "visibility": "published"}
    drafted = {"world": head, "cards": [CARD], "personas": people, "links": links}
    game.model.queue(f"Here you are:\n```json\n{json.dumps(drafted)}\n```")
    before = count_rows()

    proposal = game.caller.ask("POST", DRAFT, {"kind": "world", "premise": "A salt mine."})
    assert count_rows() == before

    game.caller.ask("POST", ACCEPT, {"proposal": proposal})
    world = World.objects.get(slug="salt", visibility="draft", owner=game.caller.user)
    assert sorted(world.personas.values_list("slug", "locked")) == [
        ("ada", False),
        ("narrator-2", False),
    ]
    assert (world.cards.get().keys, Link.objects.count()) == (["Salt Gate"], 1)


def test_a_draft_fits_the_models_window(game):
    game.model.window_tokens = 4_096

    game.caller.send("POST", DRAFT, {"kind": "world", "premise": "A salt mine."})

    assert 1_000 < game.model.requests[0].max_tokens < 3_500


def test_a_draft_that_fails_says_why(game):
    down = ModelError(Failure.WRONG_KEY, "The key was refused.")
    game.model.queue("I'd rather not.", '{"title": "No text"}', down)
    body = {"kind": "card", "world": game.world, "premise": "A gate."}

    problems = [game.caller.send("POST", DRAFT, body).json() for _ in range(3)]

    assert [each["code"] for each in problems] == ["unusable_draft", "unusable_draft", "wrong_key"]
    bad = {"world": game.world, "proposal": {"cards": [CARD, CARD | {"text": ""}]}}
    assert "cards.1.text" in game.caller.send("POST", ACCEPT, bad).json()["errors"]
    assert not Card.objects.exists()


def test_cards_are_drafted_from_what_the_story_says_of_a_name(game):
    for _ in range(3):
        game.do("walk on", reply="You pass the Salt Gate, white with brine.")
    game.model.queue(json.dumps({"cards": [CARD]}))

    proposal = game.caller.ask("POST", DRAFT, {"kind": "names", "adventure": game.id})

    assert "Salt Gate: You pass the Salt Gate, white with brine." in game.model.last_prompt
    assert proposal["cards"][0]["title"] == "Salt Gate"


def test_a_duplicate_has_all_that_was_written_and_shares_no_row(inn, world, api):
    inn.add_card(["gate"], "Rusted.")
    inn.caller.ask("PATCH", api, {"visibility": "published", "gossip": {"max_hops": 1}})
    marta, ode = (world.personas.get(slug=slug) for slug in ("marta", "ode"))
    Link.objects.create(teller=marta, hearer=ode, leak_chance=1)
    Portrait.objects.create(persona=marta, image=b"face", version="v")
    World.objects.update(chat_with=marta)

    twin = World.objects.get(slug=inn.caller.ask("POST", f"{api}duplicate/")["slug"])

    assert (twin.visibility, twin.gossip.max_hops, twin.cards.get().text) == ("draft", 1, "Rusted.")
    assert twin.chat_with.world == twin.chat_with.links.get().hearer.world == twin
    assert bytes(twin.chat_with.portrait.image) == b"face"
    assert (world.personas.count(), world.cards.count(), twin.adventures.count()) == (3, 1, 0)


def test_a_playtest_is_one_press(world, client):
    started = client.post(find_page(world, "playtest"))

    assert started.url == f"/adventures/{Adventure.objects.get(name='Playtest: Test').pk}/"


def test_a_stranger_finds_none_of_the_tools(inn, world, api, stranger, client):
    posts = ("test-triggers", "what-if", "locks", "duplicate", "playtest", "revert", "links")
    link = {"teller": "marta", "hearer": "ode", "leak_chance": 1}
    answers = [stranger.send("POST", f"{api}{route}/", link) for route in posts]
    answers += [stranger.send("GET", f"{api}{route}/") for route in ("check", "history", "reach")]
    answers.append(stranger.send("POST", f"{api}personas/marta/test-chat/", {"text": "Hi"}))
    answers.append(stranger.send("POST", ACCEPT, {"world": inn.world, "proposal": {}}))
    answers.append(stranger.send("POST", DRAFT, {"kind": "names", "adventure": inn.id}))
    client.force_login(stranger.user)
    answers += [client.get(find_page(world, name)) for name in ("tester", "history", "delete")]

    assert {answer.status_code for answer in answers} == {404}


def test_accepting_a_draft_is_confirmed_and_names_the_links_left_out(world, client):
    link = {"teller": "Ada", "hearer": "Bo", "leak_chance": 1}
    proposal = {"personas": [{"name": "Ada", "archetype": "keeper"}], "links": [link]}

    saved = client.post(ACCEPT, {"world": world.slug, "proposal": proposal}, "application/json")

    page = client.get(find_page(world)).text
    assert "Saved the draft" in page
    assert all("The link from Ada to Bo" in text for text in (page, saved.json()["warnings"][0]))
