"""Bring the catalogs up to date with the marked strings: `python -m tests.catalogs`.

Django's `makemessages` and `compilemessages` need gettext's programs, and this needs only Babel.
"""

import re
import sys
import tomllib
from collections.abc import Iterator
from io import BytesIO
from pathlib import Path

from babel.messages import Catalog, Message, mofile, pofile
from babel.messages.extract import DEFAULT_KEYWORDS, extract
from django.utils.translation.template import templatize

ROOT = Path(__file__).resolve().parent.parent
LOCALES = ROOT / "config" / "locale"
NOOP = {"gettext_noop": None, "fill_message": None}
KEYWORDS = DEFAULT_KEYWORDS | NOOP | {"gettext_lazy": None}
PLACEHOLDER = re.compile(r"%\(\w+\)[sd]|%|<[^>]+>")

# A string's context, and its text or its singular and plural.
Marked = tuple[str | None, str | tuple[str, ...]]


def find_marked() -> dict[str, set[Marked]]:
    """Return the strings of each domain. Either kind of page may show a `gettext_noop` one."""
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
    folders = project["tool"]["hatch"]["build"]["targets"]["wheel"]["only-include"]
    pages, scripts = set(), set()
    for source in _read(folders, "*.py", "gettext|fill_message"):
        pages |= _extract("python", source, KEYWORDS)
        scripts |= _extract("python", source, NOOP)
    for source in _read(folders, "*.html", "i18n"):
        calls = "\n".join(line.strip() for line in templatize(source).splitlines())
        pages |= _extract("python", calls, KEYWORDS)
    for source in _read(folders, "*.js", "gettext"):
        scripts |= _extract("javascript", source, KEYWORDS)
    return {"django": pages, "djangojs": scripts}


def _read(folders: list[str], pattern: str, sign: str) -> Iterator[str]:
    for folder in folders:
        for path in (ROOT / folder).rglob(pattern):
            if re.search(sign, source := path.read_text(encoding="utf-8")):
                yield source


def _extract(method: str, source: str, keywords: dict) -> set[Marked]:
    found = extract(
        method, BytesIO(source.encode()), keywords, options={"parse_template_string": True}
    )
    return {(context, text) for _, text, _, context in found}


def read_catalogs() -> dict[Path, Catalog]:
    paths = sorted(LOCALES.glob("*/LC_MESSAGES/*.po"))
    return {path: pofile.read_po(BytesIO(path.read_bytes())) for path in paths}


def compile_catalog(catalog: Catalog) -> bytes:
    mofile.write_mo(compiled := BytesIO(), catalog)
    return compiled.getvalue()


def list_faults(catalog: Catalog, marked: set[Marked]) -> list[str]:
    """Name each string that has no translation, or one with other placeholders or tags."""
    messages = {(message.context, message.id): message for message in catalog}
    faults = []
    for context, text in sorted(marked, key=str):
        message = messages.get((context, text)) or Message(text)
        english = text if isinstance(text, str) else text[-1]
        forms = [message.string] if isinstance(message.string, str) else message.string
        if message.fuzzy or not forms or not all(forms):
            faults.append(f"No translation: {english}")
        elif any(_find_placeholders(form) != _find_placeholders(english) for form in forms):
            faults.append(f"Other placeholders: {english}")
    return faults


def _find_placeholders(text: str) -> set[str]:
    return set(PLACEHOLDER.findall(text))


def update(catalog: Catalog, marked: set[Marked]) -> None:
    """Add the new strings, and drop those that nothing uses."""
    for message in list(catalog):
        if message.id and (message.context, message.id) not in marked:
            catalog.delete(message.id, message.context)
    for context, text in marked:
        if catalog.get(text, context) is None:
            catalog.add(text, context=context)


def main() -> int:
    marked, status = find_marked(), 0
    for path, catalog in read_catalogs().items():
        update(catalog, marked[path.stem])
        with path.open("wb") as file:
            # Sorted and without line numbers, so that two people's changes rarely conflict.
            pofile.write_po(file, catalog, width=0, no_location=True, sort_output=True)
        written = pofile.read_po(BytesIO(path.read_bytes()))
        path.with_suffix(".mo").write_bytes(compile_catalog(written))
        if faults := list_faults(written, marked[path.stem]):
            print(f"Mend these in {path.relative_to(ROOT)}, and run this again:", *faults, sep="\n")
            status = 1
    return status


if __name__ == "__main__":
    sys.exit(main())
