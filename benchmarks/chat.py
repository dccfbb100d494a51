"""Engine time for `chat` with a character that has a long past with the player.

    .venv/bin/python -m benchmarks.chat [--campaign FILE] [--database-url URL]

It is measured as in `benchmarks.engine`. The past goes in through `observe`.
"""

from itertools import islice
from uuid import uuid4

from benchmarks.rig import Rig, describe_times, make_parser, open_rig, read_lines
from turns.database import in_batches

WARM_UP_CHATS = 10
TIMED_CHATS = 100
EVENTS_AT_ONCE = 1_000


def start_with_npc(rig: Rig) -> tuple[str, str]:
    """Return a new adventure's id, and the path of its one character."""
    world = uuid4().hex
    rig.call("POST", "/api/v1/worlds/", {"slug": world, "name": "Benchmark"})
    persona = {"archetype": "innkeeper", "never_say": ["none of my business"]}
    rig.call("PUT", f"/api/game/v1/worlds/{world}/npcs/marta/persona", persona)
    adventure_id = rig.call("POST", "/api/v1/adventures/", {"world": world})["id"]
    return adventure_id, f"/api/game/v1/adventures/{adventure_id}/npcs/marta"


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("--memories", type=int, default=10_000)
    arguments = parser.parse_args()
    lines = read_lines(arguments.campaign)
    with open_rig(arguments.database_url) as rig:
        adventure_id, npc = start_with_npc(rig)
        for batch in in_batches(islice(lines, arguments.memories), EVENTS_AT_ONCE):
            events = [{"speaker": speaker, "text": text} for speaker, text in batch]
            rig.call("POST", f"{npc}/observe", {"player_id": "ana", "events": events})

        times = []
        for _ in range(WARM_UP_CHATS + TIMED_CHATS):
            rig.drain_upkeep(adventure_id)
            line = {"player_id": "ana", "text": next(lines)[1][:1_000]}
            times.append(rig.time_reply(f"{npc}/chat", line, f"Well. {next(lines)[1][:1_200]}"))
        print(
            f"{arguments.memories:,} memories: {describe_times(times[WARM_UP_CHATS:])} "
            "(target: p95 under 60 ms)"
        )


if __name__ == "__main__":
    main()
