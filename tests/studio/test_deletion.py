import gzip
from io import BytesIO

import pytest

from adventures.models import Adventure, Card, World
from exchange.archives.writing import write_archive
from personas.models import Link, Persona
from tests.game import Game
from tests.studio.conftest import find_page

SECRET = "I poisoned the well"


@pytest.fixture
def guest(inn, api, stranger):
    """Someone else's adventure in the published inn, where Marta has been told a thing."""
    inn.add_npc("marta", private_knowledge=SECRET)
    inn.add_card(["supper"], "Supper is stolen.", known_to=["marta"])
    for teller, hearer in (("marta", "ode"), ("ode", "bram")):
        inn.caller.ask(
            "POST", f"{api}links/", {"teller": teller, "hearer": hearer, "leak_chance": 1}
        )
    inn.caller.ask("PATCH", api, {"visibility": "published"})
    started = stranger.ask("POST", "/api/v1/adventures/", {"world": inn.world, "name": "My diary"})
    guest = Game(inn.model, stranger, inn.world, started["id"])
    guest.chat("marta", "My horse is called Biscuit.", player_id=None)
    return guest


def check_marta_is_whole_and_discreet(guest):
    turn_id = guest.chat("marta", "What of supper?", player_id=None)["turn_id"]
    assert all(words in guest.model.last_prompt for words in ("Biscuit", SECRET, "is stolen"))
    shown = guest.caller.send("GET", f"{guest.resource}turns/{turn_id}/context/")
    cards = guest.caller.send("GET", f"/api/v1/cards/?adventure={guest.id}")
    assert (shown.status_code, cards.status_code) == (200, 200)
    assert SECRET not in shown.text
    assert "is stolen" not in shown.text + cards.text


def test_deleting_first_says_which_adventures_it_touches(guest, inn, world, api, client):
    for subject in (world, Persona.objects.get(slug="marta")):
        page = client.get(find_page(subject, "delete")).text
        assert "saved adventure of other players" in page
        assert "My diary" not in page

    assert inn.caller.ask("GET", f"{api}reach/") == {
        "named": [{"id": inn.id, "name": "Test"}],
        "others": 1,
    }


def test_a_story_outlives_its_world_which_goes_with_the_last_one(guest, inn, world, api, client):
    client.post(find_page(world, "delete"), {"post": "yes"})

    assert inn.caller.send("GET", api).status_code == 404
    assert not inn.caller.list("/api/v1/cards/")
    check_marta_is_whole_and_discreet(guest)

    for game in (guest, inn):
        game.caller.ask("DELETE", game.resource)
        game.run_upkeep()
    assert not World.with_hidden.exists()
    assert not any(model.history.exists() for model in (World, Card, Persona))


def test_a_character_outlives_its_persona_with_its_mind_and_links(guest, inn, api):
    inn.caller.ask("DELETE", f"{api}personas/marta/")

    assert [each["slug"] for each in inn.caller.list(f"{api}personas/")] == ["ode", "bram"]
    assert len(inn.caller.list(f"{api}links/")) == 1
    fork = guest.fork()
    check_marta_is_whole_and_discreet(fork)
    assert Link.objects.get(teller__adventure=fork.id).hearer.slug == "ode"
    guest.run_upkeep()
    heard = guest.caller.list(f"/api/v1/memories/?adventure={guest.id}&npc=bram")
    assert any("Biscuit" in memory["text"] for memory in heard)


def test_the_copy_of_a_deleted_persona_keeps_its_secrets_out_of_an_export(guest, inn, api):
    inn.caller.ask("DELETE", f"{api}personas/marta/")
    archive = BytesIO()

    write_archive(archive, Adventure.objects.get(pk=guest.id), maker=guest.caller.user)

    content = gzip.decompress(archive.getvalue()).decode()
    assert "Biscuit" in content
    assert SECRET not in content
