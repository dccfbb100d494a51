"""An adventure's WebSocket, which streams replies, changes and presence to a page."""

import asyncio
import time
from collections.abc import Collection
from dataclasses import asdict, replace
from datetime import datetime
from typing import Annotated, Any, Literal
from uuid import UUID

from channels.consumer import get_handler_name
from channels.generic.websocket import AsyncJsonWebsocketConsumer
from django.http import Http404
from django.urls import path
from django.utils import timezone
from pydantic import BaseModel, Field, ValidationError

from accounts import sessions, tokens
from accounts.models import User
from adventures import access, character_ticks
from adventures.sharing.membership import name_member
from adventures.sharing.presence import Presence
from personas.executive import speech_limits
from turns import events, limits, players
from turns.database import run_in_db_thread
from turns.errors import TooMany
from turns.models import Conversation, Player
from turns.time_zones import is_time_zone

FRAME_LIMIT_BYTES = 4_096
SEND_TIMEOUT_SECONDS = 10
# An unchanged presence is announced no more often than this.
REPEAT_SECONDS = 1
# The group in which presence travels, named as an audience is.
MEMBERS = "members"
SIGNED_OUT = 4401
NOT_FOUND = 4404
TOO_SLOW = 4408
TOO_BIG = 4413
TOO_MANY = 4429


class Frame(BaseModel):
    """What a page sends. `here` says that the player has a conversation on screen."""

    type: Literal["ping", "here", "away"] = "ping"
    conversation: Annotated[int, Field(ge=0, lt=2**63)] | None = None
    opened: bool = False
    typing: bool | None = None
    # The browser's. One that the server doesn't know is ignored.
    time_zone: str = ""


