"""Keys that are regular expressions, written as in JavaScript: `/pattern/flags`."""

import regex

# The `regex` package writes repeats out in full, and compiling costs memory for each character.
WRITTEN_OUT_LIMIT = 25_000
NESTING_LIMIT = 8
# Of all the patterns that are used together, with their repeats written out.
COMPILED_CHARACTERS_LIMIT = 200_000
# Of processor time, so that a busy machine doesn't change what matches.
TURN_SECONDS = 0.1
PATTERN_SECONDS = 0.02

_WRAPPED = regex.compile(r"(?s)/(.+)/([dgimsuvy]*)")
_FLAGS = {"i": regex.IGNORECASE, "m": regex.MULTILINE, "s": regex.DOTALL}
_PIECE = regex.compile(
    r"""(?sx)
      \\[pPu]\{[^}]*\} | \\k<\w+> | \\.
    | \[ (?: \\. | [^\]\\] )*+ \]
    | \(\? (?: [:=!] | <[=!] | <\w+> )?
    | \{ \d+ (?:,\d*)? \}
    | .
    """
)
_CODE_POINT = regex.compile(r"\\u\{([0-9a-fA-F]{1,6})\}")
_LEAST_REPEATS = regex.compile(r"\{(\d+)")
# What JavaScript reads differently. Its words and digits are ASCII, whatever the flags.
_DIALECT = {
    **{rf"\{letter}": rf"(?a:\{letter})" for letter in "bBwWdD"},
    "[^]": "(?s:.)",
    "[]": "(?!)",
    "{": r"\{",
}


class BadPattern(ValueError):
    """A key that is written as a pattern, but can't be used as one."""


def is_pattern(key: str) -> bool:
    return key.startswith("/") and _WRAPPED.fullmatch(key) is not None


def measure_pattern(key: str) -> int:
    """Return a pattern's length with its repeats written out, or raise `BadPattern`."""
    # The length so far, where in it each open group began, and where the latest item did.
    length, group_starts, item_start = 0, list[int](), 0
    for piece in _PIECE.findall(key[1:].rpartition("/")[0]):
        if piece == "+":
            length += length - item_start
        elif repeats := _LEAST_REPEATS.match(piece):
            length += (length - item_start) * int(repeats[1])
        elif piece == ")" and group_starts:
            item_start = group_starts.pop()
        else:
            item_start = length
            if piece.startswith("("):
                group_starts.append(length)
        length += len(piece)
        if len(group_starts) > NESTING_LIMIT:
            raise BadPattern("its groups are nested too deeply")
        if length > WRITTEN_OUT_LIMIT:
            raise BadPattern("it repeats too much")
    return length


def compile_pattern(key: str) -> regex.Pattern[str]:
    """Return the pattern of a key that `is_pattern`, or raise `BadPattern`."""
    source, _, letters = key[1:].rpartition("/")
    measure_pattern(key)
    pieces = _PIECE.findall(source)
    dialect = _DIALECT if "m" in letters else _DIALECT | {"$": r"\Z"}
    translated = "".join(dialect.get(piece) or _translate(piece) for piece in pieces)
    flags = sum(_FLAGS.get(letter, 0) for letter in set(letters))
    try:
        return regex.compile(translated, flags | regex.VERSION0, cache_pattern=False)
    except (regex.error, ValueError, OverflowError) as error:
        raise BadPattern(getattr(error, "msg", str(error))) from error


def _translate(piece: str) -> str:
    if piece == "(?":
        raise BadPattern("JavaScript has no such group")
    if piece.startswith(r"\k<"):
        return f"(?P={piece[3:-1]})"
    return _CODE_POINT.sub(lambda found: rf"\U{found[1]:0>8}", piece)
