from html.parser import HTMLParser

import pytest
from django.urls import reverse

from adventures.models import World


class FormReader(HTMLParser):
    """Collects what a browser would post from a page as it was served."""

    def __init__(self, page):
        super().__init__()
        self.values, self._open = {}, None
        self.feed(page.text)

    def handle_starttag(self, tag, attributes):
        attributes = dict(attributes)
        name = attributes.get("name")
        if tag == "input" and name and attributes.get("type") != "file":
            if attributes.get("type") != "checkbox" or "checked" in attributes:
                ticked = "on" if "checked" in attributes else ""
                self.values[name] = attributes.get("value", ticked)
        elif tag in ("textarea", "select") and name:
            self.values[name], self._open = "", (tag, name)
        elif tag == "option" and "selected" in attributes:
            self.values[self._open[1]] = attributes["value"]

    def handle_data(self, text):
        if self._open and self._open[0] == "textarea":
            self.values[self._open[1]] += text.removeprefix("\n").replace("\n", "\r\n")

    def handle_endtag(self, tag):
        if tag in ("textarea", "select"):
            self._open = None


def read_form(page):
    return FormReader(page).values


def find_page(subject, name="change"):
    meta = subject._meta
    return reverse(f"admin:{meta.app_label}_{meta.model_name}_{name}", args=[subject.pk])


@pytest.fixture
def world(game, client):
    """The game's world, with its creator signed in."""
    client.force_login(game.caller.user)
    return World.objects.get(slug=game.world)


@pytest.fixture
def api(game):
    """The path of the game's world."""
    return f"/api/v1/worlds/{game.world}/"
