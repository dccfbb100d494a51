"""How long a SillyTavern chat takes from its file to the first reply, beside a running server.

python -m benchmarks.chat_import [--messages 10000] [--upkeep]
"""

import json
import resource
import time
from collections.abc import Iterator
from io import BytesIO
from itertools import islice

from benchmarks.rig import make_parser, open_rig, read_lines

LINES_PER_REPLY = 4
# One reply in this many has a second swipe.
SWIPED_EVERY = 10
KILOBYTES_PER_MB = 1_000


def write_chat(texts: Iterator[str], messages: int) -> bytes:
    lines = [{"user_name": "Ash", "character_name": "Birch", "chat_metadata": {}}]
    for number in range(messages):
        is_user = number % 2 == 1
        text = " ".join(islice(texts, 1 if is_user else LINES_PER_REPLY))
        message = {"name": "Ash" if is_user else "Birch", "is_user": is_user, "mes": text}
        message |= {"send_date": "June 19, 2023 2:20pm", "extra": {"token_count": len(text) // 4}}
        if number % (2 * SWIPED_EVERY) == 0:
            message |= {"swipes": [next(texts), text], "swipe_id": 1}
        lines.append(message)
    return "\n".join(map(json.dumps, lines)).encode()


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("--messages", type=int, default=10_000)
    parser.add_argument("--upkeep", action="store_true", help="also wait for the summaries")
    arguments = parser.parse_args()
    content = write_chat((text for _, text in read_lines(arguments.campaign)), arguments.messages)

    with open_rig(arguments.database_url) as rig:
        from accounts.models import User
        from exchange.bundles import ImportOptions
        from exchange.importing import import_uploads
        from exchange.uploads import Upload

        rig.call("GET", "/api/v1/worlds/")  # Makes the account, and warms the server up.
        began, processor = time.perf_counter(), time.process_time()
        order = ImportOptions(User.objects.get())
        [outcome] = import_uploads([Upload("chat.jsonl", BytesIO(content))], order)
        imported, processor = time.perf_counter() - began, time.process_time() - processor
        assert outcome.adventure, outcome.error
        path = f"/api/game/v1/adventures/{outcome.adventure.pk}/npcs/birch/chat"
        question = {"player_id": "Ash", "text": "Do you remember me?"}
        reply_ms = rig.time_reply(path, question, "Of course.")
        peak_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / KILOBYTES_PER_MB
        print(
            f"{outcome.turns:,} messages, {len(content) / 1e6:.1f} MB: "
            f"imported in {imported:.1f} s ({processor:.1f} s of processor, "
            f"peak {peak_mb:.0f} MB), first reply {reply_ms / 1000:.1f} s later"
        )
        if arguments.upkeep:
            rig.drain_upkeep(str(outcome.adventure.pk))
            print(f"Summaries and notebooks after {time.perf_counter() - began:.0f} s")


if __name__ == "__main__":
    main()
