"""Keep every bridge running in exactly one web process, as its row says, with no restart."""

import asyncio
import logging
import time
from collections.abc import Callable, Coroutine
from contextlib import suppress
from functools import partial
from typing import Any
from uuid import UUID

from bridges import leases, services, status
from bridges.connection import Connection, cancel_all
from bridges.interface import Revoked, Service, Wait
from bridges.leases import Lease
from bridges.models import Bridge
from turns.database import run_in_db_thread
from turns.errors import OUTAGES

SWEEP_SECONDS = 1.0
# After a connection that lasted this long, the back-off starts again.
STEADY_SECONDS = 30
UNREADABLE_TOKEN = "The token was saved under another secret key. Enter it again."

logger = logging.getLogger(__name__)

# The leases of this process's runs.
_held: set[UUID] = set()


async def run_bridges() -> None:
    """Start each bridge that nobody runs, until cancelled. With none, a sweep is one query."""
    runs: dict[UUID, asyncio.Task[None]] = {}
    try:
        while True:
            runs = {pk: run for pk, run in runs.items() if not run.done()}
            try:
                for bridge in await run_in_db_thread(_list_unclaimed):
                    if bridge.pk not in runs:
                        runs[bridge.pk] = asyncio.create_task(_start(bridge))
            except OUTAGES as error:
                logger.debug("Bridges wait for the database: %s", error)
            await asyncio.sleep(SWEEP_SECONDS)
    finally:
        await cancel_all(*runs.values())


async def run_dialed_in(bridge: Bridge, service: Service) -> None:
    """Run a bridge over a socket that its service has opened to this process.

    It returns when the connection fails, the bridge is changed, or a newer socket has taken over.
    """
    await _hold(Lease(bridge), partial(_connect, service=service), by_force=True)


def _list_unclaimed() -> list[Bridge]:
    return [bridge for bridge in leases.get_unclaimed() if bridge.lease not in _held]


async def _start(bridge: Bridge) -> None:
    try:
        kind = await asyncio.to_thread(services.load_service, bridge.service)
    except Exception as error:
        logger.exception("The service of bridge %s could not be loaded", bridge.pk)
        reason = f"This server can't run the service {bridge.service} ({type(error).__name__})."
        await _hold(Lease(bridge), partial(_give_up, reason=reason))
        return
    if not bridge.read_token():
        await _hold(Lease(bridge), partial(_give_up, reason=UNREADABLE_TOKEN))
    elif not kind.dials_in:
        await _hold(Lease(bridge), partial(_keep_connecting, kind=kind))
    elif bridge.state == Bridge.State.CONNECTED:
        with suppress(*OUTAGES):
            await run_in_db_thread(leases.mark_closed, bridge)


async def _hold(
    lease: Lease, work: Callable[[Lease], Coroutine[Any, Any, Any]], *, by_force: bool = False
) -> None:
    """Do the work for as long as the lease can be had."""
    _held.add(lease.id)
    tasks: list[asyncio.Task[None]] = []
    try:
        if await run_in_db_thread(lease.take, by_force=by_force):
            tasks = [asyncio.create_task(each) for each in (work(lease), _keep(lease))]
            done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
            done.pop().result()
    except Exception:
        logger.exception("Bridge %s has stopped, and will be started again", lease.bridge.pk)
    finally:
        try:
            await cancel_all(*tasks)
            with suppress(*OUTAGES):
                await run_in_db_thread(lease.release)
        finally:
            _held.remove(lease.id)


async def _keep(lease: Lease) -> None:
    is_held = True
    while is_held:
        await asyncio.sleep(SWEEP_SECONDS)
        is_held = await run_in_db_thread(lease.keep)


async def _give_up(lease: Lease, reason: str) -> None:
    await run_in_db_thread(lease.mark_failed, Bridge.State.REVOKED, reason)


async def _keep_connecting(lease: Lease, kind: type[Service]) -> None:
    failures = 0
    while True:
        began = time.monotonic()
        error = await _connect(lease, kind(lease.bridge.read_token()))
        if isinstance(error, Revoked):
            return
        failures = 1 if time.monotonic() - began > STEADY_SECONDS else failures + 1
        await asyncio.sleep(
            error.seconds if isinstance(error, Wait) else status.find_back_off(failures)
        )


async def _connect(lease: Lease, service: Service) -> Exception | None:
    """Run one connection. If it fails, tell the bridge's owner why, and return the error."""
    try:
        await Connection(lease, service).run()
    except Exception as error:
        logger.warning("Bridge %s lost its connection: %s", lease.bridge.pk, error)
        state = Bridge.State.REVOKED if isinstance(error, Revoked) else Bridge.State.RETRYING
        await run_in_db_thread(lease.mark_failed, state, status.explain(error, service.token))
        return error
    return None
