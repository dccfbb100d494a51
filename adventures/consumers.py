from typing import Any

from channels.generic.websocket import AsyncJsonWebsocketConsumer

from adventures import access
from turns import events, players
from turns.database import run_unit

NOT_FOUND = 4404


class AdventureConsumer(AsyncJsonWebsocketConsumer):
    """Streams to a page what its player may see. Actions go by HTTP, which acknowledges them."""

    async def connect(self) -> None:
        events.use_running_loop()
        allowed = await self.join_groups()
        # A browser learns the close code only of a socket that was accepted.
        await self.accept()
        if not allowed:
            await self.close(NOT_FOUND)

    async def join_groups(self) -> bool:
        groups = await run_unit(self.find_groups)
        for group in groups:
            await self.channel_layer.group_add(group, self.channel_name)
        # Channels leaves `self.groups` when the socket closes.
        self.groups = list({*self.groups, *groups})
        return bool(groups)

    def find_groups(self) -> list[str]:
        user: Any = self.scope["user"]
        adventure_id = self.scope["url_route"]["kwargs"]["adventure_id"]
        if not user.is_authenticated:
            return []
        if not access.get_playable_adventures(user).filter(pk=adventure_id).exists():
            return []
        audiences = players.get_audiences(players.get_player(adventure_id, user_id=user.pk))
        return [events.name_channel_group(adventure_id, audience) for audience in audiences]

    async def receive(
        self, text_data: str | None = None, bytes_data: bytes | None = None, **kwargs: Any
    ) -> None:
        """Take any frame for a ping. Checking access again also keeps the groups from expiring."""
        if await self.join_groups():
            await self.send_json({"type": "pong"})
        else:
            await self.close(NOT_FOUND)

    async def forward(self, message: dict[str, Any]) -> None:
        await self.send_json(message["event"])
