"""QQ, by OneBot v11. A program such as NapCat signs in to QQ, and opens a socket to Hearsay."""

import asyncio
import json
import logging
import re
from collections import Counter
from collections.abc import Awaitable, Callable
from itertools import count
from typing import Any

from cachetools import TTLCache
from channels.generic.websocket import AsyncWebsocketConsumer
from django.utils import timezone
from pydantic import BaseModel, ValidationError, field_validator

from bridges import inbox, runner, selectors
from bridges.interface import (
    CATCH_UP_PERIOD,
    Account,
    Attachment,
    Event,
    LastHeard,
    Listener,
    Message,
    Post,
    Room,
    Sender,
    Service,
    ServiceError,
    TakenBack,
    Undeliverable,
    Wait,
)
from bridges.models import Bridge
from turns.database import run_in_db_thread

# Long, because a send that times out may have arrived, and is then sent twice.
ANSWER_SECONDS = 45
LOOK_UP_SECONDS = 10
# QQ fails a send in the same way whether the bot is too fast, muted or blocked.
RETRY_SECONDS = (1, 10, 30)
CATCH_UP_MESSAGES = 50
CACHE_ENTRIES, CACHE_SECONDS = 10_000, 600
WAITING_EVENTS = 10_000

ATTACHMENTS = {
    "image": "picture",
    "face": "sticker",
    "mface": "sticker",
    "record": "voice message",
    "video": "video",
    "file": "file",
    "forward": "forwarded message",
}

_CODE = re.compile(r"\[CQ:([\w.-]+)((?:,[^,\[\]]*)*)\]")
_ENTITIES = {"&amp;": "&", "&#91;": "[", "&#93;": "]", "&#44;": ","}
_ENTITY = re.compile("|".join(_ENTITIES))

logger = logging.getLogger(__name__)


class Segment(BaseModel):
    type: str
    data: dict[str, Any] | None = None

    def get(self, name: str) -> str:
        return str((self.data or {}).get(name) or "")


class Member(BaseModel):
    nickname: str | None = None
    # Their name in this group.
    card: str | None = None
    is_robot: bool | None = None

    @property
    def name(self) -> str:
        return self.card or self.nickname or ""


class Report(BaseModel):
    """An event that is about one message: the message itself, or a notice that it was recalled."""

    time: int = 0
    self_id: int
    user_id: int
    message_id: int
    message_type: str = ""
    notice_type: str = ""
    group_id: int | None = None
    sender: Member = Member()
    message: list[Segment] = []

    @field_validator("message", mode="before")
    @classmethod
    def read_either_form(cls, message: object) -> object:
        return parse_codes(message) if isinstance(message, str) else message

    @property
    def is_in_group(self) -> bool:
        # A private message from a fellow member names their group too.
        return self.message_type == "group" or self.notice_type == "group_recall"

    @property
    def room_id(self) -> str:
        # A group and a person can have the same number.
        return f"group:{self.group_id}" if self.is_in_group else f"user:{self.user_id}"


def parse_codes(text: str) -> list[Segment]:
    """Return the segments of a message that came as one string, as in "Hi [CQ:at,qq=123]"."""
    segments, end = [], 0
    for code in _CODE.finditer(text):
        pairs = (pair.partition("=") for pair in code[2].split(",")[1:])
        segments += [
            Segment(type="text", data={"text": _unescape(text[end : code.start()])}),
            Segment(type=code[1], data={name: _unescape(value) for name, _, value in pairs}),
        ]
        end = code.end()
    return [*segments, Segment(type="text", data={"text": _unescape(text[end:])})]


def _unescape(text: str) -> str:
    return _ENTITY.sub(lambda entity: _ENTITIES[entity[0]], text)


class CallFailed(ServiceError):
    def __init__(self) -> None:
        super().__init__("The QQ side refused a call.")


