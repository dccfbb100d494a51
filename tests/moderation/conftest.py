from urllib.parse import urlencode

import pytest
from django.test import Client

from accounts.models import User
from memory.models import Memory
from personas.cast import get_character
from tests.moderation.paraphrasing import paraphrase

SECRET = "I stole the ledger from the mill."
# For a test to which upkeep's wording makes no difference.
by_rule_only = pytest.mark.parametrize("any_upkeep", ["by rule"], indirect=True)


class Desk:
    """One account at the desk of a game, through its pages and through the API."""

    def __init__(self, game, caller=None):
        self.game, self.caller = game, caller or game.caller
        User.objects.filter(pk=self.caller.user.pk).update(is_staff=True)
        self.client = Client()
        self.client.force_login(self.caller.user)
        self.url = f"/admin/desk/{game.id}/"
        self.api = f"{game.resource}desk/"

    def read(self, route="", **query):
        response = self.client.get(self.url + route, query)
        assert response.status_code == 200
        return response.text

    def submit(self, route, query=(), **form):
        return self.client.post(f"{self.url}{route}?{urlencode(query, True)}", form, follow=True)

    def get(self, route, **query):
        answer = self.caller.ask("GET", f"{self.api}{route}/?{urlencode(query)}")
        return answer.get("results", answer)

    def post(self, route, **body):
        answer = self.caller.ask("POST", f"{self.api}{route}/", body)
        return answer.get("results", answer)

    def mind(self, npc):
        return f"minds/{get_character(self.game.id, npc).mind_id}/"

    def find(self, npc, word):
        held = Memory.objects.filter(mind__adventure=self.game.id, text__contains=word)
        return held.filter(mind__character__persona__slug=npc).earliest("pk").pk

    @property
    def log(self):
        entries = self.caller.list(f"/api/v1/audit/?adventure={self.game.id}")
        return [(entry["action"], entry["reason"]) for entry in entries]


@pytest.fixture(params=["by rule", "paraphrased"])
def any_upkeep(request, model):
    """Runs a test twice: with upkeep's own extracts and quotations, and with a model's words."""
    if request.param == "paraphrased":
        request.getfixturevalue("upkeep_model").default = paraphrase
    return request.param


@pytest.fixture
def desk(game, any_upkeep):
    """Ana has confided in Marta, who told Bram, who told Ode. Wren has heard nothing."""
    for npc in ("marta", "bram", "ode", "wren"):
        game.add_npc(npc)
    game.link("marta", "bram")
    game.link("bram", "ode")
    game.chat("marta", SECRET, reply="The ledger! Good heavens.")
    game.run_upkeep()
    return Desk(game)
