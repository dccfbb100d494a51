"""Finding the lasting facts in what someone says of themselves, with no model."""

from collections.abc import Iterator
from typing import NamedTuple

import regex

from memory.recall.terms import COMMON_WORDS, find_terms
from prose.sentences import split_sentences

TOPIC_TERMS = 6
# Longer than this, a clause is a story rather than a fact.
CLAUSE_CHARACTERS = 240

_NAME = r"(?-i:\p{Lu}[\w'-]*+)"
# These follow "I am" as a name would, and mustn't supersede one.
_NO_NAME = (
    r"(?:sorry|fine|ok(?:ay)?|not|so|back|here|done|ready|sure|french|dutch|greek|german|american"
    r"|catholic|protestant|orthodox|muslim|hindu|pagan|swiss|thai|czech|welsh|roman|saxon|norse"
    r"|black|white|serious|sad|happy|hungry|angry|late|lost|home|alone|dead|alive|new|good|in|on"
    r"|\w{3,}ist|\w+(?:ican|ean)(?<=\w{6})|\w+(?:ish|ese|ing)|\w{3,}(?:ian|ed)|(?-i:\p{Lu}{2,}))\b"
)
_KIN = (
    r"(?:(?:little|big|older|younger|elder|twin|best|late|old|other|second) )?"
    r"(?:(?:grand|step)?(?:mother|father|son|daughter|parents)|mum|mom|dad|sister|brother|wife"
    r"|husband|partner|fianc[eé]e?|(?:girl|boy)?friend|uncle|aunt|cousin|niece|nephew|child(?:ren)?"
    r"|kid|family|dog|cat|horse|pet)s?"
)
_TRADE = (
    # "A terrible singer" and "a light sleeper" tell what someone is like, and not what they do.
    r"(?!(?:terrible|awful|bad|good|great|decent|quick|fast|slow|heavy|light|big|early|late|picky"
    r"|hard|deep|keen|strong|born) )"
    r"(?:\w+ )?(?!stranger|believer|beginner|loser|winner|lover|vegetarian|(?:wo)?man|human"
    r"|dreamer|gambler|drinker|smoker|loner|sinner|survivor|newcomer|visitor|customer|foreigner"
    r"|outsider|member|murderer|killer|prisoner|widower|optimist|pessimist|realist|christian)"
    rf"(?!{_KIN})(?:\w{{2,}}(?:er|or|ist|ian|smith|wright|man|maid)|nurse|knight|mage|wizard|witch|cook"
    r"|chef|bard|thief|guard|priest|monk|student|merchant|pilot|spy|scribe|clerk|vet|architect)\b"
)
_NOT = r"(?:(?:do not|don't|no longer|never|used to) )"
_LIVE = r"live (?:in|at|on|near|by|above)(?! (?:hope|fear|peace|shame|sin|the (?:past|moment))\b)"
_PLAIN_NAME = (
    rf"(?!(?:{'|'.join(sorted(COMMON_WORDS))}|not|no|mud|secret|\w+ing|\w{{3,}}ed|un\w{{5,}})\b)"
    r"\w[\w'-]*+(?: [\w'-]++){0,2}(?:,? and .+|,.+)?"
)

