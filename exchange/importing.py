"""Import files: read, plan, store and report. The API and the command both call this."""

import shutil
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from tempfile import SpooledTemporaryFile
from typing import Any
from zipfile import ZipFile, ZipInfo

from adventures.models import Adventure, World
from adventures.models.scripts import PARTS
from exchange import limits
from exchange.bundles import Bundle, ImportOptions
from exchange.field_limits import fit_bundle, quote
from exchange.format_detection import read_upload
from exchange.import_plan import plan_import
from exchange.import_storage import write_import
from exchange.limits import BadFile
from exchange.macro_report import report_macros
from exchange.readers import scripts
from exchange.readers.pictures import NO_CARD
from exchange.readers.sprite_folders import find_sprite_folders, read_sprite_members
from exchange.sprite_import import choose_persona
from exchange.uploads import Upload, list_files, open_member
from personas.sprites import TOO_MANY, set_sprites
from prose.messages import gettext_noop
from turns.database import long_work
from turns.errors import Refused

WARNINGS_SHOWN = 100
TITLES_SHOWN = 12
SPOOLED_MB = 8


@dataclass
class Outcome:
    """What came of one file, or in a dry run what would."""

    file: str
    # Why it was refused. Nothing of it was stored then.
    error: str = ""
    format: str = ""
    name: str = ""
    personas: list[str] = field(default_factory=list)
    sprites: int = 0
    backdrops: int = 0
    cards: int = 0
    first_titles: list[str] = field(default_factory=list)
    # The texts of a script that it holds.
    script: list[str] = field(default_factory=list)
    # The world's script is now this one, and is off until its owner agrees.
    script_needs_agreement: bool = False
    turns: int = 0
    estimated_tokens: int = 0
    warnings: list[str] = field(default_factory=list)
    # Settings that are stored for export but not acted on.
    kept: list[str] = field(default_factory=list)
    # The world that had some of this already.
    earlier: World | None = None
    world: World | None = None
    adventure: Adventure | None = None
    # Whether `earlier` can be updated. A chat, a story or an archive can only be copied.
    can_update: bool = False

    def describe(self) -> dict[str, Any]:
        return vars(self) | {
            "earlier": self.earlier and self.earlier.slug,
            "world": self.world and self.world.slug,
            "adventure": self.adventure and str(self.adventure.pk),
        }


@long_work()
def import_uploads(uploads: Iterable[Upload], order: ImportOptions) -> list[Outcome]:
    """Import each file, and each file in a ZIP, by itself: all of it or nothing.

    The files of a script are imported together, after the rest.
    """
    outcomes: list[Outcome] = []
    script_files = []
    for upload in uploads:
        if scripts.name_part(upload.name):
            script_files.append(scripts.keep_file(upload))
        else:
            outcomes += _import_upload(upload, order)
    return [*outcomes, _import_script(script_files, order)] if script_files else outcomes


def summarize(outcomes: list[Outcome]) -> dict[str, Any]:
    """Describe a single file's outcome, or add up several. `files` has each one."""
    files = [outcome.describe() for outcome in outcomes]
    if len(files) == 1:
        return files[0] | {"files": files}
    return {
        "format": "several files",
        "personas": [name for each in outcomes for name in each.personas],
        "cards": sum(each.cards for each in outcomes),
        "script": [part for each in outcomes for part in each.script],
        "turns": sum(each.turns for each in outcomes),
        "warnings": [
            f"{each.file}: {text}"
            for each in outcomes
            for text in ([f"Refused. {each.error}"] if each.error else each.warnings)
        ],
        "files": files,
    }


def describe_refusal(outcomes: list[Outcome]) -> str:
    """Return the causes if every file was refused, and otherwise nothing."""
    if all(outcome.error for outcome in outcomes):
        return "\n".join(f"{outcome.file}: {outcome.error}" for outcome in outcomes)
    return ""


