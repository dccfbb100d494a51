"""Write an import's rows as hidden, in short transactions, then publish them all in one."""

from collections.abc import Iterator, Sequence
from typing import TypeVar
from uuid import uuid4

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from accounts.models import User
from adventures import backdrops
from adventures.authoring.scripts import save_script
from adventures.models import Adventure, Batch, Card, World
from adventures.saves.purge import ABANDONED_AFTER, purge_some
from exchange.bundles import Bundle, ImportOptions, Staged
from exchange.field_limits import shorten
from exchange.import_plan import Plan, get_imports
from exchange.slugs import choose_slug
from personas import sprites
from personas.gossip.authored_rumors import follow_cast
from personas.models.history import keep_first_versions
from personas.portraits import set_portrait
from turns.database import brief_transaction
from turns.errors import Conflict

T = TypeVar("T")

ROWS_PER_TRANSACTION = 50
# Of the reason that a version in History gives for itself.
REASON_LENGTH = 100


def write_import(plan: Plan, bundle: Bundle, order: ImportOptions) -> Adventure | None:
    """Store all of the plan or none of it, and return the adventure if the file makes one."""
    _discard_abandoned()
    is_new = plan.world.pk is None
    wanted_slug = plan.world.slug or plan.world.name
    try:
        _begin(plan, bundle, is_new=is_new)
        _write_cards(plan)
        outgoing = _batch_replaced_cards(plan)
        _copy_versions(plan, order.owner)
        staged = bundle.step(plan.world, order) if bundle.step else Staged()
        with transaction.atomic():
            if is_new:
                _publish_world(plan.world, wanted_slug)
            else:
                _publish_addition(plan, outgoing)
            if plan.script:
                save_script(
                    plan.world,
                    plan.script,
                    enabled=False,
                    by=order.owner,
                    reason=_name_reason(plan),
                )
            _publish_batch(plan, staged)
    except Exception:
        _discard(Batch.objects.filter(pk=plan.batch.pk))
        raise
    if outgoing:
        _discard(Batch.objects.filter(pk=outgoing.pk))
    return staged.adventure


def split_rows(rows: Sequence[T]) -> Iterator[Sequence[T]]:
    for start in range(0, len(rows), ROWS_PER_TRANSACTION):
        yield rows[start : start + ROWS_PER_TRANSACTION]


@transaction.atomic
def _begin(plan: Plan, bundle: Bundle, *, is_new: bool) -> None:
    world = plan.world
    if is_new:
        # Its real slug stays free, in case the import never ends.
        world.slug, world.hidden = uuid4().hex, True
        world.save_without_historical_record()  # type: ignore[attr-defined]
        _write_cast(plan)
        if bundle.opens_as_chat:
            world.chat_with = plan.cast[0].persona
    plan.batch.world = world
    plan.batch.save()


def _write_cast(plan: Plan) -> None:
    personas = plan.world.personas.all()
    for persona, portrait in plan.cast:
        persona.world = plan.world
        if persona.pk is None:
            persona.slug = choose_slug(persona.slug or persona.name, personas, fallback="character")
            persona.save()
        elif stored := personas.select_for_update().filter(pk=persona.pk, locked=False).first():
            for trait in plan.traits:
                setattr(stored, trait, getattr(persona, trait))
            stored.save()
        if portrait:
            set_portrait(persona, portrait)
    if plan.sprites and sprites.set_sprites(plan.cast[0].persona, plan.sprites):
        plan.warnings.append(f"{sprites.TOO_MANY} The rest were left out.")
    if plan.backdrops and backdrops.set_backdrops(plan.world, plan.backdrops):
        plan.warnings.append(f"{backdrops.TOO_MANY} The rest were left out.")


def _write_cards(plan: Plan) -> None:
    for card in plan.cards:
        card.world, card.batch = plan.world, plan.batch
    for cards in split_rows(plan.cards):
        with brief_transaction():
            Card.objects.bulk_create(cards)


