import pytest
from django.urls import reverse

from adventures.models import Adventure

PROFILES = "/api/v1/profiles/"
INES = {"name": "Ines", "pronouns": "she/her", "appearance": "A red scarf"}


@pytest.fixture
def game(start_game, client):
    game = start_game(
        answers={"Your name?": "Odile"},
        opening="Welcome, ${Your name?}.",
        plot_essentials="You are ${Your name?}.",
    )
    client.force_login(game.caller.user)
    return game


@pytest.fixture
def profile_id(game):
    return game.caller.ask("POST", PROFILES, INES)["id"]


def test_a_picked_profile_is_who_the_narrator_sees(game, profile_id):
    game.caller.ask("POST", f"{PROFILES}{profile_id}/pick/", {"adventure": game.id})
    game.caller.ask("DELETE", f"{PROFILES}{profile_id}/")

    game.do("knock")

    assert "You are Ines." in game.prompt
    assert "Ines (she/her; A red scarf)" in game.prompt


def test_a_profile_answers_the_name_question_which_is_otherwise_required(game, profile_id, client):
    start = reverse("start-world", args=[game.world])
    assert "required" in str(client.post(start, {"profile": ""}).context["form"].errors)

    client.post(start, {"profile": profile_id})

    adventure = Adventure.objects.latest("created_at")
    assert adventure.story.head.text == "Welcome, Ines."
    assert adventure.players.get().pronouns == "she/her"


def test_profiles_are_made_changed_and_deleted_on_their_page(game, client):
    assert client.post(reverse("profiles"), {"name": " "}).context["form"].errors
    client.post(reverse("profiles"), INES)
    profile = game.caller.user.profiles.get()

    client.post(reverse("edit-profile", args=[profile.pk]), {"name": "<b>Inés</b>"})
    assert "&lt;b&gt;Inés" in client.get(reverse("profiles")).text

    client.post(reverse("delete-profile", args=[profile.pk]))
    assert game.caller.list(PROFILES) == []


def test_a_stranger_can_use_neither_the_profile_nor_the_adventure(
    game, profile_id, stranger, client
):
    own = stranger.ask("POST", PROFILES, {"name": "Mal"})
    client.force_login(stranger.user)

    assert stranger.list(PROFILES) == [own]
    for refused in (
        stranger.send("PATCH", f"{PROFILES}{profile_id}/", {"name": "Mine"}),
        stranger.send("POST", f"{PROFILES}{own['id']}/pick/", {"adventure": game.id}),
        client.get(reverse("edit-profile", args=[profile_id])),
        client.post(reverse("delete-profile", args=[profile_id])),
    ):
        assert refused.status_code == 404


@pytest.mark.parametrize("body", [{}, {"name": "x" * 201}, {"name": "Ines", "owner": 1}])
def test_a_bad_profile_is_refused(game, body):
    assert game.caller.send("POST", PROFILES, body).status_code == 400
