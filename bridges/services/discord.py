"""Discord, over its gateway. Each channel, thread and direct chat is a room of its own."""

import asyncio
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from http import HTTPStatus
from typing import Any

import aiohttp
import discord
from discord import app_commands
from discord.gateway import DiscordWebSocket
from discord.http import Route
from django.conf import settings
from django.utils import timezone
from yarl import URL

from bridges.commands import DESCRIPTIONS
from bridges.interface import (
    CATCH_UP_PERIOD,
    Account,
    Attachment,
    Edit,
    Event,
    LastHeard,
    Listener,
    Message,
    Post,
    Revoked,
    Room,
    Sender,
    Service,
    ServiceError,
    TakenBack,
    Undeliverable,
    Wait,
)

CATCH_UP_MESSAGES = 500
# The library sits out a shorter rate limit by itself.
LONGEST_WAIT_SECONDS = 30


BAD_TOKEN = "Discord doesn't accept this token. Reset it on the Bot page of the Developer Portal."
NO_CONTENT = (
    "Discord hides the text of messages from this bot. Turn on Message Content Intent "
    "on the Bot page of the Developer Portal, then try again."
)
# By the code with which the gateway hangs up.
REFUSALS = {4004: BAD_TOKEN, 4014: NO_CONTENT}
ATTACHMENTS = {"image": "picture", "video": "video"}

_TOKEN = re.compile(r"[\w.-]+", re.ASCII)
_CUSTOM_EMOJI = re.compile(r"<a?(:\w+:)\d+>")
# The library's own escaping lets through all between a line's first masked link and its last.
_MARKUP = re.compile(r"(https?://[^\s<>\[\]]+)|([\\*_~|`\[<])|(^ *)([#>-])", re.MULTILINE)

# Voice isn't used, so its libraries aren't missed.
discord.VoiceClient.warn_nacl = discord.VoiceClient.warn_dave = False


class NewSession:
    """Discord replays what a resumed session missed, but nothing from before a new one."""


class Client(discord.Client):
    """Puts what happens in one queue, because the library runs each handler as its own task."""

    user: discord.ClientUser

    def __init__(self) -> None:
        super().__init__(
            intents=discord.Intents(guilds=True, messages=True, message_content=True),
            allowed_mentions=discord.AllowedMentions.none(),
            max_messages=None,
            max_ratelimit_timeout=LONGEST_WAIT_SECONDS,
        )
        self.events = asyncio.Queue[Event | NewSession]()
        self.tree = app_commands.CommandTree(self)
        for name, description in DESCRIPTIONS.items():
            self._add_command(name, description)

    async def on_connect(self) -> None:
        self.events.put_nowait(NewSession())

    async def on_message(self, message: discord.Message) -> None:
        if read := read_message(message, self.user):
            self.events.put_nowait(read)

    async def on_raw_message_edit(self, edit: discord.RawMessageUpdateEvent) -> None:
        # A link's preview and a pin are updates too.
        if edit.message.edited_at and (read := read_message(edit.message, self.user)):
            self.events.put_nowait(Edit(read.room.id, read.id, read.text, read.attachments))

    async def on_raw_message_delete(self, deletion: discord.RawMessageDeleteEvent) -> None:
        self.events.put_nowait(TakenBack(str(deletion.channel_id), str(deletion.message_id)))

    async def on_raw_bulk_message_delete(self, purge: discord.RawBulkMessageDeleteEvent) -> None:
        for message_id in sorted(purge.message_ids):
            self.events.put_nowait(TakenBack(str(purge.channel_id), str(message_id)))

    def _add_command(self, name: str, description: str) -> None:
        @self.tree.command(name=name, description=description)
        @app_commands.describe(text="What comes after the command, if it needs anything")
        async def pass_on(interaction: discord.Interaction, text: str = "") -> None:
            if interaction.channel is None:
                return
            line, user = f"/{name} {text}".strip(), interaction.user
            room, sender = _read_room(interaction.channel, user), _read_sender(user)
            self.events.put_nowait(Message(room, str(interaction.id), sender, line, is_to_bot=True))
            # Discord wants an answer within 3 s. The real one follows, as any other message does.
            await interaction.response.send_message(f"/{name}", ephemeral=True)


