"""Discord's REST API and gateway, as far as a bot that chats needs them."""

import json
import re
import time
from contextlib import suppress
from datetime import UTC, datetime

from aiohttp import web

from tests.bridges.loopback.base import BOT, Group, Loopback, Person, on_loop

DISPATCH, HEARTBEAT, IDENTIFY, RESUME, INVALID_SESSION, HELLO, HEARTBEAT_ACK = 0, 1, 2, 6, 9, 10, 11
BAD_TOKEN, DISALLOWED_INTENTS = 4004, 4014
CONTENT_INTENT = 1 << 15
CONTENT_ALLOWED = 1 << 19
EPOCH_MS = 1_420_070_400_000
# Discord's ids have 17 digits or more, and its library reads no shorter one as a mention.
USERS, PRIVATE_CHANNELS, CHANNELS, GUILD = 10**17, 2 * 10**17, 3 * 10**17, 4 * 10**17
MEMBER = {"roles": [], "flags": 0, "joined_at": None}
INTERACTION_SECONDS = 3


def respond(body, status=200, **headers):
    # The library takes a content type with a charset for plain text.
    headers = {"Content-Type": "application/json", "Via": "1.1 loopback"} | headers
    return web.Response(body=json.dumps(body).encode(), status=status, headers=headers)


def describe_user(person):
    names = {"username": person.name.lower(), "global_name": person.name, "discriminator": "0"}
    return names | {"id": str(USERS + person.id), "avatar": None, "bot": person.is_bot}


def describe_channel(place):
    if isinstance(place, Person):
        recipients = [describe_user(place)]
        return {"id": str(PRIVATE_CHANNELS + place.id), "type": 1, "recipients": recipients}
    where = {"id": str(CHANNELS + place.id), "guild_id": str(GUILD), "position": 0}
    return where | {"type": 0, "name": place.name}


def locate(place):
    channel = {"channel_id": describe_channel(place)["id"]}
    return channel | ({"guild_id": str(GUILD)} if isinstance(place, Group) else {})


