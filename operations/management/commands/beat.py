from typing import Any

from django.core.management import BaseCommand

from operations import worker
from operations.process_registry import Role


class Command(BaseCommand):
    help = "Keep a cluster's time: have its workers look for due jobs, and tick characters."
    requires_system_checks = ()

    def handle(self, **options: Any) -> None:
        worker.run_in_cluster(Role.BEAT, worker.start_beat, self.stdout)
