"""Time the moderator's pages on an adventure with 100,000 memories, nearly all in one mind.

    .venv/bin/python -m benchmarks.desk [--memories N] [--database-url URL]

Pages are rendered in this process, with no network between. The memories are written in bulk and
have no vectors, so the recall tester finds them by keywords alone.
"""

import time
from collections.abc import Sequence
from http import HTTPStatus
from random import Random
from statistics import median
from typing import Any

from benchmarks.recall_rig import open_product
from benchmarks.rig import make_parser

RUNS = 3
PLAYERS = 100
WORDS_PER_MEMORY = 25
MEMORIES_PER_NOTE = 25
NOTES_PER_RUMOR = 2
VOCABULARY = [f"word{number}x" for number in range(5_000)]


def fill_adventure(size: int) -> Any:
    """Return a character who has `size` memories of chats, with notes and rumors of some."""
    from accounts.models import User
    from adventures.lifecycle import start_adventure
    from adventures.models import World
    from personas.models import Persona
    from turns.models import Player

    owner = User.objects.create_superuser(f"owner-{time.time_ns()}")
    world = World.objects.create(slug=owner.username, name="Benchmark", owner=owner)
    for name in ("Marta", "Bram"):
        Persona.objects.create(world=world, slug=name.lower(), name=name)
    adventure = start_adventure(owner, world=world)
    teller, hearer = adventure.cast
    rng = Random(0)
    for number in range(PLAYERS):
        player = Player.objects.create(adventure=adventure, external_id=f"player{number}")
        texts = [
            " ".join(["Geese", *rng.choices(VOCABULARY, k=WORDS_PER_MEMORY)])
            for _ in range(size // PLAYERS)
        ]
        memories = write_chat(teller, player, texts)
        write_notes(memories, player)
        write_rumors(memories[::NOTES_PER_RUMOR], teller, hearer)
    return teller


def insert_copies(pattern: Any, **varying: Sequence[Any]) -> list[int]:
    """Store rows that differ from `pattern` in a few columns, far quicker than `bulk_create`."""
    from django.db import connection

    fields = [field for field in pattern._meta.concrete_fields if not field.primary_key]
    fixed = {
        field.column: field.get_db_prep_save(getattr(pattern, field.attname), connection)
        for field in fields
        if field.column not in varying
    }
    rows = [(*fixed.values(), *row) for row in zip(*varying.values(), strict=True)]
    columns = ", ".join(map(connection.ops.quote_name, [*fixed, *varying]))
    marks = ", ".join(["%s"] * len(fields))
    with connection.cursor() as cursor:
        cursor.executemany(
            f"INSERT INTO {pattern._meta.db_table} ({columns}) VALUES ({marks})", rows
        )
    newest = type(pattern).objects.order_by("-pk").values_list("pk", flat=True)
    return sorted(newest[: len(rows)])


def write_chat(character: Any, player: Any, texts: list[str]) -> list[Any]:
    """Store a chat as the character remembers it, and return the memories worth a note."""
    from memory.models import Memory, Thread
    from personas.conversations import get_conversation
    from turns.models import Provenance, Turn

    talk = {"conversation": get_conversation(character, player), "audience": player.audience}
    thread = Thread.objects.create(mind=character.mind, version=1, **talk)
    said = {"mode": Turn.Mode.SAY, "speaker": str(player), "player": player}
    places = range(len(texts))
    turn_ids = insert_copies(Turn(**talk, **said), depth=places, text=texts)
    cited = insert_copies(Provenance(adventure_id=character.adventure_id), turn_id=turn_ids)
    memory = Memory(mind=character.mind, thread=thread, version=1, importance=0.3, **said)
    ids = insert_copies(memory, turn_id=turn_ids, provenance_id=cited, position=places, text=texts)
    noted = Memory.objects.filter(pk__in=ids[::MEMORIES_PER_NOTE])
    return list(noted.select_related("mind", "thread", "provenance"))


def derive_each(memories: list[Any]) -> list[tuple[Any, Any]]:
    from turns.models import Provenance, Source

    derived = Provenance.objects.bulk_create(
        Provenance(adventure_id=memory.mind.adventure_id) for memory in memories
    )
    pairs = list(zip(memories, derived, strict=True))
    Source.objects.bulk_create(
        Source(derived=each, cited=memory.provenance, revision=1) for memory, each in pairs
    )
    return pairs


def write_notes(memories: list[Any], player: Any) -> None:
    from memory.models import Note, Notebook

    filed = {"player": player, "notebook": Notebook.LONG_TERM}
    Note.objects.bulk_create(
        Note(thread=memory.thread, provenance=each, memory=memory, text=memory.text, **filed)
        for memory, each in derive_each(memories)
    )


def write_rumors(memories: list[Any], teller: Any, hearer: Any) -> None:
    from memory.models import Memory, Thread
    from personas.models import Rumor

    thread = Thread.objects.create(mind=hearer.mind, audience=memories[0].thread.audience)
    held = {"mind": hearer.mind, "thread": thread, "version": 0, "origin": Memory.Origin.RUMOR}
    retold = Memory.objects.bulk_create(
        Memory(provenance=each, position=memory.position, text=memory.text, **held)
        for memory, each in derive_each(memories)
    )
    rumors = []
    for source, memory in zip(memories, retold, strict=True):
        news = {"adventure_id": teller.adventure_id, "first_hand": source, "stage": "spent"}
        first = Rumor(character=teller, memory=source, **news)
        rumors += [first, Rumor(character=hearer, memory=memory, seed=first.seed, hops=1, **news)]
    Rumor.objects.bulk_create(rumors)


def list_pages(character: Any) -> dict[str, str]:
    desk = f"/admin/desk/{character.adventure_id}/"
    mind = f"{desk}minds/{character.mind_id}/"
    memory = character.mind.memories.earliest("pk")
    return {
        "Timeline": mind,
        "Timeline, page 1,000": f"{mind}?page=1000",
        "Timeline, a rare word": f"{mind}?search=word77x",
        "Timeline, a word in none": f"{mind}?search=unicorn",
        "Timeline, the earliest player": f"{mind}?player=player0",
        "Timeline, filters that match none": f"{mind}?validity=forgotten&min_importance=0.2",
        "Notebooks": f"{mind}notebooks/",
        "Inner life": f"{mind}inner-life/",
        "Recall tester": f"{mind}recall/?text=word77x+word78x&player=player0",
        "Who knows, a rare word": f"{desk}who-knows/?search=word77x",
        "Who knows, a word in all": f"{desk}who-knows/?search=geese",
        "Rumors": f"{desk}rumors/",
        "A rumor's path": f"{desk}memories/{memory.pk}/",
        "Preview of forgetting": f"{desk}change/?do=forget&memory={memory.pk}",
        "Turns": desk,
        "Turns, a word in none": f"{desk}?search=unicorn",
        "A turn": f"{desk}turns/{memory.turn_id}/",
        "Dashboard": "/admin/",
    }


def report(name: str, client: Any, url: str) -> None:
    """Print the processor's time too, which tells a slow page from a busy machine."""
    waits, work = [], []
    for _ in range(1 + RUNS):
        began, began_work = time.perf_counter(), time.process_time()
        if (status := client.get(url).status_code) != HTTPStatus.OK:
            raise SystemExit(f"{url} answered {status}.")
        waits.append((time.perf_counter() - began) * 1000)
        work.append((time.process_time() - began_work) * 1000)
    print(
        f"{name:<36} median {median(waits[1:]):4.0f} ms, processor {median(work[1:]):4.0f} ms, "
        f"first {waits[0]:4.0f} ms",
        flush=True,
    )


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("--memories", type=int, default=100_000)
    arguments = parser.parse_args()
    with open_product(arguments.database_url):
        from django.conf import settings
        from django.db import transaction
        from django.test import Client

        settings.ALLOWED_HOSTS = ["testserver"]
        client = Client()
        client.get("/healthz")  # Loads the code, which no page should be charged for.
        with transaction.atomic():
            character = fill_adventure(arguments.memories)
        client.force_login(character.adventure.owner)
        for name, url in list_pages(character).items():
            report(name, client, url)


if __name__ == "__main__":
    main()
