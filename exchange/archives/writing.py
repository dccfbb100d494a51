"""Write an archive from one consistent snapshot of the database."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any

from django.db import connection, transaction
from django.db.models import SET_NULL, Model, Q, QuerySet

from accounts.models import User
from adventures.access import may_read_secrets
from adventures.models import Adventure, NameChoice, World
from adventures.sharing.viewers import Viewer, find_main_player
from exchange.archives import redaction
from exchange.archives.file_format import ARCHIVE_FORMAT, Table, encode_value, write_tables
from exchange.archives.tables import (
    MODELS,
    VERSION,
    get_fields,
    get_links,
    is_forward_link,
    name_table,
)
from memory import upkeep
from memory.models import Mention
from turns.models import Job, Provenance

SUFFIX = ".hearsay"
FETCH_ROWS = 500


def write_archive(file: IO[bytes], subject: World | Adventure, *, maker: User | None) -> None:
    """Write the subject as it is at one moment, less what its maker may not see.

    With no maker, as at the command line, nothing is held back.
    """
    adventure = subject if isinstance(subject, Adventure) else None
    world = subject.world if isinstance(subject, Adventure) else subject
    with_secrets = maker is None or may_read_secrets(maker, world)
    viewer = Viewer.taking_copy(maker, adventure) if maker and adventure else None
    with read_snapshot():
        selection = _Selection(world, adventure, viewer, with_secrets=with_secrets)
        player = adventure and find_main_player(adventure, maker)
        mending = Job.objects.filter(adventure=adventure, kind=upkeep.MEND)
        header = {
            "format": ARCHIVE_FORMAT,
            "version": VERSION,
            "with_secrets": with_secrets,
            "mended": with_secrets and not mending.exists(),
            "has_claims": True,
            "player": player and player.pk,
        }
        write_tables(file, header, selection.read_tables())


class _Selection:
    """The rows of one archive. A row stays out if it needs a row that does."""

    def __init__(
        self,
        world: World | None,
        adventure: Adventure | None,
        viewer: Viewer | None,
        *,
        with_secrets: bool,
    ) -> None:
        self.roots: dict[type[Model], Any] = {World: world, Adventure: adventure}
        self.viewer, self.with_secrets = viewer, with_secrets
        self.ids: dict[type[Model], set[Any]] = defaultdict(set)
        for model in MODELS:
            self.ids[model] = self._choose_ids(model)
            if model is Provenance and adventure and not with_secrets:
                self.ids[model] -= redaction.find_secret_provenances(adventure)
            if model is NameChoice and viewer and not (viewer.is_owner or viewer.overseeing):
                self.ids[model] &= self._find_mentioned_choices()

    def read_tables(self) -> Iterator[Table]:
        for model in MODELS:
            if self.ids[model]:
                yield Table(name_table(model), list(get_fields(model)), self._read_rows(model))

    def _choose_ids(self, model: type[Model]) -> set[Any]:
        needs = [
            link
            for link in get_links(model)
            if not is_forward_link(link) and link.remote_field.on_delete is not SET_NULL
        ]
        rows = self._query(model).values_list("pk", *(link.attname for link in needs))
        return {
            pk
            for pk, *targets in rows.iterator(FETCH_ROWS)
            if all(
                target is None or target in self.ids[link.related_model]
                for link, target in zip(needs, targets, strict=True)
            )
        }

    def _find_mentioned_choices(self) -> set[int]:
        """The owner's words on a card stay out if its name does."""
        mentions = self._query(Mention).values_list("pk", "key").iterator(FETCH_ROWS)
        keys = {key for pk, key in mentions if pk in self.ids[Mention]}
        return {pk for pk, key in self._query(NameChoice).values_list("pk", "key") if key in keys}

    def _read_rows(self, model: type[Model]) -> Iterator[list[Any]]:
        rows = self._query(model).order_by("pk").values(*get_fields(model))
        for row in rows.iterator(FETCH_ROWS):
            if row[model._meta.pk.attname] not in self.ids[model]:
                continue
            for link in get_links(model):
                if row[link.attname] not in self.ids[link.related_model]:
                    row[link.attname] = None
            if not self.with_secrets:
                redaction.blank_secrets(model, row)
            if self.viewer:
                redaction.hide_other_players(model, row, self.viewer)
            yield [encode_value(value) for value in row.values()]

    def _query(self, model: type[Model]) -> QuerySet[Any]:
        # An adventure may outlive its world's deletion, which the default manager would hide.
        manager = model._base_manager if model is World else model._default_manager
        rows = manager.filter(self._find_home(model, ""))
        if self.viewer:
            rows = redaction.keep_readable_rows(rows, self.viewer)
        return rows if self.with_secrets else redaction.keep_open_rows(rows)

    def _find_home(self, model: type[Model], path: str) -> Q:
        """Return the condition that a row belongs to the world or the adventure."""
        if model in self.roots:
            root = self.roots[model]
            return Q(**{f"{path}pk__in": [root.pk] if root else []})
        links = get_links(model)
        ways = [link for link in links if link.related_model in self.roots]
        home = Q()
        for link in ways or [next(link for link in links if not link.null)]:
            home |= self._find_home(link.related_model, f"{path}{link.name}__")
        return home


@contextmanager
def read_snapshot() -> Iterator[None]:
    """Make every query in the block see the database at one moment, without holding up writers."""
    if connection.in_atomic_block:
        yield  # The caller's transaction has settled what is seen.
    elif connection.vendor == "postgresql":
        with transaction.atomic():
            _execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
            yield
    else:
        # Not atomic(), which takes SQLite's one write lock as it begins.
        _execute("BEGIN DEFERRED")
        try:
            yield
        finally:
            connection.rollback()


def _execute(sql: str) -> None:
    with connection.cursor() as cursor:
        cursor.execute(sql)
