from typing import Any

from django.core.management import BaseCommand, CommandError, CommandParser

from operations import worker
from operations.process_registry import Role

DEFAULT_THREADS = 6
# Each may hold one of the process's 20 database connections, and another for its lease.
MOST_THREADS = 12


class Command(BaseCommand):
    help = "Do a cluster's upkeep: summaries, notebooks, gossip and unprompted lines."
    requires_system_checks = ()

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "--threads", default=DEFAULT_THREADS, type=int, help="How many jobs run at once."
        )

    def handle(self, *, threads: int, **options: Any) -> None:
        if not 2 <= threads <= MOST_THREADS:
            raise CommandError(f"Give --threads from 2 to {MOST_THREADS}.")
        worker.run_in_cluster(Role.WORKER, lambda: worker.start_worker(threads), self.stdout)
