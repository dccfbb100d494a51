import pytest
from django.urls import reverse

from accounts.models import User

pytestmark = pytest.mark.django_db

PASSWORD = "a lantern in the fog"
NEW_ACCOUNT = {"username": "bram", "password1": PASSWORD, "password2": PASSWORD}


@pytest.fixture
def ada():
    return User.objects.create_user("ada", password=PASSWORD)


def sign_in(client, **fields):
    return client.post(reverse("login"), {"username": "ada", "password": PASSWORD, **fields})


def is_signed_in(client):
    return client.get(reverse("password_change")).status_code == 200


def test_a_player_signs_in_and_only_a_post_signs_them_out(client, ada):
    assert sign_in(client).url == reverse("library")

    client.get(reverse("logout"))
    assert is_signed_in(client)

    client.post(reverse("logout"))
    assert not is_signed_in(client)


@pytest.mark.parametrize("fields", [{"password": "wrong"}, {"username": "a\0"}])
def test_wrong_details_are_turned_away(client, ada, fields):
    assert "errorlist" in sign_in(client, **fields).text
    assert not is_signed_in(client)


def test_signing_in_leads_back_to_this_site_only(client, ada):
    assert sign_in(client, next="/somewhere/").url == "/somewhere/"
    assert sign_in(client, next="https://elsewhere.example/").url == reverse("library")


def test_a_site_without_an_owner_points_to_the_link(client):
    assert "no owner yet" in client.get(reverse("login")).text

    User.objects.create_superuser("ada", password=PASSWORD)

    assert "no owner yet" not in client.get(reverse("login")).text


def test_a_player_changes_their_password_and_stays_signed_in(client, ada):
    sign_in(client)
    new = "a key under the mat"

    client.post(
        reverse("password_change"),
        {"old_password": PASSWORD, "new_password1": new, "new_password2": new},
    )

    assert User.objects.get().check_password(new)
    assert is_signed_in(client)


def test_sign_up_is_closed_by_default(client):
    assert client.post(reverse("sign-up"), NEW_ACCOUNT).status_code == 404
    assert reverse("sign-up") not in client.get(reverse("login")).text


def test_open_sign_up_makes_plain_players(client, settings):
    settings.SIGN_UP_OPEN = True

    client.post(reverse("sign-up"), {**NEW_ACCOUNT, "is_superuser": "on", "is_creator": "on"})

    bram = User.objects.get()
    assert (bram.is_creator, bram.is_staff, bram.is_superuser) == (False, False, False)
    assert is_signed_in(client)


def test_a_creator_enters_the_admin_but_cannot_see_accounts(client):
    client.force_login(User.objects.create_user("cleo", is_creator=True))

    assert client.get(reverse("admin:index")).status_code == 200
    assert client.get(reverse("admin:accounts_user_changelist")).status_code == 403
    assert client.get(reverse("admin:accounts_apitoken_changelist")).status_code == 403


def test_the_owner_adds_a_player_then_grants_and_takes_back_the_admin(admin_client):
    admin_client.post(reverse("admin:accounts_user_add"), NEW_ACCOUNT | {"role": "player"})
    bram = User.objects.filter(username="bram")
    page = reverse("admin:accounts_user_change", args=[bram.get().pk])

    admin_client.post(page, {"username": "bram", "is_active": "on", "role": "creator"})
    assert bram.get().is_staff

    admin_client.post(page, {"username": "bram", "is_active": "on", "role": "player"})
    assert not bram.get().is_staff
