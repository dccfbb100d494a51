"""Decide what an import adds or updates, given what is there already. It writes nothing."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from django.db.models import Q, QuerySet

from adventures.access import get_editable_worlds
from adventures.authoring.scripts import get_script, require_within_limit
from adventures.cards.cache import convert_card
from adventures.models import Batch, Card, World
from exchange.bundles import Bundle, CastMember, ImportOptions
from exchange.card_pairing import cards_differ, pair_cards
from exchange.field_limits import quote, shorten
from exchange.limits import BadFile
from exchange.slugs import choose_slug
from exchange.uploads import Upload
from inference.choice import get_story_model
from personas.cast import is_same_place
from personas.models import Persona
from prose.cleaning import clean_text
from prose.messages import gettext_noop
from turns.clock import Clock
from turns.models.players import NAME_LENGTH
from turns.replies.generation_settings import Layout

STORY_TEXTS = ("opening", *World.OVERRIDABLE)
# The persona fields that a character card sets. An update leaves the rest as it is.
CARD_TRAITS = (
    *("description", "personality", "scenario", "system_prompt", "post_history_instructions"),
    *("nickname", "example_lines", "greeting", "alternate_greetings", "talkativeness", "extras"),
    *("note", "note_depth", "note_role"),
)
# Most formats have no field for these, so a file that leaves one empty doesn't clear it.
_KEPT_UNLESS_GIVEN = ("known_to", "notes", "type", "requires")
CARDS_NAMED = 5
BRINGS_SCRIPT = (
    "This brings a script: JavaScript that can change what players and the model read. It stays "
    "off until you turn it on. The world's Script page in the studio shows it, and has the switch."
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
    # As in the bundle. The sprites are those of the first of the cast.
    sprites: dict[str, bytes] = field(default_factory=dict)
    backdrops: dict[str, bytes] = field(default_factory=dict)
    # The texts of the world's script that change.
    script: dict[str, str] = field(default_factory=dict)
    # The fields that an update of a persona replaces.
    traits: Sequence[str] = CARD_TRAITS


def plan_import(upload: Upload, bundle: Bundle, order: ImportOptions) -> Plan:
    if bundle.needs_own_world and order.world:
        raise BadFile(
            gettext_noop(
                "A Hearsay archive makes a world of its own. Import it without naming one."
            )
        )
    batch = Batch(file_name=shorten(upload.name, NAME_LENGTH), digest=upload.digest)
    if bundle.is_transcript and (home := order.world or find_world_for_chat(bundle, order)):
        return _plan_transcript(Plan(home, batch), order)
    if order.world:
        return _plan_addition(Plan(order.world, batch), bundle, order)
    earlier = _find_earlier_world(batch, bundle, order)
    if earlier and order.repeat == "update" and not bundle.step:
        return _plan_addition(Plan(earlier, batch, earlier), bundle, order)
    world = World(**bundle.world, owner=order.owner)
    if bundle.opens_as_chat or bundle.is_chat:
        world.clock = Clock.REAL
    if "layout" not in bundle.world and _need_classic(bundle.cards):
        world.layout = Layout.CLASSIC
    plan = Plan(world, batch, earlier, cast=bundle.cast, cards=bundle.cards)
    plan.sprites, plan.backdrops = bundle.sprites, bundle.backdrops
    _plan_script(plan, bundle, order)
    if not bundle.step:
        _choose_slugs(plan, bundle)
    if earlier:
        _plan_copy(plan, order, f"the world {quote(earlier)} ({earlier.slug})")
    return plan


def _plan_copy(plan: Plan, order: ImportOptions, earlier_copy: str) -> None:
    """Warn that the file will be there twice. If an update was asked for, refuse instead."""
    repeated = f"This file was imported before, as {earlier_copy}."
    if order.repeat is None:
        plan.warnings.append(f"{repeated} This makes a separate copy.")
    elif order.repeat == "update":
        refusal = f"{repeated} A chat, story or archive can't be updated, only imported as a copy."
        if not order.dry_run:
            raise BadFile(refusal)
        plan.warnings.append(refusal)


def _choose_slugs(plan: Plan, bundle: Bundle) -> None:
    """Keep a secret card with its persona, if that will have another slug than in the file."""
    personas = plan.world.personas.all() if plan.world.pk else Persona.objects.none()
    present = {each.name.casefold(): each.slug for each in personas.order_by("-pk")}
    for member in bundle.cast:
        persona, written = member.persona, member.persona.slug
        if any(member is each for each in plan.cast) and not persona.pk:
            persona.slug = choose_slug(written or persona.name, personas, fallback="character")
        else:
            persona.slug = present[persona.name.casefold()]
        for card in bundle.cards:
            card.known_to = [persona.slug if slug == written else slug for slug in card.known_to]


def get_imports(world: World) -> QuerySet[Batch]:
    return Batch.objects.filter(world=world, hidden=False).exclude(digest="")


def _find_earlier_world(batch: Batch, bundle: Bundle, order: ImportOptions) -> World | None:
    worlds = get_editable_worlds(order.owner) if order.owner else World.objects.all()
    same_file = Q(digest=batch.digest)
    if not bundle.has_common_name:
        same_file |= Q(file_name=batch.file_name, world__name=bundle.world["name"])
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
        _plan_copy(plan, order, f"an adventure in {quote(plan.world)}")
    return plan


def _plan_addition(plan: Plan, bundle: Bundle, order: ImportOptions) -> Plan:
    plan.imports_seen = get_imports(plan.world).count()
    _plan_texts(plan, bundle, order)
    if order.repeat == "copy":
        plan.cast, plan.cards = bundle.cast, bundle.cards
        _choose_slugs(plan, bundle)
    else:
        update = order.repeat == "update"
        _plan_cast(plan, bundle, update=update)
        _choose_slugs(plan, bundle)
        _plan_cards(plan, bundle, update=update)
    _plan_pictures(plan, bundle, order)
    _plan_script(plan, bundle, order)
    is_shared = any(not card.known_to for card in plan.cards)
    if _adds_persona(plan) and is_shared and plan.world.personas.exists():
        plan.warnings.append(
            "The character's lorebook becomes common knowledge in this world. "
            "To limit a card, tick who knows it."
        )
    if plan.world.layout == Layout.CACHED and _need_classic(plan.cards):
        plan.warnings.append(
            "Some cards are meant to go before the story, but this world's Cached prompt layout "
            "sends them after it. Classic puts them in place, but replies start more slowly."
        )
    return plan


def _need_classic(cards: Sequence[Card]) -> bool:
    """Whether Cached would keep one of these from its place, and the model can afford Classic."""
    specs = (convert_card(card) for card in cards if card.enabled and card.prompt_position)
    is_displaced = any(each.placement.is_early() and not each.is_constant for each in specs)
    return is_displaced and not get_story_model().built_in


def _plan_pictures(plan: Plan, bundle: Bundle, order: ImportOptions) -> None:
    """A world keeps the backdrops that it has, unless it is updated."""
    plan.sprites = bundle.sprites if plan.cast else {}
    places = list(plan.world.backdrops.values_list("place", flat=True)) if bundle.backdrops else []
    for place, image in bundle.backdrops.items():
        if order.repeat == "update" or not any(is_same_place(place, each) for each in places):
            plan.backdrops[place] = image
    if len(plan.backdrops) < len(bundle.backdrops):
        plan.warnings.append("The world keeps its own backdrops. Choose update to replace them.")
    elif order.repeat == "update" and plan.earlier and (plan.sprites or plan.backdrops):
        plan.warnings.append("Updating replaces sprites and backdrops of the same name for good.")


def _plan_script(plan: Plan, bundle: Bundle, order: ImportOptions) -> None:
    """A world keeps the texts that it has, unless it is updated."""
    if not bundle.script:
        return
    present = get_script(plan.world).texts if plan.world.pk else {}
    arriving = {part: clean_text(text) for part, text in bundle.script.items()}
    require_within_limit(present | arriving)
    changed = {part: text for part, text in arriving.items() if text != present.get(part, "")}
    replaced = [part for part in changed if present.get(part, "").strip()]
    if present and (replaced or not changed):
        plan.earlier = plan.world
    if replaced and order.repeat != "update":
        plan.warnings.append("The world keeps its own script. Choose update to replace it.")
    elif changed:
        plan.script = changed
        plan.warnings.append(BRINGS_SCRIPT)
        if replaced:
            plan.warnings.append(
                f"Updating replaces these of the world's script: {', '.join(replaced)}. "
                "History keeps the old ones."
            )


def _adds_persona(plan: Plan) -> bool:
    return any(persona.pk is None for persona, _ in plan.cast)


def _plan_texts(plan: Plan, bundle: Bundle, order: ImportOptions) -> None:
    for name in STORY_TEXTS:
        text, present = bundle.world.get(name), getattr(plan.world, name)
        if not text or text == present:
            continue
        if not present or order.repeat == "update":
            plan.texts[name] = text
        if present:
            plan.earlier, label = plan.world, name.replace("_", " ")
            plan.warnings.append(
                f"Updating replaces the world's {label}. History keeps the old text."
                if name in plan.texts
                else f"The world keeps its own {label}. Choose update to replace it."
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
                plan.traits = (*CARD_TRAITS, *bundle.more_traits)
                _warn_of_lost_traits(plan, persona, member)
            else:
                plan.warnings.append(
                    f"{quote(persona)} is already in this world, and stays unchanged. "
                    "Choose update or copy."
                )


def _warn_of_lost_traits(plan: Plan, old: Persona, new: CastMember) -> None:
    replaced = [
        name.replace("_", " ")
        for name in plan.traits
        if name != "extras" and getattr(old, name) not in ("", [], getattr(new.persona, name))
    ]
    if replaced:
        plan.warnings.append(
            f"Updating replaces these of {quote(old)}: {', '.join(replaced)}. "
            "History keeps the old ones."
        )
    if old.regex_scripts not in ([], new.persona.regex_scripts):
        plan.warnings.append(f"Updating replaces the regex scripts of {quote(old)} for good.")
    if new.portrait and hasattr(old, "portrait") and bytes(old.portrait.image) != new.portrait:
        plan.warnings.append(f"Updating replaces the portrait of {quote(old)} for good.")


def _plan_cards(plan: Plan, bundle: Bundle, *, update: bool) -> None:
    present = list(plan.world.cards.order_by("pk")) if bundle.cards else []
    namesakes = Batch.objects.filter(world=plan.world, file_name=plan.batch.file_name)
    batch_ids = set(namesakes.values_list("pk", flat=True))
    if _adds_persona(plan):
        # Two characters' books may each have an entry called "Home".
        texts = {card.text for card in bundle.cards}
        present = [card for card in present if card.text in texts]
    present.sort(key=lambda card: card.batch_id not in batch_ids)
    pairs = pair_cards(
        bundle.cards, present, from_same_file=[c for c in present if c.batch_id in batch_ids]
    )
    for position, card in enumerate(bundle.cards):
        if position not in pairs:
            plan.cards.append(card)
        elif update:
            old = pairs[position]
            for name in _KEPT_UNLESS_GIVEN:
                setattr(card, name, getattr(card, name) or getattr(old, name))
            if cards_differ(card, old) or card.extras != old.extras:
                plan.cards.append(card)
                plan.successors[old.pk] = card
    if pairs:
        plan.earlier = plan.world
    if update:
        _warn_of_lost_edits(
            plan, [old for n, old in pairs.items() if cards_differ(bundle.cards[n], old)]
        )
    elif pairs:
        plan.warnings.append(
            f"This world already has {len(pairs):,} of these cards. They stay unchanged, and "
            "aren't added again. Choose update or copy."
        )


def _warn_of_lost_edits(plan: Plan, replaced: Sequence[Card]) -> None:
    """Name the cards whose latest version someone wrote here, and not in a file."""
    versions = Card.history.filter(world=plan.world).order_by("history_id")
    latest = dict(versions.values_list("id", "history_type")) if replaced else {}
    if edited := [card for card in replaced if not card.batch_id or latest.get(card.pk) == "~"]:
        more = f" and {len(edited) - CARDS_NAMED:,} more" if edited[CARDS_NAMED:] else ""
        titles = ", ".join(map(quote, edited[:CARDS_NAMED]))
        plan.warnings.append(
            f"Updating replaces the edits made here to {titles}{more}. History keeps them."
        )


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
