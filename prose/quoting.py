"""Put anyone's words into a prompt, so that they can't pass for a part of the prompt itself.

A prompt's own marks are square brackets around a direction, and whatever starts a line: a heading,
a speaker's label, or the `>` of an action. The result depends on the words alone, so a turn reads
the same in every prompt.
"""

import regex

# The longest speaker's label or heading, apart from what it has in parentheses.
LABEL_WORDS = 8
# The same in characters, with the parentheses.
LABEL_LENGTH = 500

_BRACKETS = str.maketrans("[]［］", "()()")
# The two joiners stay, because emoji and Persian need them.
_INVISIBLE = regex.compile(r"(?![\u200c\u200d])\p{Cf}")
# Such as `<|im_start|>`, with which a chat template starts a new message.
_TAG_START = regex.compile(r"<(?=[|｜/\p{L}])")
# One before a digit is part of a time or an id.
_COLON = regex.compile(r"[:：﹕︓꞉∶](?!\d)")
_LABEL_END = regex.compile(r"(?<!\d)[:：﹕︓꞉∶]|[:：﹕︓꞉∶](?!\d)")
_MARK = regex.compile(r"\W{0,8}?[>#(]")
_ASIDE = regex.compile(r"\([^()]*\)")


def quote(words: str, *, paragraphs: bool = False, colons: bool = True) -> str:
    """Return the words on one line, with no square bracket or tag.

    With `paragraphs` they keep their line breaks, but a line that could be read as a heading or as
    someone's speech joins the one before. Without `colons`, no label is left even within a line.
    """
    words = _TAG_START.sub("‹", _INVISIBLE.sub("", words).translate(_BRACKETS))
    if not colons:
        words = _COLON.sub(";", words)
    lines: list[str] = []
    # From the end, because a line that has been joined may pose in its turn.
    for written in reversed(words.splitlines() if paragraphs else [words]):
        line = " ".join(written.split())
        if lines and _could_pose(lines[-1]):
            line = f"{line} {lines.pop()}".lstrip()
        lines.append(line)
    return "\n".join(reversed(lines)).strip()


def quote_name(name: object) -> str:
    """Quote a name, which may start a line and so mustn't hold a label of its own."""
    return quote(str(name), colons=False).lstrip("> ")


def quote_prose(words: str, *, author: str) -> str:
    """Quote paragraphs that have no label. If they start like one, their author's comes first."""
    text = quote(words, paragraphs=True)
    return f"{quote_name(author)}: {text}" if _could_pose(text.partition("\n")[0]) else text


def _could_pose(line: str) -> bool:
    label, *rest = _LABEL_END.split(_ASIDE.sub("", line[:LABEL_LENGTH]), maxsplit=1)
    return bool(_MARK.match(line) or (rest and len(label.split()) <= LABEL_WORDS))
