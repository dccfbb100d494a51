"""Write the notebooks as Markdown: a download, and a data folder mirror that is never read."""

import re
import shutil
from collections.abc import Iterable
from io import BytesIO
from pathlib import Path
from uuid import UUID
from zipfile import ZIP_DEFLATED, ZipFile

from django.conf import settings
from django.db import transaction
from django.db.models import Q
from django.utils.text import slugify
from filelock import FileLock

from memory.models import Mind, Note, Notebook, Thread
from memory.notebooks.selectors import get_open_notes
from memory.scope import Scope
from turns.audience import EVERYONE
from turns.models import Player

NAME_CHARACTERS = 40

# Whatever could start markup or HTML in the middle of a line, or a list at the start of one.
_MARKUP = re.compile(r"[\\`*_\[\]<>#|~&$]|^[-+=]|(?<=^\d)[.)]|(?<=^\d\d)[.)]")


def get_folder(adventure_id: UUID) -> Path:
    return settings.DATA_DIR / "notebooks" / str(adventure_id)


def update_mirror(thread: Thread) -> None:
    """Bring up to date the files of every player whose notebooks draw on this thread."""
    mind = thread.mind
    with _lock():
        if not settings.NOTEBOOK_MIRROR:
            remove_mirror(mind.adventure_id)
            return
        for player in () if mind.is_narrator else _find_readers(thread):
            notes = get_open_notes(Scope.alone_with(mind, player), player.pk).filter(secret=False)
            character = str(mind.character)
            folder = _ensure_folder(get_folder(mind.adventure_id), character, mind.pk)
            folder = _ensure_folder(folder, str(player), player.pk)
            for name, text in render_files(notes, character, str(player)).items():
                draft = folder / f"{name}.new"
                draft.write_text(text, encoding="utf-8")
                draft.replace(folder / name)


def remove_mirror(adventure_id: UUID) -> None:
    """Remove all of an adventure's files. Its threads' jobs write them anew."""
    shutil.rmtree(get_folder(adventure_id), ignore_errors=True)


def remove_after_commit(owner: Mind | Player) -> None:
    """Remove the files of a mind or a player that is being deleted."""
    root = get_folder(owner.adventure_id)
    pattern = f"*-{owner.pk}" if isinstance(owner, Mind) else f"*/*-{owner.pk}"

    def remove() -> None:
        with _lock():
            for folder in root.glob(pattern):
                shutil.rmtree(folder)
            if root.exists() and not any(root.iterdir()):
                root.rmdir()

    if settings.NOTEBOOK_MIRROR or root.exists():
        transaction.on_commit(remove, robust=True)


def _find_readers(thread: Thread) -> list[Player]:
    players = Player.objects.filter(adventure=thread.mind.adventure_id)
    kind, _, number = thread.audience.partition(".")
    if thread.audience == EVERYONE:
        met = thread.mind.memories.values("player")
        noted = Note.objects.filter(thread__mind=thread.mind).values("player")
        return list(players.filter(Q(pk__in=met) | Q(pk__in=noted)))
    return list(players.filter(Q(pk=number) if kind == "player" else Q(groups=number)))


def _ensure_folder(parent: Path, name: str, owner_id: int) -> Path:
    """Return the owner's folder. It keeps its first name, so a rename leaves no stale copy."""
    new = parent / f"{slugify(name)[:NAME_CHARACTERS] or 'unnamed'}-{owner_id}"
    folder = next(parent.glob(f"*-{owner_id}"), new)
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def _lock() -> FileLock:
    # Rows are read under it too, so that a slow writer can't put back what a later one removed.
    return FileLock(settings.DATA_DIR / "notebooks.lock")


def render_files(notes: Iterable[Note], character: str, player: str) -> dict[str, str]:
    """Return each notebook's text by file name. No name depends on what a user wrote."""
    lines: dict[str, list[str]] = {notebook: [] for notebook in Notebook}
    for note in notes:
        rated = note.notebook == Notebook.EXPERIENCES
        rating = f", importance {note.importance:.1f}" if rated else ""
        lines[note.notebook].append(f"- {_escape(note.text)} ({note.memory.at:%Y-%m-%d}{rating})")
    return {
        f"{notebook.value.replace('_', '-')}.md": (
            f"# {notebook.label}\n\n{_escape(f'{character}, about {player}')}\n\n"
            + "\n".join(lines[notebook] or ["Nothing yet."])
            + "\n"
        )
        for notebook in Notebook
    }


def zip_files(files: dict[str, str]) -> BytesIO:
    content = BytesIO()
    with ZipFile(content, "w", ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    content.seek(0)
    return content


def _escape(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", " ".join(text.split()))
