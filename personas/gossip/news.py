"""Tell news from small talk, plain questions and orders for food. When in doubt, it is news."""

from collections.abc import Iterable

import regex

from memory.notebooks.commands import find_command
from personas.gossip.pleasantries import list_other_words
from personas.gossip.promises import drop_requests
from prose.sentences import split_sentences
from prose.words import split_words

# A longer question has room to tell something on its way.
PLAIN_QUESTION_WORDS = 9

_HELPER = (
    r"(?:am|is|are|was|were|do|does|did|have|has|had|can|could|may|might|must|shall|should|will"
    r"|would)"
)
_ASKING_WORD = r"(?:who|whom|whose|what|which|where|when|how)"
_NAME = r"(?-i:\p{Lu}[\w'-]*+(?: \p{Lu}[\w'-]*+)?)"
# One clause, with at most a name on either side. "Why" takes the rest for granted, and so tells it.
_QUESTION = regex.compile(
    rf"(?i)\W*(?:(?:so|and|but|well|then|tell me),? )?(?:{_NAME}, )?"
    rf"(?P<clause>(?:{_HELPER}|{_ASKING_WORD})\b[^,;:—–\"“*]*?)(?:, (?:{_NAME}|please))?\?[!?\"”]*"
)
# What anyone might ask leave for, or the way to.
_EVERYDAY = (
    r"(?:ask|be|borrow|bring|buy|call|care|come|do|drink|eat|excuse|expect|find|get|give|go|happen"
    r"|have|hear|help|join|keep a secret|keep this|know|learn|like|look|mind|need|offer|order|owe"
    r"|pass|pay|point|pour|promise|put|reach|read|recommend|rent|repeat|rest|say|see|serve"
    r"|show|sit|sleep|spare|speak|start|stay|swear|take a|talk|think|trouble|try|use|visit"
    r"|wait|want|wash|with|(?<=you )(?:sell|tell))"
)
# To ask about one of these at all is worth passing on.
_GRAVE = (
    r"(?:kill|murder|assassin|poison|stab(?!l)|strangl|corpse|bod(?:y|ies)\b|blood(?!y\b)|bur(?:y"
    r"|ie)|steal|stole|rob(?:s|bed|bing|bery)?\b|smuggl|brib|blackmail|kidnap|forg"
    r"(?:e an?|ed|ery)\b"
    r"|arson|burn|hid(?:e|es|ing|den)?\b|escap|betray|treason|ransom|loot|affair\b|lover\b|pregnan"
    r"|arsenic|disappear|un(?:guard|watch|lock)ed|rid of|break in|unseen|unnoticed"
    r"|without (?:\w+ )?\w+ing\b|fake|secretly|look the other way|marry me|meet me)"
)
_TELLS = regex.compile(
    # Something of the speaker's own, other than asking leave: "can I", "should we".
    r"(?i)\b(?:my|mine|our|ours)\b|(?<!\b(?:can|could|may|shall|should|do) )\b(?:I|we)\b"
    # What the speaker means to do: "how do I pick this lock", "will you help me sink it".
    r"|\b(?:(?:can|could|may|shall|should|do) (?:I|we)|^(?:can|could|will|would) you"
    r"|help (?:me|us)(?: to)?+|(?:safe|possible|much|way|take) to(?! the))"
    rf" (?:please )?+(?!{_EVERYDAY}\b)\w|\bwould\b.* if \S|\b{_GRAVE}"
    # A statement that is wrapped in the question.
    r"|\b(?:know|knew|hear|heard|believe|reali[sz]e|notice|remember|think|guess|aware|true|told you"
    r"|tell \w+|say|said|mind) (?!(?:of|about|the way|any\w*|from|if|whether"
    rf"|{_ASKING_WORD})\b)\S+ \S"
    r"|\b(?:that|because|since|after|before|now|but|what if|how come) \S+ \S"
    r"|(?<!\b(?:know|me|us)) (?:who|which|where|when|why) \S"
)

# Only these count, because an order for poison or a fast horse is worth passing on.
_WARE = (
    r"(?:ale|apple|beer|bed|bottle|bowl|bread|breakfast|bun|cake|cheese|cider|coffee|cup|dinner"
    r"|drink|egg|fish|glass(?:es)?|loaf|loaves|mead|meal|milk|mug|pie|pint|plate|roll|room|round"
    r"|rum|slice|soup|stew|supper|tankard|tea|water|whiske?y|wine)s?"
)
_AMOUNT = r"(?:an?|another|some|more|one|two|three|four|five|six|ten|a dozen|\d\d?)"
_KIND = r"(?:your|best|cold|fresh|hot|large|red|rye|small|white)"
_ITEM = rf"(?:{_AMOUNT} )?(?:{_KIND} )*{_WARE}(?: of (?:{_KIND} )*{_WARE})?(?: for the night)?"
_ITEMS = rf"{_ITEM}(?:(?:,? and|,) {_ITEM})*"
_ASKING = (
    r"(?:(?:I|we)(?:'ll| will) (?:have|take)|(?:I|we)(?:'d| would) like|(?:I|we) (?:want|need)"
    r"|(?:bring|get|give|pour) (?:me|us))"
)
# Bare wares may answer a question, such as what was poisoned, so an order has to ask.
_ORDER = regex.compile(rf"(?i)\W*(?:{_ASKING} {_ITEMS}(?:,? please)?|{_ITEMS},? please)\W*")


def asks_to_forget(text: str) -> bool:
    order = find_command(text)
    return order is not None and order.forgets


def is_news(text: str, names: Iterable[str] = ()) -> bool:
    """Say whether the text tells something, and doesn't merely ask or order."""
    return has_substance(drop_plain_orders(drop_plain_questions(text)), names)


def has_substance(text: str, names: Iterable[str] = ()) -> bool:
    """Say whether the text has more than pleasantries, these names and requests for silence."""
    return not set(split_words(" ".join(names))).issuperset(list_other_words(drop_requests(text)))


def drop_plain_questions(text: str) -> str:
    if "?" not in text:
        return text
    sentences = split_sentences(text.replace("’", "'"))
    return " ".join(each for each in sentences if not _only_asks(each.strip()))


def _only_asks(sentence: str) -> bool:
    question = _QUESTION.fullmatch(sentence)
    if question is None or len(question["clause"].split()) > PLAIN_QUESTION_WORDS:
        return False
    return not _TELLS.search(question["clause"])


def drop_plain_orders(text: str) -> str:
    sentences = split_sentences(text.replace("’", "'"))
    telling = [each for each in sentences if not _ORDER.fullmatch(each.strip())]
    return text if len(telling) == len(sentences) else " ".join(telling)
