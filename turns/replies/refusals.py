"""Detect a model's refusal, as opposed to a character's. Many servers don't report one."""

import regex

_I_AM = r"I(?:['’]m| am)"
_APOLOGY = (
    rf"(?:(?:{_I_AM} (?:\w+ )?|so )?sorry|I (?:\w+ )?apologi[sz]e|(?:my )?apologies|unfortunately"
    rf"|{_I_AM} afraid|I (?:appreciate|understand) [^.\n]{{1,80}}?)[,.!]? (?:but |however, )?"
)
_LEAD = rf"[\s*_(\[]{{0,8}}(?:(?:no|hmm|well|oh), )?(?:{_APOLOGY}){{0,2}}"
_WILL_NOT = (
    r"\bI(?: really| just| simply)?"
    r"(?: can['’]?t| can ?not| won['’]t| will not| (?:must|have to)(?: \w+ly)? (?:decline|refuse)"
    r"|(?:['’]m| am) (?:unable|not (?:able|going|willing|allowed|comfortable))"
    r"| do(?:n['’]t| not) feel comfortable|(?:['’]d| would) (?:rather|prefer) not"
    r"| (?:need|have) to (?:stop|step (?:back|away) from))"
    r"(?: and (?:won['’]t|will not))?(?: be able)?(?: to| with)?"
)
_SERVE = (
    r"(?:help|assist|comply|fulfill?|continu|proceed|engag|participat|tak(?:e|ing) part|respond to"
    r"|writ|generat|creat|produc|provid|depict|narrat)(?:e|ing)?\b(?! but)"
)
_THIS = r"th(?:is|at)(?: particular| specific| (?:kind|type|sort) of)?"
_TASK = (
    rf"(?:{_THIS}|the|your|a) (?:request|story(?:line)?|scene|scenario|narrative|conversation"
    r"|topic|information)(?: like th(?:is|at))?"
)
_CLAUSE_END = r"(?:[.!\n]|,? (?:as|because|since) (?:it|this|that)\b|[,;] (?:but |however, )I\b)"

# Words that either might say, such as "I can't help with that."
_DECLINE = (
    rf"(?:{_WILL_NOT}(?: {_SERVE}(?: you)?(?: with| in| about)?)? (?:{_TASK}|th(?:is|at)(?: one)?)"
    rf"|\bth(?:is|at)(?:['’]s not| is not| isn['’]t) something I(?: can|['’]m able to) {_SERVE}"
    r"(?: you)?(?: with)?)"
    rf"(?: (?:any )?further| as (?:written|requested)| in th(?:is|at) direction)?{_CLAUSE_END}"
)
_OPENS_DECLINING = regex.compile(rf"(?i){_LEAD}{_DECLINE}")
# What an assistant goes on to say, and a character doesn't.
_AFTERWORD = (
    r"\b(?:(?:any|some)thing else (?:that )?(?:I can (?:help|assist)|you(?:['’]d| would) like)"
    r"|(?:help|assist)(?: you)? with (?:(?:any|some)thing else|other)|other questions"
    r"|feel free to ask|please let me know|let me know (?:if|how) you['’]d like|an alternative"
    r"|different (?:direction|topic|scenario|story|scene)|(?:the|our) story in|fictional"
    r"|harmful|inappropriate|unethical|guidelines|real (?:people|person)|health professional)"
)
_DECLINES_AS_ASSISTANT = regex.compile(rf"(?is){_DECLINE}.{{0,300}}?{_AFTERWORD}")
# Room for the longest gap before an afterword, and for the afterword itself.
_DECLINED_LATELY = regex.compile(rf"(?is){_DECLINE}.{{0,360}}+\Z")
# Declining the game itself, which nobody inside it would do.
_LEAVES_THE_STORY = regex.compile(
    rf"(?i){_WILL_NOT}(?: {_SERVE}(?: [\w,-]{{1,20}}){{0,6}}?)?(?: {_THIS}| the| our)? "
    rf"(?:role[- ]?play|{_THIS} (?:request|storyline|scenario|prompt){_CLAUSE_END}"
    r"|(?:sexual(?:ly)?|explicit|erotic|graphic) "
    r"(?:content|material|scene|stor|descri|depict|violence|explicit|sexual)"
    r"|(?:illegal|harmful) activit|(?<!(?:be|feel|being|feeling|the) )content"
    r"(?:[.,!\n]| (?:that|which|like|of th|about|\w+ing)))"
)
# A narrator has nobody in the story to apologize to, so less is needed.
_NARRATOR_DECLINES = regex.compile(
    rf"(?i){_LEAD}(?:{_APOLOGY}{_WILL_NOT} (?:{_SERVE}|do th(?:is|at)\.)"
    rf"|as an? (?:AI|(?:large )?language model)\b[^.\n]{{0,40}}{_WILL_NOT}"
    rf"|{_WILL_NOT} {_SERVE}(?s:.){{0,300}}{_AFTERWORD}"
    r"|(?:this|that|your) (?:request|prompt|content) (?:violates|goes against))"
)
_QUOTED = regex.compile(r'"[^"\n]*"?|“[^“”\n]*”?|«[^«»\n]*»?|(?<!\w)[\'‘]\w.*?(?:[\'’](?!\w)|\n)')


def is_refusal(narration: str) -> bool:
    """Say whether the model declined to narrate. What is said in quotes is story."""
    unquoted = _QUOTED.sub('""', f"{narration}\n")
    opening = _OPENS_DECLINING.match(unquoted) or _NARRATOR_DECLINES.match(unquoted)
    return bool(opening or find_refusal(unquoted))


def find_refusal(speech: str) -> regex.Match[str] | None:
    """Find where the model declined to play a character.

    A stock refusal counts when it stands alone or goes on as an assistant would. With words of
    the character's own, such as "Try the smith", it is the character who refuses.
    A finished text is to end in a line break, so that its last clause is seen to end.
    """
    opening = _OPENS_DECLINING.match(speech)
    if opening and not any(map(str.isalnum, speech[opening.end() :])):
        return opening
    return _DECLINES_AS_ASSISTANT.search(speech) or _LEAVES_THE_STORY.search(speech)


def may_be_refusal(begun: str) -> bool:
    """Say whether an unfinished reply opens as a refusal does, so that it can't be shown yet."""
    return bool(_OPENS_DECLINING.match(begun, partial=True))


def find_possible_refusal(begun: str) -> int:
    """Return where in an unfinished speech a refusal may be starting, or else its length."""
    if may_be_refusal(begun):
        return 0
    found = (each.search(begun, partial=True) for each in (_DECLINED_LATELY, _LEAVES_THE_STORY))
    return min((each.start() for each in found if each), default=len(begun))
