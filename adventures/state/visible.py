"""What a character can tell of a game's state: the quests, and what a player openly carries."""

from adventures.state.values import Shared, Sheet
from prose.quoting import quote, quote_name

HIDDEN_MARK = "(hidden)"


def describe_visible(shared: Shared, sheet: Sheet | None, player_name: str) -> str:
    """Return lines for a character's prompt, or "". A name that ends in the mark is left out."""
    quests = [f"{name} ({status})" for name, status in shared.quests.items() if _is_open(name)]
    carried = (sheet.inventory if sheet else {}).items()
    items = [name if n == 1 else f"{name} x{n}" for name, n in carried if _is_open(name)]
    lists = {"Quests": quests, f"You can see that {quote_name(player_name)} carries": items}
    return "\n".join(f"{label}: {quote(', '.join(each))}" for label, each in lists.items() if each)


def _is_open(name: str) -> bool:
    return not name.casefold().endswith(HIDDEN_MARK)
