import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from adventures.models import Card, World
from personas.models import Link, Persona
from tests.studio.conftest import find_page, read_form
from turns.database import BATCH_ROWS

CARDS = "/admin/adventures/card/"


def test_two_people_who_change_different_fields_both_keep_their_text(game, world, api, client):
    form = read_form(client.get(find_page(world)))
    game.caller.ask("PATCH", api, {"opening": "Theirs.", "gossip": {"max_hops": 1}})

    page = client.post(find_page(world), form | {"places": "the inn\r\nthe well"}, follow=True)

    saved = World.objects.get()
    assert (saved.opening, saved.places, saved.gossip.max_hops) == (
        "Theirs.",
        "the inn\nthe well",
        1,
    )
    assert "Both were kept" in page.text


def test_two_people_who_change_one_field_are_shown_both_texts(game, world, api, client):
    form = read_form(client.get(find_page(world)))
    game.caller.ask("PATCH", api, {"opening": "<b>Theirs.", "description": "Also theirs."})

    page = client.post(find_page(world), form | {"opening": "Mine."})

    assert "Edit conflict" in page.text
    assert "&lt;b&gt;Theirs." in page.text
    assert World.objects.get().opening == "<b>Theirs."

    client.post(find_page(world), read_form(page))
    saved = World.objects.get()
    assert (saved.opening, saved.description) == ("Mine.", "Also theirs.")


def test_a_lock_made_meanwhile_refuses_the_form_and_keeps_what_was_typed(game, world, api, client):
    game.caller.ask("POST", f"{api}personas/", {"slug": "tam", "name": "Tam", "archetype": "spy"})
    path = find_page(Persona.objects.get())
    form = read_form(client.get(path))
    game.caller.ask("POST", f"{api}locks/", {"slugs": ["tam"], "locked": True})

    page = client.post(path, form | {"tone": "Hushed."})

    assert "someone locked this persona" in page.text
    assert read_form(page)["tone"] == "Hushed."
    assert Persona.objects.get().tone == ""


def test_a_world_opens_as_a_chat_only_with_one_of_its_own_cast(game, world, api, client):
    tam = world.personas.create(slug="tam", name="Tam")
    elsewhere = World.objects.create(slug="elsewhere", name="Elsewhere")
    outsider = elsewhere.personas.create(slug="outsider", name="Outsider")
    page = client.get(find_page(world))
    form = read_form(page)

    assert "Outsider" not in page.text
    assert client.post(find_page(world), form | {"chat_with": outsider.pk}).status_code == 200
    assert game.caller.send("PATCH", api, {"chat_with": "outsider"}).status_code == 400

    game.caller.ask("PATCH", api, {"chat_with": "tam"})
    client.post(find_page(world), form | {"places": "the inn"})
    world.refresh_from_db()
    assert (world.chat_with, world.places) == (tam, "the inn")

    client.post(find_page(world), read_form(client.get(find_page(world))) | {"chat_with": ""})
    assert game.caller.ask("GET", api)["chat_with"] is None


def test_a_form_with_an_error_keeps_what_was_typed(world, client):
    typed = {"slug": "no spaces", "opening": "An hour's work.", "state": '{"stats": '}

    page = client.post(find_page(world), read_form(client.get(find_page(world))) | typed)

    assert typed.items() <= read_form(page).items()


def test_a_creator_chooses_the_layout_of_new_adventures(world, client):
    form = read_form(client.get(find_page(world)))

    client.post(find_page(world), form | {"layout": "classic"})

    world.refresh_from_db()
    assert (form["layout"], world.layout) == ("cached", "classic")


def test_saving_a_card_untouched_changes_nothing(game, world, client):
    fields = {"match_inside_words": True, "known_to": ["gone"], "sticky": 2, "probability": 40}
    before = game.add_card([" cat ", "a, b"], "One.\nTwo.", **fields)
    path = find_page(Card.objects.get())

    assert client.post(path, read_form(client.get(path))).status_code == 302
    assert game.caller.ask("GET", f"/api/v1/cards/{before['id']}/") == before


