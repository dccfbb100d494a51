"""Reading the plain cases of take, drop and go from a Do action, in English, with no model."""

import re

from adventures.state.values import TEXT_LIMIT, Change
from prose.sentences import split_sentences

NAME_WORDS = 5
DEED_LIMIT = 10


def _any_of(phrases: str) -> str:
    return f"(?:{'|'.join(phrase.replace('_', ' ') for phrase in phrases.split())})"


def _compile(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.IGNORECASE)


_NUMBER_WORDS = "one two three four five six seven eight nine ten eleven twelve"
_NUMBERS = {word: number for number, word in enumerate(_NUMBER_WORDS.split(), 1)}
_NUMBERS |= {"a": 1, "an": 1, "another": 1, "both": 2, "a dozen": 12, "twenty": 20}
_COUNT = rf"(?:\d{{1,6}}|{'|'.join(sorted(_NUMBERS, key=len, reverse=True))})"
_DETERMINER = _any_of("the my your his her their this that these those some")

_SPEECH = _compile(r"""["“«][^"”»]*+["”»]?|(?<!\w)['‘](?:[^'’]|(?<=\w)['’](?=\w))*+['’]?""")
# What follows one of these in a sentence is not done, or not yet, or not by the player.
_UNREAL = _compile(
    r"(?:n['’]t|\b"
    + _any_of(
        "not never dont cannot no_longer without refuse decline if unless whether should would "
        "could might maybe pretend consider imagine wonder ask tell order let watch say shout"
    )
    + r")\b.*"
)
_CLAUSE_BREAK = _compile(r"[,;]|\b(?:and|then|but)\b")
_SUBJECT = r"(?:(?:i|you|we) )?(?:(?:\w+ly|also|now|just) )?"
_TAKE = _compile(rf"{_SUBJECT}(?:take|pick up|grab|pocket) (.+)|{_SUBJECT}pick (.+?) up\b.*")
_DROP = _compile(rf"{_SUBJECT}(?:drop|put down|discard|throw away) (.+)|{_SUBJECT}put (.+?) down")
_GO = _compile(
    rf"{_SUBJECT}(?:(?:go|walk|head|travel|run|ride|return)"
    r"(?: (?:back|up|down|over|out))? (?:to|into)|(?:re-?)?enter) (.+)"
)
_LISTED = _compile(rf"(?:{_COUNT}|{_DETERMINER}) .+")
_THING = _compile(
    rf"(?:(?P<all>all )(?:of )?)?(?:{_DETERMINER} )?"
    rf"(?:(?P<count>{_COUNT}) (?:more )?(?:of {_DETERMINER} )?)?(?P<name>.+)"
)
_TAIL = _compile(
    r" (?:"
    + _any_of(
        "from off out on onto in into at to with for by near beside under behind over through "
        "around about along across inside outside "
        "before after while as so because that which where lying again here there too now "
        "carefully quickly quietly slowly gently"
    )
    + r"\b|[(—–-]).*"
)
_NOT_A_NAME = _compile(
    _any_of(
        "it them him her me us you myself yourself everything something anything nothing what "
        "this that one all a off out on onto in into to up down over back away by from through "
        "with for"
    )
    + r"\b(?!-)"
)
_NOT_AN_ITEM = _compile(
    r"\b"
    + _any_of(
        "look peek glance seat breath breather cover step moment minute second while time turn "
        "break rest nap walk stroll bath shower sip swig drink gulp bite taste sniff chance risk "
        "guess aim care charge control command lead note notice stock shelter refuge flight leave "
        "place position stance stand swing shot stab hit blow damage pace speed trail scent stair "
        "path road route way left right lift elevator train bus ferry hand arm shoulder wrist "
        "knee throat offer advice hint job quest deal bet oath vow blame side watch point subject "
        "matter act guard voice gaze eye pretense curtsy anchor dead prone attention opportunity "
        "initiative action advantage heart pity offense part pulse picture photo hold apart "
        "down aside away back"
    )
    + r"s?$|^(?:care|hold|stock|advantage|control|charge|note|notice|command) of\b"
)
_NOT_A_PLACE = _compile(
    r"^(?!the |an? |my |your )"
    + _any_of(
        "sleep bed work war battle combat pieces normal sit stand see get find look check talk "
        "speak ask meet help open take grab pick fetch buy visit attack fight hide hiding eat "
        "drink rest search investigate make say tell give read wash"
    )
    + r"\b|\b"
    + _any_of(
        "code password number combination name trance rage fray fight contest conversation sleep "
        "senses work task seat door window table chair desk bed counter fire wall"
    )
    + "$|^[a-z]+ (?:the|an?|my|your|some) "
)


def strip_to_deeds(text: str) -> list[str]:
    """Return the sentences of an action without speech, questions and what is only supposed."""
    sentences = split_sentences(_SPEECH.sub(";", text))
    stated = (" ".join(sentence.split()) for sentence in sentences if "?" not in sentence)
    return [_UNREAL.sub("", sentence).rstrip(".!… ") for sentence in stated]


def find_changes(text: str) -> list[Change]:
    """Return what an action plainly takes and drops, and where it goes."""
    changes: list[Change | None] = []
    for sentence in strip_to_deeds(text):
        sign = 0
        for clause in filter(None, (each.strip(" *") for each in _CLAUSE_BREAK.split(sentence))):
            if verb := _TAKE.fullmatch(clause) or _DROP.fullmatch(clause):
                sign = 1 if verb.re is _TAKE else -1
                changes.append(_read_item(verb[1] or verb[2], sign))
            elif sign and _continues_list(clause):
                changes.append(_read_item(clause, sign))
            else:
                sign = 0
                if going := _GO.fullmatch(clause):
                    changes.append(_read_place(going[1]))
    return [change for change in changes if change][:DEED_LIMIT]


def _continues_list(clause: str) -> bool:
    """Tell "and the brass lamp" from "and the guard wakes", erring toward the second."""
    listed = _LISTED.fullmatch(clause) and _THING.fullmatch(_TAIL.sub("", clause))
    if not listed:
        return False
    words = listed["name"].split()
    counted = _read_count(listed["count"]) > 1
    return counted or not any(re.search(r"[^s]s$|ed$|ing$", word) for word in words[1:])


def _read_item(phrase: str, sign: int) -> Change | None:
    thing = _THING.fullmatch(_TAIL.sub("", phrase))
    if not thing or not _is_name(name := thing["name"]) or _NOT_AN_ITEM.search(name):
        return None
    if sign < 0 and thing["all"]:
        return Change(section="inventory", name=name)
    amount = sign * _read_count(thing["count"])
    return Change(section="inventory", name=name, value=amount, relative=True)


def _read_place(phrase: str) -> Change | None:
    place = _TAIL.sub("", phrase)
    if not _is_name(re.sub(r"(?i)^an? ", "", place)) or _NOT_A_PLACE.search(place):
        return None
    return Change(section="location", value=place)


def _read_count(count: str | None) -> int:
    return int(count) if count and count.isdecimal() else _NUMBERS.get((count or "").lower(), 1)


def _is_name(name: str) -> bool:
    fits = len(name) <= TEXT_LIMIT and len(name.split()) <= NAME_WORDS
    return fits and any(map(str.isalpha, name)) and not _NOT_A_NAME.match(name)
