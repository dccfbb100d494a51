from prose.cleaning import clean_text
from turns.errors import Invalid
from turns.models.log import TURN_TEXT_LIMIT

# Characters that take no room on a page, and so can't make a text by themselves.
_INVISIBLE = " \t\n\u00a0\u200b\u200c\u200d\u2060\u3000"


def require_text(field: str, text: str, *, limit: int = TURN_TEXT_LIMIT) -> str:
    """Return what someone typed, cleaned, or refuse it as empty or too long."""
    text = clean_text(text).strip()
    if not text.strip(_INVISIBLE):
        raise Invalid(field, f"The {field} can't be empty.")
    if len(text) > limit:
        raise Invalid(field, f"The {field} has {len(text):,} characters. The limit is {limit:,}.")
    return text
