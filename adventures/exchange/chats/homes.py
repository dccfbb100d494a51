"""Finding the character that an imported chat was held with."""

from adventures.access import get_editable_worlds
from adventures.exchange.bundles import Bundle, Order
from adventures.models import World


def find_home(bundle: Bundle, order: Order) -> World | None:
    """Return the newest world that was made from the card of a chat's only character."""
    if not (bundle.is_transcript and bundle.opens_as_chat):
        return None
    worlds = get_editable_worlds(order.owner) if order.owner else World.objects.all()
    # A persona that only an earlier chat made has no card behind it.
    carded = worlds.filter(chat_with__isnull=False).exclude(chat_with__extras={})
    wanted = bundle.cast[0].persona.name.casefold()
    names = carded.order_by("-pk").values_list("pk", "chat_with__name", "chat_with__nickname")
    matching = (pk for pk, *known_as in names if wanted in map(str.casefold, known_as))
    return World.objects.filter(pk__in=[next(matching, None)]).first()