class OneBot(Service):
    text_limit = 1500
    dials_in = True

    def __init__(
        self, bridge: Bridge, write: Callable[[str], Awaitable[None]] | None = None
    ) -> None:
        """Without `write`, as on a socket that only brings events, every call fails."""
        super().__init__(bridge.read_token())
        self._bridge, self._write = bridge, write
        self._echoes = count(1)
        self._answers: dict[str, asyncio.Future[dict[str, Any]]] = {}
        # Reading an event may need a call, whose answer comes behind it on the same socket.
        self._events = asyncio.Queue[dict[str, Any]](WAITING_EVENTS)
        self._looked_up = TTLCache[tuple[object, ...], dict[str, Any]](CACHE_ENTRIES, CACHE_SECONDS)
        self._failures = Counter[str]()

    @classmethod
    def make_consumer(cls) -> "OneBotConsumer":
        return OneBotConsumer()

    def take(self, frame: dict[str, Any]) -> None:
        """Take what the socket brought: an event, or the answer to a call."""
        if "post_type" in frame:
            self._events.put_nowait(frame)
        elif (answer := self._answers.get(str(frame.get("echo")))) and not answer.done():
            answer.set_result(frame)

    async def check(self) -> Account:
        me = await self._call("get_login_info")
        return Account(str(me["user_id"]), me.get("nickname") or str(me["user_id"]))

    async def connect(self, listener: Listener) -> None:
        await self._check_online()
        account = await self.check()
        await listener.connected(account)
        # Newer messages wait in the queue, so there is no gap before the last one stored.
        for last in await listener.list_last_heard():
            for report in await self._list_missed(last, account):
                if event := await self.read(report):
                    await listener.receive(event)
        while True:
            frame = await self._events.get()
            if frame["post_type"] == "meta_event":
                _require_online(frame.get("status"))
            elif event := await self.read(frame):
                await listener.receive(event)

    async def send(self, post: Post) -> str:
        # Always an array: a string would be searched for codes, such as one that pings everyone.
        message = [{"type": "text", "data": {"text": post.text}}]
        failures = self._failures.pop(post.nonce, 0)
        if post.reply_to and not failures:  # It may have failed because that message is gone.
            message.insert(0, {"type": "reply", "data": {"id": post.reply_to}})
        action = "send_group_msg" if post.room.is_group else "send_private_msg"
        try:
            sent = await self._call(action, message=message, **_address(post.room))
        except CallFailed:
            await self._check_online()
            if failures == len(RETRY_SECONDS):
                raise Undeliverable("QQ refused a message. The bot may be muted.") from None
            self._failures[post.nonce] = failures + 1
            raise Wait(RETRY_SECONDS[failures]) from None
        return str(sent.get("message_id", ""))

    async def show_typing(self, room: Room, thread_id: str) -> None:
        if not room.is_group:  # NapCat's own call. QQ shows no typing in groups.
            await self._call("set_input_status", event_type=1, **_address(room))

    async def close(self) -> None:
        self._write = None

    async def read(self, frame: dict[str, Any]) -> Event | None:
        """Return None for an event that is no message and no recall, or is malformed."""
        try:
            report = Report.model_validate(frame)
        except ValidationError:
            return None
        if report.notice_type in ("group_recall", "friend_recall"):
            return TakenBack(report.room_id, str(report.message_id))
        if not report.message_type or report.user_id == report.self_id:
            return None
        return await self._read_message(report)

    async def _read_message(self, report: Report) -> Message | None:
        text, attachments, is_to_bot, reply_to = "", [], False, ""
        for segment in report.message:
            match segment.type:
                case "text":
                    text += segment.get("text")
                case "at" if segment.get("qq") == str(report.self_id):
                    is_to_bot = True
                case "at":
                    text += f"@{await self._name_mentioned(report, segment)}"
                case "reply":
                    reply_to = segment.get("id")
                case kind if kind in ATTACHMENTS:
                    attachments.append(Attachment(ATTACHMENTS[kind]))
        if not (text.strip() or attachments or is_to_bot):
            return None
        title = name = report.sender.name or str(report.user_id)
        # To QQ, an account that NapCat runs is a person, and two would answer each other for ever.
        is_bot = await run_in_db_thread(selectors.is_fellow_bot, self._bridge, str(report.user_id))
        if report.is_in_group:
            group = await self._look_up("get_group_info", group_id=report.group_id)
            title = str(group.get("group_name") or report.group_id)
            is_bot |= bool((await self._find_member(report, report.user_id)).is_robot)
        return Message(
            room=Room(report.room_id, report.is_in_group, title),
            id=str(report.message_id),
            sender=Sender(str(report.user_id), name, is_bot=is_bot),
            text=text.strip(),
            attachments=tuple(attachments),
            is_to_bot=is_to_bot,
            reply_to=reply_to,
        )

    async def _name_mentioned(self, report: Report, mention: Segment) -> str:
        number = mention.get("qq")
        if name := mention.get("name").removeprefix("@"):
            return name
        if not (report.is_in_group and number.isdecimal()):
            return number  # Such as "all".
        return (await self._find_member(report, int(number))).name or number

    async def _find_member(self, report: Report, number: int) -> Member:
        where = {"group_id": report.group_id, "user_id": number}
        return Member.model_validate(await self._look_up("get_group_member_info", **where))

    async def _list_missed(self, last: LastHeard, account: Account) -> list[dict[str, Any]]:
        """The protocol keeps nothing while no socket is open, but NapCat can read the history."""
        action = "get_group_msg_history" if last.room.is_group else "get_friend_msg_history"
        history = await self._try_call(action, count=CATCH_UP_MESSAGES, **_address(last.room))
        reports = history.get("messages") or []
        ids = [str(report.get("message_id")) for report in reports]
        oldest = timezone.now() - CATCH_UP_PERIOD
        # Ids are in no order, so without the last one in the list, only the time can tell.
        if last.message_id in ids:
            reports = reports[ids.index(last.message_id) + 1 :]
        else:
            oldest = max(oldest, last.at)
        recent = (each for each in reports if each.get("time", 0) >= int(oldest.timestamp()))
        return [report | {"self_id": account.id} for report in recent]

    async def _check_online(self) -> None:
        _require_online(await self._try_call("get_status"))

    async def _look_up(self, action: str, **params: object) -> dict[str, Any]:
        key = (action, *params.values())
        if (found := self._looked_up.get(key)) is None:
            found = self._looked_up[key] = await self._try_call(action, **params)
        return found

    async def _try_call(self, action: str, **params: object) -> dict[str, Any]:
        """Return {} if it fails. Not every program has every call, and messages matter more."""
        try:
            return await asyncio.wait_for(self._call(action, **params), LOOK_UP_SECONDS)
        except (CallFailed, TimeoutError):
            return {}

    async def _call(self, action: str, **params: object) -> dict[str, Any]:
        if self._write is None:
            raise CallFailed
        echo = str(next(self._echoes))
        self._answers[echo] = asyncio.get_running_loop().create_future()
        try:
            await self._write(json.dumps({"action": action, "params": params, "echo": echo}))
            answer = await asyncio.wait_for(self._answers[echo], ANSWER_SECONDS)
        except TimeoutError:
            raise ServiceError("The QQ side doesn't answer.") from None
        finally:
            del self._answers[echo]
        if answer.get("status") not in ("ok", "async"):
            raise CallFailed
        return data if isinstance(data := answer.get("data"), dict) else {}


