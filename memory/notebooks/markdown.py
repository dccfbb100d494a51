"""The notebooks as Markdown files."""

import re
from collections.abc import Iterable
from io import BytesIO
from zipfile import ZIP_DEFLATED, ZipFile

from memory.models import Note, Notebook

# Whatever could start markup or HTML in the middle of a line, or a list at the start of one.
_MARKUP = re.compile(r"[\\`*_\[\]<>#|~&$]|^[-+=]|(?<=^\d)[.)]|(?<=^\d\d)[.)]")


def write_files(notes: Iterable[Note], character: str, player: str) -> dict[str, str]:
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
