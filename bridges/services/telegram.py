"""Telegram, by long polling, which needs no public address."""

import re
import time
from collections import deque
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from datetime import timedelta
from functools import cached_property

import telegram
from cachetools import LRUCache
from django.conf import settings
from telegram import MessageEntity, error
from telegram.request import HTTPXRequest

from bridges.commands import DESCRIPTIONS
from bridges.interface import (
    Account,
    Attachment,
    Edit,
    Event,
    Listener,
    Message,
    Moved,
    Post,
    Revoked,
    Room,
    RoomMoved,
    Sender,
    Service,
    ServiceError,
    Undeliverable,
    Wait,
)

POLL_SECONDS = 30
# Long, because a send that times out may have arrived, and is then sent twice.
ANSWER_SECONDS = 30
# So many messages in so many seconds.
PRIVATE_PACE, GROUP_PACE = (3, 3), (20, 60)
CACHE_ENTRIES = 10_000

BAD_TOKEN = "Telegram doesn't accept this token. Get a new one from @BotFather."
ATTACHMENTS = {
    "photo": "picture",
    # An animation is a document too, so it comes first.
    "animation": "picture",
    "voice": "voice message",
    "video": "video",
    "video_note": "video",
    "audio": "file",
    "document": "file",
    "location": "location",
    "poll": "poll",
}

_TOKEN = re.compile(r"\d+:[\w-]+", re.ASCII)
_COMMAND = re.compile(r"(/\w+)@(\w+)", re.ASCII)
_HANDLE = re.compile(r"(?<!\w)@(\w+)", re.ASCII)


class Telegram(Service):
    text_limit = telegram.constants.MessageLimit.MAX_TEXT_LENGTH

    def __init__(self, token: str) -> None:
        super().__init__(token)
        self._requests = HTTPXRequest(read_timeout=ANSWER_SECONDS, connect_timeout=ANSWER_SECONDS)
        self._sent_at = LRUCache[str, deque[float]](CACHE_ENTRIES)
        # A mention carries only a handle, so names are learned from those who write.
        self._names = LRUCache[str, str](CACHE_ENTRIES)

    @cached_property
    def _bot(self) -> telegram.Bot:
        if not _TOKEN.fullmatch(self.token):
            raise Revoked(BAD_TOKEN)
        return telegram.Bot(
            self.token,
            base_url=f"{settings.TELEGRAM_API}/bot",
            request=self._requests,
            get_updates_request=self._requests,
        )

    async def check(self) -> Account:
        with _explaining_errors():
            me = await self._bot.get_me()
        return Account(str(me.id), me.name)

    async def connect(self, listener: Listener) -> None:
        account = await self.check()
        # The first poll doesn't wait, and shows whether something else takes the bot's messages.
        updates = await self._poll(None, seconds=0)
        await listener.connected(account)
        with suppress(error.TelegramError):  # Commands work without their menu.
            await self._bot.set_my_commands([*DESCRIPTIONS.items()])
        while True:
            for update in updates:
                if event := self._read_update(update):
                    await listener.receive(event)
            # An offset confirms all before it. It is used once, as ids may start again lower.
            offset = updates[-1].update_id + 1 if updates else None
            updates = await self._poll(offset, seconds=POLL_SECONDS)

    async def send(self, post: Post) -> str:
        self._keep_pace(post.room)
        reply = post.reply_to and telegram.ReplyParameters(
            int(post.reply_to), allow_sending_without_reply=True
        )
        with _explaining_errors():
            sent = await self._bot.send_message(
                post.room.id,
                escape(post.text),
                message_thread_id=int(post.thread_id) if post.thread_id else None,
                reply_parameters=reply or None,
                link_preview_options=telegram.LinkPreviewOptions(is_disabled=True),
            )
        return str(sent.id)

    async def show_typing(self, room: Room, thread_id: str) -> None:
        with _explaining_errors():
            await self._bot.send_chat_action(
                room.id, "typing", message_thread_id=int(thread_id) if thread_id else None
            )

    async def close(self) -> None:
        await self._requests.shutdown()

    @staticmethod
    def measure(text: str) -> int:
        return Service.measure(escape(text))

    async def _poll(self, offset: int | None, *, seconds: int) -> tuple[telegram.Update, ...]:
        kinds = [telegram.Update.MESSAGE, telegram.Update.EDITED_MESSAGE]
        with _explaining_errors():
            return await self._bot.get_updates(offset, timeout=seconds, allowed_updates=kinds)

    def _keep_pace(self, room: Room) -> None:
        most, seconds = GROUP_PACE if room.is_group else PRIVATE_PACE
        sent_at = self._sent_at.setdefault(room.id, deque(maxlen=most))
        if len(sent_at) == most and (early := sent_at[0] + seconds - time.monotonic()) > 0:
            raise Wait(early)
        sent_at.append(time.monotonic())

    def _read_update(self, update: telegram.Update) -> Event | None:
        if (message := update.effective_message) is None:
            return None
        if (user := message.from_user) and user.username:
            self._names[user.username.lower()] = user.full_name
        if message.migrate_to_chat_id:
            return RoomMoved(str(message.chat_id), str(message.migrate_to_chat_id))
        if message.migrate_from_chat_id:
            return RoomMoved(str(message.migrate_from_chat_id), str(message.chat_id))
        read = read_message(message, self._bot.bot, self._names)
        if read and update.edited_message:
            return Edit(read.room.id, read.id, read.text, read.attachments)
        return read


