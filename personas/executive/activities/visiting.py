"""Visit a linked character, so that rumors which await a meeting can pass, then go home."""

from personas import cast
from personas.executive.tick_choice import TALK_PRIORITY
from personas.executive.tick_context import TickContext
from personas.gossip.links import get_links
from personas.models import Goal, Thought
from turns.errors import Missing

NAME = "visiting"
APPEAL = 0.5
ONCE_EACH = False
PRIORITY = 30
URGENT_PRIORITY = TALK_PRIORITY + 10
# A rumor of this weight makes the visit more urgent than a talk.
URGENT_WEIGHT = 1.0
STAY_STEPS = 3


def propose(moment: TickContext, thought: Thought | None) -> Goal | None:
    character = moment.character
    if character.persona.pinned or (thought and thought.kind != Thought.Kind.RUMOR):
        return None
    links = get_links(character.adventure_id).filter(teller=character.persona_id).order_by("pk")
    if hosts := list(links.values_list("hearer__slug", "hearer__name")):
        slug, name = moment.rng.choice(hosts)
        is_urgent = thought is not None and thought.weight >= URGENT_WEIGHT
        priority = URGENT_PRIORITY if is_urgent else PRIORITY
        return Goal(text=f"Visit {name}.", subject=slug, priority=priority, progress={"steps": 0})
    return None


def step(moment: TickContext, goal: Goal) -> bool:
    character, progress = moment.character, goal.progress
    progress["steps"] += 1
    if progress["steps"] == 1 and not character.persona.pinned:
        return not _set_out(moment, goal)
    if progress["steps"] <= STAY_STEPS and not character.persona.pinned:
        return False
    # If a game has moved the character meanwhile, it stays where it was put.
    if "home" in progress and character.place == progress["at"]:
        cast.move_character(character, progress["home"])
    return True


def _set_out(moment: TickContext, goal: Goal) -> bool:
    character = moment.character
    try:
        host = cast.get_character(character.adventure_id, goal.subject)
    except Missing:
        return False
    # Whoever has no place is with everyone already.
    if character.place and host.place:
        goal.progress |= {"home": character.moved_to, "at": " ".join(host.place.split())}
        cast.move_character(character, host.place)
    return True
