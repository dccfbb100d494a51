"""A double click or a reload sends a form twice, and it is carried out once."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from django.test import Client
from django.utils import timezone

from accounts.forms import NewAccountForm
from accounts.models import ApiToken, Invitation, Submission, User
from accounts.submissions import DOUBLE_CLICK
from adventures.models import Adventure, AuditEntry, Card, World
from memory.models import Memory
from personas.models import Persona, Profile
from tests.game import in_thread
from tests.studio.conftest import find_page, read_form

PASSWORD = "a long walk to the mill"


def post_twice_at_once(client, path, form):
    def post(_):
        twin = Client()
        twin.cookies.load({name: cookie.value for name, cookie in client.cookies.items()})
        return in_thread(lambda: twin.post(path, form))

    with ThreadPoolExecutor(2) as pool:
        return list(pool.map(post, range(2)))


def test_each_form_that_makes_something_makes_one(game, world, client):
    card = world.cards.create(text="Lore.")
    narrator = Adventure.objects.get().narrator
    forms = [
        (World, "/admin/adventures/world/add/", {"name": "Salt"}),
        (Card, "/admin/adventures/card/add/", {"world": world.pk, "text": "More."}),
        (
            Persona,
            "/admin/personas/persona/add/",
            {"world": world.pk, "name": "A", "archetype": "B"},
        ),
        (Card, "/admin/adventures/card/", {"action": "duplicate", "_selected_action": card.pk}),
        (
            Memory,
            f"/admin/desk/{game.id}/plant/",
            {"minds": narrator.pk, "text": "A", "reason": "B"},
        ),
        (Profile, "/profiles/", {"name": "Ned"}),
        (Adventure, f"/worlds/{world.slug}/start/", {}),
        (Adventure, find_page(world, "playtest"), {}),
        (World, find_page(world, "duplicate"), {}),
    ]
    for model, path, typed in forms:
        page = client.get(path if typed else find_page(world, "history"))
        before = model.objects.count()

        first, second = post_twice_at_once(client, path, read_form(page) | typed)

        assert (first.url, model.objects.count()) == (second.url, before + 1), path


def test_the_same_values_from_a_new_page_make_another(world, client):
    for _ in range(2):
        client.post("/profiles/", read_form(client.get("/profiles/")) | {"name": "Ned"})

    assert Profile.objects.count() == 2


@pytest.mark.parametrize(
    ("model", "path", "shown"),
    [(Invitation, "/admin/accounts/invitation/add/", "link"), (ApiToken, "/tokens/", "secret")],
)
def test_a_reload_shows_the_same_secret_and_never_revives_it(admin_client, model, path, shown):
    form = read_form(admin_client.get(path))

    first, second = (admin_client.post(path, form).context[shown] for _ in range(2))

    assert first == second
    assert model.objects.count() == AuditEntry.objects.count() == 1
    model.objects.all().delete()
    assert first not in admin_client.post(path, form, follow=True).text
    assert not model.objects.exists()


def test_a_name_taken_while_signing_up_is_an_error_in_the_form(
    transactional_db, client, settings, monkeypatch
):
    settings.SIGN_UP_OPEN = True
    save = NewAccountForm.save

    def save_after_another(form):
        User.objects.create_user("bram")
        return save(form)

    monkeypatch.setattr(NewAccountForm, "save", save_after_another)
    form = {"username": "bram", "password1": PASSWORD, "password2": PASSWORD}

    assert "taken a moment ago" in client.post("/accounts/sign-up/", form).text


def test_going_back_later_to_begin_again_starts_another_adventure(world, client):
    path = f"/worlds/{world.slug}/start/"
    form = read_form(client.get(path))
    first = client.post(path, form)
    Submission.objects.update(at=timezone.now() - DOUBLE_CLICK)

    assert client.post(path, form).url != first.url