@pytest.mark.parametrize("locked", [False, True])
def test_saving_a_persona_keeps_a_greeting_with_a_rule_in_it_whole(world, client, locked):
    greetings = ["Dusk.\n---\nShe looks up.", "Again?"]
    tam = world.personas.create(
        slug="tam", name="Tam", archetype="spy", alternate_greetings=greetings, locked=locked
    )
    form = read_form(client.get(find_page(tam)))

    assert client.post(find_page(tam), form).status_code == 302
    assert Persona.objects.get().alternate_greetings == greetings

    client.post(find_page(tam), form | {"alternate_greetings": "One.\r\n[next]\r\nTwo."})
    assert Persona.objects.get().alternate_greetings == (greetings if locked else ["One.", "Two."])


def test_the_api_refuses_a_change_to_what_the_caller_has_not_seen(game, api):
    seen = {"If-Match": game.caller.send("GET", api)["ETag"]}

    assert game.caller.send("PATCH", api, {"opening": "First."}, **seen).status_code == 200
    assert game.caller.send("PATCH", api, {"opening": "Second."}, **seen).status_code == 412
    assert World.objects.get().opening == "First."


def test_history_shows_who_changed_what_by_any_door_and_goes_back(game, world, api, client):
    game.caller.ask("PATCH", api, {"opening": "You stand at the well.", "visibility": "published"})
    first, second = game.caller.list(f"{api}history/")
    assert second["by"] == game.caller.user.username
    assert {each["field"] for each in second["changes"]} == {"opening", "visibility"}
    assert "<del>gate.</del><ins>well.</ins>" in client.get(find_page(world, "history")).text

    client.post(find_page(world, "history"), {"version": first["id"]})

    world.refresh_from_db()
    assert (world.opening, world.visibility) == ("You stand at the gate.", "published")
    assert "well" in game.caller.ask("POST", f"{api}revert/", {"version": second["id"]})["opening"]


def test_a_card_that_was_stored_in_bulk_can_go_back_to_how_it_came(game, world):
    [card] = Card.objects.bulk_create([Card(world=world, keys=["gate"], text="Imported.")])
    path = f"/api/v1/cards/{card.pk}/"
    game.caller.ask("PATCH", path, {"text": "Spoiled."})

    game.caller.ask(
        "POST", f"{path}revert/", {"version": game.caller.list(f"{path}history/")[0]["id"]}
    )

    assert Card.objects.get().text == "Imported."


def test_a_locked_persona_changes_only_once_it_is_unlocked(game, api):
    path, ask, send = f"{api}personas/tam/", game.caller.ask, game.caller.send
    ask("POST", f"{api}personas/", {"slug": "tam", "name": "Tam", "archetype": "spy"})
    locked = ask("PATCH", path, {"archetype": "cook", "locked": True})
    first = game.caller.list(f"{path}history/")[0]["id"]

    assert locked["locked_by"] == game.caller.user.username
    assert send("PATCH", path, {"archetype": "king"}).status_code == 409
    assert send("PATCH", path, {"alternate_greetings": ["Kneel."]}).status_code == 409
    assert send("POST", f"{path}revert/", {"version": first}).status_code == 409
    ask("POST", f"{api}locks/", {"slugs": ["tam"], "locked": False})
    assert ask("POST", f"{path}revert/", {"version": first})["archetype"] == "spy"


def test_bulk_changes_reach_the_very_next_prompt_and_the_history(game, world, client):
    card = game.add_card(["gate"], "It is rusted.")
    game.do("touch the gate")

    client.post(CARDS, {"action": "disable", "_selected_action": card["id"]})
    game.do("touch the gate")

    assert ["rusted" in prompt for prompt in game.model.prompts] == [True, False]
    assert [each.enabled for each in Card.history.all()] == [False, True]


def test_a_bulk_change_of_many_cards_reaches_each_once(game, world):
    cards = Card.objects.bulk_create(Card(world=world, text="Lore.") for _ in range(BATCH_ROWS + 1))
    body = {"ids": [card.pk for card in cards], "action": "disable"}

    assert game.caller.ask("POST", "/api/v1/cards/bulk/", body) == {"count": len(cards)}
    assert not Card.objects.filter(enabled=True).exists()
    assert Card.history.filter(enabled=False).count() == len(cards)


