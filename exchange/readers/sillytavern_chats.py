"""SillyTavern chats: one JSON object to a line, of which the first may be a header."""

import json
import re
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from itertools import islice
from typing import Any

from dateutil import parser

from exchange import limits
from exchange.bundles import Bundle
from exchange.chats.transcript_import import bundle_transcript
from exchange.chats.transcripts import MESSAGES_LIMIT, Message, Transcript
from exchange.decoding import parse_json
from exchange.extension import EXTENSION
from exchange.limits import BadFile
from exchange.readers.fields import Fields
from exchange.uploads import Upload
from inference.output_filter import remove_reasoning
from prose.cleaning import clean_text
from prose.macros import SOMEONE, Macros
from prose.variables import NAME_LIMIT, NAMES_LIMIT, VALUE_LIMIT
from turns.models import Turn
from turns.models.log import NARRATOR
from turns.models.players import NAME_LENGTH

LINES_SNIFFED = 10
SWIPES_LIMIT = 1_000
# What newer versions write in the header in place of both names.
NO_NAME = "unused"
_REASONING_REMOVED = "Left out of the replies: a model's reasoning, between tags such as <think>."

_LINE = re.compile(r"(?m)^.*\S.*$")
_CHAT_FIELD = re.compile(r'"(?:mes|user_name|chat_metadata)"\s*:')
# The same objects in one JSON list, as converters leave them.
_LISTED = re.compile(r'\s*+\[\s*+\{[^{}]{0,2000}"(?:mes|is_user|user_name|chat_metadata)"\s*:')
_STORED = ("name", "is_user", "is_system", "mes", "swipes", "swipe_id", "send_date", EXTENSION)
_PLAYER_MODES = (Turn.Mode.DO, Turn.Mode.SAY, Turn.Mode.WHISPER, Turn.Mode.STORY)

# As seconds this would be in the year 5138, so a larger number is milliseconds.
SECONDS_LIMIT = 10**11
YEARS = range(1971, 2200)

_NAMES = parser.parserinfo()
_EPOCH = re.compile(r"\d{9,14}(?:\.\d+)?")
_WITH_LETTERS = re.compile(
    r"(\d{4})-(\d\d?)-(\d\d?) ?@ ?(\d\d?)h ?(\d\d?)m ?(\d\d?)s(?: ?(\d{1,3})ms)?"
)
# dateutil would also guess at a part that is missing, and at the order of 01/02/2024.
_ENGLISH = re.compile(
    r"(?i)([a-z]{3})[a-z]*\.? (\d\d?,? [12]\d{3},? (?:at )?(\d\d?)(?::\d\d){1,2}) ?([ap]m)?"
)


def read_chat(upload: Upload) -> Bundle | None:
    bundle = Bundle("SillyTavern chat")
    text = upload.text
    if _LISTED.match(text) and isinstance(upload.json, list):
        text = "\n".join(map(json.dumps, upload.json))
    if not any(_is_chat_line(line[0]) for line in islice(_LINE.finditer(text), LINES_SNIFFED)):
        return None
    transcript = Transcript()
    for place, line in _list_lines(text):
        try:
            _read_line(transcript, Fields(_parse_line(line), bundle, place))
        except BadFile as fault:
            bundle.warnings.append(f"Left out {place}. {fault.cause}")
    _name_speakers(transcript)
    if not transcript.is_private_chat:
        # A story has no scenes.
        transcript.messages = [m for m in transcript.messages if m.mode != Turn.Mode.SCENE]
    if not transcript.messages:
        raise BadFile(" ".join(["The chat holds no messages.", *bundle.warnings[:1]]))
    _expand_macros(transcript)
    return bundle_transcript(bundle, transcript)


def _is_chat_line(line: str) -> bool:
    if not _CHAT_FIELD.search(line):
        return False
    try:
        fields = _parse_line(line)
    except BadFile:
        return False
    return "mes" in fields or _is_header(fields)


def _is_header(fields: Any) -> bool:
    names = fields.keys()
    return "mes" not in names and ("chat_metadata" in names or "user_name" in names)


