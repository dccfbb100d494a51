"""Telling news from small talk. When in doubt, it is news."""

# ruff: noqa: SIM905 (word lists read best as text)

from collections.abc import Iterable

import regex

from memory.notebooks.orders import find_order
from personas.gossip.promises import drop_requests
from personas.gossip.questions import drop_plain_questions
from personas.gossip.wares import drop_plain_orders
from prose.words import split_words

# Nothing can be given away in these words alone. So "he", "was" and "me" aren't among them.
_SMALL_TALK = frozenset(
    """
    a about again ah all alright am an and any anything are as at back be been but by can could d
    do doing for go going got ha haha has have hm hmm how huh i in is isn't it just let ll lol m
    more much my new nothing now of oh on out please pretty quite re really right s see so some that
    the then there things this to too uh um up us ve very we well what will with would you
    your yourself
    afternoon bye cheers day evening farewell friend good goodbye goodnight greetings hello hey hi
    hiya howdy later madam morning night sir soon today tonight welcome yo
    agreed bad course fine glad great indeed interesting kindly lovely maybe meet nice no nope not
    ok okay pleased pleasure promise sorry sure thank thanks understood wow yeah yep yes
    beautiful chilly cold hot rain raining rainy sunny warm weather windy
    around bow down look nod shrug sigh sit smile wait wave
    adiós adios bonjour bonsoir buenas buenos ciao danke días gracias guten hallo hola merci noches
    salut tag tardes привет спасибо здравствуйте пока
    """.split()
)
_SET_PHRASES = regex.compile(
    r"(?i)\b(?:excuse me|pardon me|tell me|me too|take care|no problem|no worries|never mind"
    r"|long time no see|how(?:['’]s| is| was| goes) (?:business|life|everything|your \w+)"
    r"|what(?:['’]s| is) your name|who are you|sounds good|having|hope you"
    r"|look around the (?:room|place|area))\b"
    r"|[你您]们?好吗?|早上好|[上中下]午好|晚上好|[早晚]安|再见|谢谢你?|多谢|不客气|好久不见|好的"
    r"|今天|天气(?:真|很)?(?:好|不错)|最近怎么样|[嗯哈啊呀吧请]"
    r"|こんにちは|こんばんは|おはよう|ありがとう|ございます|さようなら|おやすみ|안녕하세요|감사합니다"
)


def asks_to_forget(text: str) -> bool:
    order = find_order(text)
    return order is not None and order.forgets


def is_news(text: str, names: Iterable[str] = ()) -> bool:
    """Say whether the text tells something, and doesn't merely ask or order."""
    return has_substance(drop_plain_orders(drop_plain_questions(text)), names)


def has_substance(text: str, names: Iterable[str] = ()) -> bool:
    """Say whether there is more to the text than pleasantries, these names and a call to hush."""
    words = set(split_words(_SET_PHRASES.sub(" ", drop_requests(text))))
    return bool(words - _SMALL_TALK - set(split_words(" ".join(names))))