# A kind, how much it matters, and how it is told. A fact supersedes an earlier one of its kind that
# has the same `key`, so a kind without one holds a single fact. What a fact `denies` supersedes
# only a line that has those words.
_RULES = (
    ("name", 1.0, rf"my (?:(?:real|true|full|first) )?name is (?:{_NAME}.*|{_PLAIN_NAME})"),
    ("name", 1.0, rf"I (?:am called|am named|go by) {_NAME}.*"),
    ("name", 1.0, rf"I am (?!{_NO_NAME}){_NAME}(?: {_NAME}){{0,2}}(?:,.+)?"),
    ("age", 0.7, r"I am (?:\d{1,3}|[\w-]+ years old)"),
    ("birthday", 0.7, r"my birthday is .+"),
    ("origin", 0.7, r"I (?:(?:am|come) from|grew up (?:in|on|near)|was (?:born|raised) in) .+"),
    (
        "home",
        0.8,
        rf"I (?:{_LIVE}|(?:have )?moved to) .+|my (?:home|house) is (?:in|at|on(?! fire)|near) .+",
    ),
    ("home", 0.6, rf"I {_NOT}{_LIVE} (?P<denies>.+)"),
    ("work", 0.8, r"I work as .+|my (?:job|trade|profession) is .+"),
    ("work", 0.8, r"I work (?:at|for|in) (?P<key>.+)"),
    ("work", 0.8, rf"I am an? {_TRADE}(?: (?:at|in|by|for|from|now)\b.*)?"),
    ("work", 0.7, rf"I am (?:also an? (?P<key>{_TRADE})|an? (?P<key>{_TRADE}),? (?:too|as well))"),
    ("work", 0.6, rf"I {_NOT}work (?:as|at|for|in) (?P<denies>.+)"),
    ("work", 0.6, rf"I (?:am not|am no longer|used to be) an? (?P<denies>{_TRADE}.*)"),
    ("allergy", 0.9, r"I am (?:not |no longer )?allergic to (?P<key>.+)"),
    (
        "fear",
        0.7,
        rf"I (?:am (?:not |no longer )?(?:afraid|scared|terrified|frightened) of|{_NOT}?fear)"
        r" (?P<key>.+)",
    ),
    ("favorite", 0.6, r"my favou?rite (?P<key>.+?) (?:is|are) .+"),
    (
        "taste",
        0.6,
        rf"I (?:{_NOT}?(?:like|love|enjoy|adore|prefer|hate|dislike|detest|loathe|despise)"
        rf"|{_NOT}(?:eat|drink)|can(?:'t|not) stand|am (?:not )?fond of) (?P<key>.+)",
    ),
    ("family", 0.8, rf"my (?!other)(?P<key>{_KIN})(?:'s name is| is (?:called|named)) .+"),
    ("family", 0.8, rf"my (?!other)(?P<key>{_KIN}) is (?!{_NO_NAME}){_NAME}"),
    ("family", 0.7, rf"my (?P<key>{_KIN}\b.+)|I have (?P<key>(?:\w+ ){{1,2}}{_KIN}\b.*)"),
    ("marriage", 0.8, r"I am (?:not |no longer )?(?:married|engaged|widowed|divorced|single)\b.*"),
    ("promise", 0.9, r"I (?:promise|swear|vow)d?,? (?P<key>(?:to|that|I|you|never|not)\b.+)"),
    ("promise", 0.8, r"I owe (?P<key>.+)"),
    (
        "possession",
        0.5,
        rf"I (?:{_NOT}?(?:own|carry|keep|have(?: got)?)|sold|lost) (?:an?|the|my|two|three|\d+) "
        r"(?!(?:question|idea|feeling|look|moment|minute|problem|thought|point|clue)s?\b)(?P<key>.+)",
    ),
    (
        "trait",
        0.6,
        r"I am (?:not |no longer )?(?:an? )?(?P<key>vegan|vegetarian|orphan|blind|deaf)",
    ),
    ("trait", 0.5, r"my (?P<key>\w+(?: \w+)?) is (?:called|named) .+"),
)
_COMPILED_RULES = [(kind, weight, regex.compile(f"(?i){rule}")) for kind, weight, rule in _RULES]

# Words that name a kind of fact without being in it: "forget what I said about my job".
KINDS_BY_WORD = {
    word: kind
    for kind, words in {
        "name": "name",
        "age": "age",
        "home": "home live address",
        "work": "job work trade profession",
        "family": "family",
        "fear": "fear",
        "allergy": "allergy",
        "promise": "promise",
    }.items()
    for word in find_terms(words)
}

