"""The cost of a tick that calls no model, and of a sweep over adventures that nobody has open.

.venv/bin/python -m benchmarks.executive [--database-url URL]
"""

import statistics
import time
from collections.abc import Callable

from benchmarks.engine import SAMPLE_WORLD
from benchmarks.rig import Rig, describe_times, make_parser, open_rig

TICKS = 200
TICKS_PER_TALK = 40
SWEEPS = 300
ADVENTURE_COUNTS = (10, 1_000)


def time_ms(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return (time.perf_counter() - began) * 1000


def report_ticks(rig: Rig) -> None:
    """Tick a character of the sample world through talks, silences, reading and visits."""
    from adventures import character_ticks
    from adventures.models import Adventure
    from personas.cast import get_character

    adventure_id = rig.call("POST", "/api/v1/adventures/", {"world": SAMPLE_WORLD})["id"]
    npc = f"/api/game/v1/adventures/{adventure_id}/npcs/marta"
    rig.call("PATCH", f"/api/v1/adventures/{adventure_id}/", {"initiative": "off"})
    adventure = Adventure.objects.select_related("world").get(pk=adventure_id)

    def tick_directly() -> None:
        character_ticks.tick(
            adventure, get_character(adventure.pk, "marta"), player, elapsed_seconds=15
        )

    def tick_by_http() -> None:
        rig.call("POST", f"{npc}/tick", {"player_id": "ana", "elapsed_seconds": 15})

    for name, tick in (("A tick", tick_directly), ("A tick by HTTP", tick_by_http)):
        times = []
        for number in range(TICKS):
            if number % TICKS_PER_TALK == 0:
                rig.call(
                    "POST", f"{npc}/chat", {"player_id": "ana", "text": f"I own {number} bees."}
                )
                player = adventure.players.get(external_id="ana")
            rig.drain_upkeep(adventure_id)
            times.append(time_ms(tick))
        print(f"{name}: {describe_times(times[TICKS_PER_TALK:])} (target: under 10 ms)")


def report_sweeps() -> None:
    """Each adventure has a character in mid-talk, and a player who has since closed the page."""
    from django.db import connection, transaction
    from django.test.utils import CaptureQueriesContext
    from django.utils import timezone

    from accounts.models import User
    from adventures import character_ticks
    from adventures.models import Adventure
    from memory.models import Mind
    from personas.models import Attention, Character, Persona, Talk
    from turns.models import Conversation, Player

    owner, persona = User.objects.earliest("pk"), Persona.objects.earliest("pk")
    medians = []
    for count in ADVENTURE_COUNTS:
        with transaction.atomic():
            for _ in range(count - Attention.objects.count()):
                # In bulk, which starts no upkeep for the server to be busy with.
                [adventure] = Adventure.objects.bulk_create(
                    [Adventure(owner=owner, world=persona.world)]
                )
                mind = Mind.objects.create(adventure=adventure)
                player = Player.objects.create(adventure=adventure)
                Attention.objects.create(player=player, here_until=timezone.now())
                Talk.objects.create(
                    character=Character.objects.create(
                        adventure=adventure, persona=persona, mind=mind
                    ),
                    player=player,
                    conversation=Conversation.objects.create(adventure=adventure),
                    heard_at=time.time(),
                    met_at=time.time(),
                )
        with CaptureQueriesContext(connection) as queries:
            character_ticks.tick_attended()
        medians.append(
            statistics.median(time_ms(character_ticks.tick_attended) for _ in range(SWEEPS))
        )
        print(f"A sweep over {count:,} adventures: {len(queries)} query, {medians[-1]:.2f} ms")
    print(f"The most over the fewest: {medians[-1] / medians[0]:.2f} (target: at most 1.5)")


def main() -> None:
    with open_rig(make_parser(__doc__).parse_args().database_url) as rig:
        report_ticks(rig)
        report_sweeps()


if __name__ == "__main__":
    main()
