"""The `translate_message` filter, for English that the lower packages mark with `gettext_noop`."""

from django import template
from django.utils.translation import gettext

from prose.messages import gettext_noop, translate

register = template.Library()

# Words that pages show, and that other libraries or the database supply.
STATUS_TITLES = (
    gettext_noop("Bad request"),
    gettext_noop("Forbidden"),
    gettext_noop("Not found"),
    gettext_noop("Internal server error"),
    gettext_noop("Service unavailable"),
)
ROLES = (
    gettext_noop("player"),
    gettext_noop("moderator"),
    gettext_noop("creator"),
    gettext_noop("owner"),
)


@register.filter
def translate_message(message: str) -> str:
    return translate(message, gettext)
