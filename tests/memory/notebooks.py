"""One character's notebooks, as a player meets them."""

from urllib.parse import urlencode

from django.utils import timezone

from turns.models import Job


class Keeper:
    def __init__(self, game, npc="mara"):
        self.game, self.npc = game, npc

    def tell(self, *texts, **more):
        """Chat, and return the last reply."""
        return [self.game.chat(self.npc, text, **more) for text in texts][-1]

    def ask(self, text="Well?", **more):
        """Chat, and return the prompt that the character answered from."""
        self.tell(text, **more)
        return self.game.prompt

    def tell_and_sort(self, *texts, **more):
        self.tell(*texts, *["Hm."] * (5 - len(texts)), **more)
        self.game.run_upkeep()

    def wait_for_filing(self):
        self.game.run_upkeep()
        Job.objects.update(due_at=timezone.now())
        self.game.run_upkeep()

    def locate(self, route="", **query):
        query = {"adventure": self.game.id, "npc": self.npc, "player_id": "ana"} | query
        return f"/api/v1/notebooks/{route}?{urlencode({k: v for k, v in query.items() if v})}"

    def list_lines(self, notebook=None, **query):
        return self.game.caller.list(self.locate(notebook=notebook, **query))

    def read(self, notebook=None, **query):
        return [line["text"] for line in self.list_lines(notebook, **query)]

    def has_noted(self, word, **query):
        return any(word in text for text in self.read(**query))

    def find_memory(self, word):
        return next(each for each in self.game.memories(self.npc) if word in each["text"])


def meet(game):
    game.add_npc("mara", name="Mara")
    game.model.default = "I see."  # A reply that gives no claim of its own.
    return Keeper(game)
