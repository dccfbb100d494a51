from io import StringIO

import pytest
from django.core.management import call_command
from django.test import Client
from django.urls import reverse

from accounts.models import User
from accounts.throttling import get_local_limiter

PASSWORD = "a long secret"
NEW_PASSWORD = "another long secret"


@pytest.fixture(autouse=True)
def ada(db):
    get_local_limiter().storage.reset()
    yield User.objects.create_superuser("ada", password=PASSWORD)
    get_local_limiter().storage.reset()


def sign_in(username="ada", password=PASSWORD, *, address="192.0.2.1", door="login"):
    form = {"username": username, "password": password}
    return Client().post(reverse(door), form, REMOTE_ADDR=address)


def guess(times, username="ada", **more):
    return [sign_in(username, "wrong", **more).status_code for _ in range(times)]


@pytest.mark.parametrize("door", ["login", "admin:login"])
def test_after_five_wrong_passwords_even_the_right_one_must_wait(door):
    assert guess(3) + guess(2, " ａda ", door="admin:login") == [200] * 5

    refused = sign_in(door=door)

    assert refused.status_code == 429
    assert 0 < int(refused["Retry-After"]) <= 300
    assert "Try again in 5 minutes" in refused.text


def test_an_unknown_account_is_treated_like_a_real_one():
    assert guess(6, "nobody") == guess(6) == [200] * 5 + [429]


def test_one_guesser_does_not_lock_the_holder_out():
    guess(25)

    assert sign_in(address="192.0.2.2").status_code == 302


def test_an_account_is_guarded_against_many_addresses():
    for host in range(20):
        assert guess(1, address=f"192.0.2.{host}") == [200]

    assert sign_in(address="192.0.2.99").status_code == 429


def test_a_network_is_held_back_across_accounts_though_it_signs_in_between():
    for number in range(30):
        assert sign_in(address="2001:db8::1").status_code == 302
        assert guess(1, f"user{number}", address=f"2001:db8::{number}") == [200]

    assert sign_in(address="2001:db8::ffff").status_code == 429
    assert sign_in(address="2001:db8:1::1").status_code == 302


def test_the_owner_gets_back_in_at_once_from_the_command_line(monkeypatch):
    guess(5)
    monkeypatch.setattr("getpass.getpass", lambda prompt: NEW_PASSWORD)

    call_command("changepassword", "ada", stdout=StringIO())

    assert sign_in(password=NEW_PASSWORD).status_code == 302


def test_the_owner_resets_a_password_in_the_admin_which_ends_its_sessions(ada, client):
    bram, signed_in = User.objects.create_user("bram", password=PASSWORD), Client()
    signed_in.force_login(bram)
    guess(5, "bram")
    client.force_login(ada)
    form = {"password1": NEW_PASSWORD, "password2": NEW_PASSWORD, "usable_password": "true"}

    client.post(reverse("admin:auth_user_password_change", args=[bram.pk]), form)

    assert sign_in("bram", NEW_PASSWORD).status_code == 302
    assert signed_in.get(reverse("password_change")).status_code == 302
