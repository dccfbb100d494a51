"""Find an embedder's files on disk, or download them."""

from pathlib import Path

from inference.backends.local.weights import is_hub_id
from inference.lazy_imports import IMPORT_LOCK

TOKENIZER = "tokenizer.json"
POOLING = "1_Pooling/config.json"
# In order of preference. The quantized network takes half the time and a quarter of the space.
NETWORKS = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model.onnx")
# The multilingual embedder is read from these instead, whatever else its repository has.
MULTILINGUAL_EMBEDDER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
CONFIG, SENTENCEPIECE, WEIGHTS = "config.json", "sentencepiece.bpe.model", "model.safetensors"


def find_folder(source: str) -> Path | None:
    """Return the folder that holds the whole embedder, without touching the network."""
    with IMPORT_LOCK:
        from huggingface_hub import try_to_load_from_cache

    try:
        if not is_hub_id(source):
            folder = Path(source).expanduser()
        else:
            first = SENTENCEPIECE if source == MULTILINGUAL_EMBEDDER else TOKENIZER
            if not isinstance(cached := try_to_load_from_cache(source, first), str):
                return None
            folder = Path(cached).parent
        return folder if find_network(folder) else None
    except (OSError, ValueError, RuntimeError):
        return None


def find_network(folder: Path) -> Path | None:
    """Return the file of weights, if the folder also has the tokenizer that goes with it."""
    layouts = [*((TOKENIZER, name) for name in NETWORKS), (CONFIG, SENTENCEPIECE, WEIGHTS)]
    whole = (names for names in layouts if all((folder / name).is_file() for name in names))
    return next((folder / names[-1] for names in whole), None)


def download(hub_id: str) -> None:
    """Fetch what the repository has of an embedder into the Hugging Face cache."""
    with IMPORT_LOCK:
        from huggingface_hub import hf_hub_download
        from huggingface_hub.errors import EntryNotFoundError

    def fetch_if_there(name: str) -> bool:
        try:
            hf_hub_download(hub_id, name)
        except EntryNotFoundError:  # A mirror's "not found" looks just like a lost connection.
            return False
        return True

    if hub_id == MULTILINGUAL_EMBEDDER:
        for name in (CONFIG, SENTENCEPIECE, WEIGHTS):
            hf_hub_download(hub_id, name)
        return
    hf_hub_download(hub_id, TOKENIZER)
    fetch_if_there(POOLING)
    # Last, because a network is what marks the folder as whole.
    any(map(fetch_if_there, NETWORKS))
