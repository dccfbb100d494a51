"""Detect "remember this" and "forget that" in what a player says."""

from dataclasses import dataclass, replace

import regex

from memory.recall.terms import COMMON_WORDS, find_keywords
from prose.sentences import split_sentences

# In one message.
MOST_ORDERS = 10

_SOFTENER = (
    r"(?:please|pls|just|now|oh|and|but|so|also|actually|wait|no|ok(?:ay)?|hey|well|sorry|oops"
    r"|um+|hm+|listen|kindly|(?:always|do)(?= remember)|never ?mind|on second thoughts?|by the way"
    r"|you know what|one more thing|plz|nvm|do me a favou?r|maybe|then)\b[\s,:.…—-]*+"
)
_REQUEST = (
    r"(?:(?P<asks>(?:can|could|will|would) (?:you|we))|I(?: want| need|'d like| would like) you to"
    r"|you (?:must|should|have to|need to|can(?= forget))|(?:try|promise(?: me)?) (?:to|you'll)"
    r"|(?:be|make) sure (?:to|you)|let'?s|(?:you(?:'d| had) )?(?:better|best)(?: to| you)?) "
)
# With no comma, a word before "forget" is a name only if it can't be the one who forgets.
_BARE_NAME = (
    rf"(?!(?:{'|'.join(sorted(COMMON_WORDS))}|never|not|(?:can|don|won|couldn|didn)n?o?t|ever|often"
    r"|may|must|people|folk|(?:wo)?men|children|\w+ly|\w+[^ui]s)\b)\w++ (?=(?:please )?forget)"
)
# Someone may be addressed by name first, but "Tom said, forget that" only reports.
_NAME = rf"(?:(?-i:\p{{Lu}}[\w'-]*+ \p{{Lu}})?[\w'-]++, |{_BARE_NAME})"
_LEAD = rf"(?:{_SOFTENER}){{0,4}}(?:{_NAME})??(?:{_SOFTENER}){{0,3}}(?:{_REQUEST})?(?:{_SOFTENER})?"
_UNSAID = (
    r"(?:I (?:never (?:said|told you)|didn't (?:say|tell you))|you (?:never heard|didn't hear))"
)
_UNSAID_IT = rf"{_UNSAID} (?:that|this|it|anything)"
_ORDER = regex.compile(
    rf"(?i){_LEAD}(?:(?P<remember>remember|memori[sz]e|(?:don't|do not|never)(?: you)?(?: ever)? "
    r"forget|(?:keep|bear)(?: th(?:is|at))? in mind|(?:make|take) (?:a )?note(?: of)?)"
    rf"|(?P<verb>forget|scratch(?= that\b)|disregard|ignore(?= (?:what I|my last))"
    rf"|pretend(?= {_UNSAID_IT}(?:\W*$|,))))\b(?P<object>.*)"
)
# "I hate eels, remember that."
_AFTERTHOUGHT = regex.compile(r"(?i)(?:[,;]| ?[—–]| -) ?(?=(?:\w+ ){0,3}(?:remember|forget)\b)")
# What comes before an afterthought, and makes it a report or a wish for some later day.
_NOT_NOW = regex.compile(
    r'(?i)["“]|\b(?:sa(?:id|ys?)|told \w+|(?<!I(?:\'m| am| was| have|\'ve)? )\w+ed)$'
    r"|^(?:if|when|once|after) (?:I|we) (?!said|told)"
)
_COURTESY = regex.compile(
    r"(?i)(?:,? (?:(?P<tag>please|pls|plz|ok(?:ay)?|alright)|for me|thanks|thank you|for good"
    r"|forever|for later|(?:right |for )?now(?<!just now)|lol|lmao|(?:ha){2,}|then"
    r"|entirely|completely)"
    r"|, (?:(?P<tag>(?:will|would|won't|can|could) you|yeah|yes)|(?-i:\p{Lu}\w+))){1,3}$"
)
_SAID = (
    r"(?:I(?:'ve| have)?(?: just| ever)? (?:said|told you|mentioned|shared|asked)(?: to you)?"
    r"|you(?: just| ever)? heard)(?: earlier| before| just now| yesterday)?"
)
_ANYTHING = r"(?:what(?:ever)?|everything|anything|all|the (?:last )?things?)(?: that)?"
_IT = r"(?:(?:all|any) (?:of )?)?(?:that|this|it)"
# Where the command ends, and the message goes on.
_GOES_ON = (
    r"(?:[,;] | ?[—–] ?| - | (?:and|but|then) (?=(?:let'?s|let|please|just|then|never|don't|I|we"
    r"|pour|bring|give|get|tell|show|remember|have|come|go|move)\b))"
)
_POINTS_BACK = regex.compile(
    r"(?i)(?:(?:about |all (?:of |about )?)?th(?:at|is)(?: last)?(?: one| part| bit| thing)?"
    rf"|(?:about )?{_ANYTHING} {_SAID}(?: about {_IT})?|{_UNSAID_IT}"
    r"|(?:my|that|the) last (?:message|words|sentence|part|bit|thing)"
    rf"|(?:that )?{_SAID} (?:{_IT}|anything)(?: about {_IT})?)"
    rf"(?:$|(?:{_GOES_ON}| (?=and |but )| (?=(?-i:\p{{Lu}}\w+)$))(?P<rest>.+))"
)
_TOLD_ABOUT = regex.compile(
    rf"(?i)(?:about )?(?:{_ANYTHING} {_SAID} (?:about|of|regarding|on)"
    r"|(?:everything|anything|all|the (?:part|bit|thing)) about"
    rf"|(?:that )?{_SAID}(?: anything)?(?: about| that)?"
    r"|(?P<bare>that(?= (?:I|my|we|our|(?:\w+ ){1,3}(?:is|was|are|has))\b)|(?=(?:my|where I|I)\b)))"
    r" ?(?!my (?:troubles|worries|cares|woes|sorrows|manners|own head)\b)"
    rf"(?P<subject>.+?)(?:{_GOES_ON}(?P<rest>.+))?"
)
_VAGUE = regex.compile(
    rf"(?i)(?:(?:about )?it|about (?P<subject>.+?)|(?P<subject>the .+?))(?:{_GOES_ON}(?P<rest>.+))?"
)
_POLITE = regex.compile(r"(?i)\b(?:please|pls|plz|(?:can|could) you|you to)\b")
_REMINISCES = regex.compile(
    r"(?i)(?:when|how|what|who|where|why|me|us|the (?:time|day|night))\b[^:]*$"
)
_INTRODUCES = regex.compile(
    r"(?i)^(?:(?:this|that|one thing|something)(?: for me)? ?[:,—–-]|that\b|about\b) ?"
)
_ANNOUNCES = regex.compile(r"(?i)something|one thing|this|the following")
_DECORATION = regex.compile(
    r"\*[^*]*+\*|[\p{Extended_Pictographic}\p{Emoji_Modifier}\ufe0f\u200d]|(?<= )[:;]-?[)(DPp]$"
)
_STOPS = " .!?…:~"

