import os
import sys
import webbrowser
from threading import Thread
from typing import Any

from django.conf import settings
from django.core.management import BaseCommand, CommandError, CommandParser
from django.urls import reverse

from accounts.invitations import invite_owner
from bridges.runner import run_bridges
from operations.database import serve_database
from operations.hosts import LOOPBACK_NAMES, build_local_url, choose_allowed_hosts
from operations.process_registry import Role, count_processes
from operations.server import WebServer, warm_up
from operations.worker import start_upkeep, stop_background_work
from turns import jobs
from turns.database import release_connection
from turns.replies import attempts

HIGHEST_PORT = 65535


class Command(BaseCommand):
    help = "Serve the whole app: pages, sockets, both APIs, bridges and, outside a cluster, upkeep."
    requires_system_checks = ()

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--host", default="127.0.0.1", help="0.0.0.0 serves your network too.")
        parser.add_argument("--port", default=8000, type=int, help="0 picks a free port.")

    def handle(self, *, host: str, port: int, **options: Any) -> None:
        if not host or not 0 <= port <= HIGHEST_PORT:
            raise CommandError(f"Give a host, and a port from 0 to {HIGHEST_PORT}.")
        named_hosts = settings.ALLOWED_HOSTS
        settings.ALLOWED_HOSTS = (
            [*named_hosts, *LOOPBACK_NAMES] if named_hosts else choose_allowed_hosts(host)
        )
        with serve_database(Role.WEB if settings.REDIS_URL else Role.WHOLE):
            if not settings.REDIS_URL:
                # The last server held these leases and is gone, so don't wait for them to expire.
                attempts.fail_all()
                jobs.release_all()
            server = WebServer(
                host, port, lambda bound: self.open_doors(build_local_url(host, bound))
            )
            server.run_beside(run_bridges())
            server.run()
            stop_background_work()

    def open_doors(self, url: str) -> None:
        # Reversing loads every view, so the first visitor doesn't wait for that.
        home = url + reverse("library")
        secret = invite_owner(keep_earlier=count_processes()[Role.WEB] > 1)
        release_connection()
        start_upkeep()
        Thread(target=warm_up, name="warm-up", daemon=True).start()

        self.stdout.write(f"Data folder: {settings.DATA_DIR}")
        if settings.PUBLIC_URL:
            self.stdout.write(f"Public address: {settings.PUBLIC_URL}/")
        if secret:
            link = (settings.PUBLIC_URL or url) + reverse("create-owner", args=[secret])
            self.stdout.write(f"Create the owner's account with this one-time link: {link}")
            open_in_browser(link)
        self.stdout.write(f"Hearsay is running at {home} (Ctrl-C stops it)")
        self.stdout.flush()


def open_in_browser(link: str) -> None:
    """Open the link if a person at a desktop started the server."""
    # Without a display, Python would start a text browser over the server's own output.
    has_desktop = sys.platform in {"darwin", "win32"} or any(
        os.environ.get(name) for name in ("BROWSER", "DISPLAY", "WAYLAND_DISPLAY")
    )
    if has_desktop and sys.stdout.isatty():
        Thread(target=webbrowser.open, args=[link], daemon=True).start()
