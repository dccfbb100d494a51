"""Tell when speech is meant for several listeners whom it doesn't name: "you two", "大家"."""

import regex

from prose.posts import drop_unspoken

_PAUSE = r"[\p{Terminal_Punctuation}\p{Quotation_Mark}*…—]"
_START = rf"(?:^|{_PAUSE}|\b(?:hey|hi|hello|so|and|okay|ok)) ?"
_END = rf" ?(?:$|{_PAUSE})"
_AUXILIARY = r"(?:do|did|are|were|have|had|can|could|will|would|shall|should|must)(?:n?['’]t)?"
_YOU_ALL = r"\b(?:you|u) (?:two|2|three|four|both|all|guys|lot)\b"
_EVERYONE = r"\bevery(?:one|body)\b"
_PLURAL = regex.compile(
    "|".join(
        [
            # As a subject, or at a clause's end. In "I gave you two coins" it is neither.
            rf"(?<={_START}|\b{_AUXILIARY} ){_YOU_ALL}",
            rf"{_YOU_ALL}(?={_END}| {_AUXILIARY}\b)",
            r"\b(?:both|all|each|either|any|two|three|four) of you\b",
            r"\by['’]?all\b",
            r"(?<!\w)@(?:all|everyone)\b",
            rf"(?<={_START}){_EVERYONE}(?={_END})",
            rf"(?<=\b(?:does|is|has) ){_EVERYONE}(?= \w+ ?\?)",
            r"你们[两俩二三仨四]?|你們[兩倆二三仨四]?|你[俩倆]|[各诸諸]位|@所有人|@全体成员",
            rf"(?<={_START})[两兩二三四]位",
            # It is also "people": 大家都知道.
            rf"(?<={_START})(?:大家|みんな|みなさん|皆さん)(?=好?{_END}|[^。！]{{0,40}}[?？吗嗎呢吧])",
        ]
    ),
    regex.IGNORECASE,
)
_NUMBERS = {2: "two|2|both|either|[两兩俩倆二]", 3: "three|[三仨]", 4: "four|四"}


def count_listeners(text: str, present: int) -> int:
    """Return how many of those present the text speaks to together, or 0 if it doesn't."""
    if present < 2 or not (found := _PLURAL.search(" ".join(drop_unspoken(text).split()))):
        return 0
    said = (number for number, word in _NUMBERS.items() if regex.search(word, found[0].lower()))
    return min(next(said, present), present)
