"""Parse the place in a go action. A walk across the room, or any doubtful case, is no move."""

import re
from collections.abc import Collection

from adventures.state.name_matching import find_name
from adventures.state.nouns import LANDMARKS, PEOPLE, PLACES, find_head
from adventures.state.phrases import DETERMINER, compile_rule, is_name, names_a_person, split_tail
from adventures.state.values import TEXT_LIMIT

_ARTICLE = compile_rule(rf"^(?:an?|{DETERMINER}) ")
_CLOSE_BY = compile_rule(r"\b(?:over|up|across)\b")
_FAR_OFF = compile_rule(r"travel|journey|sail|fly|set (?:out|off)|enter|(?:ride|drive) to")
_COMPOUND_PLACE = compile_rule(r"(?:house|shop|yard|land|(?<!\bb)(?<!mush)(?<!g)room)s?$")
_TOWN_NAME = compile_rule(r"\w(?:burgh?|bury|dell|haven|heim|hold|port|shire|town|vale|ville)$")
_FAR_PART = compile_rule(r"^(?:depths|edge|foot|heart|outskirts|top) of (?=the )")
_THIS_ROOM = compile_rule(r"(?:the |this )(?:\w+ of the )?(?:(?:common|main|tap|crowded) ?)?room")
_IDIOM = compile_rule(r"\w\w?$|town on\b|.* of (?:my|your|his|her|their) (?:mind|memory|dreams)")
# Without an article, "go to search camp" and "go to study" tell what the player means to do.
_PURPOSE = re.compile(
    rf"(?!(?:an?|{DETERMINER}|old|north|south|east|west) )[a-z]+ |(?:study|mine|park|shop|land)$"
)


def find_destination(
    verb: str, phrase: str, *, places: Collection[str], people: Collection[str]
) -> str | None:
    """Return the place that the words after a verb of going name, if they surely name one."""
    place, _ = split_tail(phrase)
    # A known place may have a name that reads as a tail: "the Inn at the Ford".
    if known := next((each for each in (phrase, place) if find_name(each, places)), None):
        return known[:TEXT_LIMIT]
    name = _ARTICLE.sub("", place)
    if len(place) > TEXT_LIMIT or not is_name(name) or _IDIOM.match(phrase):
        return None
    if names_a_person(place, people) or _THIS_ROOM.fullmatch(place) or _PURPOSE.match(place):
        return None
    return place if _is_place(verb, name, has_article=name != place) else None


def _is_place(verb: str, name: str, *, has_article: bool) -> bool:
    head, words = find_head(_FAR_PART.sub("", name)), name.split()
    if head in PEOPLE or (words[0] in PEOPLE and not has_article):
        return False
    if head in PLACES or _COMPOUND_PLACE.search(head):
        return True
    if _CLOSE_BY.search(verb):
        return False
    if head in LANDMARKS:
        return True
    if not (words[0][0].isupper() and words[-1][0].isupper()):
        return False
    # "The Prancing Pony" and "Castle Black" are places. "Eldoria" might as well be a person.
    is_titled = len(words) > 1 and (has_article or words[0] in PLACES)
    return is_titled or bool(_FAR_OFF.match(verb) or _TOWN_NAME.search(name))
