"""Reading how many of a thing there are, in digits or in English words."""

from adventures.state.phrases import join_choices

_SMALL = (
    "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen "
    "sixteen seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_NUMBERS = {word: number for number, word in enumerate(_SMALL.split(), 1)}
_NUMBERS |= {word: number * 10 for number, word in enumerate(_TENS.split(), 2)}
_NUMBERS |= {"both": 2, "couple": 2}
_MULTIPLIERS = {"dozen": 12, "hundred": 100}

NUMBER_WORD = join_choices(" ".join([*_NUMBERS, *_MULTIPLIERS, "thousand"]))
COUNT = (
    r"(?:\d{1,6}|half a dozen"
    rf"|(?:an? |another )?{NUMBER_WORD}(?:[ -]{NUMBER_WORD}){{0,5}}|an?|another)"
)


def read_count(count: str) -> int:
    """Return the number that a match of `COUNT` stands for. With no match, that is 1."""
    if count.isdecimal():
        return int(count)
    words = count.lower().replace("-", " ").split()
    thousands = rest = 0
    for word in words:
        if word == "thousand":
            thousands, rest = (rest or 1) * 1000, 0
        elif word in _MULTIPLIERS:
            rest = (rest or 1) * _MULTIPLIERS[word]
        else:
            rest += _NUMBERS.get(word, 0)
    return (thousands + rest) // (2 if "half" in words else 1) or 1
