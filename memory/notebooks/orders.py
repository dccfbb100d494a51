"""Hearing "remember this" and "forget that" in what a player says."""

from dataclasses import dataclass

import regex

from memory.recall.terms import find_keywords
from prose.sentences import split_sentences

# Words that tell nothing by themselves, such as those that lead up to taking something back.
_FILLER = frozenset(
    """actually ah anyway bad bye cool don't er fine good goodbye got great haha hello hey hi hm hmm
    important isn't joke joking kidding lie lied listen lol mean meant mind mistake never nice no
    nope not oh ok okay oops please really right said shouldn't sorry sure thank thanks told true
    um wait wasn't well whoops wrong yeah yep yes""".split()  # noqa: SIM905
)

_SOFTENER = (
    r"(?:please|pls|just|now|oh|and|but|so|also|actually|wait|no|ok(?:ay)?|hey|well|sorry|oops"
    r"|um+|hm+|listen|kindly|always|do(?= remember)|never ?mind|on second thoughts?|by the way"
    r"|you know what|one more thing)\b[\s,:.…—-]*+"
)
_REQUEST = (
    r"(?:(?P<asks>(?:can|could|will|would) you)|I(?: want| need|'d like| would like) you to"
    r"|you (?:must|should|have to|need to|can(?= forget))|(?:try|promise(?: me)?) (?:to|you'll)"
    r"|(?:be|make) sure (?:to|you)|let's) "
)
# Someone may be addressed by name first, but "Tom said, forget that" only reports.
_NAME = r"(?-i:\p{Lu}[\w'-]*+(?: \p{Lu}[\w'-]*+)?), "
_LEAD = rf"(?:{_SOFTENER}){{0,4}}(?:{_NAME})??(?:{_SOFTENER}){{0,3}}(?:{_REQUEST})?(?:{_SOFTENER})?"
_UNSAID = (
    r"(?:I (?:never (?:said|told you)|didn't (?:say|tell you))|you (?:never heard|didn't hear))"
)
_UNSAID_IT = rf"{_UNSAID} (?:that|this|it|anything)"
_ORDER = regex.compile(
    rf"(?i){_LEAD}(?:(?P<remember>remember|memori[sz]e|(?:don't|do not|never)(?: you)?(?: ever)? "
    r"forget|(?:keep|bear)(?: th(?:is|at))? in mind|(?:make|take) (?:a )?note(?: of)?)"
    rf"|(?P<verb>forget|scratch(?= that\b)|disregard|pretend(?= {_UNSAID_IT}\W*$)))\b(?P<object>.*)"
)
# "I hate eels, remember that."
_AFTERTHOUGHT = regex.compile(r"(?i)(?:[,;]| ?[—–]| -) ?(?=(?:\w+ ){0,3}(?:remember|forget)\b)")
_COURTESY = regex.compile(
    r"(?i)(?:,? (?:please|for me|ok(?:ay)?|thanks|thank you|for good|forever|for later)"
    r"|, (?:(?P<tag>will|would|won't|can|could) you|(?-i:\p{Lu}\w+))){1,3}$"
)
_SAID = (
    r"I(?:'ve| have)?(?: just| ever)? (?:said|told you|mentioned|shared|asked)(?: to you)?"
    r"(?: earlier| before| just now| yesterday)?"
)
_POINTS_BACK = regex.compile(
    rf"(?i)(?:(?:about |all (?:of |about )?)?th(?:at|is)(?: last)?(?: one| part| bit| thing)?"
    rf"|(?:about )?(?:what|the last thing) {_SAID}|my last (?:message|words)|{_UNSAID_IT}"
    rf"|(?:that )?{_SAID} (?:that|this|it|anything))(?:$|[,;] (?P<rest>.+)| (?=and |but ))"
)
_TOLD_ABOUT = regex.compile(
    rf"(?i)(?:about )?(?:(?:what(?:ever)?|everything|anything|all|the things?)(?: that)? {_SAID}"
    rf" (?:about|of|regarding|on)|(?:everything|anything|all|the (?:part|bit|thing)) about"
    rf"|(?:that )?{_SAID}(?: anything)?(?: about| that)?|that(?= (?:I|my|we|our)\b)"
    r"|(?=(?:my|where I|I)\b)) ?(?P<subject>.+)"
)
_VAGUE = regex.compile(r"(?i)(?:about )?it|about (?P<subject>.+)|(?P<subject>the .+)")
_POLITE = regex.compile(r"(?i)\b(?:please|pls|(?:can|could|will|would) you|you to)\b")
_REMINISCES = regex.compile(r"(?i)(?:when|how|what|who|where|why|me|us|the (?:time|day|night))\b")
_INTRODUCES = regex.compile(r"(?i)^(?:(?:this|that|one thing) ?[:,—–-]|that\b|about\b) ?")
_EMOTE = regex.compile(r"\*[^*]*+\*")
_STOPS = " .!?…:"


