from pathlib import Path
from typing import Any

from django.core.management import BaseCommand, CommandError, CommandParser

from operations.backups.restore import restore_backup
from turns.errors import Refused


class Command(BaseCommand):
    help = "Replace everything with a backup, and keep what was there. Stop the server first."
    requires_system_checks = ()

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path, help="A file that `hearsay backup` wrote.")

    def handle(self, *, file: Path, **options: Any) -> None:
        try:
            restored = restore_backup(file)
        except Refused as refusal:
            raise CommandError(refusal) from refusal
        self.stdout.write(
            f"Restored {restored.rows:,} rows, as of {restored.made_at:%Y-%m-%d %H:%M} UTC."
        )
        if restored.kept:
            self.stdout.write(f"What they replaced is kept in {restored.kept}")
