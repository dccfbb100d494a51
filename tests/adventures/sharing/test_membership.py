from django.test import Client
from django.utils import timezone

from accounts.models import User
from adventures.models import GuestLink
from adventures.sharing import membership
from tests.adventures.sharing.friends import Friend, list_members, locate_member

ACCOUNT = {"username": "nia", "password1": "a long way round", "password2": "a long way round"}


def test_one_link_brings_in_a_friend_with_an_account_and_one_without(host):
    link, gil, newcomer = host.call("invitations")["url"], Friend(), Client()
    profile = gil.user.profiles.create(name="Gil", pronouns="he/him")

    assert "Moderators can read everything, whispers" in newcomer.get(link).text
    gil.browser.post(link, {"profile": profile.pk})
    landed = newcomer.post(link, {"name": "Nia", **ACCOUNT}, follow=True)

    assert landed.request["PATH_INFO"] == f"/adventures/{host.id}/"
    assert User.objects.get(username="nia").role == "player"
    assert [(each["name"], each["is_owner"]) for each in list_members(host)] == [
        ("Hana", True),
        ("Gil", False),
        ("Nia", False),
    ]
    assert host.id in gil.browser.get("/").text
    assert GuestLink.objects.get().digest not in link


def test_a_refused_newcomer_leaves_no_account_behind(host, guest, monkeypatch):
    link = host.call("invitations")["url"]

    assert "has that name" in Client().post(link, {"name": "gil", **ACCOUNT}).text
    monkeypatch.setattr(membership, "GUESTS_LIMIT", 1)
    assert "is full" in Client().post(link, {"name": "Nia", **ACCOUNT}).text
    assert not User.objects.filter(username="nia").exists()


def test_a_link_ends_when_it_expires_or_is_revoked(host):
    expired = host.call("invitations")["url"]
    GuestLink.objects.update(expires_at=timezone.now())
    assert Client().get(expired).status_code == 404

    revoked = host.call("invitations")["url"]
    host.caller.ask("DELETE", host.url + "invitations")
    assert Client().get(revoked).status_code == 404


def test_one_who_left_can_come_back_and_one_who_was_removed_cannot(host, guest):
    link, seat = host.call("invitations")["url"], locate_member(guest)
    guest.caller.ask("DELETE", seat)
    assert guest.caller.send("GET", guest.resource).status_code == 404
    guest.caller.browser.post(link, {"name": "Gil"})
    assert locate_member(guest) == seat

    host.caller.ask("DELETE", seat)

    assert guest.caller.browser.post(link, {"name": "Gil"}).status_code == 404
    assert guest.post("actions", mode="continue").status_code == 404
    assert host.caller.send("DELETE", locate_member(host)).status_code == 409
