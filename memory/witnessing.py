"""What a witness takes in of a post: no aside, no thought, and no telling that it was a lie."""

from inference.prompts import Item
from memory.classifier.labels import Label, label_post
from memory.recent_history import is_narration, is_prose
from prose.posts import Kind, cut_out, drop_unspoken, find_unspoken, split_post
from prose.quoting import quote
from turns.models import Turn

SURE_OF_LIE = 0.5


def find_witnessed(turn: Turn, *, is_narrator: bool, mind_id: int | None = None) -> str:
    """Return the words that a mind remembers of a turn. The page shows them as they were typed."""
    if turn.off_story:
        return ""
    text = turn.text if is_narrator else "\n".join(turn.list_lines(printed=False))
    text = drop_unheard(text.strip() if turn.printed_lines else text, is_narrator=is_narrator)
    if is_narrator or turn.mode == Turn.Mode.OBSERVED or is_narration(turn.mode, turn.speaker):
        return text
    if turn.mode == Turn.Mode.REPLY and turn.character and turn.character.mind_id == mind_id:
        return text  # A character knows when it has lied.
    return _drop_lies(text, is_prose=is_prose(turn.mode, turn.speaker))


def drop_unheard(text: str, *, is_narrator: bool) -> str:
    """Take out the asides and, unless it is for the narrator, the thoughts."""
    return drop_unspoken(text, [Kind.ASIDE] if is_narrator else [Kind.ASIDE, Kind.THOUGHT])


def describe_asides(action: Turn | None) -> list[Item]:
    """Return an action's asides as a direction, for the one reply to it."""
    parts = find_unspoken(action.text) if action else []
    asides = " ".join(part.text for part in parts if part.kind == Kind.ASIDE)
    note = (
        f"[Out of character, the player adds this. Nobody in the story hears it: {quote(asides)}]"
    )
    return [Item(note, "Aside")] if asides else []


def _drop_lies(text: str, *, is_prose: bool) -> str:
    """Cut prose such as "she lies" from beside the speech that it gives away."""
    parts = split_post(text, is_prose=is_prose)
    if len({part.kind for part in parts}) < 2:
        return text
    sentences = label_post(text, is_prose=is_prose, looking_for=[Label.LIE])
    lies = [each.text for each in sentences if each.chance(Label.LIE) >= SURE_OF_LIE]
    marks = [
        part._replace(start=start, end=start + len(lie))
        if lie != part.text and (start := text.find(lie, part.start, part.end)) >= 0
        else part
        for part in parts
        for lie in lies
        if part.kind == Kind.ACTION and lie in part.text
    ]
    return cut_out(text, marks)
