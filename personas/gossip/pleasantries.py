"""The phrases that people say without telling anything.

They are whole phrases, because the words of "well met" and "see you tonight" also make "meet at
the well tonight". They are matched against `split_words`, where "I'm" is "i m" and "it's" is "it".
"""

import regex

from prose.words import split_words

_VERY = r"(?:(?:very|so|most|really|quite|pretty|rather|too|just|(?:a )?bit|a little|such) ){0,3}"
_I_AM = r"(?:(?:i|we) (?:m|am|re|are) )"
_IT_IS = r"(?:(?:it|that|this)(?: is| was| has been| been)? )"
_GOOD = (
    rf"{_VERY}(?:good|great|fine|nice|lovely|pleasant|wonderful|beautiful|splendid|excellent"
    r"|delicious|glorious|perfect|interesting)"
)
_TIME = r"(?:day|morning|afternoon|evening|night|week|weekend)"
_NOW = rf"(?:today|tonight|lately|these days|again|this (?:fine )?{_TIME})"
_LATER = (
    r"(?:soon|later|again|around|then|tomorrow|tonight|next (?:time|week)|sometime|in a "
    r"(?:bit|while)"
    rf"|(?:in the|tomorrow|this) {_TIME})"
)
_TRIP = r"(?:trip|journey|travels?|voyage|ride|road)"
_KIN = r"(?:family|wife|husband|mother|father|children|kids)"
_FARE = r"(?:meal|food|drink|ale|beer|wine|tea|coffee|bread|stew|soup|pie)"
_SKY = r"(?:rain|snow|a storm|storm|thunder|fog|frost|drizzle|pour|clear up)"
_AIR = (
    r"(?:chilly|cold|freezing|hot|warm|cool|mild|rainy|raining|pouring|snowing|sunny|windy|cloudy"
    r"|foggy|stormy|wet|damp|dreadful|awful|terrible|miserable|busy|quiet|cozy|cosy|late)"
)

