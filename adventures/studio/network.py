"""A world's gossip network, as its creator sees it."""

from collections import defaultdict

from django.db.models import QuerySet

from adventures.models import World
from adventures.studio.forecast import Odds, forecast
from personas.models import Grapevine, Link, Persona


def get_links(world: World) -> QuerySet[Link]:
    """Return the links within the world, less those to the copies that adventures keep."""
    return Link.objects.filter(teller__world=world, hearer__world=world)


def get_rules(world: World) -> Grapevine:
    return getattr(world, "gossip", None) or Grapevine()


def forecast_news(world: World, first: Persona, *, promised: bool) -> dict[str, Odds]:
    """Return who may hear what a persona learns, if it `promised` to keep it quiet or not."""
    chances: dict[str, dict[str, float]] = defaultdict(dict)
    links = get_links(world).values_list("teller__slug", "hearer__slug", "leak_chance")
    for teller, hearer, chance in links:
        chances[teller][hearer] = chance
    restraint = first.discretion if promised else 0
    return forecast(chances, first.slug, max_hops=get_rules(world).max_hops, restraint=restraint)
