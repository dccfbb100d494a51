"""The product in this process, on data of its own, and a character who hears a conversation."""

import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple
from uuid import uuid4

import django

from benchmarks.rig import use_settings

DOWNLOAD_SECONDS = 600

# By a turn's text, what a model read in it: each claim's "text" and "situations".
Claims = Mapping[str, Sequence[Mapping[str, Any]]]


class Line(NamedTuple):
    speaker: str
    text: str
    at: datetime | None = None

    @property
    def spoken(self) -> str:
        return f"{self.speaker}: {self.text}"


@contextmanager
def open_product(database_url: str | None, **variables: str) -> Iterator[Path]:
    """Set Django up with the default embedders and no language model. Yield a scratch folder."""
    with tempfile.TemporaryDirectory() as folder:
        use_settings(
            DATABASE_URL=database_url or "",
            HEARSAY_DATA_DIR=folder,
            HEARSAY_UPKEEP_MODEL="none",
            **variables,
        )
        django.setup()
        from inference.embedding.choice import get_loader, get_second_loader
        from operations.database import prepare_database

        prepare_database()
        for loader in filter(None, [get_loader(), get_second_loader()]):
            if not loader.wait(DOWNLOAD_SECONDS):
                sys.exit(loader.problem or "An embedder took too long to download.")
        yield Path(folder)


def file_claims(mind: Any, claims: Claims) -> None:
    """Give the mind's memories the claims that were recorded for their words."""
    from django.db import transaction

    from memory.models import Note, Notebook
    from memory.models.notes import ClaimKind
    from memory.signals import claims_filed
    from turns.provenance import Citation, derive

    with transaction.atomic():
        notes = Note.objects.bulk_create(
            Note(
                thread_id=memory.thread_id,
                memory=memory,
                provenance=derive(
                    mind.adventure_id, [Citation(memory.provenance_id, memory.provenance.revision)]
                ),
                notebook=Notebook.EXPERIENCES,
                shelved=True,
                kind=ClaimKind.EVENT,
                by_model=True,
                text=claim["text"],
                situations="\n".join(claim.get("situations", ())),
            )
            for memory in list(mind.memories.select_related("provenance"))
            for claim in claims.get(memory.text, ())
        )
        claims_filed.send(Note, adventure_id=mind.adventure_id, notes=notes)


class Listener:
    """A character in an adventure of its own, who has observed the lines and indexed them."""

    def __init__(self, lines: Sequence[Line], claims: Claims | None = None) -> None:
        from accounts.models import User
        from adventures.lifecycle import start_adventure
        from adventures.models import World
        from memory.scope import Scope
        from personas.cast import get_character
        from personas.models import Persona
        from personas.observed_events import Event, observe
        from turns import jobs

        owner = User.objects.create_user(uuid4().hex)
        world = World.objects.create(slug=owner.username, name="Benchmark", owner=owner)
        Persona.objects.create(world=world, slug="listener", name="Listener")
        character = get_character(start_adventure(owner, world=world).pk, "listener")
        observe(character, [Event(line.speaker, line.text, at=line.at) for line in lines])
        if claims:
            file_claims(character.mind, claims)
        while job := jobs.get_due_jobs().filter(periodic=False).first():
            jobs.run(job.pk)
        if any(jobs.count_jobs(character.adventure_id).values()):
            sys.exit("Upkeep failed.")

        self.scope = Scope.in_public(character.mind)
        heard = self.scope.get_memories().order_by("pk").values_list("pk", flat=True)
        self._numbers = dict(zip(heard, range(len(lines)), strict=True))

    def rank(self, query: str, limit: int | None = None) -> list[int]:
        """Return the numbers of the lines that come back, best first."""
        from memory.recall.search import MAX_HITS, Cue, recall

        hits = recall(self.scope, Cue(query), limit=limit or MAX_HITS)
        return [self._numbers[hit.memory.id] for hit in hits]
