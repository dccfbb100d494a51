"""Both Python clients against a real server. Each test runs once blocking, and once awaited."""

import inspect
from contextlib import AsyncExitStack, aclosing, closing
from datetime import UTC, datetime
from itertools import islice
from uuid import uuid4

import pytest

STORY = "Once there was a mill."
GIVE = {
    "name": "give",
    "parameters": {
        "type": "object",
        "properties": {"item": {"type": "string"}, "count": {"type": "integer"}},
    },
}


async def finish(result):
    return await result if inspect.isawaitable(result) else result


async def collect(items, count=None):
    if inspect.isgenerator(items):
        with closing(items):
            return list(islice(items, count))
    found = []
    async with aclosing(items):
        async for item in items:
            found.append(item)
            if len(found) == count:
                break
    return found


async def list_memories(game, npc="marta"):
    memories = await finish(game.npc(npc).recall("ana", "ledger story mill slowly so", limit=99))
    return sorted(memory.text for memory in memories)


@pytest.fixture(params=["blocking", "awaited"])
async def connect(request, package, server):
    async with AsyncExitStack() as stack:

        async def connect(url=server.url, token=server.token, **defaults):
            if request.param == "blocking":
                return stack.enter_context(package.Hearsay(url, token, **defaults))
            return await stack.enter_async_context(package.AsyncHearsay(url, token, **defaults))

        yield connect


@pytest.fixture
async def game(connect):
    game = await finish((await connect()).game(uuid4().hex))
    await finish(game.lock_persona("marta", archetype="innkeeper", fallback_line="One moment."))
    await finish(game.lock_persona("bram", archetype="guard"))
    return game


async def test_a_game_observes_acts_ticks_saves_and_loads(package, game):
    marta, bram, then = game.npc("marta"), game.npc("bram"), datetime(2020, 1, 1, tzinfo=UTC)
    await finish(game.save("Before the storm?"))
    event = {"speaker": "Ana", "text": "I hid the ledger.", "at": then}

    assert await finish(game.observe([event], npcs=["marta", "bram"])) == ["marta", "bram"]
    [memory] = await finish(bram.recall("ana", "ledger"))
    assert (memory.text, memory.at) == (event["text"], then)
    reply = await finish(marta.chat("ana", "Two ales.", allowed_actions=[GIVE]))
    assert reply.actions == [package.Action("give", {"item": "ale", "count": 2})]
    assert (await finish(marta.tick(player_id="ana"))).activity == "conversation"
    await finish(game.set_state("ana", inventory={"key": 1}))
    assert (await finish(game.state("ana"))).inventory == {"key": 1}
    await finish(bram.update(player_id="ana", trust=-0.5))
    assert (await finish(bram.status("ana"))).trust == -0.5

    loaded = await finish(game.load("Before the storm?"))

    assert await finish(game.saves()) == [loaded]
    assert await list_memories(game, "bram") == []


async def test_a_lost_answer_is_fetched_again_and_nothing_is_stored_twice(
    package, connect, game, relay
):
    far = (await connect(relay.url, strict=True)).adventure(game.id)

    await finish(far.npc("marta").chat("ana", "I hid the ledger."))
    *drafts, last = await collect(far.npc("marta").stream("ana", "A story, please."))
    await finish(far.npc("marta").observe([{"speaker": "Bo", "text": "The ledger is wet."}]))

    assert last.reply.text == STORY
    assert {STORY.startswith(draft.text) for draft in drafts} == {True}
    said = ["A story, please.", "I hid the ledger.", "Is that so?", STORY, "The ledger is wet."]
    assert await list_memories(game) == said
    assert [pause >= 0.3 for pause in relay.pauses] == [True] * 3
    with pytest.raises(package.UnreachableError):
        await finish(far.npc("marta").tick())

    first, second = await collect(far.events(), 2)
    assert (first.text, second.text) == ("Is that so?", STORY)
    assert await collect(game.events(after=first.cursor), 1) == [second]


async def test_a_slow_model_gives_a_holding_line_and_a_silent_server_times_out(
    package, connect, game, silent_url
):
    marta, options = game.npc("marta"), {"timeout": 0.1, "request_id": "1"}

    reply = await finish(marta.chat("ana", "Speak slowly.", **options))
    with pytest.raises(package.ServerError) as slow:
        await collect(marta.stream("ana", "Speak slowly.", **options, strict=True))
    with pytest.raises(package.UnreachableError) as silent:
        await finish((await connect(silent_url, timeout=0.05)).game("village"))

    assert (reply.text, reply.degraded) == ("One moment.", True)
    assert slow.value.code == silent.value.code == "timeout"
    assert await list_memories(game) == ["Speak slowly."]


async def test_a_caller_s_mistake_is_raised_by_its_kind_and_stores_nothing(package, connect, game):
    stranger = (await connect(token="wrong")).adventure(game.id)
    ana = (await connect(token=await finish(game.player_token("ana")))).adventure(game.id)
    misfit = {"name": "give", "parameters": {"type": "thing"}}

    with pytest.raises(package.AuthError, match="valid API token"):
        await finish(stranger.npc("marta").chat("ana", "The ledger."))
    with pytest.raises(package.AuthError, match="valid API token"):
        await collect(stranger.events())
    with pytest.raises(package.AuthError, match="player's token"):
        await finish(ana.save("mine"))
    with pytest.raises(package.NotFoundError):
        await finish(game.load("never"))
    with pytest.raises(package.InvalidError) as invalid:
        await finish(ana.npc("marta").chat("ana", "The ledger.", allowed_actions=[misfit]))

    assert min(invalid.value.errors).startswith("allowed_actions")
    assert await list_memories(game) == []
