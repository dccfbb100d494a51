"""Keep an adventure's rumors in step with the `gossip` lines of its personas."""

from uuid import UUID, uuid4

from django.apps import apps
from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet

from memory import bank
from memory.claims.claim import name_topic
from memory.claims.matters import Statement, find_match, list_earlier
from memory.models import Memory
from personas import cast
from personas.beliefs import changes
from personas.gossip import upkeep
from personas.gossip.links import choose_hearers, read_chances
from personas.models import Character, Persona, Rumor
from personas.models.personas import split_lines
from personas.prompt_text import expand_persona
from turns.audience import EVERYONE


def follow_cast(adventure_id: UUID) -> None:
    """Queue the authored rumors, if any persona's lines are not yet in the adventure."""
    gossips = cast.get_personas(adventure_id).exclude(gossip="")
    planted = Rumor.objects.filter(
        adventure=adventure_id, character__persona=OuterRef("pk"), hops=0
    )
    if gossips.exclude(Exists(planted.exclude(line=""))).exists():
        upkeep.plant_lines_soon(adventure_id)


def follow_persona(persona: Persona) -> None:
    """Queue an update of the authored rumors in each adventure that this persona affects."""
    adventures = apps.get_model("adventures.Adventure").objects.filter(hidden=False)
    home = Q(world=persona.world_id) if persona.world_id else Q(pk=persona.adventure_id)
    if not persona.gossip:
        home &= Q(pk__in=_get_lines().filter(character__persona=persona).values("adventure"))
    for adventure_id in adventures.filter(home).order_by("pk").values_list("pk", flat=True):
        upkeep.plant_lines_soon(adventure_id)


def plant_lines(adventure_id: UUID) -> None:
    """Add rumors for new lines, withdraw those of deleted lines, and roll any new links."""
    gossips = cast.ensure_characters(
        adventure_id, cast.get_personas(adventure_id).exclude(gossip="")
    )
    wanted = [
        (each, line)
        for each in gossips
        for line in split_lines(expand_persona(each.persona).gossip)
    ]
    rumors = _get_lines().filter(adventure=adventure_id).select_related("character__persona")
    planted = {(rumor.character, rumor.line): rumor for rumor in rumors.filter(hops=0)}
    for key in planted.keys() - set(wanted):
        _take_back(planted[key])
    for character, line in dict.fromkeys(wanted):
        if (character, line) not in planted:
            _plant(character, _place(adventure_id, line))

    held = list(rumors.order_by("pk"))
    chances = read_chances(adventure_id, [rumor.character for rumor in held])
    for rumor in held:
        # The seed gives the old links their old rolls, and nobody is told twice.
        teller = rumor.character.persona
        if untold := choose_hearers(rumor.seed, teller.slug, chances[teller.pk]):
            rumors.filter(pk=rumor.pk).update(untold=untold, stage=Rumor.Stage.DUE, ticket=uuid4())
    if held:
        upkeep.spread_soon(adventure_id)


def _get_lines() -> QuerySet[Rumor]:
    return Rumor.objects.exclude(line="")


def _place(adventure_id: UUID, line: str) -> Statement:
    """Put a line on the matter of an earlier one, or of a public claim, that it bears on."""
    statement = Statement(line, cast.list_names(adventure_id), matter=name_topic("on", line))
    earlier = list_earlier(adventure_id, [EVERYONE], [statement], statement.names)
    return find_match(statement, earlier) or statement


@transaction.atomic
def _plant(character: Character, statement: Statement) -> None:
    line = statement.text
    memory = bank.add_memory(
        character.mind, EVERYONE, line, origin=Memory.Origin.AUTHORED, secret=True
    )
    assert memory is not None  # It cites nothing that could have changed.
    Rumor.objects.create(
        adventure_id=character.adventure_id,
        character=character,
        memory=memory,
        first_hand=memory,
        line=line,
        matter=statement.matter,
        against=statement.against,
        stage=Rumor.Stage.SPENT,
    )
    changes.announce_new(character.adventure_id, [memory.pk])


@transaction.atomic
def _take_back(rumor: Rumor) -> None:
    bank.reword_memories(rumor.adventure_id, Memory.objects.filter(pk=rumor.memory_id), "")
    Rumor.objects.filter(adventure=rumor.adventure_id, seed=rumor.seed).delete()
