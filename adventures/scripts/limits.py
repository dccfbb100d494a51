"""What one run of a hook may use. `docs/scripts.md` lists these for creators."""

PROCESSOR_SECONDS = 2
# The engine can't interrupt its own native code, so the process is killed after this long.
KILL_SECONDS = 2.25
MEMORY_BYTES = 64 * 2**20
STACK_BYTES = 4 * 2**20
RESULT_BYTES = 4 * 2**20
STATE_CHARACTERS = 1_000_000
CONTEXT_CHARACTERS = 1_000_000
# A page of help can be longer than any turn that a player may write.
TEXT_CHARACTERS = {"input": 20_000, "context": CONTEXT_CHARACTERS, "output": 50_000}
CARDS = 5_000
CARD_CHARACTERS = 100_000
ALL_CARDS_CHARACTERS = 4_000_000
PROPOSALS = 20
LOG_LINES = 100
LOG_LINE_CHARACTERS = 1_000
