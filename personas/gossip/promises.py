"""Detect a player's request for silence, and a character's promise to keep it."""

import regex

_ANYONE = (
    r"(?:to |with )?(?:any ?(?:one|body)(?: else)?|no[ -]?one|nobody|a (?:living |single )?soul)"
)
_THIS = r"(?:it|this|that|these|my secret|what i (?:said|told you))"
_QUIET = (
    r"(?:quiet|(?:a |our )?secret|private|to (?:your|my)self|(?:just )?between (?:us|ourselves"
    r"|you and me|the two of us)|under (?:your|my) hat|in confidence)"
)
_DO_NOT = r"(?:don'?t|do not|never|mustn't|must not|can't|cannot|won't|will not|not to)"
_REQUEST = regex.compile(
    rf"(?i)(?<!\b(?:i|we|he|she|they)(?:'ll| will| would)? )\b(?:"
    rf"{_DO_NOT} (?:you )?(?:ever |dare )?(?:"
    rf"tell(?! me| us)(?: {_ANYONE})?(?: about {_THIS})?"
    rf"|(?:repeat|share|spread|mention) {_THIS}(?: around)?(?: {_ANYONE})?"
    rf"|(?:say|breathe) (?:a word|anything)(?: of {_THIS})?(?: {_ANYONE})?|let {_ANYONE} know)"
    rf"|tell (?:no[ -]?one|nobody)|say nothing|not a word(?: {_ANYONE})?"
    rf"|keep (?:{_THIS} {_QUIET}|quiet|(?:a|my|this) secret|your mouth shut)"
    rf"|(?:{_THIS} )?(?:stays|is|remains) (?:just )?between us|(?:just )?between you and me"
    rf"|just between us|our (?:little )?secret|(?:no[ -]?one|nobody) (?:can|must|may|should) know"
    r"|off the record)\b"
    r"|(?:不要|别|不许|不能)(?:告诉(?!我)(?:任何人|别人)?|说出去|跟别人说)|保密|保守秘密"
    r"|内緒にして|誰にも言わないで"
)
_PLEDGE = regex.compile(
    r"(?i)\b(?:i (?:do )?(?:promise|swear)|(?:have|give you|on) my (?:word|honou?r)"
    r"|cross my heart|lips are sealed|safe with me|(?:to|as) the grave|mum's the word"
    r"|(?:not|never) a (?:word|soul|peep|whisper)|(?:no[ -]?one|nobody) (?:will|shall) (?:ever )?"
    r"(?:know|hear)|(?:stays|remains?|stay) between us|our (?:little )?secret|goes no further"
    r"|(?:won't|will not|shan't|shall not|wouldn't|never) (?:ever )?(?:tell(?! you)|say|breathe"
    r"|repeat|mention)|i(?:'ll| will| shall| can) (?:say nothing|tell (?:no[ -]?one|nobody)"
    rf"|keep (?:{_THIS}|your secret|a secret|quiet|my mouth shut))|you can (?:trust|count on) me)\b"
    r"|我(?:保证|发誓|答应)|不会(?:告诉|说)|会保密|守口如瓶|約束する|誰にも言わない|言いません"
)
_ASSENT = regex.compile(
    r"(?i)(?:^|[.!*\"“] ?)(?:yes|aye|of course|certainly|naturally|sure|agreed|understood|promise"
    r"|very well|all ?right|ok(?:ay)?|deal|fine|as you wish|i won't)(?: not)?(?=[,.!]|$)"
    r"|\bnods\b|^好[的吧，。]|放心|当然"
)
_REFUSAL = regex.compile(
    r"(?i)\b(?:(?:can't|cannot|won't|will not|don't|do not|never|not going to) (?:promise|swear"
    r"|keep|stay (?:quiet|silent)|hide|make (?:any |such )?promises)|no promises|promise nothing"
    r"|i(?:'ll| will| shall| must| have to|'m going to| am going to)(?: have to)? "
    r"(?:tell(?! no[ -]?one| nobody| you)|report|warn|inform)|why should i|i refuse)\b"
    r"|不能(?:保证|答应|保密)|約束できない"
)


def asks_for_silence(text: str) -> bool:
    return bool(_REQUEST.search(_straighten(text)))


def drop_requests(text: str) -> str:
    """Return what is said besides asking for silence."""
    return _REQUEST.sub(" ", _straighten(text))


def agrees(reply: str) -> bool:
    """Say whether a reply to a request for silence grants it. Any refusal in it outweighs a yes."""
    reply = _straighten(reply).strip()
    return bool(_PLEDGE.search(reply) or _ASSENT.search(reply)) and not _REFUSAL.search(reply)


def _straighten(text: str) -> str:
    return text.replace("’", "'")
