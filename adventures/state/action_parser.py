"""Parse clear cases of take, drop and go from an English Do action, without a model."""

import re
from collections.abc import Collection, Iterator

from adventures.state.destination_parser import find_destination
from adventures.state.item_parser import find_items, find_rest_of_list
from adventures.state.phrases import (
    DETERMINER,
    NUMBER_WORD,
    PREPOSITION,
    compile_rule,
    join_choices,
    split_tail,
)
from adventures.state.values import Change
from prose.sentences import split_sentences

DEED_LIMIT = 10

_SPEECH = compile_rule(r"""["“«][^"”»]*+["”»]?|(?<!\w)['‘](?:[^'’]|(?<=\w)['’](?=\w))*+['’]?""")
_SUPPOSING = join_choices(
    "refuse decline pretend consider imagine wonder ask tell order let watch say shout"
)
_MODIFIER = rf"(?!(?:and|then|but|i|we|you|{PREPOSITION})\b)[\w'’-]+ "
# What follows one of these in a sentence is not done, or not yet, or not by the player.
_HYPOTHETICAL = compile_rule(
    # In "the silver watch" the word is a noun.
    rf"(?P<noun>\b(?:an?|{DETERMINER}|\w+['’]s|take|grab|drop) (?:{_MODIFIER}){{0,2}}"
    rf"(?:watch|order)\b(?! (?:{DETERMINER}|him|them|me|us)\b))"
    r"|(?P<condition>\b(?:if|unless)\b).*"
    rf"|(?:n['’]t|\b{_SUPPOSING}|\b"
    + join_choices("not never dont cannot no_longer without whether should would could might maybe")
    + r")\b.*"
)
_CONDITIONAL = compile_rule(r"\b(?:if|unless)$")
_BREAK_IN_A_NUMBER = compile_rule(
    rf"(?<=\d),(?=\d{{3}}\b)|(?:(?<=hundred)|(?<=thousand)) and(?= {NUMBER_WORD}\b)"
)
_CLAUSE_BREAK = compile_rule(r"[,;&]|\b(?:and|then|but)\b")
_SUBJECT = r"(?:(?:i|you|we) )?(?:(?:\w+ly|also|now|just) )?"
_HANDLE = compile_rule(
    rf"{_SUBJECT}(?:(?P<take>take|pick up|grab|pocket)"
    r"|(?P<drop>drop|(?:put|set|lay|throw) down|discard|(?:throw|toss) away)) (?P<things>.+)"
)
_PARTED_VERB = compile_rule(
    r"\b(?P<verb>pick|put|set|lay|throw|toss) (?P<things>[^;]{1,120}?)(?: back)? "
    rf"(?P<particle>up|down|away)\b(?! (?:an?|{DETERMINER}) )"
)
_GO = compile_rule(
    rf"{_SUBJECT}(?P<verb>"
    + join_choices("go walk head travel journey run hurry ride drive sail fly return")
    + r"(?: (?:back|straight|up|down|over|out|outside|off|across|north|south|east|west)){0,2}"
    r" (?:to|into)|step into|(?:head|set out|set off) for"
    r"|make (?:my|your|our) way (?:back )?to|(?:re-?)?enter)"
    r" (?P<place>.+)"
)


def list_stated_actions(text: str) -> list[str]:
    """Return the sentences of an action without speech, questions and hypotheticals."""
    sentences = split_sentences(_SPEECH.sub(";", text))
    stated = (" ".join(sentence.split()) for sentence in sentences if "?" not in sentence)
    return [_HYPOTHETICAL.sub(r"\g<noun>\g<condition>", each).rstrip(".!… ") for each in stated]


def find_changes(
    text: str, *, places: Collection[str] = (), people: Collection[str] = ()
) -> list[Change]:
    """Return what an action plainly takes and drops, and where it goes.

    `places` and `people` are the names that the adventure knows.
    """
    changes: list[Change] = []
    for sentence in list_stated_actions(text):
        plain = _PARTED_VERB.sub(_join_verb, _BREAK_IN_A_NUMBER.sub("", sentence))
        changes += _read_clauses(_split_clauses(plain), places, people)
    return changes[:DEED_LIMIT]


def _read_clauses(
    clauses: list[str], places: Collection[str], people: Collection[str]
) -> Iterator[Change]:
    for position, clause in enumerate(clauses, 1):
        if deed := _HANDLE.fullmatch(clause):
            listed = [deed["things"], *find_rest_of_list(clauses[position : position + DEED_LIMIT])]
            verb = (deed["take"] or deed["drop"]).lower()
            yield from find_items(verb, listed, drops=bool(deed["drop"]), people=people)
        elif (deed := _GO.fullmatch(clause)) and (
            place := find_destination(deed["verb"], deed["place"], places=places, people=people)
        ):
            yield Change(section="location", value=place)


def _split_clauses(sentence: str) -> list[str]:
    clauses = (each.strip(" *.!") for each in _CLAUSE_BREAK.split(sentence))
    return [each for each in clauses if each and not _CONDITIONAL.search(each)]


def _join_verb(parted: re.Match[str]) -> str:
    """Reword "put the sword and shield down", but not "pick the lock and stand up"."""
    things = parted["things"]
    rest = _split_clauses(things)[1:]
    if split_tail(things)[1] or find_rest_of_list(rest) != rest:
        return parted[0]
    return f"{parted['verb']} {parted['particle']} {things}"
