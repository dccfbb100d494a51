"""Time per recall beside Mem0, both in this process and with the same embedder.

    uv run --with mem0ai==2.2.1 python -m benchmarks.recall_speed [--campaign FILE] --mem0
    .venv/bin/python -m benchmarks.recall_speed [--campaign FILE] [--database-url URL]

Mem0 is laid over the project's environment for the one run, because it needs older packages than
the lock has. It stores turns as they are (`infer=False`), which skips its fact extraction.
"""

import os
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import islice, pairwise
from pathlib import Path

import psutil

from benchmarks.recall_rig import Line, Listener, open_product
from benchmarks.rig import BYTES_PER_MB, describe_times, make_parser, read_lines

HITS = 20
QUERIES = 200
WARM_UP_QUERIES = 10
SHORTEST_QUERY, LONGEST_QUERY = 20, 200
TURNS_IN_PROMPT = 60

# Takes the line before the query, and the query.
Searcher = Callable[[str, str], object]


def prepare_hearsay(lines: Sequence[Line]) -> dict[str, Searcher]:
    from memory.recall.search import Cue, recall

    scope = Listener(lines).scope
    before = {scope.get_threads().get().pk: len(lines) - TURNS_IN_PROMPT}
    return {
        "Hearsay": lambda _, query: recall(scope, Cue(query), limit=HITS),
        "Hearsay, for a prompt": lambda context, query: recall(
            scope, Cue(query, context), limit=HITS, before=before, for_prompt=True
        ),
    }


def prepare_mem0(lines: Sequence[Line], folder: Path) -> Searcher:
    os.environ.update(MEM0_TELEMETRY="False", MEM0_DIR=str(folder))
    from mem0 import Memory

    from inference.embedding.choice import get_ready_embedder

    embed = get_ready_embedder().embed
    unused = {"api_key": "unused", "openai_base_url": "http://127.0.0.1:9"}
    store = {
        "path": str(folder / "qdrant"),
        "on_disk": True,
        "embedding_model_dims": len(embed("a")),
    }
    memory = Memory.from_config(
        {
            "llm": {"provider": "openai", "config": unused},
            "embedder": {"provider": "openai", "config": unused},
            "vector_store": {"provider": "qdrant", "config": store},
            "history_db_path": str(folder / "history.db"),
        }
    )
    memory.embedding_model.embed = lambda text, *_: embed(text).tolist()
    memory.embedding_model.embed_batch = lambda texts, *_: [embed(each).tolist() for each in texts]
    for line in lines:
        memory.add(line.spoken, user_id="player", infer=False)
    return lambda _, query: memory.search(query, filters={"user_id": "player"}, top_k=HITS)


def report(searchers: dict[str, Searcher], queries: Sequence[str]) -> None:
    from inference.embedding.choice import get_loader, get_second_loader

    loaders = list(filter(None, [get_loader(), get_second_loader()]))
    times = defaultdict(list)
    # They take turns, so that the machine's moods fall on all of them alike.
    for context, query in pairwise(queries):
        for name, search in searchers.items():
            for loader in loaders:
                loader.embedder.embed.cache_clear()  # Each pays to embed the query.
            began = time.perf_counter()
            search(context, query)
            times[name].append((time.perf_counter() - began) * 1000)
    for name, each in times.items():
        print(f"{name:<36} {describe_times(each[WARM_UP_QUERIES:])}, first {each[0]:.0f} ms")


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("--turns", type=int, nargs="+", default=[700, 10_000])
    parser.add_argument("--mem0", action="store_true", help="time Mem0 too")
    arguments = parser.parse_args()
    lines = [Line(*each) for each in islice(read_lines(arguments.campaign), max(arguments.turns))]
    texts = [line.text for line in reversed(lines)]
    queries = [text for text in texts if SHORTEST_QUERY <= len(text) <= LONGEST_QUERY]
    searchers = {}
    with open_product(arguments.database_url) as folder:
        for size in arguments.turns:
            own = prepare_hearsay(lines[:size])
            if arguments.mem0:
                own["Mem0"] = prepare_mem0(lines[:size], folder / f"mem0-{size}")
            searchers |= {f"{size:>7,} turns, {name}": search for name, search in own.items()}
        report(searchers, queries[: 1 + WARM_UP_QUERIES + QUERIES])
        print(f"Resident memory: {psutil.Process().memory_info().rss / BYTES_PER_MB:.0f} MB")


if __name__ == "__main__":
    main()