@dataclass(frozen=True)
class Order:
    forgets: bool
    # What it names. Empty for "that": the last thing told.
    subject: str
    # What else the message says, on either side.
    before: str = ""
    after: str = ""


def find_order(text: str) -> Order | None:
    """Return what the speaker asks to have forgotten, or else remembered."""
    sentences = split_sentences(text)
    orders = []
    for number, sentence in enumerate(sentences):
        plain = " ".join(_EMOTE.sub("", sentence).replace("’", "'").split())
        # A message that is one quotation is the player's own speech.
        if len(sentences) == 1 and regex.fullmatch(r'["“][^"“”]+["”]', plain):
            return find_order(plain[1:-1])
        if order := _read_sentence(plain):
            before = " ".join([*sentences[:number], order.before]).strip()
            after = " ".join([order.after, *sentences[number + 1 :]]).strip()
            orders.append(Order(order.forgets, order.subject, before, after))
    return max(orders, key=lambda order: order.forgets, default=None)


def tells_something(text: str) -> bool:
    """Say whether there is more to the text than small talk or a bare order."""
    if (order := find_order(text)) is not None:
        text = f"{order.before} {order.subject} {order.after}"
    return not _FILLER.issuperset(find_keywords(text))


def _read_sentence(sentence: str) -> Order | None:
    if order := _read_clause(sentence):
        return order
    *lead, last = _AFTERTHOUGHT.split(sentence)
    before = ", ".join(lead)
    if not before or regex.search(r'(?i)["“]|\b(?:sa(?:id|ys?)|told \w+|\w+ed)$', before):
        return None
    order = _read_clause(last)
    return order and Order(order.forgets, order.subject, before, order.after)


def _read_clause(clause: str) -> Order | None:
    if not (match := _ORDER.fullmatch(clause.rstrip(_STOPS))):
        return None
    courtesy = _COURTESY.search(match["object"])
    if clause.rstrip("!").endswith("?") and not (match["asks"] or courtesy):
        return None
    wanted = _COURTESY.sub("", match["object"]).strip(" ,:—–-")
    if match["remember"]:
        return _read_remembering(wanted, asks=bool(match["asks"]), introduces=clause.endswith(":"))
    if back := _POINTS_BACK.match(wanted):
        return Order(True, "", after=back["rest"] or wanted[back.end() :])
    # "Forget it" and "forget about the guard" mean never mind, unless they are asked as a favor.
    named = _TOLD_ABOUT.fullmatch(wanted) or (_POLITE.search(clause) and _VAGUE.fullmatch(wanted))
    if not named:
        return None
    subject, _, rest = (named["subject"] or "").partition(", ")
    return Order(True, subject, after=rest)


def _read_remembering(wanted: str, *, asks: bool, introduces: bool) -> Order | None:
    if introduces or wanted.lower() in ("", "it") or _POINTS_BACK.fullmatch(wanted):
        return Order(False, "")
    if _REMINISCES.match(wanted) or (asks and not _INTRODUCES.match(wanted)):
        return None
    return Order(False, _INTRODUCES.sub("", wanted))
