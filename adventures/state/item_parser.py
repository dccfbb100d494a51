"""Parse the items in a take or drop action, skipping people, routes and figures of speech."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from itertools import zip_longest

from adventures.state import nouns
from adventures.state.nouns import find_head
from adventures.state.phrases import (
    COUNT,
    DETERMINER,
    compile_rule,
    is_name,
    names_a_person,
    read_count,
    split_tail,
)
from adventures.state.values import Change

_OWN = ("my", "your", "our")
_DEFINITE = ("the", "this", "that", "these", "those")
_NO_THINGS = (nouns.PEOPLE, nouns.BODY, nouns.WAYS, nouns.FIGURES, nouns.PLACES, nouns.LANDMARKS)
_THING = compile_rule(
    rf"(?:(?P<all>all )(?:of )?)?(?:(?P<first>{DETERMINER}) )?"
    rf"(?:(?P<count>{COUNT}) (?:more )?(?:of )?(?:(?P<second>{DETERMINER}) )?)?(?P<name>.+)"
)
_SOURCE = compile_rule(r"(?:\w+ )?(?:from|off|out of) \w")
# The thing was the player's already, or is only moved about, or is someone to hold on to.
_NO_GAIN = compile_rule(
    rf"(?:\w+ )?(?:from|off(?: of)?|out of) (?:\w+ )?(?:{'|'.join(_OWN)}) (?!friend|\w+['’]s)"
    r"|(?:out|off|down|in|up|on)$|apart|aside|as (?:an?|my) (?:sign|yes|no|cue|hint|insult)"
    rf"|(?:back |over |up |down )?to (?:(?:{DETERMINER}|him|them)\b|(?-i:[A-Z]))"
    r"|by (?:surprise|storm|force$)|for granted|into (?:account|consideration)"
    r"|for a (?:walk|ride|spin)|out of its "
)
_NO_LOSS = compile_rule(rf"(?:back |down )?in(?:to|side)? (?:{'|'.join(_OWN)}) ")
_GRIP = compile_rule(rf"by {DETERMINER} (\w+)")
_LOOKALIKE = compile_rule(
    r"\b(?:first|second|third|next|last|night) watch$"
    r"|\b(?:left|right|(?:nor|sou)th|east|west)\S* (?:fork|branch)$"
)
# After one of these, "stick", "pack" and "ring" are verbs.
_AFTER_A_VERB = compile_rule(r"(?:around|at|away|back|for|up)\b")
_VERB_ENDING = compile_rule(r"(?:[^s]s|ed|ing)$")


@dataclass(frozen=True)
class Thing:
    """A noun phrase, such as "two of my coins from the purse", taken apart."""

    name: str
    determiner: str
    count: str
    is_all: bool
    tail: str

    @property
    def is_bare(self) -> bool:
        return not (self.determiner or self.count or self.is_all)

    @property
    def is_known(self) -> bool:
        last = self.name.split()[-1]
        return find_head(self.name) in nouns.THINGS or last in nouns.THINGS


def find_items(
    verb: str, phrases: list[str], *, drops: bool, people: Collection[str]
) -> list[Change]:
    """Return what a verb does to the things listed after it."""
    things = [thing for phrase in phrases if (thing := _parse(phrase))]
    changes = []
    for listed in things:
        # In "my sword and shield from the rack", both are mine and both come from the rack.
        determiner = things[0].determiner if listed.is_bare else listed.determiner
        thing = replace(listed, determiner=determiner, tail=listed.tail or things[-1].tail)
        if _is_item(verb, thing, people):
            changes.append(_drop(thing) if drops else _take(verb, thing))
    return [change for change in changes if change]


def find_rest_of_list(clauses: list[str]) -> list[str]:
    """Return the first clauses, as far as they only name more things."""
    listed = []
    for clause, following in zip_longest(clauses, clauses[1:], fillvalue=""):
        # A word that the rules don't know is a thing if it stands between things.
        is_between = clause.isalpha() and following in nouns.THINGS
        if not (is_between or _continues_list(clause)):
            break
        listed.append(clause)
    return listed


def _continues_list(clause: str) -> bool:
    """Tell "and the lamp" or "and shield" from "and the guard wakes" or "and run"."""
    thing = _parse(clause)
    if thing is None:
        return False
    *before, head = thing.name.split(" of ")[0].split()
    is_described = all(word in nouns.QUALITIES or word.endswith("ed") for word in before)
    if thing.is_bare:
        is_noun = (thing.is_known or clause == "note") and not _AFTER_A_VERB.match(thing.tail)
        return is_described and is_noun
    may_be_verb = bool(before and _VERB_ENDING.search(head))
    if thing.is_known or head in nouns.THINGS_OR_FIGURES:
        return is_described or not may_be_verb or read_count(thing.count) > 1
    return (is_described and not may_be_verb) or read_count(thing.count) > 1


def _parse(phrase: str) -> Thing | None:
    words, tail = split_tail(phrase)
    parts = _THING.fullmatch(words)
    if not parts or not is_name(parts["name"]):
        return None
    determiner = (parts["second"] or parts["first"] or "").lower()
    return Thing(parts["name"], determiner, parts["count"] or "", bool(parts["all"]), tail)


def _is_item(verb: str, thing: Thing, people: Collection[str]) -> bool:
    head, phrase = find_head(thing.name), f"{thing.determiner} {thing.name}".strip()
    if _LOOKALIKE.search(phrase) or names_a_person(phrase, people):
        return False
    if head in nouns.THINGS_OR_FIGURES:
        is_pointed_at = thing.determiner or (_SOURCE.match(thing.tail) and head != "drink")
        return verb != "take" or bool(is_pointed_at)
    return head in nouns.THINGS or not any(head in kind for kind in _NO_THINGS)


def _take(verb: str, thing: Thing) -> Change | None:
    is_own, amount = thing.determiner in _OWN, read_count(thing.count)
    grip = _GRIP.match(thing.tail)
    if not amount or _NO_GAIN.match(thing.tail) or (grip and grip[1] in nouns.BODY):
        return None
    if not thing.is_known and find_head(thing.name) not in nouns.THINGS_OR_FIGURES:
        is_proper = thing.is_bare and thing.name.split()[-1].istitle()
        # "Take a ...", "take his ..." and a bare "take ..." begin more idioms than a list can hold.
        is_open = verb == "take" and thing.determiner not in _DEFINITE and amount == 1
        if (is_proper or is_open) and not _SOURCE.match(thing.tail):
            return None
    return Change(
        section="inventory", name=thing.name, value=amount, relative=True, unless_held=is_own
    )


def _drop(thing: Thing) -> Change | None:
    if _NO_LOSS.match(thing.tail):
        return None
    if thing.is_all:
        return Change(section="inventory", name=thing.name)
    amount = -read_count(thing.count)
    return Change(section="inventory", name=thing.name, value=amount, relative=True)
