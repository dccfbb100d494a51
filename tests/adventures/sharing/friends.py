from django.test import Client

from tests.game import Caller, Game


class Friend(Caller):
    """An account with a token and a signed-in browser."""

    def __init__(self, role="player"):
        super().__init__()
        self.user.role = role
        self.user.save()
        self.browser = Client()
        self.browser.force_login(self.user)


def bring_in(host, name, role="player"):
    """Return the host's adventure as a new guest plays it."""
    friend = Friend(role)
    assert friend.browser.post(host.call("invitations")["url"], {"name": name}).status_code == 302
    return Game(host.model, friend, host.world, host.id)


def list_members(game):
    return game.caller.ask("GET", game.url + "members")["members"]


def locate_member(game):
    [own] = [member for member in list_members(game) if member["is_you"]]
    return f"{game.url}members/{own['id']}"
