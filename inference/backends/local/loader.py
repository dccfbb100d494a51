"""Choose, download and load the built-in model, and say how that is going."""

import logging
from importlib.util import find_spec

from inference.backends.local.process import WorkerProcess
from inference.backends.local.weights import find_weights, is_downloadable, is_small, name_source
from inference.interface import Failure, ModelError, Waiting
from prose.messages import fill_message, gettext_noop

DEFAULT_MODEL = "unsloth/Qwen3-1.7B-GGUF:Q4_0"
FALLBACK_MODEL = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
# What an older Hearsay downloaded. One that is on disk plays if nothing else can be had.
OLDER_MODELS = ("Qwen/Qwen3-1.7B", "HuggingFaceTB/SmolLM2-360M-Instruct")
NO_ENGINE = gettext_noop(
    "The built-in model needs the xllamacpp package, which isn't installed here."
)
BYTES_PER_MEGABYTE = 1_000_000
# A download's total grows as its files start. Below this, the weights aren't in it yet.
MIN_MEASURABLE_BYTES = 50 * BYTES_PER_MEGABYTE

logger = logging.getLogger(__name__)


class Loader:
    """Starts `wanted`, or `fallback` when that can't be had."""

    def __init__(self, wanted: str, fallback: str = "") -> None:
        self._wanted = wanted
        self._fallback = fallback
        self.status: Waiting | None = None
        # Known once the model has loaded.
        self.window_tokens: int | None = None
        self._settle_on(self._list_candidates()[0])
        # Until the download is done, the fallback may yet be the one to answer.
        self.small: bool = self.small or bool(fallback and not find_weights(wanted))

    @property
    def label(self) -> str:
        return name_source(self.source)

    @property
    def notice(self) -> str:
        if self.source == self._wanted:
            return ""
        return fill_message(
            "%(wanted)s could not be downloaded or loaded, so %(label)s is telling the story.",
            wanted=name_source(self._wanted),
            label=self.label,
        )

    def start(self) -> WorkerProcess:
        """Block until a model is ready to answer, or raise `ModelError`."""
        if not has_engine():
            raise ModelError(
                Failure.MISCONFIGURED,
                f"{NO_ENGINE} Choose Claude or an OpenAI-compatible server in the model settings.",
            )
        *preferred, last = self._list_candidates()
        try:
            for source in preferred:
                try:
                    return self._start(source)
                except ModelError as error:
                    logger.warning("%s Falling back to another model.", error)
            return self._start(last)
        finally:
            self.status = None

    def _list_candidates(self) -> list[str]:
        if not self._fallback:
            return [self._wanted]
        if find_weights(self._fallback) and not find_weights(self._wanted):
            return [self._fallback]  # What is on disk plays now, with no wait for the network.
        return [self._wanted, self._fallback, *filter(find_weights, OLDER_MODELS)]

    def _settle_on(self, source: str) -> None:
        self.source = source
        self.small = is_small(source)

    def _start(self, source: str) -> WorkerProcess:
        self._settle_on(source)
        is_on_disk = find_weights(source) is not None
        if not (is_on_disk or is_downloadable(source)):
            raise ModelError(
                Failure.MISCONFIGURED,
                gettext_noop(
                    "The built-in model must be a GGUF file, a Hugging Face id, or a folder with "
                    "a config, a tokenizer and safetensors weights."
                ),
            )
        doing = (
            gettext_noop("Loading %(label)s…")
            if is_on_disk
            else gettext_noop("Downloading %(label)s…")
        )
        self.status = Waiting(doing % {"label": self.label})
        is_standing_in = source != self._wanted and not find_weights(self._wanted)
        # The child works in another folder.
        located = source if is_downloadable(source) else str(find_weights(source))
        process = WorkerProcess(located, self._wanted if is_standing_in else "")
        try:
            self._await_ready(process)
        except ModelError:
            process.kill()
            raise
        self._settle_on(source)  # Its true size is known now.
        return process

    def _await_ready(self, process: WorkerProcess) -> None:
        most_bytes = 0
        while True:
            match process.receive():
                case {"type": "downloading", "done": done, "total": total}:
                    most_bytes = max(most_bytes, done)
                    if total >= MIN_MEASURABLE_BYTES:
                        self.status = _describe_download(self.label, most_bytes, total)
                case {"type": "converting", "fraction": fraction}:
                    self.status = Waiting(
                        gettext_noop("Compressing %(label)s, this once…") % {"label": self.label},
                        fraction,
                    )
                case {"type": "loading"}:
                    self.status = Waiting(
                        gettext_noop("Loading %(label)s…") % {"label": self.label}
                    )
                case {"type": "ready", "window_tokens": window_tokens}:
                    self.window_tokens = window_tokens
                    return
                case {"type": "download_failed"}:
                    raise ModelError(
                        Failure.UNAVAILABLE,
                        gettext_noop(
                            "%(source)s could not be downloaded from Hugging Face. Check its "
                            "name, the connection and the free disk space."
                        )
                        % {"source": self.source},
                    )
                case message:
                    detail = message.get("detail", "it stopped, perhaps for lack of memory")
                    detail = detail.rstrip(".")
                    raise ModelError(
                        Failure.UNAVAILABLE,
                        gettext_noop("%(label)s could not be loaded: %(detail)s.")
                        % {"label": self.label, "detail": detail},
                    )


def has_engine() -> bool:
    return any(map(find_spec, ("xllamacpp", "mistralrs")))


def _describe_download(label: str, done_bytes: int, total_bytes: int) -> Waiting:
    done, total = (size // BYTES_PER_MEGABYTE for size in (done_bytes, total_bytes))
    return Waiting(
        gettext_noop("Downloading %(label)s: %(done)s of %(total)s MB")
        % {"label": label, "done": f"{done:,}", "total": f"{total:,}"},
        min(1.0, done_bytes / total_bytes),
    )
