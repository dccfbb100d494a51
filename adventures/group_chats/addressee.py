"""Find the character that a group chat message is addressed to."""

from collections import Counter
from collections.abc import Mapping

import regex

from prose.matching import list_name_parts

# Scripts that are written without spaces have no word boundary to ask for.
_LETTER = r"[\w--[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]]"
_PAUSE = r"[,.!?:;，。！？：、]"
# The plainest way of addressing someone wins. The last takes a name only with its own capitals,
# or else "I will" would be meant for Will.
_FORMS = (
    r"(?i)(?<!{letter})@(\L<names>)(?!{letter})",
    r"(?i)(?:^|{pause}|\b(?:hey|hi|hello)\b) ?(\L<names>) ?(?:$|{pause})",
    r"(?<!{letter})(\L<written>)(?!{letter}|['’]s\b)",
)


def find_addressee(text: str, names: Mapping[str, str]) -> str | None:
    """Return the slug of the character that `text` names. `names` has each one's name by slug."""
    written = _list_spellings(names)
    slugs = {slug.casefold(): slug for slug in names}
    slugs |= {spelling.casefold(): slug for spelling, slug in written.items()}
    text = " ".join(text.split())
    for form in _FORMS:
        pattern = form.format(letter=_LETTER, pause=_PAUSE)
        found = regex.search(
            pattern, text, regex.VERSION1, ignore_unused=True, names=[*slugs], written=[*written]
        )
        if found and (slug := slugs.get(found[1].casefold())):
            return slug
    return None


def _list_spellings(names: Mapping[str, str]) -> dict[str, str]:
    """Return the slug for each whole name, and for each part of one that nobody else has."""
    parts = [(part, slug) for slug, name in names.items() for part in list_name_parts(name)]
    owners = Counter(part for part, _ in parts)
    spellings = {part: slug for part, slug in parts if owners[part] == 1}
    return spellings | {" ".join(name.split()): slug for slug, name in names.items()}