def _list_lines(text: str) -> Iterator[tuple[str, str]]:
    limits.check_lines(text)
    # Not `splitlines`, which also breaks at separators that JSON lets stand inside a string.
    lines = text.split("\n")
    filled = [number for number, line in enumerate(lines, 1) if line.strip()]
    limits.check_count(len(filled), MESSAGES_LIMIT, "messages")
    return ((f"line {number}", lines[number - 1]) for number in filled)


def _parse_line(line: str) -> dict[str, Any]:
    fields = parse_json(line.strip().lstrip("\ufeff"))
    if not isinstance(fields, dict):
        raise BadFile("It is no message.")
    return fields


def _read_line(transcript: Transcript, line: Fields) -> None:
    if "mes" in line.original:
        transcript.messages.append(_read_message(line))
    elif not _is_header(line.original):
        raise BadFile("It is no message.")
    elif not transcript.header:
        _read_header(transcript, line)


def _read_header(transcript: Transcript, header: Fields) -> None:
    names = [_read_name(header, name) for name in ("user_name", "character_name")]
    transcript.player_name, transcript.partner_name = ("" if n == NO_NAME else n for n in names)
    metadata = header.get_child("chat_metadata")
    transcript.authors_note = metadata.get_text("note_prompt")
    transcript.scenario = metadata.get_text("scenario")
    transcript.variables = _read_variables(metadata.get_child("variables"))
    transcript.header = dict(header.original)
    metadata.get("integrity", "tainted", "chat_id_hash", "last_in_context_message_id")
    metadata.note_unread(note_interval=1, note_position=1, note_depth=4)


def _read_variables(given: Fields) -> dict[str, str]:
    values = {
        name: value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
        for name, value in given.original.items()
        if value is not None
    }
    fitting = (
        n for n, value in values.items() if len(n) <= NAME_LIMIT and len(value) <= VALUE_LIMIT
    )
    kept = list(islice(fitting, NAMES_LIMIT))
    if left_out := len(values) - len(kept):
        given.bundle.warnings.append(
            f"Macros can't read {left_out:,} of the variables. A chat brings up to {NAMES_LIMIT}, "
            f"of {VALUE_LIMIT:,} characters each."
        )
    return {clean_text(name): clean_text(values[name]) for name in kept}


def _read_message(line: Fields) -> Message:
    fields = {name: value for name, value in line.original.items() if name not in _STORED}
    is_user = line.get_flag("is_user")
    texts, chosen = _read_swipes(line, fields, is_reply=not is_user)
    extra = line.get("extra")
    is_narration = not is_user and isinstance(extra, dict) and extra.get("type") == "narrator"
    if (at := read_date(written := line.get("send_date"))) is None and written is not None:
        line.bundle.warnings.append(
            f"The date can't be read, so a near one is used ({line.place})."
        )
    message = Message(
        Turn.Mode.SAY if is_user else Turn.Mode.REPLY,
        NARRATOR if is_narration else _read_name(line, "name"),
        texts,
        chosen,
        at,
        line.get_flag("is_system"),
        fields,
    )
    if (own := line.get_child(EXTENSION)).original:
        _read_extension(message, own)
    return message


def _read_extension(message: Message, own: Fields) -> None:
    if (mode := own.get_line("mode")) == Turn.Mode.SCENE and message.hidden:
        message.mode, message.speaker, message.texts, message.chosen = mode, "", [""], 0
        message.hidden, message.fields = False, {}
        return
    if mode in (_PLAYER_MODES if message.is_action else [Turn.Mode.OPENING]):
        message.mode = mode
    # The export put a Do between asterisks. An edit made since then wins.
    if (typed := _read_words(own.get("text"))) and typed.strip("* ") == message.text.strip("* "):
        message.texts[message.chosen] = typed
    message.addressee = _read_name(own, "addressee")
    if "witnesses" in own.original:
        message.witnesses = _read_names(own, "witnesses")
        message.forgotten_by = _read_names(own, "forgotten_by")
        message.secret = own.get_flag("secret")
        message.hidden &= not message.secret


