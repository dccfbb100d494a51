"""Choose a slug for an imported world or persona."""

from itertools import count

from django.db.models import QuerySet
from django.utils.text import slugify

from personas.models.personas import NARRATOR_SLUG

# Leaves room in a slug field for a number.
STEM_LENGTH = 80


def choose_slug(name: str, rows: QuerySet, *, fallback: str) -> str:
    """Make a slug, of a name in any script, that none of the rows has."""
    stem = slugify(name, allow_unicode=True)[:STEM_LENGTH].strip("-") or fallback
    taken = {
        NARRATOR_SLUG,
        *rows.filter(slug__startswith=stem).values_list("slug", flat=True),
    }
    slugs = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
    return next(slug for slug in slugs if slug not in taken)
