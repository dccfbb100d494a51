"""A character who is told things and asked what it recalls."""

from datetime import UTC, datetime

from django.db import transaction

from adventures.models import World
from memory import bank
from memory.recall.search import Cue, recall
from memory.scope import Scope
from personas.cast import get_character
from personas.conversations import get_conversation
from personas.models import Persona
from turns import log
from turns.models import Turn

SMALL_TALK = [f"Weather report {number}: mild." for number in range(6)]


class Listener:
    def __init__(self, game):
        self.game = game
        Persona.objects.get_or_create(world=World.objects.get(slug=game.world), slug="mara")
        self.character = get_character(game.id, "mara")
        self.scope = Scope.in_public(self.character.mind)

    def hear(self, *texts, speaker="Tom", on="2024-01-01", place=""):
        """Witness the texts in public, and return the last one's turn."""
        conversation = get_conversation(self.character, None, None)
        at = datetime.fromisoformat(on).replace(tzinfo=UTC)
        common = {"mode": Turn.Mode.OBSERVED, "speaker": speaker, "at": at}
        turns = [Turn(text=text, audience=conversation.audience, **common) for text in texts]
        with transaction.atomic():
            bank.record_turns(log.lock(conversation.pk), turns, [self.character.mind], place=place)
        return turns[-1]

    def hear_apart(self, *texts, **more):
        """Likewise, with enough small talk around each that none is another's neighbour."""
        for text in texts:
            self.hear(*SMALL_TALK[:3])
            turn = self.hear(text, **more)
        self.hear(*SMALL_TALK[3:])
        return turn

    @transaction.atomic
    def reword(self, turn, text):
        bank.reword_turn(log.lock(turn.conversation_id), turn, text)

    def find(self, text, *, limit=10, before=None, for_prompt=False, **scene):
        cue = Cue(text, **scene)
        return recall(self.scope, cue, limit=limit, before=before, for_prompt=for_prompt)

    def recall(self, text, **more):
        return [hit.memory.text for hit in self.find(text, **more)]
