import json
from argparse import ArgumentParser
from collections.abc import Iterator
from io import BytesIO
from pathlib import Path
from typing import Any

from django.core.management import BaseCommand, CommandError

from accounts.models import User
from adventures.models import World
from exchange import limits
from exchange.bundles import ImportOptions
from exchange.importing import Outcome, describe_refusal, import_uploads, summarize
from exchange.uploads import Upload


class Command(BaseCommand):
    help = "Import character cards, lorebooks, scenarios, spreadsheets, chats, scripts or a ZIP."
    requires_system_checks = ()

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("files", nargs="+", type=Path, metavar="FILE")
        parser.add_argument("--world", metavar="SLUG", help="Add to this world, not a new one.")
        parser.add_argument("--dry-run", action="store_true", help="Only say what would be made.")
        parser.add_argument("--json", action="store_true", help="Print the result as one object.")
        parser.add_argument(
            "--use-model", action="store_true", help="Let a model write a chat's summaries."
        )
        repeat = parser.add_mutually_exclusive_group()
        for choice, effect in (("update", "Replace"), ("copy", "Keep, and add a copy of,")):
            repeat.add_argument(
                f"--{choice}",
                dest="repeat",
                action="store_const",
                const=choice,
                help=f"{effect} what was imported before.",
            )

    def handle(self, *args: Any, files: list[Path], world: str | None, **options: Any) -> None:
        order = ImportOptions(
            owner=User.objects.filter(is_superuser=True).order_by("pk").first(),
            world=find_world(world) if world else None,
            repeat=options["repeat"],
            dry_run=options["dry_run"],
            use_model=options["use_model"],
        )
        for path in files:
            if path.is_dir() or not path.exists():
                raise CommandError(f"There is no file at {path}.")
        outcomes = import_uploads(open_files(files), order)
        if refusal := describe_refusal(outcomes):
            raise CommandError(refusal)
        if options["json"]:
            self.stdout.write(json.dumps(summarize(outcomes)))
        else:
            for outcome in outcomes:
                self.stdout.write("\n  ".join(describe(outcome, dry_run=order.dry_run)))


def find_world(slug: str) -> World:
    if world := World.objects.filter(slug=slug).first():
        return world
    raise CommandError(f"There is no world with the slug {slug}. Leave out --world to make one.")


def open_files(paths: list[Path]) -> Iterator[Upload]:
    for path in paths:
        try:
            file = path.open("rb")
        except OSError as error:
            raise CommandError(f"Can't read {path}: {error.strerror}.") from error
        with file:
            pipe_limit_bytes = limits.FILE_LIMIT_MB * limits.MB + 1
            yield Upload(
                path.name, file if file.seekable() else BytesIO(file.read(pipe_limit_bytes))
            )


def describe(outcome: Outcome, *, dry_run: bool) -> Iterator[str]:
    if outcome.error:
        yield f"{outcome.file}: refused. {outcome.error}"
        return
    yield f"{outcome.file}: {outcome.format}"
    slug = f" ({outcome.world.slug})" if outcome.world else ""
    yield f"{'Would go' if dry_run else 'Went'} into the world {outcome.name}{slug}"
    if outcome.personas:
        yield f"Personas: {', '.join(outcome.personas)}"
    yield f"Cards: {outcome.cards:,}"
    if outcome.script:
        yield f"Script: {', '.join(outcome.script)}"
    if outcome.turns:
        yield f"Turns: {outcome.turns:,}"
    if outcome.estimated_tokens:
        yield f"With --use-model, summaries cost about {outcome.estimated_tokens:,} tokens"
    if outcome.kept:
        yield f"Kept, but not acted on: {', '.join(outcome.kept)}"
    yield from (f"Warning: {warning}" for warning in outcome.warnings)