def escape(text: str) -> str:
    """Put an invisible word joiner in each handle, which would ping even in plain text."""
    return _HANDLE.sub("@\u2060\\1", text)


def read_message(
    message: telegram.Message, me: telegram.User, names: Mapping[str, str]
) -> Message | None:
    """Return None for what nobody said to this chat, such as a notice that someone joined."""
    text, attachments = message.text or message.caption or "", _list_attachments(message)
    if message.forward_origin:
        # Its words are someone else's, and neither a fact about the sender nor their command.
        text, attachments = "", (Attachment("forwarded message"),)
    if (sender := _find_sender(message)) is None or not (text or attachments):
        return None

    own_handle = (me.username or "").lower()
    if command := _COMMAND.match(text):
        if command[2].lower() != own_handle:
            return None
        text = command[1] + text[command.end() :]
    is_mentioned = own_handle in map(str.lower, _HANDLE.findall(text)) or any(
        entity.type == MessageEntity.TEXT_MENTION and entity.user == me
        for entity in (*message.entities, *message.caption_entities)
    )

    def show_name(mention: re.Match[str]) -> str:
        handle = mention[1].lower()
        return "" if handle == own_handle else f"@{names.get(handle, mention[1])}"

    answered = message.reply_to_message
    if answered and answered.forum_topic_created:
        answered = None  # All of a topic's messages look like replies to its first.
    chat = message.chat
    return Message(
        room=Room(str(chat.id), chat.type != chat.PRIVATE, chat.effective_name or ""),
        id=str(message.id),
        sender=sender,
        text=_HANDLE.sub(show_name, text).strip(),
        attachments=attachments,
        is_to_bot=bool(command or is_mentioned or (answered and answered.from_user == me)),
        reply_to=str(answered.id) if answered else "",
        # Outside a topic, the same field names a chain of replies, which can't be sent to.
        thread_id=str(message.message_thread_id) if message.is_topic_message else "",
    )


def _find_sender(message: telegram.Message) -> Sender | None:
    # For an anonymous admin, or someone who writes as their channel, the user is a placeholder.
    if chat := message.sender_chat:
        is_bot = bool(message.is_automatic_forward)
        return Sender(str(chat.id), chat.effective_name or "", is_bot=is_bot)
    user = message.from_user
    return Sender(str(user.id), user.full_name, is_bot=user.is_bot) if user else None


def _list_attachments(message: telegram.Message) -> tuple[Attachment, ...]:
    if message.sticker:
        return (Attachment("sticker", message.sticker.emoji or ""),)
    return tuple(Attachment(kind) for field, kind in ATTACHMENTS.items() if message[field])[:1]


@contextmanager
def _explaining_errors() -> Iterator[None]:
    """Raise plain sentences in place of the library's errors, which can quote the token."""
    try:
        yield
    except error.TelegramError as failure:
        raise _explain(failure) from None


def _explain(failure: error.TelegramError) -> ServiceError:
    match failure:
        case error.InvalidToken():
            return Revoked(BAD_TOKEN)
        case error.RetryAfter(retry_after=wait):
            return Wait(wait.total_seconds() if isinstance(wait, timedelta) else wait)
        case error.ChatMigrated():
            return Moved(str(failure.new_chat_id))
        case error.Conflict() if "webhook" in failure.message.lower():
            return ServiceError(
                "Telegram sends this bot's messages to another program's webhook. "
                "Turn it off in that program, or make a new bot."
            )
        case error.Conflict():
            return ServiceError("Another program is reading this bot's messages. Stop that one.")
        case error.Forbidden():
            return Undeliverable("The bot was blocked, or removed from the group.")
        case error.BadRequest():
            return Undeliverable("Telegram refused a message. The bot may not write in that chat.")
    return ServiceError("Telegram can't be reached.")


SERVICE = Telegram
