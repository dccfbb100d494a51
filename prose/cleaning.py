"""Make text from outside safe to store and to show."""

import re

# Control characters other than tab, LF and CR; surrogates; the byte-order mark.
_UNSTORABLE = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ud800-\udfff\ufeff]")


def clean_text(text: str) -> str:
    """Return the text with LF line ends and nothing that a database or UTF-8 would refuse."""
    return _UNSTORABLE.sub("", text).replace("\r\n", "\n").replace("\r", "\n")