def _address(room: Room) -> dict[str, int]:
    kind, _, number = room.id.partition(":")
    return {f"{kind}_id": int(number)}


def _require_online(status: object) -> None:
    if isinstance(status, dict) and status.get("online") is False:
        raise ServiceError("The bot is signed out of QQ. Sign in again in NapCat.")


class OneBotConsumer(AsyncWebsocketConsumer):
    """One socket from the QQ side. By its role it carries events, calls, or both."""

    # It is sent nothing by other parts of Hearsay.
    channel_layer_alias = ""
    running: asyncio.Task[None] | None = None

    async def connect(self) -> None:
        await self.accept()
        if dict(self.scope["headers"]).get(b"x-client-role", b"").lower() == b"event":
            self.service = OneBot(self.bridge)
        else:
            self.service = OneBot(self.bridge, self.send)
            self.running = asyncio.create_task(self._run())

    async def receive(self, text_data: str | None = None, bytes_data: bytes | None = None) -> None:
        try:
            frame = json.loads(text_data or bytes_data or "")
        except (ValueError, RecursionError):
            frame = None
        if not isinstance(frame, dict):
            logger.warning("The QQ side sent something that isn't a JSON object.")
        elif self.running:
            self.service.take(frame)
        # Nothing else would notice that this socket's token was changed, or its bridge turned off.
        elif not await run_in_db_thread(selectors.find_by_token, "onebot", self.service.token):
            await self.close()
        elif event := await self.service.read(frame):
            await inbox.receive(self.bridge.pk, event)

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        self.bridge: Bridge = scope["bridge"]
        try:
            await super().__call__(scope, receive, send)
        finally:
            # Here and not in `disconnect`, which an error or the server's stopping would skip.
            if self.running:
                self.running.cancel()
                await asyncio.wait([self.running])

    async def _run(self) -> None:
        await runner.run_dialed_in(self.bridge, self.service)
        await self.close()


SERVICE = OneBot
