"""Find a model's files on disk, or download them.

A source is a GGUF file, a folder, or a Hugging Face id. An id may end in a colon and the
quantization or the file that is wanted, as in `unsloth/Qwen3-1.7B-GGUF:Q4_0`.
"""

import io
import json
import re
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any

from inference.lazy_imports import IMPORT_LOCK

NEEDED_FILES = ["*.json", "*.safetensors", "*.jinja"]
SMALL_BELOW_PARAMETERS = 3e9
BYTES_PER_PARAMETER = 2
GGUF_BYTES_PER_PARAMETER = 0.6
# Best first, for a source that has several and names none. The last matches any file.
QUANTIZATIONS = ("Q4_K_M", "Q4_0", "Q4_K_S", "IQ4_XS", "Q5_K_M", "Q6_K", "Q8_0", "gguf")

_HUB_ID = re.compile(r"\w[\w.-]*/\w[\w.-]*")
_SIZE_IN_NAME = re.compile(r"(?<![a-z\d.])(\d+(?:\.\d+)?)([mb])(?![a-z])", re.IGNORECASE)
_SHARD = re.compile(r"-\d{5}(?=-of-(\d{5})\.gguf$)")
# GGUF files that go with a model, and aren't one.
_COMPANION = re.compile(r"mmproj|imatrix[^-]*$", re.IGNORECASE)


def is_hub_id(source: str) -> bool:
    return bool(_HUB_ID.fullmatch(source)) and not Path(source).is_dir()


def is_downloadable(source: str) -> bool:
    hub_id = source.partition(":")[0]
    return is_hub_id(hub_id) and not hub_id.lower().endswith(".gguf")


def name_source(source: str) -> str:
    """Return what a player would call the model."""
    name = Path(source.partition(":")[0] if is_downloadable(source) else source).name
    return re.sub(r"(?i)[-._]gguf$", "", name)


def find_weights(source: str) -> Path | None:
    """Return the GGUF file, or the folder of safetensors, if all of it is on disk."""
    with IMPORT_LOCK:
        from huggingface_hub import snapshot_download

    try:
        if is_downloadable(source):
            hub_id, _, wanted = source.partition(":")
            path = Path(snapshot_download(hub_id, local_files_only=True, allow_patterns=[]))
        else:
            path, wanted = Path(source).expanduser().absolute(), ""
        if path.is_file():
            return path if path.suffix.lower() == ".gguf" else None
        if not wanted and all((path / name).is_file() for name in _list_needed(path)):
            return path
        found = (*path.glob("*.gguf"), *path.glob("*/*.gguf"))
        files = choose_gguf([file.relative_to(path).as_posix() for file in found], wanted)
        return path / files[0] if files and all((path / f).is_file() for f in files) else None
    except (OSError, ValueError, KeyError, RuntimeError):
        return None


def choose_gguf(files: Collection[str], wanted: str = "") -> list[str]:
    """Return the file to run among these, with its other parts if it comes in several."""
    models = [name for name in files if name.endswith(".gguf") and not _COMPANION.search(name)]
    for label in [wanted] if wanted else QUANTIZATIONS:
        pattern = re.compile(rf"(?<![a-z\d]){re.escape(label)}(?![a-z\d])", re.IGNORECASE)
        if name := min(filter(pattern.search, models), key=lambda n: (len(n), n), default=""):
            parts = int(shard[1]) if (shard := _SHARD.search(name)) else 1
            return [_SHARD.sub(f"-{number:05}", name) for number in range(1, parts + 1)]
    return []


def is_small(source: str) -> bool:
    """Judge a model by the size of its safetensors, else by its name, else by its GGUF file."""
    path = find_weights(source)
    if path and path.is_dir():
        size_bytes = sum(file.stat().st_size for file in path.glob("*.safetensors"))
        return size_bytes / BYTES_PER_PARAMETER < SMALL_BELOW_PARAMETERS
    if size := _SIZE_IN_NAME.search(Path(source).name):
        return float(size[1]) * {"m": 1e6, "b": 1e9}[size[2].lower()] < SMALL_BELOW_PARAMETERS
    if path is None or _SHARD.search(path.name):
        return False
    return path.stat().st_size / GGUF_BYTES_PER_PARAMETER < SMALL_BELOW_PARAMETERS


def download_weights(hub_id: str, report: Callable[[int, int], None]) -> Path | None:
    """Fetch a model into the Hugging Face cache, and report bytes done and bytes in all."""
    with IMPORT_LOCK:
        from huggingface_hub import list_repo_files, snapshot_download
        from tqdm.auto import tqdm

    class Progress(tqdm):
        def __init__(self, *args: Any, **kwargs: Any) -> None:
            kwargs.update(file=io.StringIO(), disable=False)
            super().__init__(*args, **kwargs)

        def display(self, *args: Any, **kwargs: Any) -> None:
            if self.unit == "B" and self.total:
                report(int(self.n), int(self.total))

    repository, _, wanted = hub_id.partition(":")
    try:
        if files := choose_gguf(list_repo_files(repository), wanted):
            snapshot_download(repository, allow_patterns=files, tqdm_class=Progress)
        elif not wanted:
            snapshot_download(
                repository,
                allow_patterns=NEEDED_FILES,
                ignore_patterns=["*/*"],
                tqdm_class=Progress,
            )
    except Exception:  # The hub, its HTTP client and its native downloader share no base class.
        return None
    return find_weights(hub_id)


def _list_needed(folder: Path) -> set[str]:
    index = folder / "model.safetensors.index.json"
    weights = {"model.safetensors"}
    if index.is_file():
        weights = set(json.loads(index.read_bytes())["weight_map"].values())
    return {"config.json", "tokenizer.json", "tokenizer_config.json", *weights}
