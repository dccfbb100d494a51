from pathlib import Path
from typing import Any

from django.core.management import BaseCommand, CommandError, CommandParser
from django.db import DatabaseError

from operations.backups.create import choose_path, write_backup
from operations.database import check_connection
from turns.errors import Refused


class Command(BaseCommand):
    help = "Write everything to one file. People can go on playing meanwhile."
    requires_system_checks = ()

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "file", nargs="?", type=Path, help="A file or folder. By default, in the data folder."
        )
        parser.add_argument("--overwrite", action="store_true", help="Replace FILE if it exists.")

    def handle(self, *, file: Path | None, overwrite: bool, **options: Any) -> None:
        check_connection()
        path = choose_path("hearsay", file) if file is None or file.is_dir() else file
        try:
            rows = write_backup(path, overwrite=overwrite)
        except Refused as refusal:
            raise CommandError(refusal) from refusal
        except DatabaseError as error:
            raise CommandError(f"Can't read the database: {error}") from error
        self.stdout.write(f"Backed up {rows:,} rows to:\n{path}")
