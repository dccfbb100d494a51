"""The `translate_message` filter, for English that the lower packages mark with `gettext_noop`."""

from django import template
from django.utils.translation import gettext

register = template.Library()


@register.filter
def translate_message(message: object) -> str:
    return gettext(str(message))
