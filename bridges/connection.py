"""One connection of a bridge: its service's events, and a task for each chat that has work."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial

from django.db.models import Q

from bridges import answering, inbox, outbox
from bridges.follow_ups.writer import write_follow_ups
from bridges.interface import Account, Event, LastHeard, Revoked, Service, ServiceError
from bridges.leases import Lease
from bridges.models import Outgoing
from turns.database import run_in_db_thread

# Work that this connection stored is begun at once. The sweep finds the rest.
SWEEP_SECONDS = 1.0
FOLLOW_UP_SECONDS = 600

logger = logging.getLogger(__name__)


class ChatTasks:
    """Does some work for many chats at once, and for each chat once at a time."""

    def __init__(self, work: Callable[[int], Awaitable[None]], ended: asyncio.Future[None]) -> None:
        self._work, self._ended = work, ended
        self._woken: set[int] = set()
        self.tasks: dict[int, asyncio.Task[None]] = {}

    def wake(self, chat_id: int) -> None:
        self._woken.add(chat_id)
        if chat_id not in self.tasks and not self._ended.done():
            self.tasks[chat_id] = asyncio.create_task(self._run(chat_id))

    async def _run(self, chat_id: int) -> None:
        try:
            while chat_id in self._woken:
                self._woken.remove(chat_id)
                await self._work(chat_id)
        except Revoked as error:
            if not self._ended.done():
                self._ended.set_exception(error)
        except Exception:
            logger.exception("Chat %s has to wait for the next sweep", chat_id)
        finally:
            del self.tasks[chat_id]


class Connection:
    """The `Listener` that a service is given."""

    def __init__(self, lease: Lease, service: Service) -> None:
        self._lease, self._service = lease, service
        self._is_connected = asyncio.Event()
        self._ended: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        self._answering = ChatTasks(self._answer, self._ended)
        self._sending = ChatTasks(self._send, self._ended)

    async def run(self) -> None:
        """Run until cancelled, or raise what ended it. Either way the service is closed."""
        work = (self._service.connect(self), self._sweep(), self._follow_up())
        tasks = [asyncio.create_task(each) for each in work]
        try:
            done, _ = await asyncio.wait([*tasks, self._ended], return_when=asyncio.FIRST_COMPLETED)
            (self._ended if self._ended.done() else done.pop()).result()
            if not self._service.dials_in:
                raise ServiceError("The service closed the connection.")
        finally:
            self._ended.cancel()
            # These first, since a post that is under way may need the connection for its answer.
            await cancel_all(*self._answering.tasks.values(), *self._sending.tasks.values())
            await cancel_all(*tasks)
            with suppress(Exception):
                await self._service.close()

    async def connected(self, account: Account) -> None:
        await run_in_db_thread(self._lease.mark_connected, account)
        self._is_connected.set()

    async def receive(self, event: Event) -> None:
        if chat_id := await inbox.receive(self._lease.bridge.pk, event):
            self._answering.wake(chat_id)

    async def list_last_heard(self) -> list[LastHeard]:
        return await run_in_db_thread(inbox.list_last_heard, self._lease.bridge.pk)

    async def _answer(self, chat_id: int) -> None:
        await self._is_connected.wait()
        await answering.work_through(self._service, chat_id, partial(self._sending.wake, chat_id))

    async def _send(self, chat_id: int) -> None:
        await outbox.send_waiting(self._service, self._lease.id, chat_id)

    async def _sweep(self) -> None:
        await self._is_connected.wait()
        while True:
            to_answer, to_send = await run_in_db_thread(self._list_work)
            for tasks, chat_ids in ((self._answering, to_answer), (self._sending, to_send)):
                for chat_id in chat_ids - tasks.tasks.keys():
                    tasks.wake(chat_id)
            await asyncio.sleep(SWEEP_SECONDS)

    async def _follow_up(self) -> None:
        await self._is_connected.wait()
        while True:
            await write_follow_ups(self._lease.bridge.pk)
            await asyncio.sleep(FOLLOW_UP_SECONDS)

    def _list_work(self) -> list[set[int]]:
        here = Q(chat__bridge=self._lease.bridge)
        queues = (inbox.get_waiting().filter(here), Outgoing.objects.filter(here))
        return [set(rows.values_list("chat", flat=True).distinct()) for rows in queues]


async def cancel_all(*tasks: asyncio.Task[None]) -> None:
    for task in tasks:
        task.cancel()
    await asyncio.gather(*tasks, return_exceptions=True)
