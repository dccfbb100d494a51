import pytest
from django.urls import reverse

from adventures.models import Card, Trigger, World
from tests.adventures.triggers.village import (
    FAILED,
    FIRED,
    QUEST,
    list_fired,
    read_outcome,
    tell,
)
from tests.exchange.test_archives import bring, export
from tests.studio.conftest import find_page, read_form

TRIGGERS = "/api/v1/triggers/"


@pytest.mark.parametrize(
    ("wrong", "words"),
    [
        ({"npc": "nobody"}, "no character"),
        ({"keys": []}, "at least one key"),
        ({"keys": "chalice"}, "list"),
        ({"keys": ["/(/"]}, "can't be used"),
        ({"slug": "caught"}, "already"),
        ({"slug": "two words"}, "slug"),
        ({"state": []}, "Give an object"),
        ({"state": {"weather": "rain"}}, "no such part"),
        ({"state": {"quests": {QUEST: "lost"}}}, "failed"),
        ({"state": {"fields": {"curfew": True}}}, "no field called curfew"),
        ({"state": {"fields": {"alarm": "loud"}}}, "true or false"),
        ({"state": {"stats": {"crowns": "many"}}}, "whole number"),
        ({"state": {"stats": {"luck": "+1"}}}, "no stat called luck"),
        ({"state": {"inventory": {str(n): 1 for n in range(51)}}}, "at most 50"),
        ({"requires": {"stats": {"crowns": "+1"}}}, "comparison"),
        ({"requires": {"fields": {"alarm": ">1"}}}, "true or false"),
        ({"colour": "red"}, "Unknown"),
    ],
)
def test_a_bad_trigger_is_refused_by_field(watch, wrong, words):
    body = {"world": watch.world, "slug": "new", "keys": ["key"]} | wrong
    response = watch.caller.send("POST", TRIGGERS, body)

    assert response.status_code == 400
    assert list(response.json()["errors"]) == list(wrong)
    assert words in response.json()["detail"]


def test_a_trigger_is_changed_reverted_copied_and_hidden_from_others(watch, stranger):
    [trigger] = watch.caller.list(f"{TRIGGERS}?world={watch.world}")
    path = f"{TRIGGERS}{trigger['id']}/"
    assert watch.caller.ask("PATCH", path, {"npc": None, "state": None})["state"] == {}
    first = watch.caller.list(f"{path}history/")[0]
    assert watch.caller.ask("POST", f"{path}revert/", {"version": first["id"]}) == trigger

    twin = watch.caller.ask("POST", f"/api/v1/worlds/{watch.world}/duplicate/")["slug"]
    moved = bring(export(World.objects.get(slug=watch.world)), watch.caller.user).world.slug
    for slug in (twin, moved):
        [copy] = watch.caller.list(f"{TRIGGERS}?world={slug}")
        assert copy == trigger | {"id": copy["id"], "world": slug}
    assert watch.caller.send("PATCH", path, {"world": twin}).status_code == 400
    assert stranger.send("GET", path).status_code == 404
    body = {"world": watch.world, "slug": "new", "keys": ["key"]}
    assert stranger.send("POST", TRIGGERS, body).status_code == 404


def test_the_check_names_a_trigger_that_its_world_has_outgrown(watch):
    api = f"/api/v1/worlds/{watch.world}/"
    watch.caller.ask("PATCH", api, {"state": {}})

    assert "no field called alarm" in str(watch.caller.ask("GET", f"{api}check/"))


def write_rows(field, *rows):
    columns = zip(("part", "name", "value"), zip(*rows, strict=True), strict=True)
    return {f"{field}_{column}": list(cells) for column, cells in columns}


def test_a_creator_writes_a_trigger_in_the_studio_with_no_code(village, client):
    client.force_login(village.caller.user)
    world = World.objects.get(slug=village.world)
    page = f"{reverse('admin:adventures_trigger_add')}?world={world.pk}"
    form = read_form(client.get(page)) | {"title": "Caught", "npc": "ilse", "keys": "cup, chalice"}
    form |= write_rows("requires", ("stats", "crowns", "> 2"), ("location", "", "Inn"))
    rows = [("quests", QUEST, "Failed"), ("fields", "alarm", "yes"), ("stats", "crowns", "-2")]

    refused = client.post(page, form | write_rows("state", *rows, ("fields", "curfew", "yes")))
    assert "There is no field called curfew" in refused.text
    assert 'value="curfew"' in refused.text
    form = read_form(refused) | write_rows("requires", ("stats", "crowns", "> 2"))
    client.post(page, form | write_rows("state", *rows, ("fields", "wanted", "yes")))
    tell(village)

    assert (read_outcome(village), list_fired(village)) == (FAILED, [FIRED])
    trigger = Trigger.objects.get()
    assert 'value="-2"' in client.get(find_page(trigger)).text
    assert client.get(find_page(trigger, "history")).status_code == 200
    assert "Marta → Ilse" in client.get(reverse("desk:triggers", args=[village.id])).text


def test_a_card_is_sent_only_while_the_state_is_as_it_requires(watch):
    watch.add_card(["gate"], "The gate is barred.", requires={"quests": {QUEST: "failed"}})
    watch.add_card(["gate"], "The gate is open.", requires={"stats": {"crowns": ">4"}})

    def read_cards(**addressed):
        watch.act("say", "What of the gate?", reply="Hm.", **addressed)
        watch.undo()
        return [word for word in ("barred", "open") if f"gate is {word}" in watch.prompt]

    assert read_cards() == read_cards(to="ode") == ["open"]
    tell(watch)
    assert read_cards() == read_cards(to="ode") == ["barred"]
    watch.undo()
    assert read_cards() == ["open"]


def test_a_cards_conditions_are_checked_and_survive_a_lorebook(village):
    card = {"world": village.world, "text": "Barred.", "keys": ["gate"]}
    for wrong in ({"fields": {"curfew": True}}, {"quests": 3}, [], "alarm", 0):
        response = village.caller.send("POST", "/api/v1/cards/", card | {"requires": wrong})
        assert list(response.json()["errors"]) == ["requires"]

    village.add_card(["gate"], "Barred.", requires={"fields": {"alarm": True}})
    book = village.caller.send("GET", f"/api/v1/worlds/{village.world}/exports/world-info/")
    world = bring(book.getvalue(), village.caller.user).world
    assert Card.objects.get(world=world).requires == {"fields": {"alarm": True}}
