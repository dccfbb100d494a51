"""Ask a server for its context window, the tokens of a prompt and its reply together, and cache it.

Most servers also report the window that the model was trained for. It is often far larger, so it
is ignored.
"""

import threading
import time
from collections.abc import Callable
from http import HTTPStatus
from typing import Any
from urllib.parse import quote

import httpx2

from inference.endpoints import DEFAULT_ADDRESSES, Endpoint, Service
from inference.lazy_imports import IMPORT_LOCK

ANTHROPIC_VERSION = "2023-06-01"
TIMEOUT_SECONDS = 5
PLAUSIBLE_WINDOWS = range(128, 100_000_000)
BUSY = {
    HTTPStatus.TOO_MANY_REQUESTS,
    HTTPStatus.BAD_GATEWAY,
    HTTPStatus.SERVICE_UNAVAILABLE,
    HTTPStatus.GATEWAY_TIMEOUT,
}

# Takes a server's answer and the model's name. A lookup that fails means another kind of server.
Reader = Callable[[Any, str], Any]

FIRST_WAIT_SECONDS = 1.0
# A server can be restarted with another window.
REFRESH_SECONDS = 120.0


class WindowQuery:
    """Tries each kind of server's route on one address, and then prefers the one that works."""

    def __init__(self, service: Service, model: str, endpoint: Endpoint) -> None:
        self._model = model
        self._headers = build_headers(service, endpoint)
        self._questions = _list_questions(service, model, endpoint)

    def ask(self) -> int | None:
        """Return the window, or None if none is reported. Raise `WindowPending` to retry."""
        if not self._questions:
            return None
        try:
            with IMPORT_LOCK:  # The first client imports its transport.
                client = httpx2.Client(headers=self._headers, timeout=TIMEOUT_SECONDS)
            with client:
                for question in self._questions.copy():
                    try:
                        tokens = self._put(client, *question)
                    except (LookupError, TypeError, ValueError, AttributeError):
                        continue
                    self._questions.remove(question)
                    self._questions.insert(0, question)
                    if tokens is None:
                        raise WindowPending
                    return tokens
        except (httpx2.HTTPError, httpx2.InvalidURL):
            raise WindowPending from None
        return None

    def _put(self, client: httpx2.Client, url: str, read: Reader) -> int | None:
        """Return the window, or None from the right kind of server with the model not loaded."""
        answer = client.get(url)
        if answer.status_code in BUSY:
            raise WindowPending
        tokens = read(answer.json(), self._model)
        if tokens is not None and not (isinstance(tokens, int) and tokens in PLAUSIBLE_WINDOWS):
            raise ValueError("No window has this size.")
        return tokens


def build_headers(service: Service, endpoint: Endpoint) -> dict[str, str]:
    if service is Service.ANTHROPIC:
        return {"x-api-key": endpoint.key, "anthropic-version": ANTHROPIC_VERSION}
    return {"Authorization": f"Bearer {endpoint.key}"} if endpoint.key else {}


def _list_questions(service: Service, model: str, endpoint: Endpoint) -> list[tuple[str, Reader]]:
    name = quote(model, safe="")
    if service is Service.ANTHROPIC:
        return [(f"{endpoint.address}/v1/models/{name}", _read_claude)] if endpoint.key else []
    if endpoint.address == DEFAULT_ADDRESSES[Service.OPENAI]:
        return []
    root = endpoint.address.removesuffix("/v1")
    return [
        (f"{endpoint.address}/models", _read_model_list),
        # KoboldCpp imitates the routes below, so it comes before them.
        (f"{root}/api/extra/true_max_context_length", _read_koboldcpp),
        (f"{root}/props?model={name}&autoload=false", _read_llama_cpp),
        (f"{root}/api/ps", _read_ollama),
        (f"{root}/api/v1/models", _read_lm_studio),
        (f"{root}/api/v0/models", _read_older_lm_studio),
    ]


