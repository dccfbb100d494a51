"""The `/writefirst` command, with which a player allows follow-ups and sets their quiet hours."""

import re
from datetime import datetime, time
from typing import NamedTuple

from django.db import transaction
from django.utils import timezone

from bridges.follow_ups.choice import QuietHours
from bridges.models import Chat
from personas.executive.tick_choice import Initiative
from prose.messages import fill_message, gettext_noop, join_messages
from turns.models import Player
from turns.time_zones import find_zone_name, get_zone

HOW = gettext_noop(
    "Send /writefirst on or /writefirst off. You can add your time zone and your quiet hours, "
    "as in: /writefirst on Berlin 23-8"
)
WHICH_ZONE = gettext_noop(
    "Add your time zone, so that nobody writes at night. Give a large city or an offset, as in "
    "/writefirst on Berlin, /writefirst on Asia/Shanghai or /writefirst on UTC-5"
)
ONLY_IN_PRIVATE = gettext_noop(
    "Send /writefirst in a private chat. Nobody writes first in a group."
)

_SWITCH = re.compile(r"(on|off)\b[ ,]*", re.IGNORECASE)
_TIME = r"(\d\d?)(?::([0-5]\d))? ?([ap]m)?"
_HOURS = re.compile(rf"(?<![\w+:-]){_TIME} ?(?:-|–|~|to) ?{_TIME}(?![\w:])", re.IGNORECASE)


class Wish(NamedTuple):
    """What a command asks for. What it leaves out is None or empty."""

    is_on: bool | None
    quiet: QuietHours | None
    place: str


def read_wish(words: str) -> Wish:
    """Read what follows the command. Raise `ValueError` for an hour that no day has."""
    words, is_on, quiet = " ".join(words.split()), None, None
    if switch := _SWITCH.match(words):
        words, is_on = words[switch.end() :], switch[1].lower() == "on"
    if hours := _HOURS.search(words):
        quiet = QuietHours(_read_time(*hours.groups()[:3]), _read_time(*hours.groups()[3:]))
        words = words.replace(hours[0], "")
    return Wish(is_on, quiet, words.strip(" ,."))


def _read_time(hour: str, minute: str | None, half: str | None) -> time:
    hours = int(hour) % 12 + 12 * (half.lower() == "pm") if half else int(hour)
    return time(0 if hours == 24 else hours, int(minute or 0))


@transaction.atomic
def set_consent(chat: Chat, player: Player, words: str) -> str:
    """Carry out the command, and return what to tell the player. Twice is the same as once."""
    if chat.is_group:
        return ONLY_IN_PRIVATE
    try:
        is_on, quiet, place = read_wish(words)
    except ValueError:
        return HOW
    # Whatever follows it, "off" is obeyed.
    zone = find_zone_name(place) if place and is_on is not False else player.time_zone
    if not zone and (is_on or (place and is_on is None)):
        return WHICH_ZONE if is_on else HOW
    player.time_zone = zone
    player.save(update_fields=["time_zone"])
    chat.may_write_first = chat.may_write_first if is_on is None else is_on
    chat.quiet_from, chat.quiet_until = quiet or (chat.quiet_from, chat.quiet_until)
    chat.save(update_fields=["may_write_first", "quiet_from", "quiet_until"])
    return _describe(chat, player)


def is_welcome(chat: Chat, player: Player, now: datetime) -> bool:
    """Say whether the player wants to be written to now. With no zone, it may be their night."""
    if not (chat.may_write_first and player.time_zone):
        return False
    quiet = QuietHours(chat.quiet_from, chat.quiet_until)
    return not quiet.covers(now.astimezone(get_zone(player.time_zone)))


def _describe(chat: Chat, player: Player) -> str:
    name = chat.bridge.character.persona.name
    if not chat.may_write_first:
        return join_messages(fill_message("%(name)s won't write first.", name=name), HOW)
    if not player.time_zone:
        return WHICH_ZONE
    if chat.bridge.adventure.initiative == Initiative.OFF:
        return fill_message(
            "%(name)s may write first, but won't while the bot's owner has Initiative off.",
            name=name,
        )
    now = f"{timezone.now().astimezone(get_zone(player.time_zone)):%H:%M}"
    quiet = fill_message(
        "Never from %(start)s to %(end)s, by your clock, which now says %(now)s.",
        start=chat.quiet_from.strftime("%H:%M"),
        end=chat.quiet_until.strftime("%H:%M"),
        now=now,
    )
    if chat.quiet_from == chat.quiet_until:
        quiet = fill_message("At any hour, by your clock, which now says %(now)s.", now=now)
    return join_messages(
        fill_message(
            "%(name)s may write first, to ask about something that you said was coming.", name=name
        ),
        quiet,
        gettext_noop("To stop it, send /writefirst off"),
    )
