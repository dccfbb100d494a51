"""Both channel layers, as a socket's consumer uses them."""

import asyncio

import pytest

from tests.cluster.services import Redis, find_program, wait_until
from turns.local_layer import LocalLayer
from turns.redis_layer import RECHECK, STALE, RedisLayer

PATIENCE_SECONDS = 20


@pytest.fixture
def redis():
    if not find_program("redis-server"):
        pytest.skip("Needs redis-server")
    with Redis() as server:
        yield server


@pytest.fixture(params=["local", "redis"])
def layer(request):
    if request.param == "local":
        return LocalLayer()
    return RedisLayer(request.getfixturevalue("redis").url)


async def hear(layer, channel):
    return await asyncio.wait_for(layer.receive(channel), PATIENCE_SECONDS)


async def join(layer, group):
    channel = await layer.new_channel()
    await layer.group_add(group, channel)
    return channel


async def test_a_message_reaches_only_those_who_are_in_its_group(layer):
    member, leaver = await join(layer, "inn"), await join(layer, "inn")
    await layer.group_discard("inn", leaver)

    await layer.group_send("inn", {"type": "news"})
    await layer.send(leaver, {"type": "letter"})

    assert await hear(layer, member) == {"type": "news"}
    assert await hear(layer, leaver) == {"type": "letter"}


async def test_a_consumer_that_has_ended_leaves_nothing_behind(layer):
    [channel] = await asyncio.gather(join(layer, "inn"))

    await layer.send(channel, {"type": "late"})

    assert (layer.channels, layer.groups) == ({}, {})


async def test_a_socket_that_reads_nothing_holds_up_nobody():
    layer = LocalLayer(capacity=1)
    await join(layer, "inn")
    reader = await join(layer, "inn")

    for number in range(3):
        await layer.group_send("inn", {"number": number})
        assert await hear(layer, reader) == {"number": number}


async def test_redis_is_not_asked_for_groups_that_have_emptied(redis):
    layer = RedisLayer(redis.url)
    channel = await join(layer, "inn")
    await asyncio.to_thread(wait_until, lambda: redis.count_channels("*inn"))

    await layer.group_discard("inn", channel)

    assert await asyncio.to_thread(wait_until, lambda: not redis.count_channels("*inn"))


async def test_a_socket_that_joined_without_redis_checks_its_access_and_then_hears(redis):
    layer = RedisLayer(redis.url)
    redis.kill()
    channel = await join(layer, "inn")
    assert await hear(layer, channel) == STALE

    redis.start()
    while (message := await hear(layer, channel)) == STALE:
        pass
    assert [message, await hear(layer, channel)] == [RECHECK, STALE]
    await layer.group_send("inn", {"type": "news"})

    assert await hear(layer, channel) == {"type": "news"}
