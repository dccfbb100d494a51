"""Read what triggers have fired, as far as a viewer may know."""

from typing import Any

from django.db.models import Exists, F, OuterRef, Q

from adventures.models import Firing
from adventures.sharing.viewers import Viewer
from adventures.state.selectors import list_notes
from turns.audience import EVERYONE


def select_shown_steps(viewer: Viewer) -> Q:
    """Return the condition that a step shows under its turn: each trigger's does so once."""
    own = viewer.player.audience
    in_private = Firing.objects.filter(audience=own, slug=OuterRef("firing__slug"), stands=True)
    in_private = in_private.filter(adventure=viewer.adventure)
    # A game's thousands of players would otherwise crowd the opening with their chats' firings.
    at_hand = Q(audience=own) | Q(viewer.reads(), ~Q(audience=EVERYONE), player=F("turn__player"))
    return Q(firing=None) | Q(at_hand | Q(~Exists(in_private), audience=EVERYONE), active=True)


def describe_firing(firing: Firing, *, with_secrets: bool) -> dict[str, Any]:
    """A belief that was taken back, or that the world's creator keeps hidden, isn't quoted."""
    is_open = with_secrets or not firing.secret
    step = getattr(firing, "step", None)
    return {
        "slug": firing.slug,
        "title": firing.title,
        "text": firing.text,
        "npc": firing.npc,
        "belief": firing.belief if is_open and firing.provenance.counts else "",
        "chain": firing.chain if is_open else firing.chain[-1:],
        "changes": [note._asdict() for note in list_notes(step)] if step else [],
    }