_GREETINGS = (
    r"(?:hello|hi|hey|hiya|howdy|yo|ahoy|hail|greetings|salutations)(?: there| again)?",
    rf"(?:(?:an? )?{_GOOD} |top of the )?(?:morning|afternoon|evening|night|morrow)",
    r"good day|g day|well met|welcome(?: back| home)?|long time no see",
    rf"(?:{_IT_IS}|{_I_AM})?(?:always )?(?:{_GOOD}|{_VERY}(?:glad|pleased|happy|delighted)"
    r"|(?:an? )?(?:pleasure|honou?r))(?: to (?:finally )?(?:meet you|see you|be (?:here|back)"
    r"|hear(?: it| that)?|help|make your acquaintance)"
    r"| (?:meeting|seeing|(?:talking|chatting|doing business) (?:to|with)) you)"
    r"(?: again)?",
    rf"{_IT_IS}(?:a while|ages|too long|a long (?:time|day))",
    r"(?:(?:good)?bye|farewell|goodnight|so long|godspeed|later|cheerio)(?: for now)?",
    r"(?:(?:i|we) (?:ll|will) |(?:i )?hope to )?(?:see|catch|talk to) (?:you|ya)(?: all)?"
    rf"(?: {_LATER}){{0,2}}",
    rf"(?:until|till) (?:{_LATER}|we meet again)|(?:i (?:ll|will) )?be (?:right )?back(?: soon)?",
    r"(?:i|we) (?:must|should|have to|(?:d |had )?better) (?:go|be (?:going|off)|get going)|let go",
)
_WISHES = (
    rf"(?:have )?(?:an? )?(?:{_GOOD}|safe) (?:{_TIME}|{_TRIP}|one|time|rest)(?: home)?",
    r"take care(?: of yourself)?|take it easy|(?:stay|be|keep|travel|get home) "
    r"(?:safe|well|warm|dry)"
    r"(?: out there)?",
    r"(?:sleep|rest|fare thee|fare you) (?:well|tight)|sweet dreams|(?:good|best of) luck"
    r"(?: out there| with (?:it|that))?",
    r"all the best|congratulations|well done|happy (?:birthday|new year|holidays)|be careful",
    rf"enjoy(?: (?:your|the) (?:{_TIME}|{_TRIP}|meal|drink|stay))?|(?:to )?your health",
    r"(?:may )?(?:(?:the )?gods? )?(?:bless|keep|be with) you|peace be (?:with|upon) you",
    rf"(?:i )?hope (?:you(?: re| are)?|all(?: is)?|(?:your|the) {_KIN} (?:is|are))"
    r"(?: doing| keeping)?(?: well)?",
    rf"(?:give )?my (?:best|regards) to (?:your|the) {_KIN}",
)
_COURTESIES = (
    r"(?:(?:many )?thanks|thank you|cheers)(?: (?:so|very) much| a lot| kindly| again| anyway)?"
    r"(?: for (?:asking|coming|listening|waiting|everything|that|having (?:me|us)|(?:all )?"
    r"(?:the|your) "
    rf"(?:{_GOOD} )?(?:help|time|kindness|hospitality|advice|chat|company|welcome"
    rf"|directions|patience|{_FARE})))?",
    rf"(?:{_IT_IS}|you (?:re|are|ve been|have been) |how )?{_VERY}"
    r"(?:kind|nice|sweet|generous|thoughtful|helpful)(?: of you)?",
    rf"(?:i )?{_VERY}appreciate (?:it|that|(?:the|your) help)|much (?:obliged|appreciated)",
    rf"you (?:re|are) {_VERY}(?:welcome|right)|(?:my|a|with) pleasure|the pleasure is "
    r"(?:all )?mine",
    r"(?:no (?:problem|worries|trouble))(?: at all)?|not at all|never mind|don't "
    r"(?:mention it|worry)|any ?time",
    rf"{_I_AM}?{_VERY}sorry(?: to (?:bother you|trouble you|interrupt|hear that)| about that)?",
    r"(?:excuse|pardon|forgive) me|(?:i beg your )?pardon|(?:my )?apologies|after you|tell me",
    r"(?:me|you) too|(?:and |(?:the )?same )?to you(?: all| too)?|as well|same here|likewise",
    r"i (?:see(?! you)|agree|understand|promise|suppose|guess|think so|hope(?: so)?|don't know)"
    r"|of course",
    rf"fair enough|{_IT_IS}?(?:sounds {_GOOD}(?: to me)?|makes sense)|no idea|not really",
    r"(?:i|we) (?:d|would) (?:love|like|be glad) to|(?:do you )?mind if i "
    r"(?:sit(?: here)?|join you)",
    rf"{_IT_IS}?(?:{_GOOD}|ok|okay|alright|all right|right|true|a (?:shame|pity))",
)
_CHAT = (
    rf"how (?:(?:are|have) (?:you|things)(?: all)?(?: been| doing| keeping)?|do you do|about you"
    rf"|(?:is |was |goes )?(?:it(?: going)?|business|life|everything|the {_KIN}|your \w+))"
    rf"(?: {_NOW})?",
    r"what (?:is )?(?:up|new|your name)|what about you|who are you|(?:anything|nothing) "
    r"(?:new|much)",
    rf"{_I_AM}?(?:doing |feeling )?(?:{_GOOD}|{_VERY}(?:well|ok|okay|alright|all right)"
    rf"|{_VERY}(?:tired|hungry|thirsty)|not (?:too |so )?bad)(?: {_NOW})?",
    r"(?:i )?can't complain|not much|never better|same as (?:always|ever|usual)|all (?:is )?well",
    rf"(?:what |{_IT_IS})?(?:an? )?(?:{_GOOD}|{_VERY}{_AIR}) (?:weather|{_TIME}|place|one)"
    rf"(?: we (?:re|are) having| you(?: ve| have)?(?: got)? here| for a walk| out| {_NOW})?",
    rf"(?:{_IT_IS}|the weather(?: is)? )?(?:getting )?(?:{_GOOD}|{_VERY}{_AIR})"
    rf"(?: out(?:side| there)?| in here)?(?: {_NOW})?",
    rf"(?:i think )?(?:(?:it )?(?:looks|feels|smells) like (?:it )?|it )"
    rf"(?:(?:is )?going to |might |will |ll )?{_SKY}(?: {_NOW}| {_LATER})?",
    rf"(?:the|this|your) {_FARE} (?:is|was|smells|looks|tastes) {_GOOD}|what (?:an? )?"
    r"(?:storm|day|night|weather)",
    rf"you look (?:{_GOOD}|well)(?: {_NOW})?|isn't it|aren't you|is that so",
)
_GESTURES = (
    r"(?:i )?(?:(?:look|glance)s? (?:a?round|about)(?: the (?:room|place|area))?|look"
    r"|(?:nod|shrug|sigh|smile|wave|bow|laugh|grin|chuckle|yawn)s?(?: back| politely| warmly)?"
    r"(?: at| to)?|sits?(?: down)?|waits?|take a (?:seat|look around)|go on)",
)
_ADDRESSES = (
    r"(?:my )?(?:(?:good|dear|old|young|kind) )?(?:friends?|sir|madam|ma am|miss|mister|lady|ladies"
    r"|lord|gentlemen|travell?ers?|stranger|neighbou?r|folks|guys|lads?|lass|mate|dear|everyone"
    r"|everybody"
    r"|all|innkeeper|barkeep|bartender)|(?:my )?good (?:man|woman)",
)
# Some are what is left of a call to hush: "Can you ...?"
_LONE_WORDS = """
    agreed ah aha alright and anyway aye brr but can certainly could eh ha haha hm hmm huh indeed
    just lol maybe no nope now oh ok okay perhaps please promise really so sure then though too uh
    um understood will would wow yeah yep yes you yourself
    adiós adios bonjour bonsoir buenas buenos ciao danke días gracias guten hallo hola merci noches
    salut tag tardes привет спасибо здравствуйте пока
    """

