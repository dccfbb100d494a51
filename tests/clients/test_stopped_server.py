"""What each client does while the real server is stopped, and once it is back."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

WHILE_STOPPED = """
import { Hearsay } from "hearsay-client";
const { HEARSAY: url, TOKEN: token, ADVENTURE } = process.env;
const marta = new Hearsay({ url, token }).adventure(ADVENTURE).npc("marta");
const { text, degraded } = await marta.chat("ana", "Hello?");
console.log(text, degraded);
for await (const { reply } of marta.stream("ana", "Hello?")) console.log(reply.degraded);
await marta.chat("ana", "Hello?", { strict: true }).catch((error) => console.log(error.name));
"""


def test_lines_are_held_and_events_go_on_after_a_restart(package, server, js_project, run):
    async def stream_awaited():
        async with package.AsyncHearsay(server.url, server.token) as hearsay:
            return [each async for each in hearsay.adventure(game.id).npc("marta").stream("a", "b")]

    with package.Hearsay(server.url, server.token) as hearsay, ThreadPoolExecutor() as pool:
        game = hearsay.game("stopped")
        game.lock_persona("marta", archetype="innkeeper")
        marta, events = game.npc("marta"), game.events()
        before = marta.chat("ana", "Hello.")
        assert next(events).data["turn_id"] == before.turn_id

        server.kill()
        try:
            next_event = pool.submit(next, events)
            js = ("node", "--input-type=module", "-e", WHILE_STOPPED)
            printed = pool.submit(run, js_project, *js, ADVENTURE=game.id)
            held = marta.chat("ana", "Hello?", request_id="1")
            drafts = pool.submit(asyncio.run, stream_awaited()).result()
            with pytest.raises(package.UnreachableError):
                marta.chat("ana", "Hello?", strict=True)
            printed = printed.result()
        finally:
            server.start()
            after = marta.chat("ana", "Hello?", request_id="1")

        with closing(events):
            assert next_event.result().data["turn_id"] == after.turn_id
    assert (held.text, held.degraded, after.degraded) == ("Give me a moment.", True, False)
    assert [draft.reply for draft in drafts] == [held]
    assert printed.splitlines() == ["Give me a moment. true", "true", "UnreachableError"]
