from pathlib import Path
from typing import Any
from uuid import UUID

from django.core.management import BaseCommand, CommandError, CommandParser

from adventures.models import Adventure, World
from exchange import exporting
from operations.private_files import create_private_file
from turns.errors import Refused

SUGGESTIONS = 20


class Command(BaseCommand):
    help = "Write a world, an adventure or a part of one to a file, secrets included."
    requires_system_checks = ()

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("format", nargs="?", default="archive", choices=exporting.FORMAT_NAMES)
        home = parser.add_mutually_exclusive_group()
        home.add_argument("--world", metavar="SLUG")
        home.add_argument("--adventure", metavar="ID", type=UUID, help="From its page's address.")
        parser.add_argument("--persona", metavar="SLUG", default="", help="For a character card.")
        parser.add_argument(
            "-o", "--output", type=Path, default=Path(), help="A file or folder. By default, here."
        )
        parser.add_argument(
            "--overwrite", action="store_true", help="Replace the file if it exists."
        )

    def handle(self, *, persona: str, output: Path, overwrite: bool, **options: Any) -> None:
        home = find_home(options["world"], options["adventure"])
        try:
            exported = exporting.export(home, options["format"], persona=persona, maker=None)
            path = output / exported.file_name if output.is_dir() else output
            with create_private_file(path, overwrite=overwrite) as file:
                file.write(exported.content)
        except Refused as refusal:
            raise CommandError(refusal) from refusal
        self.stdout.write(str(path))


def find_home(slug: str | None, adventure_id: UUID | None) -> exporting.Home:
    adventures = Adventure.objects.filter(hidden=False).order_by("-played_at")
    worlds = World.objects.order_by("-updated_at")
    if home := adventures.filter(pk__in=[adventure_id]).first() or worlds.filter(slug=slug).first():
        return home
    cause = (
        "There is no such world or adventure." if slug or adventure_id else "Say what to export."
    )
    choices = [f"--world {world.slug}" for world in worlds[:SUGGESTIONS]]
    choices += [f"--adventure {each.pk}  ({each})" for each in adventures[:SUGGESTIONS]]
    raise CommandError("\n  ".join([f"{cause} The latest are:", *choices]))