def _import_upload(
    upload: Upload, order: ImportOptions, *, zipped: bool = False
) -> Iterator[Outcome]:
    try:
        if bundle := read_upload(upload):
            yield _import_bundle(upload, bundle, order)
        elif upload.archive and not zipped:
            yield from _import_folder(upload, upload.archive, order)
        else:
            raise BadFile(gettext_noop("A ZIP inside a ZIP isn't opened. Import it by itself."))
    except Refused as refusal:
        yield Outcome(upload.name, error=str(refusal))


def _import_script(files: list[Upload], order: ImportOptions) -> Outcome:
    upload = scripts.join_files(files)
    try:
        return _import_bundle(upload, scripts.read_script_files(files), order)
    except Refused as refusal:
        return Outcome(upload.name, error=str(refusal))


def _import_folder(upload: Upload, archive: ZipFile, order: ImportOptions) -> Iterator[Outcome]:
    """Import each file of a ZIP, then its sprite folders, whose cards may be among those files."""
    tried = [(m, each) for m in list_files(archive) for each in _import_member(archive, m, order)]
    # A name alone can't tell a sprite from a card, such as “Shy Librarian.png”.
    folders = find_sprite_folders(member for member, each in tried if each.error == NO_CARD)
    sprites = {member for found in folders.values() for member in found}
    yield from (each for member, each in tried if member not in sprites)
    names = [name for _, each in tried for name in each.personas]
    for folder, found in folders.items():
        titles = [folder.rpartition("/")[2] or upload.title]
        if len(folders) == 1:
            titles.append(upload.title)
        outcome = Outcome(folder or upload.name, format="SillyTavern sprites")
        try:
            persona = choose_persona(titles, order, just_read=names)
        except BadFile as refusal:
            yield Outcome(outcome.file, error=str(refusal))
            continue
        read = read_sprite_members(archive, found)
        outcome.name, outcome.world = persona.name, persona.world
        outcome.sprites, outcome.warnings = len(read.images), read.warnings
        if persona.pk and persona.sprites.filter(emote__in=read.images).exists():
            outcome.warnings.append(f"This replaces sprites of {quote(persona)} for good.")
        if not order.dry_run and set_sprites(persona, read.images):
            outcome.warnings.append(f"{TOO_MANY} The rest were left out.")
        yield outcome


def _import_member(archive: ZipFile, member: ZipInfo, order: ImportOptions) -> Iterator[Outcome]:
    with SpooledTemporaryFile(SPOOLED_MB * limits.MB) as copy:
        try:
            with open_member(archive, member) as stream:
                shutil.copyfileobj(stream, copy)
        except BadFile as refusal:
            yield Outcome(member.filename, error=str(refusal))
        else:
            yield from _import_upload(Upload(member.filename, copy), order, zipped=True)


def _import_bundle(upload: Upload, bundle: Bundle, order: ImportOptions) -> Outcome:
    bundle.world["name"] = " ".join((bundle.world.get("name") or upload.title).split()) or "Import"
    fit_bundle(bundle)
    report_macros(bundle)
    plan = plan_import(upload, bundle, order)
    adventure = None if order.dry_run else write_import(plan, bundle, order)
    warnings = upload.warnings + plan.warnings + bundle.warnings
    if (more := len(warnings) - WARNINGS_SHOWN) > 0:
        warnings[WARNINGS_SHOWN:] = [f"There are {more:,} more warnings."]
    return Outcome(
        upload.name,
        format=bundle.format,
        name=plan.world.name,
        personas=[member.persona.name for member in bundle.cast],
        sprites=len(bundle.sprites),
        backdrops=len(bundle.backdrops),
        cards=len(bundle.cards),
        first_titles=[str(card) for card in bundle.cards[:TITLES_SHOWN]],
        script=[part for part in PARTS if bundle.script.get(part, "").strip()],
        script_needs_agreement=bool(plan.script),
        turns=bundle.turns,
        estimated_tokens=bundle.estimated_tokens,
        warnings=warnings,
        kept=sorted(bundle.kept),
        earlier=plan.earlier,
        can_update=plan.earlier is not None and bundle.step is None,
        world=plan.world if plan.world.pk else None,
        adventure=adventure,
    )