_REWRITES = [
    (regex.compile(f"(?i){pattern}"), replacement)
    for pattern, replacement in (
        (r"\*[^*]*+\*", ""),
        (r"’", "'"),
        (r"\bI'm\b", "I am"),
        (r"\bI've\b", "I have"),
        (r"\b(?:my|the) name's\b", "my name is"),
        (r"\bmy name (?:isn't|is not) \w+[,;] it(?:'s| is)\b", "my name is"),
        (rf"(?<=^|, )(?:(?:you can|just|please|they|people) )?call me(?= {_NAME})", "my name is"),
        (
            r"(?<=\bI(?: am)?(?: don't)?) (?:really|actually|also(?! an? )|just|still|now|truly)\b",
            "",
        ),
        (r"(?<=\bis) (?:really|actually)\b", ""),
        (r"(?<=\bI am) (?:very|so|deathly|terribly)\b", ""),
    )
]
_QUOTATION = regex.compile(r'["“][^"“”]*+["”]')
_CLAUSE_BREAK = regex.compile(r"(?i)(?:[,;:]| ?[—–]|,? (?:and|but|though)) ?(?=(?:I|my) )")
_LEAD_IN = regex.compile(
    r"(?i)^(?:(?:actually|well|oh|no|yes|sorry|wait|and|but|also|so|honestly|by the way|hi|hello"
    r"|hey|in fact|anyway|you know|these days|now|remember(?: that)?)\b[\s,:]*+)+"
)
_NOT_ASSERTED = regex.compile(
    r"(?i)\b(?:if|suppose|imagine|pretend|wish|maybe|perhaps|sa(?:id|ys?)|thinks?|claims?|wrote"
    r"|kidding|joking)\b"
)
_KEY_END = regex.compile(
    r"(?i),| (?:any ?more|now|too|but|a lot|very much|so much|because|after all)\b"
)
_THIRD_PERSON = {
    "i am": "they are",
    "i was": "they were",
    "i": "they",
    "me": "them",
    "my": "their",
    "mine": "theirs",
    "myself": "themselves",
}
# Not the numeral in "Edward I is".
_FIRST_PERSON = regex.compile(rf"(?i)\b(?!I(?: is| has|['’]s)\b)(?:{'|'.join(_THIRD_PERSON)})\b")


class Fact(NamedTuple):
    # In the first person, as it was said.
    words: str
    topic: str
    importance: float
    denies: str


def find_facts(text: str) -> list[Fact]:
    """Return the facts that the speaker states, the last of each topic."""
    facts = (
        _match_rules(clause) for clause in find_assertions(text) if len(clause) <= CLAUSE_CHARACTERS
    )
    return list({fact.topic: fact for fact in facts if fact}.values())


def name_topic(kind: str, words: str) -> str:
    return " ".join([kind, *sorted(set(find_terms(words)[:TOPIC_TERMS]))])


def to_third_person(words: str) -> str:
    """Return first-person words as a sentence about their speaker."""
    words = regex.sub(r"(?i)\bI['’]m\b", "I am", words)
    told = _FIRST_PERSON.sub(lambda word: _THIRD_PERSON[word[0].lower()], words).rstrip(" .!")
    return f"{told[:1].upper()}{told[1:]}."


def find_assertions(text: str) -> Iterator[str]:
    """Yield what the speaker states. Questions, quotations and suppositions state nothing."""
    if _QUOTATION.fullmatch(text := text.strip()):
        text = text[1:-1]
    for sentence in split_sentences(_QUOTATION.sub("…", text)):
        for pattern, replacement in _REWRITES:
            sentence = pattern.sub(replacement, sentence)
        clauses = _CLAUSE_BREAK.split(sentence.strip())
        for clause in clauses[:-1] if sentence.rstrip("! ").endswith(("?", "？")) else clauses:
            if _NOT_ASSERTED.search(clause):
                break
            yield _LEAD_IN.sub("", clause).strip(" .!…,")


def _match_rules(clause: str) -> Fact | None:
    for kind, importance, rule in _COMPILED_RULES:
        if match := rule.fullmatch(clause):
            parts = match.groupdict()
            key, denies = (_KEY_END.split(parts.get(name) or "")[0] for name in ("key", "denies"))
            topic = name_topic(kind, key or denies)
            # "I like that" names nothing that would last.
            is_empty = (key or denies) and topic == kind
            return None if is_empty else Fact(clause, topic, importance, denies)
    return None
