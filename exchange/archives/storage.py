"""Store a validated archive's rows as hidden, with a new id for each."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from typing import IO, Any

from django.core.exceptions import ValidationError
from django.core.files.base import ContentFile
from django.db import DataError, IntegrityError, connection, transaction
from django.db.models import Exists, ForeignKey, Model, OuterRef, Q

from adventures import backdrops
from adventures.models import Adventure, Backdrop, Card, Script, World
from adventures.report_holds import report_imported_holds
from adventures.saves import purge
from adventures.saves.forks import resume_upkeep
from adventures.unclaimed_imports import choose_owner
from exchange.archives.file_format import Damaged
from exchange.archives.integrity import NAME_AUDIENCE
from exchange.archives.row_validation import ArchiveReader, Row
from exchange.archives.tables import get_links, is_forward_link
from exchange.bundles import ImportOptions, Staged
from exchange.field_limits import quote
from exchange.import_storage import ROWS_PER_TRANSACTION
from memory.models import Memory, Note, SortMark
from personas import sprites
from personas.executive.activities import reading
from personas.models import Goal, Persona, Portrait, Sprite
from personas.portraits import encode_portrait, set_portrait
from turns.audience import EVERYONE
from turns.database import brief_transaction, in_batches
from turns.models import Player

# The rows that the import stored itself, by their model and their id in the archive.
Bundled = dict[tuple[type[Model], int], Model]


def store_archive(
    file: IO[bytes], bundled: Bundled, warnings: list[str], world: World, order: ImportOptions
) -> Staged:
    reader, store = ArchiveReader(file), _Store(bundled, warnings, world, order)
    try:
        store.fill(reader)
    except (DataError, IntegrityError) as error:
        raise Damaged("some of its rows contradict each other") from error
    if store.adventure is None:
        return Staged()
    mended = reader.header.get("mended") is True
    if not reader.header.get("has_claims"):
        _mark_unsorted_as_unread(store.adventure)
    report_imported_holds(store.adventure.pk)
    return Staged(store.adventure, partial(resume_upkeep, store.adventure, mended=mended))


def _mark_unsorted_as_unread(adventure: Adventure) -> None:
    """An archive of 0.1.0 has a mark in each thread, or no notes, where later ones have flags."""
    marks = SortMark.objects.filter(thread=OuterRef("thread"))
    never_sorted = ~Exists(marks) & ~Exists(Note.objects.filter(thread=OuterRef("thread")))
    Memory.objects.filter(
        Q(version__gt=marks.values("version"))
        | Q(version=marks.values("version")[:1], position__gt=marks.values("position"))
        | never_sorted,
        mind__adventure=adventure,
        mind__is_narrator=False,
        origin=Memory.Origin.WITNESSED,
        turn__isnull=False,
    ).update(unread=True)
    SortMark.objects.filter(thread__mind__adventure=adventure).delete()


class _Store:
    def __init__(
        self, bundled: Bundled, warnings: list[str], world: World, order: ImportOptions
    ) -> None:
        self.bundled, self.warnings, self.world, self.order = bundled, warnings, world, order
        self.adventure: Adventure | None = None
        self.ids: dict[type[Model], dict[Any, Any]] = defaultdict(dict)
        self.audiences: dict[str, str] = {EVERYONE: EVERYONE}
        # For each link that may look ahead: the archive's ids of a row and of its target.
        self.late: dict[ForeignKey[Any, Any], list[tuple[Any, Any]]] = defaultdict(list)

    def fill(self, reader: ArchiveReader) -> None:
        for model, rows in reader.read_models():
            if model is Adventure:
                for row in rows:
                    self._start_adventure(row)
            elif model is Portrait:
                for row in rows:
                    self._store_portrait(row)
            elif model in (Sprite, Backdrop):
                for row in rows:
                    self._store_picture(model, row)
            elif model is not Script:  # The import stores that itself, as any other script.
                self._store_rows(model, rows)
        for link, pairs in self.late.items():
            self._join(link, pairs)
        self.world.refresh_from_db(fields=[link.name for link in get_links(World)])
        if self.adventure and isinstance(player_id := reader.header.get("player"), int):
            player = Player.objects.filter(pk__in=[self.ids[Player].get(player_id)])
            player.update(user=self.adventure.owner)

    @transaction.atomic
    def _start_adventure(self, row: Row) -> None:
        owner = choose_owner(self.order.owner, self.world)
        archived_id = row.pop("id")
        row["world_id"] = self.world.pk
        adventure = Adventure.objects.create(**row, owner=owner, hidden=True)
        purge.purge_if_abandoned(adventure.pk)
        self.adventure, self.ids[Adventure][archived_id] = adventure, adventure.pk

    def _store_portrait(self, row: Row) -> None:
        persona = Persona.objects.get(pk=self.ids[Persona][row["persona_id"]])
        try:
            set_portrait(persona, encode_portrait(ContentFile(row["image"])))
        except ValidationError:
            self.warnings.append(
                f"The portrait of {quote(persona)} can't be read, and is left out."
            )

    def _store_picture(self, model: type[Model], row: Row) -> None:
        file, name = ContentFile(row["image"]), row["emote" if model is Sprite else "place"]
        try:
            if model is Sprite:
                persona = Persona.objects.get(pk=self.ids[Persona][row["persona_id"]])
                sprites.set_sprites(persona, {name: sprites.encode_sprite(file)})
            else:
                backdrops.set_backdrops(self.world, {name: backdrops.encode_backdrop(file)})
        except ValidationError as error:
            kind = model._meta.verbose_name
            self.warnings.append(f"The {kind} {quote(name)} was left out. {error.message}")

    def _store_rows(self, model: type[Model], rows: Iterator[Row]) -> None:
        for batch in in_batches(rows, ROWS_PER_TRANSACTION):
            made = {row["id"]: self._make(model, row) for row in batch}
            if unsaved := [each for each in made.values() if each.pk is None]:
                with brief_transaction():
                    model._default_manager.bulk_create(unsaved)
            self.ids[model].update((archived_id, each.pk) for archived_id, each in made.items())
        if name := NAME_AUDIENCE.get(model):
            self.audiences.update((name(old), name(new)) for old, new in self.ids[model].items())

    def _make(self, model: type[Model], row: Row) -> Model:
        values = {name: value for name, value in row.items() if name != "id"}
        for link in get_links(model):
            if (target := values[link.attname]) is None:
                continue
            if is_forward_link(link):
                self.late[link].append((row["id"], target))
                values[link.attname] = None
            else:
                values[link.attname] = self.ids[link.related_model][target]
        if "audience" in values:
            values["audience"] = self.audiences[values["audience"]]
        if model is Goal and values["activity"] == reading.NAME:
            card_id = int(values["subject"]) if values["subject"].isdecimal() else None
            values["subject"] = str(self.ids[Card].get(card_id, ""))
        if model is World:
            return self.world
        stored = self.bundled.get((model, row["id"]))
        if isinstance(stored, Persona) and stored.slug != row["slug"]:
            # The import tidies slugs, but cards and rumors name personas by the old ones.
            Persona.objects.filter(pk=stored.pk).update(slug=row["slug"])
        return stored or model(**values)

    def _join(self, link: "ForeignKey[Any, Any]", pairs: list[tuple[Any, Any]]) -> None:
        # In SQL, because bulk_update builds a CASE for every value and is many times slower.
        table, column = map(connection.ops.quote_name, (link.model._meta.db_table, link.attname))
        rows, targets = self.ids[link.model], self.ids[link.related_model]
        for batch in in_batches(pairs):
            with brief_transaction(), connection.cursor() as cursor:
                cursor.executemany(
                    f"UPDATE {table} SET {column} = %s WHERE id = %s",
                    [(targets[target], rows[row]) for row, target in batch],
                )
