"""Telling a question that only asks from one that gives something away."""

import regex

from prose.sentences import split_sentences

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
_TELLS = regex.compile(
    # Something of the speaker's own, other than asking leave: "can I", "should we".
    rf"(?i)\b(?:my|mine|our|ours)\b|(?<!\b(?:can|could|may|shall|should|do) )\b(?:I|we)\b"
    # A statement that is wrapped in the question.
    r"|\b(?:know|knew|hear|heard|believe|reali[sz]e|notice|remember|think|guess|aware|true|told you"
    rf"|tell \w+|say|said|mind) (?!(?:of|about|any\w*|from|if|whether|{_ASKING_WORD})\b)\S+ \S"
    r"|\b(?:that|because|since|after|before|now|but|what if|how come) \S+ \S"
    r"|(?<!\b(?:know|me|us)) (?:who|which|where|when|why) \S"
)


def drop_plain_questions(text: str) -> str:
    if "?" not in text:
        return text
    sentences = split_sentences(text.replace("’", "'"))
    return " ".join(each for each in sentences if not _only_asks(each.strip()))


def _only_asks(sentence: str) -> bool:
    question = _QUESTION.fullmatch(sentence)
    return question is not None and not _TELLS.search(question["clause"])
