"""An AI Dungeon script: up to four JavaScript files, loose or in a ZIP, told apart by name."""

import re
from collections import defaultdict
from collections.abc import Sequence
from hashlib import sha256
from io import BytesIO
from pathlib import PureWindowsPath
from zipfile import ZipFile, ZipInfo

from adventures.models.scripts import HOOKS, PARTS, SCRIPT_LIMIT
from exchange import limits
from exchange.bundles import Bundle
from exchange.limits import BadFile
from exchange.readers.json_formats import read_json
from exchange.uploads import Upload, list_files, read_member

FORMAT = "AI Dungeon script"
# No encoding takes more than four bytes for a character.
FILE_LIMIT_MB = -(-4 * SCRIPT_LIMIT // limits.MB)
NAMES_SHOWN = 5

# Notepad adds .txt to the name that was typed.
_JAVASCRIPT = re.compile(r"(?i)\.js(?:\.txt)?$")
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
# AI Dungeon used to call the library the "shared library".
_PART_BY_WORD = {part: part for part in PARTS} | {"shared": "library"}
# GitHub names a download after the repository and its branch.
_BRANCH = re.compile(r"-(?:main|master)(?: ?\(\d+\))?$")
_WEB_PAGE = re.compile(r"(?i)\s*+<(?:!doctype|html)")


def name_part(file_name: str) -> str | None:
    """Return which of the four texts a file holds, as `Input.js` and `inputModifier.js` say."""
    name = PureWindowsPath(file_name).name
    words = _WORD.findall(name) if _JAVASCRIPT.search(name) else []
    return next(filter(None, (_PART_BY_WORD.get(word.lower()) for word in reversed(words))), None)


def refuse_unnamed_script(upload: Upload) -> None:
    """Keep JavaScript from being read as a story or a spreadsheet."""
    if _JAVASCRIPT.search(upload.name):
        raise BadFile(
            "A script's files must be called library.js, input.js, context.js and output.js, "
            "and a ZIP must hold one of the last three."
        )


def keep_file(upload: Upload) -> Upload:
    """Return a copy that outlives the file. Of a file past the limit, just enough to refuse it."""
    upload.file.seek(0)
    return Upload(upload.name, BytesIO(upload.file.read(FILE_LIMIT_MB * limits.MB + 1)))


def join_files(files: Sequence[Upload]) -> Upload:
    """Return what stands for the files as one import, by which a repeat of it is known."""
    digests = sorted(f"{name_part(file.name)} {file.digest}" for file in files)
    name = ", ".join(file.name for file in files)
    return Upload(name, BytesIO(sha256("".join(digests).encode()).digest()))


def read_script_files(files: Sequence[Upload]) -> Bundle:
    """Read files that `name_part` knows. A text that has no file is left as the world has it."""
    _require_one_of_each([file.name for file in files])
    bundle = Bundle(FORMAT, world={"name": "Imported script"}, has_common_name=True)
    for file in files:
        limits.check_size(file.size, FILE_LIMIT_MB, file.name)
        text = file.text if file.size else ""
        if _WEB_PAGE.match(text):
            raise BadFile("This is a web page. On GitHub, use “Download raw file”.", file.name)
        bundle.script[str(name_part(file.name))] = text
        bundle.warnings += [f"{file.name}: {warning}" for warning in file.warnings]
    if not any(text.strip() for text in bundle.script.values()):
        raise BadFile("The script is empty.")
    return bundle


def read_script_zip(upload: Upload) -> Bundle | None:
    """Read a ZIP that has a hook as one whole script, with the story cards that lie beside it."""
    assert upload.archive is not None
    members = list_files(upload.archive)
    folders = _rank_folders(members)
    if not folders:
        return None
    (home, sources), *others = folders
    _require_one_of_each([member.filename for member in sources])
    for member in sources:
        limits.check_size(member.file_size, FILE_LIMIT_MB, f"Unpacked, {member.filename}")
    bundle = read_script_files([_unpack(upload.archive, member) for member in sources])
    bundle.script = dict.fromkeys(PARTS, "") | bundle.script
    bundle.world, bundle.has_common_name = {"name": _BRANCH.sub("", upload.title)}, False
    card_files = [member for member in members if _holds_cards_for(home, member)]
    for member in card_files:
        _add_cards(bundle, _unpack(upload.archive, member))
    if others:
        bundle.warnings.append(
            f"The script comes from {_list_names([home.as_posix()])}. For the one in "
            f"{_list_names([folder.as_posix() for folder, _ in others])}, import its files instead."
        )
    if rest := [each.filename for each in members if each not in (*sources, *card_files)]:
        names = dict.fromkeys(PureWindowsPath(name).name for name in rest if not name_part(name))
        bundle.warnings += [f"Left out: {_list_names(list(names))}."] if names else []
    return bundle


def _rank_folders(members: Sequence[ZipInfo]) -> list[tuple[PureWindowsPath, list[ZipInfo]]]:
    """Return the folders that hold a hook, each with its texts: fullest first, then plainest."""
    folders = defaultdict(list)
    for member in members:
        if name_part(member.filename):
            folders[PureWindowsPath(member.filename).parent].append(member)
    parts = {path: {name_part(each.filename) for each in found} for path, found in folders.items()}
    return sorted(
        (each for each in folders.items() if not parts[each[0]].isdisjoint(HOOKS)),
        key=lambda each: (-len(parts[each[0]]), len(each[0].parts), len(each[0].name), each[0]),
    )


def _require_one_of_each(names: Sequence[str]) -> None:
    for part in PARTS:
        if len(rivals := [name for name in names if name_part(name) == part]) > 1:
            raise BadFile(
                f"There is more than one {part} text: {_list_names(rivals)}. "
                "Import only the files of one script."
            )


def _holds_cards_for(home: PureWindowsPath, member: ZipInfo) -> bool:
    path = PureWindowsPath(member.filename)
    return path.match("*cards*.json") and home.is_relative_to(path.parent)


def _add_cards(bundle: Bundle, file: Upload) -> None:
    try:
        found = read_json(file)
    except BadFile as error:
        raise BadFile(error.cause, f"{file.name} {error.place}".strip()) from error
    if found is None or not found.cards:
        bundle.warnings.append(f"{file.name} holds no story cards, and was left out.")
        return
    bundle.cards += found.cards
    limits.check_count(len(bundle.cards), limits.ENTRIES_LIMIT, "story cards")
    bundle.warnings += found.warnings
    bundle.kept += found.kept


def _unpack(archive: ZipFile, member: ZipInfo) -> Upload:
    return Upload(member.filename, BytesIO(read_member(archive, member)))


def _list_names(names: Sequence[str]) -> str:
    more = f" and {len(names) - NAMES_SHOWN:,} more" if names[NAMES_SHOWN:] else ""
    return ", ".join(f"“{name}”" for name in names[:NAMES_SHOWN]) + more