_NOISES = """actually ah alright anyway bye cool dammit damn dear er fine god gods good goodbye got
    great haha heavens hello hey hi hm hmm lmao lol nah nice no nope nvm oh ok okay omg oops please
    pls really right shit sure thank thanks ugh uh um wait well whoops wow yeah yep yes"""
_LEAD_UPS = "carefully closely important listen look need one something thing things want"
_EXCUSES = """apologies apologize bad blurted didn't drunk dumb foolish idiot isn't joke joking
    kidding lie lied lying mean meant mind misspoke mistake never nevermind nonsense not nothing
    rambling regret rude said say saying second shouldn't silly slipped sorry spoke stupid talk
    talking thinking thought thoughts tipsy tired told true wasn't wish wrong"""
_PLEAS = """anybody anyone anything between can't don't else ever hear heard keep know nobody
    promise quiet secret soul stays swear tell trust understand won't word"""
_FILLER = frozenset(f"{_NOISES} {_LEAD_UPS} {_EXCUSES} {_PLEAS}".split())
_SET_EXCUSE = regex.compile(
    r"(?i)\b(?:too much to drink|one too many|been drinking|the \w+ talking|take (?:that|it) back"
    r"|slip of the tongue|out loud|came over me|got into me|long (?:day|night))\b"
)
_COMMENT = regex.compile(r"(?i)\W*(?:\w+, )?that (?:was|sounded|came)\b\D*")
_NAME_LIKE_A_VERB = regex.compile(r"\bWill\b(?! \w)")


@dataclass(frozen=True)
class ParsedCommand:
    forgets: bool
    # What it names. Empty for "that": the last thing told.
    subject: str
    # What else the message says, on either side.
    before: str = ""
    after: str = ""
    # It may refer to what follows, as "remember this" does.
    points_ahead: bool = False


