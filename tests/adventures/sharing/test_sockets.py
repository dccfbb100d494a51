import asyncio
import json
from contextlib import asynccontextmanager

from channels.testing import WebsocketCommunicator

from config.asgi import application
from tests.adventures.sharing.friends import locate_member
from tests.game import PATIENCE_SECONDS, in_thread
from turns import limits
from web import consumers


@asynccontextmanager
async def connect(game):
    header = (b"authorization", game.caller.headers["Authorization"].encode())
    socket = WebsocketCommunicator(application, f"/ws/adventures/{game.id}/", headers=[header])
    await socket.connect(PATIENCE_SECONDS)
    try:
        yield socket
    finally:
        await socket.disconnect(timeout=PATIENCE_SECONDS)


async def read_until(socket, **wanted):
    """Return the events up to one that has these fields. A closing counts as an event."""
    events = []
    while not events or not wanted.items() <= events[-1].items():
        frame = await socket.receive_output(PATIENCE_SECONDS)
        events.append(json.loads(frame["text"]) if "text" in frame else frame)
    return events


async def call(work):
    return await asyncio.to_thread(in_thread, work)


async def test_players_see_who_is_there_and_typing_where_they_may_read(host, guest):
    story = await call(lambda: guest.status["id"])
    chat = await call(lambda: guest.call("npcs/marta/greet")["conversation"])
    async with connect(host) as hana:
        async with connect(guest) as gil:
            await read_until(gil, name="Hana", state="here")
            for conversation in (chat, story):
                await gil.send_json_to(
                    {"type": "here", "conversation": conversation, "typing": True}
                )
            assert (await read_until(hana, name="Gil", state="typing"))[-1]["conversation"] == story
        await read_until(hana, name="Gil", state="away")


async def test_both_follow_the_story_and_only_one_a_whisper(host, guest):
    async with connect(host) as hana, connect(guest) as gil:
        await call(lambda: guest.whisper("marta", "Psst.", reply="zzhidden."))
        assert "zzhidden" in str(await read_until(gil, type="done"))
        reply = await call(lambda: guest.do("wave", reply="Rain."))

        heard = str(await read_until(hana, turn_id=reply["turn_id"]))
        assert "Rain" in heard
        assert "zzhidden" not in heard


async def test_a_removed_guest_loses_the_socket_at_once(host, guest):
    async with connect(host) as hana, connect(guest) as gil:
        await call(lambda: host.caller.ask("DELETE", locate_member(guest)))

        assert (await read_until(gil, type="websocket.close"))[-1]["code"] == consumers.NOT_FOUND
        await read_until(hana, type="members")


async def test_a_frame_over_the_limit_closes_the_socket(game):
    async with connect(game) as socket:
        await socket.send_to("x" * consumers.FRAME_LIMIT_BYTES)
        await read_until(socket, type="pong")
        await socket.send_to("x" * (consumers.FRAME_LIMIT_BYTES + 1))

        assert (await read_until(socket, type="websocket.close"))[-1]["code"] == consumers.TOO_BIG


async def test_a_client_that_stops_reading_holds_up_no_reply_and_is_dropped(game, monkeypatch):
    monkeypatch.setattr(consumers, "SEND_TIMEOUT_SECONDS", 0.01)
    monkeypatch.setattr(consumers.AdventureConsumer, "send_json", lambda *_: asyncio.Event().wait())
    async with connect(game) as socket:
        assert (await call(lambda: game.do("wave")))["text"]

        assert (await read_until(socket, type="websocket.close"))[-1]["code"] == consumers.TOO_SLOW


async def test_a_socket_that_floods_is_closed(host, settings, monkeypatch):
    settings.RATE_LIMITS = True
    monkeypatch.setattr(limits, "FRAMES_PER_MINUTE", 3)
    async with connect(host) as socket:
        for _ in range(5):
            await socket.send_json_to({"type": "ping"})
        events = await read_until(socket, code=consumers.TOO_MANY)

    assert events.count({"type": "pong"}) == 3
