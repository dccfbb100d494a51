from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest
from django.db import connection
from django.urls import reverse

from accounts.invitations import InvitationSpent, invite_owner, save_as_owner
from accounts.models import User

pytestmark = pytest.mark.django_db

PASSWORD = "a lantern in the fog"


def claim(client, secret, username="ada", password=PASSWORD):
    form = {"username": username, "password1": password, "password2": password}
    return client.post(reverse("create-owner", args=[secret]), form)


def test_the_link_creates_the_owner_and_signs_them_in(client):
    response = claim(client, invite_owner())

    owner = User.objects.get()
    assert (owner.is_superuser, owner.is_creator) == (True, True)
    assert response.url == reverse("library")
    assert client.get(reverse("admin:index")).status_code == 200
    assert invite_owner() is None


def test_the_link_stays_spent_even_if_the_owner_is_deleted(client):
    secret = invite_owner()
    claim(client, secret)
    User.objects.all().delete()

    assert claim(client, secret, "bram").status_code == 404
    assert not User.objects.exists()


def test_a_guessed_or_replaced_link_creates_nobody(client):
    replaced = invite_owner()
    invite_owner()

    assert claim(client, replaced).status_code == claim(client, "guess").status_code == 404
    assert not User.objects.exists()


def test_looking_at_the_page_or_a_weak_password_does_not_spend_the_link(client):
    secret = invite_owner()

    assert client.get(reverse("create-owner", args=[secret])).status_code == 200
    assert "too common" in claim(client, secret, password="password").text
    assert claim(client, secret).status_code == 302


def test_an_owner_made_another_way_voids_the_link(client):
    secret = invite_owner()
    User.objects.create_superuser("bram", password=PASSWORD)

    assert claim(client, secret).status_code == 404


def test_a_superuser_who_cannot_sign_in_does_not_lock_the_site(client):
    User.objects.create_superuser("robot")

    assert claim(client, invite_owner()).status_code == 302


@pytest.mark.django_db(transaction=True)
def test_of_those_who_race_with_one_link_only_one_becomes_owner():
    secret = invite_owner()
    names = ["ada", "bram", "cleo"]
    starting_line = Barrier(len(names))

    def race(name):
        starting_line.wait()
        try:
            save_as_owner(User(username=name), secret=secret)
        except InvitationSpent:
            return False
        finally:
            connection.close()
        return True

    with ThreadPoolExecutor(len(names)) as pool:
        assert sorted(pool.map(race, names)) == [False, False, True]
    assert User.objects.count() == 1
