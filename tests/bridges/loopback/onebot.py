"""The QQ side of OneBot v11, as NapCat is: it opens a socket to Hearsay, and opens it again.

NoneBot's models check the shape of each event that it sends and of each message that it is given.
"""

import asyncio
import time
from contextlib import suppress

import aiohttp
from nonebot.adapters.onebot import v11

from tests.bridges.loopback.base import BOT, Group, Loopback, Person, on_loop

RECONNECT_SECONDS = 0.1
# NapCat's ids are hashes, in no order.
SCRAMBLE = 2_654_435_761


class Failed(Exception):
    def __init__(self, retcode):
        self.retcode = retcode


class OneBotClient(Loopback):
    name = "onebot"
    max_length = 4500
    environment = {}

    def __init__(self):
        super().__init__()
        self.roles = ["Universal"]
        self.sends_strings = False
        self.sockets = {}
        self.refusals = 0
        self.is_online = True
        self.known = {BOT.id: BOT}
        self.blocked_by = set()

    @property
    def is_connected(self):
        return len(self.sockets) == len(self.roles)

    def make_id(self):
        return next(self.ids) * SCRAMBLE % 2**32 - 2**31

    @on_loop
    async def connect(self, address, token):
        self.address, self.token = address, token
        self.tasks = [asyncio.create_task(self.stay(address, role)) for role in self.roles]

    @on_loop
    async def drop(self):
        for role in list(self.sockets):
            await self.sockets.pop(role).close()

    @on_loop
    async def hang_up(self):
        for task in self.tasks:
            task.cancel()
        await asyncio.wait(self.tasks)
        self.sockets.clear()

    @on_loop
    async def write(self, text):
        await self.sockets["Universal"].send_str(text)

    @on_loop
    async def sign_out(self):
        self.is_online = False
        beat = {"post_type": "meta_event", "meta_event_type": "heartbeat", "interval": 30_000}
        await self.push(v11.HeartbeatMetaEvent, status={"online": False, "good": True}, **beat)

    async def stay(self, address, role):
        async with aiohttp.ClientSession() as session:
            while True:
                headers = {"X-Self-ID": str(BOT.id), "X-Client-Role": role}
                headers["Authorization"] = f"Bearer {self.token}"
                try:
                    async with session.ws_connect(address, headers=headers) as socket:
                        await self.serve(socket, role)
                except aiohttp.WSServerHandshakeError:
                    self.refusals += 1
                except (aiohttp.ClientError, OSError):
                    pass
                self.sockets.pop(role, None)
                await asyncio.sleep(RECONNECT_SECONDS)

    async def serve(self, socket, role):
        self.sockets[role] = socket
        if role != "API":
            event = {"meta_event_type": "lifecycle", "sub_type": "connect"}
            await self.push(v11.LifecycleMetaEvent, post_type="meta_event", **event)
        async for frame in socket:
            if frame.type is not aiohttp.WSMsgType.TEXT:
                return
            if role == "Event":
                self.violations.append("A call was sent on the socket for events")
                continue
            call = frame.json()
            try:
                answer = {"status": "ok", "retcode": 0, "data": await self.act(socket, **call)}
            except Failed as failure:
                answer = {"status": "failed", "retcode": failure.retcode, "data": None}
            await socket.send_json(answer | {"echo": call.get("echo")})

    async def push(self, model, **event):
        """Send an event. With no socket open it is lost, as the protocol has no queue."""
        event |= {"time": int(time.time()), "self_id": BOT.id}
        model.model_validate(dict(event))
        if (socket := self.sockets.get("Universal", self.sockets.get("Event"))) is not None:
            with suppress(ConnectionError):
                await socket.send_json(event)

    async def deliver(self, message):
        model = v11.GroupMessageEvent if message.in_group else v11.PrivateMessageEvent
        await self.push(model, **self.describe(message))

    async def deliver_removal(self, message):
        notice = {"post_type": "notice", "message_id": message.id, "user_id": message.author.id}
        if message.in_group:
            notice |= {"group_id": message.place.id, "operator_id": message.author.id}
            await self.push(v11.GroupRecallNoticeEvent, notice_type="group_recall", **notice)
        else:
            await self.push(v11.FriendRecallNoticeEvent, notice_type="friend_recall", **notice)

    def describe(self, message):
        for each in filter(None, (message.author, message.place, message.mention)):
            self.known[each.id] = each
        parts = v11.Message()
        if message.reply_to:
            parts.append(v11.MessageSegment.reply(message.reply_to.id))
        if message.text:
            parts.append(v11.MessageSegment.text(message.text + " " * bool(message.mention)))
        if message.mention:
            parts.append(v11.MessageSegment.at(message.mention.id))
        if message.attachment:
            kind = {"picture": "image", "sticker": "face"}[message.attachment]
            parts.append(v11.MessageSegment(kind, {"file": "a,b.png", "id": "1"}))
        array = [{"type": part.type, "data": part.data} for part in parts]
        sender = {"user_id": message.author.id, "nickname": message.author.name, "card": ""}
        where = {"message_type": "private", "sub_type": "friend"}
        if message.in_group:
            where = {"message_type": "group", "sub_type": "normal", "group_id": message.place.id}
        return where | {
            "post_type": "message",
            "time": int(time.time()),
            "self_id": BOT.id,
            "message_id": message.id,
            "user_id": message.author.id,
            "sender": sender,
            "message": str(parts) if self.sends_strings else array,
            "raw_message": str(parts),
            "font": 14,
        }

    async def act(self, socket, action, params, echo=None):
        match action, params:
            case "get_login_info", _:
                return {"user_id": BOT.id, "nickname": BOT.name}
            case "get_group_info", {"group_id": int(number)}:
                return {"group_id": number, "group_name": self.look_up(number, Group).name}
            case "get_group_member_info", {"user_id": int(number)}:
                person = self.look_up(number, Person)
                return {"nickname": person.name, "card": "", "is_robot": person.is_bot}
            case "get_status", _:
                return {"online": self.is_online, "good": True}
            case "get_group_msg_history", {"group_id": int(number), "count": int(most)}:
                return self.list_history(self.look_up(number, Group), most)
            case "get_friend_msg_history", {"user_id": int(number), "count": int(most)}:
                return self.list_history(self.look_up(number, Person), most)
            case "set_input_status", {"user_id": int(number), "event_type": 1}:
                return self.typing.append(self.look_up(number, Person))
            case "send_private_msg", {"user_id": int(number), "message": message}:
                return await self.send(socket, self.look_up(number, Person), message)
            case "send_group_msg", {"group_id": int(number), "message": message}:
                return await self.send(socket, self.look_up(number, Group), message)
        raise Failed(1404)

    def look_up(self, number, kind):
        if not isinstance(found := self.known.get(number), kind):
            raise Failed(1200)
        return found

    def list_history(self, place, most):
        held = [each for each in self.messages if each.place == place]
        return {"messages": [self.describe(each) for each in held[-most:]]}

    async def send(self, socket, place, message):
        is_string = isinstance(message, str)
        parts = v11.Message(message if is_string else [v11.MessageSegment(**s) for s in message])
        text = parts.extract_plain_text()
        if not text.strip() or len(text) > self.max_length:
            self.violations.append("The message is empty or too long")
            raise Failed(1200)
        # QQ has no answer of its own for sending too fast: the send just fails.
        if place in self.blocked_by or (mishap := self.take_mishap()) == "limit":
            raise Failed(1200)
        reply_to = next((self.find(part.data["id"]) for part in parts["reply"]), None)
        sent = self.add(BOT, place, text, reply_to=reply_to, pings=bool(parts["at"]))
        if mishap == "drop":
            await socket.close()
        return {"message_id": sent.id}
