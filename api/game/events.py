"""Telling a game what has happened: who spoke, what spread, and which triggers fired."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable
from typing import Literal
from uuid import UUID

from django.http import Http404, HttpResponseBase, JsonResponse
from ninja import Router
from pydantic import BaseModel, ConfigDict, Field

from accounts import tokens
from adventures import access
from adventures.event_feed import PAGE_EVENTS, Cursor, Entry, Feed
from adventures.sharing.viewers import Viewer
from api.game.base import ExternalId, GameRequest
from api.game.replies import EVENT_STREAM, format_event, respond_with_events
from turns.database import run_in_db_thread
from turns.errors import Refused

POLL_SECONDS = 0.5
# Proxies close a connection that stays silent.
KEEP_ALIVE_SECONDS = 15
# A client then connects again, and so proves its session anew.
STREAM_SECONDS = 600

router = Router(tags=["events"])


class EventOut(BaseModel):
    """Each type has fields of its own as well. The manual's page on the APIs lists them."""

    model_config = ConfigDict(extra="allow")

    id: str = Field(examples=["trigger-3"])
    type: Literal["trigger", "trigger_undone", "spoke", "rumor", "loaded"]
    at: str = Field(examples=["2026-05-04T18:30:00+00:00"])
    private: bool = Field(description="It is for one player or group only.")
    player_id: str | None


class EventsOut(BaseModel):
    events: list[EventOut]
    cursor: str = Field(description="Send it as `after` to get what follows.", examples=["12-4-3"])


@router.get("/{uuid:adventure_id}/events", response=EventsOut)
async def read_events(
    request: GameRequest, adventure_id: UUID, after: str = "", player_id: ExternalId | None = None
) -> HttpResponseBase:
    """What has happened since `after`. With `player_id`, only what that player may know.

    Under `Accept: text/event-stream` the answer stays open, and `Last-Event-ID` resumes it.
    """

    def open_feed() -> Feed:
        adventure = access.get_playable_adventure(request.auth, adventure_id)
        player = access.get_reading_player(request.auth, adventure, player_id)
        return Feed(Viewer(request.auth, adventure), player if player_id else None)

    def read_more(cursor: Cursor) -> list[Entry] | None:
        try:
            return open_feed().read(cursor) if tokens.is_current(request.auth.grant) else None
        except (Http404, Refused):
            return None

    feed = await run_in_db_thread(open_feed)
    if EVENT_STREAM in request.headers.get("Accept", ""):
        start = Cursor.parse(request.headers.get("Last-Event-ID") or after)
        return respond_with_events(_stream(read_more, start))
    start = Cursor.parse(after)
    entries = await run_in_db_thread(feed.read, start)
    events = [entry.event for entry in entries if entry.event]
    return JsonResponse({"events": events, "cursor": str(entries[-1].cursor if entries else start)})


async def _stream(
    read_more: Callable[[Cursor], list[Entry] | None], cursor: Cursor
) -> AsyncIterator[str]:
    """Send events until access ends. They come from the database, so any process can serve them."""
    yield ": listening\n\n"
    opened_at = sent_at = time.monotonic()
    while time.monotonic() - opened_at < STREAM_SECONDS:
        if (entries := await run_in_db_thread(read_more, cursor)) is None:
            return
        for entry in entries:
            cursor = entry.cursor
            if event := entry.event:
                yield f"id: {cursor}\n{format_event(event['type'], event)}"
        if time.monotonic() - sent_at > KEEP_ALIVE_SECONDS:
            sent_at = time.monotonic()
            yield ": listening\n\n"
        if len(entries) < PAGE_EVENTS:
            await asyncio.sleep(POLL_SECONDS)
