"""Sending one request as each visitor, and noting whatever goes wrong."""

import gzip
import json
import re
from contextlib import contextmanager, nullcontext
from io import BytesIO
from unittest.mock import patch
from zipfile import ZipFile, is_zipfile

from django.db import transaction
from django.db.backends.utils import CursorWrapper
from django.test import Client

from tests.roles.site import MARKS, VISITORS

GZIP_MAGIC = b"\x1f\x8b"
REFUSALS = {401, 403, 404, 405}
# Where Django sends those who must sign in, and the admin those who ask for a missing row.
TURNED_AWAY = re.compile(r"/(accounts|admin)/login/\?next=|/admin/$")
WRITE = re.compile(r'(INSERT|UPDATE|DELETE)\b(?!.*"django_session")')
# A moderator's export is audited. A world's check deletes its trial adventure before it commits.
READS_THAT_WRITE = re.compile(r"/adventures/[^/]+/exports/|/worlds/[^/]+/check/")


class Visitors:
    def __init__(self, users):
        self.faults = []
        self.seen_marks = set()
        self.cookies = {}
        for name in VISITORS:
            client = Client()
            if name in users:
                client.force_login(users[name])
            self.cookies[name] = "; ".join(f"{k}={v.value}" for k, v in client.cookies.items())
        self.client = Client(raise_request_exception=False)

    def send(self, method, path, data, *, allowed, expect_refusal=True, among=VISITORS):
        """Return those who got through. Anyone who isn't `allowed` must change nothing.

        Nor must anyone who reads.
        """
        admitted = set()
        for name in among:
            with watch_writes(path) as writes:
                response = self._request(name, method, path, data)
                shown = read_response(response)
            status = response.status_code
            if status not in REFUSALS and not TURNED_AWAY.match(response.get("Location", "")):
                admitted.add(name)
            marks = {mark for mark in MARKS if mark in shown}
            self.seen_marks |= marks
            faults = [f"saw {mark}" for mark in marks if name not in MARKS[mark]]
            if status >= 500:
                faults.append(f"broke it: {response.exc_info and response.exc_info[1]!r}")
            if name not in allowed and name in admitted and expect_refusal:
                faults.append(f"got {status}")
            only_reads = method == "GET" and not READS_THAT_WRITE.search(path)
            if writes and (only_reads or name not in allowed):
                faults.append(f"ran {writes[0][:60]}")
            self.faults += [f"{method} {path}: the {name} {fault}" for fault in faults]
        return admitted

    def _request(self, name, method, path, data):
        cookie = {"Cookie": self.cookies[name]}
        self.client.cookies.clear()
        if method == "GET":
            return self.client.get(path, data, headers=cookie)
        if path.startswith("/api/"):
            return self.client.generic(
                method, path, json.dumps(data), "application/json", headers=cookie
            )
        return self.client.post(path, data, headers=cookie)


@contextmanager
def watch_writes(path):
    """Yield the statements that change data, and take them back afterwards.

    The game API works on threads of its own, so what it changes stays.
    """
    writes, execute = [], CursorWrapper.execute

    def watch(cursor, sql, params=None):
        result = execute(cursor, sql, params)
        if WRITE.match(sql) and (sql.startswith("INSERT") or cursor.rowcount):
            writes.append(sql)
        return result

    is_threaded = path.startswith("/api/game/")
    watching = patch.object(CursorWrapper, "execute", watch)
    with nullcontext() if is_threaded else transaction.atomic(), watching:
        yield writes
        if not is_threaded:
            transaction.set_rollback(True)


def read_response(response):
    content = b"".join(response) if response.streaming else response.content
    if content.startswith(GZIP_MAGIC):
        content = gzip.decompress(content)
    elif is_zipfile(BytesIO(content)):
        with ZipFile(BytesIO(content)) as archive:
            content = b"".join(map(archive.read, archive.namelist()))
    return content.decode(errors="replace")
