import re
from copy import copy
from datetime import timedelta

import pytest
from django.test import Client
from django.utils import timezone

from accounts.models import ApiToken
from accounts.tokens import find_user, issue_player_token, issue_token
from adventures.models import World
from turns.models import Player


def holding(game, token):
    """The same adventure, played with another token."""
    other = copy(game)
    other.caller = copy(game.caller)
    other.caller.headers = {"Authorization": f"Bearer {token}"}
    return other


@pytest.fixture
def ana(inn):
    return holding(inn, inn.call("player-tokens", player_id="ana")["token"])


@pytest.fixture
def page(game):
    client = Client()
    client.force_login(game.caller.user)
    return client


def test_a_token_made_on_the_page_is_shown_once_and_can_be_revoked(game, page):
    world = World.objects.get(slug=game.world)
    made = page.post("/tokens/", {"name": "<b>Bot</b>", "world": world.pk, "play_only": "on"})
    [token] = re.findall(r"<code>(hs_[\w-]{40,})</code>", made.text)

    grant = find_user(token).grant
    assert (grant.world_id, grant.play_only) == (world.pk, True)
    listed = page.get("/tokens/").text
    assert token not in listed
    assert "&lt;b&gt;Bot&lt;/b&gt;" in listed

    page.post(f"/tokens/{grant.token_id}/revoke/")
    assert holding(game, token).post("actions", mode="do", text="wait").status_code == 401


def test_the_page_offers_no_strangers_draft_and_revokes_no_strangers_token(page, stranger):
    draft = World.objects.create(slug="draft", name="Draft", owner=stranger.user)

    assert "world" in page.post("/tokens/", {"world": draft.pk}).context["form"].errors
    assert page.post(f"/tokens/{stranger.user.api_tokens.get().pk}/revoke/").status_code == 404


def test_deleting_a_world_ends_its_tokens_rather_than_widening_them(game):
    world = World.objects.create(slug="other", name="Other", owner=game.caller.user)
    token = issue_token(game.caller.user, world_id=world.pk)

    world.delete()

    assert find_user(token) is None


@pytest.mark.parametrize("limit", ["world", "play_only"])
def test_an_owners_limited_token_neither_runs_the_site_nor_makes_worlds(game, limit):
    owner = game.caller.user
    owner.is_superuser = True
    owner.save()
    world = World.objects.get(slug=game.world)
    scope = {"world_id": world.pk} if limit == "world" else {"play_only": True}
    limited = holding(game, issue_token(owner, **scope))

    assert limited.do("wait")["text"]
    for method, path, body in [
        ("GET", "/api/v1/users/", None),
        ("POST", "/api/v1/invitations/", {"role": "owner"}),
        ("POST", "/api/v1/worlds/", {"slug": "new", "name": "New"}),
        ("POST", "/api/v1/imports/", {}),
        ("GET", "/metrics", None),
    ]:
        assert limited.caller.send(method, path, body).status_code in (401, 403, 404), path


def test_a_worlds_token_reaches_no_other_world(game):
    other = World.objects.create(slug="other", name="Other", owner=game.caller.user)
    limited = holding(game, issue_token(game.caller.user, world_id=other.pk))

    assert [world["slug"] for world in limited.caller.list("/api/v1/worlds/")] == ["other"]
    assert limited.caller.list("/api/v1/adventures/") == []
    assert limited.post("actions", mode="do", text="wait").status_code == 404
    assert (
        limited.caller.send("POST", "/api/v1/adventures/", {"world": game.world}).status_code == 404
    )
    assert limited.caller.ask("POST", "/api/v1/adventures/", {"world": "other"})["id"]


def test_a_play_only_token_speaks_for_any_player_but_writes_no_persona(inn):
    server = holding(inn, issue_token(inn.caller.user, play_only=True))
    persona = f"/api/game/v1/worlds/{inn.world}/npcs/marta/persona"

    assert server.chat("marta", "Hello.", player_id="bo", reply="Hi.")["text"] == "Hi."
    assert server.call("player-tokens", player_id="bo")["token"].startswith("hsp_")
    assert server.caller.send("PUT", persona, {"archetype": "spy"}).status_code == 404


def test_a_players_token_chats_reads_and_takes_back_as_that_player(inn, ana):
    inn.chat("marta", "My cat is called Pim.")

    reply = ana.chat("marta", "What is my cat called?")

    assert "Pim" in inn.prompt
    path = f"{inn.resource}turns/?conversation={reply['conversation']}"
    assert len(ana.caller.list(path)) == 4
    ana.undo(conversation=reply["conversation"])
    assert len(ana.caller.list(path)) == 2
    ana.call("npcs/marta/continue")
    ana.call("npcs/marta/scenes")
    assert [turn["mode"] for turn in ana.caller.list(path)] == ["say", "reply", "reply", "scene"]


def test_a_players_token_reaches_nothing_of_another_player(inn, ana):
    theirs = inn.chat("marta", "I hid the gold.", player_id="bo")["conversation"]
    inn.chat("marta", "Guild business.", player_id="bo", group="guild")
    inn.do("open the chest")
    elsewhere = holding(inn.fork(), ana.caller.headers["Authorization"].split()[1])

    refused = [
        ana.post("npcs/marta/chat", text="Hi.", player_id="bo"),
        ana.post("npcs/marta/chat", text="Hi.", player_id="ana", group="guild"),
        ana.post("undo", conversation=theirs),
        ana.post("retry", conversation=theirs),
        ana.post("undo"),
        ana.post("retry"),
        ana.post("npcs/marta/scenes", player_id="bo"),
        ana.post("npcs/marta/continue", player_id="bo"),
        ana.post("groups/guild/continue"),
        ana.post("suggest"),
        ana.post("write", text="Tell the whole story so far."),
        ana.caller.send("GET", f"{inn.resource}turns/?conversation={theirs}"),
        ana.caller.send("GET", f"{inn.url}npcs/marta?player_id=bo"),
        elsewhere.post("npcs/marta/chat", text="Hi.", player_id="ana"),
    ]

    assert [each.status_code in (403, 404) for each in refused] == [True] * len(refused)


@pytest.mark.parametrize(
    "route", ["actions", "fork", "player-tokens", "npcs/marta/observe", "npcs/marta/tick"]
)
def test_a_players_token_is_refused_on_a_servers_routes(ana, route):
    assert ana.post(route).json()["code"] == "forbidden"
    assert ana.caller.send("GET", "/api/v1/worlds/").status_code == 403


def test_a_players_token_ends_with_its_time_its_parent_or_a_changed_letter(inn, ana):
    token = ana.caller.headers["Authorization"].split()[1]
    parent, player = ApiToken.objects.get(), Player.objects.get(external_id="ana")
    expired = issue_player_token(parent.pk, player.pk, timezone.now() - timedelta(seconds=1))

    assert find_user(token).grant.player_id == player.pk
    for bad in (expired, token.replace("hsp_W", "hsp_X"), "hsp_", "hsp_\ud800.\x00"):
        assert find_user(bad) is None
    parent.delete()
    assert find_user(token) is None
