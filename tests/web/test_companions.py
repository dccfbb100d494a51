from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from adventures.models import Adventure, World
from personas.models import Persona
from tests.exchange.files import bring, make_character
from turns.models import Turn


def tap(client, persona):
    return client.post(reverse("start-chat", args=[persona.pk]))


def test_one_tap_begins_a_chat_and_the_next_goes_back_to_it(stranger, model, client):
    user = stranger.user
    odile = bring(make_character(), owner=user).world.chat_with
    client.force_login(user)

    first, second = tap(client, odile), tap(client, odile)

    assert first.url == second.url == reverse("chat", args=[Adventure.objects.get().pk, "odile"])
    assert Turn.objects.get().text == f"Fare, {user.username}?"
    assert f'href="{first.url}"' in client.get("/").text


def test_a_first_chat_joins_the_story_and_nobody_elses_is_listed(inn, client, stranger):
    marta = Persona.objects.get(slug="marta")
    inn.chat("marta", "Hello.", player_id="someone-else")
    client.force_login(inn.caller.user)
    assert "Recent chats" not in client.get("/").text
    assert tap(client, marta).url == reverse("chat", args=[inn.id, "marta"])

    World.objects.update(visibility="draft")
    client.force_login(stranger.user)
    assert marta.name not in client.get("/").text
    assert tap(client, marta).status_code == 404


def test_the_library_makes_no_more_queries_for_more_chats(stranger, model, client):
    client.force_login(stranger.user)
    counts = []
    for name in ("Ana", "Bo", "Cy"):
        tap(client, bring(make_character(name=name), owner=stranger.user).world.chat_with)
        with CaptureQueriesContext(connection) as queries:
            assert name in client.get("/").text
        counts.append(len(queries))

    assert counts[1] == counts[2]
