"""Find a model's files on disk, or download them."""

import io
import json
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

NEEDED_FILES = ["*.json", "*.safetensors", "*.jinja"]
SMALL_BELOW_PARAMETERS = 1e9
BYTES_PER_PARAMETER = 2

_HUB_ID = re.compile(r"\w[\w.-]*/\w[\w.-]*")
_SIZE_IN_NAME = re.compile(r"(?<![a-z\d.])(\d+(?:\.\d+)?)([mb])(?![a-z])", re.IGNORECASE)


def is_hub_id(source: str) -> bool:
    return bool(_HUB_ID.fullmatch(source)) and not Path(source).is_dir()


def find_weights(source: str) -> Path | None:
    """Return the folder that holds the whole model, without touching the network."""
    from huggingface_hub import try_to_load_from_cache

    try:
        if not is_hub_id(source):
            folder = Path(source).expanduser().absolute()
        elif isinstance(config := try_to_load_from_cache(source, "config.json"), str):
            folder = Path(config).parent
        else:
            return None
        return folder if all((folder / name).is_file() for name in _list_needed(folder)) else None
    except (OSError, ValueError, KeyError, RuntimeError):
        return None


def is_small(source: str) -> bool:
    """Judge a model by the size of its weights or, until they are there, by its name."""
    if folder := find_weights(source):
        size_bytes = sum(file.stat().st_size for file in folder.glob("*.safetensors"))
        return size_bytes / BYTES_PER_PARAMETER < SMALL_BELOW_PARAMETERS
    if size := _SIZE_IN_NAME.search(source):
        return float(size[1]) * {"m": 1e6, "b": 1e9}[size[2].lower()] < SMALL_BELOW_PARAMETERS
    return False


def download_weights(hub_id: str, report: Callable[[int, int], None]) -> Path | None:
    """Fetch a model into the Hugging Face cache, and report bytes done and bytes in all."""
    from huggingface_hub import snapshot_download
    from tqdm.auto import tqdm

    class Progress(tqdm):
        def __init__(self, *args: Any, **kwargs: Any) -> None:
            kwargs.update(file=io.StringIO(), disable=False)
            super().__init__(*args, **kwargs)

        def display(self, *args: Any, **kwargs: Any) -> None:
            if self.unit == "B" and self.total:
                report(int(self.n), int(self.total))

    try:
        snapshot_download(
            hub_id, allow_patterns=NEEDED_FILES, ignore_patterns=["*/*"], tqdm_class=Progress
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
