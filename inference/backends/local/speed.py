"""How fast this machine runs the built-in model, and whether that is too slow to enjoy."""

from collections import deque

from prose.messages import fill_message

KEPT_SAMPLES = 5
# A shorter stretch says more about the overhead than about the machine.
FEWEST_TOKENS = 16
# Writing below this is slower than a person reads. Reading below this takes 20 s a turn.
SLOW_WRITING_TOKENS_PER_SECOND = 4
SLOW_READING_TOKENS_PER_SECOND = 15


class Meter:
    """Tokens a second, over the last few replies."""

    def __init__(self) -> None:
        self._samples: deque[tuple[int, float]] = deque(maxlen=KEPT_SAMPLES)

    def add(self, tokens: int, seconds: float) -> None:
        if tokens >= FEWEST_TOKENS and seconds > 0:
            self._samples.append((tokens, seconds))

    @property
    def rate(self) -> float | None:
        samples = list(self._samples)
        return sum(n for n, _ in samples) / sum(s for _, s in samples) if samples else None


def warn_of_slowness(label: str, *, reading: float | None, writing: float | None) -> str:
    """Return what to tell a player about these rates, or "" if they are good enough."""
    reads_slowly = reading is not None and reading < SLOW_READING_TOKENS_PER_SECOND
    writes_slowly = writing is not None and writing < SLOW_WRITING_TOKENS_PER_SECOND
    if not (reads_slowly or writes_slowly):
        return ""
    rates = {"reads": reading, "writes": writing}
    measured = " and ".join(f"{verb} {rate:.1f}" for verb, rate in rates.items() if rate)
    return fill_message(
        "This machine is too slow for %(label)s to be fun: it %(measured)s tokens a "
        "second, and a token is most of a word. Claude, an OpenAI-compatible server "
        "or a smaller built-in model would answer sooner.",
        label=label,
        measured=measured,
    )
