from uuid import uuid4

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from accounts.models import User
from adventures.lifecycle import start_adventure
from adventures.models import Adventure, World
from turns.models import Turn
from web.views import ADVENTURES_PER_PAGE

pytestmark = pytest.mark.django_db

HTML = "<img src=x onerror=alert(1)>"
ADVENTURE_PAGES = ["play", "rename-adventure", "delete-adventure"]


@pytest.fixture
def reader(client):
    reader = User.objects.create_user("reader", is_creator=True)
    client.force_login(reader)
    return reader


@pytest.fixture
def stranger():
    return User.objects.create_user("stranger")


@pytest.fixture
def inn(reader):
    return World.objects.create(
        slug="inn", name="The Inn", opening="Welcome, ${Your name?}.", owner=reader
    )


def list_saved(client, **query):
    return [adventure.name for adventure in client.get("/", query).context["page"]]


def test_a_visitor_is_asked_to_sign_in(client):
    assert client.get("/").url.startswith(reverse("login"))


def test_the_library_holds_only_what_the_player_may_play(client, reader, stranger, inn):
    World.objects.create(slug="attic", name="The Attic", owner=stranger)
    start_adventure(reader, premise="Fog.", name="Mine")
    start_adventure(stranger, premise="Fog.", name="Theirs")

    assert list_saved(client) == ["Mine"]
    assert "The Inn" in client.get("/").text
    assert "The Attic" not in client.get("/").text
    assert client.get("/worlds/attic/start/").status_code == 404


def test_a_world_begins_once_its_questions_are_answered(client, inn):
    assert "Your name?" in client.get("/worlds/inn/start/").text
    assert "required" in client.post("/worlds/inn/start/").context["form"].errors["answer_1"][0]

    answer = client.post("/worlds/inn/start/", {"answer_1": "Odile"})

    assert answer.url == reverse("play", args=[Adventure.objects.get().pk])
    assert Turn.objects.get().text == "Welcome, Odile."


def test_a_world_without_questions_begins_on_a_post_and_not_on_a_visit(client, reader):
    World.objects.create(slug="moor", name="The Moor", opening="Wind.", owner=reader)

    client.get("/worlds/moor/start/")
    assert not Adventure.objects.exists()

    client.post("/worlds/moor/start/")
    assert Adventure.objects.get().world.slug == "moor"


@pytest.mark.parametrize("premise", ["Fog\x00 rolls in.", "Fog " * 1_000], ids=["nul", "long"])
def test_a_refused_premise_stays_in_its_box(client, reader, premise):
    answer = client.post("/adventures/new/", {"premise": premise})

    assert answer.context["form"].errors
    assert answer.context["form"]["premise"].value() == premise
    assert not Adventure.objects.exists()


def test_search_finds_words_of_the_story(client, reader):
    start_adventure(reader, premise="A walrus knocks.", name="First")
    start_adventure(reader, premise="Fog.", name="Second")

    assert list_saved(client, q="walrus") == ["First"]
    assert client.get("/", {"q": "\x00", "page": "x"}).context["search"].errors


def test_paging_keeps_the_search(client, reader):
    for number in range(ADVENTURES_PER_PAGE + 1):
        start_adventure(reader, premise="Fog.", name=f"Tale {number}")

    assert "?q=Tale&amp;page=2" in client.get("/", {"q": "Tale"}).text
    assert list_saved(client, q="Tale", page=2) == ["Tale 0"]


def test_the_library_takes_no_more_queries_as_it_fills(client, reader, inn):
    def add_and_count_queries(adventures):
        for _ in range(adventures):
            start_adventure(reader, world=inn, answers={"Your name?": "Odile"})
        with CaptureQueriesContext(connection) as queries:
            client.get("/")
        return len(queries)

    assert add_and_count_queries(1) >= add_and_count_queries(5)


def test_an_adventure_is_renamed_and_deleted_only_on_confirming(client, reader):
    adventure = start_adventure(reader, premise="Fog.")

    client.post(reverse("rename-adventure", args=[adventure.pk]), {"name": "Mist"})
    client.get(reverse("delete-adventure", args=[adventure.pk]))
    assert list_saved(client) == ["Mist"]

    client.post(reverse("delete-adventure", args=[adventure.pk]))
    assert list_saved(client) == []


@pytest.mark.parametrize("page", ADVENTURE_PAGES)
@pytest.mark.parametrize("method", ["get", "post"])
def test_a_strangers_adventure_looks_like_a_missing_one(client, reader, stranger, page, method):
    theirs = start_adventure(stranger, premise="Fog.", name="Theirs")

    for adventure_id in (theirs.pk, uuid4()):
        answer = getattr(client, method)(reverse(page, args=[adventure_id]), {"name": "Mine"})
        assert answer.status_code == 404
    assert Adventure.objects.get().name == "Theirs"


def test_html_in_any_field_shows_as_text(client, reader):
    world = World.objects.create(
        slug="odd", name=HTML, description=HTML, opening=f"${{{HTML}}}", owner=reader
    )
    adventure = start_adventure(reader, world=world, answers={HTML: HTML}, name=HTML)
    addresses = [reverse(page, args=[adventure.pk]) for page in ADVENTURE_PAGES]

    for address in ["/", f"/?q={HTML}", "/worlds/odd/start/", *addresses]:
        text = client.get(address).text
        assert "&lt;img" in text
        assert "<img" not in text
