"""Decide what an import adds or updates, given what is there already. It writes nothing."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from typing import Any

from django.db.models import Q, QuerySet

from adventures.access import get_editable_worlds
from adventures.models import Batch, Card, World
from exchange.bundles import Bundle, CastMember, ImportOptions
from exchange.field_limits import quote, shorten
from exchange.limits import BadFile
from exchange.uploads import Upload
from turns.models.players import NAME_LENGTH

STORY_TEXTS = ("opening", *World.OVERRIDABLE)
# The persona fields that a character card sets. An update leaves the rest as it is.
CARD_TRAITS = (
    *("description", "personality", "scenario", "system_prompt", "post_history_instructions"),
    *("nickname", "example_lines", "greeting", "alternate_greetings", "extras"),
)
_CARD_CONTENT = [
    each.name
    for each in Card._meta.fields
    if each.editable and not each.is_relation and not each.primary_key
]

Likeness = Callable[[Card], Hashable]

# Keys by which two cards count as the same, most reliable first. An empty key matches nothing.
_ANYWHERE: Sequence[Likeness] = (
    lambda card: (card.title, tuple(card.keys), card.text),
    # A lorebook and its copy inside a character card are often titled differently.
    lambda card: (tuple(card.keys), card.text),
    lambda card: card.title and (card.title, tuple(card.keys)),
)
_WITHIN_ONE_FILE: Sequence[Likeness] = (
    lambda card: card.text,
    lambda card: tuple(card.keys),
    lambda card: card.title,
)


@dataclass
class Plan:
    # Unsaved, if the import makes it.
    world: World
    batch: Batch
    # The world that holds some of this already.
    earlier: World | None = None
    # The world's imports when the plan was made. Another one since would make it stale.
    imports_seen: int = 0
    texts: dict[str, Any] = field(default_factory=dict)
    # Those with a primary key are updates.
    cast: list[CastMember] = field(default_factory=list)
    cards: list[Card] = field(default_factory=list)
    # The new version of each replaced card, by the old one's id.
    successors: dict[int, Card] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)


def plan_import(upload: Upload, bundle: Bundle, order: ImportOptions) -> Plan:
    if bundle.needs_own_world and order.world:
        raise BadFile("A Hearsay archive makes a world of its own. Import it without naming one.")
    batch = Batch(file_name=shorten(upload.name, NAME_LENGTH), digest=upload.digest)
    if bundle.is_transcript and (home := order.world or find_world_for_chat(bundle, order)):
        return _plan_transcript(Plan(home, batch), order)
    if order.world:
        return _plan_addition(Plan(order.world, batch), bundle, order)
    earlier = _find_earlier_world(batch, bundle, order)
    if earlier and order.repeat == "update" and not bundle.step:
        return _plan_addition(Plan(earlier, batch, earlier), bundle, order)
    world = World(**bundle.world, owner=order.owner)
    plan = Plan(world, batch, earlier, cast=bundle.cast, cards=bundle.cards)
    if earlier and order.repeat != "copy":
        plan.warnings.append(
            f"This file was imported before, as the world {quote(earlier)} ({earlier.slug}). "
            "This makes a separate copy."
        )
    return plan


def get_imports(world: World) -> QuerySet[Batch]:
    return Batch.objects.filter(world=world, hidden=False).exclude(digest="")


def _find_earlier_world(batch: Batch, bundle: Bundle, order: ImportOptions) -> World | None:
    worlds = get_editable_worlds(order.owner) if order.owner else World.objects.all()
    same_file = Q(digest=batch.digest) | Q(
        file_name=batch.file_name, world__name=bundle.world["name"]
    )
    found = Batch.objects.filter(same_file, world__in=worlds, hidden=False).order_by("pk").last()
    return found.world if found else None


def _plan_transcript(plan: Plan, order: ImportOptions) -> Plan:
    """A chat or a story becomes an adventure in the world, and changes nothing of it."""
    imports = get_imports(plan.world)
    plan.imports_seen = imports.count()
    if not order.world:
        plan.warnings.append(f"The chat joins its character in the world {quote(plan.world)}.")
    if imports.filter(digest=plan.batch.digest).exists():
        plan.earlier = plan.world
        if order.repeat != "copy":
            plan.warnings.append("This file was imported before. This makes a separate adventure.")
    return plan


def _plan_addition(plan: Plan, bundle: Bundle, order: ImportOptions) -> Plan:
    plan.imports_seen = get_imports(plan.world).count()
    _plan_texts(plan, bundle, order)
    if order.repeat == "copy":
        plan.cast, plan.cards = bundle.cast, bundle.cards
    else:
        update = order.repeat == "update"
        _plan_cast(plan, bundle, update=update)
        _plan_cards(plan, bundle, update=update)
    return plan


def _plan_texts(plan: Plan, bundle: Bundle, order: ImportOptions) -> None:
    for name in STORY_TEXTS:
        text, present = bundle.world.get(name), getattr(plan.world, name)
        if not text or text == present:
            continue
        if not present or order.repeat == "update":
            plan.texts[name] = text
        else:
            plan.earlier = plan.world
            plan.warnings.append(
                f"The world keeps its own {name.replace('_', ' ')}. Choose update to replace it."
            )


def _plan_cast(plan: Plan, bundle: Bundle, *, update: bool) -> None:
    present = {each.name.casefold(): each for each in plan.world.personas.order_by("-pk")}
    for member in bundle.cast:
        persona = present.get(member.persona.name.casefold())
        if persona is None:
            plan.cast.append(member)
        elif not bundle.step:
            plan.earlier = plan.world
            if persona.locked:
                plan.warnings.append(f"{quote(persona)} is locked, and stays unchanged.")
            elif update:
                member.persona.pk = persona.pk
                plan.cast.append(member)
            else:
                plan.warnings.append(
                    f"{quote(persona)} is already in this world, and stays unchanged. "
                    "Choose update or copy."
                )


def _plan_cards(plan: Plan, bundle: Bundle, *, update: bool) -> None:
    present = list(plan.world.cards.order_by("pk")) if bundle.cards else []
    namesakes = Batch.objects.filter(world=plan.world, file_name=plan.batch.file_name)
    batch_ids = set(namesakes.values_list("pk", flat=True))
    pairs = pair_cards(
        bundle.cards, present, from_same_file=[c for c in present if c.batch_id in batch_ids]
    )
    for position, card in enumerate(bundle.cards):
        if position not in pairs:
            plan.cards.append(card)
        elif update:
            old = pairs[position]
            # No other program's file can say who knows a card, and a secret must stay one.
            card.known_to = card.known_to or old.known_to
            if any(getattr(card, name) != getattr(old, name) for name in _CARD_CONTENT):
                plan.cards.append(card)
                plan.successors[old.pk] = card
    if pairs:
        plan.earlier = plan.world
    if pairs and not update:
        plan.warnings.append(
            f"This world already has {len(pairs):,} of these cards. They stay unchanged, and "
            "aren't added again. Choose update or copy."
        )


def pair_cards(
    arriving: Sequence[Card], present: Sequence[Card], *, from_same_file: Sequence[Card]
) -> dict[int, Card]:
    """Map each imported card's position to the world's existing version of that card, if any."""
    pairs: dict[int, Card] = {}
    for likenesses, candidates in ((_ANYWHERE, present), (_WITHIN_ONE_FILE, from_same_file)):
        for likeness in likenesses:
            paired = set(pairs.values())
            alike = defaultdict(list)
            for card in reversed(candidates):
                if card not in paired and (key := likeness(card)):
                    alike[key].append(card)
            for position, card in enumerate(arriving):
                if position not in pairs and (matches := alike.get(likeness(card))):
                    pairs[position] = matches.pop()
    return pairs


def find_world_for_chat(bundle: Bundle, order: ImportOptions) -> World | None:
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