def test_cards_are_retyped_duplicated_and_deleted_across_pages(game, world, client, stranger):
    ids = [game.add_card([key], "Lore.")["id"] for key in ("a", "b")]
    everything = {"_selected_action": ids[0], "select_across": 1, "index": 0}

    def confirm(action, **more):
        page = client.post(CARDS, everything | {"action": action})
        client.post(CARDS, read_form(page) | {"post": "yes"} | more)

    confirm("retype", type="place")
    assert (
        stranger.send("POST", "/api/v1/cards/bulk/", {"ids": ids, "action": "delete"}).status_code
        == 404
    )
    game.caller.ask("POST", "/api/v1/cards/bulk/", {"ids": ids, "action": "duplicate"})
    assert [card.type for card in Card.objects.all()] == ["place"] * 4

    confirm("delete_selected")
    assert not Card.objects.exists()
    assert not Card.history.exists()


def test_editing_in_the_list_leaves_alone_the_cells_that_were_not_touched(game, world, client):
    card = game.add_card(["gate"], "Lore.")
    form = read_form(client.get(CARDS))
    game.caller.ask("PATCH", f"/api/v1/cards/{card['id']}/", {"type": "theirs"})

    client.post(CARDS, form | {"form-0-priority": 7, "_save": "Save"})

    assert list(Card.objects.values_list("type", "priority")) == [("theirs", 7)]


@pytest.mark.parametrize("lists", ["admin", "api"])
def test_lists_cost_the_same_however_much_was_written(game, world, api, client, lists):
    paths = {
        "admin": [
            *(CARDS, "/admin/adventures/world/", "/admin/personas/persona/"),
            *(find_page(world), find_page(world, "history")),
        ],
        "api": [f"{api}{part}/" for part in ("personas", "links", "history")],
    }[lists]

    def grow_and_count(names):
        for name in names:
            World.objects.create(slug=name, name=name, owner=world.owner)
            world.cards.create(title=name, text=name)
            persona = world.personas.create(slug=name, name=name, locked_by=world.owner)
            for other in world.personas.exclude(slug=name):
                Link.objects.create(teller=persona, hearer=other, leak_chance=1)
            game.caller.ask("PATCH", api, {"opening": name})
        with CaptureQueriesContext(connection) as queries:
            assert {client.get(path).status_code for path in paths} == {200}
        return len(queries)

    assert grow_and_count("ab") >= grow_and_count("cdef")


def test_whoever_moderates_a_world_can_read_every_greeting(world, client):
    world.personas.create(slug="tam", name="Tam", alternate_greetings=["Kneel, worm."])

    page = client.get(reverse("admin:adventures_watchlist_read", args=[world.pk]))

    assert "Kneel, worm." in page.text


def test_keys_are_parted_at_commas_and_the_check_finds_one_that_was_not(game, world, api, client):
    game.add_card(["reef, wreck"], "Lore.")
    path = find_page(Card.objects.get())
    [finding] = game.caller.ask("GET", f"{api}check/")["findings"]
    assert "is one key" in finding["message"]

    client.post(
        path, read_form(client.get(path)) | {"keys": "lighthouse, lamp,/o{1,2}il/i\r\nbeacon"}
    )

    assert Card.objects.get().keys == ["lighthouse", "lamp", "/o{1,2}il/i", "beacon"]


@pytest.mark.parametrize(
    ("model", "field"), [(Card, "text"), (Persona, "tone"), (World, "opening")]
)
def test_text_typed_into_something_deleted_meanwhile_survives(world, client, model, field):
    world.cards.create(text="Lore.")
    world.personas.create(slug="tam", name="Thomas", archetype="spy")
    subject = model.objects.get()
    form = read_form(client.get(find_page(subject)))
    client.post(find_page(subject, "delete"), {"post": "yes"})

    page = client.post(find_page(subject), form | {field: "An hour's work."})

    assert "Someone deleted this" in page.text
    assert not model.objects.exists()
    client.post(find_page(subject), read_form(page) | {"slug": "again"})
    assert getattr(model.objects.get(), field) == "An hour's work."


def test_a_card_deleted_meanwhile_does_not_cost_the_lists_other_edits(world, client):
    first, _ = (world.cards.create(title=title, text="Lore.") for title in "ab")
    form = read_form(client.get(CARDS))
    first.delete()

    page = client.post(CARDS, form | {"form-1-priority": 7, "_save": "Save"}, follow=True)

    assert "someone deleted meanwhile: 1" in page.text
    assert Card.objects.get().priority == 7


def test_a_personas_page_leads_to_its_own_history_and_says_whose_play_it_covers(world, client):
    tam = world.personas.create(slug="tam", name="Tam")

    page = client.get(find_page(tam)).text

    assert find_page(world, "history") not in page
    assert "haven't shared with you are left out" in page