def find_commands(text: str) -> list[ParsedCommand]:
    """Return every command to forget or remember in the text."""
    sentences = split_sentences(text)
    orders: list[ParsedCommand] = []
    for number, sentence in enumerate(sentences):
        plain = " ".join(_DECORATION.sub("", sentence).replace("’", "'").split())
        # A message that is one quotation is the player's own speech.
        if len(sentences) == 1 and regex.fullmatch(r'["“][^"“”]+["”]', plain):
            return find_commands(plain[1:-1])
        if order := _read_sentence(plain):
            before = "\n".join([*sentences[:number], order.before]).strip()
            after = "\n".join([order.after, *sentences[number + 1 :]]).strip()
            orders.append(replace(order, before="" if plain[-1] == ":" else before, after=after))
        if len(orders) == MOST_ORDERS:
            break
    return orders


def find_command(text: str) -> ParsedCommand | None:
    """Return the text's first command to forget, or else its first to remember."""
    return max(find_commands(text), key=lambda order: order.forgets, default=None)


def tells_something(text: str) -> bool:
    """Say whether there is more to the text than small talk or a bare command."""
    for sentence in split_sentences(text):
        order = find_command(sentence)
        if not is_small_talk(
            f"{order.before} {order.subject} {order.after}" if order else sentence
        ):
            return True
    return False


def _read_sentence(sentence: str) -> ParsedCommand | None:
    if order := _read_clause(sentence):
        return order
    *lead, last = _AFTERTHOUGHT.split(sentence)
    before = ", ".join(lead)
    if not before or _NOT_NOW.search(before):
        return None
    order = _read_clause(last)
    return order and replace(order, before=before)


def _read_clause(clause: str) -> ParsedCommand | None:
    if not (match := _ORDER.fullmatch(clause.rstrip(_STOPS))):
        return None
    courtesy = _COURTESY.search(match["object"])
    wanted = _COURTESY.sub("", match["object"]).strip(" ,:—–-")
    asks, is_polite = bool(match["asks"]), bool(_POLITE.search(clause))
    if match["remember"]:
        order = _read_remembering(wanted, asks=asks, introduces=clause.endswith(":"))
    else:
        order = _read_forgetting(wanted, asks=asks, is_polite=is_polite)
    # "Forget that?" only wonders, unless the question is a request or belongs to what follows.
    is_request = asks or (courtesy and courtesy["tag"]) or (order and " " in order.after)
    return order if is_request or not clause.rstrip("!").endswith("?") else None


def _read_forgetting(wanted: str, *, asks: bool, is_polite: bool) -> ParsedCommand | None:
    if back := _POINTS_BACK.match(wanted):
        return ParsedCommand(True, "", after=back["rest"] or "")
    named = _TOLD_ABOUT.fullmatch(wanted)
    if named and named["bare"] is not None and asks and not is_polite:
        return None  # "Will you forget my name?"
    # "Forget it" and "forget about the guard" mean never mind, unless they are asked as a favor.
    if named := named or (_VAGUE.fullmatch(wanted) if asks or is_polite else None):
        return ParsedCommand(True, named["subject"] or "", after=named["rest"] or "")
    return None


def _read_remembering(wanted: str, *, asks: bool, introduces: bool) -> ParsedCommand | None:
    if introduces or _ANNOUNCES.fullmatch(wanted):
        return ParsedCommand(False, "", points_ahead=True)
    back = _POINTS_BACK.match(wanted)
    if wanted.lower() in ("", "it") or (back and not back["rest"]):
        return ParsedCommand(False, "")
    if _REMINISCES.match(wanted) or (asks and not _INTRODUCES.match(wanted)):
        return None
    return ParsedCommand(False, _INTRODUCES.sub("", wanted))


def is_small_talk(text: str) -> bool:
    """Say whether the text is only small talk, an excuse or a plea for silence."""
    return all(map(_is_small_talk, split_sentences(text)))


def _is_small_talk(sentence: str) -> bool:
    telling = set(find_keywords(_SET_EXCUSE.sub("", sentence).replace("’", "'"))) - _FILLER
    if _COMMENT.fullmatch(sentence):
        return len(telling) <= 1  # "That was careless of me."
    return not telling and not _NAME_LIKE_A_VERB.search(sentence)