class AdventureConsumer(AsyncJsonWebsocketConsumer):
    """Streams to a page what its player may see. Actions go by HTTP, which acknowledges them."""

    attending: Player | None = None
    audiences: Collection[str] = ()
    # None for a game's player, of whom there may be thousands.
    presence: Presence | None = None
    announced: Presence | None = None
    announced_at = 0.0
    closed = False
    # None for a token, and once the session has ended.
    session_expiry: datetime | None = None
    refusal_code = NOT_FOUND

    @property
    def adventure_id(self) -> UUID:
        adventure_id: UUID = self.scope["url_route"]["kwargs"]["adventure_id"]
        return adventure_id

    async def dispatch(self, message: Any) -> None:
        # Channels' own goes to a thread for each message, to close connections that
        # `run_in_db_thread` has already given back.
        await getattr(self, get_handler_name(message))(message)

    async def connect(self) -> None:
        events.use_running_loop()
        user: Any = self.scope["user"]
        # Joined before the first check, so that a removal just after it can't be missed.
        await self.set_groups([events.name_account_group(user.pk)] if user.pk else [])
        allowed = await self.admit(Frame())
        # A browser learns the close code only of a socket that was accepted.
        await self.accept()
        if allowed:
            await self.announce(answer_to=self.channel_name)
        else:
            await self.shut(NOT_FOUND)

    async def receive(
        self, text_data: str | None = None, bytes_data: bytes | None = None, **kwargs: Any
    ) -> None:
        """Any frame is also a ping, and has access checked again."""
        data = bytes_data or (text_data or "").encode()
        if self.closed or len(data) > FRAME_LIMIT_BYTES:
            await self.shut(TOO_BIG)
            return
        user: Any = self.scope["user"]
        try:
            await run_in_db_thread(limits.admit_frame, user, self.channel_name)
        except TooMany:
            await self.shut(TOO_MANY)
            return
        try:
            frame = Frame.model_validate_json(data)
        except ValidationError:
            frame = Frame()
        if not await self.admit(frame):
            await self.shut(self.refusal_code)
            return
        if self.presence != self.announced or time.monotonic() - self.announced_at > REPEAT_SECONDS:
            await self.announce()
        await self.pass_on({"type": "pong"})

    async def disconnect(self, code: int) -> None:
        await self.depart()

    async def forward(self, message: dict[str, Any]) -> None:
        await self.pass_on(message["event"])

    async def recheck(self, message: dict[str, Any]) -> None:
        if not self.closed and not await self.admit(Frame()):
            await self.shut(self.refusal_code)

    async def hear_presence(self, message: dict[str, Any]) -> None:
        theirs, mine = Presence(**message["presence"]), self.presence
        if mine is None:
            return
        if theirs.player == mine.player:
            # Closing one of two tabs isn't leaving.
            if theirs.state == "away" != mine.state:
                await self.announce()
            return
        if message["answer_to"] and mine.state != "away":
            await self.channel_layer.send(message["answer_to"], _build_presence_message(mine))
        await self.pass_on(theirs.describe(self.audiences))

    async def announce(self, *, answer_to: str | None = None) -> None:
        if self.presence:
            self.announced, self.announced_at = self.presence, time.monotonic()
            await self.channel_layer.group_send(
                self.name_group(MEMBERS), _build_presence_message(self.presence, answer_to)
            )

    async def pass_on(self, event: dict[str, Any]) -> None:
        """Send an event, or give up on a client that has stopped reading."""
        if self.session_expiry and self.session_expiry <= timezone.now():
            await self.recheck({})
        if self.closed:
            return
        try:
            async with asyncio.timeout(SEND_TIMEOUT_SECONDS):
                await self.send_json(event)
        except TimeoutError:
            await self.shut(TOO_SLOW)

    async def shut(self, code: int) -> None:
        if not self.closed:
            await self.depart()
            await self.close(code)

    async def depart(self) -> None:
        self.closed = True
        await self.set_groups([])
        if self.presence:
            self.presence = Presence(self.presence.player, self.presence.name, "away")
            await self.announce()
            self.presence = None
        if self.attending:
            await run_in_db_thread(self.stop_attending)

    async def admit(self, frame: Frame) -> bool:
        """Check access, and be in exactly the groups that it allows."""
        self.audiences = await run_in_db_thread(self.take_frame, frame)
        if self.audiences:
            user: Any = self.scope["user"]
            rooms = [*self.audiences, MEMBERS] if self.presence else self.audiences
            await self.set_groups(
                [events.name_account_group(user.pk), *map(self.name_group, rooms)]
            )
        return bool(self.audiences)

    async def set_groups(self, groups: list[str]) -> None:
        for group in set(self.groups or ()) - set(groups):
            await self.channel_layer.group_discard(group, self.channel_name)
        for group in groups:
            await self.channel_layer.group_add(group, self.channel_name)
        self.groups = groups

    def name_group(self, audience: str) -> str:
        return events.name_channel_group(self.adventure_id, audience)

    def take_frame(self, frame: Frame) -> Collection[str]:
        """Return the audiences that this socket may hear: none, if access is refused."""
        user: Any = self.scope["user"]
        if user.is_authenticated and "session" in self.scope:
            self.session_expiry = sessions.find_expiry(self.scope["session"].session_key, user.pk)
            if self.session_expiry is None:
                # The page connects again, for its browser may have a new session by now.
                self.refusal_code = SIGNED_OUT
                return ()
        if (player := _find_player(user, self.adventure_id)) is None:
            return ()
        audiences = access.list_audiences(user, player)
        presence = replace(self.presence or Presence(player.pk, ""), player=player.pk)
        named = Conversation.objects.filter(
            pk=frame.conversation or 0, adventure=self.adventure_id, audience__in=audiences
        )
        if frame.type == "here" and (viewing := next(iter(named), None)):
            character_ticks.record_open_page(
                player, viewing, opened=frame.opened, typing=frame.typing
            )
            if is_time_zone(frame.time_zone):
                players.set_time_zone(player, frame.time_zone)
            self.attending = player
            presence = Presence(player.pk, "")
            if frame.typing:
                presence = Presence(player.pk, "", "typing", viewing.pk, viewing.audience)
        elif frame.type == "away":
            self.stop_attending()
            presence = Presence(player.pk, "", "away")
        if user.grant.player_id is None:
            self.presence = replace(presence, name=name_member(player))
        return audiences

    def stop_attending(self) -> None:
        if self.attending:
            speech_limits.leave(self.attending.pk)
            self.attending = None


def _find_player(user: User, adventure_id: UUID) -> Player | None:
    if not user.is_authenticated or not tokens.is_current(user.grant):
        return None
    try:
        return access.get_acting_player(user, access.get_playable_adventure(user, adventure_id))
    except Http404:
        return None


def _build_presence_message(presence: Presence, answer_to: str | None = None) -> dict[str, Any]:
    return {"type": "hear_presence", "presence": asdict(presence), "answer_to": answer_to}


websocket_urlpatterns = [
    path("ws/adventures/<uuid:adventure_id>/", AdventureConsumer.as_asgi()),  # type: ignore[arg-type]
]
