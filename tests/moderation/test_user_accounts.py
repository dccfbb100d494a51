from datetime import timedelta

import pytest
from django.test import Client
from django.urls import reverse
from django.utils import timezone

from accounts.models import ApiToken, Invitation, Role, User
from adventures import access, lifecycle
from adventures.models import Adventure, AuditEntry, World
from adventures.saves import purge
from tests.game import Caller
from tests.studio.conftest import find_page, read_form

PASSWORD = "a long walk to the mill"
NEW_ACCOUNT = {"username": "bram", "password1": PASSWORD, "password2": PASSWORD}


@pytest.fixture
def owner(db):
    return Caller(is_superuser=True, password=PASSWORD)


@pytest.fixture
def world(db):
    return World.objects.create(slug="mill", name="The Mill", owner=Caller().user)


def invite(owner, role):
    return owner.ask("POST", "/api/v1/invitations/", {"role": role})["link"]


@pytest.mark.parametrize("role", Role.values)
def test_an_invitation_creates_one_account_with_its_role(owner, role):
    link = invite(owner, role)

    Client().post(link, NEW_ACCOUNT | {"role": "owner", "is_superuser": "on"})
    again = Client().post(link, NEW_ACCOUNT | {"username": "cleo"})

    assert User.objects.get(username="bram").role == role
    assert again.status_code == 404
    assert link.split("/")[-2] not in str(Invitation.objects.values())


@pytest.mark.parametrize(
    "spoil",
    [
        lambda: Invitation.objects.update(expires_at=timezone.now() - timedelta(seconds=1)),
        lambda: Invitation.objects.all().delete(),
        lambda: User.objects.update(is_superuser=False),
    ],
    ids=["expired", "revoked", "inviter demoted"],
)
def test_a_spoiled_invitation_creates_nothing(owner, spoil):
    link = invite(owner, "owner")

    spoil()

    assert Client().post(link, NEW_ACCOUNT).status_code == 404
    assert not User.objects.filter(username="bram").exists()


def test_the_admin_shows_a_new_link_once(admin_client):
    page = admin_client.post(
        reverse("admin:accounts_invitation_add"), {"role": "creator", "days": 2}
    )
    link = page.context["link"]

    assert "join as creator" in Client().get(link).text
    assert link not in admin_client.get(reverse("admin:accounts_invitation_changelist")).text


def test_the_last_owner_stays(owner, client):
    Caller(is_superuser=True)  # With only a token, this one can't sign in.
    path = f"/api/v1/users/{owner.user.pk}/"
    client.force_login(owner.user)
    form = {"username": "me", "is_active": "on", "role": "player"}

    page = client.post(reverse("admin:accounts_user_change", args=[owner.user.pk]), form)

    assert "is the last owner" in page.text
    assert owner.send("PATCH", path, {"role": "creator"}).status_code == 409
    assert owner.send("PATCH", path, {"is_active": False}).status_code == 409
    assert owner.send("DELETE", path).status_code == 409
    Caller(is_superuser=True, password=PASSWORD)
    assert owner.ask("PATCH", path, {"role": "creator"})["role"] == "creator"


def test_a_moderator_reaches_an_assigned_world_until_demoted(owner, world):
    adventure = lifecycle.start_adventure(Caller().user, world=world)
    moderator = Caller()
    path = f"/api/v1/users/{moderator.user.pk}/"
    memories = f"/api/v1/memories/?adventure={adventure.pk}"

    owner.ask("PATCH", path, {"role": "moderator", "moderates": ["mill"]})
    assert moderator.send("GET", memories).status_code == 200
    assert moderator.send("PATCH", "/api/v1/worlds/mill/", {"name": "Mine"}).status_code == 404

    assert owner.ask("PATCH", path, {"role": "player"})["moderates"] == []
    assert moderator.send("GET", memories).status_code == 404
    assert AuditEntry.objects.filter(action="change role").count() == 2


def test_a_creator_reads_an_adventure_only_while_it_is_shared(world):
    player = Caller()
    adventure = lifecycle.start_adventure(player.user, world=world)

    for shared in (True, False):
        player.ask("PATCH", f"/api/v1/adventures/{adventure.pk}/", {"shared_with_creator": shared})

        assert access.get_moderated_adventures(world.owner).exists() == shared


