"""The `hearsay` command: Django's commands and ours, on a database that is up to date."""

import logging
import os
import sys
import threading

import django
from django.core.exceptions import ImproperlyConfigured
from django.core.management import CommandError, execute_from_command_line, get_commands

from operations.allocator import share_heaps

INTERRUPTED_EXIT_CODE = 130
# These run for a long time, so their uncaught errors go to the log.
SERVICES = {"beat", "serve", "worker"}

# These don't touch the database, or look after its migrations themselves.
COMMANDS_WITHOUT_SETUP = {
    "backup",
    "beat",
    "check",
    "dbshell",
    "diffsettings",
    "doctor",
    "findstatic",
    "makemigrations",
    "optimizemigration",
    "restore",
    "serve",
    "showmigrations",
    "spectacular",
    "sqlmigrate",
    "squashmigrations",
    "startapp",
    "worker",
}

logger = logging.getLogger(__name__)


def main() -> None:
    # Not setdefault: a shell set up for another Django project must not redirect this one.
    os.environ["DJANGO_SETTINGS_MODULE"] = "config.settings"
    try:
        django.setup()
        if SERVICES.intersection(sys.argv[1:2]):
            share_heaps()
            capture_stray_errors()
        if needs_database(sys.argv[1:]):
            from operations.database import prepare_database  # Imports models.

            prepare_database()
        execute_from_command_line(sys.argv)
    except (CommandError, ImproperlyConfigured) as error:
        sys.exit(str(error))
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED_EXIT_CODE)


def needs_database(arguments: list[str]) -> bool:
    if not arguments or {"-h", "--help"}.intersection(arguments):
        return False
    command, *options = arguments
    if command == "migrate":
        # With a target or --plan, it must find the database as it is.
        return {"--noinput", "--no-input"}.issuperset(options)
    return command in get_commands().keys() - COMMANDS_WITHOUT_SETUP


def capture_stray_errors() -> None:
    """Log the uncaught exceptions and the warnings that Python would print in full."""
    logging.captureWarnings(True)
    sys.excepthook = lambda kind, error, trace: _report(error)
    threading.excepthook = lambda failure: _report(failure.exc_value)
    sys.unraisablehook = lambda failure: _report(failure.exc_value)


def _report(error: BaseException | None) -> None:
    if not isinstance(error, SystemExit):
        logger.error("An exception was not caught", exc_info=error)
