from collections.abc import Iterator
from typing import Any

from django.conf import settings
from django.core.management import BaseCommand, CommandError, CommandParser

from inference.choice import STORY_VARIABLE, get_story_model, get_upkeep_model, read_variable
from inference.embedding.choice import EMBEDDER_VARIABLE
from inference.models import ModelChoice
from operations import doctor
from operations.doctor import NEEDS_DATABASE, Finding, Health


class Command(BaseCommand):
    help = (
        "Check the database, broker, worker, models, embedder and disk, and say how to mend each."
    )
    requires_system_checks = ()

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "--call-model",
            action="store_true",
            help="Have each model write one word. A paid service charges for it.",
        )

    def handle(self, *, call_model: bool, **options: Any) -> None:
        # Saving the time of a trial call would write to the database, or even create it.
        settings.METRICS_SAVE_SECONDS = None
        failed = []
        for part, finding in examine(call_model=call_model):
            self.stdout.write(f"{finding.health:8} {part:13} {finding.fact}")
            if finding.remedy:
                self.stdout.write(f"{'':22} {finding.remedy}")
            if finding.health is Health.FAILED:
                failed.append(part)
        if failed:
            raise CommandError(f"To mend: {', '.join(failed)}.")


def examine(*, call_model: bool) -> Iterator[tuple[str, Finding]]:
    database = doctor.check_database()
    is_ready = database.health is Health.OK
    yield "database", database
    yield "broker", doctor.check_broker()
    yield "worker", doctor.check_worker() if is_ready else NEEDS_DATABASE
    if is_ready or read_variable(STORY_VARIABLE):
        yield from examine_models(ModelChoice.load() if is_ready else ModelChoice(), call_model)
    else:
        yield "model", NEEDS_DATABASE
    knows_embedder = is_ready or read_variable(EMBEDDER_VARIABLE)
    yield "embedder", doctor.check_embedder() if knows_embedder else NEEDS_DATABASE
    if knows_embedder and (multilingual := doctor.check_multilingual_embedder()):
        yield "languages", multilingual
    if is_ready and (bridges := doctor.check_bridges()):
        yield "bridges", bridges
    yield "disk", doctor.check_disk()


def examine_models(choice: ModelChoice, call: bool) -> Iterator[tuple[str, Finding]]:
    story_model, upkeep_model = get_story_model(choice), get_upkeep_model(choice)
    yield "model", doctor.check_model(story_model, choice, call=call)
    if upkeep_model is None or upkeep_model.name != story_model.name:
        yield "upkeep model", doctor.check_model(upkeep_model, choice, call=call)
