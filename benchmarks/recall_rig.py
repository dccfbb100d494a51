"""The product in this process, on data of its own, and a character who hears a conversation."""

import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import NamedTuple
from uuid import uuid4

import django

from benchmarks.rig import use_settings

DOWNLOAD_SECONDS = 600


class Line(NamedTuple):
    speaker: str
    text: str
    at: datetime | None = None

    @property
    def spoken(self) -> str:
        return f"{self.speaker}: {self.text}"


@contextmanager
def open_product(database_url: str | None) -> Iterator[Path]:
    """Set Django up with the default embedder and no language model, and yield a scratch folder."""
    with tempfile.TemporaryDirectory() as folder:
        use_settings(
            DATABASE_URL=database_url or "",
            HEARSAY_DATA_DIR=folder,
            HEARSAY_UPKEEP_MODEL="none",
        )
        django.setup()
        from inference.embedding.choice import get_loader
        from operations.database import prepare_database

        prepare_database()
        if not (loader := get_loader()).wait(DOWNLOAD_SECONDS):
            sys.exit(loader.problem or "The embedder took too long to download.")
        yield Path(folder)


class Listener:
    """A character in an adventure of its own, who has observed the lines and indexed them."""

    def __init__(self, lines: Sequence[Line]) -> None:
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
        while job := jobs.get_due_jobs().filter(periodic=False).first():
            jobs.run(job.pk)
        if any(jobs.count_jobs(character.adventure_id).values()):
            sys.exit("Upkeep failed.")

        self.scope = Scope.in_public(character.mind)
        heard = self.scope.get_memories().order_by("pk").values_list("pk", flat=True)
        self._numbers = dict(zip(heard, range(len(lines)), strict=True))

    def rank(self, query: str) -> list[int]:
        """Return the numbers of the lines that come back, best first."""
        from memory.recall.search import MAX_HITS, Cue, recall

        hits = recall(self.scope, Cue(query), limit=MAX_HITS)
        return [self._numbers[hit.memory.id] for hit in hits]
