"""Telegram's Bot API, as far as a bot that polls needs it."""

import asyncio
import json
import re
import time
from contextlib import suppress
from itertools import count

from aiohttp import web

from tests.bridges.loopback.base import BOT, Loopback, on_loop

SUPERGROUP_OFFSET = 1_000_000_000_000
UPDATES_PER_POLL = 100


class Refused(Exception):
    def __init__(self, status, description, **parameters):
        self.status = status
        self.body = {"ok": False, "error_code": status, "description": description}
        self.body |= {"parameters": parameters} if parameters else {}


def count_units(text):
    """Telegram measures offsets in UTF-16."""
    return len(text.encode("utf-16-le")) // 2


def describe_user(person):
    username = person.name.lower() + ("_bot" if person.is_bot else "")
    return {
        "id": person.id,
        "is_bot": person.is_bot,
        "first_name": person.name,
        "username": username,
    }


class TelegramServer(Loopback):
    name = "telegram"
    token = f"{BOT.id}:loopback-token-of-a-bot-that-is-none"
    max_length = 4096

    def __init__(self):
        super().__init__()
        self.routes = [web.post("/bot{token}/{method}", self.answer)]
        # Those that no poll has confirmed.
        self.updates = []
        self.update_ids = count(500)
        self.poll = None
        self.has_webhook = False
        self.supergroups = set()
        self.places = {}
        self.blocked_by = set()
        self.commands = []

    @property
    def environment(self):
        return {"HEARSAY_TELEGRAM_API": self.url}

    @on_loop
    async def revoke(self):
        self.is_revoked = True
        self.wake()

    @on_loop
    async def upgrade(self, group, person, *, announce=True):
        """Make a supergroup of the group, which gives it another id."""
        old = self.describe(self.add(person, group, ""))
        self.supergroups.add(group)
        new = self.describe(self.add(person, group, ""))
        if announce:
            self.push(message=old | {"migrate_to_chat_id": new["chat"]["id"]})
            self.push(message=new | {"migrate_from_chat_id": old["chat"]["id"]})

    async def deliver(self, message):
        self.push(message=self.describe(message))

    async def deliver_edit(self, message):
        self.push(edited_message=self.describe(message) | {"edit_date": int(time.time())})

    async def deliver_removal(self, message):
        """Telegram tells a bot nothing of it."""

    def push(self, **update):
        self.updates.append({"update_id": next(self.update_ids)} | update)
        self.wake()

    def wake(self):
        if self.poll:
            self.poll.set()

    def describe_chat(self, message):
        place = message.place
        if not message.in_group:
            chat = {"id": place.id, "type": "private", "first_name": place.name}
        elif place in self.supergroups or message.topic:
            chat = {"id": -SUPERGROUP_OFFSET - place.id, "type": "supergroup", "title": place.name}
        else:
            chat = {"id": -place.id, "type": "group", "title": place.name}
        self.places[chat["id"]] = place
        return chat | ({"is_forum": True} if message.topic else {})

    def describe(self, message):
        head = {"date": int(time.time()), "chat": self.describe_chat(message)}
        body = head | {"message_id": message.id, "from": describe_user(message.author)}
        text, entities = message.text, []
        if command := re.match(r"/\w+(@\w+)?", text):
            entities.append({"type": "bot_command", "offset": 0, "length": command.end()})
        if message.mention:
            handle = f"@{describe_user(message.mention)['username']}"
            place = {"offset": count_units(text) + 1, "length": len(handle)}
            text, entities = f"{text} {handle}", [*entities, {"type": "mention"} | place]
        file = {"file_id": "f", "file_unique_id": "u", "width": 9, "height": 9}
        if message.attachment == "picture":
            body |= {"photo": [file], "caption": text, "caption_entities": entities}
        elif message.attachment == "sticker":
            kind = {"type": "regular", "is_animated": False, "is_video": False, "emoji": "👍"}
            body |= {"sticker": file | kind}
        elif text:
            body |= {"text": text, "entities": entities}
        if message.topic:
            opening = head | {"message_id": message.topic, "from": describe_user(BOT)}
            opening |= {"forum_topic_created": {"name": "A topic", "icon_color": 0}}
            body |= {"message_thread_id": message.topic, "is_topic_message": True}
            body |= {"reply_to_message": opening}
        if message.reply_to:
            body |= {"reply_to_message": self.describe(message.reply_to)}
        return body

    async def answer(self, request):
        methods = {
            "getMe": self.get_me,
            "getUpdates": self.get_updates,
            "sendMessage": self.send_message,
            "sendChatAction": self.send_chat_action,
            "setMyCommands": self.set_my_commands,
        }
        try:
            if request.match_info["token"] != self.token or self.is_revoked:
                raise Refused(401, "Unauthorized")
            if (method := methods.get(request.match_info["method"])) is None:
                raise self.refuse_misuse(f"no method {request.match_info['method']}")
            result = await method(request, **await request.post())
        except Refused as refusal:
            return web.json_response(refusal.body, status=refusal.status)
        return web.json_response({"ok": True, "result": result})

    def refuse_misuse(self, description):
        self.violations.append(description)
        return Refused(400, f"Bad Request: {description}")

    async def get_me(self, request):
        return describe_user(BOT) | {"can_read_all_group_messages": True}

    async def set_my_commands(self, request, commands, **others):
        commands = json.loads(commands)
        for each in commands:
            if not re.fullmatch(r"[a-z0-9_]{1,32}", each["command"]) or not each["description"]:
                raise self.refuse_misuse("BOT_COMMAND_INVALID")
        self.commands = [each["command"] for each in commands]
        return True

    async def get_updates(self, request, offset=0, **others):
        if self.has_webhook:
            raise Refused(409, "Conflict: can't use getUpdates method while webhook is active")
        self.updates = [each for each in self.updates if each["update_id"] >= int(offset)]
        self.wake()
        self.poll = poll = asyncio.Event()
        if not self.updates:
            with suppress(TimeoutError):
                await asyncio.wait_for(poll.wait(), float(others.get("timeout", 0)))
        if self.poll is not poll:
            raise Refused(409, "Conflict: terminated by other getUpdates request")
        return self.updates[:UPDATES_PER_POLL]

    def find_place(self, chat_id):
        if (place := self.places.get(int(chat_id))) is None:
            raise self.refuse_misuse("chat not found")
        if place in self.supergroups and int(chat_id) == -place.id:
            description = "Bad Request: group chat was upgraded to a supergroup chat"
            raise Refused(400, description, migrate_to_chat_id=-SUPERGROUP_OFFSET - place.id)
        if place in self.blocked_by:
            raise Refused(403, "Forbidden: bot was blocked by the user")
        return place

    async def send_chat_action(self, request, chat_id, action, message_thread_id=None):
        self.typing.append(self.find_place(chat_id))
        return True

    async def send_message(self, request, chat_id, text, **options):
        place = self.find_place(chat_id)
        if not text.strip() or len(text) > self.max_length:
            raise self.refuse_misuse("message is empty or too long")
        if "parse_mode" in options:
            self.violations.append("Text was sent as markup")
        reply = json.loads(options.get("reply_parameters", "{}"))
        reply_to = self.find(reply.get("message_id"))
        if reply and not reply_to and not reply.get("allow_sending_without_reply"):
            raise self.refuse_misuse("message to be replied not found")
        if (mishap := self.take_mishap()) == "limit":
            raise Refused(429, "Too Many Requests: retry after 1", retry_after=1)
        topic = int(options.get("message_thread_id", 0)) or None
        pings = bool(re.search(r"(?<!\w)@\w{4}", text))
        sent = self.add(BOT, place, text, reply_to=reply_to, topic=topic, pings=pings)
        if mishap == "drop":
            request.transport.abort()
        return self.describe(sent)