_PHRASES = (*_GREETINGS, *_WISHES, *_COURTESIES, *_CHAT, *_GESTURES, *_ADDRESSES)
# POSIX matching takes the longest phrase, whatever the order here.
_PLEASANTRY = regex.compile(
    rf"(?<!\S)(?:{'|'.join([*_PHRASES, *_LONE_WORDS.split()])})(?!\S)", regex.POSIX
)
_UNSPACED_PLEASANTRY = regex.compile(
    r"[你您]们?好吗?|早上好|[上中下]午好|晚上好|[早晚]安|再见|谢谢你?|多谢|不客气|好久不见|好的"
    r"|今天|天气(?:真|很)?(?:好|不错)|最近怎么样|[嗯哈啊呀吧请]"
    r"|こんにちは|こんばんは|おはよう|ありがとう|ございます|さようなら|おやすみ|안녕하세요|감사합니다"
)
_GREETED_NAME = regex.compile(
    r"(?<=\b(?i:hello|hi|hey|greetings|well met|morning|afternoon|evening|(?:good ?)?(?:night|bye)"
    r"|farewell|thanks|thank you),? )\p{Lu}\p{Ll}+(?: \p{Lu}\p{Ll}+)?(?=[,.!?]|$)"
)
_CLAUSE_BREAK = regex.compile(r"[,.;:!?…*\n—]+")


def list_other_words(text: str) -> list[str]:
    """Return the words of a text that are no part of a pleasantry."""
    text = _UNSPACED_PLEASANTRY.sub(" ", _GREETED_NAME.sub(" ", text))
    clauses = (" ".join(split_words(clause)) for clause in _CLAUSE_BREAK.split(text))
    return [word for clause in clauses for word in _PLEASANTRY.sub(" ", clause).split()]