def _read_claude(answer: Any, model: str) -> Any:
    return answer["max_input_tokens"] or 0


def _read_model_list(answer: Any, model: str) -> Any:
    """Read vLLM's or OpenRouter's list. Others' `context_length` may be the trained window."""
    entries = {entry["id"]: entry for entry in answer["data"]}
    # OpenRouter takes endings such as `:nitro` that its list lacks.
    entry = entries.get(model) or entries[model.rpartition(":")[0]]
    if "top_provider" in entry:
        return entry["top_provider"].get("context_length") or entry["context_length"] or 0
    return entry["max_model_len"] or 0


def _read_koboldcpp(answer: Any, model: str) -> Any:
    return answer["value"]


def _read_llama_cpp(answer: Any, model: str) -> Any:
    """One slot's share of the context, which is all that a request gets."""
    if "not loaded" in str(answer.get("error")):
        return None
    return answer["default_generation_settings"]["n_ctx"]


def _read_ollama(answer: Any, model: str) -> Any:
    names = {model.lower(), f"{model.lower()}:latest"}
    loaded = (entry for entry in answer["models"] if entry["name"].lower() in names)
    return next((entry["context_length"] for entry in loaded), None)


def _read_lm_studio(answer: Any, model: str) -> Any:
    windows = (
        instance["config"]["context_length"]
        for entry in answer["models"]
        for instance in entry["loaded_instances"]
        if model in {entry["key"], instance["id"]}
    )
    return min(windows, default=None)


def _read_older_lm_studio(answer: Any, model: str) -> Any:
    [entry] = (entry for entry in answer["data"] if entry["id"] == model)
    return entry["loaded_context_length"] if entry["state"] == "loaded" else None


class WindowPending(Exception):
    """The server is down or hasn't loaded the model, and may tell later."""


class ServedWindow:
    """Caches a window and refreshes it in a thread. `ask` returns None if none is reported."""

    def __init__(self, ask: Callable[[], int | None]) -> None:
        self._ask = ask
        self._lock = threading.Lock()
        self._has_answered = threading.Event()
        self._wait_until: float | None = None
        self._due_at = float("-inf")
        self._awaits_load = False
        self._told: int | None = None
        self._named_in_error: int | None = None

    @property
    def known(self) -> int | None:
        """What has been learned so far. It neither asks nor waits."""
        return self._named_in_error or self._told

    def read(self) -> int | None:
        """Return the window. Only the first lookup is waited for, and briefly."""
        with self._lock:
            now = time.monotonic()
            self._wait_until = self._wait_until or now + FIRST_WAIT_SECONDS
            if now >= self._due_at:
                self._start_asking(after_reply=False)
        self._has_answered.wait(max(0.0, self._wait_until - now))
        return self.known

    def note_reply(self) -> None:
        """Ask again at once if the server couldn't tell before, since the model is now loaded."""
        with self._lock:
            if self._awaits_load:
                self._start_asking(after_reply=True)

    def note_overflow(self, tokens: int | None) -> None:
        """Use the window that an error named, until the server reports a different one."""
        with self._lock:
            self._named_in_error = tokens or self._named_in_error
            if self._told and self._due_at < float("inf"):
                self._start_asking(after_reply=True)

    def _start_asking(self, *, after_reply: bool) -> None:
        self._due_at, self._awaits_load = float("inf"), False
        threading.Thread(
            target=self._update, args=[after_reply], name="window", daemon=True
        ).start()

    def _update(self, after_reply: bool) -> None:
        try:
            tokens, is_pending = self._ask(), False
        except WindowPending:
            tokens, is_pending = self._told, True
        with self._lock:
            if tokens and tokens != self._told:
                self._named_in_error = None
            # Ask again later, unless the server has never reported a window.
            if tokens or is_pending or self._told:
                self._due_at = time.monotonic() + REFRESH_SECONDS
            self._told = tokens
            self._awaits_load = is_pending and not after_reply
        self._has_answered.set()
