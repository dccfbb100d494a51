"""Find the triggers that a belief matches. Keys are matched by the code that matches a card's."""

from collections.abc import Iterable
from functools import lru_cache

from adventures.cards.conditions import CardSpec
from adventures.cards.keys import Key, KeyIndex, RegexTimeBudget
from adventures.models import Trigger
from adventures.triggers.convictions import Conviction

CACHED_INDEXES = 32

_KEY_OPTIONS = ("secondary_logic", "case_sensitive", "match_inside_words", "wildcards")


class TriggerIndex:
    def __init__(self, triggers: Iterable[Trigger]) -> None:
        self._specs = [(trigger, convert_trigger(trigger)) for trigger in triggers]
        keys = (key for _, spec in self._specs for key in (*spec.primary, *spec.secondary))
        self._keys = _index_keys(tuple(keys))

    def find(self, conviction: Conviction) -> list[Trigger]:
        found = set(self._keys.find(conviction.text, RegexTimeBudget()))
        return [
            trigger
            for trigger, spec in self._specs
            if trigger.npc in ("", conviction.npc)
            and _came_by(trigger.route, conviction)
            and not found.isdisjoint(spec.primary)
            and spec.accepts([key in found for key in spec.secondary])
        ]


def convert_trigger(trigger: Trigger) -> CardSpec:
    return CardSpec(
        id=trigger.pk,
        title=str(trigger),
        text="",
        keys=tuple(trigger.keys),
        secondary_keys=tuple(trigger.secondary_keys),
        **{name: getattr(trigger, name) for name in _KEY_OPTIONS},
    )


@lru_cache(maxsize=CACHED_INDEXES)
def _index_keys(keys: tuple[Key, ...]) -> KeyIndex:
    return KeyIndex(keys)


def _came_by(route: str, conviction: Conviction) -> bool:
    if route == Trigger.Route.ANY:
        return True
    is_direct = conviction.memory.pk == conviction.first_hand.pk
    is_players = conviction.first_hand.player_id is not None
    return is_players and (is_direct or route == Trigger.Route.PLAYER)
