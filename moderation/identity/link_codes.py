"""Issue link codes, detect them in messages, and void those that were sent in public."""

import secrets
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime, timedelta

import regex
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.crypto import salted_hmac

from prose.messages import gettext_noop
from turns.database import in_batches
from turns.errors import Invalid
from turns.models import LinkCode, Player

PREFIX = "HSY"
LIFETIME = timedelta(minutes=10)
HALF_CHARACTERS = 4
# Crockford's base 32, which has no two characters that look alike.
ALPHABET = "0123456789ABCDEFGHJKMNPQRSTVWXYZ"
# Fields that nobody reads as text. In so many random characters, a code's shape comes by chance.
OPAQUE_FIELDS = ("image", "extras", "csrfmiddlewaretoken")
# Normalizing can make a text 18 times as long, so a longer one is searched as it is.
LONGEST_NORMALIZED_CHARACTERS = 200_000

_LOOKALIKES = str.maketrans("OIL", "011")
# With its dashes, one that is a character short or long is still kept out of the story.
_CODE = regex.compile(
    rf"(?i)(?<![a-z0-9]){PREFIX}"
    r"(?|\p{Pd}([a-z0-9]{3,5})\p{Pd}([a-z0-9]{3,5})"
    r"|[\p{Pd}\s]{0,3}([a-z0-9]{4})[\p{Pd}\s]{0,3}([a-z0-9]{4}))(?![a-z0-9])"
)
_INVISIBLE = regex.compile(r"[\p{Cf}\x00]")


def issue_code(player: Player) -> tuple[str, datetime]:
    """Return a new code and when it expires. It replaces the player's last one."""
    halves = ["".join(secrets.choice(ALPHABET) for _ in range(HALF_CHARACTERS)) for _ in range(2)]
    expires_at = timezone.now() + LIFETIME
    stored = {"digest": _digest("".join(halves)), "expires_at": expires_at}
    LinkCode.objects.update_or_create(player=player, defaults=stored)
    return "-".join([PREFIX, *halves]), expires_at


def find_codes(text: str | None) -> list[str]:
    """Return whatever has the shape of a code, valid or not, in one spelling. It makes no query."""
    text = text or ""
    if len(text) <= LONGEST_NORMALIZED_CHARACTERS:
        text = unicodedata.normalize("NFKC", text)
    plain = _INVISIBLE.sub("", text)
    return ["".join(halves).upper().translate(_LOOKALIKES) for halves in _CODE.findall(plain)]


def get_stored(codes: Iterable[str]) -> QuerySet[LinkCode]:
    return LinkCode.objects.filter(digest__in=[_digest(code) for code in codes])


def refuse_codes(**fields: str | None) -> None:
    """Refuse texts that others would read if they hold a code, and void that code.

    Call it outside a transaction, or the refusal would roll the voiding back.
    """
    found = {field: codes for field, text in fields.items() if (codes := find_codes(text))}
    if not found:
        return
    for batch in in_batches({code for codes in found.values() for code in codes}):
        get_stored(batch).delete()
    raise Invalid(
        next(iter(found)),
        gettext_noop(
            "A link code works only as a message in a private chat. This one can no longer be "
            "used, and nothing was stored. Get a new one, and send it in private."
        ),
    )


def refuse_codes_within(body: Mapping[str, object]) -> None:
    """Do as `refuse_codes` for every text of a form or a JSON body, however deep it lies."""
    readable = (name for name in body if name not in OPAQUE_FIELDS and "password" not in name)
    texts = {name: " / ".join(_list_texts(body[name])) for name in readable}
    if find_codes(" / ".join(texts.values())):
        refuse_codes(**texts)


def _list_texts(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for each in [*value, *value.values()] if isinstance(value, dict) else value:
            yield from _list_texts(each)


def _digest(code: str) -> str:
    # Keyed, because a code is short enough to be found from a plain hash.
    return salted_hmac("hearsay.link-code", code, algorithm="sha256").hexdigest()