class Discord(Service):
    text_limit = 2000
    typing_seconds = 8

    def __init__(self, token: str) -> None:
        super().__init__(token)
        self._client = Client()

    async def check(self) -> Account:
        if not _TOKEN.fullmatch(self.token):
            raise Revoked(BAD_TOKEN)
        # The library takes both of its addresses only as class attributes.
        Route.BASE = settings.DISCORD_API
        with _explaining_errors():
            await self._client.login(self.token)
        flags = self._client.application_flags
        if not (flags.gateway_message_content or flags.gateway_message_content_limited):
            raise Revoked(NO_CONTENT)
        return Account(str(self._client.user.id), self._client.user.name)

    async def connect(self, listener: Listener) -> None:
        account = await self.check()
        with _explaining_errors():
            _shards, gateway, _limits = await self._client.http.get_bot_gateway()
            DiscordWebSocket.DEFAULT_GATEWAY = URL(gateway)
            # It still resumes a session. Only if that fails does the runner get to try again.
            listening = asyncio.create_task(self._client.connect(reconnect=False))
            passing = asyncio.create_task(self._pass_on(listener, account))
            offering = asyncio.create_task(self._offer_commands())
            try:
                done, _ = await asyncio.wait([listening, passing], return_when="FIRST_COMPLETED")
                await done.pop()
            finally:
                for task in (listening, passing, offering):
                    task.cancel()
                await asyncio.gather(listening, passing, offering, return_exceptions=True)
        raise ServiceError("Discord closed the connection.")

    async def send(self, post: Post) -> str:
        channel = self._client.get_partial_messageable(int(post.room.id))
        options: dict[str, Any] = {"nonce": post.nonce, "suppress_embeds": True}
        if post.reply_to:
            answered = channel.get_partial_message(int(post.reply_to))
            options["reference"] = answered.to_reference(fail_if_not_exists=False)
        with _explaining_errors():
            # With a nonce, the library also has Discord drop a repeat of the last few minutes.
            return str((await channel.send(escape(post.text), **options)).id)

    async def show_typing(self, room: Room, thread_id: str) -> None:
        with _explaining_errors():
            await self._client.get_partial_messageable(int(room.id)).typing()

    async def close(self) -> None:
        await self._client.close()

    @staticmethod
    def measure(text: str) -> int:
        return Service.measure(escape(text))

    async def _offer_commands(self) -> None:
        with suppress(discord.DiscordException):  # Typed as text, they work without their menu.
            await self._client.tree.sync()

    async def _pass_on(self, listener: Listener, account: Account) -> None:
        while True:
            event = await self._client.events.get()
            if isinstance(event, NewSession):
                await listener.connected(account)
                # Newer messages wait in the queue, so there is no gap before the last one stored.
                for last in await listener.list_last_heard():
                    await self._catch_up(listener, last)
            else:
                await listener.receive(event)

    async def _catch_up(self, listener: Listener, last: LastHeard) -> None:
        channel = self._client.get_partial_messageable(int(last.room.id))
        oldest = discord.utils.time_snowflake(timezone.now() - CATCH_UP_PERIOD)
        after = discord.Object(max(int(last.message_id), oldest))
        with suppress(discord.Forbidden, discord.NotFound):
            async for message in channel.history(limit=CATCH_UP_MESSAGES, after=after):
                if read := read_message(message, self._client.user):
                    await listener.receive(replace(read, room=last.room))


def escape(text: str) -> str:
    """Return what Discord shows as `text`. Web addresses are left whole."""
    return _MARKUP.sub(lambda found: found[1] or f"{found[3] or ''}\\{found[2] or found[4]}", text)


def read_message(message: discord.Message, me: discord.ClientUser) -> Message | None:
    """Return None for what nobody said, such as a notice that someone joined."""
    attachments = _list_attachments(message)
    if message.is_system() or not (message.content or attachments):
        return None
    # Discord offers a bot's own role beside the bot, under the same name, and people pick either.
    own_role = message.guild and message.guild.self_role
    own_ids = f"{me.id}|{own_role.id}" if own_role else me.id
    message.content, mentions = re.subn(rf"<@[!&]?(?:{own_ids})> ?", "", message.content)
    reference = message.reference if message.type is discord.MessageType.reply else None
    answered = reference and reference.resolved
    is_reply_to_bot = isinstance(answered, discord.Message) and answered.author.id == me.id
    return Message(
        room=_read_room(message.channel, message.author),
        id=str(message.id),
        sender=_read_sender(message.author),
        text=_CUSTOM_EMOJI.sub(r"\1", message.clean_content).strip(),
        attachments=attachments,
        is_to_bot=bool(mentions) or is_reply_to_bot,
        reply_to=str(reference.message_id) if reference else "",
    )


def _read_room(channel: discord.abc.Snowflake, author: discord.abc.User) -> Room:
    if isinstance(channel, discord.DMChannel):
        return Room(str(channel.id), is_group=False, title=author.display_name)
    is_known = isinstance(channel, discord.abc.GuildChannel | discord.Thread)
    title = f"#{channel.name} in {channel.guild.name}" if is_known else ""  # type: ignore[attr-defined]
    return Room(str(channel.id), is_group=True, title=title)


def _read_sender(user: discord.abc.User) -> Sender:
    return Sender(str(user.id), user.display_name, is_bot=user.bot)


def _list_attachments(message: discord.Message) -> tuple[Attachment, ...]:
    return (
        *(Attachment(_name_kind(file)) for file in message.attachments),
        *(Attachment("sticker", sticker.name) for sticker in message.stickers),
        *(Attachment("forwarded message") for _ in message.message_snapshots),
    )


def _name_kind(file: discord.Attachment) -> str:
    if file.is_voice_message():
        return "voice message"
    return ATTACHMENTS.get((file.content_type or "").partition("/")[0], "file")


@contextmanager
def _explaining_errors() -> Iterator[None]:
    try:
        yield
    except (discord.DiscordException, aiohttp.ClientError, OSError) as failure:
        raise _explain(failure) from None


def _explain(failure: Exception) -> ServiceError:
    match failure:
        case discord.LoginFailure() | discord.HTTPException(status=HTTPStatus.UNAUTHORIZED):
            return Revoked(BAD_TOKEN)
        case discord.ConnectionClosed(code=code) if code in REFUSALS:
            return Revoked(REFUSALS[code])
        case discord.RateLimited():
            return Wait(failure.retry_after)
        case discord.HTTPException(status=HTTPStatus.TOO_MANY_REQUESTS):
            return Wait(float(failure.response.headers.get("Retry-After", LONGEST_WAIT_SECONDS)))
        case discord.Forbidden() | discord.NotFound():
            return Undeliverable("The bot was blocked, or may not write in that channel.")
        case discord.HTTPException(status=HTTPStatus.BAD_REQUEST):
            return Undeliverable("Discord refused a message.")
    return ServiceError("Discord can't be reached.")


SERVICE = Discord
