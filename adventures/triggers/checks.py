"""Find what is wrong with a trigger, or with a card's conditions, in the world that it is for."""

from collections.abc import Mapping
from typing import Any

from adventures.cards.keys import KeyIndex
from adventures.models import Trigger, World
from adventures.models.triggers import MOST_TRIGGERS
from adventures.state.definition import Definition
from adventures.state.patches import find_condition_faults, find_effect_faults
from adventures.triggers.matching import convert_trigger


def find_faults(trigger: Trigger) -> dict[str, list[str]]:
    """Return by field why a trigger, whose values are each well formed, can't work as written."""
    world, spec = trigger.world, convert_trigger(trigger)
    faults = {
        name: [f"The key “{key.text}” can't be used: {why}." for key, why in index.faults.items()]
        for name, index in (
            ("keys", KeyIndex(spec.primary)),
            ("secondary_keys", KeyIndex(spec.secondary)),
        )
    }
    if not spec.primary:
        faults["keys"] = ["Give at least one key."]
    if trigger.npc and not world.personas.filter(slug=trigger.npc).exists():
        faults["npc"] = [f"This world has no character with the slug “{trigger.npc}”."]
    others = world.triggers.exclude(pk=trigger.pk)
    if others.filter(slug=trigger.slug).exists():
        faults["slug"] = ["This world already has a trigger with that slug."]
    if trigger.pk is None and others.count() >= MOST_TRIGGERS:
        faults["world"] = [f"A world can have at most {MOST_TRIGGERS} triggers."]
    faults["requires"] = check_conditions(trigger.requires, world)
    faults["state"] = find_effect_faults(trigger.state, Definition.model_validate(world.state))
    return {name: messages for name, messages in faults.items() if messages}


def check_conditions(conditions: Mapping[str, Any], world: World | None) -> list[str]:
    definition = Definition.model_validate(world.state) if world else Definition()
    return find_condition_faults(conditions, definition)
