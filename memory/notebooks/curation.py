"""What a person can do to a single line. The turn that it came from is still remembered."""

from django.db import transaction

from memory.models import Note
from turns import provenance


@transaction.atomic
def set_forgotten(note: Note, forgotten: bool) -> None:
    """Forget or restore a line, along with those it superseded, which would otherwise resurface."""
    ids = {note.provenance_id}
    if note.topic:
        earlier = Note.objects.filter(
            thread__mind=note.thread.mind_id,
            player=note.player_id,
            topic=note.topic,
            memory__lte=note.memory_id,
        )
        ids.update(earlier.values_list("provenance", flat=True))
    provenance.set_forgotten(ids, forgotten)