def _read_swipes(line: Fields, fields: dict[str, Any], *, is_reply: bool) -> tuple[list[str], int]:
    """Return the alternatives that have words, and which is shown. `swipe_info` is kept in step."""
    shown, given = _read_words(line.get("mes")), line.get("swipes")
    swipes = list(map(_read_words, given)) if isinstance(given, list) else []
    if len(swipes) > SWIPES_LIMIT:
        raise BadFile(f"It has more than the limit of {SWIPES_LIMIT:,} swipes.")
    chosen = line.get_number("swipe_id", default=-1)
    if not 0 <= chosen < len(swipes):
        chosen = swipes.index(shown) if shown in swipes else len(swipes)
    # An edit changes `mes`, and in older versions not the swipe that it came from.
    swipes[chosen : chosen + 1] = [shown] if shown else swipes[chosen : chosen + 1]
    if is_reply and (replies := [remove_reasoning(text).strip() for text in swipes]) != swipes:
        swipes = replies
        if _REASONING_REMOVED not in line.bundle.warnings[:1]:
            line.bundle.warnings.insert(0, _REASONING_REMOVED)
    worded = [number for number, text in enumerate(swipes) if text]
    if not worded:
        raise BadFile("It has no words.")
    if isinstance(infos := fields.get("swipe_info"), list):
        fields["swipe_info"] = [infos[number] for number in worded if number < len(infos)]
    return [swipes[n] for n in worded], worded.index(chosen) if chosen in worded else 0


def _read_words(value: Any) -> str:
    # Chub wraps the words in an object.
    words = value.get("message") if isinstance(value, dict) else value
    if isinstance(words, dict | list):
        raise BadFile("Its words aren't text.")
    return "" if words is None else clean_text(str(words)).strip()


def _read_name(line: Fields, field: str) -> str:
    return clean_text(line.get_line(field))[:NAME_LENGTH]


def _read_names(line: Fields, field: str) -> list[str]:
    return [" ".join(clean_text(name).split())[:NAME_LENGTH] for name in line.get_texts(field)]


def _name_speakers(transcript: Transcript) -> None:
    """The player goes by their latest name, and a character by its first spelling."""
    own_names = (m.speaker for m in reversed(transcript.messages) if m.is_action and m.speaker)
    transcript.player_name = next(own_names, transcript.player_name)
    spellings: dict[str, str] = {}
    for message in transcript.messages:
        if message.is_action:
            message.speaker = message.speaker or transcript.player_name
        else:
            name = message.speaker or transcript.partner_name or NARRATOR
            plain = unicodedata.normalize("NFKC", name).casefold()
            message.speaker = spellings.setdefault(plain, name)


def _expand_macros(transcript: Transcript) -> None:
    """In a character's own message `{{char}}` is that character, and elsewhere the main one."""
    main = next(iter(transcript.list_speakers()), NARRATOR)
    for message in transcript.messages:
        if message.witnesses is None:
            char = main if message.is_action or message.speaker == NARRATOR else message.speaker
            macros = Macros(char, transcript.player_name or SOMEONE)
            message.texts = [macros.expand(text).strip() or text for text in message.texts]


def read_date(value: object) -> datetime | None:
    """Parse any of SillyTavern's five date formats, if plausible. No time zone means UTC."""
    with suppress(ValueError, OverflowError, OSError):
        moment = _parse_date(" ".join(str(value).split()))
        moment = moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
        if moment.year in YEARS:
            return moment
    return None


def _parse_date(written: str) -> datetime:
    if _EPOCH.fullmatch(written):
        number = float(written)
        return datetime.fromtimestamp(number / 1000 if number > SECONDS_LIMIT else number, UTC)
    if found := _WITH_LETTERS.fullmatch(written):
        year, month, day, hour, minute, second, milliseconds = map(int, found.groups("0"))
        return datetime(year, month, day, hour, minute, second, milliseconds * 1000, UTC)
    if (found := _ENGLISH.fullmatch(written)) and _NAMES.month(found[1]):
        name, rest, hours, half = found.groups("")
        return parser.parse(f"{name} {rest} {half if int(hours) <= 12 else ''}")
    return datetime.fromisoformat(written)
