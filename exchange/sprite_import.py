"""Find whose sprites a folder holds. SillyTavern names the folder after its character."""

from collections.abc import Sequence

from adventures.access import get_editable_worlds
from adventures.models import World
from exchange.bundles import ImportOptions
from exchange.field_limits import quote
from exchange.limits import BadFile
from personas.models import Persona


def choose_persona(
    titles: Sequence[str], order: ImportOptions, *, just_read: Sequence[str]
) -> Persona:
    """Return the newest persona that has one of these names, or raise `BadFile`.

    In a dry run, one that the same import would make is returned unsaved.
    """
    worlds = get_editable_worlds(order.owner) if order.owner else World.objects.all()
    personas = Persona.objects.filter(world__in=[order.world] if order.world else worlds)
    ids = {name.casefold(): pk for pk, name in personas.order_by("pk").values_list("pk", "name")}
    for title in titles:
        if order.dry_run and title.casefold() in map(str.casefold, just_read):
            return Persona(name=title)
        if title.casefold() in ids:
            return personas.get(pk=ids[title.casefold()])
    raise BadFile(
        f"These are sprites, but no persona is called {quote(titles[0])}. Import the card first, "
        "and name the folder after it. Or add them on the persona's page in the studio."
    )
