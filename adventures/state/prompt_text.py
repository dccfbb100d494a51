"""Write the game state as text for the narrator's prompt."""

from collections.abc import Iterable, Mapping

from adventures.models import Adventure, Step
from adventures.play.model_settings import CONTEXT_TOKENS
from adventures.state import selectors
from adventures.state.definition import Definition, Entry
from adventures.state.dice import Roll
from adventures.state.reply_tags import TAG_TOKENS
from adventures.state.rules import show_value
from adventures.state.values import Shared, Sheet, Value
from inference.tokens import count_tokens
from prose.quoting import quote, quote_name
from turns.models import Player, Turn

DESCRIBED_PLAYERS = 8
OTHER_PLAYERS_SHARE = 0.1
SHORT_REPLY_TOKENS = 400
WORDS_PER_TOKEN = 0.7
ASK_FOR_CHANGES = (
    "If the game state changes, end your reply with just the changes (amounts are +/-): "
    '<state>{"inventory":{"rope":-1},"stats":{"hp":2},"location":"X",'
    '"quests":{"Y":"active|done|failed"}}</state>'
)


def describe_state(
    adventure: Adventure,
    action: Turn,
    shared: Shared,
    players: list[Player],
    *,
    ask_for_changes: bool,
    context_tokens: int = CONTEXT_TOKENS,
) -> str:
    """Return the shared state, the players' sheets and what came of the action, or ""."""
    lines = [
        *describe_sheets_and_shared(adventure, action, shared, players, context_tokens),
        describe_outcome(action, ask_for_changes=ask_for_changes),
        describe_state_tag(adventure) if ask_for_changes else "",
    ]
    return "\n".join(filter(None, lines))


def describe_sheets_and_shared(
    adventure: Adventure, action: Turn, shared: Shared, players: list[Player], context_tokens: int
) -> tuple[str, str]:
    """Return who a lone player is, which seldom changes, and then the rest of the state."""
    definition = selectors.get_definition(adventure)
    lasting: list[str] = []
    if len(players) == 1:
        seen = selectors.get_own_view(adventure, players[0].pk, shared)
        shared, sheet = seen.shared, seen.sheet
    changing = [
        _label("Location", [shared.location]),
        _label("Quests", [f"{name} ({status})" for name, status in shared.quests.items()]),
        _label("Fields", _list_values(shared.fields, definition.fields)),
    ]
    if len(players) == 1:
        lasting = [_label("Name", [selectors.get_name(players[0], sheet)]), *_describe_role(sheet)]
        changing += _describe_condition(sheet, definition)
    else:
        changing += _describe_players(adventure, action, players, definition, context_tokens)
    return "\n".join(filter(None, lasting)), "\n".join(filter(None, changing))


def describe_state_tag(adventure: Adventure) -> str:
    """Return how the narrator is to report a change of state."""
    lines = [_ask_for_changes(adventure.response_tokens)]
    if fields := selectors.get_definition(adventure).fields:
        lines.append('Set a field with "fields":{"Z":value}.')
        lines += [f"{name} is {'|'.join(f.choices)}" for name, f in fields.items() if f.choices]
    return "\n".join(lines)


def _ask_for_changes(response_tokens: int | None) -> str:
    """A length that the player set is a hard limit, so a short one must leave room for the tag."""
    if response_tokens is None or response_tokens > SHORT_REPLY_TOKENS:
        return ASK_FOR_CHANGES
    story_tokens = max(response_tokens - TAG_TOKENS, response_tokens // 2)
    return f"{ASK_FOR_CHANGES}\nTell the story in under {story_tokens * WORDS_PER_TOKEN:.0f} words."


def _describe_players(
    adventure: Adventure,
    action: Turn,
    players: list[Player],
    definition: Definition,
    context_tokens: int,
) -> list[str]:
    """Describe the acting player's sheet in full, and each other player's if it still fits."""
    acting_first = sorted(players, key=lambda player: player.pk != action.player_id)
    sheets = selectors.list_sheets(adventure, acting_first[:DESCRIBED_PLAYERS])
    # The other players' room grows with the context, so that a small one is never overrun.
    lines, room = [], context_tokens * OTHER_PLAYERS_SHARE
    for player, sheet in sheets:
        name = quote_name(selectors.get_name(player, sheet) or player)
        details = ". ".join([*_describe_role(sheet), *_describe_condition(sheet, definition)])
        if player.pk == action.player_id:
            lines.append(f"{name} (acting). {details}".strip())
        elif (room := room - count_tokens(f"{name}. {details}")) >= 0:
            lines.append(f"{name}. {details}".strip())
    return lines


def _describe_role(sheet: Sheet) -> list[str]:
    skills = [f"{name} {bonus:+}" for name, bonus in sheet.skills.items()]
    return list(filter(None, [_label("Class", [sheet.class_]), _label("Skills", skills)]))


def _describe_condition(sheet: Sheet, definition: Definition) -> list[str]:
    items = [name if count == 1 else f"{name} x{count}" for name, count in sheet.inventory.items()]
    lines = [
        _label("Stats", _list_values(sheet.stats, definition.stats)),
        _label("Inventory", items),
        _label("Fields", _list_values(sheet.fields, definition.fields)),
    ]
    return list(filter(None, lines))


def describe_outcome(action: Turn, *, ask_for_changes: bool) -> str:
    """Return the changes and the roll that the action caused, or ""."""
    step = action.mode == Turn.Mode.DO and Step.objects.filter(turn=action, manual=False).first()
    if not step:
        return ""
    counted = [outcome["text"] for outcome in step.outcomes if not outcome["rejected"]]
    label = "Already counted (reverse what fails)" if ask_for_changes else "Just now"
    lines = [
        _label(label, counted),
        _label("Not possible", [each["text"] for each in step.outcomes if each["rejected"]]),
        f"{Roll.model_validate(step.roll)}. Narrate that result." if step.roll else "",
    ]
    return "\n".join(filter(None, lines))


def _list_values(values: Mapping[str, Value], defined: Mapping[str, Entry]) -> list[str]:
    return [
        f"{name} {show_value(value)}{_describe_bounds(defined.get(name))}"
        for name, value in values.items()
    ]


def _describe_bounds(entry: Entry | None) -> str:
    if entry is None or entry.max is None:
        return ""
    return f" ({entry.min} to {entry.max})" if entry.min else f"/{entry.max}"


def _label(label: str, entries: Iterable[str]) -> str:
    listed = quote(", ".join(entries))
    return listed and f"{label}: {listed}"