def _batch_replaced_cards(plan: Plan) -> Batch | None:
    """Put the cards that will be replaced in a batch of their own, which is still visible."""
    if not plan.successors:
        return None
    outgoing = Batch.objects.create(world=plan.world, file_name=plan.batch.file_name, hidden=False)
    for ids in split_rows(list(plan.successors)):
        with brief_transaction():
            Card.objects.filter(pk__in=ids).update(batch=outgoing)
    return outgoing


def _name_reason(plan: Plan) -> str:
    return shorten(f"Imported from {plan.batch.file_name}", REASON_LENGTH)


def _copy_versions(plan: Plan, importer: User | None) -> None:
    """Give each successor the history of the card that it replaces, and a version of its own."""
    for ids in split_rows(list(plan.successors)):
        with brief_transaction():
            keep_first_versions(Card.objects.filter(pk__in=ids))
            versions = list(Card.history.filter(id__in=ids).order_by("history_id"))
            for version in versions:
                version.history_id, version.id = None, plan.successors[version.id].pk
            Card.history.bulk_create(versions)
            Card.history.bulk_history_create(
                [plan.successors[pk] for pk in ids],
                default_user=importer,
                default_change_reason=_name_reason(plan),
            )


def _publish_world(world: World, wanted_slug: str) -> None:
    world.slug = choose_slug(wanted_slug, World.with_hidden.all(), fallback="world")
    world.hidden = False
    world.save(update_fields=["slug", "hidden", "chat_with"])


def _publish_addition(plan: Plan, outgoing: Batch | None) -> None:
    world = World.objects.select_for_update(no_key=True).filter(pk=plan.world.pk).first()
    if world is None or get_imports(world).count() != plan.imports_seen:
        raise Conflict("Another import changed this world meanwhile. Try again.")
    for name, text in plan.texts.items():
        setattr(world, name, text)
    world.save()
    _write_cast(plan)
    if outgoing:
        if Card.objects.filter(batch=outgoing, updated_at__gt=plan.batch.created_at).exists():
            raise Conflict("Someone edited one of these cards meanwhile. Try again.")
        stand_ins = Card.objects.filter(replaces__batch=outgoing)
        for own_id, old_id in stand_ins.values_list("pk", "replaces"):
            Card.objects.filter(pk=own_id).update(replaces=plan.successors[old_id])
        Batch.objects.filter(pk=outgoing.pk).update(hidden=True)


def _publish_batch(plan: Plan, staged: Staged) -> None:
    Batch.objects.filter(pk=plan.batch.pk).update(hidden=False)
    if plan.cards:
        # The card cache is keyed by the newest change, and these cards were written a while ago.
        Card.objects.filter(pk=plan.cards[0].pk).update(updated_at=timezone.now())
    if adventure := staged.adventure:
        adventure.hidden = False
        adventure.save(update_fields=["hidden"])
        follow_cast(adventure.pk)
    if staged.publish:
        staged.publish()


def _discard_abandoned() -> None:
    _discard(Batch.objects.filter(created_at__lt=timezone.now() - ABANDONED_AFTER))


def _discard(batches: QuerySet[Batch]) -> None:
    """Delete the hidden batches, with their cards and any unfinished world that they made."""
    for batch in batches.filter(hidden=True):
        cards = Card.with_hidden.filter(batch=batch)
        for ids in split_rows(list(cards.values_list("pk", flat=True))):
            with brief_transaction():
                Card.history.filter(id__in=ids).delete()
                Card.with_hidden.filter(pk__in=ids).delete()
        unfinished = World.with_hidden.filter(pk=batch.world_id, hidden=True)
        for adventure in Adventure.objects.filter(world__in=unfinished):
            while purge_some(str(adventure.pk)):
                pass
        with transaction.atomic():
            batch.delete()
            unfinished.delete()
