from typing import Any, Literal
from uuid import UUID

from channels.generic.websocket import AsyncJsonWebsocketConsumer
from pydantic import BaseModel, ValidationError

from adventures import access, initiative
from personas.executive import manners
from turns import events, players
from turns.database import run_unit
from turns.models import Conversation, Player

NOT_FOUND = 4404


class Frame(BaseModel):
    """What a page sends. `here` says that the player has a conversation on screen."""

    type: Literal["ping", "here", "away"] = "ping"
    conversation: int | None = None
    opened: bool = False
    typing: bool | None = None


class AdventureConsumer(AsyncJsonWebsocketConsumer):
    """Streams to a page what its player may see. Actions go by HTTP, which acknowledges them."""

    attending: Player | None = None

    async def connect(self) -> None:
        events.use_running_loop()
        allowed = await self.admit(Frame())
        # A browser learns the close code only of a socket that was accepted.
        await self.accept()
        if not allowed:
            await self.close(NOT_FOUND)

    async def receive(
        self, text_data: str | None = None, bytes_data: bytes | None = None, **kwargs: Any
    ) -> None:
        """Any frame is also a ping. Checking access again keeps the groups from expiring."""
        try:
            frame = Frame.model_validate_json(text_data or "")
        except ValidationError:
            frame = Frame()
        if await self.admit(frame):
            await self.send_json({"type": "pong"})
        else:
            await self.close(NOT_FOUND)

    async def disconnect(self, code: int) -> None:
        await run_unit(self.stop_attending)

    async def forward(self, message: dict[str, Any]) -> None:
        await self.send_json(message["event"])

    async def admit(self, frame: Frame) -> bool:
        groups = await run_unit(self.take_frame, frame)
        for group in groups:
            await self.channel_layer.group_add(group, self.channel_name)
        # Channels leaves `self.groups` when the socket closes.
        self.groups = list({*self.groups, *groups})
        return bool(groups)

    def take_frame(self, frame: Frame) -> list[str]:
        """Return the groups that this socket may be in: none, if access is refused."""
        user: Any = self.scope["user"]
        adventure_id: UUID = self.scope["url_route"]["kwargs"]["adventure_id"]
        if not user.is_authenticated:
            return []
        if not access.get_playable_adventures(user).filter(pk=adventure_id).exists():
            return []
        player = players.get_player(adventure_id, user_id=user.pk)
        audiences = players.get_audiences(player)
        readable = Conversation.objects.filter(adventure=adventure_id, audience__in=audiences)
        if frame.type == "here" and (
            viewing := readable.filter(pk=frame.conversation or 0).first()
        ):
            initiative.attend(player, viewing, opened=frame.opened, typing=frame.typing)
            self.attending = player
        elif frame.type == "away":
            self.stop_attending()
        return [events.name_channel_group(adventure_id, audience) for audience in audiences]

    def stop_attending(self) -> None:
        if self.attending:
            manners.leave(self.attending.pk)
            self.attending = None