@pytest.mark.parametrize(
    ("visibility", "listed", "status"),
    [("draft", False, 404), ("unlisted", False, 200), ("published", True, 200)],
)
def test_visibility_decides_who_finds_and_starts_a_world(world, client, visibility, listed, status):
    World.objects.update(visibility=visibility)
    player = Caller()
    client.force_login(player.user)

    assert ("The Mill" in client.get(reverse("library")).text) == listed
    assert bool(player.list("/api/v1/worlds/")) == listed
    assert client.get(reverse("start-world", args=["mill"])).status_code == status


def test_an_adventure_outlives_its_worlds_return_to_draft(start_game):
    game = start_game(visibility="published")
    World.objects.update(owner=None, visibility="draft")

    assert game.do("knock", reply="The gate opens.")["text"] == "The gate opens."


def test_deleting_an_account_takes_its_adventures_and_keeps_its_worlds(admin_client, world):
    own = lifecycle.start_adventure(world.owner, world=world)
    other = lifecycle.start_adventure(Caller().user, world=world)
    page = reverse("admin:accounts_user_delete", args=[world.owner_id])

    assert "Its saved adventures: 1" in admin_client.get(page).text
    admin_client.post(page, {"post": "yes"})
    while purge.purge_some(own.pk):
        pass

    assert list(Adventure.objects.all()) == [other]
    assert World.objects.get().owner is None


def test_what_an_owner_changes_is_in_the_audit_log(admin_client, world):
    card = world.cards.create(text="Lore.")
    token = ApiToken.objects.get()

    admin_client.post(reverse("admin:accounts_user_add"), NEW_ACCOUNT | {"role": "player"})
    bram = User.objects.get(username="bram")
    admin_client.post(find_page(bram), {"username": "bo", "role": "player", "is_active": "on"})
    for repeated in ("mistyped", PASSWORD):
        reset = {"password1": PASSWORD, "password2": repeated, "usable_password": "true"}
        admin_client.post(reverse("admin:auth_user_password_change", args=[bram.pk]), reset)
    admin_client.post(find_page(token, "delete"), {"post": "yes"})
    admin_client.post(
        find_page(card), read_form(admin_client.get(find_page(card))) | {"text": "New."}
    )
    admin_client.post("/admin/adventures/card/", {"action": "disable", "_selected_action": card.pk})
    admin_client.post(find_page(card, "delete"), {"post": "yes"})
    admin_client.post(reverse("model-settings"), {"service": "local"})

    assert list(AuditEntry.objects.order_by("pk").values_list("action", "subject")) == [
        *(("create account", "bram"), ("rename account", "bram to bo"), ("reset password", "bo")),
        ("revoke token", f"{world.owner}: {token}"),
        *(("save card", "New."), ("change cards", "1 of The Mill")),
        *(("delete cards", "1 of The Mill"), ("change model settings", "")),
    ]


def test_a_new_cap_counts_what_was_used_earlier_that_day(game, owner):
    game.do("knock")

    owner.ask("PATCH", f"/api/v1/users/{game.caller.user.pk}/", {"daily_tokens": 100})

    assert game.post("actions", mode="do", text="knock again").json()["code"] == "daily_cap"


def test_a_player_is_told_why_the_admin_is_closed_and_learns_no_drafts_slug(world, client):
    client.force_login(User.objects.create_user("pia"))

    page = client.get("/admin/", follow=True)
    answer = client.post("/api/v1/worlds/", {"slug": "mill", "name": "A"}, "application/json")

    assert (page.status_code, answer.status_code) == (403, 403)
    assert "you are signed in as a player" in page.text


def test_both_apis_give_a_revoked_token_the_same_code(game):
    ApiToken.objects.all().delete()

    answers = [game.caller.send("GET", path) for path in (game.resource, f"{game.url}state")]

    assert {(each.status_code, each.json()["code"]) for each in answers} == {
        (401, "not_authenticated")
    }
