"""Telling an order for food, drink or a bed from a sentence that gives something away."""

import regex

from prose.sentences import split_sentences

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


def drop_plain_orders(text: str) -> str:
    sentences = split_sentences(text.replace("’", "'"))
    telling = [each for each in sentences if not _ORDER.fullmatch(each.strip())]
    return text if len(telling) == len(sentences) else " ".join(telling)
