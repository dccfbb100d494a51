"""Getting an embedder ready in the background, so that nobody waits for it."""

import logging
import threading
import time
from hashlib import blake2b
from pathlib import Path

from inference.backends.local.weights import is_hub_id
from inference.embedding import files
from inference.embedding.bert import BertEncoder
from inference.embedding.embedder import Embedder
from inference.embedding.onnx import OnnxEncoder

RETRY_SECONDS = 300
KEY_BYTES = 8

logger = logging.getLogger(__name__)


class Loader:
    """Downloads and loads one embedder, from a Hugging Face id or a folder."""

    def __init__(self, source: str) -> None:
        self.source = source
        self.embedder: Embedder | None = None
        # Why the last try failed, or "".
        self.problem = ""
        self._failed_at = float("-inf")
        self._thread: threading.Thread | None = None
        self._lock = threading.Lock()

    @property
    def is_loading(self) -> bool:
        return self._thread is not None and self._thread.is_alive()

    @property
    def has_given_up(self) -> bool:
        """Whether the last try failed so lately that another would be in vain."""
        return time.monotonic() < self._failed_at + RETRY_SECONDS

    def find_key(self) -> str:
        """Return the key of its vector space, which changes if the weights are replaced."""
        if self.embedder:
            return self.embedder.key
        folder = files.find_folder(self.source)
        network = folder and files.find_network(folder)
        identity = f"{self.source} {network and network.stat().st_size}"
        return blake2b(identity.encode(errors="replace"), digest_size=KEY_BYTES).hexdigest()

    def start(self) -> None:
        """Begin to load, unless that is done, is under way or has just failed."""
        with self._lock:
            if not (self.embedder or self.is_loading or self.has_given_up):
                self._thread = threading.Thread(target=self._try, name="embedder", daemon=True)
                self._thread.start()

    def wait(self, seconds: float) -> Embedder | None:
        """Start if need be, and return the embedder if it is ready in time."""
        self.start()
        if self._thread:
            self._thread.join(seconds)
        return self.embedder

    def forget_failure(self) -> None:
        self.problem, self._failed_at = "", float("-inf")

    def _try(self) -> None:
        try:
            folder = self._get_folder()
            is_bert = files.find_network(folder) == folder / files.WEIGHTS
            encoder = BertEncoder(folder) if is_bert else OnnxEncoder(folder)
            self.embedder = Embedder(self.find_key(), encoder)
            self.problem = ""
        except Exception as error:  # The hub, the tokenizer and the runtime share no base class.
            cause = str(error).partition("\n")[0] or type(error).__name__
            self.problem = f"The embedder {self.source} could not be loaded: {cause}"
            self._failed_at = time.monotonic()
            logger.warning("%s Recall goes by keywords meanwhile.", self.problem)

    def _get_folder(self) -> Path:
        if not files.find_folder(self.source) and is_hub_id(self.source):
            files.download(self.source)
        if folder := files.find_folder(self.source):
            return folder
        raise FileNotFoundError(
            f"found no Hugging Face model or folder of that name with {files.TOKENIZER} "
            "and an ONNX network."
        )