class DiscordServer(Loopback):
    name = "discord"
    token = "loopback.token.of-a-bot-that-is-none"
    max_length = 2000

    def __init__(self):
        super().__init__()
        calls = {
            "GET /users/@me": self.get_me,
            "GET /oauth2/applications/@me": self.get_application,
            "GET /gateway/bot": self.get_gateway,
            "PUT /applications/{application}/commands": self.set_commands,
            "GET /channels/{channel}": self.get_channel,
            "GET /channels/{channel}/messages": self.get_history,
            "POST /channels/{channel}/messages": self.create_message,
            "POST /channels/{channel}/typing": self.show_typing,
        }
        self.routes = [
            *(web.route(*call.split(), self.guard(answer)) for call, answer in calls.items()),
            web.post("/interactions/{id}/{token}/callback", self.answer_interaction),
            web.get("/gateway", self.open_gateway),
        ]
        self.allows_content = True
        self.socket = None
        self.intents = 0
        self.session = None
        # All that the session was sent, for a client that resumes it.
        self.events = []
        self.places = {}
        self.nonces = {}
        self.commands = {}
        self.interactions = {}
        self.acknowledged = []
        self.blocked_by = set()

    @property
    def environment(self):
        return {"HEARSAY_DISCORD_API": self.url}

    def make_id(self):
        return (int(time.time() * 1000) - EPOCH_MS << 22) + next(self.ids)

    @on_loop
    async def revoke(self):
        self.is_revoked = True
        await self.socket.close(code=BAD_TOKEN)

    @on_loop
    async def end_session(self):
        """Hang up, and refuse to resume: what happens until the next session is never sent."""
        self.session = None
        await self.socket.close(code=4009)

    @on_loop
    async def command(self, person, text, *, group=None):
        name, _, argument = text.removeprefix("/").partition(" ")
        registered, place = self.commands[name], group or person
        options = [each | {"value": argument} for each in registered["options"] if argument]
        await self.meet(place)
        user, number = {"user": describe_user(person)}, str(self.make_id())
        self.interactions[number] = time.monotonic()
        interaction = {
            "id": number,
            "application_id": "1",
            "type": 2,
            "token": "interaction",
            "version": 1,
            "attachment_size_limit": 1,
            "channel": describe_channel(place),
            "data": {"id": registered["id"], "name": name, "type": 1, "options": options},
        }
        who = {"member": MEMBER | user} if group else user
        await self.dispatch("INTERACTION_CREATE", interaction | locate(place) | who)

    async def meet(self, place):
        channel = describe_channel(place)
        if channel["id"] not in self.places:
            self.places[channel["id"]] = place
            if isinstance(place, Group):
                await self.dispatch("CHANNEL_CREATE", channel)

    async def deliver(self, message):
        await self.meet(message.place)
        await self.dispatch("MESSAGE_CREATE", self.describe_event(message))

    async def deliver_edit(self, message):
        edited = {"edited_timestamp": datetime.now(UTC).isoformat()}
        await self.dispatch("MESSAGE_UPDATE", self.describe_event(message) | edited)

    async def deliver_removal(self, message):
        await self.dispatch("MESSAGE_DELETE", {"id": str(message.id)} | locate(message.place))

    def describe_event(self, message):
        member = {"member": MEMBER} if message.in_group else {}
        return self.describe(message) | locate(message.place) | member

    def describe(self, message):
        body = {
            "id": str(message.id),
            "channel_id": locate(message.place)["channel_id"],
            "type": 19 if message.reply_to else 0,
            "author": describe_user(message.author),
            "content": message.text,
            "mentions": [],
            "mention_roles": [],
        }
        if message.mention:
            body["content"] += f" <@{USERS + message.mention.id}>"
            body["mentions"] = [describe_user(message.mention)]
        if message.attachment == "picture":
            file = {"id": "1", "filename": "a.png", "size": 1, "url": "", "proxy_url": ""}
            body["attachments"] = [file | {"content_type": "image/png"}]
        if message.attachment == "sticker":
            body["sticker_items"] = [{"id": "1", "name": "Wave", "format_type": 1}]
        if message.reply_to:
            reference = {"message_id": str(message.reply_to.id)} | locate(message.place)
            body["message_reference"] = reference
            body["referenced_message"] = self.describe(message.reply_to)
        is_for_bot = not message.in_group or BOT in (message.mention, message.author)
        if not is_for_bot and not self.intents & CONTENT_INTENT:
            body |= {"content": "", "attachments": []}
        return body

    async def dispatch(self, kind, data):
        if self.session:
            self.events.append({"op": DISPATCH, "t": kind, "s": len(self.events) + 1, "d": data})
            if self.socket is not None:
                with suppress(ConnectionError):
                    await self.socket.send_json(self.events[-1])

    async def open_gateway(self, request):
        socket = web.WebSocketResponse()
        await socket.prepare(request)
        await socket.send_json({"op": HELLO, "d": {"heartbeat_interval": 41_250}})
        async for frame in socket:
            operation, data = frame.json()["op"], frame.json()["d"]
            if operation == HEARTBEAT:
                await socket.send_json({"op": HEARTBEAT_ACK})
            elif operation in (IDENTIFY, RESUME):
                if data["token"] != self.token or self.is_revoked:
                    await socket.close(code=BAD_TOKEN)
                else:
                    await (self.identify if operation == IDENTIFY else self.resume)(socket, data)
        return socket

    async def identify(self, socket, data):
        if data["intents"] & CONTENT_INTENT and not self.allows_content:
            await socket.close(code=DISALLOWED_INTENTS)
            return
        self.socket, self.intents = socket, data["intents"]
        self.session, self.events = str(self.make_id()), []
        guild = {"id": str(GUILD), "unavailable": True}
        ready = {"user": describe_user(BOT), "guilds": [guild], "session_id": self.session}
        await self.dispatch("READY", ready | {"resume_gateway_url": f"{self.url}/gateway"})
        groups = [place for place in self.places.values() if isinstance(place, Group)]
        guild |= {"unavailable": False, "name": "Harbour", "member_count": 3}
        guild |= {"members": [MEMBER | {"user": describe_user(BOT)}]}
        await self.dispatch("GUILD_CREATE", guild | {"channels": [*map(describe_channel, groups)]})

    async def resume(self, socket, data):
        if data["session_id"] != self.session:
            await socket.send_json({"op": INVALID_SESSION, "d": False})
            return
        sent = data["seq"]
        while sent < len(self.events):
            await socket.send_json(self.events[sent])
            sent += 1
        self.socket = socket
        await self.dispatch("RESUMED", {})

    def guard(self, answer):
        async def guarded(request):
            if request.headers.get("Authorization") != f"Bot {self.token}" or self.is_revoked:
                return respond({"message": "401: Unauthorized", "code": 0}, 401)
            if "channel" not in request.match_info:
                return await answer(request)
            if (place := self.places.get(request.match_info["channel"])) is None:
                return respond({"message": "Unknown Channel", "code": 10003}, 404)
            return await answer(request, place)

        return guarded

    def refuse_misuse(self, description):
        self.violations.append(description)
        return respond({"message": "Invalid Form Body", "code": 50035}, 400)

    async def get_me(self, request):
        return respond(describe_user(BOT))

    async def get_application(self, request):
        return respond(
            {"id": "1", "name": BOT.name, "description": "", "icon": None, "verify_key": ""}
            | {"bot_public": False, "bot_require_code_grant": False}
            | {"owner": describe_user(Person(1, "Owner"))}
            | {"flags": CONTENT_ALLOWED if self.allows_content else 0}
        )

    async def get_gateway(self, request):
        limit = {"total": 1000, "remaining": 1000, "reset_after": 0, "max_concurrency": 1}
        return respond({"url": f"{self.url}/gateway", "shards": 1, "session_start_limit": limit})

    async def set_commands(self, request):
        commands = await request.json()
        for each in (part for command in commands for part in (command, *command["options"])):
            is_named = re.fullmatch(r"[-_a-z0-9]{1,32}", each["name"])
            if not is_named or not 0 < len(each["description"]) <= 100:
                return self.refuse_misuse(f"The command {each['name']} is malformed")
        self.commands = {
            each["name"]: each | {"id": str(self.make_id()), "application_id": "1"}
            for each in commands
        }
        return respond([*self.commands.values()])

    async def answer_interaction(self, request):
        number = request.match_info["id"]
        if time.monotonic() - self.interactions.pop(number) > INTERACTION_SECONDS:
            return respond({"message": "Unknown interaction", "code": 10062}, 404)
        self.acknowledged.append((await request.json())["data"])
        return respond({"interaction": {"id": number, "type": 2}})

    async def get_channel(self, request, place):
        return respond(describe_channel(place))

    async def get_history(self, request, place):
        after, limit = int(request.query.get("after", 0)), int(request.query["limit"])
        later = [each for each in self.messages if each.place == place and each.id > after]
        page = later[:limit] if "after" in request.query else later[-limit:]
        return respond([self.describe(each) for each in reversed(page)])

    async def show_typing(self, request, place):
        self.typing.append(place)
        return web.Response(status=204)

    async def create_message(self, request, place):
        body = await request.json()
        text, nonce = body["content"], body.get("nonce", "")
        if not text.strip() or len(text) > self.max_length or len(nonce) > 25:
            return self.refuse_misuse("The content is empty, or it or the nonce is too long")
        reference = body.get("message_reference", {})
        reply_to = self.find(reference.get("message_id"))
        if reference and not reply_to and reference.get("fail_if_not_exists", True):
            return self.refuse_misuse("The message to reply to is gone")
        if place in self.blocked_by:
            return respond({"message": "Cannot send messages to this user", "code": 50007}, 403)
        if (mishap := self.take_mishap()) == "limit":
            return respond({"message": "You are being rate limited.", "retry_after": 1.0}, 429)
        if not (body.get("enforce_nonce") and nonce in self.nonces):
            may_ping = body.get("allowed_mentions", {"parse": ["everyone"]}).get("parse")
            pings = bool(may_ping and re.search(r"@everyone|@here|<@[!&]?\d+>", text))
            self.nonces[nonce] = self.add(BOT, place, text, reply_to=reply_to, pings=pings)
            await self.deliver(self.nonces[nonce])
        if mishap == "drop":
            request.transport.abort()
        return respond(self.describe(self.nonces[nonce]))
